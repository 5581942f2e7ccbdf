//! Walks a script's data on its way out of the VM, as a payload or as a replicated `_sv`.

use glam::DVec2;

use super::{entity_of, point};
use crate::EntityId;
use crate::scripting::component;
use crate::scripting::component::InstanceId;
use crate::vm::{Raise, Stack, Table, Value};

/// The stack that one level of nesting takes.
pub(super) const SLOTS_PER_LEVEL: usize = 32;

/// A Lua value, sorted by how it can leave its VM.
pub(crate) enum Plain<'a> {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Bytes(&'a [u8]),
    Entity(EntityId),
    Point(DVec2),
    Table(Table),
    /// A function, a coroutine or any other userdata.
    Other,
}

impl<'a> Plain<'a> {
    pub fn of(stack: &'a Stack<'_>, value: Value) -> Self {
        match (value, entity_of(stack, value)) {
            (_, Some(id)) => Self::Entity(id),
            (Value::Nil, _) => Self::Nil,
            (Value::Bool(flag), _) => Self::Bool(flag),
            (Value::Int(number), _) => Self::Int(number),
            (Value::Float(number), _) => Self::Float(number),
            (Value::Table(table), _) => Self::Table(table),
            _ => (stack.bytes(value).map(Self::Bytes))
                .or_else(|| point::get(stack, value).map(Self::Point))
                .unwrap_or(Self::Other),
        }
    }
}

/// Why a table is not entered.
pub(crate) enum Refusal {
    Cycle,
    TooDeep,
}

pub(crate) struct Walker {
    pub max_depth: usize,
    /// The addresses of the tables that are being read, outermost first.
    open: Vec<usize>,
    /// Whether every instance has been looked at for a new `_sv`.
    knows_holders: bool,
}

impl Walker {
    pub fn new(max_depth: usize) -> Self {
        Self { max_depth, open: Vec::new(), knows_holders: false }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Starts to read a table. [`Self::leave`] ends that.
    pub fn enter(&mut self, stack: &Stack<'_>, table: Table) -> Result<Option<Refusal>, Raise> {
        stack.reserve(SLOTS_PER_LEVEL)?;
        let refusal = (self.open.contains(&stack.address(table)).then_some(Refusal::Cycle))
            .or((self.open.len() >= self.max_depth).then_some(Refusal::TooDeep));
        self.open.extend(refusal.is_none().then(|| stack.address(table)));
        Ok(refusal)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// The instance whose `_sv` this table is, and whether it took a search of all instances.
    pub fn holder_of(&mut self, stack: &mut Stack<'_>, table: Table) -> (Option<InstanceId>, bool) {
        let is_unknown = component::holder_of(stack, table).is_none()
            && !std::mem::replace(&mut self.knows_holders, true);
        is_unknown.then(|| component::find_new_saved_variables(stack));
        (component::holder_of(stack, table), is_unknown)
    }
}
