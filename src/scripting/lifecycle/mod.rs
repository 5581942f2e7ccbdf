//! An entity's life, from spawn to removal, and the order of a tick.

pub(crate) mod bullets;
pub(crate) mod creation;
mod end;
mod frames;
mod guns;
mod hit;
mod order;
pub(crate) mod parts;
mod pending;
mod spawn;
mod tick;
mod update;

pub(crate) use end::{End, clear, discard, discard_here, end_entity};
pub(crate) use frames::{schedule_entry, start_frame};
pub(crate) use hit::{die_if_spent, hit, read_damage_scale};
pub(crate) use order::UpdateOrder;
pub(crate) use pending::{begin_spawn, check_vm_limits};
pub(crate) use spawn::spawn;
pub(crate) use tick::tick;
