//! The hot path: an entity's motion fields, moved in and out of its table every tick.

use std::ffi::c_int;

use mlua::ffi;

use super::Stack;
use crate::vm::value::{Operand, Slot};
use crate::vm::{Function, Handle, Table};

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
        let operand = match self.has_keys {
            true => Operand::Slot(Slot(key as c_int + 1)),
            false => Operand::Bytes(KEYS[key].as_bytes()),
        };
        // SAFETY: the caller's promise.
        unsafe { self.push_operand(operand) }
    }

    /// Reads the fields whose bits are set in `which`. The others, and non-numbers, read as NaN.
    #[inline]
    pub fn read_motion(&self, entity: Table, which: u8) -> [f64; 5] {
        let mut fields = [f64::NAN; 5];
        if !self.is_table(entity) || self.reserve(fields.len()).is_err() {
            return fields;
        }
        // SAFETY: the type and the room were just checked, and all that is pushed is popped.
        unsafe {
            for (key, field) in fields.iter_mut().enumerate() {
                if which & (1 << key) != 0 {
                    self.push_key(key);
                    if ffi::lua_rawget(self.state, entity.0.0) == ffi::LUA_TNUMBER {
                        *field = ffi::lua_tonumber(self.state, -1);
                    }
                }
            }
            ffi::lua_pop(self.state, (which & 0b11111).count_ones() as c_int);
        }
        fields
    }

    /// Writes the fields whose bits are set in `which`.
    #[inline]
    pub fn write_motion(&self, entity: Table, fields: [f32; 5], which: u8) {
        if !self.is_table(entity) {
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

    /// The `update` of a script's globals, which the script may replace at any time.
    #[inline]
    pub fn update_function(&self, env: Handle) -> Option<Function> {
        self.make_room();
        // SAFETY: room was just made, and the type is checked before the lookup.
        let found = unsafe {
            ffi::lua_rawgeti(self.state, ffi::LUA_REGISTRYINDEX, env.0.into()) == ffi::LUA_TTABLE
                && {
                    self.push_key(UPDATE);
                    ffi::lua_rawget(self.state, -2) == ffi::LUA_TFUNCTION
                }
        };
        found.then(|| Function(Slot(self.top())))
    }
}
