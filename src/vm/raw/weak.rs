//! Weak tables for the host, and none for scripts, which could watch the collector through one.
//!
//! The collector looks in a metatable for one particular string object, which Lua interns as
//! `__mode` when it starts. Once that object's text is changed, the `__mode` that scripts write is
//! another string, which means nothing to the collector whenever it is added. The host keeps the
//! original for its own tables.

use std::ptr;

use mlua::ffi;

use super::Stack;
use crate::vm::{Key, Raise, Table, Value, fail};

/// In the registry: the string that the collector looks for.
static MODE: Key = Key("mode");

const ORIGINAL: &str = "__mode";
/// Lua's hash takes in the first byte last, so changing that byte's lowest bit changes the hash's.
/// The object stays in the bucket of its old hash, where no look-up of this text can find it.
const RENAMED: &str = "^_mode";

impl Stack<'_> {
    /// Makes `__mode` an ordinary field from now on.
    pub fn disable_weak_tables(&self) -> Result<(), Raise> {
        let mode = self.load(ORIGINAL);
        self.set(self.registry(), &MODE, mode);
        // SAFETY: the string is on top. Its bytes are in a block from our allocator, and no Rust
        // reference to them is alive. Lua keeps the hash beside them, and never computes it again.
        unsafe {
            self.load(mode);
            let text = ffi::lua_tolstring(self.state, -1, ptr::null_mut());
            text.cast_mut().cast::<u8>().write(RENAMED.as_bytes()[0]);
        }
        if self.raw_equal(mode, ORIGINAL) || self.raw_equal(mode, RENAMED) {
            fail!("this version of Lua interns strings in an unknown way");
        }
        Ok(())
    }

    /// A private table that does not keep its keys (`"k"`) or values (`"v"`) alive.
    pub fn weak_table(&self, key: &'static Key, mode: &str) -> Table {
        self.weak_table_for(key, mode, 0)
    }

    /// The same, made with space for so many entries.
    pub fn weak_table_for(&self, key: &'static Key, mode: &str, entries: usize) -> Table {
        self.private_table_for(key, entries, |table| {
            let metatable = self.new_table();
            match self.get(self.registry(), &MODE) {
                Value::Nil => self.set(metatable, ORIGINAL, mode),
                renamed => self.set(metatable, renamed, mode),
            }
            self.set_metatable(table, Some(metatable));
        })
    }
}
