//! An argument of a `table` function: a table, or a value whose metamethods make it act as one.

use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::{args, billing};
use crate::vm::{Raise, Stack, Table, Value};

pub(super) const READ: &[&str] = &["__index"];
pub(super) const WRITE: &[&str] = &["__newindex"];
pub(super) const READ_ALL: &[&str] = &["__index", "__len"];
pub(super) const EDIT: &[&str] = &["__index", "__newindex", "__len"];

#[derive(Clone, Copy)]
pub(super) struct List {
    pub value: Value,
    /// The table, if it has no metatable. That holds only until Lua code runs.
    pub plain: Option<Table>,
}

impl List {
    pub fn of(stack: &Stack<'_>, value: Value) -> Self {
        Self { value, plain: value.table().filter(|&table| stack.metatable(table).is_none()) }
    }

    /// The argument at `position`, which needs these metamethods unless it is a table.
    pub fn arg(stack: &Stack<'_>, position: usize, needs: &[&str]) -> Result<Self, Raise> {
        let value = stack.arg(position);
        let has = |name: &&str| !args::metafield(stack, value, name).is_nil();
        match value.table().is_some() || needs.iter().all(has) {
            true => Ok(Self::of(stack, value)),
            false => Err(args::expected(stack, position, "table")),
        }
    }

    pub fn len(self, cx: &mut Cx<'_>) -> Result<i64, Raise> {
        if let Some(table) = self.plain {
            return Ok(cx.len(table) as i64);
        }
        let len = cx.length(self.value)?;
        (cx.to_number(len).and_then(Value::integer))
            .ok_or_else(|| "object length is not an integer".into())
    }

    #[inline]
    pub fn get(self, cx: &mut Cx<'_>, index: i64) -> Result<Value, Raise> {
        match self.plain {
            Some(table) => Ok(cx.get(table, index)),
            None => billing::callback(cx).and_then(|()| cx.index(self.value, index)),
        }
    }

    #[inline]
    pub fn set(self, cx: &mut Cx<'_>, index: i64, item: Value) -> Result<(), Raise> {
        let Some(table) = self.plain else {
            return billing::callback(cx).and_then(|()| cx.assign(self.value, index, item));
        };
        cx.set(table, index, item);
        // The table may have outgrown the VM.
        cx.charge(0)
    }
}
