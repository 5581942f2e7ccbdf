//! An entity's life, from spawn to removal, and the order of a tick.

pub(crate) mod creation;
mod end;
mod frames;
mod hit;
mod order;
mod spawn;
mod tick;
mod turn;

pub(crate) use end::End;
pub(crate) use order::UpdateOrder;
