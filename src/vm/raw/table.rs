//! Raw operations on tables. They run no metamethod, and so cannot fail.

use std::ffi::c_int;

use mlua::ffi;

use super::Stack;
use super::stack::Mark;
use crate::vm::value::{Operand, Slot};
use crate::vm::{Key, Push, Raise, RegistryRef, Table, Value};

/// A walk over a table's entries, in no particular order. Each step cuts the stack back to where
/// the walk began, and removing the current entry ends the walk.
pub(crate) struct Entries {
    table: Table,
    key: c_int,
}

impl Stack<'_> {
    pub fn new_table(&self) -> Table {
        self.new_table_for(0, 0)
    }

    /// A table with space for so many items and fields.
    pub fn new_table_for(&self, items: usize, fields: usize) -> Table {
        // Far below the sizes at which Lua raises; a larger table grows as it fills.
        let size = |count: usize| count.min(1 << 20) as c_int;
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { ffi::lua_createtable(self.state, size(items), size(fields)) };
        Table(Slot(self.top()))
    }

    /// The globals that every file of the VM can see.
    pub fn globals(&self) -> Table {
        self.load_table(&RegistryRef(ffi::LUA_RIDX_GLOBALS as c_int))
    }

    /// A table for the host's own use, which no script can reach.
    pub fn registry(&self) -> Table {
        Table(Slot(ffi::LUA_REGISTRYINDEX))
    }

    /// The registry's table under `key`, which `fill` sets up on first use.
    pub fn private_table(&self, key: &'static Key, fill: impl FnOnce(Table)) -> Table {
        self.get(self.registry(), key).table().unwrap_or_else(|| {
            let table = self.new_table();
            self.set(self.registry(), key, table);
            fill(table);
            table
        })
    }

    #[inline(always)]
    pub(super) fn is_table(&self, table: Table) -> bool {
        self.type_at(table.0.0) == ffi::LUA_TTABLE
    }

    /// `rawget`.
    #[inline]
    pub fn get(&self, table: Table, key: impl Push) -> Value {
        if !self.is_table(table) {
            return Value::Nil;
        }
        self.ensure_stack();
        // SAFETY: the type and the stack space were just checked.
        unsafe {
            self.push_operand(key.operand());
            ffi::lua_rawget(self.state, table.0.0);
        }
        self.claim()
    }

    /// `rawset`. A nil or NaN key sets nothing.
    #[inline]
    pub fn set(&self, table: Table, key: impl Push, value: impl Push) {
        if !self.is_table(table) {
            return;
        }
        self.ensure_stack();
        // SAFETY: the type and the stack space were just checked, and so is the key before it is used.
        unsafe {
            self.push_operand(key.operand());
            if self.type_at(-1) == ffi::LUA_TNIL || ffi::lua_rawequal(self.state, -1, -1) == 0 {
                return ffi::lua_pop(self.state, 1);
            }
            self.push_operand(value.operand());
            ffi::lua_rawset(self.state, table.0.0);
        }
    }

    /// `rawlen`.
    pub fn len(&self, table: Table) -> usize {
        // SAFETY: it accepts any value.
        unsafe { ffi::lua_rawlen(self.state, table.0.0) }
    }

    pub fn append(&self, list: Table, value: impl Push) {
        self.set(list, self.len(list) + 1, value);
    }

    pub fn entries(&self, table: Table) -> Entries {
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { ffi::lua_pushnil(self.state) };
        Entries { table, key: self.top() }
    }

    /// Copies every entry of `from` into `to`, at the script's expense. It charges afterwards, since
    /// what a kill would leave half done depends on the order of Lua's hash table.
    pub fn copy_into(&mut self, from: Table, to: Table) -> Result<(), Raise> {
        let (mut entries, mut count) = (self.entries(from), 0);
        while let Some((key, value)) = entries.next(self) {
            self.set(to, key, value);
            count += 1;
        }
        self.charge(count)
    }

    pub fn metatable(&self, value: impl Into<Value>) -> Option<Table> {
        let value = value.into();
        let Operand::Slot(slot) = value.operand() else {
            return None;
        };
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        let found = unsafe { ffi::lua_getmetatable(self.state, slot.0) != 0 };
        found.then(|| Table(Slot(self.top())))
    }

    /// Sets a metatable, but never a finaliser, which would run outside any budget. Lua looks for
    /// `__gc` at this moment only, so the field is taken out meanwhile.
    pub fn set_metatable(&self, table: Table, metatable: Option<Table>) {
        if !(self.is_table(table) && metatable.is_none_or(|metatable| self.is_table(metatable))) {
            return;
        }
        let finaliser = metatable.map(|metatable| (metatable, self.get(metatable, "__gc")));
        let finaliser = finaliser.filter(|(_, function)| !function.is_nil());
        finaliser.inspect(|&(metatable, _)| self.set(metatable, "__gc", Value::Nil));
        self.ensure_stack();
        // SAFETY: the types and the stack space were just checked.
        unsafe {
            self.push_operand(metatable.operand());
            ffi::lua_setmetatable(self.state, table.0.0);
        }
        finaliser.inspect(|&(metatable, function)| self.set(metatable, "__gc", function));
    }
}

impl Entries {
    pub fn next(&mut self, stack: &mut Stack<'_>) -> Option<(Value, Value)> {
        stack.cut(Mark(self.key));
        if stack.top() != self.key || self.key <= stack.base || !stack.is_table(self.table) {
            return None;
        }
        // `lua_next` raises for a key that the table no longer has.
        let key = stack.peek();
        if !key.is_nil() && stack.get(self.table, key).is_nil() {
            return None;
        }
        stack.cut(Mark(self.key));
        stack.ensure_stack();
        // SAFETY: the table, the key and the stack space were just checked.
        let found = unsafe { ffi::lua_next(stack.state, self.table.0.0) != 0 };
        found.then(|| (stack.value_at(self.key), stack.peek()))
    }
}
