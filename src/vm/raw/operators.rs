//! Lua's operators, with their metamethods. Each runs in a bare C frame, in a protected call.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{Cx, Native};
use crate::vm::{Push, Raise, Table, Value};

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

impl Cx<'_> {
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
