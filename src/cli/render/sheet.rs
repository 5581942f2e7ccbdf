//! The PNG: a panel for each phase of each boss, and for each stretch of the time between bosses.
//!
//! Every bullet of a fight on one panel would be a smear. So a panel has all of its enemies' paths,
//! but the bullets of its busiest moment only.

use std::io;

use tiny_skia::{PixmapPaint, Transform};

use super::Picture;
use super::canvas::{Canvas, Rgb};
use super::paint::{CAPTION, FIELD, paint, tracks};
use super::scene::{Boss, Camera, Scene};
use crate::Name;
use crate::cli::exit::warn;
use crate::sim::Sim;

const MAX_CHAPTERS: usize = 24;
/// A run without phases gets a panel for each such stretch of seconds, up to `MAX_STRETCHES`.
const STRETCH: f64 = 5.0;
const MAX_STRETCHES: usize = 6;
/// A shorter time between bosses, as when minions outlive theirs for a moment, gets no panel.
const MIN_LULL: f64 = 0.25;
/// A phase's scenes are thinned out once they hold this many things, which bounds memory.
const MAX_WEIGHT: usize = 500_000;
/// What a scene with nothing in it weighs.
const SCENE_WEIGHT: usize = 50;
/// In the choice of the busiest moment, an enemy counts as this many bullets.
const ENEMY_INTEREST: usize = 8;
/// Seconds by which a bullet's age, a sum of `f32` ticks, may be off.
const AGE_ERROR: f64 = 0.004;
const GAP: u32 = 6;
const BORDER: Rgb = Rgb(0x04060c);

pub struct Sheet {
    camera: Camera,
    chapters: Vec<Chapter>,
    /// How many ticks it has seen, and how often it has gone from a boss to none.
    ticks: u64,
    lulls: u32,
    had_boss: bool,
    has_dropped_chapters: bool,
}

#[derive(PartialEq)]
enum Topic {
    /// A boss's kind, and its phase.
    Boss(Name, Option<Name>),
    /// A time with no boss, by its number.
    Lull(u32),
}

/// All the time spent on one topic.
struct Chapter {
    topic: Topic,
    shots: Vec<Shot>,
    ticks: u64,
    ticks_per_shot: u64,
    weight: usize,
    /// The sheet's tick when it was last on, how often it has come on, and when it last did.
    last_tick: u64,
    visits: u64,
    since: f64,
}

struct Shot {
    scene: Scene,
    /// Tells apart the visits to a phase that comes round again.
    visit: u64,
    /// How much of its own phase it shows.
    interest: usize,
}

impl Shot {
    /// Dims the bullets that are left over from before the phase began, at `since`.
    fn new(mut scene: Scene, visit: u64, since: f64) -> Self {
        let mut interest = scene.enemies_in_view() * ENEMY_INTEREST;
        let plain = scene.bullets.iter_mut().map(|bullet| (bullet.age, 1, &mut bullet.colour));
        let native =
            scene.native.iter_mut().map(|bullet| (bullet.age, bullet.weight(), &mut bullet.colour));
        for (age, weight, colour) in plain.chain(native) {
            if f64::from(age) > scene.time - since + AGE_ERROR {
                *colour = colour.over(FIELD, 0.35);
            } else {
                interest += weight;
            }
        }
        Self { scene, visit, interest }
    }
}

impl Sheet {
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            chapters: Vec::new(),
            ticks: 0,
            lulls: 0,
            had_boss: false,
            has_dropped_chapters: false,
        }
    }

    fn panels(&self) -> Vec<&[Shot]> {
        // Bullets that outlive the enemies are worth no panel, unless they are all that there is.
        let has_enemies = |shot: &Shot| shot.scene.enemies_in_view() > 0;
        let are_any_enemies =
            self.chapters.iter().flat_map(|chapter| &chapter.shots).any(has_enemies);
        let is_busy =
            |shot: &Shot| if are_any_enemies { has_enemies(shot) } else { shot.scene.crowd() > 0 };
        let busy = Vec::from_iter(self.chapters.iter().filter(|chapter| {
            chapter
                .shots
                .iter()
                .any(|shot| is_busy(shot) || chapter.is_phase() && shot.interest > 0)
        }));

        let mut panels = Vec::new();
        for chapter in &busy {
            let shots = &chapter.shots[..];
            if busy.len() > 1 && chapter.is_phase() {
                panels.push(shots);
                continue;
            }
            let shots = &shots[..=shots.iter().rposition(is_busy).unwrap_or(shots.len() - 1)];
            let seconds = shots[shots.len() - 1].scene.time - shots[0].scene.time;
            if seconds < MIN_LULL && busy.len() > 1 && matches!(chapter.topic, Topic::Lull(_)) {
                continue;
            }
            let most = if busy.len() == 1 { MAX_STRETCHES } else { MAX_STRETCHES / 2 };
            let count = ((seconds / STRETCH).round() as usize).clamp(1, most);
            panels.extend(
                shots
                    .chunks(shots.len().div_ceil(count))
                    .filter(|shots| count == 1 || shots.iter().any(is_busy)),
            );
        }
        if panels.is_empty() {
            panels.extend(self.chapters.first().map(|chapter| &chapter.shots[..]));
        }
        panels
    }

    fn add(&mut self, sim: &Sim, topic: Topic, boss: Option<Boss>) {
        let known = self.chapters.iter().position(|chapter| chapter.topic == topic);
        let index = known.unwrap_or(self.chapters.len());
        if index == MAX_CHAPTERS {
            self.has_dropped_chapters |= !sim.host().is_empty();
            return;
        }
        if known.is_none() {
            self.chapters.push(Chapter {
                topic,
                shots: Vec::new(),
                ticks: 0,
                ticks_per_shot: 1,
                weight: 0,
                last_tick: 0,
                visits: 0,
                since: 0.0,
            });
        }
        let chapter = &mut self.chapters[index];
        // The first phase may have begun, and fired, before the first tick.
        if std::mem::replace(&mut chapter.last_tick, self.ticks) + 1 != self.ticks {
            (chapter.visits, chapter.since) = (chapter.visits + 1, sim.host().time());
        }
        let (visit, since) = (chapter.visits, chapter.since);
        chapter.watch(|| Shot::new(Scene::of(sim, &self.camera, boss), visit, since));
    }

    fn paint_panel(&self, shots: &[Shot]) -> io::Result<Canvas> {
        let busiest = &shots.iter().max_by_key(|shot| shot.interest).unwrap_or(&shots[0]).scene;
        let visits = || shots.chunk_by(|one, next| one.visit == next.visit);
        let tracks: Vec<_> =
            visits().flat_map(|visit| tracks(visit.iter().map(|shot| &shot.scene))).collect();
        let (from, to) = (shots[0].scene.time, shots[shots.len() - 1].scene.time);
        let note = match visits().count() {
            1 => format!("paths {from:.1}-{to:.1}s"),
            count => format!("{count} visits in {from:.1}-{to:.1}s"),
        };
        paint(&self.camera, busiest, &tracks, &note, true)
    }
}

impl Chapter {
    fn is_phase(&self) -> bool {
        matches!(self.topic, Topic::Boss(_, Some(_)))
    }

    fn watch(&mut self, shoot: impl FnOnce() -> Shot) {
        let weight = |shot: &Shot| shot.scene.crowd() + SCENE_WEIGHT;
        if self.ticks.is_multiple_of(self.ticks_per_shot) {
            let shot = shoot();
            self.weight += weight(&shot);
            self.shots.push(shot);
        }
        self.ticks += 1;
        if self.weight > MAX_WEIGHT && self.shots.len() > 2 {
            self.shots = self.shots.drain(..).step_by(2).collect();
            self.ticks_per_shot *= 2;
            self.weight = self.shots.iter().map(weight).sum();
        }
    }
}

impl Picture for Sheet {
    fn watch(&mut self, sim: &Sim) -> io::Result<()> {
        let bosses = Boss::all(sim.host());
        self.ticks += 1;
        self.lulls += u32::from(
            std::mem::replace(&mut self.had_boss, !bosses.is_empty()) && bosses.is_empty(),
        );
        if bosses.is_empty() {
            self.add(sim, Topic::Lull(self.lulls), Boss::of(sim.host()));
        }
        for boss in bosses {
            self.add(sim, Topic::Boss(boss.kind.clone(), boss.phase.clone()), Some(boss));
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<(Vec<u8>, String)> {
        if self.has_dropped_chapters {
            warn(format_args!(
                "only the first {MAX_CHAPTERS} phases and waves are drawn; a GIF shows them all"
            ));
        }
        let panels = self.panels();
        let count = panels.len() as u32;
        // A gap in the last row would look like an empty panel, so that row is full if it can be, and else centred.
        let square = (f64::from(count).sqrt().ceil() as u32).max(1);
        let columns = [square, square + 1]
            .into_iter()
            .find(|columns| count.is_multiple_of(*columns))
            .unwrap_or(square);
        let across = u32::from(self.camera.width) + GAP;
        let down = u32::from(self.camera.height + CAPTION) + GAP;
        let (width, height) = (GAP + across * columns, GAP + down * count.div_ceil(columns));
        let mut sheet = Canvas::new(width, height, BORDER, true)?.pixels;
        for (index, shots) in (0..).zip(panels) {
            let in_row = columns.min(count - index / columns * columns);
            let (x, y) = (
                GAP + index % columns * across + (columns - in_row) * across / 2,
                GAP + index / columns * down,
            );
            let (panel, plain) = (self.paint_panel(shots)?.pixels, PixmapPaint::default());
            sheet.draw_pixmap(
                x as i32,
                y as i32,
                panel.as_ref(),
                &plain,
                Transform::identity(),
                None,
            );
        }
        let contents = format!("{count} panel{}", if count == 1 { "" } else { "s" });
        Ok((sheet.encode_png().map_err(io::Error::other)?, contents))
    }
}
