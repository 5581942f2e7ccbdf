//! Writes a save.

use std::collections::BTreeSet;

use glam::Vec2;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::capture::{Capture, Via};
use super::convert::to_saved;
use super::format::{
    Gun, Item, SaveData, SavedActor, SavedEntity, SavedFile, SavedRealm, SavedTimer, Stopped,
};
use super::tables::Tables;
use super::{ENVELOPE, Save};
use crate::scripting::component::{Deferred, Part, Trigger};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Handle, Raise};
use crate::world::VmId;
use crate::{EntityId, Error, Event, Json, LogLevel, Name, Result, State};

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Save,
    /// Leaves out what a load may not bring back: the ids that it gives out afresh, and all that
    /// concerns listeners. So a load does not change the checksum.
    Checksum,
}

type Losses = Vec<(String, String)>;

impl Runtime {
    pub fn save(&mut self) -> Result<Save> {
        let (data, losses) = self.save_data(Purpose::Save)?;
        self.accept_losses(losses)?;
        Ok(Save(ENVELOPE.seal(&data)))
    }

    /// The path of each value that a save would lose, and why.
    pub fn losses(&mut self) -> Result<Losses> {
        Ok(self.save_data(Purpose::Save)?.1)
    }

    pub fn checksum(&mut self) -> Result<u64> {
        Ok(xxh3_64(&ENVELOPE.seal(&self.save_data(Purpose::Checksum)?.0)))
    }

    /// Fails for the first value that is lost, or warns of each if saves are lenient.
    pub(super) fn accept_losses(&mut self, losses: Losses) -> Result<()> {
        for (path, reason) in losses {
            let error = Error::Unsaveable { path, reason };
            if !self.config.lenient_saves {
                return Err(error);
            }
            let message = format!("{error}; it becomes nil");
            self.world.outbox.report(Event::Log {
                entity: None,
                level: LogLevel::Warning,
                message,
            });
        }
        Ok(())
    }

    fn save_data(&mut self, purpose: Purpose) -> Result<(SaveData, Losses)> {
        let (mut realms, mut losses) = (Vec::new(), Vec::new());
        let mut tables = Tables::default();
        let deferred = self.vm_states().flat_map(|(_, vm)| vm.subscriptions.deferred.keys());
        let mut deferred: Vec<u64> = deferred.copied().collect();
        deferred.sort_unstable();
        for realm in self.vms_in_order() {
            let saved = self.enter(realm, |cx| {
                cx.housekeeping(|cx| cx.save_realm(&deferred, purpose, &mut tables, &mut losses))
            });
            realms.push(saved?);
        }
        let world = &self.world;
        let guns = world
            .guns
            .sorted()
            .into_iter()
            .filter(|&((_, id), _)| world.entities.slot(id).is_some());
        let guns = guns.map(|((due, id), fire)| Gun {
            due: due.0,
            entity: to_saved(&id),
            fire: to_saved(fire),
        });
        // No task survives a load, so nothing would ever stop these.
        let gliding =
            self.vm_states().flat_map(|(_, vm)| vm.tasks.gliding()).collect::<FxHashSet<_>>();
        let state = |slot, id| match (world.entities.state(slot), gliding.contains(&id)) {
            (state, true) => State { velocity: Vec2::ZERO, ..state },
            (state, false) => state,
        };
        let entities = world.entities.iter().map(|(slot, record)| SavedEntity {
            id: to_saved(&record.id),
            life: to_saved(&record.life()),
            state: to_saved(&state(slot, record.id)),
            info: tables.save(record.info()),
            pattern: tables.save(&world.entities.pattern(slot)),
            frame: to_saved(&record.frame),
            weight: record.weight(),
        });
        let counter = |last_id| if purpose == Purpose::Save { last_id } else { 0 };
        let data = SaveData {
            clock: to_saved(&world.clock),
            players: to_saved(&world.players),
            bounds: to_saved(&world.bounds),
            last_entity: world.entities.last_id,
            last_instance: counter(self.hooks.last_instance),
            last_subscription: counter(self.dispatcher.last_id),
            entities: entities.collect(),
            accounts: to_saved(&world.accounts.sorted()),
            schedule: tables.save(&world.schedule),
            guns: guns.collect(),
            requests: tables.save(&world.requests),
            mail: world.mail.iter().map(|message| tables.save(message)).collect(),
            marked: self.vm_states().flat_map(|(_, vm)| &vm.components.marked).copied().collect(),
            realms,
            shared: tables.into_saved(),
        };
        Ok((data, losses))
    }

    /// The VMs, in an order that does not depend on when each was made: groups by name, then by entity.
    fn vms_in_order(&self) -> Vec<VmId> {
        let mut all: Vec<_> = self.vm_states().collect();
        all.sort_by_key(|(_, vm)| {
            (vm.group.is_none(), &vm.group, vm.entities.iter().next().map(|(_, actor)| actor.id))
        });
        all.into_iter().map(|(id, _)| id).collect()
    }

    /// The `components` and `entity_data` that an entity of this kind gets.
    pub(super) fn kinds_data(&mut self, kind: &Name) -> Result<[Json; 2]> {
        let kind = self.kind(kind)?;
        Ok(kind.map(|kind| [kind.components.clone(), kind.entity_data.clone()]).unwrap_or_default())
    }
}

impl Cx<'_> {
    /// `deferred` has the numbers of the whole host's deferred events, in order.
    fn save_realm(
        &mut self,
        deferred: &[u64],
        purpose: Purpose,
        tables: &mut Tables,
        losses: &mut Losses,
    ) -> Result<SavedRealm, Raise> {
        let realm = &self.rt.vm;
        let files: Vec<usize> =
            (0..realm.files.len()).filter(|&file| realm.files[file].origin.is_some()).collect();
        let mut saved = SavedRealm {
            group: to_saved(&realm.group),
            seed: realm.seed,
            files: files
                .iter()
                .map(|&file| &realm.files[file])
                .map(|file| SavedFile {
                    path: to_saved(&file.path),
                    required: file.required,
                    module: to_saved(&file.module),
                })
                .collect(),
            ..SavedRealm::default()
        };
        let entities: BTreeSet<EntityId> =
            realm.entities.iter().map(|(_, actor)| actor.id).collect();
        let subscriptions: BTreeSet<u64> = realm.subscriptions.all.keys().copied().collect();
        let mut capture = Capture::new(self, &files)?;
        for &id in &subscriptions {
            let is_timer =
                matches!(self.rt.vm.subscriptions.all[&id].trigger, Trigger::Timer { .. });
            if is_timer && self.calls_bound_method(id) {
                capture.timers.insert(id, if purpose == Purpose::Save { id } else { 1 });
            }
        }
        for (name, part) in self.rt.vm.components.services.clone() {
            saved.services.push(self.capture_root(&mut capture, &part.table, name.to_string())?);
        }
        for &id in &entities {
            saved.actors.extend(self.save_actor(&mut capture, id, &files, tables)?);
        }
        for &id in &subscriptions {
            self.scope(|cx| cx.save_subscription(&mut capture, id, &mut saved, purpose))?;
        }
        if purpose == Purpose::Save {
            let unsaved = subscriptions.iter().filter(|id| !capture.timers.contains_key(id));
            let subscriptions = &self.rt.vm.subscriptions;
            let numbered = subscriptions.with_ordinals(unsaved.copied());
            let failed = numbered.filter(|(id, _)| subscriptions.all[id].failed);
            saved.stopped.extend(failed.map(|(_, (owner, label, ordinal))| Stopped {
                owner: to_saved(&owner),
                label: to_saved(&label),
                ordinal,
            }));
        }
        for (number, Deferred { name, values }) in self.rt.vm.subscriptions.deferred.clone() {
            let values = self.capture_root(&mut capture, &values, format!("(the event {name})"))?;
            saved.deferred.push((
                deferred.partition_point(|&other| other < number),
                name.to_string(),
                values,
            ));
        }
        capture.find_edits(self)?;
        self.scope(|cx| capture.find_library_edits(cx))?;
        capture.finish(self)?;
        saved.watches.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        losses.append(&mut capture.losses);
        Ok(SavedRealm { graph: capture.graph, edits: capture.edits, ..saved })
    }

    fn capture_root(
        &mut self,
        capture: &mut Capture,
        root: &Handle,
        label: String,
    ) -> Result<Item, Raise> {
        self.scope(|cx| capture.item(cx, cx.load(root), Via::Root(label)))
    }

    fn save_actor(
        &mut self,
        capture: &mut Capture,
        id: EntityId,
        files: &[usize],
        tables: &mut Tables,
    ) -> Result<Option<SavedActor>, Raise> {
        let (Some(actor), Some(record)) = (self.rt.actor(id), self.rt.world.entities.get(id))
        else {
            return Ok(None);
        };
        let kind = record.info().kind.clone();
        let (label, table, params) =
            (format!("{kind}{id}"), actor.table.clone(), actor.params.clone());
        let (mirror, suspended_at) = (actor.mirror(), actor.suspended_at);
        let script = actor.script.and_then(|script| files.binary_search(&script).ok());
        let parts = self.rt.vm.components.parts.get(&id);
        let definition = parts
            .map(|parts| [parts.component_data.clone(), parts.entity_data.clone()])
            .unwrap_or_default();
        let [components, observers] = parts
            .map(|parts| [parts.components.clone(), parts.observers.clone()])
            .unwrap_or_default();
        let is_kinds = definition != <[Json; 2]>::default()
            && self.rt.kinds_data(&kind).is_ok_and(|kinds| kinds == definition);

        let table = self.capture_root(capture, &table, label.clone())?;
        let params = self.capture_root(capture, &params, format!("{label}.(params)"))?;
        let mut capture_parts = |parts: Vec<(Name, Part)>| {
            parts
                .iter()
                .map(|(name, part)| {
                    self.capture_root(capture, &part.table, format!("{label}.{name}"))
                })
                .collect::<Result<_, _>>()
        };
        let (components, observers) = (capture_parts(components)?, capture_parts(observers)?);
        let (phase, definition) = (self.rt.saved_phase(id), (!is_kinds).then_some(definition));
        Ok(Some(SavedActor {
            id: to_saved(&id),
            script,
            table,
            params,
            mirror: to_saved(&mirror),
            suspended_at,
            phase: to_saved(&phase),
            components,
            observers,
            definition: tables.save(&definition),
        }))
    }

    fn save_subscription(
        &mut self,
        capture: &mut Capture,
        id: u64,
        saved: &mut SavedRealm,
        purpose: Purpose,
    ) -> Result<(), Raise> {
        let subscription = &self.rt.vm.subscriptions.all[&id];
        let (owner, failed, function) =
            (subscription.owner, subscription.failed, self.load(subscription.function.as_ref()));
        match (
            subscription.trigger.clone(),
            capture.timers.get(&id).copied(),
            self.unreported_change(id),
        ) {
            (Trigger::Timer { reason, due, every }, Some(id), _) => {
                let callback =
                    capture.item(self, function, Via::Root(format!("(the timer {reason})")))?;
                let (owner, reason) = (to_saved(&owner), to_saved(&reason));
                saved.timers.push(SavedTimer { id, owner, reason, due, every, callback, failed });
            }
            (Trigger::Watch { entity, field }, _, Some((old, _))) if purpose == Purpose::Save => {
                let old = capture.item(
                    self,
                    old,
                    Via::Root(format!("(the last {field} of {entity})")),
                )?;
                saved.watches.push((to_saved(&entity), to_saved(&field), old));
            }
            _ => {}
        }
        Ok(())
    }
}
