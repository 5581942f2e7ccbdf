//! What scripts cost.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::Name;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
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

impl Runtime {
    pub fn stats(&self) -> Stats {
        let mut profile = self.profile.clone();
        for (_, vm) in self.vm_states() {
            for (_, actor) in &vm.entities {
                let stats = entry(&mut profile, self.name_of(Owner::Entity(actor.id)));
                stats.entities += 1;
                stats.memory += vm.memory / vm.entities.len();
            }
        }
        let mut scripts: Vec<ScriptStats> = profile.into_values().collect();
        scripts.sort_by_key(|stats| std::cmp::Reverse((stats.time, stats.memory)));
        let (entities, vms, memory) =
            (self.world.entities.announced_len(), self.realms.len(), self.realms.memory());
        Stats { entities, vms, memory, scripts }
    }

    fn name_of(&self, owner: Owner) -> Name {
        let name = match owner {
            Owner::Entity(id) => {
                let script =
                    self.actor(id).and_then(|actor| self.vm_of(id)?.files.get(actor.script?));
                script
                    .map(|file| &file.path)
                    .or_else(|| Some(&self.world.entities.get(id)?.info().kind))
            }
            Owner::Service(_) => {
                self.vm.components.services.keys().find(|name| self.owner_named(name) == owner)
            }
            Owner::File(_) => {
                self.vm.files.iter().find(|file| file.owner == owner).map(|file| &file.path)
            }
            Owner::Host => None,
        };
        name.cloned().unwrap_or_else(|| "(other)".into())
    }
}

impl Cx<'_> {
    /// Starts to measure an outermost call, if the host is profiling.
    #[inline]
    pub fn start_stopwatch(&self, owner: Owner) -> Option<Stopwatch> {
        (self.rt.config.limits.profile && self.is_outermost()).then(|| Stopwatch {
            owner,
            name: self.rt.name_of(owner),
            instructions: self.instructions_spent(),
            started: Instant::now(),
        })
    }

    #[cold]
    pub fn stop_stopwatch(&mut self, stopwatch: Stopwatch) {
        let (time, spent) = (stopwatch.started.elapsed(), self.instructions_spent());
        // An entity gets its script in the course of its first call.
        let is_there = stopwatch.owner.entity().is_some_and(|id| self.rt.actor(id).is_some());
        let name = if is_there { self.rt.name_of(stopwatch.owner) } else { stopwatch.name };
        let stats = entry(&mut self.rt.profile, name);
        stats.calls += 1;
        stats.instructions += spent.saturating_sub(stopwatch.instructions);
        stats.time += time;
    }
}
