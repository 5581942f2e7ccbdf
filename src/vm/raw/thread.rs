//! Lua threads, for scripts' coroutines and for tasks.

use std::ffi::c_int;
use std::{mem, ptr};

use mlua::ffi::{self, lua_State};

use super::call::WORKING_SLOTS;
use super::{Cx, Stack, trace};
use crate::FaultKind;

use crate::vm::value::Slot;
use crate::vm::{Context, Function, Push, Raise, SlotRange, Thread, Value, Values, fail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ThreadStatus {
    Running,
    Suspended,
    /// It has resumed another thread.
    Normal,
    Dead,
}

/// How a resumed thread gave control back, and with which values.
pub(crate) enum Resumed {
    Yielded(SlotRange),
    Finished(SlotRange),
}

impl Stack<'_> {
    pub(super) fn thread_state(&self, thread: Thread) -> Option<*mut lua_State> {
        // SAFETY: it gives null for anything but a thread, which its slot then keeps alive.
        Some(unsafe { ffi::lua_tothread(self.state, thread.0.0) }).filter(|state| !state.is_null())
    }

    /// A thread that will run `body`.
    pub fn new_thread(&self, body: Function) -> Result<Thread, Raise> {
        const COST: u64 = 100;
        self.charge(COST)?;
        self.ensure_stack();
        // SAFETY: stack space was just reserved, and a new thread has free slots.
        unsafe {
            let thread = ffi::lua_newthread(self.state);
            self.push_operand(body.operand());
            ffi::lua_xmove(self.state, thread, 1);
        }
        Ok(Thread(Slot(self.top())))
    }

    pub fn thread_status(&self, thread: Thread) -> ThreadStatus {
        let Some(state) = self.thread_state(thread) else {
            return ThreadStatus::Dead;
        };
        // SAFETY: the thread is live, and these only read it.
        unsafe {
            match ffi::lua_status(state) {
                _ if state == self.state => ThreadStatus::Running,
                ffi::LUA_YIELD => ThreadStatus::Suspended,
                // While it waits for a task, the main thread has no frames, only the host's values.
                ffi::LUA_OK if self.is_main(state) => ThreadStatus::Normal,
                ffi::LUA_OK if ffi::lua_getstack(state, 0, &mut mem::zeroed()) != 0 => {
                    ThreadStatus::Normal
                }
                ffi::LUA_OK if ffi::lua_gettop(state) > 0 => ThreadStatus::Suspended,
                _ => ThreadStatus::Dead,
            }
        }
    }

    fn is_main(&self, state: *mut lua_State) -> bool {
        state == self.shared.main.get()
    }

    pub fn main_thread(&self) -> Thread {
        let main = self.get(self.registry(), ffi::LUA_RIDX_MAINTHREAD);
        let Value::Thread(main) = main else {
            unreachable!("Lua keeps its main thread in the registry");
        };
        main
    }

    /// The script's own coroutine that is running, if one is. A task's thread is not the script's.
    pub fn running_coroutine(&self) -> Option<Thread> {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        let is_main = unsafe { ffi::lua_pushthread(self.state) == 1 };
        (!is_main && !self.is_in_task()).then(|| Thread(Slot(self.top())))
    }

    /// Whether the caller runs directly on a task's thread.
    pub fn is_in_task(&self) -> bool {
        self.shared.task.get() == self.state
    }

    /// Whether `thread`, or else the running one, could be suspended now.
    pub fn is_yieldable(&self, thread: Option<Thread>) -> bool {
        let state = thread.map_or(Some(self.state), |thread| self.thread_state(thread));
        // SAFETY: the thread is live.
        state.is_some_and(|state| unsafe { ffi::lua_isyieldable(state) != 0 })
    }
}

impl<C: Context> Cx<'_, C> {
    /// Runs a suspended thread until it yields or ends.
    pub fn resume(
        &mut self,
        thread: Thread,
        args: impl Values,
        as_task: bool,
    ) -> Result<Resumed, Raise> {
        self.admit_call()?;
        let state = match (self.thread_status(thread), self.thread_state(thread)) {
            (ThreadStatus::Suspended, Some(state)) => state,
            (ThreadStatus::Dead, _) => fail!("cannot resume dead coroutine"),
            _ => fail!("cannot resume non-suspended coroutine"),
        };
        let (caller, first) = (self.state, self.top() + 1);
        let count = self.push_all(&args)?;
        let mut results = 0;
        // SAFETY: the thread is suspended, its stack space is checked, and resuming is protected.
        let status = unsafe {
            if ffi::lua_checkstack(state, count) == 0 {
                fail!("too many arguments to resume");
            }
            ffi::lua_xmove(caller, state, count);
            self.run_on(state, as_task, || ffi::lua_resume(state, caller, count, &mut results))
        };
        if status != ffi::LUA_OK && status != ffi::LUA_YIELD {
            // SAFETY: the thread has just failed.
            return Err(unsafe { self.thread_failure(state) });
        }
        // SAFETY: the thread has `results` values on top, which move only if they fit.
        unsafe {
            if self.reserve(results as usize + if results > 8 { WORKING_SLOTS } else { 1 }).is_err()
            {
                ffi::lua_pop(state, results);
                fail!("too many results to resume");
            }
            ffi::lua_xmove(state, caller, results);
        }
        self.shared.check_limits()?;
        let values = SlotRange { first, len: results };
        Ok(match status {
            ffi::LUA_YIELD => Resumed::Yielded(values),
            _ => Resumed::Finished(values),
        })
    }

    /// Closes the pending variables of a suspended or dead thread, and gives its error, if any.
    pub fn close_thread(&mut self, thread: Thread) -> Result<(), Raise> {
        self.admit_call()?;
        let state = match (self.thread_status(thread), self.thread_state(thread)) {
            (ThreadStatus::Running, _) => fail!("cannot close a running coroutine"),
            (ThreadStatus::Normal, _) | (_, None) => fail!("cannot close a normal coroutine"),
            (_, Some(state)) => state,
        };
        let caller = self.state;
        // SAFETY: the thread is not running, and closing is protected.
        unsafe {
            // A thread that the hook killed has its hooks off for good, so it must run nothing.
            if ffi::lua_status(state) > ffi::LUA_YIELD && ffi::lua_gethookcount(state) == 1 {
                fail!("cannot close a coroutine that a limit ended");
            }
            if self.run_on(state, false, || ffi::lua_closethread(state, caller)) != ffi::LUA_OK {
                return Err(self.thread_failure(state));
            }
        }
        self.shared.check_limits()
    }

    pub(super) fn run_on(
        &mut self,
        state: *mut lua_State,
        as_task: bool,
        run: impl FnOnce() -> c_int,
    ) -> c_int {
        let shared = self.stack.shared;
        let running = shared.running.replace(state);
        let task = shared.task.replace(if as_task { state } else { ptr::null_mut() });
        // SAFETY: the thread is live.
        if shared.has_uncounted_code.get() && unsafe { ffi::lua_gethookmask(state) } == 0 {
            shared.reset_hook();
        }
        let status = self.call_into_lua(run);
        // Only a thread that was killed may keep the hook that marks it so.
        // SAFETY: the thread is live.
        if !shared.killed.get() && unsafe { ffi::lua_gethookcount(state) } == 1 {
            shared.reset_hook();
        }
        shared.running.set(running);
        shared.task.set(task);
        status
    }

    /// # Safety
    ///
    /// `state` is a live thread with an error value on top.
    #[cold]
    unsafe fn thread_failure(&mut self, state: *mut lua_State) -> Raise {
        self.ensure_stack();
        let reraised = self.shared.reraised.replace(false);
        let report = self.shared.error.take().filter(|_| reraised);
        // SAFETY: the caller's promise, and the space reserved. A failed thread keeps its frames.
        unsafe {
            ffi::lua_xmove(state, self.state, 1);
            let error = self.peek();
            let reason = (FaultKind::Runtime, trace::error_text(self.state));
            // One that failed before it ran any Lua has no place of its own.
            let fault = report.unwrap_or_else(|| trace::fault_here(state, reason.clone()));
            self.rethrow(
                error,
                if fault.line.is_some() { fault } else { trace::fault_here(self.state, reason) },
            )
        }
    }

    /// Puts the caller's place in front of a thrown string, as `coroutine.wrap` does.
    pub fn with_caller_place(&self, raise: Raise) -> Raise {
        let error = self.get(self.registry(), &super::call::THROWN);
        if matches!((&raise, error), (Raise::Thrown(_), Value::Str(_))) {
            self.ensure_stack();
            // SAFETY: stack space was just reserved, and joining two strings runs no metamethod.
            unsafe {
                ffi::luaL_where(self.state, 1);
                self.push_operand(error.operand());
                ffi::lua_concat(self.state, 2);
            }
            self.set(self.registry(), &super::call::THROWN, self.peek());
        }
        raise
    }

    /// The value that a script would catch for `raise`. A kill cannot be caught.
    pub fn error_value(&self, raise: Raise) -> Result<Value, Raise> {
        match raise {
            Raise::Message(message) => Ok(self.load(message)),
            Raise::Fault(fault) => Ok(self.load(fault.to_string())),
            Raise::Thrown(_) => Ok(self.get(self.registry(), &super::call::THROWN)),
            Raise::Killed => Err(Raise::Killed),
        }
    }
}
