//! Where a running script meets its limits: the refill of its fuel, and the hook.
//!
//! The hook is normally off. It is set to stop Lua before its next instruction, after an allocation
//! that passed a limit or while a kill unwinds. It also counts for code that has no checks of its own.

use std::any::TypeId;
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::{mem, ptr};

use mlua::ffi::{self, lua_State};

use super::heap::Heap;
use super::layout::ShortKey;
use super::{chunk, trace};
use crate::Fault;
use crate::vm::Raise;
use crate::vm::memory::Memory;
use crate::vm::meter::{KillReason, Meter};

/// Instructions between two firings of the hook, while it counts.
const HOOK_PERIOD: c_int = 100;

/// The instructions that a VM may run before its limits are looked at.
pub(in crate::vm) struct Fuel {
    /// In the upvalue that all checks share, once the VM has one, and in `spare` until then.
    place: Cell<*mut i64>,
    _spare: Box<Cell<i64>>,
}

impl Default for Fuel {
    fn default() -> Self {
        let spare = Box::new(Cell::new(0));
        Self { place: Cell::new(spare.as_ptr()), _spare: spare }
    }
}

impl Fuel {
    /// # Safety
    ///
    /// `place` lasts as long as the VM.
    pub(super) unsafe fn move_to(&self, place: *mut i64) {
        let fuel = self.get();
        self.place.set(place);
        self.set(fuel);
    }

    #[inline(always)]
    pub fn get(&self) -> i64 {
        // SAFETY: the place is alive, and nothing holds a reference to it.
        unsafe { self.place.get().read() }
    }

    #[inline(always)]
    pub fn set(&self, fuel: i64) {
        // SAFETY: as in `get`.
        unsafe { self.place.get().write(fuel) }
    }
}

/// What every thread of one VM can reach through its extra space. It outlives the Lua state.
#[repr(C)]
pub(super) struct Shared {
    /// Something must be looked at before Lua goes on.
    pub alert: Cell<bool>,
    pub killed: Cell<bool>,
    /// The VM has Lua code without checks, which the hook must count for.
    pub has_uncounted_code: Cell<bool>,
    /// How many owners' calls are in progress.
    pub depth: Cell<u32>,
    pub context: Cell<*mut ()>,
    pub context_type: Cell<TypeId>,
    /// An address on the native stack where the VM was entered.
    pub stack_base: Cell<usize>,
    /// Present when the game has seen this VM, and so may have added functions to it.
    pub extended: Option<mlua::WeakLua>,
    /// The names of the context's fields, and of its function.
    pub keys: [Cell<ShortKey>; 6],
    pub meter: Meter,
    pub memory: Memory,
    pub heap: UnsafeCell<Heap>,
    pub main: Cell<*mut lua_State>,
    /// The thread that is running, and the one that is running as a task, if any.
    pub running: Cell<*mut lua_State>,
    pub task: Cell<*mut lua_State>,
    /// Whether the functions that Lua is making come from one of our chunks.
    pub is_loading: Cell<bool>,
    pub kill_fault: Cell<Option<Box<Fault>>>,
    /// The report of the error that is unwinding now.
    pub error: Cell<Option<Box<Fault>>>,
    /// That error is an old one raised again, whose first report is the better one.
    pub reraised: Cell<bool>,
    /// Whether a `Vm` has it. A checkpoint may make another only when none does.
    pub is_held: AtomicBool,
}

// SAFETY: it is touched only by the thread that is inside the VM (rule 5).
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    pub fn new(meter: Meter, memory: Memory, heap: Heap, extended: Option<mlua::WeakLua>) -> Self {
        Self {
            alert: false.into(),
            killed: false.into(),
            has_uncounted_code: false.into(),
            depth: 0.into(),
            context: ptr::null_mut::<()>().into(),
            context_type: TypeId::of::<()>().into(),
            stack_base: 0.into(),
            extended,
            keys: [ShortKey::NONE; 6].map(Cell::new),
            meter,
            memory,
            heap: heap.into(),
            main: Cell::new(ptr::null_mut()),
            running: Cell::new(ptr::null_mut()),
            task: Cell::new(ptr::null_mut()),
            is_loading: false.into(),
            kill_fault: None.into(),
            error: None.into(),
            reraised: false.into(),
            is_held: true.into(),
        }
    }

    /// # Safety
    ///
    /// `state` is a live thread of a `Vm`, and the reference is not kept past that VM's end.
    #[inline(always)]
    pub unsafe fn of<'a>(state: *mut lua_State) -> &'a Self {
        // SAFETY: the VM wrote the pointer when it was made, and Lua copies it into each new thread.
        unsafe { &**ffi::lua_getextraspace(state).cast::<*const Self>() }
    }

    /// The flags that can stay set from one call to the next.
    pub fn lasting_flags(&self) -> [&Cell<bool>; 3] {
        [&self.alert, &self.killed, &self.has_uncounted_code]
    }

    /// Turns the running thread's hook off, or has it count afresh if it must.
    pub fn reset_hook(&self) {
        let counts = self.has_uncounted_code.get() && self.meter.is_counting();
        let mask = if counts { ffi::LUA_MASKCOUNT } else { 0 };
        // Never 1, which marks a thread that was killed.
        let period = HOOK_PERIOD.min(self.meter.slice.get() as c_int).max(2);
        // SAFETY: `running` is always a live thread.
        unsafe { ffi::lua_sethook(self.running.get(), Some(hook), mask, period) }
    }

    /// Has [`Self::check_limits`] run before the next instruction of the running thread.
    pub fn interrupt(&self) {
        self.alert.set(true);
        // SAFETY: `running` is a live thread, and Lua lets the hook be set at any moment.
        unsafe { ffi::lua_sethook(self.running.get(), Some(hook), ffi::LUA_MASKCOUNT, 1) }
    }

    /// Ends the current call. The first reason stands.
    #[cold]
    pub fn kill(&self, reason: KillReason) -> Raise {
        if !self.killed.replace(true) {
            // SAFETY: `running` is a live thread, and no caller is in the middle of moving its stack.
            self.kill_fault.set(Some(unsafe { trace::fault_here(self.running.get(), reason) }));
        }
        self.interrupt();
        Raise::Killed
    }

    /// Ends a kill, once the call that it was meant for has ended.
    #[cold]
    pub fn revive(&self) {
        self.killed.set(false);
        self.alert.set(false);
        self.kill_fault.set(None);
        self.memory.is_overdrawn.set(false);
        self.reset_hook();
    }

    #[inline(always)]
    pub fn charge(&self, instructions: u64) -> Result<(), Raise> {
        if self.meter.spend(instructions) { Ok(()) } else { self.refill() }
    }

    #[inline(never)]
    fn refill(&self) -> Result<(), Raise> {
        self.meter.refill().map_or(Ok(()), |reason| Err(self.kill(reason)))
    }

    /// Deals with whatever raised the alert. Call it while Rust is running.
    #[inline(always)]
    pub fn check_limits(&self) -> Result<(), Raise> {
        if self.alert.get() { self.handle_alert() } else { Ok(()) }
    }

    #[cold]
    fn handle_alert(&self) -> Result<(), Raise> {
        if self.killed.get() {
            self.interrupt();
            return Err(Raise::Killed);
        }
        // SAFETY: a collection never raises; errors in finalisers become warnings.
        let collect = || _ = unsafe { ffi::lua_gc(self.running.get(), ffi::LUA_GCCOLLECT) };
        if let Some(reason) = self.memory.check(&self.meter.limits, collect) {
            return Err(self.kill(reason));
        }
        self.alert.set(false);
        self.charge(0)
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

/// Runs `check` as Rust, and raises the kill if it fails.
///
/// # Safety
///
/// Lua has just called a C function or a hook on `state`, whose frames own nothing.
#[inline(always)]
unsafe fn guard(state: *mut lua_State, check: impl FnOnce(&Shared) -> Result<(), Raise> + Copy) {
    // SAFETY: the caller's promise. Lua gives both free slots, and nothing that needs `Drop` is alive
    // when this raises.
    unsafe {
        let shared = Shared::of(state);
        let context = shared.context.replace(ptr::null_mut());
        if context.is_null() {
            // The game is running its own code in this VM, outside any call of ours.
            return;
        }
        let running = shared.running.replace(state);
        let must_die = shared.check_limits().and_then(|()| check(shared)).is_err();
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

/// What a check calls when the fuel is used up.
pub(super) unsafe extern "C-unwind" fn refill(state: *mut lua_State) -> c_int {
    // SAFETY: this frame owns nothing.
    unsafe { guard(state, Shared::refill) };
    0
}

unsafe extern "C-unwind" fn hook(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: the hook is set only on a `Vm`'s threads, and Lua calls it inside a Lua function, with
    // free slots. `lua_Debug` is plain data.
    unsafe {
        guard(state, |shared| {
            let count = ffi::lua_gethookcount(state);
            if count == 1 {
                shared.reset_hook();
                return Ok(());
            }
            let mut info: ffi::lua_Debug = mem::zeroed();
            ffi::lua_getstack(state, 0, &mut info);
            ffi::lua_getinfo(state, c"fu".as_ptr(), &mut info);
            let has_checks = chunk::has_checks(state, -1, info.nups.into());
            ffi::lua_pop(state, 1);
            if has_checks { Ok(()) } else { shared.charge(count as u64) }
        });
    }
}
