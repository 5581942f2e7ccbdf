//! The hot path: an entity's motion fields, moved in and out of its table every tick.

use std::ffi::c_int;

use mlua::ffi;

use super::{Cx, Stack, trace};
use crate::vm::{Handle, Raise, Table};

/// The fields that are marshalled, in the order of every `[_; 5]` that holds them.
pub(crate) const MOTION_FIELDS: [&str; 5] = ["x", "y", "vx", "vy", "rotation"];

/// The strings that lie in the first slots of a VM, so that a tick hashes none.
pub(super) const KEYS: [&str; 6] = ["x", "y", "vx", "vy", "rotation", "update"];
const UPDATE: usize = 5;

impl Stack<'_> {
    /// # Safety
    ///
    /// There is room for one value.
    #[inline(always)]
    unsafe fn push_key(&self, key: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.has_keys {
                true => ffi::lua_pushvalue(self.state, key as c_int + 1),
                false => {
                    _ = ffi::lua_pushlstring(self.state, KEYS[key].as_ptr().cast(), KEYS[key].len())
                }
            }
        }
    }

    /// Reads the fields whose bits are set in `which`. The others, and non-numbers, read as NaN.
    #[inline(always)]
    pub fn read_motion(&self, entity: Table, which: u8) -> [f32; 5] {
        let mut fields = [f32::NAN; 5];
        if !self.is_table(entity) {
            return fields;
        }
        self.make_room();
        // SAFETY: the type and the room were just checked, and all that is pushed is popped.
        unsafe {
            let mut pushed = 0;
            for (key, field) in fields.iter_mut().enumerate() {
                if which & (1 << key) != 0 {
                    self.push_key(key);
                    pushed += 1;
                    if ffi::lua_rawget(self.state, entity.0.0) == ffi::LUA_TNUMBER {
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
    pub fn write_motion(&self, entity: Table, fields: [f32; 5], which: u8) {
        if which == 0 || !self.is_table(entity) {
            return;
        }
        self.make_room();
        for (key, field) in fields.into_iter().enumerate() {
            if which & (1 << key) != 0 {
                // SAFETY: the type and the room were just checked, and the key is a string.
                unsafe {
                    self.push_key(key);
                    ffi::lua_pushnumber(self.state, field.into());
                    ffi::lua_rawset(self.state, entity.0.0);
                }
            }
        }
    }

    /// Pushes a script's globals and then its `update`, and tells whether that is a function.
    ///
    /// # Safety
    ///
    /// There is room for two values.
    #[inline(always)]
    unsafe fn push_update(&self, env: Handle) -> bool {
        // SAFETY: the caller's promise, and the type is checked before the lookup.
        unsafe {
            ffi::lua_rawgeti(self.state, ffi::LUA_REGISTRYINDEX, env.0.into()) == ffi::LUA_TTABLE
                && {
                    self.push_key(UPDATE);
                    ffi::lua_rawget(self.state, -2) == ffi::LUA_TFUNCTION
                }
        }
    }

    pub fn has_update(&self, env: Handle) -> bool {
        self.make_room();
        // SAFETY: room was just made.
        unsafe { self.push_update(env) }
    }
}

impl Cx<'_> {
    /// Calls `update(entity, dt, params)`, and tells whether the script still has one. It is looked
    /// up each time, since the script may replace it.
    #[inline(always)]
    pub fn call_update(
        &mut self,
        env: Handle,
        entity: Table,
        dt: f32,
        params: Handle,
    ) -> Result<bool, Raise> {
        self.admit_call()?;
        self.make_room();
        let state = self.state;
        // SAFETY: room was just made for the handler, the globals, the function and its arguments.
        let status = unsafe {
            ffi::lua_pushcfunction(state, trace::record_error);
            if !self.push_update(env) {
                return Ok(false);
            }
            ffi::lua_pushvalue(state, entity.0.0);
            ffi::lua_pushnumber(state, dt.into());
            ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, params.0.into());
            self.give_turn(|| ffi::lua_pcall(state, 3, 0, -6))
        };
        match status {
            ffi::LUA_OK => self.shared.settle().map(|()| true),
            _ => Err(self.caught(status, self.mark())),
        }
    }
}
