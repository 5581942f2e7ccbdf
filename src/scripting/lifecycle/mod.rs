//! An entity's life, from spawn to removal, and the order of a tick.

pub(crate) mod creation;
mod end;
mod frames;
mod hit;
mod order;
mod pending;
mod spawn;
mod tick;
mod update;

pub(crate) use end::End;
pub(crate) use order::UpdateOrder;
