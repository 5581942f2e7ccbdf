//! The hot path: the number fields that are copied in and out of a table, and the call between.
//!
//! The fields are read and written where they lie, and are looked up afresh each time, since a script
//! can move or remove one.

use mlua::ffi;

use super::layout::{self, TValue};
use super::{Cx, trace};
use crate::vm::{Context, Raise, RegistryRef, Table};

/// The place of the function's name among the keys, after those of the fields.
const UPDATE: usize = 5;

impl<C: Context> Cx<'_, C> {
    /// # Safety
    ///
    /// The table is alive.
    #[inline(always)]
    unsafe fn field(&self, table: *mut layout::Table, key: usize) -> Option<*mut TValue> {
        // SAFETY: the caller's promise.
        unsafe { layout::Table::field(table, self.shared.keys[key].get()) }
    }

    /// Reads the fields whose bits are set in `which`. The others, and non-numbers, read as NaN.
    #[inline(always)]
    pub fn read_fields(&self, table: Table, which: u8) -> [f32; 5] {
        let Some(table) = self.raw_table(table) else { return [f32::NAN; 5] };
        let mut fields = [f32::NAN; 5];
        for (key, field) in fields.iter_mut().enumerate() {
            // SAFETY: the table is on the stack.
            let read = || unsafe { self.field(table, key).and_then(|place| (*place).number()) };
            if which & (1 << key) != 0
                && let Some(number) = read()
            {
                *field = number as f32;
            }
        }
        fields
    }

    /// Writes the fields whose bits are set in `which`.
    #[inline(always)]
    pub fn write_fields(&self, table: Table, fields: [f32; 5], which: u8) {
        let Some(raw_table) = self.raw_table(table) else { return };
        for (key, field) in fields.into_iter().enumerate() {
            if which & (1 << key) != 0 {
                // SAFETY: the table is on the stack, and a float is no object. The collector may have
                // let go of the key of an empty place, so that is left to Lua.
                unsafe {
                    match self
                        .field(raw_table, key)
                        .filter(|&place| (*place).kind() != ffi::LUA_TNIL)
                    {
                        Some(place) => TValue::float(field.into()).store(place),
                        None => self.add_field(table, key, field),
                    }
                }
            }
        }
    }

    #[cold]
    fn add_field(&self, table: Table, key: usize, value: f32) {
        self.set(table, self.keep(self.shared.keys[key].get().value()), value);
    }

    /// The `update` among a script's globals. It is looked up each time, since the script may replace it.
    #[inline(always)]
    fn update(&self, env: &RegistryRef) -> Option<TValue> {
        // SAFETY: the registry keeps the table alive.
        let update =
            unsafe { TValue::load(self.field(self.raw_in_registry(env.0).table()?, UPDATE)?) };
        (update.kind() == ffi::LUA_TFUNCTION).then_some(update)
    }

    pub fn has_update(&self, env: &RegistryRef) -> bool {
        self.update(env).is_some()
    }

    /// Calls `update(table, dt, params)`, and tells whether the script still has one. `references`
    /// finds the script's globals and the params. It is an outermost call, so it has native stack.
    #[inline(always)]
    pub fn call_update(
        &mut self,
        table: Table,
        dt: f32,
        references: impl FnOnce(&C) -> [&RegistryRef; 2],
    ) -> Result<bool, Raise> {
        self.shared.check_limits()?;
        self.ensure_stack();
        let ([env, params], frame, handler) = (references(self.rt), self.frame(), self.top() + 1);
        let Some(update) = self.update(env) else { return Ok(false) };
        let (table, params) = (self.raw(table.0.0), self.raw_in_registry(params.0));
        // SAFETY: stack space was just reserved, and nothing has been collected since these were read.
        let status = unsafe {
            for value in [
                TValue::function(trace::record_error),
                update,
                table,
                TValue::float(dt.into()),
                params,
            ] {
                frame.push(value);
            }
            self.call_into_lua(|| ffi::lua_pcall(frame.0, 3, 0, handler))
        };
        match status {
            ffi::LUA_OK => self.shared.check_limits().map(|()| true),
            _ => Err(self.caught(status, self.mark())),
        }
    }
}
