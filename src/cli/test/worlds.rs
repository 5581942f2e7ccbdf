//! The worlds of one test, behind the requests of `lua/world.lua`.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::args::{Problem, argument, list, misuse, optional};
use super::world::World;
use crate::cli::game::{self, Game};
use crate::cli::record::Record;
use crate::scripting::api::answer_with;
use crate::sim::Sim;
use crate::text::one_line;
use crate::{Event, Fault, HostBuilder, Name, Player, Query};

/// An hour at 60 ticks a second. It ends a loop that ticks for ever, which costs few instructions.
const MAX_TICKS: u64 = 216_000;
const MAX_EVENTS: usize = 1_000_000;
const MAX_WORLDS: usize = 1000;

/// Every world of one test.
pub struct Worlds<'a> {
    game: &'a Game,
    worlds: Vec<World>,
    deadline: Instant,
    ticks: u64,
    /// What their scripts logged.
    pub printed: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorldOptions {
    seed: u64,
    dt: Option<f32>,
    rank: Option<f64>,
    native_bullets: Option<bool>,
    without_mods: Value,
    settings: Map<String, Value>,
    /// `x`, `y`, the width and the height.
    bounds: Option<[f32; 4]>,
}

impl<'a> Worlds<'a> {
    pub fn new(game: &'a Game, deadline: Instant) -> Self {
        Self { game, worlds: Vec::new(), deadline, ticks: 0, printed: String::new() }
    }

    /// Carries out a request. The reply has its `value` or `error`, and the `faults` that it caused.
    pub fn answer(&mut self, op: &str, args: &Value) -> Value {
        let world = args["world"].as_u64().and_then(|index| self.worlds.get(index as usize));
        let (game, given) =
            (self.game, world.map(|world| world.answers.clone()).unwrap_or_default());
        let mut answer = |query: &Query| {
            given.get(&*query.name).map_or_else(|| game.answer(query), |it| Ok(it.clone()))
        };
        let result = answer_with(&mut answer, || self.perform(op, args));
        let mut faults = Vec::new();
        for world in &mut self.worlds {
            for timed in &world.sim.events()[world.seen..] {
                match &timed.event {
                    Event::Fault(fault) => faults.push(fault_json(fault)),
                    Event::Log { message, .. } => {
                        self.printed += &format!("[tick {}] {}\n", timed.tick, one_line(message));
                    }
                    _ => {}
                }
            }
            world.seen = world.sim.events().len();
        }
        match result {
            Ok(value) => json!({ "value": value, "faults": faults }),
            Err(Problem::Misuse(error)) => json!({ "error": error, "faults": faults }),
            Err(Problem::Fault(fault)) => {
                faults.push(fault_json(&fault));
                json!({ "faults": faults })
            }
        }
    }

    fn perform(&mut self, op: &str, args: &Value) -> Result<Value, Problem> {
        check_time(self.deadline)?;
        if op == "new_world" {
            return self.add(optional(args, "options")?);
        }
        let world = self.worlds.get_mut(argument::<usize>(args, "world")?);
        let world = world.ok_or_else(|| misuse("there is no such world"))?;
        let ticks = match op {
            "tick" => argument(args, "count")?,
            "run" => world.ticks_in(args)?,
            _ => return world.perform(self.game, op, args),
        };
        for _ in 0..ticks {
            check_time(self.deadline)?;
            self.ticks += 1;
            if self.ticks > MAX_TICKS || world.sim.events().len() > MAX_EVENTS {
                return Err(misuse(format!(
                    "the test ran too long: it may play {MAX_TICKS} ticks and {MAX_EVENTS} events"
                )));
            }
            world.sim.step();
        }
        Ok(Value::Null)
    }

    fn add(&mut self, options: WorldOptions) -> Result<Value, Problem> {
        let dt = options.dt.unwrap_or(1.0 / 60.0);
        if !(dt > 0.0 && dt <= 3600.0) {
            return Err(misuse(format!("`dt` must be above 0 and at most 3600, got {dt}")));
        }
        if self.worlds.len() == MAX_WORLDS {
            return Err(misuse(format!("a test may make at most {MAX_WORLDS} worlds")));
        }
        options
            .settings
            .keys()
            .try_for_each(|name| self.game.check_setting(name))
            .map_err(misuse)?;
        let mut builder = self.game.builder().seed(options.seed);
        builder = options
            .settings
            .into_iter()
            .fold(builder, |builder, (name, value)| builder.setting(name, value));
        builder = options.native_bullets.into_iter().fold(builder, HostBuilder::native_bullets);
        if let Some([x, y, width, height]) = options.bounds {
            builder = builder.bounds([x, y], [x + width, y + height]);
        }
        if !options.without_mods.is_null() {
            builder.mod_selection.disabled.extend(list::<Name>(
                &json!({ "without_mods": options.without_mods }),
                "without_mods",
            )?);
        }
        let mut host = game::build(builder)?;
        options.rank.map_or(Ok(()), |rank| host.set_rank(rank))?;
        let mut sim = Sim::new(host).dt(dt).players([Player::new(0, self.game.player_position())]);
        // Records the events of the mods' start.
        sim.with_host(|_| ());
        self.worlds.push(World { sim, dt, answers: Default::default(), seen: 0 });
        Ok(json!(self.worlds.len() - 1))
    }
}

fn fault_json(fault: &Fault) -> Value {
    let mut json = Record::of(&Event::Fault(Box::new(fault.clone()))).into_json();
    json["text"] = fault.to_string().into();
    json
}

fn check_time(deadline: Instant) -> Result<(), Problem> {
    match Instant::now() < deadline {
        true => Ok(()),
        false => Err(misuse("the test ran too long; if it is no endless loop, raise --timeout")),
    }
}
