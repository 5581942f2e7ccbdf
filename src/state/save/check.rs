//! Checks that a decoded save makes sense. A checksum catches damage, but anyone can forge one.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::convert::{read_json, to_live};
use super::format::{Gun, Life, Owner, Request, SaveData, SavedVm};
use super::tables::Tables;
use crate::content::level::Definition;
use crate::pattern::SharedPattern;
use crate::types::limits::{Limits, too_many_entities};
use crate::world::{Clock, Schedule};
use crate::{Error, Player, Result, State};

/// Far above what any game reaches, and far enough below the maximum that counting on is safe.
const MAX_COUNTER: u64 = 1 << 60;

fn ensure(holds: bool, what: &str) -> Result<()> {
    holds
        .then_some(())
        .ok_or_else(|| super::ENVELOPE.error(format_args!("it is malformed: {what}")))
}

impl SaveData {
    pub fn check(&self, tables: &Tables, limits: &Limits) -> Result<()> {
        if self.entities.len() > limits.entities {
            return Err(Error::limit(too_many_entities(limits.entities)));
        }
        let counters =
            [self.last_entity, self.last_instance, self.last_subscription, self.clock.ticks];
        ensure(
            counters.iter().all(|&count| count < MAX_COUNTER)
                && tables.load::<Schedule, _>(&self.schedule).is_sound(),
            "a counter is out of range",
        )?;
        ensure(to_live::<Clock, _>(&self.clock).is_sound(), "the clock is out of range")?;
        ensure(
            self.players.iter().all(|player| to_live::<Player, _>(player).is_finite()),
            "a player is nowhere",
        )?;
        ensure(
            self.bounds.is_none_or(|[min, max]| Vec2::from(min).cmple(max.into()).all()),
            "the bounds are no rectangle",
        )?;
        ensure(
            matches!(self.owners.first(), Some((Owner::Host, _))),
            "the host has no random stream",
        )?;
        let armed = |gun: &Gun| Definition { fire: Some(to_live(&gun.fire)), ..Default::default() };
        ensure(
            self.guns.iter().all(|gun| armed(gun).validate(limits).is_ok()),
            "a gun cannot fire",
        )?;
        ensure(
            self.mail.iter().all(|message| read_json(&message.data).is_some()),
            "a message is no JSON",
        )?;

        ensure(self.entities.is_sorted_by(|a, b| a.id < b.id), "entities are out of order")?;
        for entity in &self.entities {
            ensure(
                entity.id <= self.last_entity && entity.life != Life::Ending,
                "an entity cannot exist",
            )?;
            ensure(
                to_live::<State, _>(&entity.state).is_sound(),
                "an entity's state is out of range",
            )?;
            ensure(
                entity.pattern.as_ref().is_none_or(|pattern| {
                    tables.load::<SharedPattern, _>(pattern).validate().is_ok()
                }),
                "a pattern is out of range",
            )?;
        }
        let with_life = |wanted: fn(Life) -> bool| -> FxHashSet<u64> {
            self.entities
                .iter()
                .filter(|entity| wanted(entity.life))
                .map(|entity| entity.id)
                .collect()
        };
        let mut pending = with_life(|life| life == Life::Pending);
        for request in &self.requests {
            if let Request::Spawn(spawn) = request {
                let definition: Definition = tables.load(&spawn.definition);
                ensure(
                    pending.remove(&spawn.id) && definition.validate(limits).is_ok(),
                    "a spawn cannot happen",
                )?;
                ensure(
                    definition.movement().is_none_or(|pattern| pattern.validate().is_ok()),
                    "a pattern is out of range",
                )?;
            }
        }
        ensure(pending.is_empty(), "an entity never arrives")?;

        let (mut unclaimed, mut groups, mut timers) =
            (with_life(|life| life != Life::Pending), FxHashSet::default(), FxHashSet::default());
        for vm in &self.vms {
            ensure(
                vm.entities.iter().all(|script| unclaimed.remove(&script.id)),
                "a script has no entity",
            )?;
            let is_in_order = match &vm.group {
                Some(group) => groups.insert(group),
                None => vm.entities.len() == 1,
            };
            ensure(is_in_order, "a VM has no owner of its own")?;
            ensure(
                vm.timers
                    .iter()
                    .all(|timer| timer.id <= self.last_subscription && timers.insert(timer.id)),
                "a timer's id is taken",
            )?;
            self.check_times(vm)?;
        }
        Ok(())
    }

    fn check_times(&self, vm: &SavedVm) -> Result<()> {
        for timer in &vm.timers {
            let is_ahead = timer.due >= self.clock.now;
            ensure(
                is_ahead && timer.every.is_none_or(|every| every > 0.0),
                "a timer is out of range",
            )?;
        }
        let is_past = |time: f64| (0.0..=self.clock.now).contains(&time);
        ensure(
            vm.entities.iter().all(|script| script.suspended_at.is_none_or(is_past)),
            "a fault is out of range",
        )
    }
}
