//! The stack and the frames of a thread that is not running.

use std::ffi::c_int;
use std::ops::Range;
use std::{iter, ptr};

use mlua::ffi::{self, lua_State};

use super::thread::{CallInfo, State};
use super::{LIGHT_FUNCTION, TValue};

const IS_TAIL_CALL: u16 = 1 << 5;

/// A slot of a stack. One that waits to be closed has the distance to the last such in its padding.
#[repr(C)]
struct StackValue {
    payload: u64,
    tag: u8,
    distance: u16,
}

/// For all of its methods, the thread is alive and is not running. Slots are counted from the bottom of
/// its stack, since the collector may move that.
#[derive(Clone, Copy)]
pub(in crate::vm::raw) struct Suspended(pub *mut lua_State);

/// One frame of such a thread.
#[derive(Clone, Copy)]
pub(in crate::vm::raw) struct Activation {
    info: *mut CallInfo,
    /// The slot in which its caller put the function.
    pub start: usize,
    /// The slot before its registers. A function that takes `...` has moved up here, past those.
    pub function: usize,
}

impl Suspended {
    fn state(self) -> *mut State {
        self.0.cast()
    }

    unsafe fn slot_of(self, place: *const TValue) -> usize {
        // SAFETY: both point into the thread's stack.
        unsafe { place.offset_from((*self.state()).stack) as usize }
    }

    /// How many slots are in use.
    pub unsafe fn len(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.slot_of((*self.state()).top) }
    }

    /// A slot that is in use. It lasts until anything is allocated.
    pub unsafe fn place(self, slot: usize) -> Option<*mut TValue> {
        // SAFETY: the slot is checked.
        unsafe { (slot < self.len()).then(|| (*self.state()).stack.add(slot)) }
    }

    /// Nil for a slot that is not in use.
    pub unsafe fn get(self, slot: usize) -> TValue {
        // SAFETY: the place was just found.
        unsafe { self.place(slot).map_or(TValue::NIL, |place| TValue::load(place)) }
    }

    /// Its frames, innermost first. The thread does not run while they are read.
    pub unsafe fn innermost(self) -> impl Iterator<Item = Activation> {
        // SAFETY: the frames form a chain, whose last is no call. Each keeps its function alive.
        unsafe {
            let chain =
                iter::successors(Some((*self.state()).frame), |&info| Some((*info).previous));
            chain.take_while(|&info| !(*info).previous.is_null()).map(move |info| {
                let function = self.slot_of((*info).function);
                let moved = match self.get(function).prototype().map(|found| found.parameters) {
                    Some([parameters, 1]) => (*info).varargs as usize + usize::from(parameters) + 1,
                    _ => 0,
                };
                Activation { info, start: function - moved, function }
            })
        }
    }

    /// Its frames, outermost first.
    pub unsafe fn activations(self) -> Vec<Activation> {
        // SAFETY: the caller's promise.
        let mut all = Vec::from_iter(unsafe { self.innermost() });
        all.reverse();
        all
    }

    /// The slots that closures have captured, each with what `lua_upvalueid` gives for it.
    pub unsafe fn captured(self) -> Vec<(usize, usize)> {
        // SAFETY: an upvalue in this list is open, and so points into the stack and to the next.
        unsafe {
            iter::successors((*self.state()).open.as_ref(), |open| open.next_open.as_ref())
                .map(|open| (self.slot_of(open.value), ptr::from_ref(open).addr()))
                .collect()
        }
    }

    /// The slots that wait to be closed, lowest first.
    pub unsafe fn closables(self) -> Vec<usize> {
        let mut slots = Vec::new();
        // SAFETY: each distance leads to another slot of the list, or to the bottom of the stack.
        unsafe {
            let mut slot = self.slot_of((*self.state()).closable);
            while slot > 0 {
                let distance = (*(*self.state()).stack.add(slot).cast::<StackValue>()).distance;
                // Zero marks a stepping stone between two that are far apart.
                slots.extend((distance > 0).then_some(slot));
                slot -= usize::from(if distance > 0 { distance } else { u16::MAX });
            }
        }
        slots.reverse();
        slots
    }
}

/// For all of these, the frame's thread has not run since it was read.
impl Activation {
    /// The slots of a Lua function's `...`.
    pub fn varargs(self, parameters: u8) -> Range<usize> {
        (self.start + 1 + usize::from(parameters)).min(self.function)..self.function
    }

    /// The instruction that a Lua function is in.
    pub unsafe fn pc(self) -> Option<usize> {
        // SAFETY: the caller's promise. A Lua function below the top has passed one instruction.
        unsafe {
            let code = TValue::load((*self.info).function).prototype()?.code;
            Some((*self.info).saved_pc.offset_from(code) as usize - 1)
        }
    }

    pub unsafe fn is_tail_call(self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*self.info).flags & IS_TAIL_CALL != 0 }
    }

    /// Whether it is a C function with more to do when it is resumed.
    pub unsafe fn has_continuation(self) -> bool {
        // SAFETY: the caller's promise. A C function keeps that where a Lua function has its place.
        unsafe { !(*self.info).saved_pc.is_null() }
    }

    pub unsafe fn is_call_of(self, function: ffi::lua_CFunction) -> bool {
        // SAFETY: the caller's promise, and the tag says which field is in use.
        unsafe {
            let TValue { payload, tag } = TValue::load((*self.info).function);
            tag == LIGHT_FUNCTION && ptr::fn_addr_eq(payload.function, function)
        }
    }

    /// Makes it the frame of `function`, waiting in the call at `pc`.
    ///
    /// # Safety
    ///
    /// It is a Lua function's frame, and is laid out and filled just as that one's would be.
    pub unsafe fn replace(self, function: TValue, pc: usize, is_tail_call: bool) {
        // SAFETY: the caller's promise. The collector needs no word of a write to a stack.
        unsafe {
            let Some(prototype) = function.prototype() else { return };
            function.store((*self.info).function);
            function.store((*self.info).function.sub(self.function - self.start));
            (*self.info).saved_pc = prototype.code.add(pc + 1);
            (*self.info).flags |= if is_tail_call { IS_TAIL_CALL } else { 0 };
        }
    }
}

/// A C function that yields its arguments.
pub(in crate::vm::raw) unsafe extern "C-unwind" fn pause(state: *mut lua_State) -> c_int {
    // SAFETY: this frame owns nothing.
    unsafe { ffi::lua_yield(state, ffi::lua_gettop(state)) }
}

/// Whether this module reads a coroutine whose frames are known as it should.
pub(super) fn check() -> bool {
    const SOURCE: &std::ffi::CStr = c"local pause, value = ...
        local function waits(first, ...) local last <close> = value pause(function() return first end) end
        return waits(7, 8, 9)";
    // SAFETY: the state is new and has free slots, and only a lack of memory could raise outside the resume.
    unsafe {
        let main = ffi::luaL_newstate();
        if main.is_null() {
            return false;
        }
        let thread = Suspended(ffi::lua_newthread(main));
        ffi::luaL_loadstring(thread.0, SOURCE.as_ptr());
        ffi::lua_pushcfunction(thread.0, pause);
        ffi::lua_newtable(thread.0);
        ffi::lua_pushcfunction(thread.0, pause);
        ffi::lua_setfield(thread.0, -2, c"__close".as_ptr());
        ffi::lua_pushvalue(thread.0, -1);
        ffi::lua_setmetatable(thread.0, -2);
        let is_sound = ffi::lua_resume(thread.0, main, 2, &mut 0) == ffi::LUA_YIELD
            && matches!(thread.activations()[..], [waits, top]
            if (waits.start, waits.varargs(1), top.start) == (1, 3..5, 8)
                && waits.is_tail_call()
                && top.is_call_of(pause)
                && !top.has_continuation()
                && thread.get(4).number() == Some(9.0)
                && thread.captured() == [(6, ffi::lua_upvalueid(thread.0, -1, 1).addr())]
                && thread.closables() == [7]
                && thread.get(waits.function).prototype().is_some_and(|found| {
                    let call = waits.pc().and_then(|pc| found.instruction(pc));
                    (found.last_line, found.upvalue_count, call.map(|call| call.a())) == (2, 2, Some(2))
                        && found.child(0) == thread.get(9).closure().map(|inner| (*inner).prototype)
                }));
        ffi::lua_close(main);
        is_sound
    }
}
