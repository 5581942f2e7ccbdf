//! Component renderers: a mod's code on the client, which turns a component's data into sight and sound.

use glam::DVec2;

use super::Replica;
use super::data::{Data, Scalar, Tree};
use super::stores::Stores;
use super::wire::Home;
use crate::content::mods::Section;
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{declare, entity_table, handle, point};
use crate::scripting::component::{Instance, InstanceId, Role, WORLD};
use crate::scripting::runtime::Cx;
use crate::vm::{Class, Handle, Raise, Table, Value};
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
    component: Handle,
    /// None if it has failed to start.
    instance: Option<Handle>,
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
        let realm = match self.rt.group_realm(&WORLD.into()) {
            Ok(realm) => realm,
            Err(error) => return self.rt.world.outbox.fault(Fault::from(error)),
        };
        let (stores, renderers, owner) =
            (&self.stores, &mut self.renderers, Owner::Entity(*entity));
        self.rt.enter(realm, |cx| {
            let is_new = !renderers.contains_key(&(*entity, id));
            let renderer =
                renderers.entry((*entity, id)).or_insert_with(|| cx.stand_in(record, id, name));
            let component = cx.load_table(&renderer.component);
            let result = cx.run_as(owner, name, |cx| {
                cx.show(stores, id, component)?;
                match is_new {
                    true => renderer.instance = Some(cx.start_renderer(&path, *entity, component)?),
                    false => cx.rt.mark_changed(id),
                }
                Ok(())
            });
            result.unwrap_or_else(|fault| cx.report(fault));
        });
    }

    pub(super) fn end_renderer(&mut self, entity: EntityId, id: InstanceId) {
        let (Some(renderer), Some(realm)) =
            (self.renderers.remove(&(entity, id)), self.rt.realms.group(WORLD))
        else {
            return;
        };
        self.rt.enter(realm, |cx| {
            if let Some(instance) = renderer.instance {
                let table = cx.load_table(&instance);
                let result = cx.run_as(Owner::Entity(entity), "destroy", |cx| {
                    cx.call_method(table, "destroy", ())
                });
                result.map(drop).unwrap_or_else(|fault| cx.report(fault));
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
        match self.rt.actor(entity) {
            Some(actor) => self.rt.enter(actor.realm, |cx| cx.discard_here(entity)),
            None => drop(self.rt.discard(entity)),
        }
    }
}

impl Cx<'_> {
    fn stand_in(&mut self, record: usize, id: InstanceId, name: &Name) -> Renderer {
        let entity = self.rt.world.entities[record].id;
        // As an actor, the entity can own its renderers' traces and timers.
        if self.rt.actor(entity).is_none() {
            self.add_actor(record, entity_table::new_bare(self, entity), Value::Nil, None);
            self.rt.world.accounts.open(Owner::Entity(entity), entity.to_bits());
        }
        let component = self.new_table();
        self.enrol(
            component,
            id,
            Instance {
                name: name.clone(),
                role: Role::Component(entity),
                version: 0,
                destroyed: false,
            },
        );
        Renderer { component: self.hold(component), instance: None }
    }

    fn start_renderer(
        &mut self,
        path: &Name,
        entity: EntityId,
        component: Table,
    ) -> Result<Handle, Raise> {
        let class = self.class_in(path)?;
        let renderer = self.new_of_class(class)?;
        self.call_method(renderer, "__init", ())?;
        let args = (
            self.new_object(&RENDER_ENTITY, [entity.to_bits(), 0]),
            self.get(component, "__saved_variables"),
        );
        self.call_method(renderer, "initialize", args)?;
        Ok(self.hold(renderer))
    }

    /// Refills a stand-in's `_sv`, which stays the same table. A controller becomes a plain table.
    fn show(&mut self, stores: &Stores, id: InstanceId, component: Table) -> Result<(), Raise> {
        let (data, old, tables) = (
            self.saved_variables(component).ok_or("its `_sv` is gone")?,
            self.new_table(),
            self.new_table(),
        );
        self.copy_into(data, old)?;
        let mut entries = self.entries(old);
        while let Some((key, _)) = entries.next(self) {
            self.set(data, key, Value::Nil);
        }
        self.set(tables, id, data);
        let mut due = vec![id];
        while let Some(id) = due.pop() {
            self.scope(|cx| match (stores.all.get(&id), cx.get(tables, id)) {
                (Some(store), Value::Table(table)) => {
                    cx.fill_from(&store.tree, table, tables, &mut due)
                }
                _ => Ok(()),
            })?;
        }
        Ok(())
    }

    fn fill_from(
        &mut self,
        tree: &Tree,
        table: Table,
        tables: Table,
        due: &mut Vec<InstanceId>,
    ) -> Result<(), Raise> {
        self.reserve(32)?;
        tree.iter().try_for_each(|(key, data)| {
            self.scope(|cx| {
                let value = match data {
                    Data::Scalar(scalar) => cx.scalar(scalar, tables, due),
                    Data::Table(tree) => {
                        let inner = cx.new_table();
                        cx.fill_from(tree, inner, tables, due)?;
                        inner.into()
                    }
                };
                cx.set(table, cx.scalar(key, tables, due), value);
                cx.charge(1)
            })
        })
    }

    fn scalar(&self, scalar: &Scalar, tables: Table, due: &mut Vec<InstanceId>) -> Value {
        match scalar {
            Scalar::Bool(flag) => Value::Bool(*flag),
            Scalar::Int(number) => Value::Int(*number),
            Scalar::Float(number) => Value::Float(number.get()),
            Scalar::Text(text) => self.load(text.as_str()),
            Scalar::Bytes(bytes) => self.load(&bytes[..]),
            Scalar::Entity(id) => handle::entity(self, *id),
            Scalar::Point(x, y) => point::new(self, DVec2::new(x.get(), y.get())),
            Scalar::Store(id) => {
                if self.get(tables, *id).is_nil() {
                    self.set(tables, *id, self.new_table());
                    due.push(*id);
                }
                self.get(tables, *id)
            }
        }
    }
}
