//! An entity's components and observers.

use super::{HeldInstance, InstanceId, Role, instance, instance_of, store, subscription};
use crate::content::level::Definition;
use crate::scripting::bind::{Target, declare, handle, json};
use crate::scripting::runtime::Cx;
use crate::scripting::{callback, task};
use crate::vm::{Function, Raise, Returned, Table, Value, fail};
use crate::world::{Life, Owner};
use crate::{EntityId, Json, Name};

#[derive(Clone, Default)]
pub(crate) struct Attachments {
    /// Each in the order made.
    pub components: Vec<(Name, HeldInstance)>,
    pub observers: Vec<(Name, HeldInstance)>,
    /// The `components` and `entity_data` of its definition.
    pub component_data: Json,
    pub entity_data: Json,
}

#[derive(Clone, Copy)]
enum AttachmentKind {
    Component,
    Observer,
}

impl Attachments {
    /// True if it holds nothing. A load leaves such an entry out, so it must act like no entry.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
            && self.observers.is_empty()
            && self.component_data.is_null()
            && self.entity_data.is_null()
    }

    fn list(&mut self, kind: AttachmentKind) -> &mut Vec<(Name, HeldInstance)> {
        match kind {
            AttachmentKind::Component => &mut self.components,
            AttachmentKind::Observer => &mut self.observers,
        }
    }
}

declare! {
    pub(crate) static ENTITY_METHODS;

    /// The component `namespace:name`, or nil.
    fn get_component(cx, this: Target, name: &str) -> "any" {
        cx.give(find_attachment(cx, this.0, AttachmentKind::Component, name).map(|held| &held.table))
    }

    /// The component `namespace:name`, made now if the entity does not have it.
    fn add_component(cx, this: Target, name: Name) -> "any" {
        add_attachment(cx, this, AttachmentKind::Component, name).and_then(|held| task::return_unless_cancelled(cx, held))
    }

    /// Destroys a component, if the entity has it.
    fn remove_component(cx, this: Target, name: &str) {
        remove_attachment(cx, this.0, AttachmentKind::Component, name);
        task::return_unless_cancelled(cx, ())
    }

    /// Calls `listener(new, old)` at the start of each tick before which the field has changed.
    fn watch(cx, this: Target, field: Name, listener: Function) -> "Subscription" {
        this.slot(cx)?;
        store::add_watch(cx, this.0, field, listener).and_then(|handle| cx.give(handle))
    }
}

declare! {
    pub(super) static FUNCTIONS;

    /// A copy of the JSON that the entity's definition has for this component, or nil.
    fn get_json(cx, component: Table) -> "any" {
        let instance = instance_of(cx, component).and_then(|id| cx.rt.vm.components.instances.get(id)).cloned();
        match instance.map(|instance| (instance.role, instance.name)) {
            Some((Role::Component(entity), name)) => give_data(cx, entity, &name, |attached| &attached.component_data),
            _ => cx.give(Value::Nil),
        }
    }

    /// A copy of the JSON that the entity's definition has under `components` for `name`, or nil.
    fn get_component_data(cx, entity: Target, name: &str) -> "any" {
        give_data(cx, entity.0, name, |attached| &attached.component_data)
    }

    /// A copy of the JSON that the entity's definition has under `entity_data` for `key`, or nil.
    fn get_entity_data(cx, entity: Target, key: &str) -> "any" {
        give_data(cx, entity.0, key, |attached| &attached.entity_data)
    }

    /// The entity's table if it is in this VM, or else a handle. Nil if it is gone.
    fn get_entity(cx, id: Target) -> "any" {
        cx.give(cx.rt.world.entities.slot(id.0).map(|_| entity_value(cx, id.0)))
    }

    /// Whether this is an entity, and one that is not gone.
    fn exists(cx, entity: Option<Target>) -> "boolean" {
        cx.give(entity.is_some_and(|entity| cx.rt.world.entities.slot(entity.0).is_some()))
    }

    /// The observer `namespace:name`, made now if the entity does not have it. It is a controller
    /// whose `create` gets the entity, and it is saved and destroyed with the entity.
    fn add_observer(cx, entity: Target, name: Name) -> "any" {
        add_attachment(cx, entity, AttachmentKind::Observer, name).and_then(|held| task::return_unless_cancelled(cx, held))
    }

    /// Destroys an observer, if the entity has it.
    fn remove_observer(cx, entity: Target, name: &str) {
        remove_attachment(cx, entity.0, AttachmentKind::Observer, name);
        task::return_unless_cancelled(cx, ())
    }

    /// The observer `namespace:name`, or nil.
    fn get_observer(cx, entity: Target, name: &str) -> "any" {
        cx.give(find_attachment(cx, entity.0, AttachmentKind::Observer, name).map(|held| &held.table))
    }
}

fn give_data(
    cx: &mut Cx<'_>,
    id: EntityId,
    key: &str,
    pick: fn(&Attachments) -> &Json,
) -> Result<Returned, Raise> {
    let attached = cx.rt.vm_of(id).and_then(|vm| vm.components.attachments.get(&id));
    let data = attached.map(pick).cloned().unwrap_or_default();
    let value = json::to_lua(cx, &data.value()[key])?;
    cx.give(value)
}

/// An entity's table if it is in this VM, or else its handle.
pub(crate) fn entity_value(cx: &Cx<'_>, id: EntityId) -> Value {
    match cx.rt.local_slot(id) {
        Some(slot) => cx.load(&cx.rt.vm.entities[slot].table),
        None => handle::entity(cx, id),
    }
}

fn find_attachment<'a>(
    cx: &'a Cx<'_>,
    id: EntityId,
    kind: AttachmentKind,
    name: &str,
) -> Option<&'a HeldInstance> {
    let attached = cx.rt.vm.components.attachments.get(&id)?;
    let list = match kind {
        AttachmentKind::Component => &attached.components,
        AttachmentKind::Observer => &attached.observers,
    };
    list.iter().find(|(known, _)| known == name).map(|(_, held)| held)
}

/// Constructs a component or observer and puts it on its entity. Only `__init` runs.
fn attach(
    cx: &mut Cx<'_>,
    entity: EntityId,
    kind: AttachmentKind,
    name: Name,
) -> Result<InstanceId, Raise> {
    let (id, table) = (cx.rt.hooks.next_instance(), cx.new_table());
    let role = match kind {
        AttachmentKind::Component => Role::Component(entity),
        AttachmentKind::Observer => Role::Controller,
    };
    instance::construct(cx, table, id, name.clone(), role)?;
    if cx.rt.scripted(entity).is_none() || find_attachment(cx, entity, kind, &name).is_some() {
        fail!("the entity changed while the `__init` of {name} was running");
    }
    let held = HeldInstance { id, table: cx.create_ref(table) };
    cx.rt.vm.components.attachments.entry(entity).or_default().list(kind).push((name, held));
    Ok(id)
}

fn add_attachment(
    cx: &mut Cx<'_>,
    entity: Target,
    kind: AttachmentKind,
    name: Name,
) -> Result<Option<Table>, Raise> {
    if let Some(held) = find_attachment(cx, entity.0, kind, &name) {
        return Ok(Some(cx.load_table(&held.table)));
    }
    let slot = entity.slot(cx)?;
    instance::require_world(cx, "components and observers")?;
    if cx.rt.local_slot(entity.0).is_none() {
        fail!("entity {} is not in the group \"world\", so it can have no components", entity.0);
    }
    if cx.rt.world.entities[slot].life() == Life::Ending {
        fail!("entity {} is being destroyed", entity.0);
    }
    let added = callback::run_as(cx, Owner::Entity(entity.0), &name, |cx| {
        let id = attach(cx, entity.0, kind, name.clone())?;
        let table = instance::instance_table(cx, id);
        let argument = matches!(kind, AttachmentKind::Observer).then(|| entity_value(cx, entity.0));
        instance::run_first_hooks(cx, id, argument.as_slice())?;
        Ok(table)
    });
    let undo = |cx: &mut Cx<'_>| remove_attachment(cx, entity.0, kind, &name);
    Ok(added.inspect_err(|_| ignoring_faults(cx, undo))?)
}

fn remove_attachment(cx: &mut Cx<'_>, entity: EntityId, kind: AttachmentKind, name: &str) {
    let list = cx.rt.vm.components.attachments.get_mut(&entity).map(|attached| attached.list(kind));
    let removed = list.and_then(|list| list.extract_if(.., |(known, _)| known == name).next());
    if let Some((_, held)) = removed {
        instance::destroy_as(cx, Owner::Entity(entity), held.id);
        instance::warn_of_leftovers(cx, held.id);
        cx.release(held.table);
    }
}

/// Runs `clean_up` after a failure, and drops its faults. A `destroy` may fail on what was never
/// set up, and that would only hide the first fault.
pub(crate) fn ignoring_faults(cx: &mut Cx<'_>, clean_up: impl FnOnce(&mut Cx<'_>)) {
    let before = std::mem::replace(&mut cx.rt.world.outbox.ignores_faults, true);
    clean_up(cx);
    cx.rt.world.outbox.ignores_faults = before;
}

/// Makes a new entity's components, a stage at a time in name order, and then its observers.
pub(crate) fn create_attachments(
    cx: &mut Cx<'_>,
    entity: EntityId,
    definition: &Definition,
) -> Result<(), Raise> {
    if !definition.components.is_null() || !definition.entity_data.is_null() {
        let attached = cx.rt.vm.components.attachments.entry(entity).or_default();
        attached.component_data = definition.components.clone();
        attached.entity_data = definition.entity_data.clone();
    }
    let mut names: Vec<&str> = definition.lua_components().collect();
    names.sort_unstable();
    let mut ids = Vec::new();
    for name in names {
        let name = cx.rt.names.intern(name);
        ids.push(cx.scope(|cx| attach(cx, entity, AttachmentKind::Component, name))?);
    }
    ids.iter().try_for_each(|&id| instance::initialize(cx, id))?;
    for hook in ["create", "activate", "post_activate"] {
        ids.iter()
            .try_for_each(|&id| cx.scope(|cx| instance::call_hook(cx, id, hook, ()).map(drop)))?;
    }
    for name in &definition.observers {
        if cx.rt.scripted(entity).is_some() {
            cx.scope(|cx| {
                add_attachment(cx, Target(entity), AttachmentKind::Observer, name.clone()).map(drop)
            })?;
        }
    }
    Ok(())
}

/// Destroys an entity's observers and then its components, newest first.
pub(crate) fn destroy_attachments(cx: &mut Cx<'_>, entity: EntityId) {
    for kind in [AttachmentKind::Observer, AttachmentKind::Component] {
        // Each stays on the entity until it is destroyed, so that the others can still use it.
        while let Some(attached) = cx.rt.vm.components.attachments.get_mut(&entity)
            && let Some((_, held)) = attached.list(kind).pop()
        {
            instance::destroy_as(cx, Owner::Entity(entity), held.id);
            cx.release(held.table);
        }
    }
}

/// Releases an entity's components, observers and subscriptions, without running any Lua.
pub(crate) fn release_attachments(cx: &mut Cx<'_>, entity: EntityId) {
    if let Some(attached) = cx.rt.vm.components.attachments.remove(&entity) {
        for (_, held) in attached.components.into_iter().chain(attached.observers) {
            cx.release(held.table);
            cx.rt.hooks.note_unsent(held.id);
        }
    }
    subscription::unsubscribe_entity(cx, entity);
}
