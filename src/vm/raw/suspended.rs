//! Reads a thread that is not running, for a save. Its values are given as slots of its own stack.

use std::ops::Range;

use mlua::ffi;

use super::layout::{Activation, Suspended};
use super::{Native, Stack, trace};
use crate::vm::{Thread, Value};
use crate::{Fault, FaultKind};

pub(crate) enum ThreadState {
    Main,
    /// It has yet to be resumed.
    Fresh {
        body: usize,
    },
    Finished,
    /// `coroutine.close` has yet to close these slots, and to give the error.
    Failed {
        error: usize,
        closables: Vec<usize>,
    },
    /// A limit has ended it.
    Killed,
    /// `handlers` are those of the protected calls between the last frame and the function that yielded.
    Waiting {
        frames: Vec<WaitingFrame>,
        handlers: Vec<usize>,
    },
    /// It waits inside a C function that is no `pcall`, or while a `pcall` unwinds.
    Entangled,
}

/// The frame of a Lua function.
pub(crate) struct WaitingFrame {
    /// One for each protected call between the frame before and this one, for [`Stack::handler_in`].
    pub handlers: Vec<usize>,
    pub function: usize,
    pub pc: usize,
    pub is_tail_call: bool,
    pub registers: Range<usize>,
    pub varargs: Range<usize>,
    /// The registers that closures have captured, each with its [`Stack::variable_id`].
    pub captured: Vec<(u8, usize)>,
}

impl Stack<'_> {
    pub(super) fn suspended(&self, thread: Thread) -> Option<Suspended> {
        self.thread_state(thread).filter(|&state| state != self.state).map(Suspended)
    }

    /// Call it at the bottom of the VM, where no other thread is running.
    pub fn read_thread(&self, thread: Thread) -> ThreadState {
        let Some(thread) = self.suspended(thread) else { return ThreadState::Main };
        // SAFETY: the thread is on the stack, and these only read it.
        unsafe {
            match ffi::lua_status(thread.0) {
                ffi::LUA_OK if ffi::lua_gettop(thread.0) == 0 => ThreadState::Finished,
                ffi::LUA_OK => ThreadState::Fresh { body: 1 },
                ffi::LUA_YIELD => read_frames(thread).unwrap_or(ThreadState::Entangled),
                _ if ffi::lua_gethookcount(thread.0) == 1 => ThreadState::Killed,
                _ => ThreadState::Failed { error: thread.len() - 1, closables: thread.closables() },
            }
        }
    }

    pub fn value_in(&self, thread: Thread, slot: usize) -> Value {
        // SAFETY: the thread is on the stack.
        self.suspended(thread).map_or(Value::Nil, |thread| self.keep(unsafe { thread.get(slot) }))
    }

    /// The handler that a script gave to an `xpcall`, or nil for a `pcall`.
    pub fn handler_in(&self, thread: Thread, slot: usize) -> Value {
        let ours = self.value_in(thread, slot).function();
        let scripts = ours.and_then(|ours| self.native_parts(ours)?.1.next());
        scripts.unwrap_or(Value::Nil)
    }

    /// A fault at the line where a thread waits.
    pub fn fault_in(&self, thread: Thread, message: &str) -> Box<Fault> {
        let state = self.thread_state(thread).unwrap_or(self.state);
        // SAFETY: the thread is on the stack.
        unsafe { trace::fault_here(state, (FaultKind::Runtime, message.into())) }
    }
}

/// # Safety
///
/// The thread is alive, and has yielded.
unsafe fn read_frames(thread: Suspended) -> Option<ThreadState> {
    // SAFETY: the caller's promise.
    unsafe {
        let (activations, mut captured) = (thread.activations(), thread.captured());
        let (mut frames, mut handlers) = (Vec::new(), Vec::new());
        for (&caller, callee) in activations.iter().zip(activations.get(1..)?) {
            let Some(prototype) = thread.get(caller.function).prototype() else {
                handlers.push(handler_slot(caller, callee)?);
                continue;
            };
            let registers = caller.function + 1..callee.start;
            // They are listed from the top down.
            let own = std::iter::from_fn(|| captured.pop_if(|(slot, _)| *slot < registers.end));
            frames.push(WaitingFrame {
                handlers: std::mem::take(&mut handlers),
                function: caller.function,
                pc: caller.pc()?,
                is_tail_call: caller.is_tail_call(),
                varargs: caller.varargs(prototype.parameters[0]),
                captured: own.map(|(slot, id)| ((slot - registers.start) as u8, id)).collect(),
                registers,
            });
        }
        (!activations.last()?.has_continuation())
            .then_some(ThreadState::Waiting { frames, handlers })
    }
}

/// None unless `caller` is a protected call, in the function that it was given. Its frame has the
/// handler, `true` and then that function. A `__close` that it runs after an error lies further up.
///
/// # Safety
///
/// Their thread has not run since they were read.
unsafe fn handler_slot(caller: Activation, callee: &Activation) -> Option<usize> {
    // SAFETY: the caller's promise.
    let is_call_of = |native: Native| unsafe { caller.is_call_of(native.0) };
    let is_protected = is_call_of(Native::PCALL) || is_call_of(Native::XPCALL);
    (is_protected && callee.start == caller.function + 3).then_some(caller.function + 1)
}
