//! The locals that a Lua function has captured.

use std::ffi::c_int;

use mlua::ffi;

use super::{Stack, chunk, trace};
use crate::vm::{Function, Push, Value};

/// One captured local of one function.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    function: c_int,
    index: c_int,
}

impl Variable {
    /// Its place among the function's, counted from 1.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

impl Stack<'_> {
    #[inline]
    pub fn is_lua_function(&self, function: Function) -> bool {
        self.raw(function.0.0).tag == super::layout::LUA_CLOSURE
    }

    /// What a variable shares with every other capture of the same local; 0 if it is stale. A C
    /// function's captures are not variables, since changing one could break its assumptions.
    pub fn variable_id(&self, Variable { function, index }: Variable) -> usize {
        match self.is_lua_function(Function(crate::vm::value::Slot(function))) {
            // SAFETY: it is a Lua function, and an index out of range gives null.
            true => unsafe { ffi::lua_upvalueid(self.state, function, index).addr() },
            false => 0,
        }
    }

    /// The script's own, without those that were added with its checks.
    pub fn variables(&self, function: Function) -> impl Iterator<Item = Variable> + use<> {
        let variable = move |index| Variable { function: function.0.0, index };
        // SAFETY: the function is on the stack.
        let count = unsafe { self.raw(function.0.0).upvalue_count() };
        self.ensure_stack();
        // SAFETY: only a Lua function has any, and stack space was just reserved.
        let has_checks = unsafe { chunk::has_checks(self.state, function.0.0, count as c_int) };
        (1..=count as c_int
            - if has_checks { crate::vm::bytecode::UPVALUES.len() as c_int } else { 0 })
            .map(variable)
    }

    /// Pushes a variable's value, and gives its name.
    fn push_variable(&self, variable: Variable) -> Option<*const std::ffi::c_char> {
        self.ensure_stack();
        // SAFETY: the variable exists, and stack space was just reserved.
        (self.variable_id(variable) != 0)
            .then(|| unsafe { ffi::lua_getupvalue(self.state, variable.function, variable.index) })
    }

    pub fn variable(&self, variable: Variable) -> Value {
        self.push_variable(variable).map_or(Value::Nil, |_| self.claim())
    }

    pub fn variable_name(&self, variable: Variable) -> String {
        // SAFETY: the name is a C string that its function keeps, and the value was just pushed.
        let name = self.push_variable(variable).and_then(|name| unsafe {
            ffi::lua_pop(self.state, 1);
            trace::lossy(name)
        });
        name.unwrap_or_default()
    }

    pub fn set_variable(&self, variable: Variable, value: impl Push) {
        if self.variable_id(variable) != 0 {
            self.ensure_stack();
            // SAFETY: the variable exists, and stack space was just reserved.
            unsafe {
                self.push_operand(value.operand());
                ffi::lua_setupvalue(self.state, variable.function, variable.index);
            }
        }
    }

    /// Makes `variable` capture the local that `other` does.
    pub fn share_variable(&self, variable: Variable, other: Variable) {
        if self.variable_id(variable) != 0 && self.variable_id(other) != 0 {
            // SAFETY: both variables exist, in Lua functions.
            unsafe {
                ffi::lua_upvaluejoin(
                    self.state,
                    variable.function,
                    variable.index,
                    other.function,
                    other.index,
                );
            }
        }
    }
}
