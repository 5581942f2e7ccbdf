//! What the guarded standard library needs beyond the typed layer: Lua's own conversions, the
//! protected calls that a coroutine may yield across, and a way to bill for a stock function.

use std::ffi::{CStr, c_int};
use std::{mem, ptr};

use mlua::ffi::{self, lua_State};

use super::guard::push_kill;
use super::layout;
use super::{Native, NativeFn, Shared, Stack, trace};
use crate::vm::bytecode::Op;
use crate::vm::value::Slot;
use crate::vm::{Function, Push, Raise, Value};

impl<'a> Stack<'a> {
    /// The number that a string spells, by Lua's rules. A number is returned as it is.
    pub fn to_number(&self, value: Value) -> Option<Value> {
        let Some(text) = self.bytes(value) else {
            return value.number().map(|_| value);
        };
        if !is_portable_numeral(text) {
            return None;
        }
        self.ensure_stack();
        // SAFETY: Lua's strings end in a NUL, and stack space was just reserved.
        let read = unsafe { ffi::lua_stringtonumber(self.state, text.as_ptr().cast()) };
        (read != 0).then(|| self.claim()).filter(|_| read == text.len() + 1)
    }

    /// Puts `text` in the place of an argument that is a number.
    pub fn replace_number_arg(&self, position: usize, text: Value) {
        if self.arg_number(position).is_some() {
            self.ensure_stack();
            // SAFETY: stack space was just reserved, and no bytes are borrowed from a number's
            // slot.
            unsafe {
                self.push_operand(text.operand());
                ffi::lua_replace(self.state, position as c_int + 1);
            }
        }
    }

    /// Whether the running function is the iterator of a generic `for`.
    pub fn is_loop_iterator(&self) -> bool {
        // SAFETY: the thread is live.
        unsafe { self.frame().call_site() }.is_some_and(|[call, _]| call.op() == Op::TFORCALL)
    }

    /// Whether the running function's results go straight into a generic `for`, where no script sees them.
    pub fn is_loop_header(&self) -> bool {
        // SAFETY: the thread is live.
        unsafe { self.frame().call_site() }
            .is_some_and(|[call, next]| next.op() == Op::TFORPREP && next.a() == call.a())
    }

    /// The name by which the running function was called, and whether it was called as a method.
    pub fn called_as(&self) -> (Option<String>, bool) {
        // SAFETY: `lua_Debug` is plain data, and `lua_getinfo` fills the strings that are read.
        unsafe {
            let mut info: ffi::lua_Debug = mem::zeroed();
            if ffi::lua_getstack(self.state, 0, &mut info) == 0 {
                return (None, false);
            }
            ffi::lua_getinfo(self.state, c"n".as_ptr(), &mut info);
            (trace::lossy(info.name), CStr::from_ptr(info.namewhat) == c"method")
        }
    }

    /// The native function that is running.
    pub fn running_function(&self) -> Value {
        self.ensure_stack();
        // SAFETY: `lua_Debug` is plain data, and the stack has space for the function.
        unsafe {
            let mut info: ffi::lua_Debug = mem::zeroed();
            if ffi::lua_getstack(self.state, 0, &mut info) == 0 {
                return Value::Nil;
            }
            ffi::lua_getinfo(self.state, c"f".as_ptr(), &mut info);
        }
        self.peek()
    }

    /// Applies the limit on wall time, for a loop in which the hook may never fire.
    pub fn check_time(&self) -> Result<(), Raise> {
        match self.shared.meter.check_time() {
            Some(reason) => Err(self.shared.kill(reason)),
            None => Ok(()),
        }
    }

    /// Wraps one of Lua's own C functions so that `bill` can charge for a call, or refuse it.
    ///
    /// `bill` gets the arguments, and returns nothing or else the arguments to go on with. The stock
    /// function then runs in the same frame, so its errors read as they always have. Each result
    /// costs one instruction.
    pub fn billed(&self, stock: Function, bill: Native) -> Result<Function, Raise> {
        // SAFETY: it gives `None` for anything but a C function. One that has captures would find ours.
        let is_plain = unsafe {
            ffi::lua_tocfunction(self.state, stock.0.0).is_some()
                && ffi::lua_upvalueid(self.state, stock.0.0, 1).is_null()
        };
        match is_plain {
            true => self.new_closure(Native(call_billed), (stock, bill)),
            false => Err("only Lua's own functions can be billed".into()),
        }
    }
}

/// False for text with a decimal point that only some locales have, which C's `strtod` would accept.
fn is_portable_numeral(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-. \t\n\x0b\x0c\r".contains(byte))
}

unsafe extern "C-unwind" fn call_billed(state: *mut lua_State) -> c_int {
    // SAFETY: `billed` gave this closure two C functions that use no captures. This frame owns
    // nothing, and a C function may be called in place of another with the same arguments.
    unsafe {
        let capture = |index| ffi::lua_tocfunction(state, ffi::lua_upvalueindex(index));
        let (Some(stock), Some(bill)) = (capture(1), capture(2)) else {
            return 0;
        };
        let (given, replacements) = (ffi::lua_gettop(state), bill(state));
        if replacements > 0 {
            ffi::lua_rotate(state, 1, replacements);
        }
        ffi::lua_settop(state, if replacements > 0 { replacements } else { given });
        let results = stock(state);
        // If this exceeds the budget, the next charge or firing of the hook ends the call.
        Shared::of(state).meter.spend(results as u64);
        results
    }
}

impl Native {
    /// `pcall`, which cannot catch a kill or a panic.
    pub const PCALL: Self = Self(pcall);
    /// `xpcall`, likewise.
    pub const XPCALL: Self = Self(xpcall);

    /// `table.insert`, which leaves to `F` all but adding to the end of a table with no metatable.
    pub const fn push_or<F: NativeFn>() -> Self {
        Self(push_or::<F>)
    }

    /// `table.remove`, likewise.
    pub const fn pop_or<F: NativeFn>() -> Self {
        Self(pop_or::<F>)
    }

    /// `pairs`, which calls a `__pairs` so that it may yield. `F` gets every other case, and `G` gets
    /// the results of a `__pairs` that did not yield.
    pub const fn pairs_or<F: NativeFn, G: NativeFn>() -> Self {
        Self(pairs_or::<F, G>)
    }
}

/// The length of the first argument, if there are `args` and it is a table with no metatable.
///
/// # Safety
///
/// `state` is in the frame of a C function that Lua has just called.
#[inline(always)]
unsafe fn plain_len(state: *mut lua_State, args: c_int) -> Option<i64> {
    // SAFETY: such a frame has free slots, and the type is checked first.
    unsafe {
        if ffi::lua_gettop(state) != args || ffi::lua_type(state, 1) != ffi::LUA_TTABLE {
            return None;
        }
        if ffi::lua_getmetatable(state, 1) != 0 {
            ffi::lua_pop(state, 1);
            return None;
        }
        Some(ffi::lua_rawlen(state, 1) as i64)
    }
}

unsafe extern "C-unwind" fn push_or<F: NativeFn>(state: *mut lua_State) -> c_int {
    // SAFETY: this frame owns nothing, and `F` finds the arguments as Lua passed them.
    unsafe {
        let Some(len) = plain_len(state, 2) else {
            return Native::of::<F>().0(state);
        };
        ffi::lua_rawseti(state, 1, len.wrapping_add(1));
        0
    }
}

unsafe extern "C-unwind" fn pop_or<F: NativeFn>(state: *mut lua_State) -> c_int {
    // SAFETY: as in `push_or`, and Lua gives a C function free slots.
    unsafe {
        let Some(len) = plain_len(state, 1) else {
            return Native::of::<F>().0(state);
        };
        ffi::lua_rawgeti(state, 1, len);
        ffi::lua_pushnil(state);
        ffi::lua_rawseti(state, 1, len);
        1
    }
}

unsafe extern "C-unwind" fn pairs_or<F: NativeFn, G: NativeFn>(state: *mut lua_State) -> c_int {
    unsafe extern "C-unwind" fn finish(_: *mut lua_State, _: c_int, _: ffi::lua_KContext) -> c_int {
        3
    }
    // SAFETY: as in `pop_or`. A missing metafield pushes nothing.
    unsafe {
        if ffi::lua_gettop(state) == 0
            || ffi::luaL_getmetafield(state, 1, c"__pairs".as_ptr()) == ffi::LUA_TNIL
        {
            return Native::of::<F>().0(state);
        }
        ffi::lua_pushvalue(state, 1);
        ffi::lua_callk(state, 1, 3, 0, Some(finish));
        ffi::lua_rotate(state, 1, 3);
        ffi::lua_settop(state, 3);
        Native::of::<G>().0(state)
    }
}

unsafe extern "C-unwind" fn pcall(state: *mut lua_State) -> c_int {
    // SAFETY: Lua gives a C function free slots, and this frame owns nothing.
    unsafe {
        ffi::luaL_checkany(state, 1);
        ffi::lua_pushcfunction(state, screen_error);
        call_protected(state)
    }
}

unsafe extern "C-unwind" fn xpcall(state: *mut lua_State) -> c_int {
    // SAFETY: as in `pcall`.
    unsafe {
        ffi::luaL_checktype(state, 2, ffi::LUA_TFUNCTION);
        ffi::lua_pushvalue(state, 2);
        ffi::lua_remove(state, 2);
        ffi::lua_pushcclosure(state, screen_error, 1);
        call_protected(state)
    }
}

/// # Safety
///
/// The stack holds a function, its arguments and a message handler; the caller owns nothing.
unsafe fn call_protected(state: *mut lua_State) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        if Shared::of(state).native_stack_is_spent() {
            ffi::luaL_error(state, c"C stack overflow".as_ptr());
        }
        ffi::lua_pushboolean(state, 1);
        ffi::lua_rotate(state, 1, 2);
        let args = ffi::lua_gettop(state) - 3;
        let status = ffi::lua_pcallk(state, args, ffi::LUA_MULTRET, 1, 0, Some(finish_protected));
        finish_protected(state, status, 0)
    }
}

unsafe extern "C-unwind" fn finish_protected(
    state: *mut lua_State,
    status: c_int,
    _: ffi::lua_KContext,
) -> c_int {
    // SAFETY: the stack holds the handler, `true`, and then the results or the error.
    unsafe {
        let shared = Shared::of(state);
        if shared.killed.get() {
            ffi::lua_settop(state, 0);
            shared.interrupt();
            push_kill(state);
            // A coroutine can nest any number of these, and Lua walks its whole stack to enter each.
            if ffi::lua_isyieldable(state) != 0 {
                layout::unprotect(state);
            }
            ffi::lua_error(state);
        }
        if status == ffi::LUA_OK || status == ffi::LUA_YIELD {
            return ffi::lua_gettop(state) - 1;
        }
        ffi::lua_pushboolean(state, 0);
        ffi::lua_insert(state, -2);
        2
    }
}

/// What an error may unwind for nothing, and the price of more.
const FREE_FRAMES: u64 = 256;
const FREE_NATIVE_FRAMES: u64 = 8;
const FRAMES_PER_INSTRUCTION: u64 = 16;

/// Sees every error before a script can: before its handler, and before any `__close`.
unsafe extern "C-unwind" fn screen_error(state: *mut lua_State) -> c_int {
    // SAFETY: Lua calls a handler with the error value and free slots. The context pointer is null
    // while Rust runs, and nothing that needs `Drop` is alive when the script's handler runs.
    unsafe {
        let shared = Shared::of(state);
        let context = shared.context.replace(ptr::null_mut());
        shared.reraised.set(false);
        drop(trace::screen(state));
        let callers = layout::callers(state, [pcall, xpcall]);
        // A function that is between calls may have met no check, and has run an instruction that it will
        // now never pay for. The rest is for Lua's own work on a deep stack, and for a handler that fails.
        let deep = callers.all.saturating_sub(FREE_FRAMES) / FRAMES_PER_INSTRUCTION;
        drop(shared.charge(
            callers.between_calls + deep + callers.native.saturating_sub(FREE_NATIVE_FRAMES),
        ));
        shared.context.set(context);
        let handler = Slot(ffi::lua_upvalueindex(1));
        if !shared.killed.get() && ffi::lua_type(state, handler.0) == ffi::LUA_TFUNCTION {
            ffi::lua_pushvalue(state, handler.0);
            ffi::lua_insert(state, 1);
            ffi::lua_call(state, 1, 1);
        }
    }
    1
}
