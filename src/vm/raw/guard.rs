//! The allocator and the count hook, through which a [`Meter`] watches a running script.

use std::any::TypeId;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

use mlua::ffi::{self, lua_State};

use super::trace;
use crate::Fault;
use crate::vm::Raise;
use crate::vm::births::Births;
use crate::vm::meter::{Growth, KillReason, Meter};

/// Lua's stacks have at most a million slots, and a few to spare, of 16 bytes each.
const LARGEST_STACK: usize = 16 << 20;
/// The size of a string that holds one of Lua's fixed error messages.
const LARGEST_MESSAGE: usize = 64;

/// What every thread of one VM can reach through its extra space. It outlives the Lua state.
pub(super) struct Shared {
    pub meter: Meter,
    pub context: Cell<*mut ()>,
    pub context_type: TypeId,
    pub main: *mut lua_State,
    pub births: Births,
    /// The thread that is running, and the one that is running as a task, if any.
    pub running: Cell<*mut lua_State>,
    pub task: Cell<*mut lua_State>,
    /// How many owners' calls are in progress.
    pub depth: Cell<u32>,
    /// An address on the native stack where the VM was entered.
    pub stack_base: Cell<usize>,
    /// The message and traceback of the error that is unwinding now.
    pub error: Cell<Option<Box<Fault>>>,
    /// True if that error was caught and raised again, so its first traceback is to be kept.
    pub reraised: Cell<bool>,
    /// Present when the game has seen this VM, and so may have added functions to it.
    pub extended: Option<mlua::WeakLua>,
    pub inner_allocator: (ffi::lua_Alloc, *mut c_void),
}

// SAFETY: it is touched only by the thread that is inside the VM (rule 5).
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    /// # Safety
    ///
    /// `state` is a live thread of a `Vm`, and the reference is not kept past that VM's end.
    #[inline(always)]
    pub unsafe fn of<'a>(state: *mut lua_State) -> &'a Self {
        // SAFETY: `Vm::new` wrote the pointer, and Lua copies it into each new thread.
        unsafe { &**ffi::lua_getextraspace(state).cast::<*const Self>() }
    }

    /// Restarts the instruction counter of the running thread, which would carry over otherwise.
    #[inline]
    pub fn arm(&self) {
        let mask = if self.meter.is_counting() { ffi::LUA_MASKCOUNT } else { 0 };
        // SAFETY: `running` is always a live thread.
        unsafe {
            ffi::lua_sethook(self.running.get(), Some(hook), mask, self.meter.period.get() as c_int)
        }
    }

    /// While profiling, the counter runs on from call to call, so that short calls add up.
    #[inline]
    pub fn keeps_counting(&self) -> bool {
        // SAFETY: `running` is always a live thread.
        self.meter.is_profiling && unsafe { ffi::lua_gethookcount(self.running.get()) } > 1
    }

    /// Makes the hook fire before every instruction of the running thread.
    pub fn interrupt(&self) {
        // SAFETY: `running` is a live thread, and Lua lets the hook be set at any moment.
        unsafe { ffi::lua_sethook(self.running.get(), Some(hook), ffi::LUA_MASKCOUNT, 1) }
    }

    /// Ends the current call. If it has been killed already, the first reason is kept.
    #[cold]
    pub fn kill(&self, reason: KillReason) -> Raise {
        if !self.meter.killed.replace(true) {
            // SAFETY: `running` is a live thread, and no caller is in the middle of moving its stack.
            let cause = unsafe { trace::fault_here(self.running.get(), reason) };
            self.meter.kill_fault.set(Some(cause));
        }
        self.meter.alert.set(true);
        self.interrupt();
        Raise::Killed
    }

    #[inline]
    pub fn charge(&self, instructions: u64) -> Result<(), Raise> {
        if self.meter.spend(instructions) {
            return Ok(());
        }
        self.meter.forgive_excess();
        Err(self.kill(self.meter.budget_reason()))
    }

    /// Fails if the call has been killed or is over a limit. It may collect garbage, so call it
    /// only while Rust is running.
    #[inline(always)]
    pub fn check_limits(&self) -> Result<(), Raise> {
        if self.meter.alert.get() { self.handle_alert() } else { Ok(()) }
    }

    #[cold]
    fn handle_alert(&self) -> Result<(), Raise> {
        if self.meter.killed.get() {
            self.interrupt();
            return Err(Raise::Killed);
        }
        // SAFETY: a collection never raises; errors in finalisers become warnings.
        let collect = || unsafe {
            ffi::lua_gc(self.running.get(), ffi::LUA_GCCOLLECT);
        };
        if let Some(reason) = self.meter.check_memory(collect) {
            return Err(self.kill(reason));
        }
        self.meter.alert.set(false);
        self.charge(0)
    }

    fn on_hook(&self, instructions: u64) -> Result<(), Raise> {
        self.check_limits()?;
        if self.meter.is_counting() {
            self.charge(instructions)?;
            if let Some(reason) = self.meter.check_time() {
                return Err(self.kill(reason));
            }
        }
        if instructions != self.meter.period.get() {
            self.arm();
        }
        Ok(())
    }
}

/// Pushes the one error value that no message handler sees: Lua treats this exact text as a
/// memory error. A handler would run with the hook off, and so could loop for ever.
///
/// # Safety
///
/// Rust is running, and `state` has stack space for one value.
pub(super) unsafe fn push_kill(state: *mut lua_State) {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_pushstring(state, c"not enough memory".as_ptr()) };
}

unsafe extern "C-unwind" fn hook(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: the hook is set only on a `Vm`'s threads, and Lua gives it free stack slots. Nothing
    // that needs `Drop` is alive when it raises.
    unsafe {
        let shared = Shared::of(state);
        let context = shared.context.replace(ptr::null_mut());
        if context.is_null() {
            // The game is running its own code in this VM, outside any call of ours.
            return;
        }
        let running = shared.running.replace(state);
        let must_die = shared.on_hook(ffi::lua_gethookcount(state) as u64).is_err();
        if must_die {
            push_kill(state);
        }
        shared.running.set(running);
        shared.context.set(context);
        if must_die {
            ffi::lua_error(state);
        }
    }
}

/// Counts and bounds the VM's memory, and leaves the allocating to mlua's own allocator.
pub(super) unsafe extern "C" fn allocate(
    shared: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: `Vm::new` registered this function with a pointer to its `Shared`.
    let shared = unsafe { &*shared.cast::<Shared>() };
    let meter = &shared.meter;
    // For a new block, Lua passes the type of the object in place of the old size.
    let is_new = block.is_null();
    let held = if is_new { 0 } else { old_size };
    if new_size > held {
        let is_string = is_new && old_size == ffi::LUA_TSTRING as usize;
        // A refusal while Rust is running would unwind through Rust frames.
        let may_refuse = !shared.context.get().is_null() && is_refusable(is_new, new_size);
        match meter.grow(new_size - held, is_string, may_refuse) {
            Growth::Granted => {}
            Growth::Overdrawn => shared.interrupt(),
            Growth::Refused => {
                shared.kill(meter.memory_reason());
                return ptr::null_mut();
            }
        }
    }
    let (inner, inner_state) = shared.inner_allocator;
    // SAFETY: these are Lua's own arguments, passed on to the allocator that made every block.
    let new_block = unsafe { inner(inner_state, block, old_size, new_size) };
    if !new_block.is_null() || new_size == 0 {
        meter.used.set(meter.used.get() - held + new_size);
    }
    if is_new && matches!(old_size as c_int, ffi::LUA_TTABLE | ffi::LUA_TFUNCTION) {
        shared.births.note(new_block.addr());
    }
    new_block
}

/// Whether it is safe to refuse a request that Lua makes while a script runs.
fn is_refusable(is_new: bool, size: usize) -> bool {
    match is_new {
        // `lua_resume` makes its own short error messages before it has protected the call, so a
        // refusal of one would jump over the Rust frames that called it.
        true => size > LARGEST_MESSAGE,
        // A stack cannot be read while it moves, so the fault could not say which line asked.
        false => size > LARGEST_STACK,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_messages_of_lua_resume_are_never_refused() {
        const STRING_HEADER: usize = 24;
        for message in ["C stack overflow", "cannot resume non-suspended coroutine"] {
            assert!(!is_refusable(true, STRING_HEADER + message.len() + 1));
        }
        assert!(is_refusable(true, 1024));
    }
}
