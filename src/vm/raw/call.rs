//! Calls from Rust into Lua.

use std::ffi::c_int;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use mlua::ffi::{self, lua_State};

use super::stack::Mark;
use super::{Native, Shared, Stack, trace};
use crate::vm::{Context, Key, Push, Raise, SlotRange, Table, Value, Values, fail};
use crate::{Fault, FaultKind};

/// How much native stack nested calls may take, so that a 1 MiB thread survives them.
const NATIVE_STACK: usize = 384 << 10;
/// How many hooks, listeners and tasks may be running inside each other.
const MAX_DEPTH: u32 = 32;

/// The stack slots that Rust code may use without asking.
pub(super) const WORKING_SLOTS: usize = 256;

/// Where the value of a [`Raise::Thrown`] waits.
pub(super) static THROWN: Key = Key("thrown");

/// A stack frame together with the host's state. Calling Lua takes `&mut Cx`, so no borrow of that
/// state can be alive while a script runs.
pub(crate) struct Cx<'a, C> {
    pub stack: Stack<'a>,
    pub rt: &'a mut C,
}

impl<'a, C> Deref for Cx<'a, C> {
    type Target = Stack<'a>;

    fn deref(&self) -> &Stack<'a> {
        &self.stack
    }
}

impl<C> DerefMut for Cx<'_, C> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stack
    }
}

#[inline(always)]
pub(super) fn stack_address() -> usize {
    let marker = 0u8;
    ptr::from_ref(&marker).addr()
}

impl Shared {
    #[inline(always)]
    pub(super) fn native_stack_is_spent(&self) -> bool {
        self.stack_base.get().abs_diff(stack_address()) > NATIVE_STACK
    }
}

impl<C: Context> Cx<'_, C> {
    /// Runs `body`, then drops the values that it made.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.mark();
        let result = body(self);
        self.cut(mark);
        result
    }

    /// Checks that Lua may run now.
    #[inline(always)]
    pub(super) fn admit_call(&self) -> Result<(), Raise> {
        self.shared.check_limits()?;
        if self.shared.native_stack_is_spent() {
            fail!("C stack overflow");
        }
        Ok(())
    }

    /// Marks Lua as running for the length of `run`, which must catch whatever Lua raises.
    #[inline(always)]
    pub(super) fn call_into_lua<R>(&mut self, run: impl FnOnce() -> R) -> R {
        let shared = self.stack.shared;
        shared.context.set(ptr::from_mut(self.rt).cast());
        let status = run();
        shared.context.set(ptr::null_mut());
        status
    }

    /// Lets the game use its `mlua::Lua`, if it has one, with our functions in working order.
    pub fn with_games_lua(
        &mut self,
        body: impl FnOnce(&mlua::Lua) -> mlua::Result<()>,
    ) -> Result<(), Raise> {
        let Some(lua) = self.shared.extended.as_ref().and_then(mlua::WeakLua::try_upgrade) else {
            return Ok(());
        };
        // mlua protects each of its calls into Lua.
        match self.call_into_lua(|| catch_unwind(AssertUnwindSafe(|| body(&lua)))) {
            Ok(result) => result.map_err(|error| error.to_string().into()),
            Err(payload) => Err(trace::panic_message(&*payload).into()),
        }
    }

    /// A protected call, whose results stay on the stack.
    #[inline]
    pub fn call(&mut self, function: impl Push, args: impl Values) -> Result<SlotRange, Raise> {
        self.admit_call()?;
        let (state, handler) = (self.state, self.top() + 1);
        let pushed = self.push_all(&(Native(trace::record_error), function, args))?;
        // SAFETY: the handler, the function and its arguments were just pushed.
        let status = self.call_into_lua(|| unsafe {
            ffi::lua_pcall(state, pushed - 2, ffi::LUA_MULTRET, handler)
        });
        if status != ffi::LUA_OK {
            return Err(self.caught(status, Mark(handler - 1)));
        }
        self.shared.check_limits()?;
        let results = SlotRange { first: handler + 1, len: self.top() - handler };
        // A script can return enough values to leave the caller no stack space.
        if results.len() > 8 {
            self.reserve(WORKING_SLOTS).inspect_err(|_| self.cut(Mark(handler - 1)))?;
        }
        Ok(results)
    }

    /// A protected call that gives its first result.
    pub fn eval(&mut self, function: impl Push, args: impl Values) -> Result<Value, Raise> {
        let results = self.call(function, args)?;
        Ok(self.nth(results, 0))
    }

    /// Takes the error value on top of the stack.
    #[cold]
    pub(super) fn caught(&mut self, status: c_int, before: Mark) -> Raise {
        self.shared.reraised.set(false);
        let recorded = self.shared.error.take().filter(|_| status == ffi::LUA_ERRRUN);
        // SAFETY: Rust is running, this is the current thread, and the error value is on top.
        let fault = recorded.unwrap_or_else(|| unsafe {
            let error = self.mark();
            let text = trace::error_text(self.state);
            self.cut(error);
            trace::fault_here(self.state, (FaultKind::Runtime, text))
        });
        let raise = self.rethrow(self.peek(), fault);
        self.cut(before);
        raise
    }

    /// An error whose value is `message` with no place in front, as Lua raises inside a C function.
    pub fn throw(&self, message: &str) -> Raise {
        self.rethrow(self.load(message), self.fault_from(message.into()))
    }

    pub(super) fn rethrow(&self, error: Value, fault: Box<Fault>) -> Raise {
        if self.is_killed() {
            return Raise::Killed;
        }
        self.set(self.registry(), &THROWN, error);
        Raise::Thrown(fault)
    }

    /// Runs `body` under one owner's limits, and reports any failure as a fault.
    ///
    /// With `own_budget`, `body` gets a budget of its own, and a kill goes no further than `body`,
    /// unless the whole chain of calls has run out. The outermost call always has its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with_budget<R>(
        &mut self,
        own_budget: bool,
        body: impl FnOnce(&mut Self) -> Result<R, Raise>,
    ) -> Result<R, Box<Fault>> {
        let shared = self.stack.shared;
        let meter = &shared.meter;
        let depth = shared.depth.get();
        let mut set_aside = None;
        if depth == 0 {
            // The host's own work between calls may have met the memory limit.
            if shared.killed.get() {
                shared.revive();
            } else if shared.has_uncounted_code.get() {
                shared.reset_hook();
            }
            shared.memory.collections.set(0);
            if !meter.begin() {
                shared.alert.set(true);
            }
        } else if let Err(raise) = self.admit_nested(depth) {
            return Err(self.fault_from(raise));
        } else if own_budget {
            set_aside = Some(meter.push_budget());
        }

        shared.depth.set(depth + 1);
        let result = match body(self) {
            Ok(value) => shared.check_limits().map(|()| value),
            Err(raise) => Err(self.spell_out(raise)),
        };
        shared.depth.set(depth);

        let result = result.map_err(|raise| self.fault_from(raise));
        if shared.killed.get() && (depth == 0 || (own_budget && !meter.chain_is_spent())) {
            shared.revive();
        }
        match set_aside {
            Some(budget) => meter.pop_budget(budget),
            None if depth == 0 => meter.end(),
            None => {}
        }
        result
    }

    /// Gives the call that is running the instructions that are left of the tick's.
    pub fn widen_budget(&self) {
        self.stack.shared.meter.widen();
    }

    /// Runs the host's own work on a VM's data, between calls. No script pays for it, and no memory
    /// limit applies. `body` must not call a script.
    pub fn without_limits<R>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<R, Raise>,
    ) -> Result<R, Box<Fault>> {
        let Shared { meter, memory, .. } = self.stack.shared;
        let (usage, limit) = (meter.tick_usage(), memory.limit.get());
        let result = self.with_budget(true, |cx| {
            meter.suspend_limits(memory.used());
            memory.limit.set(usize::MAX);
            body(cx)
        });
        meter.set_tick_usage(usage);
        memory.limit.set(limit);
        result
    }

    /// Takes the fault's message from the error's `__tostring`, while the budget still applies.
    #[cold]
    fn spell_out(&mut self, mut raise: Raise) -> Raise {
        if let Raise::Thrown(fault) = &mut raise {
            self.scope(|cx| {
                let error = cx.get(cx.registry(), &THROWN);
                let describe = error
                    .table()
                    .and_then(|error| cx.get(cx.metatable(error)?, "__tostring").function());
                let text = describe.and_then(|describe| cx.eval(describe, error).ok());
                if let Some(text) = text.and_then(|text| cx.bytes(text)) {
                    fault.message = trace::excerpt(text);
                }
                cx.set(cx.registry(), &THROWN, false);
            });
        }
        raise
    }

    fn admit_nested(&self, depth: u32) -> Result<(), Raise> {
        if depth >= MAX_DEPTH || self.shared.native_stack_is_spent() {
            fail!(
                "hooks and listeners are nested {depth} deep; does one create or trigger itself without end?"
            );
        }
        // The caller pays for the dispatch, so that a loop of tiny calls ends too.
        self.charge(crate::vm::meter::CALL_COST)
    }

    /// The fault that reports `raise`.
    #[cold]
    pub fn fault_from(&self, raise: Raise) -> Box<Fault> {
        if let Some(cause) = self.shared.kill_fault.take() {
            self.shared.kill_fault.set(Some(cause.clone()));
            return cause;
        }
        let message = match raise {
            Raise::Fault(fault) | Raise::Thrown(fault) => return fault,
            Raise::Message(message) => trace::excerpt(message.as_bytes()),
            Raise::Killed => "the call was ended".into(),
        };
        // SAFETY: this is the running thread.
        unsafe { trace::fault_here(self.state, (FaultKind::Runtime, message)) }
    }
}

/// A C function that applies `$operation` to its arguments and returns the value on top.
macro_rules! operator {
    (|$state:ident| $operation:expr) => {{
        unsafe extern "C-unwind" fn operator($state: *mut lua_State) -> c_int {
            // SAFETY: its one caller passes the arguments that it uses, and this frame owns nothing.
            unsafe { $operation };
            1
        }
        Native(operator)
    }};
}

/// Lua's operators, with their metamethods. Each runs in a bare C frame, in a protected call.
impl<C: Context> Cx<'_, C> {
    /// `value[key]`.
    pub fn index(&mut self, value: impl Into<Value>, key: impl Push) -> Result<Value, Raise> {
        let (value, key) = (value.into(), self.load(key));
        if let Some(table) = value.table() {
            let found = self.get(table, key);
            if !found.is_nil() || self.metatable(table).is_none() {
                return Ok(found);
            }
        }
        self.eval(operator!(|state| ffi::lua_gettable(state, 1)), (value, key))
    }

    /// `value[key] = new`.
    pub fn assign(
        &mut self,
        value: impl Into<Value>,
        key: impl Push,
        new: impl Push,
    ) -> Result<(), Raise> {
        self.call(operator!(|state| ffi::lua_settable(state, 1)), (value.into(), key, new))
            .map(drop)
    }

    /// `#value`.
    pub fn length(&mut self, value: Value) -> Result<Value, Raise> {
        self.eval(operator!(|state| ffi::lua_len(state, 1)), value)
    }

    /// Whether the table has this key, or has had it since it was last resized.
    pub fn knows_key(&mut self, table: Table, key: Value) -> bool {
        let next = operator!(|state| ffi::lua_next(state, 1));
        self.is_table(table) && self.scope(|cx| cx.call(next, (table, key)).is_ok())
    }

    /// `a < b`.
    pub fn less_than(&mut self, a: Value, b: Value) -> Result<bool, Raise> {
        let less_than = operator!(|state| ffi::lua_pushboolean(
            state,
            ffi::lua_compare(state, 1, 2, ffi::LUA_OPLT)
        ));
        self.scope(|cx| cx.eval(less_than, (a, b)).map(Value::is_truthy))
    }

    /// `a == b`.
    pub fn equals(&mut self, a: Value, b: Value) -> Result<bool, Raise> {
        let equals = operator!(|state| ffi::lua_pushboolean(
            state,
            ffi::lua_compare(state, 1, 2, ffi::LUA_OPEQ)
        ));
        self.scope(|cx| cx.eval(equals, (a, b)).map(Value::is_truthy))
    }
}
