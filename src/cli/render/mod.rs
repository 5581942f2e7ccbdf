//! The `render` subcommand.

mod bullets;
mod canvas;
mod film;
mod font;
mod paint;
mod scene;
mod sheet;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::value_parser;
use glam::Vec2;

use crate::Event;
use crate::cli::exit::{Failure, Verdict, say};
use crate::cli::game::Game;
use crate::cli::options::ScenarioOptions;
use crate::cli::record::Record;
use crate::cli::scenario::{Moment, Observer, Scenario, size_of_level};
use crate::cli::target::Target;
use crate::cli::{replay, save_file, values};
use crate::sim::Sim;
use crate::text::one_line;
use film::Film;
use scene::{Camera, View};
use sheet::Sheet;

const DEFAULT_SCREEN: Vec2 = Vec2::new(800.0, 600.0);
/// The most pixels along either side of a frame or panel.
const MAX_SIDE: u16 = 2048;
/// A crowd that shares a script shares its faults too.
const MAX_FAULTS_SHOWN: u64 = 10;

const EXAMPLES: &str = "\
Examples:
  One panel for each phase, with damage to move the boss through them:
    script-host render warden --dps 80 --seconds 60 -o warden.png
  The same fight in motion, at twice the speed:
    script-host render warden --dps 80 --seconds 60 --speed 2 -o warden.gif
  A closer look at one part of the screen:
    script-host render boss_crab --view 400,150,400,300 --width 800 -o crab.png";

/// Draw a script, level, kind or recording as a PNG or an animated GIF
///
/// A .png has a panel for each phase: the paths that enemies took, and the bullets at the busiest
/// moment. A .gif shows the fight in motion. Bullets take their colour from their kind, or
/// from data.color or data.colour, and enemies their size from data.radius.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The picture to write: a .png or a .gif
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The width in pixels of the GIF, or of each panel of the PNG
    #[arg(long, value_name = "PX", default_value = "560", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u16).range(240..=i64::from(MAX_SIDE)))]
    width: u16,
    /// The part of the world to show [default: the bounds, the level's size, or 0,0,800,600]
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true, value_parser = view)]
    view: Option<View>,
    /// Frames a second of a GIF
    #[arg(long, value_name = "N", default_value = "20", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u8).range(1..=50))]
    fps: u8,
    /// How many times faster than life a GIF plays
    #[arg(long, value_name = "X", default_value = "1", allow_hyphen_values = true)]
    #[arg(value_parser = values::positive)]
    speed: f32,
    #[command(flatten)]
    scenario: ScenarioOptions,
}

/// A picture that is made as the scenario plays.
trait Picture {
    fn watch(&mut self, sim: &Sim) -> io::Result<()>;

    /// The file's bytes, and a few words on what is in it.
    fn finish(self: Box<Self>) -> io::Result<(Vec<u8>, String)>;
}

pub fn run(game: &Game, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    args.scenario.host.shared.warn(game);
    let path = &args.output;
    let view = args.view.unwrap_or_else(|| screen_of(game, &args.scenario));
    let camera = Camera::new(view, args.width).map_err(Failure::Usage)?;
    let target =
        args.scenario.target.as_deref().map(Path::new).filter(|path| save_file::is_recording(path));
    let recording = target.map(save_file::read_recording).transpose()?;
    let time = &args.scenario.time;
    let (dt, ticks) = match &recording {
        None => (time.dt, time.ticks()?),
        Some(recording) => args.scenario.length_of_replay(recording)?,
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let picture: Box<dyn Picture> = match extension.to_str() {
        Some("png") => Box::new(Sheet::new(camera)),
        Some("gif") => Box::new(Film::new(camera, dt, ticks, args.fps, args.speed)?),
        _ => {
            let message = format!("-o {}: the name must end in .png or .gif", path.display());
            return Err(Failure::Usage(message));
        }
    };
    save_file::check_writable(path)?;

    let mut studio = Studio { picture, faults: 0, has_ticked: false };
    let verdict = if let Some(recording) = &recording {
        let mut sim = replay::start(game, recording)?;
        let verdict = replay::play(&mut sim, ticks, &mut studio)?;
        if sim.difference().is_some() {
            replay::report(game, &sim).iter().for_each(|line| say("error", line));
        }
        verdict
    } else {
        let mut scenario = Scenario::new(game, &args.scenario)?;
        let verdict = scenario.play(&mut studio)?;
        if scenario.refusal().is_some() {
            return Ok(verdict);
        }
        verdict
    };
    let (bytes, contents) = studio.picture.finish()?;
    save_file::write(path, &bytes)?;
    let (path, contents) = (one_line(path.display()), one_line(contents));
    writeln!(out, "wrote {path}: {contents}, {} KiB", bytes.len().div_ceil(1024))?;
    Ok(verdict)
}

/// Shows the picture each tick, and the user each fault.
struct Studio {
    picture: Box<dyn Picture>,
    faults: u64,
    has_ticked: bool,
}

impl Observer for Studio {
    fn event(&mut self, at: Moment, event: &Event) -> io::Result<()> {
        if let Event::Fault(fault) = event {
            self.faults += 1;
            if self.faults <= MAX_FAULTS_SHOWN {
                say("error", format_args!("at {:.2} s: {fault}", at.time));
            }
        }
        Ok(())
    }

    fn record(&mut self, at: Moment, record: Record<'_>) -> io::Result<()> {
        if record.event == "fault"
            || ["_differs", "_failed"].iter().any(|end| record.event.ends_with(end))
        {
            say("error", format_args!("at {:.2} s: {}", at.time, record.into_json()));
        }
        Ok(())
    }

    fn ticked(&mut self, sim: &Sim) -> io::Result<()> {
        self.has_ticked = true;
        self.picture.watch(sim)
    }

    fn finish(&mut self, sim: &Sim) -> io::Result<()> {
        if self.faults > MAX_FAULTS_SHOWN {
            say("error", format_args!("and {} more faults", self.faults - MAX_FAULTS_SHOWN));
        }
        if self.has_ticked { Ok(()) } else { self.picture.watch(sim) }
    }
}

fn screen_of(game: &Game, options: &ScenarioOptions) -> View {
    let level_size = || {
        let Target::Level(path) = Target::named(options.target.as_deref()?) else { return None };
        size_of_level(&game.builder().build().ok()?, &path)
    };
    match options.host.bounds.or(game.bounds()) {
        Some([min, max]) => View { corner: min, size: (max - min).max(Vec2::ONE) },
        None => View { corner: Vec2::ZERO, size: level_size().unwrap_or(DEFAULT_SCREEN) },
    }
}

fn view(text: &str) -> Result<View, String> {
    let [x, y, width, height] = text.split(',').collect::<Vec<_>>()[..] else {
        return Err("expected X,Y,W,H, such as 0,0,800,600".into());
    };
    let size = Vec2::new(values::positive(width)?, values::positive(height)?);
    if size.min_element() < 1.0 {
        return Err("the width and height must be at least 1".into());
    }
    Ok(View { corner: Vec2::new(values::finite(x)?, values::finite(y)?), size })
}
