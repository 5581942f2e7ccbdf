//! Compiled files.

use std::ffi::{CStr, CString, c_int, c_void};
use std::slice;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};

use super::{Stack, guard, layout, trace};
use crate::vm::bytecode::{self, Counted};
use crate::vm::value::Slot;
use crate::vm::{Function, Key, Push, Raise, Table, Value};
use crate::{Fault, FaultKind, Name};

/// Bytecode. Lua does not verify it, so the only way to get some is to compile source here.
#[derive(Clone)]
pub(crate) struct Chunk {
    bytecode: Arc<[u8]>,
    /// Whether every function in it counts its own instructions.
    is_counted: bool,
}

/// In the registry: a function with the upvalues that counted code adds, for all others to share.
static FUEL: Key = Key("fuel");
/// Their places in a file's top-level function, after `_ENV`.
const GLOBALS_UPVALUE: c_int = 2;
const FUEL_UPVALUE: c_int = 3;
const REFILL_UPVALUE: c_int = 4;

/// Whether a name is one of the globals that the host makes when they are first asked for.
pub(crate) type IsProvided<'a> = &'a dyn Fn(&str) -> bool;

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
    /// Compiles a file, with checks if this VM counts instructions.
    pub fn compile(
        &mut self,
        path: &Name,
        source: &[u8],
        is_provided: IsProvided<'_>,
    ) -> Result<Chunk, Box<Fault>> {
        let name = CString::new(format!("@{path}")).unwrap_or_default();
        self.compile_as(&name, source, self.shared.meter.is_counting().then_some(is_provided))
            .map_err(|message| syntax_fault(path, &message))
    }

    fn compile_as(
        &mut self,
        name: &CStr,
        source: &[u8],
        with_checks: Option<IsProvided<'_>>,
    ) -> Result<Chunk, String> {
        let mut bytecode = Vec::<u8>::new();
        let mark = self.mark();
        self.ensure_stack();
        // SAFETY: stack space was just reserved; loading is protected, and dumping never raises.
        let compiled = self.loading(|| unsafe {
            let (text, len) = (source.as_ptr().cast(), source.len());
            ffi::luaL_loadbufferx(self.state, text, len, name.as_ptr(), c"t".as_ptr())
                == ffi::LUA_OK
                && ffi::lua_dump(self.state, write, (&raw mut bytecode).cast(), 0) == 0
        });
        let globals = compiled.then(|| self.globals());
        let add_checks = |is_provided: IsProvided<'_>| {
            bytecode::add_checks(&bytecode, &|name| {
                str::from_utf8(name).is_ok_and(is_provided)
                    || globals.is_some_and(|globals| self.has(globals, name))
            })
        };
        let result = match compiled {
            true => Ok(match with_checks.and_then(add_checks) {
                Some(Counted { bytecode, is_complete }) => {
                    Chunk { bytecode: bytecode.into(), is_counted: is_complete }
                }
                None => Chunk { bytecode: bytecode.into(), is_counted: false },
            }),
            false => Err(trace::excerpt(self.bytes(self.peek()).unwrap_or_default())),
        };
        self.cut(mark);
        result
    }

    fn loading<R>(&self, load: impl FnOnce() -> R) -> R {
        self.shared.is_loading.set(true);
        let result = load();
        self.shared.is_loading.set(false);
        result
    }

    fn load_chunk(&self, chunk: &Chunk) -> Result<Function, Raise> {
        self.ensure_stack();
        let (bytes, len) = (chunk.bytecode.as_ptr().cast(), chunk.bytecode.len());
        // SAFETY: stack space was just reserved, loading is protected, and the bytecode is our own.
        unsafe {
            match self.loading(|| {
                ffi::luaL_loadbufferx(self.state, bytes, len, c"".as_ptr(), c"b".as_ptr())
            }) {
                ffi::LUA_OK => Ok(Function(Slot(self.top()))),
                _ => Err(trace::error_text(self.state).into()),
            }
        }
    }

    /// The chunk as a function whose globals are `env`.
    pub fn instantiate(&self, chunk: &Chunk, env: Table) -> Result<Function, Raise> {
        let (Value::Function(Function(fuel)), function) =
            (self.get(self.registry(), &FUEL), self.load_chunk(chunk)?)
        else {
            return Err("the VM has no fuel".into());
        };
        if !chunk.is_counted && self.shared.meter.is_counting() {
            self.shared.has_uncounted_code.set(true);
            self.shared.interrupt();
        }
        self.ensure_stack();
        // SAFETY: stack space was just reserved. A file's first upvalue is `_ENV`, and if it has more they
        // are those that `add_fuel`'s function has too.
        unsafe {
            self.push_operand(env.operand());
            ffi::lua_setupvalue(self.state, function.0.0, 1);
            if !ffi::lua_upvalueid(self.state, function.0.0, REFILL_UPVALUE).is_null() {
                for upvalue in GLOBALS_UPVALUE..=REFILL_UPVALUE {
                    ffi::lua_upvaluejoin(self.state, function.0.0, upvalue, fuel.0, upvalue);
                }
            }
        }
        Ok(function)
    }

    /// Makes the upvalues that all checks share.
    pub(super) fn add_fuel(&mut self) -> Result<(), Raise> {
        let chunk = self.compile_as(c"", b"", Some(&|_| false))?;
        let function = self
            .load_chunk(chunk.is_counted.then_some(&chunk).ok_or("Lua's bytecode is unknown")?)?;
        self.set(self.registry(), &FUEL, function);
        // SAFETY: `set` has reserved stack space, and a file with checks has these upvalues.
        unsafe {
            ffi::lua_pushglobaltable(self.state);
            ffi::lua_setupvalue(self.state, function.0.0, GLOBALS_UPVALUE);
            ffi::lua_pushinteger(self.state, 0);
            ffi::lua_setupvalue(self.state, function.0.0, FUEL_UPVALUE);
            ffi::lua_pushcfunction(self.state, guard::refill);
            ffi::lua_setupvalue(self.state, function.0.0, REFILL_UPVALUE);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// [`Self::add_fuel`] has run in this VM, or in the one that it is a copy of.
    pub(super) unsafe fn place_of_fuel(&self) -> *mut i64 {
        self.get(self.registry(), &FUEL);
        // SAFETY: the caller's promise. A top-level function's upvalues are closed from the start.
        unsafe { layout::integer_in_upvalue(ffi::lua_upvalueid(self.state, -1, FUEL_UPVALUE)) }
    }
}

/// Whether the last of a Lua function's upvalues are those of its checks.
///
/// # Safety
///
/// `function` is the index of a Lua function with so many upvalues, and there is space for one value.
pub(super) unsafe fn has_checks(state: *mut lua_State, function: c_int, upvalues: c_int) -> bool {
    // SAFETY: the caller's promise. The name is a C string that the function keeps.
    upvalues > 0
        && unsafe {
            let name = ffi::lua_getupvalue(state, function, upvalues);
            ffi::lua_pop(state, 1);
            bytecode::UPVALUES.last() == Some(&Some(CStr::from_ptr(name).to_bytes()))
        }
}

fn syntax_fault(path: &Name, message: &str) -> Box<Fault> {
    // Lua shortens a long path, so look for the line after any colon.
    let placed =
        (message.match_indices(':')).find_map(|(at, _)| trace::split_line(&message[at + 1..]));
    let text = match placed {
        Some((_, text)) => text,
        None if message.contains("C stack overflow") => "blocks or expressions nest too deeply",
        None => message,
    };
    let mut fault = Fault::new(FaultKind::Load, text);
    fault.file = Some(path.clone());
    fault.line = placed.map(|(line, _)| line);
    fault
}
