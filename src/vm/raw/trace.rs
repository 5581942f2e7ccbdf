//! Reads the call stack to say where a script failed.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int};
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{mem, ptr};

use mlua::ffi::{self, lua_State};

use super::{Shared, Stack};
use crate::vm::Function;
use crate::vm::meter::KillReason;
use crate::{Fault, FaultKind};

const MAX_FRAMES: c_int = 20;
/// How far down to look for the first Lua frame. Lua nests at most 220 C calls.
const MAX_NATIVE_FRAMES: c_int = 256;
/// A script chooses its error text, and the host keeps it.
const MAX_MESSAGE: usize = 2_000;

struct Frame {
    file: String,
    /// The file as Lua writes it in messages, cut short if it is long.
    short_file: String,
    line: u32,
    function: String,
}

/// # Safety
///
/// `text` is null or a C string.
pub(super) unsafe fn lossy(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| excerpt(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

pub(super) fn excerpt(bytes: &[u8]) -> String {
    let kept = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_MESSAGE)]);
    let ellipsis = if bytes.len() > MAX_MESSAGE { "..." } else { "" };
    format!("{kept}{ellipsis}")
}

/// The innermost Lua frames of `state`. It neither allocates in the VM nor touches its stack.
///
/// # Safety
///
/// `state` is a live thread whose stack is not being moved.
unsafe fn frames(state: *mut lua_State) -> Vec<Frame> {
    let mut frames = Vec::new();
    for level in 0..MAX_NATIVE_FRAMES {
        if level >= MAX_FRAMES && !frames.is_empty() {
            break;
        }
        // SAFETY: `lua_Debug` is plain data, and `lua_getinfo` fills the strings that are read.
        unsafe {
            let mut info: ffi::lua_Debug = mem::zeroed();
            if ffi::lua_getstack(state, level, &mut info) == 0 {
                break;
            }
            ffi::lua_getinfo(state, c"Sln".as_ptr(), &mut info);
            let Ok(line) = u32::try_from(info.currentline) else {
                continue;
            };
            let source = lossy(info.source).unwrap_or_default();
            frames.push(Frame {
                file: source.trim_start_matches(['@', '=']).to_owned(),
                short_file: lossy(info.short_src.as_ptr()).unwrap_or_default(),
                line,
                function: match (lossy(info.name), info.linedefined) {
                    (Some(name), _) => format!("function '{name}'"),
                    (None, 0) => "the file's top level".to_owned(),
                    (None, first) => format!("the function that starts on line {first}"),
                },
            });
        }
    }
    frames
}

impl Stack<'_> {
    /// The line on which a Lua function starts.
    pub fn first_line(&self, function: Function) -> Option<u32> {
        if self.type_at(function.0.0) != ffi::LUA_TFUNCTION {
            return None;
        }
        self.load(function);
        // SAFETY: a function was just pushed, and `>` pops it.
        unsafe {
            let mut info: ffi::lua_Debug = mem::zeroed();
            ffi::lua_getinfo(self.state, c">S".as_ptr(), &mut info);
            info.linedefined.try_into().ok()
        }
    }

    /// The file and the line of the innermost Lua frames, innermost first.
    pub fn call_lines(&self) -> Vec<(String, u32)> {
        // SAFETY: this is the running thread.
        unsafe { frames(self.state) }.into_iter().map(|frame| (frame.file, frame.line)).collect()
    }

    /// The file of the innermost Lua function.
    pub fn calling_file(&self) -> Option<String> {
        // SAFETY: this is the running thread.
        unsafe { frames(self.state) }.into_iter().next().map(|frame| frame.file)
    }
}

/// Splits `12: text` into its line and its text.
pub(super) fn split_line(message: &str) -> Option<(u32, &str)> {
    let (line, text) = message.split_once(": ")?;
    Some((line.parse().ok()?, text))
}

/// A fault at the place that its message starts with, or else at the innermost Lua frame.
///
/// # Safety
///
/// As for [`frames`].
pub(super) unsafe fn fault_here(state: *mut lua_State, (kind, message): KillReason) -> Box<Fault> {
    // SAFETY: the caller's promise.
    let frames = unsafe { frames(state) };
    let stated = frames.iter().find_map(|frame| {
        let rest = message.strip_prefix(&frame.short_file)?.strip_prefix(':')?;
        split_line(rest).map(|(line, text)| (frame, line, text))
    });
    let place = stated.or_else(|| frames.first().map(|frame| (frame, frame.line, &*message)));
    let Some((frame, line, text)) = place else {
        return Fault::new(kind, message);
    };
    let mut fault = Fault::new(kind, text);
    fault.file = Some(frame.file.as_str().into());
    fault.line = Some(line);
    for Frame { file, line, function, .. } in &frames {
        let _ = writeln!(fault.traceback, "{file}:{line}: in {function}");
    }
    fault
}

pub(super) fn panic_reason(payload: &(dyn Any + Send)) -> KillReason {
    (FaultKind::Runtime, panic_message(payload))
}

pub(super) fn panic_message(payload: &(dyn Any + Send)) -> String {
    let text = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    format!("a Rust function panicked: {}", text.unwrap_or("no message"))
}

/// Looks into the error value on top of `state`, in case a function that the game made with mlua
/// raised it. A panic kills the call; an ordinary error gives its text.
///
/// # Safety
///
/// Rust is running, and `state` is the running thread, with a value on top.
pub(super) unsafe fn screen(state: *mut lua_State) -> Option<String> {
    const KEY: &CStr = c"script_host.error";
    // SAFETY: the caller's promise; the registry has no metatable.
    let (shared, lua) = unsafe {
        let shared = Shared::of(state);
        let lua = shared.extended.as_ref()?.try_upgrade()?;
        if ffi::lua_type(state, -1) != ffi::LUA_TUSERDATA || ffi::lua_checkstack(state, 2) == 0 {
            return None;
        }
        ffi::lua_pushvalue(state, -1);
        ffi::lua_setfield(state, ffi::LUA_REGISTRYINDEX, KEY.as_ptr());
        (shared, lua)
    };
    // mlua resumes a wrapped panic as soon as Rust reads it.
    let read = || lua.named_registry_value::<mlua::Value>(&KEY.to_string_lossy());
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(mlua::Value::Error(error))) => error.chain().last().map(ToString::to_string),
        Ok(_) => None,
        Err(payload) => {
            shared.kill(panic_reason(&*payload));
            None
        }
    }
}

/// The text of the error value on top of `state`.
///
/// # Safety
///
/// As for [`screen`].
pub(super) unsafe fn error_text(state: *mut lua_State) -> String {
    // SAFETY: the caller's promise.
    let (stack, foreign) = unsafe { (Stack::new(state), screen(state)) };
    let error = stack.peek();
    foreign.unwrap_or_else(|| {
        let message = error.table().map(|table| stack.get(table, "message"));
        match (message.and_then(|message| stack.bytes(message)), stack.bytes(error)) {
            (Some(text), _) | (_, Some(text)) => excerpt(text),
            _ => format!("the script raised {}", stack.describe(error)),
        }
    })
}

/// The message handler of the host's protected calls. It notes where the error happened, and
/// leaves the error value as it is.
pub(super) unsafe extern "C-unwind" fn record_error(state: *mut lua_State) -> c_int {
    // SAFETY: Lua calls a handler with the error value and free slots. The context pointer is null
    // while Rust runs here (rule 1).
    unsafe {
        let shared = Shared::of(state);
        let context = shared.context.replace(ptr::null_mut());
        if !shared.reraised.replace(false) {
            let reason = (FaultKind::Runtime, error_text(state));
            shared.error.set(Some(fault_here(state, reason)));
            ffi::lua_settop(state, 1);
        }
        shared.context.set(context);
    }
    1
}
