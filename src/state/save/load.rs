//! Loads a save into a new runtime, which takes the old one's place only if all goes well.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Save;
use super::convert::to_live;
use super::format::{Item, Node, Role, SaveData, SavedActor, SavedFile, SavedRealm, Stopped};
use super::rebuild::Rebuilt;
use super::tables::Tables;
use crate::scripting::bind::entity_table;
use crate::scripting::component::{Part, Subscription, Trigger, WORLD};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::Raise;
use crate::world::{Account, Accounts, Life, Owner, Request, VmId};
use crate::{EntityId, Event, Fault, Info, Name, Result};

/// One VM in the course of a load.
struct Loading<'a> {
    realm: VmId,
    saved: &'a SavedRealm,
    values: Rebuilt<'a>,
}

impl Runtime {
    pub fn load(&self, save: &Save) -> Result<Self> {
        let mut data = save.decode()?;
        let tables = Tables::from_saved(std::mem::take(&mut data.shared))?;
        data.check(&tables, &self.config.limits)?;
        let mut rt = Self::new(Arc::clone(&self.config));
        (rt.chunks, rt.spellings) = (self.chunks.clone(), self.spellings.clone());
        rt.is_restored = true;
        rt.restore(&data, &tables)?;
        rt.renew_budgets();
        Ok(rt)
    }

    fn restore(&mut self, data: &SaveData, tables: &Tables) -> Result<()> {
        let world = &mut self.world;
        (world.clock, world.players, world.bounds) =
            (to_live(&data.clock), to_live(&data.players), to_live(&data.bounds));
        world.accounts = Accounts::new(data.accounts[0].1.seed);
        self.hooks.last_instance = data.last_instance;
        self.dispatcher.last_id = data.last_subscription;

        let realms = self.run_files(data)?;
        let accounts: Vec<(Owner, Account)> = to_live(&data.accounts);
        self.restore_world(data, tables);
        self.world.accounts.restore(&accounts);
        let mut loadings = Vec::new();
        for (&realm, saved) in realms.iter().zip(&data.realms) {
            let mut values = self
                .enter_afresh(realm, |cx| cx.housekeeping(|cx| cx.restore_values(saved, tables)))?;
            self.accept_losses(std::mem::take(&mut values.losses))?;
            loadings.push(Loading { realm, saved, values });
        }
        self.restore_deferred(&loadings);
        let unsynced = self.set_aside_fields();

        for Loading { realm, saved, values } in &loadings {
            self.enter_afresh(*realm, |cx| cx.restore_instances(saved, values))?;
        }
        let mut actors: Vec<&SavedActor> =
            data.realms.iter().flat_map(|realm| &realm.actors).collect();
        actors.sort_by_key(|actor| actor.id);
        actors.into_iter().try_for_each(|actor| self.restore_script(actor))?;
        self.announce_load();

        self.put_back_fields(unsynced);

        // What the hooks did to these must not show in the game's future.
        for Loading { realm, saved, values } in loadings {
            if self.vm_state(realm).is_some_and(|found| found.seed == saved.seed) {
                self.enter(realm, |cx| cx.finish_restoring(saved, values));
            }
        }
        self.world.accounts.restore_random_streams(&accounts);
        if let Some(world) = self.realms.group(WORLD) {
            self.select(Some(world));
            self.vm.components.marked = data.marked.iter().copied().collect();
        }
        Ok(())
    }

    /// A large save is no reason to run out of the tick's budget.
    fn enter_afresh<R>(&mut self, realm: VmId, body: impl FnOnce(&mut Cx<'_>) -> R) -> R {
        self.renew_budgets();
        self.enter(realm, body)
    }

    /// Makes the VMs and runs their files, as they first ran. Gives each saved realm's index.
    fn run_files(&mut self, data: &SaveData) -> Result<Vec<VmId>> {
        let nodes = data.realms.iter().flat_map(|realm| &realm.graph.nodes);
        let service_ids = nodes.filter_map(|node| match node {
            Node::Instance { id, instance, .. } if matches!(instance.role, Role::Service(_)) => {
                Some((to_live(&instance.name), *id))
            }
            _ => None,
        });
        self.hooks.is_restoring = true;
        self.run_init_scripts(service_ids.collect());
        self.hooks.is_restoring = false;

        let run = |saved: &SavedRealm| {
            let realm = match &saved.group {
                Some(group) => self.group_realm(&group.into())?,
                None => self.new_realm(None, saved.seed)?,
            };
            self.select(Some(realm));
            self.vm.awaits_entity = true;
            self.enter_afresh(realm, |cx| cx.run_saved_files(saved))?;
            Ok(realm)
        };
        data.realms.iter().map(run).collect()
    }

    /// Replaces whatever the files did to the world as they ran, and announces the entities.
    fn restore_world(&mut self, data: &SaveData, tables: &Tables) {
        let world = &mut self.world;
        let faults: Vec<Event> =
            world.outbox.drain().filter(|event| matches!(event, Event::Fault(_))).collect();
        world.outbox.push(Event::Reset {});
        world.entities = Default::default();
        world.entities.last_id = data.last_entity;
        for saved in &data.entities {
            let (id, state, life) =
                (to_live(&saved.id), to_live(&saved.state), to_live(&saved.life));
            let info = Box::<Info>::new(tables.load(&saved.info));
            let slot =
                world.entities.insert_whole(id, state, info.clone(), tables.load(&saved.pattern));
            world.entities.set_life(slot, life);
            world.entities[slot].frame = to_live(&saved.frame);
            world.entities.raise_weight(slot, saved.weight);
            world.boss_bar = saved.info.boss_bar.then_some(id).or(world.boss_bar);
            if life != Life::Pending {
                world.outbox.push(Event::Spawned { entity: id, state, info, restored: true });
            }
        }
        faults.into_iter().for_each(|fault| world.outbox.push(fault));
        world.schedule = tables.load(&data.schedule);
        world.guns = data
            .guns
            .iter()
            .map(|gun| (to_live(&(gun.due, gun.entity)), to_live(&gun.fire)))
            .collect();
        world.requests = tables.load(&data.requests);
        world.mail = Default::default();
        data.mail.iter().for_each(|message| world.mail.push(tables.load(message)));
        let needs_vm = |request: &&Request| matches!(request, Request::Spawn(seedling) if seedling.definition.needs_own_vm());
        self.realms.promised = world.requests.iter().filter(needs_vm).count();
    }

    fn restore_deferred(&mut self, loadings: &[Loading<'_>]) {
        let mut events = BTreeMap::new();
        for loading in loadings {
            self.enter(loading.realm, |cx| cx.drop_deferred());
            events.extend(
                loading
                    .saved
                    .deferred
                    .iter()
                    .map(|(place, name, item)| (place, (loading, name, *item))),
            );
        }
        for (loading, name, item) in events.into_values() {
            self.enter(loading.realm, |cx| cx.defer(name.into(), loading.values.value(cx, item)));
        }
    }

    fn restore_script(&mut self, saved: &SavedActor) -> Result<()> {
        let id: EntityId = to_live(&saved.id);
        let Some(realm) = self.actor(id).map(|actor| actor.realm) else {
            return Ok(());
        };
        self.select(Some(realm));
        if let Some(Err(name)) =
            saved.phase.as_ref().map(|phase| self.restore_phase(id, to_live(phase)))
        {
            let kind = self.world.entities.get(id).map_or("", |record| &record.info().kind);
            self.accept_losses(vec![(
                format!("{kind}{id}"),
                format!("its script no longer has the phase {name:?}"),
            )])?;
        }
        Ok(self.enter_afresh(realm, |cx| {
            cx.try_notify(id, "on_restore", |_, callback| Ok(callback.params))?;
            cx.settle_phases(id)
        })?)
    }
}

impl Cx<'_> {
    fn run_saved_files(&mut self, saved: &SavedRealm) -> Result<(), Box<Fault>> {
        let referred_to = saved.graph.nodes.iter().filter_map(|node| match node {
            Node::File(file) => Some(*file),
            _ => None,
        });
        let needed: FxHashSet<usize> =
            referred_to.chain(saved.actors.iter().filter_map(|actor| actor.script)).collect();
        for (index, SavedFile { path, required, module }) in saved.files.iter().enumerate() {
            let (path, module) = (&Name::from(path), module.as_ref().map(Name::from));
            // A patch may have removed a module that left nothing in the save.
            let is_there = crate::scripting::component::embedded_source(path).is_some()
                || self.rt.chunks.contains_key(path)
                || self.rt.config.files.exists(path);
            match (is_there || needed.contains(&index), required) {
                (false, _) => {}
                (true, false) => drop(self.load_file(path, None)?),
                (true, true) => self.scope(|cx| {
                    cx.run_as(Owner::Host, "require", |cx| {
                        cx.require_file(path, module.as_ref()).map(drop)
                    })
                })?,
            }
        }
        // The save has those of them that had not fired yet.
        for owner in self.rt.vm.files.iter().map(|file| file.owner).collect::<Vec<_>>() {
            for id in self.rt.vm.subscriptions.of(owner) {
                let timer = &self.rt.vm.subscriptions.all[&id];
                if matches!(timer.trigger, Trigger::Timer { .. }) && self.calls_bound_method(id) {
                    self.unsubscribe(id);
                }
            }
        }
        Ok(())
    }

    fn restore_values<'a>(
        &mut self,
        saved: &'a SavedRealm,
        tables: &Tables,
    ) -> Result<Rebuilt<'a>, Raise> {
        let values = Rebuilt::new(self, &saved.graph, &saved.files, &saved.edits)?;
        for actor in &saved.actors {
            self.scope(|cx| cx.restore_actor(actor, saved, &values, tables))?;
        }
        self.rt.vm.awaits_entity = false;
        for timer in &saved.timers {
            let trigger = Trigger::Timer {
                reason: to_live(&timer.reason),
                due: timer.due,
                every: timer.every,
            };
            let function = self.scope(|cx| cx.hold(values.value(cx, timer.callback)));
            let owner: Owner = to_live(&timer.owner);
            if owner.entity().is_none_or(|id| self.rt.local_actor(id).is_some())
                && saved.holds_owner(owner, self)
            {
                self.rt.insert_subscription(
                    timer.id,
                    Subscription::new(owner, trigger, [Some(function), None, None]),
                );
                if timer.failed {
                    self.rt.vm.subscriptions.rest(timer.id);
                }
            }
        }
        Ok(values)
    }

    fn restore_actor(
        &mut self,
        actor: &SavedActor,
        saved: &SavedRealm,
        values: &Rebuilt<'_>,
        tables: &Tables,
    ) -> Result<(), Raise> {
        const MALFORMED: &str = "the save is malformed: an entity has no table or no script";
        let id: EntityId = to_live(&actor.id);
        let record = self.rt.world.entities.slot(id).ok_or(MALFORMED)?;
        let table = values
            .value(self, actor.table)
            .table()
            .filter(|&table| entity_table::id(self, table) == Some(id));
        let script = actor.script.map(|file| {
            saved
                .files
                .get(file)
                .and_then(|file| self.rt.vm.files.index_of(&file.path))
                .ok_or(MALFORMED)
        });
        let (table, params) = (table.ok_or(MALFORMED)?, values.value(self, actor.params));
        let slot = self.add_actor(record, table, params, script.transpose()?);
        self.rt.vm.entities[slot].suspended_at = actor.suspended_at;
        self.restore_mirror(slot, to_live(&actor.mirror));
        self.review(slot);

        let kind = self.rt.world.entities[record].info().kind.clone();
        let [component_data, entity_data] = match &actor.definition {
            Some(definition) => tables.load(definition),
            None => self.rt.kinds_data(&kind)?,
        };
        let [components, observers] = [&actor.components, &actor.observers].map(|items| {
            items
                .iter()
                .filter_map(|&item| self.scope(|cx| cx.restore_part(item, values)))
                .collect::<Vec<_>>()
        });
        let parts = crate::scripting::component::Parts {
            components,
            observers,
            component_data,
            entity_data,
        };
        if !parts.is_empty() {
            self.rt.vm.components.parts.insert(id, parts);
        }
        Ok(())
    }

    fn restore_part(&mut self, item: Item, values: &Rebuilt<'_>) -> Option<(Name, Part)> {
        let Item::Node(node) = item else {
            return None;
        };
        let Node::Instance { id, instance, .. } = values.graph.nodes.get(node)? else {
            return None;
        };
        Some((
            to_live(&instance.name),
            Part { id: *id, table: self.hold(values.table(self, node)?) },
        ))
    }

    /// Stops the listeners and timers that had failed, and that files and hooks have made again.
    fn stop_again(&mut self, saved: &SavedRealm) {
        let name =
            |stopped: &Stopped| (to_live(&stopped.owner), to_live(&stopped.label), stopped.ordinal);
        let stopped: FxHashSet<(Owner, Name, usize)> = saved.stopped.iter().map(name).collect();
        let subscriptions = &mut self.rt.vm.subscriptions;
        let mut remade: BTreeSet<u64> = subscriptions.all.keys().copied().collect();
        saved.timers.iter().for_each(|timer| _ = remade.remove(&timer.id));
        let numbered: Vec<_> = subscriptions.with_ordinals(remade.into_iter()).collect();
        for (id, _) in numbered.into_iter().filter(|(_, name)| stopped.contains(name)) {
            subscriptions.rest(id);
        }
    }

    fn finish_restoring(&mut self, saved: &SavedRealm, values: Rebuilt<'_>) {
        self.stop_again(saved);
        for (entity, field, old) in &saved.watches {
            let (entity, field): (EntityId, &str) = (to_live(entity), field);
            let watches = self.rt.dispatcher.following(entity);
            let is_it = |id: &u64| {
                let trigger = self.rt.vm.subscriptions.all.get(id).map(|watch| &watch.trigger);
                matches!(trigger, Some(Trigger::Watch { field: watched, .. }) if watched == field)
            };
            for id in watches.filter(is_it).collect::<Vec<_>>() {
                self.scope(|cx| cx.set_last_seen(id, values.value(cx, *old)));
            }
        }
        values.release(self);
    }
}

impl SavedRealm {
    /// An own VM ends with its entity, and takes along only what belongs to that or to its files.
    fn holds_owner(&self, owner: Owner, cx: &Cx<'_>) -> bool {
        let is_files = cx.rt.vm.files.iter().any(|file| file.owner == owner);
        owner.entity().is_some() || is_files || self.group.as_deref() == Some(WORLD)
    }
}
