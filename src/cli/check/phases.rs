//! Takes an enemy through all of its phases, in order where it can, so that each finds what those before have left.

use std::collections::BTreeSet;

use crate::scripting::task::health_floor;
use crate::{EntityId, Name, Phase, ScriptHost};

/// A phase that ends by returning may set up the next, so it gets this many times as long as the others.
const PATIENCE: f32 = 6.0;

pub struct PhaseTour {
    /// How long each phase is played.
    seconds: f32,
    pub has_cut_a_phase: bool,
    /// Whether it has left a phase in a way that no time or damage would.
    pub has_forced_a_phase: bool,
    /// By kind and phase.
    played: BTreeSet<(Name, Name)>,
}

impl PhaseTour {
    pub fn new(seconds: f32) -> Self {
        Self { seconds, has_cut_a_phase: false, has_forced_a_phase: false, played: BTreeSet::new() }
    }

    /// Notes a phase that has ended.
    pub fn note(&mut self, kind: Name, phase: Name) {
        self.played.insert((kind, phase));
    }

    /// Ends the entity's phase if that has had its time. False once it has no phase left to play.
    pub fn advance(&mut self, host: &mut ScriptHost, id: EntityId) -> bool {
        let Some(kind) = host.info(id).map(|info| info.kind.clone()) else { return false };
        let (names, now) = (host.phase_names(id), host.phase(id));
        let is_new = |name: &Name| !self.played.contains(&(kind.clone(), name.clone()));
        let next = names
            .iter()
            .find(|name| is_new(name) && now.as_ref().is_none_or(|now| now.name != **name))
            .cloned();
        let (now, has_failed) = (now.filter(|now| is_new(&now.name)), host.is_suspended(id));
        if let Some(now) = &now {
            let floor = health_floor(host.runtime(), id);
            let is_open_ended = now.timeout.is_none() && floor.is_none() && next.is_some();

            let turn = self.seconds * if is_open_ended { PATIENCE } else { 1.0 };
            // A phase that can end either way is ended by damage, just before it would time out.
            let before_timeout =
                now.timeout.filter(|_| floor.is_some()).map_or(f32::MAX, |timeout| timeout - 1.0);
            if !has_failed && now.elapsed + 0.01 < turn.min(before_timeout) {
                return true;
            }
            self.note(kind, now.name.clone());
        } else if next.is_none() {
            return false;
        }
        _ = host.resume(id);
        self.has_cut_a_phase |= next.is_some();
        match now.filter(|now| !has_failed && names.get(now.index + 1) == next.as_ref()) {
            Some(now) => self.end_in_order(host, id, &now),
            None if next.is_some() => {
                self.has_forced_a_phase = true;
                host.skip_phase(id, next);
            }
            None => {}
        }
        true
    }

    /// A phase that nothing ends is left to run if it is the last.
    fn end_in_order(&mut self, host: &mut ScriptHost, id: EntityId, phase: &Phase) {
        let is_last = phase.index + 1 == phase.count;
        match health_floor(host.runtime(), id) {
            Some(floor) if is_last || phase.until_health != Some(0.0) => {
                _ = host.set_health(id, floor)
            }
            _ if is_last && phase.timeout.is_none() => {}
            _ => {
                self.has_forced_a_phase |= phase.timeout.is_none();
                host.skip_phase(id, None);
            }
        }
    }
}
