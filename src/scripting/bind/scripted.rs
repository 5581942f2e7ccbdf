//! Entities that have Lua, and the marshalling that keeps their tables in step with the host.
//!
//! An entity with an `update` is *mirrored*: its motion fields are plain entries of its table,
//! copied in and out around each call. Any other reads and writes the host's state through its
//! metatable, and so needs no attention while it is idle.

use super::entity_table::{self, VITAL_FIELDS};
use crate::EntityId;
use crate::scripting::runtime::{Cx, Runtime};
use crate::vm::{Raise, RegistryRef, Table, Value};
use crate::world::VmId;

/// The fields that are copied, in the order of every `[_; 5]` that holds them.
pub(crate) const MOTION_FIELDS: [&str; 5] = ["x", "y", "vx", "vy", "rotation"];
pub(crate) const ALL_FIELDS: u8 = 0b11111;

#[derive(Clone)]
pub(crate) struct ScriptedEntity {
    pub id: EntityId,
    /// Its slot in the entity store.
    pub record: usize,
    pub vm: VmId,
    pub table: RegistryRef,
    pub params: RegistryRef,
    /// The index of its script among the VM's files.
    pub script: Option<usize>,
    /// When a fault stopped its script, if one has.
    pub suspended_at: Option<f64>,
    /// When its tasks or its phase next need to run.
    pub tasks_due: f64,
    /// The field values as last copied between its table and the host. None unless it is mirrored.
    mirror: Option<Mirror>,
    is_in_update_order: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Mirror {
    pub motion: [f32; 5],
    pub vitals: [f32; 2],
}

impl ScriptedEntity {
    pub fn mirror(&self) -> Option<Mirror> {
        self.mirror
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended_at.is_some()
    }

    pub fn is_mirrored(&self) -> bool {
        self.mirror.is_some()
    }
}

/// Tells the update order when an entity of the selected VM next needs to run.
pub(crate) fn update_wake(rt: &mut Runtime, slot: usize) {
    let scripted = &mut rt.vm.entities[slot];
    let time = match scripted.suspended_at {
        Some(_) => f64::INFINITY,
        None if scripted.is_mirrored() => f64::NEG_INFINITY,
        None => scripted.tasks_due,
    };
    if time < f64::INFINITY && !std::mem::replace(&mut scripted.is_in_update_order, true) {
        rt.update_order.add(scripted.id, scripted.record);
    }
    if scripted.is_in_update_order {
        rt.update_order.set_wake(scripted.record, time);
    }
}

/// The bits of the fields in which `a` and `b` differ.
#[inline(always)]
fn differences(a: [f32; 5], b: [f32; 5]) -> u8 {
    (0..5).fold(0, |bits, field| bits | u8::from(a[field].to_bits() != b[field].to_bits()) << field)
}

/// Makes the entity in `record` a scripted entity of this VM.
pub(crate) fn add(
    cx: &mut Cx<'_>,
    record: usize,
    table: Table,
    params: Value,
    script: Option<usize>,
) -> usize {
    let scripted = ScriptedEntity {
        id: cx.rt.world.entities[record].id,
        record,
        vm: cx.rt.vm_id(),
        table: cx.create_ref(table),
        params: cx.create_ref(params),
        script,
        suspended_at: None,
        tasks_due: f64::INFINITY,
        mirror: None,
        is_in_update_order: false,
    };
    let place = (scripted.vm, cx.rt.vm.entities.vacant_key() as u32);
    cx.rt.world.entities[record].place = Some(place);
    cx.rt.vm.entities.insert(scripted)
}

/// Lets go of a scripted entity. Scripts that still have its table see its final state there.
pub(crate) fn remove(cx: &mut Cx<'_>, slot: usize) {
    set_mirrored(cx, slot, false);
    set_mirrored(cx, slot, true);
    let scripted = cx.rt.vm.entities.remove(slot);
    if scripted.is_in_update_order {
        cx.rt.update_order.remove(scripted.record);
    }
    cx.rt.world.entities[scripted.record].place = None;
    cx.release(scripted.table);
    cx.release(scripted.params);
}

/// Moves the host's fields into the table, or drops them from it unread.
pub(crate) fn set_mirrored(cx: &mut Cx<'_>, slot: usize, mirrored: bool) {
    let scripted = &cx.rt.vm.entities[slot];
    if scripted.is_mirrored() == mirrored {
        return;
    }
    let entities = &cx.rt.world.entities;
    let mirror = mirrored.then(|| Mirror {
        motion: entities.motion(scripted.record),
        vitals: entities[scripted.record].vitals(),
    });
    cx.scope(|cx| {
        let table = cx.load_table(&cx.rt.vm.entities[slot].table);
        for (index, name) in MOTION_FIELDS.into_iter().enumerate() {
            cx.set(table, name, mirror.map(|mirror| mirror.motion[index]));
        }
        write_vitals(cx, table, mirror.map(|mirror| mirror.vitals));
    });
    cx.rt.vm.entities[slot].mirror = mirror;
}

/// Gives a loaded entity the mirror that goes with the fields which its table was saved with.
pub(crate) fn restore_mirror(cx: &mut Cx<'_>, slot: usize, mirror: Option<Mirror>) {
    cx.rt.vm.entities[slot].mirror = mirror;
    write_vitals(
        cx,
        cx.load_table(&cx.rt.vm.entities[slot].table),
        mirror.map(|mirror| mirror.vitals),
    );
}

#[cold]
pub(crate) fn write_vitals(cx: &Cx<'_>, table: Table, vitals: Option<[f32; 2]>) {
    if let Some(backing) = entity_table::backing(cx, table) {
        for (index, name) in VITAL_FIELDS.into_iter().enumerate() {
            cx.set(backing, name, vitals.map(|vitals| vitals[index]));
        }
    }
}

/// Copies the fields that the host has changed into the entity's table. In a shared VM, another
/// member may have written one of those fields since, and that write wins.
#[inline(always)]
pub(crate) fn fields_in(
    cx: &mut Cx<'_>,
    slot: usize,
    table: Table,
    is_shared: bool,
) -> Result<(), Raise> {
    let scripted = &cx.rt.vm.entities[slot];
    let (record, Some(mirror)) = (scripted.record, scripted.mirror) else {
        return Ok(());
    };
    let mut motion = cx.rt.world.entities.motion(record);
    let mut changed = differences(motion, mirror.motion);
    if is_shared && changed != 0 {
        let taken = fields_out(cx, slot, table, changed)?;
        if taken != 0 {
            motion = cx.rt.world.entities.motion(record);
            changed &= !taken;
        }
    }
    cx.write_fields(table, motion, changed);
    let vitals = cx.rt.world.entities[record].vitals();
    if vitals.map(f32::to_bits) != mirror.vitals.map(f32::to_bits) {
        write_vitals(cx, table, Some(vitals));
    }
    cx.rt.vm.entities[slot].mirror = Some(Mirror { motion, vitals });
    Ok(())
}

/// Copies to the host the fields among `which` that scripts have changed, and gives their bits.
#[inline(always)]
pub(crate) fn fields_out(
    cx: &mut Cx<'_>,
    slot: usize,
    table: Table,
    which: u8,
) -> Result<u8, Raise> {
    let found = cx.read_fields(table, which);
    let scripted = &mut cx.rt.vm.entities[slot];
    let (record, Some(mirror)) = (scripted.record, &mut scripted.mirror) else {
        return Ok(0);
    };
    let changed = differences(found, mirror.motion) & which;
    if changed == 0 {
        return Ok(0);
    }
    let mut motion = cx.rt.world.entities.motion(record);
    let mut bad = 0u8;
    for field in 0..5 {
        if changed & (1 << field) != 0 {
            match found[field].is_finite() {
                true => (motion[field], mirror.motion[field]) = (found[field], found[field]),
                false => bad |= 1 << field,
            }
        }
    }
    cx.rt.world.entities.set_motion(record, motion);
    let last_good = mirror.motion;
    if bad == 0 { Ok(changed) } else { Err(refuse_fields(cx, table, bad, last_good)) }
}

#[cold]
fn refuse_fields(cx: &Cx<'_>, table: Table, bad: u8, last_good: [f32; 5]) -> Raise {
    let field = bad.trailing_zeros() as usize;
    let raise = entity_table::bad_motion(cx, field, cx.get(table, MOTION_FIELDS[field]));
    cx.write_fields(table, last_good, bad);
    raise
}

/// Shows what the host has changed in the entity's table at once, if the table is in this VM.
pub(crate) fn refresh_fields(cx: &mut Cx<'_>, id: EntityId) {
    if let Some(slot) = cx.rt.local_slot(id).filter(|&slot| cx.rt.vm.entities[slot].is_mirrored()) {
        // It reads nothing from the table, so it finds no bad field there.
        let _ = cx
            .scope(|cx| fields_in(cx, slot, cx.load_table(&cx.rt.vm.entities[slot].table), false));
    }
}

/// Brings an entity's table and the host into agreement, if the table is in this VM.
pub(crate) fn sync(cx: &mut Cx<'_>, id: EntityId) -> Result<(), Raise> {
    let mirrored = cx.rt.local_slot(id).filter(|&slot| cx.rt.vm.entities[slot].is_mirrored());
    let Some(slot) = mirrored else {
        return Ok(());
    };
    cx.scope(|cx| {
        let table = cx.load_table(&cx.rt.vm.entities[slot].table);
        fields_out(cx, slot, table, ALL_FIELDS)?;
        fields_in(cx, slot, table, false)
    })
}
