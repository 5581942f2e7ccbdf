//! Takes a loaded VM's components, controllers and services through their hooks, a stage at a time.

use std::collections::BTreeMap;

use super::convert::to_live;
use super::format::{Item, Node, SavedRealm};
use super::rebuild::Rebuilt;
use crate::Fault;
use crate::scripting::component::{Instance, InstanceId, Role};
use crate::scripting::runtime::Cx;
use crate::vm::{Raise, Value};
use crate::world::Owner;

/// An instance in the course of a load.
struct Restored<'a> {
    id: InstanceId,
    node: usize,
    instance: Instance,
    data: Item,
    declared: &'a [Item],
    owner: Owner,
}

/// The owner of each node: the first entity or service from which it can be reached.
fn owners(cx: &mut Cx<'_>, saved: &SavedRealm) -> Vec<Option<Owner>> {
    let nodes = &saved.graph.nodes;
    let mut owners = vec![None; nodes.len()];
    let mut reached: std::collections::VecDeque<(Item, Owner)> = Default::default();
    for &item in &saved.services {
        if let Item::Node(node) = item
            && let Some(Node::Instance { instance, .. }) = nodes.get(node)
        {
            reached.push_back((item, cx.rt.service_owner(&instance.name)));
        }
    }
    for actor in &saved.actors {
        let items =
            actor.components.iter().chain(&actor.observers).chain([&actor.table, &actor.params]);
        reached.extend(items.map(|&item| (item, Owner::Entity(to_live(&actor.id)))));
    }
    reached.extend(saved.timers.iter().map(|timer| (timer.callback, to_live(&timer.owner))));
    while let Some((item, owner)) = reached.pop_front() {
        let Item::Node(node) = item else {
            continue;
        };
        if let Some(slot @ None) = owners.get_mut(node) {
            *slot = Some(owner);
            match &nodes[node] {
                Node::Table(contents) | Node::Entity { contents, .. } => {
                    reached.extend(
                        contents
                            .entries
                            .iter()
                            .flat_map(|&(key, value)| [(key, owner), (value, owner)]),
                    );
                }
                Node::Instance { data, .. } => reached.push_back((*data, owner)),
                _ => {}
            }
        }
    }
    owners
}

impl Cx<'_> {
    pub(super) fn restore_instances(
        &mut self,
        saved: &SavedRealm,
        values: &Rebuilt<'_>,
    ) -> Result<(), Box<Fault>> {
        if !self.is_in_world() {
            return Ok(());
        }
        let mut all = BTreeMap::new();
        for ((node, found), owner) in saved.graph.nodes.iter().enumerate().zip(owners(self, saved))
        {
            if let Node::Instance { id, instance, data, declared } = found {
                let (instance, owner) = (to_live(instance), owner.unwrap_or(Owner::Host));
                all.insert(*id, Restored { id: *id, node, instance, data: *data, declared, owner });
            }
        }
        // A mod that is newer than the save starts as it would in a new game.
        let services = self
            .rt
            .vm
            .components
            .services
            .iter()
            .filter(|(_, service)| !all.contains_key(&service.id));
        let mut new_services: Vec<_> =
            services.map(|(name, service)| (service.id, name.clone())).collect();
        new_services.sort();

        let stage =
            |cx: &mut Self, body: &dyn Fn(&mut Self, &Restored<'_>) -> Result<(), Raise>| {
                all.values().try_for_each(|restored| {
                    cx.scope(|cx| {
                        cx.run_as(restored.owner, &restored.instance.name, |cx| body(cx, restored))
                    })
                })
            };
        stage(self, &|cx, restored| cx.reconstruct(restored, values))?;
        stage(self, &|cx, restored| cx.initialize(restored.id))?;
        stage(self, &|cx, restored| cx.refill(restored, values))?;
        stage(self, &|cx, restored| cx.fix_up(restored, values))?;
        stage(self, &|cx, restored| cx.hook(restored.id, "restore", ()).map(drop))?;
        for (id, name) in new_services {
            let owner = self.rt.service_owner(&name);
            self.scope(|cx| cx.run_as(owner, &name, |cx| cx.bring_up(id, ())))?;
        }
        stage(self, &|cx, restored| cx.hook(restored.id, "activate", ()).map(drop))?;
        stage(self, &|cx, restored| cx.hook(restored.id, "post_activate", ()).map(drop))
    }

    fn reconstruct(&mut self, restored: &Restored<'_>, values: &Rebuilt<'_>) -> Result<(), Raise> {
        let (Restored { id, instance, .. }, Some(table)) =
            (restored, values.table(self, restored.node))
        else {
            return Ok(());
        };
        if instance.destroyed {
            // It runs no more hooks, so it does not matter if its class has gone since.
            if let Ok(class) = self.class_of(&instance.name, &instance.role) {
                self.set_class(table, class)?;
            }
            self.enrol(table, *id, instance.clone());
        } else if !matches!(instance.role, Role::Service(_)) {
            self.construct(table, *id, instance.name.clone(), instance.role.clone())?;
        }
        // Others may hold the saved table, so that is the one to fill.
        if let Value::Table(data) = values.value(self, restored.data) {
            self.note_saved_variables(data, *id);
            self.set(table, "_sv", data);
        }
        Ok(())
    }

    /// A field that was nil stays nil, and one that is new to the script keeps its default.
    fn refill(&mut self, restored: &Restored<'_>, values: &Rebuilt<'_>) -> Result<(), Raise> {
        let table = values.table(self, restored.node);
        let (Item::Node(node), Some(table), Value::Table(data)) =
            (restored.data, table, values.value(self, restored.data))
        else {
            return Ok(());
        };
        // `initialize` may have assigned `_sv` a new table of defaults.
        if let Some(defaults) =
            self.saved_variables(table).filter(|&now| !self.raw_equal(now, data))
        {
            self.copy_into(defaults, data)?;
        }
        self.set(table, "_sv", data);
        for &key in restored.declared {
            self.scope(|cx| cx.set(data, values.value(cx, key), Value::Nil));
        }
        values.copy_entries(self, node, data);
        values.set_metatable(self, node)
    }

    fn fix_up(&mut self, restored: &Restored<'_>, values: &Rebuilt<'_>) -> Result<(), Raise> {
        let version = restored.instance.version;
        if self.rt.vm.components.instances.get(restored.id).is_none_or(|now| now.version == version)
        {
            return Ok(());
        }
        let old = self.new_table();
        if let Item::Node(node) = restored.data {
            values.copy_entries(self, node, old);
        }
        self.set(old, "version", version);
        self.hook(restored.id, "fixup_post_load", old).map(drop)
    }
}
