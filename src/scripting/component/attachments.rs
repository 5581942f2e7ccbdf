//! An entity's components and observers.

use super::{InstanceId, Part, Role, instance_of};
use crate::content::level::Definition;
use crate::scripting::bind::{Target, declare, handle, json};
use crate::scripting::runtime::Cx;
use crate::vm::{Function, Raise, Returned, Table, Value, fail};
use crate::world::{Life, Owner};
use crate::{EntityId, Json, Name};

#[derive(Clone, Default)]
pub(crate) struct Parts {
    /// Each in the order made.
    pub components: Vec<(Name, Part)>,
    pub observers: Vec<(Name, Part)>,
    /// The `components` and `entity_data` of its definition.
    pub component_data: Json,
    pub entity_data: Json,
}

#[derive(Clone, Copy)]
enum Sort {
    Component,
    Observer,
}

impl Parts {
    /// True if it holds nothing. A load leaves such an entry out, so it must act like no entry.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
            && self.observers.is_empty()
            && self.component_data.is_null()
            && self.entity_data.is_null()
    }

    fn list(&mut self, sort: Sort) -> &mut Vec<(Name, Part)> {
        match sort {
            Sort::Component => &mut self.components,
            Sort::Observer => &mut self.observers,
        }
    }
}

declare! {
    pub(crate) static ENTITY_METHODS;

    /// The component `namespace:name`, or nil.
    fn get_component(cx, this: Target, name: &str) -> "any" {
        cx.give(cx.part(this.0, Sort::Component, name).map(|part| &part.table))
    }

    /// The component `namespace:name`, made now if the entity does not have it.
    fn add_component(cx, this: Target, name: Name) -> "any" {
        cx.add_part(this, Sort::Component, name).and_then(|part| cx.carry_on(part))
    }

    /// Destroys a component, if the entity has it.
    fn remove_component(cx, this: Target, name: &str) {
        cx.remove_part(this.0, Sort::Component, name);
        cx.carry_on(())
    }

    /// Calls `listener(new, old)` at the start of each tick before which the field has changed.
    fn watch(cx, this: Target, field: Name, listener: Function) -> "Subscription" {
        this.slot(cx)?;
        cx.watch(this.0, field, listener).and_then(|handle| cx.give(handle))
    }
}

declare! {
    pub(super) static FUNCTIONS;

    /// A copy of the JSON that the entity's definition has for this component, or nil.
    fn get_json(cx, component: Table) -> "any" {
        let instance = instance_of(cx, component).and_then(|id| cx.rt.vm.components.instances.get(id)).cloned();
        match instance.map(|instance| (instance.role, instance.name)) {
            Some((Role::Component(entity), name)) => give_data(cx, entity, &name, |parts| &parts.component_data),
            _ => cx.give(Value::Nil),
        }
    }

    /// A copy of the JSON that the entity's definition has under `components` for `name`, or nil.
    fn get_component_data(cx, entity: Target, name: &str) -> "any" {
        give_data(cx, entity.0, name, |parts| &parts.component_data)
    }

    /// A copy of the JSON that the entity's definition has under `entity_data` for `key`, or nil.
    fn get_entity_data(cx, entity: Target, key: &str) -> "any" {
        give_data(cx, entity.0, key, |parts| &parts.entity_data)
    }

    /// The entity's table if it is in this VM, or else a handle. Nil if it is gone.
    fn get_entity(cx, id: Target) -> "any" {
        cx.give(cx.rt.world.entities.slot(id.0).map(|_| cx.entity_value(id.0)))
    }

    /// Whether this is an entity, and one that is not gone.
    fn exists(cx, entity: Option<Target>) -> "boolean" {
        cx.give(entity.is_some_and(|entity| cx.rt.world.entities.slot(entity.0).is_some()))
    }

    /// The observer `namespace:name`, made now if the entity does not have it. It is a controller
    /// whose `create` gets the entity, and it is saved and destroyed with the entity.
    fn add_observer(cx, entity: Target, name: Name) -> "any" {
        cx.add_part(entity, Sort::Observer, name).and_then(|part| cx.carry_on(part))
    }

    /// Destroys an observer, if the entity has it.
    fn remove_observer(cx, entity: Target, name: &str) {
        cx.remove_part(entity.0, Sort::Observer, name);
        cx.carry_on(())
    }

    /// The observer `namespace:name`, or nil.
    fn get_observer(cx, entity: Target, name: &str) -> "any" {
        cx.give(cx.part(entity.0, Sort::Observer, name).map(|part| &part.table))
    }
}

fn give_data(
    cx: &mut Cx<'_>,
    id: EntityId,
    key: &str,
    pick: fn(&Parts) -> &Json,
) -> Result<Returned, Raise> {
    let data = cx
        .rt
        .vm_of(id)
        .and_then(|vm| vm.components.parts.get(&id))
        .map(pick)
        .cloned()
        .unwrap_or_default();
    let value = json::to_lua(cx, &data.value()[key])?;
    cx.give(value)
}

impl Cx<'_> {
    /// An entity's table if it is in this VM, or else its handle.
    pub fn entity_value(&self, id: EntityId) -> Value {
        match self.rt.local_actor(id) {
            Some(slot) => self.load(&self.rt.vm.entities[slot].table),
            None => handle::entity(self, id),
        }
    }

    fn part(&self, id: EntityId, sort: Sort, name: &str) -> Option<&Part> {
        let parts = self.rt.vm.components.parts.get(&id)?;
        let list = match sort {
            Sort::Component => &parts.components,
            Sort::Observer => &parts.observers,
        };
        list.iter().find(|(known, _)| known == name).map(|(_, part)| part)
    }

    /// Constructs a part and puts it on its entity, with no hook run but `__init`.
    fn attach(&mut self, entity: EntityId, sort: Sort, name: Name) -> Result<InstanceId, Raise> {
        let (id, table) = (self.rt.hooks.next_instance(), self.new_table());
        let role = match sort {
            Sort::Component => Role::Component(entity),
            Sort::Observer => Role::Controller,
        };
        self.construct(table, id, name.clone(), role)?;
        if self.rt.actor(entity).is_none() || self.part(entity, sort, &name).is_some() {
            fail!("the entity changed while the `__init` of {name} was running");
        }
        let part = Part { id, table: self.hold(table) };
        self.rt.vm.components.parts.entry(entity).or_default().list(sort).push((name, part));
        Ok(id)
    }

    fn add_part(&mut self, entity: Target, sort: Sort, name: Name) -> Result<Option<Table>, Raise> {
        if let Some(part) = self.part(entity.0, sort, &name) {
            return Ok(Some(self.load_table(&part.table)));
        }
        let slot = entity.slot(self)?;
        self.require_world("components and observers")?;
        if self.rt.local_actor(entity.0).is_none() {
            fail!(
                "entity {} is not in the group \"world\", so it can have no components",
                entity.0
            );
        }
        if self.rt.world.entities[slot].life() == Life::Ending {
            fail!("entity {} is being destroyed", entity.0);
        }
        let added = self.run_as(Owner::Entity(entity.0), &name, |cx| {
            let id = cx.attach(entity.0, sort, name.clone())?;
            let table = cx.instance_table(id);
            match sort {
                Sort::Component => cx.bring_up(id, ())?,
                Sort::Observer => cx.bring_up(id, cx.entity_value(entity.0))?,
            }
            Ok(table)
        });
        Ok(added.inspect_err(|_| self.quietly(|cx| cx.remove_part(entity.0, sort, &name)))?)
    }

    fn remove_part(&mut self, entity: EntityId, sort: Sort, name: &str) {
        let list = self.rt.vm.components.parts.get_mut(&entity).map(|parts| parts.list(sort));
        if let Some((_, part)) =
            list.and_then(|list| list.extract_if(.., |(known, _)| known == name).next())
        {
            self.destroy_as(Owner::Entity(entity), part.id);
            self.warn_of_leftovers(part.id);
            self.release(part.table);
        }
    }

    /// Cleans up after a failure. A `destroy` may well trip over what was never set up, and that
    /// would only hide the first fault.
    pub fn quietly(&mut self, clean_up: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.rt.world.outbox.ignores_faults, true);
        clean_up(self);
        self.rt.world.outbox.ignores_faults = before;
    }

    /// Makes a new entity's components, a stage at a time in name order, and then its observers.
    pub fn create_parts(&mut self, entity: EntityId, definition: &Definition) -> Result<(), Raise> {
        if !definition.components.is_null() || !definition.entity_data.is_null() {
            let parts = self.rt.vm.components.parts.entry(entity).or_default();
            parts.component_data = definition.components.clone();
            parts.entity_data = definition.entity_data.clone();
        }
        let mut names: Vec<&str> = definition.lua_components().collect();
        names.sort_unstable();
        let mut ids = Vec::new();
        for name in names {
            let name = self.rt.names.intern(name);
            ids.push(self.scope(|cx| cx.attach(entity, Sort::Component, name))?);
        }
        ids.iter().try_for_each(|&id| self.initialize(id))?;
        for hook in ["create", "activate", "post_activate"] {
            ids.iter().try_for_each(|&id| self.scope(|cx| cx.hook(id, hook, ()).map(drop)))?;
        }
        for name in &definition.observers {
            if self.rt.actor(entity).is_some() {
                self.scope(|cx| {
                    cx.add_part(Target(entity), Sort::Observer, name.clone()).map(drop)
                })?;
            }
        }
        Ok(())
    }

    /// Destroys an entity's observers and then its components, newest first.
    pub fn destroy_parts(&mut self, entity: EntityId) {
        for sort in [Sort::Observer, Sort::Component] {
            // Each stays on the entity until its own turn, so that the others can still use it.
            while let Some(parts) = self.rt.vm.components.parts.get_mut(&entity)
                && let Some((_, part)) = parts.list(sort).pop()
            {
                self.destroy_as(Owner::Entity(entity), part.id);
                self.release(part.table);
            }
        }
    }

    /// Lets go of all that the component model holds for an entity, and runs nothing.
    pub fn release_parts(&mut self, entity: EntityId) {
        if let Some(parts) = self.rt.vm.components.parts.remove(&entity) {
            for (_, part) in parts.components.into_iter().chain(parts.observers) {
                self.release(part.table);
                self.rt.hooks.note_unsent(part.id);
            }
        }
        self.unsubscribe_entity(entity);
    }
}
