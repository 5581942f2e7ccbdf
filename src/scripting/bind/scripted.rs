//! Entities that have Lua, and the marshalling that keeps their tables in step with the host.
//!
//! An entity with an `update` is *mirrored*: its motion fields are plain entries of its table,
//! copied in and out around each call. Any other reads and writes the host's state through its
//! metatable, and so needs no attention while it is idle.

use super::entity_table::{self, VITAL_FIELDS};
use crate::EntityId;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Handle, Raise, Table, Value};
use crate::world::VmId;

/// The fields that are copied, in the order of every `[_; 5]` that holds them.
pub(crate) const MOTION_FIELDS: [&str; 5] = ["x", "y", "vx", "vy", "rotation"];
pub(crate) const ALL_FIELDS: u8 = 0b11111;

#[derive(Clone)]
pub(crate) struct Actor {
    pub id: EntityId,
    /// Its slot in the entity store.
    pub record: usize,
    pub realm: VmId,
    pub table: Handle,
    pub params: Handle,
    /// The index of its script among the VM's files.
    pub script: Option<usize>,
    /// When a fault stopped its script, if one has.
    pub suspended_at: Option<f64>,
    /// When its tasks or its phase next need a turn.
    pub tasks_due: f64,
    /// What its table last agreed with the host about.
    mirror: Option<Mirror>,
    on_roster: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Mirror {
    pub motion: [f32; 5],
    pub vitals: [f32; 2],
}

impl Actor {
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

impl Runtime {
    /// Works out from when an entity of the selected VM needs to run.
    pub fn update_wake(&mut self, slot: usize) {
        let actor = &mut self.vm.entities[slot];
        let time = match actor.suspended_at {
            Some(_) => f64::INFINITY,
            None if actor.is_mirrored() => f64::NEG_INFINITY,
            None => actor.tasks_due,
        };
        if time < f64::INFINITY && !std::mem::replace(&mut actor.on_roster, true) {
            self.update_order.add(actor.id, actor.record);
        }
        if actor.on_roster {
            self.update_order.set_wake(actor.record, time);
        }
    }
}

/// The bits of the fields in which `a` and `b` differ.
#[inline(always)]
fn differences(a: [f32; 5], b: [f32; 5]) -> u8 {
    (0..5).fold(0, |bits, field| bits | u8::from(a[field].to_bits() != b[field].to_bits()) << field)
}

impl Cx<'_> {
    /// Makes the entity in `record` an actor of this VM.
    pub fn add_actor(
        &mut self,
        record: usize,
        table: Table,
        params: Value,
        script: Option<usize>,
    ) -> usize {
        let actor = Actor {
            id: self.rt.world.entities[record].id,
            record,
            realm: self.rt.vm_id(),
            table: self.hold(table),
            params: self.hold(params),
            script,
            suspended_at: None,
            tasks_due: f64::INFINITY,
            mirror: None,
            on_roster: false,
        };
        let place = (actor.realm, self.rt.vm.entities.vacant_key() as u32);
        self.rt.world.entities[record].actor = Some(place);
        self.rt.vm.entities.insert(actor)
    }

    /// Lets go of an actor. Scripts that still have its table see its final state there.
    pub fn remove_actor(&mut self, slot: usize) {
        self.set_mirrored(slot, false);
        self.set_mirrored(slot, true);
        let actor = self.rt.vm.entities.remove(slot);
        if actor.on_roster {
            self.rt.update_order.remove(actor.record);
        }
        self.rt.world.entities[actor.record].actor = None;
        self.release(actor.table);
        self.release(actor.params);
    }

    /// Moves the host's fields into the table, or drops them from it unread.
    pub fn set_mirrored(&mut self, slot: usize, mirrored: bool) {
        let actor = &self.rt.vm.entities[slot];
        if actor.is_mirrored() == mirrored {
            return;
        }
        let entities = &self.rt.world.entities;
        let mirror = mirrored.then(|| Mirror {
            motion: entities.motion(actor.record),
            vitals: entities[actor.record].vitals(),
        });
        self.scope(|cx| {
            let table = cx.load_table(&cx.rt.vm.entities[slot].table);
            for (index, name) in MOTION_FIELDS.into_iter().enumerate() {
                cx.set(table, name, mirror.map(|mirror| mirror.motion[index]));
            }
            cx.write_vitals(table, mirror.map(|mirror| mirror.vitals));
        });
        self.rt.vm.entities[slot].mirror = mirror;
    }

    /// Gives a loaded actor the mirror that goes with the fields which its table was saved with.
    pub fn restore_mirror(&mut self, slot: usize, mirror: Option<Mirror>) {
        self.rt.vm.entities[slot].mirror = mirror;
        self.write_vitals(
            self.load_table(&self.rt.vm.entities[slot].table),
            mirror.map(|mirror| mirror.vitals),
        );
    }

    #[cold]
    pub fn write_vitals(&self, table: Table, vitals: Option<[f32; 2]>) {
        if let Some(backing) = entity_table::backing(self, table) {
            for (index, name) in VITAL_FIELDS.into_iter().enumerate() {
                self.set(backing, name, vitals.map(|vitals| vitals[index]));
            }
        }
    }

    /// Fields in: writes what the host has changed. In a shared VM, another member may have
    /// written one of those fields since, and that write wins.
    #[inline(always)]
    pub fn fields_in(&mut self, slot: usize, table: Table, is_shared: bool) -> Result<(), Raise> {
        let actor = &self.rt.vm.entities[slot];
        let (record, Some(mirror)) = (actor.record, actor.mirror) else {
            return Ok(());
        };
        let mut motion = self.rt.world.entities.motion(record);
        let mut changed = differences(motion, mirror.motion);
        if is_shared && changed != 0 {
            let taken = self.fields_out(slot, table, changed)?;
            if taken != 0 {
                motion = self.rt.world.entities.motion(record);
                changed &= !taken;
            }
        }
        self.write_fields(table, motion, changed);
        let vitals = self.rt.world.entities[record].vitals();
        if vitals != mirror.vitals {
            self.write_vitals(table, Some(vitals));
        }
        self.rt.vm.entities[slot].mirror = Some(Mirror { motion, vitals });
        Ok(())
    }

    /// Fields out: takes what scripts have changed among `which`, and gives those fields' bits.
    #[inline(always)]
    pub fn fields_out(&mut self, slot: usize, table: Table, which: u8) -> Result<u8, Raise> {
        if !self.rt.vm.entities[slot].is_mirrored() {
            return Ok(0);
        }
        let found = self.read_fields(table, which);
        let actor = &mut self.rt.vm.entities[slot];
        let (record, Some(mirror)) = (actor.record, &mut actor.mirror) else {
            return Ok(0);
        };
        let changed = differences(found, mirror.motion) & which;
        if changed == 0 {
            return Ok(0);
        }
        let mut motion = self.rt.world.entities.motion(record);
        let mut bad = 0u8;
        for field in 0..5 {
            if changed & (1 << field) != 0 {
                match found[field].is_finite() {
                    true => (motion[field], mirror.motion[field]) = (found[field], found[field]),
                    false => bad |= 1 << field,
                }
            }
        }
        self.rt.world.entities.set_motion(record, motion);
        let last_good = mirror.motion;
        if bad == 0 { Ok(changed) } else { Err(self.refuse_fields(table, bad, last_good)) }
    }

    #[cold]
    fn refuse_fields(&self, table: Table, bad: u8, last_good: [f32; 5]) -> Raise {
        let field = bad.trailing_zeros() as usize;
        let raise = entity_table::bad_motion(self, field, self.get(table, MOTION_FIELDS[field]));
        self.write_fields(table, last_good, bad);
        raise
    }

    /// Shows what the host has changed in the entity's table at once, if the table is in this VM.
    pub fn refresh_fields(&mut self, id: EntityId) {
        if let Some(slot) =
            self.rt.local_actor(id).filter(|&slot| self.rt.vm.entities[slot].is_mirrored())
        {
            // It reads nothing from the table, so it finds no bad field there.
            let _ = self.scope(|cx| {
                cx.fields_in(slot, cx.load_table(&cx.rt.vm.entities[slot].table), false)
            });
        }
    }

    /// Brings an entity's table and the host into agreement, if the table is in this VM.
    pub fn sync(&mut self, id: EntityId) -> Result<(), Raise> {
        let mirrored =
            self.rt.local_actor(id).filter(|&slot| self.rt.vm.entities[slot].is_mirrored());
        let Some(slot) = mirrored else {
            return Ok(());
        };
        self.scope(|cx| {
            let table = cx.load_table(&cx.rt.vm.entities[slot].table);
            cx.fields_out(slot, table, ALL_FIELDS)?;
            cx.fields_in(slot, table, false)
        })
    }
}
