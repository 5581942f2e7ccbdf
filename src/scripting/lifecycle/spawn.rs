//! The second half of a spawn: announcing the entity and running its first code.

use crate::content::level::Definition;
use crate::scripting::bind::{entity_table, json};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::world::{Life, Owner, Request, Seedling};
use crate::{Action, EntityId, Event, Fault, FrameId, Result};

/// How long the world's queues were before a spawn, so that a failed one leaves nothing behind.
#[derive(Clone, Copy)]
struct Checkpoint {
    last_id: u64,
    events: usize,
    requests: usize,
    mail: usize,
    boss_bar: Option<EntityId>,
}

impl Runtime {
    /// Spawns an entity at once.
    pub fn spawn(&mut self, definition: Definition, frame: Option<FrameId>) -> Result<EntityId> {
        let sort = definition.needs_lua().then(|| definition.sort());
        let seedling = self.reserve(definition)?;
        if let (Some(frame), Some(slot)) = (frame, self.world.entities.slot(seedling.id)) {
            self.world.entities[slot].frame = Some(frame);
            self.world.schedule.note_arrival(frame);
        }
        self.realize(seedling).inspect_err(|_| {
            sort.inspect(|&sort| self.world.accounts.current_mut().forget_child(sort));
        })
    }

    pub fn realize(&mut self, seedling: Seedling) -> Result<EntityId> {
        let Seedling { id, ref definition, seed, .. } = seedling;
        if !definition.needs_lua() {
            self.announce(seedling);
            return Ok(id);
        }
        let realms_before = self.realms.len();
        let realm = match &definition.group {
            Some(group) => self.group_realm(group),
            None => {
                self.realms.promised = self.realms.promised.saturating_sub(1);
                self.new_realm(None, seed)
            }
        };
        let realm = realm.inspect_err(|_| drop(self.discard(id)))?;
        let is_new = self.realms.len() > realms_before;
        let result = self.enter(realm, |cx| cx.bring_to_life(seedling));
        if result.is_err() && is_new {
            self.drop_realm(realm);
        }
        Ok(result.map(|()| id)?)
    }

    /// Tells the game of an entity, and sets it moving.
    fn announce(&mut self, Seedling { id, definition, .. }: Seedling) {
        let world = &mut self.world;
        let Some(slot) = world.entities.slot(id) else {
            return;
        };
        world.entities.set_life(slot, Life::Alive);
        world.entities.set_velocity(slot, definition.velocity.unwrap_or_default());
        // A script may have given it a pattern while it was pending.
        if definition.pattern.is_some() && !world.entities.has_pattern(slot) {
            world.entities.set_pattern(slot, definition.movement());
        }
        if let Some(fire) = definition.fire {
            world.add_gun(id, fire);
        }
        let (state, info) =
            (world.entities.state(slot), world.entities[slot].info().clone().into());
        world.outbox.push(Event::Spawned { entity: id, state, info, restored: false });
    }
}

impl Cx<'_> {
    /// Gives a pending entity its Lua, in this VM. On failure, it and its offspring never were.
    pub fn bring_to_life(&mut self, seedling: Seedling) -> Result<(), Box<Fault>> {
        let (id, world) = (seedling.id, &self.rt.world);
        let checkpoint = Checkpoint {
            last_id: world.entities.last_id,
            events: world.outbox.len(),
            requests: world.requests.len(),
            mail: world.mail.len(),
            boss_bar: world.boss_bar,
        };
        self.scope(|cx| cx.start(seedling)).map_err(|mut fault| {
            fault.entity = None;
            self.roll_back(id, checkpoint);
            fault
        })
    }

    fn start(&mut self, seedling: Seedling) -> Result<(), Box<Fault>> {
        self.fault_if_full()?;
        let (id, params) = (seedling.id, seedling.definition.params.clone());
        let file = seedling
            .definition
            .script
            .as_ref()
            .map(|path| self.rt.spellings.first(&self.rt.config.files, path));
        let script = file.map(|path| self.load_file(&path, None)).transpose()?;
        let Some(record) = self.rt.world.entities.slot(id) else {
            return Ok(());
        };
        self.rt.world.accounts.open(Owner::Entity(id), seedling.seed);
        let (definition, typed_params) =
            (seedling.definition.clone(), seedling.typed_params.clone());
        self.rt.announce(seedling);
        self.run_as(Owner::Entity(id), "on_spawn", |cx| {
            let params = match params.is_null() {
                true => cx.new_table().into(),
                false => json::to_lua(cx, &params.value())?,
            };
            json::restore_integer_keys(cx, params, &typed_params)?;
            let updates = script.is_some_and(|file| cx.has_update(&cx.rt.vm.files[file].env));
            let slot = cx.add_actor(record, entity_table::new(cx, id, updates), params, script);
            cx.review(slot);
            cx.create_parts(id, &definition)?;
            match cx.callback(id, "on_spawn") {
                Some(on_spawn) => cx.call(on_spawn.function, (on_spawn.entity, params)).map(drop),
                None => Ok(()),
            }
        })?;
        self.rt.start_phases(id);
        self.settle_phases(id)?;
        if self.rt.actor(id).is_some() {
            self.trigger_entity_event(id, "radiant:entity:post_create", |_, _| {});
        }
        Ok(())
    }

    fn roll_back(&mut self, failed: EntityId, before: Checkpoint) {
        let never_was = |id: EntityId| id == failed || id.to_bits() > before.last_id;
        let doomed =
            |cx: &Self| cx.rt.world.entities.ids_after(before.last_id).into_iter().chain([failed]);
        // What their components have told others of must be taken back.
        for id in doomed(self) {
            if let Some(slot) = self.rt.local_actor(id) {
                self.rt.world.entities.set_life(self.rt.vm.entities[slot].record, Life::Ending);
                self.quietly(|cx| cx.destroy_parts(id));
            }
        }
        for id in doomed(self) {
            self.discard_here(id);
        }
        let world = &mut self.rt.world;
        for request in world.requests.split_off(before.requests.min(world.requests.len())) {
            match request {
                Request::Spawn(seedling) if seedling.definition.needs_own_vm() => {
                    self.rt.realms.promised = self.rt.realms.promised.saturating_sub(1);
                }
                // What it did to older entities has happened, and must run its course.
                Request::Despawn(id) | Request::Die(id) if !never_was(id) => {
                    world.requests.push_back(request);
                }
                _ => {}
            }
        }
        world.mail.truncate(before.mail);
        if world.boss_bar.is_none() {
            world.show_boss_bar(before.boss_bar);
        }
        world.outbox.retain_since(before.events, |event| {
            // What it printed is how its author finds out what went wrong.
            let kept = matches!(event, Event::Log { .. })
                || subject(event).is_some_and(|id| !never_was(id));
            if let Event::Action { entity, .. } | Event::Log { entity, .. } = event {
                entity.take_if(|id| never_was(*id));
            }
            kept
        });
    }
}

/// The entity that an event is about.
fn subject(event: &Event) -> Option<EntityId> {
    match event {
        Event::Action {
            action:
                Action::SetSprite { target, .. }
                | Action::SetAnimation { target, .. }
                | Action::SetBossHealthBar { target },
            ..
        } => Some(*target),
        other => other.entity(),
    }
}
