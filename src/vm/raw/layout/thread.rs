//! A thread's stack and call frames.

use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi::{self, lua_State};

use super::{LIGHT_FUNCTION, LUA_CLOSURE, TValue};
use crate::vm::bytecode::{Instruction, Op};

#[repr(C)]
struct CallInfo {
    function: *mut TValue,
    top: *mut TValue,
    previous: *mut CallInfo,
    next: *mut CallInfo,
    /// For a Lua function: its next instruction.
    saved_pc: *const Instruction,
}

#[repr(C)]
struct State {
    next: *mut c_void,
    header: [u8; 6],
    top: *mut TValue,
    global: *mut Global,
    frame: *mut CallInfo,
}

#[repr(C)]
struct Global {
    /// The allocator, the collector's counts and the string table's buckets.
    unused: [usize; 7],
    string_counts: [c_int; 2],
    registry: TValue,
    nil: TValue,
    seed: u32,
}

/// The stack frame that a thread is running. For all of its methods, the thread is alive.
#[derive(Clone, Copy)]
pub(in crate::vm::raw) struct Frame(pub *mut lua_State);

impl Frame {
    #[inline]
    fn state(self) -> *mut State {
        self.0.cast()
    }

    /// `lua_gettop`.
    #[inline]
    pub unsafe fn len(self) -> c_int {
        // SAFETY: both point into the thread's stack.
        unsafe { (*self.state()).top.offset_from((*(*self.state()).frame).function) as c_int - 1 }
    }

    /// How many more values it surely has space for.
    #[inline]
    pub unsafe fn free_slots(self) -> isize {
        // SAFETY: both point into the thread's stack.
        unsafe { (*(*self.state()).frame).top.offset_from((*self.state()).top) }
    }

    /// The value in a slot, counted from 1. None past the top.
    #[inline]
    pub unsafe fn get(self, index: c_int) -> Option<TValue> {
        // SAFETY: the index is checked against the frame's size.
        unsafe {
            ((index.wrapping_sub(1) as u32) < self.len() as u32)
                .then(|| TValue::load((*(*self.state()).frame).function.add(index as usize)))
        }
    }

    #[inline]
    pub unsafe fn registry(self) -> TValue {
        // SAFETY: the caller's promise.
        unsafe { TValue::load(&raw const (*(*self.state()).global).registry) }
    }

    /// There must be space for it.
    #[inline]
    pub unsafe fn push(self, value: TValue) {
        // SAFETY: the caller's promise. The collector needs no word of a write to a stack.
        unsafe {
            value.store((*self.state()).top);
            (*self.state()).top = (*self.state()).top.add(1);
        }
    }

    /// Drops values. `len` must not be above the frame's, and no slot may be waiting to be closed.
    #[inline]
    pub unsafe fn truncate(self, len: c_int) {
        // SAFETY: the caller's promise.
        unsafe { (*self.state()).top = (*(*self.state()).frame).function.add(len as usize + 1) }
    }

    /// If a Lua function has called the running one: the instruction that did, and the next.
    #[inline]
    pub unsafe fn call_site(self) -> Option<[Instruction; 2]> {
        // SAFETY: a Lua function that is calling has passed one instruction, and ends with a return.
        unsafe {
            let caller = (*(*self.state()).frame).previous.as_ref()?;
            let last = ((*caller.function).tag == LUA_CLOSURE).then(|| *caller.saved_pc.sub(1))?;
            matches!(last.op(), Op::CALL | Op::TFORCALL).then(|| [last, *caller.saved_pc])
        }
    }
}

/// How many Lua functions on a thread are stopped at something other than a call, down to the nearest
/// frame of one of the C functions in `limit`.
///
/// # Safety
///
/// The thread is alive, and is running a C function.
pub(in crate::vm::raw) unsafe fn frames_between_calls(
    state: *mut lua_State,
    limit: [ffi::lua_CFunction; 2],
) -> u64 {
    // SAFETY: the caller's promise. A Lua function below the top has passed one instruction.
    unsafe {
        let (mut frame, mut count) = ((*(*state.cast::<State>()).frame).previous, 0);
        while let Some(CallInfo { function, previous, saved_pc, .. }) = frame.as_ref() {
            let TValue { payload, tag } = TValue::load(*function);
            if tag == LIGHT_FUNCTION
                && limit.into_iter().any(|end| ptr::fn_addr_eq(end, payload.function))
            {
                break;
            }
            let is_calling =
                || matches!((*saved_pc.sub(1)).op(), Op::CALL | Op::TAILCALL | Op::TFORCALL);
            count += u64::from(tag == LUA_CLOSURE && !is_calling());
            frame = *previous;
        }
        count
    }
}

/// Sets the seed of a state's string hashes.
///
/// # Safety
///
/// `block` is the first that `lua_newstate` allocated, and it is now allocating its second.
pub(in crate::vm::raw) unsafe fn set_hash_seed(block: *mut u8, seed: u32) {
    // SAFETY: by then the main thread points to the global state, and no string exists.
    unsafe { (*(*block.add(ffi::LUA_EXTRASPACE).cast::<State>()).global).seed = seed };
}
