//! Takes a loaded VM's components, controllers and services through their hooks, a stage at a time.

use std::collections::BTreeMap;

use super::convert::to_live;
use super::format::{Cell, Item, Node, SavedVm};
use super::rebuild::Rebuilt;
use crate::Fault;
use crate::scripting::component::{Instance, InstanceId, Role};
use crate::scripting::runtime::Cx;
use crate::scripting::{callback, component};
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
fn owners(cx: &mut Cx<'_>, saved: &SavedVm) -> Vec<Option<Owner>> {
    let nodes = &saved.graph.nodes;
    let mut owners = vec![None; nodes.len()];
    let mut reached: std::collections::VecDeque<(Item, Owner)> = Default::default();
    for &item in &saved.services {
        if let Item::Node(node) = item
            && let Some(Node::Instance { instance, .. }) = nodes.get(node)
        {
            reached.push_back((item, component::service_owner(cx.rt, &instance.name)));
        }
    }
    for script in &saved.entities {
        let attached = script.components.iter().chain(&script.observers);
        let items = attached.chain([&script.table, &script.params]);
        reached.extend(items.map(|&item| (item, Owner::Entity(to_live(&script.id)))));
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
                    let items = contents.entries.iter().flat_map(|&(key, value)| [key, value]);
                    reached.extend(items.map(|item| (item, owner)));
                }
                Node::Instance { data, .. } => reached.push_back((*data, owner)),
                Node::Closure { cells, .. } => {
                    for cell in cells.iter().filter_map(|&cell| saved.graph.cells.get(cell)) {
                        if let Cell::Value(item) = cell {
                            reached.push_back((*item, owner));
                        }
                    }
                }
                _ => {}
            }
        }
    }
    owners
}

pub(super) fn restore_instances(
    cx: &mut Cx<'_>,
    saved: &SavedVm,
    values: &Rebuilt<'_>,
) -> Result<(), Box<Fault>> {
    if !component::is_in_world(cx) {
        return Ok(());
    }
    let mut all = BTreeMap::new();
    for ((node, found), owner) in saved.graph.nodes.iter().enumerate().zip(owners(cx, saved)) {
        if let Node::Instance { id, instance, data, declared } = found {
            let (instance, owner) = (to_live(instance), owner.unwrap_or(Owner::Host));
            all.insert(*id, Restored { id: *id, node, instance, data: *data, declared, owner });
        }
    }
    // A mod that is newer than the save starts as it would in a new game.
    let services =
        cx.rt.vm.components.services.iter().filter(|(_, service)| !all.contains_key(&service.id));
    let mut new_services: Vec<_> =
        services.map(|(name, service)| (service.id, name.clone())).collect();
    new_services.sort();

    let stage = |cx: &mut Cx<'_>,
                 body: &dyn Fn(&mut Cx<'_>, &Restored<'_>) -> Result<(), Raise>| {
        all.values().try_for_each(|restored| {
            cx.scope(|cx| {
                callback::run_as(cx, restored.owner, &restored.instance.name, |cx| {
                    body(cx, restored)
                })
            })
        })
    };
    stage(cx, &|cx, restored| reconstruct(cx, restored, values))?;
    stage(cx, &|cx, restored| component::initialize(cx, restored.id))?;
    stage(cx, &|cx, restored| refill(cx, restored, values))?;
    stage(cx, &|cx, restored| fix_up(cx, restored, values))?;
    stage(cx, &|cx, restored| component::call_hook(cx, restored.id, "restore", ()).map(drop))?;
    for (id, name) in new_services {
        let owner = component::service_owner(cx.rt, &name);
        cx.scope(|cx| {
            callback::run_as(cx, owner, &name, |cx| component::run_first_hooks(cx, id, ()))
        })?;
    }
    stage(cx, &|cx, restored| component::call_hook(cx, restored.id, "activate", ()).map(drop))?;
    stage(cx, &|cx, restored| component::call_hook(cx, restored.id, "post_activate", ()).map(drop))
}

fn reconstruct(
    cx: &mut Cx<'_>,
    restored: &Restored<'_>,
    values: &Rebuilt<'_>,
) -> Result<(), Raise> {
    let (Restored { id, instance, .. }, Some(table)) = (restored, values.table(cx, restored.node))
    else {
        return Ok(());
    };
    if instance.destroyed {
        // It runs no more hooks, so it does not matter if its class has gone since.
        if let Ok(class) = component::class_of(cx, &instance.name, &instance.role) {
            component::set_class(cx, table, class)?;
        }
        component::register(cx, table, *id, instance.clone());
    } else if !matches!(instance.role, Role::Service(_)) {
        component::construct(cx, table, *id, instance.name.clone(), instance.role.clone())?;
    }
    // Others may hold the saved table, so that is the one to fill.
    if let Value::Table(data) = values.value(cx, restored.data) {
        component::note_saved_variables(cx, data, *id);
        cx.set(table, "_sv", data);
    }
    Ok(())
}

/// A field that was nil stays nil, and one that is new to the script keeps its default.
fn refill(cx: &mut Cx<'_>, restored: &Restored<'_>, values: &Rebuilt<'_>) -> Result<(), Raise> {
    let table = values.table(cx, restored.node);
    let (Item::Node(node), Some(table), Value::Table(data)) =
        (restored.data, table, values.value(cx, restored.data))
    else {
        return Ok(());
    };
    // `initialize` may have assigned `_sv` a new table of defaults.
    if let Some(defaults) =
        component::saved_variables(cx, table).filter(|&now| !cx.raw_equal(now, data))
    {
        cx.copy_into(defaults, data)?;
    }
    cx.set(table, "_sv", data);
    for &key in restored.declared {
        cx.scope(|cx| cx.set(data, values.value(cx, key), Value::Nil));
    }
    values.copy_entries(cx, node, data);
    values.set_metatable(cx, node)
}

fn fix_up(cx: &mut Cx<'_>, restored: &Restored<'_>, values: &Rebuilt<'_>) -> Result<(), Raise> {
    let version = restored.instance.version;
    if cx.rt.vm.components.instances.get(restored.id).is_none_or(|now| now.version == version) {
        return Ok(());
    }
    let old = cx.new_table();
    if let Item::Node(node) = restored.data {
        values.copy_entries(cx, node, old);
    }
    cx.set(old, "version", version);
    component::call_hook(cx, restored.id, "fixup_post_load", old).map(drop)
}
