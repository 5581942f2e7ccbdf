//! Calls from Lua into Rust.

use std::any::TypeId;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use mlua::ffi::{self, lua_State};

use super::call::THROWN;
use super::guard::push_kill;
use super::{Cx, Stack, trace};
use crate::vm::value::Slot;
use crate::vm::{Context, Function, Outcome, Push, Raise, Value, Values};

/// The body of a native function. The `native!` macro implements it.
pub(crate) trait NativeFn {
    type Context: Context;

    fn run(cx: &mut Cx<'_, Self::Context>) -> Outcome;
}

/// A Rust function that Lua can call.
#[derive(Clone, Copy)]
pub(crate) struct Native(pub(super) ffi::lua_CFunction);

impl Native {
    pub const fn of<F: NativeFn>() -> Self {
        Self(trampoline::<F>)
    }
}

/// Proof that a native function's results are on top of its stack.
#[derive(Clone, Copy)]
pub(crate) struct Returned {
    count: c_int,
    yields: bool,
}

impl Returned {
    pub const NOTHING: Self = Self::values(0);

    pub fn yields(&self) -> bool {
        self.yields
    }

    pub(super) const fn values(count: c_int) -> Self {
        Self { count, yields: false }
    }
}

impl Stack<'_> {
    /// Ends a native function with these results.
    #[inline(always)]
    pub fn give(&self, results: impl Values) -> Outcome {
        Ok(Returned { count: self.push_all(&results)?, yields: false })
    }

    /// Ends a native function by suspending its thread. Whoever resumes it gives its results.
    pub fn suspend(&self, values: impl Values) -> Outcome {
        Ok(Returned { count: self.push_all(&values)?, yields: true })
    }

    /// A native function that carries values.
    pub fn new_closure(&self, native: Native, captures: impl Values) -> Result<Function, Raise> {
        let count = self.push_all(&captures)?;
        assert!(count <= u8::MAX.into());
        // SAFETY: the captures were just pushed.
        unsafe { ffi::lua_pushcclosure(self.state, native.0, count) };
        Ok(Function(Slot(self.top())))
    }

    /// A value that the running closure carries, counted from 0.
    pub fn capture(&self, position: u8) -> Value {
        self.value_at(ffi::lua_upvalueindex(c_int::from(position) + 1))
    }

    fn is_capture(&self, index: c_int) -> bool {
        // SAFETY: any index of a capture is acceptable.
        unsafe { ffi::lua_type(self.state, index) != ffi::LUA_TNONE }
    }

    /// Replaces a captured value. Bytes borrowed from the old one must be gone, hence `&mut`.
    pub fn set_capture(&mut self, position: u8, value: impl Push) {
        let index = ffi::lua_upvalueindex(c_int::from(position) + 1);
        if self.is_capture(index) {
            self.ensure_stack();
            // SAFETY: the capture exists, and stack space was just reserved.
            unsafe {
                self.push_operand(value.operand());
                ffi::lua_replace(self.state, index);
            }
        }
    }
}

unsafe extern "C-unwind" fn trampoline<F: NativeFn>(state: *mut lua_State) -> c_int {
    // SAFETY: natives are registered only in a `Vm`. Every value here is `Copy` (rule 3).
    unsafe {
        match run_native::<F>(state) {
            Some(Returned { count, yields: false }) => count,
            Some(Returned { count, yields: true }) => ffi::lua_yield(state, count),
            None => ffi::lua_error(state),
        }
    }
}

/// Takes the context from Lua and runs `F`. On `None`, an error value is on top of the stack.
///
/// # Safety
///
/// `state` is a thread of a `Vm`, in the frame of a C function that Lua has just called.
#[inline(always)]
unsafe fn run_native<F: NativeFn>(state: *mut lua_State) -> Option<Returned> {
    // SAFETY: the caller's promise; the context pointer is cleared before `F` runs.
    let stack = unsafe { Stack::new(state) };
    let shared = stack.shared;
    let context = shared.context.get();
    if context.is_null() || shared.context_type.get() != TypeId::of::<F::Context>() {
        stack.load("script-host's functions work only while the host is running a script");
        return None;
    }
    shared.context.set(ptr::null_mut());
    // SAFETY: by rule 1 the pointer is the only way to the context, whose type was just checked.
    let mut cx = Cx { stack, rt: unsafe { &mut *context.cast::<F::Context>() } };
    let outcome = catch_unwind(AssertUnwindSafe(|| F::run(&mut cx)))
        .unwrap_or_else(|payload| Err(shared.kill(trace::panic_reason(&*payload))))
        .and_then(|returned| shared.check_limits().map(|()| returned));
    let returned = match outcome {
        Ok(returned) => Some(Returned { count: returned.count.min(cx.top()), ..returned }),
        Err(raise) => {
            push_error(cx.stack, raise);
            None
        }
    };
    shared.context.set(context);
    returned
}

#[cold]
fn push_error(stack: Stack<'_>, raise: Raise) {
    let (state, shared) = (stack.state, stack.shared);
    // SAFETY: the frame is finished with, and emptying it leaves the slots that Lua guarantees.
    unsafe { ffi::lua_settop(state, 0) };
    let report = match raise {
        Raise::Message(message) if !stack.is_killed() => {
            // SAFETY: the stack was just emptied, and joining two strings runs no metamethod.
            unsafe {
                ffi::luaL_where(state, 1);
                stack.push_operand(message.operand());
                ffi::lua_concat(state, 2);
            }
            None
        }
        Raise::Fault(fault) if !stack.is_killed() => {
            stack.load(fault.to_string());
            Some(fault)
        }
        Raise::Thrown(fault) if !stack.is_killed() => {
            let error = stack.get(stack.registry(), &THROWN);
            // SAFETY: the stack was just emptied.
            unsafe { stack.push_operand(error.operand()) };
            stack.set(stack.registry(), &THROWN, false);
            Some(fault)
        }
        _ => {
            shared.interrupt();
            // SAFETY: Rust is running, and the stack is empty.
            unsafe { push_kill(state) };
            None
        }
    };
    shared.reraised.set(report.is_some());
    shared.error.set(report);
}
