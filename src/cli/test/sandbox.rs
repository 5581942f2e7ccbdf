//! Runs one test in a host of its own.
//!
//! That host never ticks. Its one entity, the carrier, runs the test in `on_spawn` and stands in
//! for plain tables. The harness reaches the test's worlds through a query.

use std::error::Error;
use std::time::{Duration, Instant};

use mlua::{self, Lua};
use serde_json::{self, Value};

use super::files;
use super::worlds::Worlds;
use crate::cli::game::Game;
use crate::cli::overlay::Overlay;
use crate::cli::traceback::{self, place_of};
use crate::text::one_line;
use crate::types::limits::Limits;
use crate::{
    DirAssets, Event, Fault, FaultKind, ParamType, Player, Query, ScriptHost, Signature, Spawn,
};

/// Where the harness appears among the assets.
const HARNESS: &str = "scripts/(test)/";
macro_rules! harness_files {
    ($($name:literal),*) => {
        &[$((concat!("scripts/(test)/", $name), include_str!(concat!("lua/", $name)))),*]
    };
}
const HARNESS_FILES: &[(&str, &str)] =
    harness_files!["carrier.lua", "harness.lua", "assertions.lua", "stand_in.lua", "world.lua"];
const MEMORY: usize = 256 << 20;

/// What one test may use.
#[derive(Clone, Copy)]
pub struct Budget {
    pub instructions: u64,
    pub time: Duration,
}

#[derive(Default)]
pub struct Outcome {
    /// The names given to `test`.
    pub declared: Vec<String>,
    /// What the test and its worlds logged. Like `failure`, it is escaped and ready to print.
    pub printed: String,
    pub failure: Option<String>,
}

impl Outcome {
    pub fn is_broken(&self) -> bool {
        self.failure.is_some()
    }
}

/// Runs the top level of `file`, and then the test called `test` if one is given.
pub fn run(game: &Game, file: &str, test: Option<&str>, budget: Budget) -> Outcome {
    let mut outcome = Outcome::default();
    let fault = play(game, file, test, budget, &mut outcome).err();
    outcome.failure = fault.map(|fault| describe(&fault, file));
    outcome
}

fn play(
    game: &Game,
    file: &str,
    test: Option<&str>,
    budget: Budget,
    outcome: &mut Outcome,
) -> Result<(), Box<Fault>> {
    let mut host = build(game, budget).map_err(Fault::from)?;
    host.set_players([Player::new(0, game.player_position())]);
    // A broken mod is for the tests that make a world to report.
    drop(host.drain_events());

    let mut worlds = Worlds::new(game, Instant::now() + budget.time);
    let mut answer = |query: &Query| -> Result<Value, Box<dyn Error>> {
        if query.name != "__ask" {
            return game.answer(query);
        }
        Ok(match (query.args["op"].as_str().unwrap_or_default(), &query.args["args"]) {
            ("plan", _) => serde_json::json!({ "file": file, "test": test }),
            ("declare", name) => {
                outcome.declared.extend(name.as_str().map(String::from));
                Value::Null
            }
            (op, args) => worlds.answer(op, args),
        })
    };
    let carrier = Spawn::script(format!("{HARNESS}carrier.lua")).health(100.0);
    let spawned = host.with_queries(&mut answer, |host| host.spawn(carrier));

    let mut result = spawned.map(drop).map_err(|error| Box::new(error.into()));
    for event in host.drain_events() {
        match event {
            Event::Log { message, .. } => outcome.printed += &format!("{}\n", one_line(message)),
            Event::Fault(fault) => result = result.and(Err(fault)),
            _ => {}
        }
    }
    outcome.printed += &worlds.printed;
    result
}

fn build(game: &Game, budget: Budget) -> crate::Result<ScriptHost> {
    let ask = Signature::new("__ask").param("op", ParamType::String);
    let sources = DirAssets::new(&game.root);
    // The game's limits are for its enemies, which play in the worlds.
    let mut builder = game.builder().despawn_on_fault(false);
    builder.limits = Limits::default();
    builder
        .assets(Overlay { files: sources.clone(), embedded: HARNESS_FILES })
        .query(ask.optional("args", ParamType::Any))
        .on_new_vm(move |lua| offer_compiler(lua, sources.clone()))
        .max_instructions(budget.instructions)
        .max_tick_instructions(budget.instructions)
        .max_callback_time(budget.time)
        .max_memory(MEMORY)
        // A whole test is one tick's output.
        .max_outputs(1_000_000)
        .max_payload(MEMORY)
        .build()
}

/// Adds `__compile(path)`, which gives a function, or nil and why not. Its globals are the VM's,
/// so that a mock reaches required files too.
fn offer_compiler(lua: &Lua, assets: DirAssets) -> mlua::Result<()> {
    let compile = lua.create_function(move |lua, path: String| {
        let compiled = files::clean(&path).and_then(|path| {
            let chunk = lua.load(files::read(&assets, &path)?).set_name(format!("@{path}"));
            let function = chunk.set_mode(mlua::chunk::ChunkMode::Text).into_function();
            function.map_err(|error| match error {
                mlua::Error::SyntaxError { message, .. } => message,
                other => format!("{path}: {other}"),
            })
        });
        Ok(match compiled {
            Ok(function) => (Some(function), None),
            Err(why) => (None, Some(why)),
        })
    })?;
    lua.globals().raw_set("__compile", compile)?;
    lua.globals().raw_set("__globals", lua.globals())
}

/// The place, the cause and the calls that led there, without the harness's own frames.
fn describe(fault: &Fault, test_file: &str) -> String {
    let frames = traceback::frames(fault);
    let frames = frames.iter().map(|frame| frame.trim()).filter(|frame| !frame.contains(HARNESS));
    let mut places: Vec<_> = frames.filter_map(place_of).collect();
    places.dedup();
    let place = match (fault.file.as_deref(), fault.line) {
        (Some(file), Some(line)) if !file.starts_with(HARNESS) => format!("{file}:{line}"),
        _ => places.first().copied().unwrap_or(test_file).into(),
    };
    let (place, message) = (one_line(place).to_string(), escape_message(&fault.message));
    // A syntax error starts with its own place.
    let is_placed = message.starts_with(&format!("{place}:"));
    let mut text = if is_placed { message } else { format!("{place}: {message}") };
    if fault.kind == FaultKind::Budget {
        text = format!(
            "{place}: the test ran too long; if it is no endless loop, \
             raise --max-instructions or --timeout"
        );
    }
    for caller in places.iter().filter(|caller| **caller != place) {
        text += &format!("\n    called from {caller}");
    }
    text
}

/// The message on one line, but for the two lines that `lua/assertions.lua` adds.
fn escape_message(message: &str) -> String {
    let mut text = String::new();
    for (index, line) in message.split('\n').enumerate() {
        if index > 0 {
            let is_side = line.starts_with("    actual: ") || line.starts_with("  expected: ");
            text += if is_side { "\n" } else { "\\n" };
        }
        text += &one_line(line).to_string();
    }
    text
}
