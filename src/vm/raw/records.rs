//! The fast path of a sorted walk, for the commonest table: a few fields with short names.

use mlua::ffi;

use super::layout::{self, ShortKey, TValue};
use super::stack::Stack;
use crate::vm::value::Table;

/// The most entries that such a table has space for.
const MAX_FIELDS: usize = 32;

impl Stack<'_> {
    /// A list of `spare` empty places and then the table's keys, sorted by their bytes, with the number
    /// of those. None if the table is large or has another sort of key.
    pub fn sorted_fields(&self, table: Table, spare: usize) -> Option<(Table, usize)> {
        let (capacity, table) = (self.capacity(table), self.raw_table(table)?);
        // SAFETY: the table is on the stack, and keeps its keys alive.
        let entry_from = |position| unsafe {
            let (position, key, _) = layout::Table::entry_from(table, position)?;
            Some((position + 1, ShortKey::of(key)))
        };
        if capacity > MAX_FIELDS || entry_from(0).is_some_and(|(_, key)| key.is_none()) {
            return None;
        }
        // Making it may run the collector, which nothing after this does.
        let list = self.new_table_for(spare + capacity, 0);
        let (mut keys, mut count, mut next) = ([(0, ShortKey::NONE); MAX_FIELDS], 0, 0);
        while let Some((after, key)) = entry_from(next) {
            // SAFETY: as above.
            let (key, bytes) = key.map(|key| (key, unsafe { key.bytes() }))?;
            let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
            keys[count] = (u16::from_be_bytes([byte(0), byte(1)]), key);
            (next, count) = (after, count + 1);
        }
        keys[..count].sort_unstable_by(|(a_start, a), (b_start, b)| {
            // SAFETY: as above.
            a_start.cmp(b_start).then_with(|| unsafe { a.bytes().cmp(b.bytes()) })
        });
        let raw_list = self.raw_table(list)?;
        for (index, (_, key)) in (spare as i64 + 1..).zip(&keys[..count]) {
            // SAFETY: the list is on the stack, where making it reserved space, and the key is alive.
            unsafe {
                match layout::Table::item(raw_list, index) {
                    Some(place) if !layout::Table::is_marked(raw_list) => key.value().store(place),
                    _ => {
                        self.frame().push(key.value());
                        ffi::lua_rawseti(self.state, list.0.0, index);
                    }
                }
            }
        }
        Some((list, count))
    }

    /// A number that changes when the table gains or loses a key, for as long as its keys are alive.
    pub fn fingerprint(&self, table: Table) -> i64 {
        // SAFETY: the table is on the stack.
        self.raw_table(table).map_or(0, |table| unsafe { layout::Table::fingerprint(table) })
    }

    /// Notes that a loop has begun to walk a table.
    pub fn note_walk(&self, table: Table) {
        // SAFETY: the table is on the stack.
        self.raw_table(table).map(|table| unsafe { layout::Table::spare_flag(table, true) });
    }

    pub fn was_walked(&self, table: Table) -> bool {
        // SAFETY: the table is on the stack.
        self.raw_table(table)
            .is_some_and(|table| unsafe { layout::Table::spare_flag(table, false) })
    }

    /// The first argument, if it is a list.
    #[inline(always)]
    pub fn list_arg(&self) -> Option<List<'_>> {
        let table = (self.base > 0).then(|| self.raw(1).table())??;
        Some(List { stack: self, table })
    }
}

/// An argument whose items are read in place. Each method gives None where it cannot do that.
pub(crate) struct List<'a> {
    stack: &'a Stack<'a>,
    table: *mut layout::Table,
}

impl List<'_> {
    #[inline(always)]
    fn place(&self, index: i64) -> Option<*mut TValue> {
        // SAFETY: an argument is alive for the whole call.
        unsafe { layout::Table::item(self.table, index) }
    }

    #[inline(always)]
    fn item(&self, index: i64) -> Option<TValue> {
        // SAFETY: the place was just found.
        self.place(index).map(|place| unsafe { TValue::load(place) })
    }

    /// The items from `first` on, where they are integers.
    #[inline(always)]
    pub fn integers<const N: usize>(&self, first: u8) -> [Option<i64>; N] {
        let last = self.place(i64::from(first) + N as i64 - 1).filter(|_| first > 0);
        // SAFETY: an array that has the last has those before it.
        std::array::from_fn(|at| unsafe { TValue::load(last?.sub(N - 1 - at)) }.as_integer())
    }

    /// [`Stack::fingerprint`] of the table at `index`.
    pub fn fingerprint_of(&self, index: i64) -> Option<i64> {
        // SAFETY: the list keeps it alive.
        self.item(index)?.table().map(|table| unsafe { layout::Table::fingerprint(table) })
    }

    /// Replaces an item that [`Self::integers`] has given.
    #[inline(always)]
    pub fn set_integer(&self, index: i64, integer: i64) {
        if let Some(place) = self.place(index) {
            // SAFETY: the place was just found, and an integer is no object.
            unsafe { TValue::integer(integer).store(place) }
        }
    }

    /// Ends a native function with the name at `key` and what the table at `table` has under it, or
    /// with nothing if the list has ended.
    #[inline(always)]
    pub fn give_field(&self, table: i64, key: i64) -> Option<super::Returned> {
        let (table, key, frame) = (self.item(table)?.table()?, self.item(key)?, self.stack.frame());
        if key.kind() == ffi::LUA_TNIL {
            return Some(super::Returned::NOTHING);
        }
        // SAFETY: the list keeps both alive, and the stack's space is checked.
        unsafe {
            let value = TValue::load(layout::Table::field(table, ShortKey::of(key)?)?);
            (value.kind() != ffi::LUA_TNIL && frame.free_slots() >= 2).then(|| {
                frame.push(key);
                frame.push(value);
                super::Returned::values(2)
            })
        }
    }
}
