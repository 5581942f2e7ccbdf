//! Component renderers: a mod's code on the client, which shows a component's data.

use glam::DVec2;

use super::Replica;
use super::data::{Data, Scalar, Tree};
use super::stores::Stores;
use super::wire::Home;
use crate::content::mods::Section;
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{declare, entity_table, handle, point, scripted};
use crate::scripting::component::{Instance, InstanceId, Role, WORLD};
use crate::scripting::runtime::Cx;
use crate::scripting::{callback, component, lifecycle, loader};
use crate::vm::{Class, Raise, RegistryRef, Table, Value};
use crate::world::Owner;
use crate::{EntityId, Fault, Name};

/// What a renderer gets for its entity. Its payload is the entity's id.
static RENDER_ENTITY: Class = Class::new("RenderEntity", methods!(METHODS));

crate::scripting::bind::typed_param!(RenderEntity(Value): "RenderEntity");

declare! {
    pub(crate) static METHODS;

    /// The entity that has the component.
    fn get_entity(cx, this: RenderEntity) -> "EntityHandle" {
        let [id, _] = cx.payload(this.0, &RENDER_ENTITY).ok_or("call it with `:`")?;
        cx.give(handle::entity(cx, EntityId::from_bits(id)))
    }
}

pub(super) struct Renderer {
    /// Stands in for the component: it has the `_sv` and the datastore.
    component: RegistryRef,
    /// None if it has failed to start.
    instance: Option<RegistryRef>,
}

impl Replica {
    /// Shows a store's data to its renderer, which starts now if the store is new.
    pub(super) fn render(&mut self, id: InstanceId, home: &Home) {
        let Home::Component(entity, name) = home else {
            return;
        };
        let path = self.rt.mods.find(Section::Renderers, name).ok().cloned();
        let (Some(path), Some(record)) = (path, self.rt.world.entities.slot(*entity)) else {
            return;
        };
        let vm = match loader::group_vm(&mut self.rt, &WORLD.into()) {
            Ok(vm) => vm,
            Err(error) => return self.rt.world.outbox.fault(Fault::from(error)),
        };
        let (stores, renderers, owner) =
            (&self.stores, &mut self.renderers, Owner::Entity(*entity));
        self.rt.enter(vm, |cx| {
            let is_new = !renderers.contains_key(&(*entity, id));
            let renderer = renderers
                .entry((*entity, id))
                .or_insert_with(|| new_renderer(cx, record, id, name));
            let component = cx.load_table(&renderer.component);
            let result = callback::run_as(cx, owner, name, |cx| {
                show(cx, stores, id, component)?;
                match is_new {
                    true => {
                        renderer.instance = Some(start_renderer(cx, &path, *entity, component)?)
                    }
                    false => component::mark_changed(cx.rt, id),
                }
                Ok(())
            });
            result.unwrap_or_else(|fault| callback::report(cx, fault));
        });
    }

    pub(super) fn end_renderer(&mut self, entity: EntityId, id: InstanceId) {
        let (Some(renderer), Some(vm)) =
            (self.renderers.remove(&(entity, id)), self.rt.vms.group(WORLD))
        else {
            return;
        };
        self.rt.enter(vm, |cx| {
            if let Some(instance) = renderer.instance {
                let table = cx.load_table(&instance);
                let result = callback::run_as(cx, Owner::Entity(entity), "destroy", |cx| {
                    component::call_method(cx, table, "destroy", ())
                });
                result.map(drop).unwrap_or_else(|fault| callback::report(cx, fault));
                cx.release(instance);
            }
            cx.release(renderer.component);
        });
    }

    /// Removes an entity, after its renderers.
    pub(super) fn remove(&mut self, entity: EntityId) {
        while let Some((&(_, id), _)) =
            self.renderers.range((entity, 0)..=(entity, u64::MAX)).next()
        {
            self.end_renderer(entity, id);
        }
        match self.rt.scripted(entity) {
            Some(scripted) => self.rt.enter(scripted.vm, |cx| lifecycle::discard_here(cx, entity)),
            None => drop(lifecycle::discard(&mut self.rt, entity)),
        }
    }
}

fn new_renderer(cx: &mut Cx<'_>, record: usize, id: InstanceId, name: &Name) -> Renderer {
    let entity = cx.rt.world.entities[record].id;
    // As a scripted entity, the entity can own its renderers' traces and timers.
    if cx.rt.scripted(entity).is_none() {
        scripted::add(
            cx,
            record,
            entity_table::adopt(cx, cx.new_table(), entity),
            Value::Nil,
            None,
        );
        cx.rt.world.owners.open(Owner::Entity(entity), entity.to_bits());
    }
    let component = cx.new_table();
    let role = Role::Component(entity);
    let instance = Instance { name: name.clone(), role, version: 0, destroyed: false };
    component::register(cx, component, id, instance);
    Renderer { component: cx.create_ref(component), instance: None }
}

fn start_renderer(
    cx: &mut Cx<'_>,
    path: &Name,
    entity: EntityId,
    component: Table,
) -> Result<RegistryRef, Raise> {
    let class = component::class_in(cx, path)?;
    let renderer = component::new_of_class(cx, class)?;
    component::call_method(cx, renderer, "__init", ())?;
    let render_entity = cx.new_object(&RENDER_ENTITY, [entity.to_bits(), 0]);
    let store = cx.get(component, "__saved_variables");
    component::call_method(cx, renderer, "initialize", (render_entity, store))?;
    Ok(cx.create_ref(renderer))
}

/// Refills a stand-in's `_sv`, which stays the same table. A controller becomes a plain table.
fn show(cx: &mut Cx<'_>, stores: &Stores, id: InstanceId, component: Table) -> Result<(), Raise> {
    let data = component::saved_variables(cx, component).ok_or("its `_sv` is gone")?;
    let (old, tables) = (cx.new_table(), cx.new_table());
    cx.copy_into(data, old)?;
    let mut entries = cx.entries(old);
    while let Some((key, _)) = entries.next(cx) {
        cx.set(data, key, Value::Nil);
    }
    cx.set(tables, id, data);
    let mut due = vec![id];
    while let Some(id) = due.pop() {
        cx.scope(|cx| match (stores.all.get(&id), cx.get(tables, id)) {
            (Some(store), Value::Table(table)) => {
                fill_from(cx, &store.tree, table, tables, &mut due)
            }
            _ => Ok(()),
        })?;
    }
    Ok(())
}

fn fill_from(
    cx: &mut Cx<'_>,
    tree: &Tree,
    table: Table,
    tables: Table,
    due: &mut Vec<InstanceId>,
) -> Result<(), Raise> {
    cx.reserve(32)?;
    tree.iter().try_for_each(|(key, data)| {
        cx.scope(|cx| {
            let value = match data {
                Data::Scalar(scalar) => scalar_to_lua(cx, scalar, tables, due),
                Data::Table(tree) => {
                    let inner = cx.new_table();
                    fill_from(cx, tree, inner, tables, due)?;
                    inner.into()
                }
            };
            cx.set(table, scalar_to_lua(cx, key, tables, due), value);
            cx.charge(1)
        })
    })
}

fn scalar_to_lua(cx: &Cx<'_>, scalar: &Scalar, tables: Table, due: &mut Vec<InstanceId>) -> Value {
    match scalar {
        Scalar::Bool(flag) => Value::Bool(*flag),
        Scalar::Int(number) => Value::Int(*number),
        Scalar::Float(number) => Value::Float(number.get()),
        Scalar::Text(text) => cx.load(text.as_str()),
        Scalar::Bytes(bytes) => cx.load(&bytes[..]),
        Scalar::Entity(id) => handle::entity(cx, *id),
        Scalar::Point(x, y) => point::new(cx, DVec2::new(x.get(), y.get())),
        Scalar::Store(id) => {
            if cx.get(tables, *id).is_nil() {
                cx.set(tables, *id, cx.new_table());
                due.push(*id);
            }
            cx.get(tables, *id)
        }
    }
}
