//! Operations on one stack frame that run no Lua code, and so cannot fail.

use std::ffi::c_int;
use std::slice;

use mlua::ffi::{self, lua_State};

use super::Shared;
use super::layout::{self, Frame, TValue};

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
}

/// A height of the stack, to cut it back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark(pub(super) c_int);

impl<'a> Stack<'a> {
    /// # Safety
    ///
    /// `state` is the running thread of a `Vm`, and this is used only while Rust is running.
    #[inline]
    pub(super) unsafe fn new(state: *mut lua_State) -> Self {
        // SAFETY: the caller's promise.
        let (shared, base) = unsafe { (Shared::of(state), Frame(state).len()) };
        Self { state, shared, base }
    }

    #[inline]
    pub(super) fn top(&self) -> c_int {
        // SAFETY: the state is live.
        unsafe { self.frame().len() }
    }

    #[inline]
    pub(super) fn frame(&self) -> Frame {
        Frame(self.state)
    }

    /// Reserves stack space for `slots` more values. Code whose use of the stack a script controls
    /// calls this first.
    #[inline]
    pub fn reserve(&self, slots: usize) -> Result<(), Raise> {
        // SAFETY: the thread is live.
        let is_there =
            usize::try_from(unsafe { self.frame().free_slots() }).is_ok_and(|free| free >= slots);
        if is_there || self.grow(slots) { Ok(()) } else { Err("stack overflow".into()) }
    }

    #[inline(never)]
    fn grow(&self, slots: usize) -> bool {
        // SAFETY: `lua_checkstack` reports failure and never raises.
        c_int::try_from(slots)
            .is_ok_and(|slots| unsafe { ffi::lua_checkstack(self.state, slots) } == 1)
    }

    /// Reserves stack space for the temporaries of one operation.
    #[inline]
    pub(super) fn ensure_stack(&self) {
        const TEMPORARIES: usize = 6;
        #[cold]
        fn grow_or_unwind(stack: &Stack<'_>) {
            if !stack.grow(TEMPORARIES) {
                // Only a native function within a few slots of Lua's million gets here, and the
                // trampoline reports this as a fault.
                std::panic::resume_unwind(Box::new("stack overflow"));
            }
        }
        // SAFETY: the thread is live.
        if unsafe { self.frame().free_slots() } < TEMPORARIES as isize {
            grow_or_unwind(self);
        }
    }

    /// The value at an index, without a copy on the stack. It is alive for as long as it stays there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn raw(&self, index: c_int) -> TValue {
        // SAFETY: the thread is live.
        match unsafe { self.frame().get(index) } {
            Some(value) => value,
            // SAFETY: as above.
            None if index == ffi::LUA_REGISTRYINDEX => unsafe { self.frame().registry() },
            None => self.raw_elsewhere(index),
        }
    }

    /// The same for a captured value or a stale slot.
    #[cold]
    fn raw_elsewhere(&self, index: c_int) -> TValue {
        if index > ffi::LUA_REGISTRYINDEX {
            return TValue::NIL;
        }
        // SAFETY: Lua keeps a few slots beyond every frame's, and gives nil for a capture that is not there.
        unsafe {
            ffi::lua_pushvalue(self.state, index);
            let value = self.raw(self.top());
            self.frame().truncate(self.top() - 1);
            value
        }
    }

    /// The value that a reference holds.
    #[inline]
    pub(super) fn raw_in_registry(&self, reference: c_int) -> TValue {
        #[inline(never)]
        fn in_hash_part(stack: &Stack<'_>, reference: c_int) -> TValue {
            // SAFETY: Lua keeps a few slots beyond every frame's.
            unsafe {
                ffi::lua_rawgeti(stack.state, ffi::LUA_REGISTRYINDEX, reference.into());
                let value = stack.raw(stack.top());
                stack.frame().truncate(stack.top() - 1);
                value
            }
        }
        // SAFETY: the registry is a live table.
        let found = unsafe {
            layout::Table::item(self.frame().registry().payload.object.cast(), reference.into())
                .map(|place| TValue::load(place))
        };
        found
            .filter(|value| value.kind() != ffi::LUA_TNIL)
            .unwrap_or_else(|| in_hash_part(self, reference))
    }

    /// # Safety
    ///
    /// The stack has space for one value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn push_operand(&self, operand: Operand<'_>) {
        let value = match operand {
            Operand::Nil => TValue::NIL,
            Operand::Bool(flag) => TValue::boolean(flag),
            Operand::Int(number) => TValue::integer(number),
            Operand::Float(number) => TValue::float(number),
            Operand::Bytes(bytes) => {
                // SAFETY: the caller's promise and rule 2.
                unsafe { ffi::lua_pushlstring(self.state, bytes.as_ptr().cast(), bytes.len()) };
                return;
            }
            Operand::Slot(slot) => self.raw(slot.0),
            Operand::RegistryRef(reference) => self.raw_in_registry(reference),
            Operand::Key(key) => TValue::key(key),
            Operand::Native(native) => TValue::function(native.0),
        };
        // SAFETY: the caller's promise, and the value is alive.
        unsafe { self.frame().push(value) }
    }

    /// Pushes `values`, with space for two more after them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push_all(&self, values: &impl Values) -> Result<c_int, Raise> {
        self.reserve(values.count() + 2)?;
        values.each(&mut Pusher(self));
        Ok(values.count() as c_int)
    }

    #[inline]
    pub(super) fn type_at(&self, index: c_int) -> c_int {
        self.raw(index).kind()
    }

    #[inline]
    pub(super) fn value_at(&self, index: c_int) -> Value {
        Self::typed(self.raw(index), || Slot(index))
    }

    /// Makes a [`Value`] of a live one, with a slot if it needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn keep(&self, value: TValue) -> Value {
        Self::typed(value, || {
            self.ensure_stack();
            // SAFETY: stack space was just reserved, which collects nothing.
            unsafe { self.frame().push(value) };
            Slot(self.top())
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn typed(value: TValue, slot: impl FnOnce() -> Slot) -> Value {
        let slot = match value.kind() {
            ffi::LUA_TNIL => return Value::Nil,
            ffi::LUA_TBOOLEAN => return Value::Bool(value.tag == layout::TRUE),
            ffi::LUA_TNUMBER => {
                return value
                    .as_integer()
                    .map_or_else(|| Value::Float(value.number().unwrap_or_default()), Value::Int);
            }
            _ => slot(),
        };
        match value.kind() {
            ffi::LUA_TSTRING => Value::Str(slot),
            ffi::LUA_TTABLE => Value::Table(Table(slot)),
            ffi::LUA_TFUNCTION => Value::Function(Function(slot)),
            ffi::LUA_TTHREAD => Value::Thread(Thread(slot)),
            _ => Value::Userdata(slot),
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
            unsafe { self.frame().truncate(self.top() - 1) };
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
    #[inline]
    pub fn arg_number(&self, position: usize) -> Option<f64> {
        (position < self.base as usize).then(|| self.raw(position as c_int + 1).number())?
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.top())
    }

    /// Drops every value made since `mark`.
    #[inline]
    pub fn cut(&mut self, mark: Mark) {
        // SAFETY: it only lowers the top, and Rust frames have no to-be-closed slots.
        unsafe { self.frame().truncate(mark.0.max(self.base).min(self.top())) }
    }

    /// Drops every value made in this frame.
    #[inline]
    pub fn clear(&mut self) {
        // SAFETY: the top is never below the base, and Rust frames have no to-be-closed slots.
        unsafe { self.frame().truncate(self.base) }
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
        let Shared { memory, meter, .. } = self.shared;
        match bytes <= memory.limit.get() {
            true => Ok(()),
            false => Err(self.shared.kill(memory.reason(&meter.limits))),
        }
    }

    /// The fault for a VM that is too full to take another entity.
    pub fn fault_if_full(&self) -> Result<(), Box<Fault>> {
        let Shared { memory, meter, .. } = self.shared;
        match memory.is_full().then(|| memory.reason(&meter.limits)) {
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
        self.shared.meter.spent()
    }

    /// Whether a kill is still unwinding, so that any call would fail at once.
    pub fn is_killed(&self) -> bool {
        self.shared.killed.get() && self.shared.depth.get() > 0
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit(&mut self, operand: Operand<'_>) {
        // SAFETY: `push_all` has reserved space for every value.
        unsafe { self.0.push_operand(operand) }
    }
}
