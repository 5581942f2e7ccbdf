//! One Lua state, and the typed layer through which the rest of the crate uses it.
//!
//! Everything exported here is safe. The `unsafe` code, and the argument for it, is in [`raw`].

mod bytecode;
mod memory;
mod meter;
mod raise;
mod raw;
mod value;

#[cfg(feature = "cli")]
pub(crate) use bytecode::GlobalUsage;
pub(crate) use bytecode::Prototype;
pub(crate) use meter::TickUsage;
pub(crate) use raise::{Outcome, Raise, fail};
pub(crate) use raw::{
    Chunk, Class, Cx, FramePlan, HostUsage, Native, NativeFn, Resumed, Returned, Stack, TableShape,
    Template, ThreadState, ThreadStatus, Variable, Vm, VmCheckpoint, WaitingFrame, prefetch,
    rebuild_failed, rebuild_waiting,
};
pub(crate) use value::{
    Function, Key, Operand, Push, RegistryRef, SlotRange, Table, Thread, Value, Values,
};

/// The state that native functions work on. The VM only carries it from one frame to the next.
pub(crate) trait Context: 'static {
    /// The number fields that are copied in and out of a table in every tick.
    const FIELDS: [&str; 5];
    /// The function that is called in every tick.
    const UPDATE: &str;
}
