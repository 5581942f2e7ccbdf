//! A thread's stack and call frames.

use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi::{self, lua_State};

use super::{LIGHT_FUNCTION, LUA_CLOSURE, TValue, UpVal};
use crate::vm::bytecode::{Instruction, Op};

#[repr(C)]
pub(super) struct CallInfo {
    pub function: *mut TValue,
    top: *mut TValue,
    pub previous: *mut CallInfo,
    next: *mut CallInfo,
    /// For a Lua function: its next instruction, and how many values its `...` has.
    pub saved_pc: *const Instruction,
    trap: c_int,
    pub varargs: c_int,
    unused: usize,
    counts: [i16; 3],
    pub flags: u16,
}

#[repr(C)]
pub(super) struct State {
    next: *mut c_void,
    header: [u8; 6],
    pub top: *mut TValue,
    global: *mut Global,
    pub frame: *mut CallInfo,
    stack_end: *mut TValue,
    pub stack: *mut TValue,
    /// The highest slot that a closure has captured, and the highest that waits to be closed.
    pub open: *const UpVal,
    pub closable: *mut TValue,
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

/// The frames below a thread's running function.
#[derive(Default)]
pub(in crate::vm::raw) struct Callers {
    pub all: u64,
    /// Above the nearest protected call: the C functions, and the Lua functions that are stopped at
    /// something other than a call.
    pub native: u64,
    pub between_calls: u64,
}

/// # Safety
///
/// The thread is alive, and is running a C function.
pub(in crate::vm::raw) unsafe fn callers(
    state: *mut lua_State,
    protected_calls: [ffi::lua_CFunction; 2],
) -> Callers {
    // SAFETY: the caller's promise. A Lua function below the top has passed one instruction.
    unsafe {
        let (mut frame, mut callers, mut is_above) =
            ((*(*state.cast::<State>()).frame).previous, Callers::default(), true);
        while let Some(CallInfo { function, previous, saved_pc, .. }) = frame.as_ref() {
            let TValue { payload, tag } = TValue::load(*function);
            let is_protected =
                || protected_calls.into_iter().any(|call| ptr::fn_addr_eq(call, payload.function));
            let is_calling =
                || matches!((*saved_pc.sub(1)).op(), Op::CALL | Op::TAILCALL | Op::TFORCALL);
            is_above &= !(tag == LIGHT_FUNCTION && is_protected());
            callers.all += 1;
            callers.native += u64::from(is_above && tag != LUA_CLOSURE);
            callers.between_calls += u64::from(is_above && tag == LUA_CLOSURE && !is_calling());
            frame = *previous;
        }
        callers
    }
}

/// Has the next error end a coroutine, whatever protected calls it is in.
///
/// # Safety
///
/// The thread is running and can yield, so none of those calls is on the native stack. The error is
/// raised at once.
pub(in crate::vm::raw) unsafe fn unprotect(state: *mut lua_State) {
    const IS_PROTECTED: u16 = 1 << 4;
    // SAFETY: the caller's promise.
    unsafe {
        let mut frame = (*state.cast::<State>()).frame;
        while !frame.is_null() {
            (*frame).flags &= !IS_PROTECTED;
            frame = (*frame).previous;
        }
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
