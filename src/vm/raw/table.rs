//! Raw operations on tables. They run no metamethod, and so cannot fail.

use std::ffi::c_int;

use mlua::ffi;

use super::Stack;
use super::layout::{self, ShortKey, TValue};
use super::stack::Mark;
use crate::vm::value::{Operand, Slot};
use crate::vm::{Key, Push, Raise, RegistryRef, Table, Value};

/// A walk over a table's entries, in no particular order. Each step cuts the stack back to where
/// the walk began. It may miss or repeat entries if the table gains a key meanwhile.
pub(crate) struct Entries {
    table: Table,
    mark: Mark,
    next: usize,
}

/// What a script can sense of a table, besides its entries and its metatable.
#[derive(Clone, Copy)]
pub(crate) struct TableShape {
    /// The sizes of its array and hash parts, and where `#` starts to look. They decide the length of a
    /// list with holes.
    pub items: usize,
    pub fields: usize,
    pub length_hint: u32,
    pub was_walked: bool,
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

    /// An empty table with the space that another has, within reason.
    pub fn new_table_like(&self, table: Table) -> Table {
        // SAFETY: the table is on the stack.
        let items =
            self.raw_table(table).map_or(0, |table| unsafe { layout::Table::array_len(table) });
        // Even a table with no space for fields has one node.
        let fields = Some(self.capacity(table) - items).filter(|&nodes| nodes > 1).unwrap_or(0);
        self.new_table_for(items.min(1024), fields.min(1024))
    }

    pub fn shape(&self, table: Table) -> TableShape {
        // SAFETY: the table is on the stack.
        let (items, fields, length_hint) = self.raw_table(table).map_or((0, 0, 0), |raw| unsafe {
            (
                layout::Table::array_len(raw),
                layout::Table::node_count(raw),
                layout::Table::length_hint(raw),
            )
        });
        TableShape { items, fields, length_hint, was_walked: self.was_walked(table) }
    }

    /// Gives the rest of its shape to a table that was made with the right sizes, and has been filled.
    pub fn finish_shape(&self, table: Table, shape: TableShape) {
        if let Some(raw) = self.raw_table(table) {
            // SAFETY: the table is on the stack.
            unsafe { layout::Table::set_length_hint(raw, shape.length_hint) }
        }
        shape.was_walked.then(|| self.note_walk(table));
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
        self.private_table_for(key, 0, fill)
    }

    /// The same, made with space for so many fields.
    pub fn private_table_for(
        &self,
        key: &'static Key,
        fields: usize,
        fill: impl FnOnce(Table),
    ) -> Table {
        self.get(self.registry(), key).table().unwrap_or_else(|| {
            let table = self.new_table_for(0, fields);
            self.set(self.registry(), key, table);
            fill(table);
            table
        })
    }

    #[inline]
    pub(super) fn is_table(&self, table: Table) -> bool {
        self.type_at(table.0.0) == ffi::LUA_TTABLE
    }

    #[inline]
    pub(super) fn raw_table(&self, table: Table) -> Option<*mut layout::Table> {
        self.raw(table.0.0).table()
    }

    /// `rawget`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, table: Table, key: impl Push) -> Value {
        let place = match key.operand() {
            Operand::Int(index) => self.item(table, index).map(Some),
            Operand::Key(key) => self.by_address(table, TValue::key(key)),
            Operand::Slot(slot) => self.by_address(table, self.raw(slot.0)),
            _ => None,
        };
        if let Some(place) = place {
            // SAFETY: the place was just found.
            return place.map_or(Value::Nil, |place| self.keep(unsafe { TValue::load(place) }));
        }
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe { self.push_operand(key.operand()) };
        self.get_by_top(table)
    }

    /// The same, but it leaves alone where `#` starts to look, so that no script can sense a save.
    pub fn inspect(&self, table: Table, key: Value) -> Value {
        let (Value::Int(_), Some(raw)) = (key, self.raw_table(table)) else {
            return self.get(table, key);
        };
        // SAFETY: the table is on the stack.
        unsafe {
            let (hint, value) = (layout::Table::length_hint(raw), self.get(table, key));
            layout::Table::set_length_hint(raw, hint);
            value
        }
    }

    /// Whether the table has a value under this key.
    pub(super) fn has(&self, table: Table, key: impl Push) -> bool {
        let (top, found) = (self.top(), !self.get(table, key).is_nil());
        // SAFETY: only what `get` has pushed is dropped.
        unsafe { self.frame().truncate(top) };
        found
    }

    #[inline]
    fn by_address(&self, table: Table, key: TValue) -> Option<Option<*mut TValue>> {
        // SAFETY: the table is on the stack.
        unsafe { layout::Table::by_address(self.raw_table(table)?, key) }
    }

    #[inline]
    fn item(&self, table: Table, index: i64) -> Option<*mut TValue> {
        // SAFETY: the table is on the stack.
        unsafe { layout::Table::item(self.raw_table(table)?, index) }
    }

    /// Pops a key, and gives its value.
    fn get_by_top(&self, table: Table) -> Value {
        let top = self.top();
        // SAFETY: the caller has pushed the key, and the table is on the stack.
        unsafe {
            let found = match (self.raw_table(table), ShortKey::of(self.raw(top))) {
                (None, _) => TValue::NIL,
                (Some(table), Some(key)) => layout::Table::field(table, key)
                    .map_or(TValue::NIL, |place| TValue::load(place)),
                (Some(_), None) => {
                    ffi::lua_rawget(self.state, table.0.0);
                    self.raw(top)
                }
            };
            self.frame().truncate(top - 1);
            self.keep(found)
        }
    }

    /// `rawset`. A nil or NaN key sets nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set(&self, table: Table, key: impl Push, value: impl Push) {
        if let Operand::Int(index) = key.operand()
            && let Some(place) = self.item(table, index)
        {
            let is_unmarked = || {
                // SAFETY: the table is on the stack.
                let is_marked = |table| unsafe { layout::Table::is_marked(table) };
                self.raw_table(table).is_some_and(|table| !is_marked(table))
            };
            let value = match value.operand() {
                Operand::Int(number) => Some(TValue::integer(number)),
                Operand::Slot(slot) => is_unmarked().then(|| self.raw(slot.0)),
                _ => None,
            };
            if let Some(value) = value {
                // SAFETY: the place was just found, and the collector need not hear of this.
                return unsafe { value.store(place) };
            }
        }
        self.ensure_stack();
        // SAFETY: stack space was just reserved.
        unsafe {
            self.push_operand(key.operand());
            self.push_operand(value.operand());
        }
        self.set_by_top(table);
    }

    /// Pops a key and a value, and stores them.
    fn set_by_top(&self, table: Table) {
        let key = self.raw(self.top() - 1);
        // SAFETY: the caller has pushed both, and the table and the key are checked first.
        unsafe {
            match self.is_table(table)
                && key.kind() != ffi::LUA_TNIL
                && !key.number().is_some_and(f64::is_nan)
            {
                true => ffi::lua_rawset(self.state, table.0.0),
                false => self.frame().truncate(self.top() - 2),
            }
        }
    }

    /// How many entries a table has space for, which is what a walk over it looks at.
    pub fn capacity(&self, table: Table) -> usize {
        // SAFETY: the table is on the stack.
        self.raw_table(table).map_or(0, |table| unsafe { layout::Table::capacity(table) })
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
        Entries { table, mark: self.mark(), next: 0 }
    }

    /// Copies every entry of `from` into `to`, at the script's expense. It charges afterwards, since
    /// what a kill would leave half done depends on the order of Lua's hash table.
    pub fn copy_into(&self, from: Table, to: Table) -> Result<(), Raise> {
        self.charge(self.copy_entries(from, to))
    }

    /// The same for nothing. It gives their number, and leaves out those under a [`Key`].
    pub fn copy_entries(&self, from: Table, to: Table) -> u64 {
        let (Some(from), true) = (self.raw_table(from), self.is_table(to)) else { return 0 };
        let (mut next, mut count) = (0, 0);
        self.ensure_stack();
        // SAFETY: both tables are on the stack, which has space for an entry, and its key is a valid one.
        unsafe {
            while let Some((position, key, value)) = layout::Table::entry_from(from, next) {
                next = position + 1;
                if key.kind() != ffi::LUA_TLIGHTUSERDATA {
                    self.frame().push(key);
                    self.frame().push(value);
                    ffi::lua_rawset(self.state, to.0.0);
                    count += 1;
                }
            }
        }
        count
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn raw_from(&self, stack: &mut Stack<'_>, position: usize) -> Option<(usize, TValue, TValue)> {
        stack.cut(self.mark);
        // SAFETY: the table is on the stack.
        unsafe { layout::Table::entry_from(stack.raw_table(self.table)?, position) }
    }

    #[inline]
    pub fn next(&mut self, stack: &mut Stack<'_>) -> Option<(Value, Value)> {
        let (position, key, value) = self.raw_from(stack, self.next)?;
        self.next = position + 1;
        Some((stack.keep(key), stack.keep(value)))
    }

    /// The next entry whose value is an object other than a string.
    #[inline]
    pub fn next_object(&mut self, stack: &mut Stack<'_>) -> Option<(Value, Value)> {
        while let Some((position, _, value)) = self.raw_from(stack, self.next) {
            if value.block().is_some() {
                self.next = position;
                return self.next(stack);
            }
            self.next = position + 1;
        }
        None
    }

    /// The next key, with its position in the table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_key(&mut self, stack: &mut Stack<'_>) -> Option<(usize, Value)> {
        let (position, key, _) = self.raw_from(stack, self.next)?;
        self.next = position + 1;
        Some((position, stack.keep(key)))
    }

    /// The key at a position that [`Self::next_key`] has given.
    #[inline]
    pub fn key_at(&mut self, stack: &mut Stack<'_>, position: usize) -> Value {
        self.next = position;
        self.next_key(stack).map_or(Value::Nil, |(_, key)| key)
    }
}
