//! The hot path: the number fields that move in and out of a table, and the call between.
//!
//! Their names lie in the first slots of each VM's stack, so that a tick hashes none.

use std::ffi::c_int;

use mlua::ffi;

use super::{Cx, trace};
use crate::vm::{Context, Raise, RegistryRef, Table};

/// The place of the function's name, after those of the fields.
const UPDATE: usize = 5;

impl<C: Context> Cx<'_, C> {
    /// # Safety
    ///
    /// The stack has space for one value.
    #[inline(always)]
    unsafe fn push_key(&self, key: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.has_keys {
                true => ffi::lua_pushvalue(self.state, key as c_int + 1),
                false => {
                    let name = C::FIELDS.get(key).unwrap_or(&C::UPDATE);
                    ffi::lua_pushlstring(self.state, name.as_ptr().cast(), name.len());
                }
            }
        }
    }

    /// Reads the fields whose bits are set in `which`. The others, and non-numbers, read as NaN.
    #[inline(always)]
    pub fn read_fields(&self, table: Table, which: u8) -> [f32; 5] {
        let mut fields = [f32::NAN; 5];
        if !self.is_table(table) {
            return fields;
        }
        self.ensure_stack();
        // SAFETY: the type and the stack space were just checked, and all that is pushed is popped.
        unsafe {
            let mut pushed = 0;
            for (key, field) in fields.iter_mut().enumerate() {
                if which & (1 << key) != 0 {
                    self.push_key(key);
                    pushed += 1;
                    if ffi::lua_rawget(self.state, table.0.0) == ffi::LUA_TNUMBER {
                        *field = ffi::lua_tonumber(self.state, -1) as f32;
                    }
                }
            }
            ffi::lua_pop(self.state, pushed);
        }
        fields
    }

    /// Writes the fields whose bits are set in `which`.
    #[inline(always)]
    pub fn write_fields(&self, table: Table, fields: [f32; 5], which: u8) {
        if which == 0 || !self.is_table(table) {
            return;
        }
        self.ensure_stack();
        for (key, field) in fields.into_iter().enumerate() {
            if which & (1 << key) != 0 {
                // SAFETY: the type and the stack space were just checked, and the key is a string.
                unsafe {
                    self.push_key(key);
                    ffi::lua_pushnumber(self.state, field.into());
                    ffi::lua_rawset(self.state, table.0.0);
                }
            }
        }
    }

    /// Pushes a script's globals and then its `update`, and tells whether that is a function. It is
    /// looked up each time, since the script may replace it.
    ///
    /// # Safety
    ///
    /// The stack has space for two values.
    #[inline(always)]
    unsafe fn push_update(&self, env: i64) -> bool {
        // SAFETY: the caller's promise, and the type is checked before the lookup.
        unsafe {
            ffi::lua_rawgeti(self.state, ffi::LUA_REGISTRYINDEX, env) == ffi::LUA_TTABLE && {
                self.push_key(UPDATE);
                ffi::lua_rawget(self.state, -2) == ffi::LUA_TFUNCTION
            }
        }
    }

    pub fn has_update(&self, env: &RegistryRef) -> bool {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { self.push_update(env.0.into()) }
    }

    /// Calls `update(table, dt, params)`, and tells whether the script still has one. `references`
    /// finds the script's globals and the params.
    #[inline(always)]
    pub fn call_update(
        &mut self,
        table: Table,
        dt: f32,
        references: impl FnOnce(&C) -> [&RegistryRef; 2],
    ) -> Result<bool, Raise> {
        self.admit_call()?;
        self.ensure_stack();
        let [env, params] = references(self.rt).map(|reference| reference.0.into());
        let state = self.state;
        // SAFETY: the stack has space for the handler, the globals, the function and its arguments.
        let status = unsafe {
            ffi::lua_pushcfunction(state, trace::record_error);
            if !self.push_update(env) {
                return Ok(false);
            }
            ffi::lua_pushvalue(state, table.0.0);
            ffi::lua_pushnumber(state, dt.into());
            ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, params);
            self.call_into_lua(|| ffi::lua_pcall(state, 3, 0, -6))
        };
        match status {
            ffi::LUA_OK => self.shared.check_limits().map(|()| true),
            _ => Err(self.caught(status, self.mark())),
        }
    }
}
