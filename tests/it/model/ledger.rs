//! Follows one queue of events as a game would, and fails on any that is not paired.

use std::collections::{BTreeMap, BTreeSet};

use script_host::{Action, EntityId, Event, Name};

#[derive(Default)]
pub struct Ledger {
    /// `server`, or which replica.
    side: &'static str,
    /// Whether a restored entity is in the phase that its `Info` names, with no `PhaseStarted`.
    takes_snapshots: bool,
    /// The live entities, each with the phase that it has started and not ended.
    live: BTreeMap<EntityId, Option<Name>>,
    /// Every entity since the last `Reset`.
    seen: BTreeSet<EntityId>,
}

impl Ledger {
    pub fn for_server() -> Self {
        Self { side: "server", ..Self::default() }
    }

    pub fn for_replica(side: &'static str) -> Self {
        Self { side, takes_snapshots: true, ..Self::default() }
    }

    pub fn record(&mut self, event: &Event) {
        if let Err(problem) = self.try_record(event) {
            panic!("{}: {problem}: {event:?}", self.side);
        }
    }

    /// After an exact load, each entity is in the phase that its `Info` names.
    pub fn record_exact_load(&mut self, events: &[Event]) {
        self.takes_snapshots = true;
        events.iter().for_each(|event| self.record(event));
        self.takes_snapshots = false;
    }

    fn try_record(&mut self, event: &Event) -> Result<(), &'static str> {
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        if let Event::Spawned { entity, info, restored, .. } = event {
            let phase = info.phase.clone().filter(|_| *restored && self.takes_snapshots);
            self.live.insert(*entity, phase);
            return require(self.seen.insert(*entity), "a second Spawned");
        }
        let is_live = |id| self.live.contains_key(&id);
        require(event.entity().is_none_or(is_live), "an event of an unknown entity")?;
        require(target(event).is_none_or(is_live), "an action on an unknown entity")?;
        match event {
            Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                self.live.remove(entity);
            }
            Event::PhaseStarted { entity, name, restarted, .. } => {
                let open = self.live.insert(*entity, Some(name.clone())).flatten();
                let is_paired = open.is_none_or(|open| *restarted && open == *name);
                require(is_paired, "a phase started before the last one ended")?;
            }
            Event::PhaseEnded { entity, name, .. } => {
                let open = self.live.insert(*entity, None).flatten();
                require(open.as_ref() == Some(name), "a phase ended that had not started")?;
            }
            Event::Reset { .. } => (self.live, self.seen) = Default::default(),
            Event::Fault(fault) => require(!fault.message.contains("panicked"), "a panic")?,
            _ => {}
        }
        Ok(())
    }

    /// Checks that the events have told of just these entities, and of no phase but their current one.
    pub fn assert_matches(&self, entities: impl Iterator<Item = (EntityId, Option<Name>)>) {
        let (side, entities) = (self.side, entities.collect::<BTreeMap<_, _>>());
        let [told, actual] = [&self.live, &entities].map(|map| map.keys().collect::<Vec<_>>());
        assert!(told == actual, "{side}: the events tell of {told:?}, but there are {actual:?}");
        for (id, open) in self.live.iter().filter(|(_, open)| open.is_some()) {
            let phase = &entities[id];
            assert!(open == phase, "{side}: {id} started {open:?}, but is in {phase:?}");
        }
    }
}

fn target(event: &Event) -> Option<EntityId> {
    match *event {
        Event::Action {
            action:
                Action::SetSprite { target, .. }
                | Action::SetAnimation { target, .. }
                | Action::FlashSprite { target, .. }
                | Action::SetBossHealthBar { target, .. },
            ..
        } => Some(target),
        _ => None,
    }
}
