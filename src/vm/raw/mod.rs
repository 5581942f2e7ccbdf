//! The raw Lua stack: all of the crate's `unsafe` code.
//!
//! Lua reports errors with `longjmp`, which must never skip a Rust frame that owns something.
//! These rules make that so, and every `SAFETY` note in this module leans on them.
//!
//! 1. **Either Lua or Rust is running.** [`Shared::context`] is non-null exactly while Lua is.
//!    Rust takes the pointer when Lua calls it and puts it back to call Lua, so there is only ever
//!    one live reference to the context. Its type is checked when the pointer is taken.
//! 2. **Nothing raises while Rust is running.** The allocator refuses nothing then, so raw
//!    operations cannot fail for memory; stack space and types are checked first; and whatever can
//!    run a metamethod goes through a protected call and comes back as a `Result`.
//! 3. **Errors leave from bare frames.** A native function returns a `Raise`. Only the trampoline
//!    raises it, after every value that needs `Drop` is gone. Panics stop there too.
//! 4. **Slots are checked, not trusted.** A stale slot gives nil or another value: a wrong answer
//!    at worst, never a bad memory access.
//! 5. **One thread at a time.** A VM is entered through `&mut Vm`. If the game has seen its
//!    `mlua::Lua` and may hold a clone, mlua's lock is held as well.
//!
//! Large functions are forced inline only in optimised builds. In others their frames would not
//! share space, and recursion over deep data would overflow the native stack.

#![allow(unsafe_code)]

mod arena;
mod call;
mod checkpoint;
mod chunk;
mod fields;
mod function;
mod guard;
mod heap;
mod image;
mod layout;
mod library;
mod native;
mod object;

mod prefetch;
mod rebuild;
mod records;
mod stack;
mod state;
mod suspended;
mod table;
mod template;
mod thread;
mod trace;
mod variable;
mod weak;

pub(crate) use call::Cx;
pub(crate) use checkpoint::VmCheckpoint;
pub(crate) use chunk::Chunk;
pub(super) use guard::Fuel;
use guard::Shared;
pub(crate) use native::{Native, NativeFn, Returned};
pub(crate) use object::Class;
pub(crate) use prefetch::prefetch;
pub(crate) use rebuild::{FramePlan, rebuild_failed, rebuild_waiting};
pub(crate) use stack::Stack;
pub(crate) use state::{HostUsage, Vm};
pub(crate) use suspended::{ThreadState, WaitingFrame};
pub(crate) use table::TableShape;
pub(crate) use template::Template;
pub(crate) use thread::{Resumed, ThreadStatus};
pub(crate) use variable::Variable;
