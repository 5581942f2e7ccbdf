//! Compiled files.

use std::ffi::{CString, c_int, c_void};
use std::slice;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::{Stack, trace};
use crate::vm::value::Slot;
use crate::vm::{Function, Push, Raise, Table};
use crate::{Fault, FaultKind, Name};

/// Bytecode. Lua does not verify it, so the only way to get some is to compile source here.
#[derive(Clone)]
pub(crate) struct Chunk(Arc<[u8]>);

unsafe extern "C-unwind" fn write(
    _: *mut lua_State,
    part: *const c_void,
    len: usize,
    bytecode: *mut c_void,
) -> c_int {
    if len > 0 {
        // SAFETY: Lua passes `len` readable bytes, and the vector that `compile` gave it.
        unsafe {
            (*bytecode.cast::<Vec<u8>>()).extend(slice::from_raw_parts(part.cast::<u8>(), len));
        }
    }
    0
}

impl Stack<'_> {
    pub fn compile(&mut self, path: &Name, source: &[u8]) -> Result<Chunk, Box<Fault>> {
        let name = CString::new(format!("@{path}")).unwrap_or_default();
        let mut bytecode = Vec::<u8>::new();
        let mark = self.mark();
        self.ensure_stack();
        // SAFETY: stack space was just reserved; loading is protected, and dumping never raises.
        let compiled = unsafe {
            let (text, len) = (source.as_ptr().cast(), source.len());
            ffi::luaL_loadbufferx(self.state, text, len, name.as_ptr(), c"t".as_ptr())
                == ffi::LUA_OK
                && ffi::lua_dump(self.state, write, (&raw mut bytecode).cast(), 0) == 0
        };
        let result = match compiled {
            true => Ok(Chunk(bytecode.into())),
            false => Err(syntax_fault(path, self.bytes(self.peek()).unwrap_or_default())),
        };
        self.cut(mark);
        result
    }

    /// The chunk as a function whose globals are `env`.
    pub fn instantiate(&self, chunk: &Chunk, env: Table) -> Result<Function, Raise> {
        self.ensure_stack();
        // SAFETY: stack space was just reserved, the bytecode is our own, and a file has exactly
        // one upvalue.
        unsafe {
            let (bytes, len) = (chunk.0.as_ptr().cast(), chunk.0.len());
            if ffi::luaL_loadbufferx(self.state, bytes, len, c"".as_ptr(), c"b".as_ptr()) != 0 {
                return Err(trace::error_text(self.state).into());
            }
            self.push_operand(env.operand());
            ffi::lua_setupvalue(self.state, -2, 1);
        }
        Ok(Function(Slot(self.top())))
    }
}

fn syntax_fault(path: &Name, message: &[u8]) -> Box<Fault> {
    let message = trace::excerpt(message);
    // Lua shortens a long path, so look for the line after any colon.
    let placed =
        (message.match_indices(':')).find_map(|(at, _)| trace::split_line(&message[at + 1..]));
    let text = match placed {
        Some((_, text)) => text,
        None if message.contains("C stack overflow") => "blocks or expressions nest too deeply",
        None => &message,
    };
    let mut fault = Fault::new(FaultKind::Load, text);
    fault.file = Some(path.clone());
    fault.line = placed.map(|(line, _)| line);
    fault
}
