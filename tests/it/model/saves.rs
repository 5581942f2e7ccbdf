//! What must hold the moment that a load returns.

use script_host::glam::Vec2;
use script_host::{EntityId, Error, Event, Info, Save, ScriptHost, State};

use super::setup::Cast;
use crate::seeded::count;

/// What a host looked like when it was saved.
pub struct Expected {
    /// None if the load's hooks may change something.
    exact: Option<Summary>,
    /// The entities that were in a `move_to`, which a load drops.
    moving: Vec<EntityId>,
}

impl Expected {
    /// A stage whose file has changed catches up in a load, and may go on from there.
    pub fn note_stage_edit(&mut self) {
        self.exact = None;
    }
}

#[derive(Debug, PartialEq)]
pub struct Summary {
    /// Each entity, and whether it is suspended.
    entities: Vec<(EntityId, State, Info, bool)>,
    checksum: u64,
}

impl Summary {
    pub fn of(host: &mut ScriptHost) -> Self {
        let entity =
            |(id, state)| (id, state, host.info(id).unwrap().clone(), host.is_suspended(id));
        Self { entities: host.states().map(entity).collect(), checksum: host.checksum().unwrap() }
    }

    #[track_caller]
    pub fn assert_same(&self, other: &Self, when: &str) {
        for (ours, theirs) in self.entities.iter().zip(&other.entities) {
            assert_eq!(ours, theirs, "an entity differs {when}");
        }
        assert_eq!(self.entities.len(), other.entities.len(), "the entities differ {when}");
        assert_eq!(self.checksum, other.checksum, "the checksum differs {when}");
    }
}

/// Gives none if a script holds what a save cannot.
pub fn save(host: &mut ScriptHost, cast: Cast) -> Option<(Save, Expected)> {
    let before = Summary::of(host);
    let result = host.save();
    before.assert_same(&Summary::of(host), "after a call of `save`");
    let save = match result {
        Err(Error::Unsaveable { .. }) if cast == Cast::All => return None,
        other => Save::from_bytes(&other.unwrap().to_bytes()).unwrap(),
    };
    let movers = before.entities.iter().filter(|(_, _, info, _)| &*info.kind == "mover");
    let is_moving = |id: &EntityId| host.field(*id, "moving").is_ok_and(|moving| *moving == true);
    let moving = movers.map(|&(id, ..)| id).filter(is_moving).collect();
    Some((save, Expected { exact: (cast == Cast::Saveable).then_some(before), moving }))
}

/// Gives false if a hook failed, which must leave the host as it was.
pub fn load(host: &mut ScriptHost, save: &Save, expected: &Expected) -> bool {
    let before = Summary::of(host);
    if let Err(error) = host.load(save) {
        println!("    {error}");
        assert!(expected.exact.is_none(), "a save of saveable scripts does not load: {error}");
        before.assert_same(&Summary::of(host), "after a failed load");
        return false;
    }
    count("load");
    if let Some(exact) = &expected.exact {
        exact.assert_same(&Summary::of(host), "between a save and its load");
    }
    let movers: Vec<_> = host.states().filter(|(id, _)| expected.moving.contains(id)).collect();
    for (id, state) in movers {
        // A load keeps what another script has written to `vx` since the mover's turn.
        let pushed_at = host.field(id, "pushed_at").unwrap().as_f64().unwrap_or(0.0);
        let allowed = [Vec2::ZERO, Vec2::new(pushed_at as f32, 0.0)];
        assert!(allowed.contains(&state.velocity), "{id} keeps its `move_to` going: {state:?}");
    }
    true
}

/// Gives none if a task is waiting in code that a reload has replaced.
pub fn save_exact(host: &mut ScriptHost) -> Option<Save> {
    match host.save_exact() {
        Err(Error::Unsaveable { reason, .. }) if reason.contains("before a reload") => None,
        other => Some(Save::from_bytes(&other.unwrap().to_bytes()).unwrap()),
    }
}

/// Saves exactly and loads that, which must change nothing. Gives the load's events.
pub fn resume(host: &mut ScriptHost) -> Option<Vec<Event>> {
    let (before, digest, save) = (Summary::of(host), host.digest(), save_exact(host)?);
    host.load(&save).unwrap();
    before.assert_same(&Summary::of(host), "between an exact save and its load");
    assert_eq!(host.digest(), digest);
    count("resumed");
    Some(host.drain_events().collect())
}
