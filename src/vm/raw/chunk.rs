//! Compiled files.

use std::ffi::{CStr, CString, c_int, c_void};
use std::slice;
use std::sync::Arc;

use mlua::ffi::{self, lua_State};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Stack, guard, layout, trace};
use crate::vm::bytecode::{self, Outline, Prepared};
use crate::vm::value::Slot;
use crate::vm::{Function, Key, Raise, Table};
use crate::{Fault, FaultKind, Name};

/// Bytecode. Lua does not verify it, so the only way to get some is to compile source here.
#[derive(Clone)]
pub(crate) struct Chunk {
    code: Arc<Prepared>,
    digest: u64,
    line_digests: Arc<[u32]>,
}

impl Chunk {
    pub fn outline(&self) -> &Outline {
        &self.code.outline
    }

    #[cfg(feature = "cli")]
    pub fn global_usage(&self) -> bytecode::GlobalUsage {
        bytecode::GlobalUsage::of(&self.code.bytecode)
    }

    /// Of its source, whatever the line endings, and of what Lua made of that.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// One for each line of its source, whatever the indentation.
    pub fn line_digests(&self) -> &Arc<[u32]> {
        &self.line_digests
    }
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
        let is_provided = |name: &[u8]| {
            with_checks.is_some_and(|is_provided| str::from_utf8(name).is_ok_and(is_provided))
                || globals.is_some_and(|globals| self.has(globals, name))
        };
        let result = match compiled {
            true => bytecode::prepare(&bytecode, with_checks.map(|_| &is_provided as _))
                .ok_or_else(|| "Lua's bytecode is unknown".into()),
            false => Err(trace::excerpt(self.bytes(self.peek()).unwrap_or_default())),
        };
        self.cut(mark);
        result.map(|code| {
            let text = Vec::from_iter(source.iter().copied().filter(|&byte| byte != b'\r'));
            let seed = code.outline.at(0).map_or(0, |top_level| top_level.digest);
            let lines = text.split(|&byte| byte == b'\n');
            let line_digests =
                lines.map(|line| xxh3_64_with_seed(line.trim_ascii(), 0) as u32).collect();
            Chunk { code: code.into(), digest: xxh3_64_with_seed(&text, seed), line_digests }
        })
    }

    fn loading<R>(&self, load: impl FnOnce() -> R) -> R {
        self.shared.is_loading.set(true);
        let result = load();
        self.shared.is_loading.set(false);
        result
    }

    fn load_chunk(&self, chunk: &Chunk) -> Result<Function, Raise> {
        // SAFETY: only `compile_as` makes a chunk.
        unsafe { self.load_bytecode(&chunk.code.bytecode) }
    }

    /// # Safety
    ///
    /// The `bytecode` module has written it.
    pub(super) unsafe fn load_bytecode(&self, bytecode: &[u8]) -> Result<Function, Raise> {
        self.ensure_stack();
        let (bytes, len) = (bytecode.as_ptr().cast(), bytecode.len());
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
        let function = self.load_chunk(chunk)?;
        if !chunk.code.is_counted && self.shared.meter.is_counting() {
            self.shared.has_uncounted_code.set(true);
            self.shared.interrupt();
        }
        // A file's one variable is `_ENV`.
        self.variables(function).for_each(|variable| self.set_variable(variable, env));
        self.join_checks(function).map(|()| function)
    }

    /// Gives a new function the upvalues that all checks share, if it has checks.
    pub(super) fn join_checks(&self, function: Function) -> Result<(), Raise> {
        let fuel = self.get(self.registry(), &FUEL).function().ok_or("the VM has no fuel")?;
        let own = self.variables(function).count() as c_int;
        // SAFETY: the function is on the stack. Any upvalues after its own are those that `add_fuel`'s
        // function has after `_ENV`.
        unsafe {
            for upvalue in own + 1..=self.raw(function.0.0).upvalue_count().into() {
                ffi::lua_upvaluejoin(
                    self.state,
                    function.0.0,
                    upvalue,
                    fuel.0.0,
                    upvalue - own + 1,
                );
            }
        }
        Ok(())
    }

    /// Makes the upvalues that all checks share.
    pub(super) fn add_fuel(&mut self) -> Result<(), Raise> {
        let chunk = self.compile_as(c"", b"", Some(&|_| false))?;
        let function = self.load_chunk(&chunk)?;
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
