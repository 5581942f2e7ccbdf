//! The options that describe a scenario, for every subcommand that plays one.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use clap::value_parser;
use glam::Vec2;
use serde_json::Value;

use crate::cli::exit::{Failure, warn};
use crate::cli::game::Game;
use crate::cli::values::{self, Hit};
use crate::{HostBuilder, Player, Recording, ScriptHost, Spawn};

/// Half a year at 60 ticks a second: more is a slip of the keyboard.
const MAX_TICKS: u64 = 1_000_000_000;
const DEFAULT_SECONDS: f32 = 30.0;
const DEFAULT_DT: f32 = 1.0 / 60.0;

const MAX_COUNT: u64 = 1_000_000;

/// What to play, for how long, and against whom.
#[derive(clap::Args)]
pub struct ScenarioOptions {
    /// A .lua script, a .stage.lua, a level frame, an enemy kind by its name or file, a .xml of BulletML, or a bullet's .json
    #[arg(value_parser = NonEmptyStringValueParser::new(), required_unless_present = "load")]
    pub target: Option<String>,
    #[command(flatten)]
    pub time: TimeOptions,
    #[command(flatten)]
    pub enemy: EnemyOptions,
    #[command(flatten)]
    pub players: PlayerOptions,
    #[command(flatten)]
    pub host: HostOptions,
    #[command(flatten)]
    pub state: StateOptions,
}

impl ScenarioOptions {
    /// The mean length of a recording's ticks, and how many of them to play.
    pub fn length_of_replay(&self, recording: &Recording) -> Result<(f32, u64), Failure> {
        let Self { time, enemy, players, host, state, .. } = self;
        let others = [
            ("--hit", !players.hits.is_empty()),
            ("--dps", players.dps > 0.0),
            ("--shots", players.shots > 0.0),
            ("--bomb", !players.bombs.is_empty()),
            ("--rank", host.rank.is_some()),
            ("--rand", host.rand.is_some()),
            ("--native-bullets", host.native_bullets),
            ("--set", !host.shared.settings.is_empty()),
            ("--without-mod", !host.shared.disabled_mods.is_empty()),
            ("--bounds", host.bounds.is_some()),
            ("--player", !players.positions.is_empty()),
            ("--no-player", players.no_player),
            ("--dt", time.dt != DEFAULT_DT),
            ("--seed", host.seed != 0),
            ("--max-instructions", host.max_instructions.is_some()),
            ("--max-memory", host.max_memory.is_some()),
            ("--save", state.save.is_some()),
            ("--record", state.record.is_some()),
            ("--check-saves", state.check_saves.is_some()),
            ("--check-rollback", state.check_rollback.is_some()),
            ("--replicate", state.replicate),
        ];
        if let Some((option, _)) =
            enemy.given().into_iter().chain(others).find(|(_, is_given)| *is_given)
        {
            return Err(Failure::Usage(format!("{option} does not apply to a recording")));
        }
        let dt = if recording.ticks() == 0 {
            time.dt
        } else {
            (recording.seconds() / recording.ticks() as f64) as f32
        };
        let wanted =
            if time.has_length() { TimeOptions { dt, ..*time }.ticks()? } else { u64::MAX };
        Ok((dt, wanted.min(recording.ticks())))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Saves, rollback and replication")]
#[command(group = clap::ArgGroup::new("saving").args(["save", "check_saves"]).multiple(true))]
pub struct StateOptions {
    /// Save to this file when the run ends
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Carry on from this save, in place of a target
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["target", "at", "health", "params", "count", "group", "phase"])]
    pub load: Option<PathBuf>,
    /// Save and load every N ticks, and report the first difference from an unbroken run
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub check_saves: Option<NonZeroU64>,
    /// Make the saves of --save and --check-saves exact: they hold waiting tasks, and no phase restarts
    #[arg(long, requires = "saving")]
    pub exact: bool,
    /// After every tick, go back N ticks and play them again, and report the first difference
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub check_rollback: Option<NonZeroUsize>,

    /// Write a recording to this file when the run ends, for `replay` and `render`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Print each tick's delta, and what a replica's renderers do with it
    #[arg(long)]
    pub replicate: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Time")]
pub struct TimeOptions {
    /// How long to play, in simulated seconds [default: 30]
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    #[arg(value_parser = values::not_negative, conflicts_with = "ticks")]
    seconds: Option<f32>,
    /// How long to play, in ticks
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u64).range(..=MAX_TICKS))]
    ticks: Option<u64>,
    /// The length of a tick in seconds, as a number or a fraction
    #[arg(long, value_name = "S", default_value = "1/60", allow_hyphen_values = true)]
    #[arg(value_parser = values::tick_length)]
    pub dt: f32,
}

impl TimeOptions {
    /// Whether the user said how long to play.
    pub fn has_length(&self) -> bool {
        self.seconds.is_some() || self.ticks.is_some()
    }

    /// How many ticks to play.
    pub fn ticks(&self) -> Result<u64, Failure> {
        let Self { seconds, ticks, dt } = *self;
        let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
        let ticks = ticks.unwrap_or((f64::from(seconds) / f64::from(dt)).round() as u64);
        if ticks > MAX_TICKS {
            return Err(Failure::Usage(format!(
                "--seconds {seconds:?} at --dt {dt:?} is more than {MAX_TICKS} ticks"
            )));
        }
        Ok(ticks)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Enemy (not for a level)")]
pub struct EnemyOptions {
    /// Where it starts [default: the project's, or 700,300]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = values::point)]
    at: Option<Vec2>,
    /// Its health [default: its kind's, or 100]
    #[arg(long, value_name = "H", allow_hyphen_values = true, value_parser = values::positive)]
    health: Option<f32>,
    /// One of its params, or a stage's; a bare word is a string (repeats)
    #[arg(long = "param", value_name = "KEY=JSON", value_parser = values::param)]
    params: Vec<(String, Value)>,
    /// Spawn N of it, with params.formation_offset = 0, 1, ...
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_COUNT))]
    count: Option<u64>,
    /// Run them all in one Lua state of this name
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    group: Option<String>,

    /// Start it in this phase
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    phase: Option<String>,
}

impl EnemyOptions {
    pub fn start(&self, game: &Game) -> Vec2 {
        self.at.unwrap_or(game.enemy_position())
    }

    /// The enemies to spawn, each made from `base`.
    pub fn spawns(&self, game: &Game, base: Spawn) -> impl Iterator<Item = Spawn> {
        let mut base = base.at(self.start(game));
        if let Some(health) = self.health {
            base = base.health(health);
        }
        if let Some(group) = &self.group {
            base = base.group(group);
        }
        base = self.phase.iter().fold(base, Spawn::phase);
        (0..self.count.unwrap_or(1)).map(move |index| {
            let spawn = match self.count {
                Some(_) => base.clone().param("formation_offset", index),
                None => base.clone(),
            };
            self.params.iter().fold(spawn, |spawn, (key, value)| spawn.param(key, value.clone()))
        })
    }

    /// Each option, and whether it was given.
    fn given(&self) -> [(&'static str, bool); 6] {
        [
            ("--at", self.at.is_some()),
            ("--health", self.health.is_some()),
            ("--param", !self.params.is_empty()),
            ("--count", self.count.is_some()),
            ("--group", self.group.is_some()),
            ("--phase", self.phase.is_some()),
        ]
    }

    /// A stage's params. It fails if any other of these options was given.
    pub fn params_for_stage(&self, path: &str) -> Result<Value, Failure> {
        match self.given().iter().find(|&&(option, is_given)| is_given && option != "--param") {
            Some((option, _)) => Err(Failure::Usage(format!(
                "{option} does not apply to the stage {path}, which spawns its own enemies"
            ))),
            None => Ok(Value::Object(self.params.iter().cloned().collect())),
        }
    }

    /// Fails if any of these options but `--at` was given.
    pub fn refuse_for_bullet(&self, path: &str) -> Result<(), Failure> {
        match self.given()[1..].iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => {
                Err(Failure::Usage(format!("{option} does not apply to {path}, which is no enemy")))
            }
            None => Ok(()),
        }
    }

    /// Fails if any of these options was given, as a level describes its own enemies.
    pub fn refuse_for_level(&self, path: &str) -> Result<(), Failure> {
        match self.given().iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => Err(Failure::Usage(format!(
                "{option} does not apply to the level {path}, which describes its own enemies"
            ))),
            None => Ok(()),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Players")]
pub struct PlayerOptions {
    /// A player who stands still (repeats) [default: the project's, or 100,300]
    #[arg(long = "player", value_name = "X,Y")]
    #[arg(allow_hyphen_values = true, value_parser = values::point)]
    positions: Vec<Vec2>,
    /// Play with no player
    #[arg(long, conflicts_with = "positions")]
    no_player: bool,
    /// Hit the first enemy spawned, after that tick; 0 is before the first (repeats)
    #[arg(long = "hit", value_name = "TICK:DAMAGE")]
    #[arg(allow_hyphen_values = true, value_parser = values::hit)]
    pub hits: Vec<Hit>,
    /// Steady damage per second, to the oldest enemy that it can hurt
    #[arg(long, value_name = "D", default_value = "0")]
    #[arg(allow_hyphen_values = true, value_parser = values::not_negative)]
    pub dps: f32,
    /// Shots that each player fires in a second, at the oldest enemy that has a radius
    #[arg(long, value_name = "N", default_value = "0")]
    #[arg(allow_hyphen_values = true, value_parser = values::not_negative)]
    pub shots: f32,
    /// Cancel the enemies' bullets after that tick (repeats)
    #[arg(long = "bomb", value_name = "TICK", allow_negative_numbers = true)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub bombs: Vec<u64>,
}

impl PlayerOptions {
    pub fn players(&self, game: &Game) -> Vec<Player> {
        let default =
            (self.positions.is_empty() && !self.no_player).then(|| game.player_position());
        (0..)
            .zip(self.positions.iter().copied().chain(default))
            .map(|(id, position)| Player::new(id, position))
            .collect()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Host")]
pub struct HostOptions {
    /// Seeds math.random
    #[arg(long, value_name = "N", default_value = "0", allow_negative_numbers = true)]
    seed: u64,
    #[command(flatten)]
    pub shared: GameOptions,
    /// The bounds, by their corner and size [default: the project's, or for a stage 0,0,800,600]
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true, value_parser = values::rectangle)]
    pub bounds: Option<[Vec2; 2]>,

    /// Sets $rank, by which bullet patterns grow harder [default: 0.5]
    #[arg(long, value_name = "R", allow_hyphen_values = true, value_parser = values::precise)]
    rank: Option<f64>,
    /// Makes every $rand this value
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = values::precise)]
    rand: Option<f64>,
    /// Make native bullets of spawn_bullet, its relatives, and every enemy's `fire`
    #[arg(long)]
    native_bullets: bool,
    /// Lua instructions for one enemy in one tick; 0 turns the budget off
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_instructions: Option<u64>,
    /// Memory for each Lua state, an enemy's own or a group's
    #[arg(long, value_name = "BYTES", allow_negative_numbers = true)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    max_memory: Option<usize>,
}

impl HostOptions {
    pub fn apply(&self, mut builder: HostBuilder) -> HostBuilder {
        if let Some(count) = self.max_instructions {
            builder = builder.max_instructions(count);
        }
        if let Some(bytes) = self.max_memory {
            builder = builder.max_memory(bytes).max_group_memory(bytes);
        }
        if let Some([min, max]) = self.bounds {
            builder = builder.bounds(min, max);
        }
        if self.native_bullets {
            builder = builder.native_bullets(true);
        }
        self.shared.apply(builder).seed(self.seed)
    }

    /// Sets what a save would otherwise decide.
    pub fn apply_to_host(&self, host: &mut ScriptHost) -> crate::Result<()> {
        self.rank.map_or(Ok(()), |rank| host.set_rank(rank))?;
        self.bounds.map_or(Ok(()), |[min, max]| host.set_bounds(min, max))?;
        // The last of one name wins.
        for (name, value) in BTreeMap::from_iter(self.shared.settings.iter().cloned()) {
            host.set_setting(name, value)?;
        }
        self.rand.map_or(Ok(()), |rand| host.fix_rand(Some(rand)))
    }
}

/// The options that `check` has too.
#[derive(clap::Args)]
pub struct GameOptions {
    /// A setting that scripts and levels read, such as difficulty=3 (repeats)
    #[arg(long = "set", value_name = "NAME=JSON", value_parser = values::param)]
    settings: Vec<(String, Value)>,
    /// Leave out a mod, by its namespace or its folder's name (repeats)
    #[arg(long = "without-mod", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    disabled_mods: Vec<String>,
}

impl GameOptions {
    pub fn apply(&self, mut builder: HostBuilder) -> HostBuilder {
        builder.mod_selection.disabled.extend(self.disabled_mods.iter().map(Into::into));
        self.settings
            .iter()
            .fold(builder, |builder, (name, value)| builder.setting(name, value.clone()))
    }

    /// Warns of each name that the game does not have, and that would so change nothing.
    pub fn warn(&self, game: &Game) {
        self.settings.iter().filter_map(|(name, _)| game.check_setting(name).err()).for_each(warn);
        game.warn_of_unknown_mods(&self.disabled_mods);
    }
}
