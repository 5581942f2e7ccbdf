//! Operations on one stack frame that run no Lua code, and so cannot fail.

use std::ffi::c_int;
use std::{ptr, slice};

use mlua::ffi::{self, lua_State};

use super::Shared;
use crate::vm::births::Births;
use crate::vm::value::{Operand, Slot, Visitor};
use crate::vm::{Function, Push, Raise, RegistryRef, SlotRange, Table, Thread, Value, Values};
use crate::{Fault, FaultKind};

/// The stack frame of a native function, or of the host at the bottom of a VM.
///
/// Methods that take `&self` only add to the stack, so bytes borrowed from it stay valid.
pub(crate) struct Stack<'a> {
    pub(super) state: *mut lua_State,
    pub(super) shared: &'a Shared,
    /// The slots up to here, a native function's arguments, are never cut off.
    pub(super) base: c_int,
    /// Whether the names of the context's fields lie in the first slots.
    pub(super) has_keys: bool,
}

/// A height of the stack, to cut it back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark(pub(super) c_int);

impl<'a> Stack<'a> {
    /// # Safety
    ///
    /// `state` is the running thread of a `Vm`, and this is used only while Rust is running.
    #[inline(always)]
    pub(super) unsafe fn new(state: *mut lua_State) -> Self {
        // SAFETY: the caller's promise.
        let (shared, base) = unsafe { (Shared::of(state), ffi::lua_gettop(state)) };
        Self { state, shared, base, has_keys: false }
    }

    #[inline(always)]
    pub(super) fn top(&self) -> c_int {
        // SAFETY: the state is live.
        unsafe { ffi::lua_gettop(self.state) }
    }

    /// Reserves stack space for `slots` more values. Code whose use of the stack a script controls
    /// calls this first.
    #[inline]
    pub fn reserve(&self, slots: usize) -> Result<(), Raise> {
        // SAFETY: `lua_checkstack` reports failure and never raises.
        match c_int::try_from(slots).map(|slots| unsafe { ffi::lua_checkstack(self.state, slots) })
        {
            Ok(1) => Ok(()),
            _ => Err("stack overflow".into()),
        }
    }

    /// Reserves stack space for the temporaries of one operation.
    #[inline(always)]
    pub(super) fn ensure_stack(&self) {
        if self.reserve(6).is_err() {
            // Only a native function within a few slots of Lua's million gets here, and the
            // trampoline reports this as a fault.
            std::panic::resume_unwind(Box::new("stack overflow"));
        }
    }

    /// # Safety
    ///
    /// The stack has space for one value.
    #[inline(always)]
    pub(super) unsafe fn push_operand(&self, operand: Operand<'_>) {
        let state = self.state;
        // SAFETY: the caller's promise and rules 2 and 4.
        unsafe {
            match operand {
                Operand::Nil => ffi::lua_pushnil(state),
                Operand::Bool(flag) => ffi::lua_pushboolean(state, flag.into()),
                Operand::Int(number) => ffi::lua_pushinteger(state, number),
                Operand::Float(number) => ffi::lua_pushnumber(state, number),
                Operand::Bytes(bytes) => {
                    ffi::lua_pushlstring(state, bytes.as_ptr().cast(), bytes.len());
                }
                Operand::Slot(slot) => ffi::lua_pushvalue(state, slot.0),
                Operand::RegistryRef(handle) => {
                    ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, handle.into());
                }
                Operand::Key(key) => {
                    ffi::lua_pushlightuserdata(state, ptr::from_ref(key).cast_mut().cast());
                }
                Operand::Native(native) => ffi::lua_pushcclosure(state, native.0, 0),
            }
        }
    }

    /// Pushes `values`, with space for two more after them.
    #[inline(always)]
    pub(super) fn push_all(&self, values: &impl Values) -> Result<c_int, Raise> {
        self.reserve(values.count() + 2)?;
        values.each(&mut Pusher(self));
        Ok(values.count() as c_int)
    }

    #[inline(always)]
    pub(super) fn type_at(&self, index: c_int) -> c_int {
        // SAFETY: rule 4.
        unsafe { ffi::lua_type(self.state, index) }
    }

    #[inline(always)]
    pub(super) fn value_at(&self, index: c_int) -> Value {
        let (state, slot) = (self.state, Slot(index));
        // SAFETY: each conversion follows a check of the type.
        unsafe {
            match self.type_at(index) {
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, index) != 0 => {
                    Value::Int(ffi::lua_tointeger(state, index))
                }
                ffi::LUA_TNUMBER => Value::Float(ffi::lua_tonumber(state, index)),
                ffi::LUA_TBOOLEAN => Value::Bool(ffi::lua_toboolean(state, index) != 0),
                ffi::LUA_TSTRING => Value::Str(slot),
                ffi::LUA_TTABLE => Value::Table(Table(slot)),
                ffi::LUA_TFUNCTION => Value::Function(Function(slot)),
                ffi::LUA_TUSERDATA | ffi::LUA_TLIGHTUSERDATA => Value::Userdata(slot),
                ffi::LUA_TTHREAD => Value::Thread(Thread(slot)),
                _ => Value::Nil,
            }
        }
    }

    pub(super) fn peek(&self) -> Value {
        self.value_at(self.top())
    }

    /// Reads the value that was just pushed. A scalar needs no slot, so it is popped.
    #[inline]
    pub(super) fn claim(&self) -> Value {
        let value = self.peek();
        if !matches!(value.operand(), Operand::Slot(_)) {
            // SAFETY: the caller pushed this value, and nothing borrows from a scalar.
            unsafe { ffi::lua_pop(self.state, 1) };
        }
        value
    }

    /// Puts a value on the stack.
    #[inline]
    pub fn load(&self, value: impl Push) -> Value {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { self.push_operand(value.operand()) };
        self.claim()
    }

    /// Puts the table that `handle` holds on the stack.
    #[inline]
    pub fn load_table(&self, handle: &RegistryRef) -> Table {
        self.ensure_stack();
        // SAFETY: stack space was just reserved. If it is not a table, rule 4 applies.
        unsafe { self.push_operand(handle.operand()) };
        Table(Slot(self.top()))
    }

    /// The arguments of the running native function.
    #[inline]
    pub fn args(&self) -> SlotRange {
        SlotRange { first: 1, len: self.base }
    }

    /// The value at `position` in the range, counted from 0; nil past its end.
    #[inline]
    pub fn nth(&self, run: SlotRange, position: usize) -> Value {
        match position < run.len() {
            true => self.value_at(run.first + position as c_int),
            false => Value::Nil,
        }
    }

    /// The argument at `position`, counted from 0.
    #[inline]
    pub fn arg(&self, position: usize) -> Value {
        self.nth(self.args(), position)
    }

    /// The argument at `position`, if it is a number.
    #[inline(always)]
    pub fn arg_number(&self, position: usize) -> Option<f64> {
        let index = position as c_int + 1;
        // SAFETY: the type is checked first.
        (index <= self.base && self.type_at(index) == ffi::LUA_TNUMBER)
            .then(|| unsafe { ffi::lua_tonumber(self.state, index) })
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.top())
    }

    /// Drops every value made since `mark`.
    #[inline]
    pub fn cut(&mut self, mark: Mark) {
        // SAFETY: it only lowers the top, and Rust frames have no to-be-closed slots.
        unsafe { ffi::lua_settop(self.state, mark.0.max(self.base).min(self.top())) }
    }

    /// Drops every value made in this frame.
    #[inline]
    pub fn clear(&mut self) {
        // SAFETY: the top is never below the base, and Rust frames have no to-be-closed slots.
        unsafe { ffi::lua_settop(self.state, self.base) }
    }

    /// The bytes of a string.
    #[inline]
    pub fn bytes(&self, value: Value) -> Option<&[u8]> {
        // SAFETY: cutting the stack takes `&mut self`, so the slot outlasts the borrow.
        matches!(value, Value::Str(_)).then(|| unsafe { self.bytes_of(value) })?
    }

    /// The bytes of a string argument, which last for the whole call.
    #[inline]
    pub fn arg_bytes(&self, position: usize) -> Option<&'a [u8]> {
        // SAFETY: argument slots are never cut off or overwritten.
        unsafe { self.bytes_of(self.arg(position)) }
    }

    /// # Safety
    ///
    /// The slot keeps its value for `'b`.
    #[inline]
    unsafe fn bytes_of<'b>(&self, value: Value) -> Option<&'b [u8]> {
        let Value::Str(Slot(index)) = value else {
            return None;
        };
        let mut len = 0;
        // SAFETY: it is a string, so nothing is converted, and Lua's strings never move.
        (self.type_at(index) == ffi::LUA_TSTRING).then(|| unsafe {
            let start = ffi::lua_tolstring(self.state, index, &mut len);
            slice::from_raw_parts(start.cast(), len)
        })
    }

    /// A string, if it is UTF-8.
    #[inline]
    pub fn text(&self, value: Value) -> Option<&str> {
        str::from_utf8(self.bytes(value)?).ok()
    }

    /// `rawequal`.
    pub fn raw_equal(&self, a: impl Push, b: impl Push) -> bool {
        self.ensure_stack();
        // SAFETY: stack space was just reserved, and both values are popped again.
        unsafe {
            self.push_operand(a.operand());
            self.push_operand(b.operand());
            let equal = ffi::lua_rawequal(self.state, -1, -2) != 0;
            ffi::lua_pop(self.state, 2);
            equal
        }
    }

    /// What tells a table, function, userdata or thread from any other while it lives.
    pub fn address(&self, value: impl Into<Value>) -> usize {
        match value.into().operand() {
            // SAFETY: it accepts any value.
            Operand::Slot(slot) => unsafe { ffi::lua_topointer(self.state, slot.0).addr() },
            _ => 0,
        }
    }

    pub fn births(&self) -> &Births {
        &self.shared.births
    }

    /// Keeps `value` alive until [`Self::release`].
    pub fn create_ref(&self, value: impl Push) -> RegistryRef {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        RegistryRef(unsafe {
            self.push_operand(value.operand());
            ffi::luaL_ref(self.state, ffi::LUA_REGISTRYINDEX)
        })
    }

    pub fn release(&self, handle: RegistryRef) {
        self.ensure_stack();
        // SAFETY: stack space was just reserved, and the handle came from `create_ref`.
        unsafe { ffi::luaL_unref(self.state, ffi::LUA_REGISTRYINDEX, handle.0) }
    }

    /// Bills the running script for work done on its behalf.
    #[inline]
    pub fn charge(&self, instructions: u64) -> Result<(), Raise> {
        self.shared.charge(instructions)?;
        self.shared.check_limits()
    }

    /// Kills the call if a block of this size could never fit in the VM. Code that builds a large
    /// value for a script asks first, since no allocation is refused while Rust is running.
    pub fn afford(&self, bytes: usize) -> Result<(), Raise> {
        match self.shared.meter.could_hold(bytes) {
            true => Ok(()),
            false => Err(self.shared.kill(self.shared.meter.memory_reason())),
        }
    }

    /// The fault for a VM that is too full to take another entity.
    pub fn fault_if_full(&self) -> Result<(), Box<Fault>> {
        let meter = &self.shared.meter;
        match meter.is_full().then(|| meter.memory_reason()) {
            Some((kind, message)) => Err(Fault::new(kind, message)),
            None => Ok(()),
        }
    }

    /// Ends the current call in a way that the script cannot catch.
    pub fn kill(&self, kind: FaultKind, message: String) -> Raise {
        self.shared.kill((kind, message))
    }

    /// Whether no owner's call is in progress.
    pub fn is_outermost(&self) -> bool {
        self.shared.depth.get() == 0
    }

    /// The instructions billed in this tick so far, in every VM.
    pub fn instructions_spent(&self) -> u64 {
        self.shared.meter.spent.get()
    }

    /// Whether a kill is still unwinding, so that any call would fail at once.
    pub fn is_killed(&self) -> bool {
        self.shared.meter.killed.get() && self.shared.depth.get() > 0
    }

    /// A value as an error message shows it.
    pub fn describe(&self, value: Value) -> String {
        match value {
            Value::Nil => "nil".into(),
            Value::Bool(flag) => flag.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Str(_) => match self.bytes(value).unwrap_or_default() {
                short if short.len() <= 40 => format!("{:?}", String::from_utf8_lossy(short)),
                long => format!("a string of {} bytes", long.len()),
            },
            _ => match self.object(value) {
                Some((class, _)) => format!("a value of type {}", class.name),
                None => format!("a {}", value.type_name()),
            },
        }
    }
}

/// Pushes values for which [`Stack::push_all`] has reserved space. Unlike a closure, it is always
/// inlined, which lets the compiler drop the choice between kinds of operand.
struct Pusher<'s, 'a>(&'s Stack<'a>);

impl Visitor for Pusher<'_, '_> {
    #[inline(always)]
    fn visit(&mut self, operand: Operand<'_>) {
        // SAFETY: `push_all` has reserved space for every value.
        unsafe { self.0.push_operand(operand) }
    }
}
