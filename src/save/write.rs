//! Writes a save.

use glam::Vec2;
use xxhash_rust::xxh3::xxh3_64;

use super::capture::{Capture, Via};
use super::convert::to_saved;
use super::format::{
    Item, SaveData, SavedActor, SavedEntity, SavedFile, SavedRealm, SavedTimer, Stopped,
};
use super::tables::Tables;
use super::{ENVELOPE, Save};
use crate::component::{Part, Trigger};
use crate::runtime::Runtime;
use crate::vm::{Cx, Handle, Raise};
use crate::{EntityId, Error, Event, Json, LogLevel, Name, Result, State};

/// What one VM holds, gathered in a single pass over the host.
#[derive(Default)]
struct Residents {
    actors: Vec<EntityId>,
    subscriptions: Vec<u64>,
    deferred: Vec<(usize, Name, Handle)>,
}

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
        for (realm, residents) in self.residents() {
            let saved = self.enter(realm, |cx| {
                cx.housekeeping(|cx| cx.save_realm(&residents, purpose, &mut tables, &mut losses))
            });
            realms.push(saved?);
        }
        let (world, components) = (&self.world, &self.components);
        // No task survives a load, so nothing would ever stop these.
        let gliding = self.tasks.gliding();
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
            weight: record.weight,
        });
        let counter = |last_id| if purpose == Purpose::Save { last_id } else { 0 };
        let data = SaveData {
            clock: to_saved(&world.clock),
            players: to_saved(&world.players),
            bounds: to_saved(&world.bounds),
            last_entity: world.entities.last_id,
            last_instance: counter(components.instances.last_id),
            last_subscription: counter(components.subscriptions.last_id),
            entities: entities.collect(),
            accounts: to_saved(&world.accounts.sorted()),
            schedule: tables.save(&world.schedule),
            guns: to_saved(&world.live_guns()),
            requests: tables.save(&world.requests),
            mail: tables.save(&world.mail),
            marked: components.marked.iter().copied().collect(),
            realms,
            shared: tables.into_saved(),
        };
        Ok((data, losses))
    }

    /// The VMs, in an order that does not depend on when each was made: groups by name, then by entity.
    fn residents(&self) -> Vec<(usize, Residents)> {
        let mut all: rustc_hash::FxHashMap<usize, Residents> =
            self.realms.iter().map(|(realm, _)| (realm, Residents::default())).collect();
        for (_, record) in self.world.entities.iter() {
            self.actor(record.id)
                .into_iter()
                .for_each(|actor| all.entry(actor.realm).or_default().actors.push(record.id));
        }
        let subscriptions = &self.components.subscriptions;
        for (&id, subscription) in &subscriptions.all {
            all.entry(subscription.realm).or_default().subscriptions.push(id);
        }
        for (place, event) in subscriptions.deferred.iter().enumerate() {
            all.entry(event.realm).or_default().deferred.push((
                place,
                event.name.clone(),
                event.values,
            ));
        }
        let mut all: Vec<_> = all.into_iter().collect();
        all.iter_mut().for_each(|(_, residents)| residents.subscriptions.sort_unstable());
        all.sort_by_cached_key(|(realm, residents)| {
            let group = self.realms.get(*realm).and_then(|realm| realm.group.clone());
            (group.is_none(), group, residents.actors.first().copied())
        });
        all
    }

    /// The `components` and `entity_data` that an entity of this kind gets.
    pub(super) fn kinds_data(&mut self, kind: &Name) -> Result<[Json; 2]> {
        let kind = self.kind(kind)?;
        Ok(kind.map(|kind| [kind.components.clone(), kind.entity_data.clone()]).unwrap_or_default())
    }
}

impl Cx<'_> {
    fn save_realm(
        &mut self,
        residents: &Residents,
        purpose: Purpose,
        tables: &mut Tables,
        losses: &mut Losses,
    ) -> Result<SavedRealm, Raise> {
        let realm = self.rt.realms.current();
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
        let mut capture = Capture::new(self, &files)?;
        for &id in &residents.subscriptions {
            let timer = &self.rt.components.subscriptions.all[&id];
            let (is_timer, function) =
                (matches!(timer.trigger, Trigger::Timer { .. }), timer.function);
            if is_timer && self.scope(|cx| cx.is_bound_method(cx.load(function))) {
                capture.timers.insert(id, if purpose == Purpose::Save { id } else { 1 });
            }
        }

        if self.is_in_world() {
            for (name, part) in self.rt.components.services.clone() {
                saved.services.push(self.capture_root(
                    &mut capture,
                    part.table,
                    name.to_string(),
                )?);
            }
        }
        for &id in &residents.actors {
            saved.actors.extend(self.save_actor(&mut capture, id, &files, tables)?);
        }
        for &id in &residents.subscriptions {
            self.scope(|cx| cx.save_subscription(&mut capture, id, &mut saved, purpose))?;
        }
        if purpose == Purpose::Save {
            let unsaved =
                residents.subscriptions.iter().filter(|id| !capture.timers.contains_key(id));
            let subscriptions = &self.rt.components.subscriptions;
            let numbered = subscriptions.with_ordinals(unsaved.copied());
            let failed = numbered.filter(|(id, _)| subscriptions.all[id].failed);
            saved.stopped.extend(failed.map(|(_, (owner, label, ordinal))| Stopped {
                owner: to_saved(&owner),
                label: to_saved(&label),
                ordinal,
            }));
        }
        for (place, name, values) in &residents.deferred {
            let values = self.capture_root(&mut capture, *values, format!("(the event {name})"))?;
            saved.deferred.push((*place, name.to_string(), values));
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
        root: Handle,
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
        let (label, table, params) = (format!("{kind}{id}"), actor.table, actor.params);
        let (mirror, suspended_at) = (actor.mirror(), actor.suspended_at);
        let script = actor.script.and_then(|script| files.binary_search(&script.file).ok());
        let parts = self.rt.components.parts.get(&id);
        let definition = parts
            .map(|parts| [parts.component_data.clone(), parts.entity_data.clone()])
            .unwrap_or_default();
        let [components, observers] = parts
            .map(|parts| [parts.components.clone(), parts.observers.clone()])
            .unwrap_or_default();
        let is_kinds = definition != <[Json; 2]>::default()
            && self.rt.kinds_data(&kind).is_ok_and(|kinds| kinds == definition);

        let table = self.capture_root(capture, table, label.clone())?;
        let params = self.capture_root(capture, params, format!("{label}.(params)"))?;
        let mut capture_parts = |parts: Vec<(Name, Part)>| {
            parts
                .iter()
                .map(|(name, part)| {
                    self.capture_root(capture, part.table, format!("{label}.{name}"))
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
        let subscription = &self.rt.components.subscriptions.all[&id];
        let (owner, failed, function) =
            (subscription.owner, subscription.failed, self.load(subscription.function));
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
