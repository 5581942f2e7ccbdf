//! Takes functions apart and makes them again, for saves.

use std::ffi::{CStr, c_int};
use std::{mem, ptr};

use mlua::ffi;

use super::{Chunk, Native, Stack};
use crate::vm::bytecode::{Prototype, stub};
use crate::vm::{Function, Raise, Value};

/// Where a Lua function's code comes from.
pub(crate) struct Source {
    pub file: String,
    pub line: u32,
    /// Finds it in the file's outline, if it is from one of our chunks.
    pub mark: u32,
}

impl Native {
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// Lua's own functions that no library holds, each with a name.
    pub fn stock_iterators() -> Vec<(&'static str, Self)> {
        const NAMES: [&str; 3] = ["(ipairs)", "(utf8.codes)", "(utf8.codes, lax)"];
        const SOURCE: &CStr = c"return ipairs({}), utf8.codes(''), utf8.codes('', true)";
        // SAFETY: the state is new, and only a lack of memory could raise. These three carry nothing.
        unsafe {
            let state = ffi::luaL_newstate();
            if state.is_null() {
                return Vec::new();
            }
            for (name, open) in super::state::LIBRARIES {
                ffi::luaL_requiref(state, name.as_ptr(), open, 1);
            }
            ffi::lua_settop(state, 0);
            ffi::luaL_dostring(state, SOURCE.as_ptr());
            let found = |(name, index)| Some((name, Self(ffi::lua_tocfunction(state, index)?)));
            let iterators = NAMES.into_iter().zip(1..).filter_map(found).collect();
            ffi::lua_close(state);
            iterators
        }
    }
}

impl Stack<'_> {
    /// What a Lua function shares with all others that the same code has made in this VM.
    pub fn code_id(&self, function: Function) -> Option<usize> {
        // SAFETY: the function is on the stack.
        unsafe { self.raw(function.0.0).prototype() }.map(|found| ptr::from_ref(found).addr())
    }

    pub fn source_of(&self, function: Function) -> Option<Source> {
        self.code_id(function)?;
        self.load(function);
        // SAFETY: a Lua function was just pushed, and `>` pops it. It keeps its source's name alive.
        unsafe {
            let mut info: ffi::lua_Debug = mem::zeroed();
            ffi::lua_getinfo(self.state, c">S".as_ptr(), &mut info);
            let name = CStr::from_ptr(info.source).to_string_lossy();
            let file = name.strip_prefix(['@', '=']).unwrap_or(&name).to_owned();
            Some(Source { file, line: info.linedefined as u32, mark: info.lastlinedefined as u32 })
        }
    }

    /// A new closure of one of a file's functions, whose variables are all its own, and are yet to be set. `top_level`
    /// is the same chunk, as [`Self::instantiate`] gives it.
    pub fn new_function(
        &self,
        chunk: &Chunk,
        top_level: Function,
        prototype: &Prototype,
    ) -> Result<Function, Raise> {
        let outer = self.raw(top_level.0.0).closure();
        // SAFETY: the top level is on the stack, and keeps alive all the functions inside it.
        let (found, upvalues) = unsafe {
            let mut path = chunk.outline().path_to(prototype).into_iter();
            let found = outer
                .and_then(|outer| path.try_fold((*outer).prototype, |at, index| (*at).child(index)))
                .ok_or("the file has no such function")?;
            (found, (*found).upvalue_count as u8)
        };
        // SAFETY: it is a stub.
        let function = unsafe { self.load_bytecode(&stub::blank(upvalues)) }?;
        let closure = self.raw(function.0.0).closure().ok_or("a chunk is no Lua function")?;
        // SAFETY: the closure has as many upvalues as the code uses. The collector has not run since it
        // was made, and so need not hear of this.
        unsafe { (*closure).prototype = found };
        self.join_checks(function)?;
        Ok(function)
    }

    /// The address of a C function's code, and the values that it carries.
    pub fn native_parts(&self, function: Function) -> Option<(usize, impl Iterator<Item = Value>)> {
        // SAFETY: it gives `None` for anything but a C function.
        let native = Native(unsafe { ffi::lua_tocfunction(self.state, function.0.0) }?);
        let capture = move |index: c_int| {
            self.ensure_stack();
            // SAFETY: stack space was just reserved, and it pushes nothing when it gives null.
            let name = unsafe { ffi::lua_getupvalue(self.state, function.0.0, index) };
            (!name.is_null()).then(|| self.claim())
        };
        Some((native.address(), (1..).map_while(capture)))
    }
}
