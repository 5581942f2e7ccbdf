//! Keeps a load's hooks from changing entities just by being called.
//!
//! An entity's table and the host may disagree in a save: the host has moved the entity since its
//! last call, or another script has written a field that the host has yet to read. Any call would
//! bring the two into agreement, a tick earlier than in the game that was saved.

use crate::EntityId;
use crate::scripting::bind::{MOTION_FIELDS, Mirror, scripted};
use crate::scripting::runtime::Runtime;
use crate::vm::RegistryRef;

/// An entity's motion fields as they were saved.
pub(super) struct SavedFields {
    id: EntityId,
    mirror: Mirror,
    /// A list of what its table held.
    values: RegistryRef,
    /// What the host held.
    motion: [f32; 5],
}

/// Gives every entity's table the host's values, for the hooks to see.
pub(super) fn set_aside_fields(rt: &mut Runtime) -> Vec<SavedFields> {
    let entities = rt.vm_states().flat_map(|(_, vm)| &vm.entities);
    let mirrored: Vec<_> = entities
        .filter_map(|(slot, scripted)| Some((scripted.vm, slot, scripted.mirror()?)))
        .collect();
    let set_aside = |(vm, slot, mirror)| {
        rt.enter(vm, |cx| {
            let scripted = &cx.rt.vm.entities[slot];
            let (id, motion) = (scripted.id, cx.rt.world.entities.motion(scripted.record));
            let (table, values) = (cx.load_table(&scripted.table), cx.new_table());
            for (field, name) in MOTION_FIELDS.into_iter().enumerate() {
                cx.set(values, field + 1, cx.get(table, name));
            }
            scripted::set_mirrored(cx, slot, false);
            scripted::set_mirrored(cx, slot, true);
            SavedFields { id, mirror, values: cx.create_ref(values), motion }
        })
    };
    mirrored.into_iter().map(set_aside).collect()
}

/// Puts back each field that the hooks have left alone.
pub(super) fn put_back_fields(rt: &mut Runtime, all: Vec<SavedFields>) {
    for saved in all {
        let Some(vm) = rt.scripted(saved.id).map(|scripted| scripted.vm) else { continue };
        rt.enter(vm, |cx| {
            let Some(slot) = cx.rt.local_slot(saved.id) else { return };
            let (scripted, values) = (&cx.rt.vm.entities[slot], cx.load_table(&saved.values));
            cx.release(saved.values);
            let Some(mut mirror) = scripted.mirror() else { return };
            let table = cx.load_table(&scripted.table);
            let (in_host, in_table) =
                (cx.rt.world.entities.motion(scripted.record), cx.read_fields(table, u8::MAX));
            for (field, name) in MOTION_FIELDS.into_iter().enumerate() {
                if [in_host[field], in_table[field]] == [saved.motion[field]; 2] {
                    cx.set(table, name, cx.get(values, field + 1));
                    mirror.motion[field] = saved.mirror.motion[field];
                }
            }
            mirror.vitals = saved.mirror.vitals;
            scripted::restore_mirror(cx, slot, Some(mirror));
        });
    }
}
