//! Checks that a decoded save makes sense. A checksum catches damage, but anyone can forge one.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::convert::{read_json, to_live};
use super::format::{Gun, Life, Owner, Request, SaveData, SavedVm};
use super::tables::Tables;
use crate::content::level::Definition;
use crate::pattern::SharedPattern;
use crate::scripting::task::is_health;
use crate::types::limits::{Limits, too_many_entities};
use crate::world::{Clock, Schedule};
use crate::{Error, Player, Result, State};

/// Far above what any game reaches, and far enough below the maximum that counting on is safe.
pub(super) const MAX_COUNTER: u64 = 1 << 60;

pub(super) fn malformed(what: &str) -> Error {
    super::ENVELOPE.error(format_args!("it is malformed: {what}"))
}

pub(super) fn ensure(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(what)) }
}

pub(super) fn is_sound_timer(due: f64, every: Option<f64>, now: f64) -> bool {
    due >= now && every.is_none_or(|every| every > 0.0)
}

fn check_pattern(pattern: Option<SharedPattern>) -> Result<()> {
    ensure(pattern.is_none_or(|pattern| pattern.validate().is_ok()), "a pattern is out of range")
}

impl SaveData {
    pub fn check(&self, tables: &Tables, limits: &Limits) -> Result<()> {
        if self.entities.len() > limits.entities {
            return Err(Error::limit(too_many_entities(limits.entities)));
        }
        let counters =
            [self.last_entity, self.last_instance, self.last_subscription, self.clock.ticks];
        let schedule: Schedule = tables.load(&self.schedule);
        let can_count = counters.iter().all(|&count| count < MAX_COUNTER) && schedule.is_sound();
        ensure(can_count, "a counter is out of range")?;
        ensure(to_live::<Clock, _>(&self.clock).is_sound(), "the clock is out of range")?;
        let are_finite = self.players.iter().all(|player| to_live::<Player, _>(player).is_finite());
        ensure(are_finite, "a player is nowhere")?;
        let is_rectangle = |[min, max]: [[f32; 2]; 2]| Vec2::from(min).cmple(max.into()).all();
        ensure(self.bounds.is_none_or(is_rectangle), "the bounds are no rectangle")?;
        let has_host = matches!(self.owners.first(), Some((Owner::Host, _)));
        ensure(has_host, "the host has no random stream")?;
        let armed = |gun: &Gun| Definition { fire: Some(to_live(&gun.fire)), ..Default::default() };
        let can_fire = self.guns.iter().all(|gun| armed(gun).validate(limits).is_ok());
        ensure(can_fire, "a gun cannot fire")?;
        let is_json = self.mail.iter().all(|message| read_json(&message.data).is_some());
        ensure(is_json, "a message is no JSON")?;

        ensure(self.entities.is_sorted_by(|a, b| a.id < b.id), "entities are out of order")?;
        for entity in &self.entities {
            let can_exist = entity.id <= self.last_entity && entity.life != Life::Ending;
            ensure(can_exist, "an entity cannot exist")?;
            let state: State = to_live(&entity.state);
            ensure(state.is_sound(), "an entity's state is out of range")?;
            let has_size = entity.radius.is_none_or(|radius| (0.0..=f32::MAX).contains(&radius));
            ensure(has_size, "an entity's radius is out of range")?;
            check_pattern(tables.load(&entity.pattern))?;
        }
        let with_life = |wanted: fn(Life) -> bool| -> FxHashSet<u64> {
            let entities = self.entities.iter().filter(|entity| wanted(entity.life));
            entities.map(|entity| entity.id).collect()
        };
        let mut pending = with_life(|life| life == Life::Pending);
        for request in &self.requests {
            if let Request::Spawn(spawn) = request {
                let definition: Definition = tables.load(&spawn.definition);
                let can_spawn = pending.remove(&spawn.id) && definition.validate(limits).is_ok();
                ensure(can_spawn, "a spawn cannot happen")?;
                check_pattern(definition.movement())?;
            }
        }
        ensure(pending.is_empty(), "an entity never arrives")?;

        let (mut unclaimed, mut groups, mut timers) =
            (with_life(|life| life != Life::Pending), FxHashSet::default(), FxHashSet::default());
        for vm in &self.vms {
            let have_entities = vm.entities.iter().all(|script| unclaimed.remove(&script.id));
            ensure(have_entities, "a script has no entity")?;
            let is_in_order = match &vm.group {
                Some(group) => groups.insert(group),
                None => vm.entities.len() == 1,
            };
            ensure(is_in_order, "a VM has no owner of its own")?;
            let is_free = |id| id <= self.last_subscription && timers.insert(id);
            ensure(vm.timers.iter().map(|timer| timer.id).all(is_free), "a timer's id is taken")?;
            self.check_times(vm)?;
        }
        Ok(())
    }

    fn check_times(&self, vm: &SavedVm) -> Result<()> {
        for timer in &vm.timers {
            ensure(
                is_sound_timer(timer.due, timer.every, self.clock.now),
                "a timer is out of range",
            )?;
        }
        let is_past = |time: f64| (0.0..=self.clock.now).contains(&time);
        let mut own_vitals =
            vm.entities.iter().filter_map(|script| script.phase.as_ref()?.own_vitals);
        ensure(
            own_vitals.all(|vitals| vitals.into_iter().all(is_health)),
            "a phase's health is out of range",
        )?;
        let mut fault_times = vm.entities.iter().filter_map(|script| script.suspended_at);
        ensure(fault_times.all(is_past), "a fault is out of range")
    }
}
