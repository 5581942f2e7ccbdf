//! What scripts cost.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::Name;
use crate::scripting::component;
use crate::scripting::runtime::{Cx, Runtime};
use crate::world::Owner;

/// What a host holds, and what each script costs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Live entities, with or without Lua.
    pub entities: usize,
    /// Live VMs.
    pub vms: usize,
    /// Bytes of Lua memory in all of them, garbage included.
    pub memory: usize,
    /// The most costly first: by time while profiling, and otherwise by memory.
    pub scripts: Vec<ScriptStats>,
}

/// What one script costs, over all the entities that run it.
///
/// `calls`, `instructions` and `time` are totals since the host was built, cleared or loaded. They
/// stay zero without [`HostBuilder::profile`](crate::HostBuilder::profile).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScriptStats {
    /// The script's path; for an entity with only components, its kind; or a service's name.
    pub name: Name,
    /// How many live entities run it.
    pub entities: usize,
    /// Their bytes of Lua memory. A group's is shared evenly among its members.
    pub memory: usize,
    /// How often the host has called it. An `update` and the tasks beside it are one call.
    pub calls: u64,
    /// What those calls have taken from their budgets, with all that they set off.
    pub instructions: u64,
    /// The wall time of those calls.
    pub time: Duration,
}

/// The totals so far, by script.
pub(crate) type Profile = BTreeMap<Name, ScriptStats>;

/// A call that is being measured.
pub(crate) struct Stopwatch {
    owner: Owner,
    /// For an owner that is gone by the end of the call.
    name: Name,
    instructions: u64,
    started: Instant,
}

fn entry(profile: &mut Profile, name: Name) -> &mut ScriptStats {
    let blank = ScriptStats {
        name: name.clone(),
        entities: 0,
        memory: 0,
        calls: 0,
        instructions: 0,
        time: Duration::ZERO,
    };
    profile.entry(name).or_insert(blank)
}

pub(crate) fn collect(rt: &Runtime) -> Stats {
    let mut profile = rt.profile.clone();
    for (_, vm) in rt.vm_states() {
        for (_, scripted) in &vm.entities {
            let stats = entry(&mut profile, name_of(rt, Owner::Entity(scripted.id)));
            stats.entities += 1;
            stats.memory += vm.memory / vm.entities.len();
        }
    }
    let mut scripts: Vec<ScriptStats> = profile.into_values().collect();
    scripts.sort_by_key(|stats| std::cmp::Reverse((stats.time, stats.memory)));
    let (entities, vms, memory) =
        (rt.world.entities.announced_len(), rt.vms.len(), rt.vms.memory());
    Stats { entities, vms, memory, scripts }
}

pub(crate) fn name_of(rt: &Runtime, owner: Owner) -> Name {
    let name = match owner {
        Owner::Entity(id) => {
            let script =
                rt.scripted(id).and_then(|scripted| rt.vm_of(id)?.files.get(scripted.script?));
            script.map(|file| &file.path).or_else(|| Some(&rt.world.entities.get(id)?.info().kind))
        }
        Owner::Service(_)
            if let Some(stage) = rt.world.stages.all.values().find(|it| it.owner() == owner) =>
        {
            Some(&stage.path)
        }
        Owner::Service(_) => {
            rt.vm.components.services.keys().find(|name| component::owner_named(rt, name) == owner)
        }
        Owner::File(_) => {
            rt.vm.files.iter().find(|file| file.owner == owner).map(|file| &file.path)
        }
        Owner::Host => None,
    };
    name.cloned().unwrap_or_else(|| "(other)".into())
}

/// Starts to measure an outermost call, if the host is profiling.
#[inline]
pub(crate) fn start_stopwatch(cx: &Cx<'_>, owner: Owner) -> Option<Stopwatch> {
    (cx.rt.config.limits.profile && cx.is_outermost()).then(|| Stopwatch {
        owner,
        name: name_of(cx.rt, owner),
        instructions: cx.instructions_spent(),
        started: Instant::now(),
    })
}

#[cold]
pub(crate) fn stop_stopwatch(cx: &mut Cx<'_>, stopwatch: Stopwatch) {
    let (time, spent) = (stopwatch.started.elapsed(), cx.instructions_spent());
    // An entity gets its script in the course of its first call.
    let is_there = stopwatch.owner.entity().is_some_and(|id| cx.rt.scripted(id).is_some());
    let name = if is_there { name_of(cx.rt, stopwatch.owner) } else { stopwatch.name };
    let stats = entry(&mut cx.rt.profile, name);
    stats.calls += 1;
    stats.instructions += spent.saturating_sub(stopwatch.instructions);
    stats.time += time;
}
