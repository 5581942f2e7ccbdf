//! Declaring phases.

use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{declare, json, mismatch, only_options, typed_param};
use crate::scripting::loader::{self, Root};
use crate::scripting::runtime::{Cx, Runtime};
use crate::types::limits::exceeded;
use crate::vm::{Function, Raise, Returned, Table, Value, fail};
use crate::{Json, Name};

const OPTIONS: [&str; 6] =
    ["until_health", "timeout", "on_exit", "health", "data", "cancel_bullets"];

/// The `data` of a VM's phases may take one part in this many of `max_memory`.
const DATA_SHARE: usize = 64;

/// The most phases in a script. Each costs host memory, and lookup by name is linear.
const MAX_PHASES: usize = 1000;

/// A declared phase. Its functions are among the roots of its file, where a reload finds them.
#[derive(Clone)]
pub(crate) struct PhaseSpec {
    pub name: Name,
    /// The index of the file that declared it.
    pub file: usize,
    pub until_health: Option<f64>,
    pub timeout: Option<f64>,
    /// A health bar of its own.
    pub health: Option<f32>,
    pub data: Json,
    pub cancels_bullets: bool,
}

typed_param!(pub(crate) PhaseOptions(Value): "PhaseOptions|PhaseBody|nil");
typed_param!(pub(crate) PhaseBody(Function): "PhaseBody");

declare! {
    pub(super) static FUNCTIONS;

    /// Declares a phase, at file level. Phases run in the order declared, each as a task
    /// `run(entity, params, restarted)`. One ends when `run` returns, when its own `health` is gone or health
    /// falls to the fraction `until_health`, or after `timeout` seconds; then `on_exit(entity, params, reason)` runs.
    fn phase(cx, name: Name, options: PhaseOptions, run: Option<PhaseBody>) {
        let Some(file) = loader::loading_file(cx.rt) else {
            fail!("must be called at file level; to change phase, use `go_to_phase`");
        };
        if cx.rt.vm.stage.is_some() && cx.rt.vm.files[file].module.is_none() {
            fail!("a stage has no phases; declare them in an enemy's script");
        }
        declare_phase(cx, file, &name, options, run).map(|()| Returned::NOTHING)
    }
}

/// Checks a phase, and adds it after the others of a file that is loading.
pub(crate) fn declare_phase(
    cx: &mut Cx<'_>,
    file: usize,
    name: &Name,
    options: PhaseOptions,
    run: Option<PhaseBody>,
) -> Result<(), Raise> {
    let (options, run) = match (options.0, run) {
        (Value::Function(run), None) => (cx.new_table(), run),
        (Value::Table(options), Some(PhaseBody(run))) => (options, run),
        (Value::Nil, Some(PhaseBody(run))) => (cx.new_table(), run),
        (Value::Table(_), None) => fail!("`run` must be a function, got nil"),
        (other, _) => return Err(name_parameter(mismatch(cx, "a table", other), "options")),
    };
    let (spec, on_exit) = read_options(cx, options, name.clone(), file)?;
    add_phase(cx.rt, file, spec)?;
    let functions = cx.new_table();
    cx.set(functions, "run", run);
    cx.set(functions, "on_exit", on_exit);
    cx.set(loader::file_table(cx, file, Root::Phases), name, functions);
    Ok(())
}

fn read_options(
    cx: &mut Cx<'_>,
    options: Table,
    name: Name,
    file: usize,
) -> Result<(PhaseSpec, Value), Raise> {
    only_options(cx, options, &OPTIONS)?;
    let data = json::from_lua(cx, cx.get(options, "data"))
        .map_err(|raise| name_parameter(raise, "data"))?;
    if !data.json.is_null() {
        // It lives outside the VM, for as long as that does.
        let phases = cx.rt.vm.files.iter().flat_map(|file| &file.phases);
        let (held, limit) = (
            data.weight + phases.map(|phase| json::weight(&phase.data)).sum::<usize>(),
            cx.rt.config.limits.memory / DATA_SHARE,
        );
        cx.charge(held as u64 / 16)?;
        if held > limit {
            fail!("{}", exceeded(limit, "bytes of phases' `data` in one VM", "max_memory"));
        }
    }
    let wrong = |key, wanted| name_parameter(mismatch(cx, wanted, cx.get(options, key)), key);
    let number = |key, wanted, is_valid: fn(f64) -> bool| match cx.get(options, key) {
        Value::Nil => Ok(None),
        value => value
            .number()
            .filter(|&number| is_valid(number))
            .map(Some)
            .ok_or_else(|| wrong(key, wanted)),
    };
    let spec = PhaseSpec {
        name,
        file,
        until_health: number("until_health", "a fraction from 0 to 1", |n| {
            (0.0..=1.0).contains(&n)
        })?,
        timeout: number("timeout", "a number of seconds above 0", |n| n > 0.0 && n < 1e30)?,
        health: number("health", "a number above 0", |n| is_health(n as f32))?.map(|n| n as f32),
        data: data.json,
        cancels_bullets: match cx.get(options, "cancel_bullets") {
            flag @ (Value::Nil | Value::Bool(_)) => flag.is_truthy(),
            _ => return Err(wrong("cancel_bullets", "true or false")),
        },
    };
    match cx.get(options, "on_exit") {
        on_exit @ (Value::Nil | Value::Function(_)) => Ok((spec, on_exit)),
        _ => Err(wrong("on_exit", "a function")),
    }
}

pub(crate) fn is_health(health: f32) -> bool {
    health > 0.0 && health.is_finite()
}

/// Adds a phase to a file that is loading: its own, or one from a file that it requires.
pub(crate) fn add_phase(rt: &mut Runtime, file: usize, spec: PhaseSpec) -> Result<(), Raise> {
    let phases = &mut rt.vm.files[file].phases;
    match phases.iter().find(|known| known.name == spec.name) {
        Some(known) if known.file == spec.file && spec.file != file => {}
        Some(_) => fail!("there are two phases called {:?}", spec.name),
        None if phases.len() == MAX_PHASES => {
            fail!("a script may have at most {MAX_PHASES} phases")
        }
        None => phases.push(spec),
    }
    Ok(())
}
