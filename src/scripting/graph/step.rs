//! The steps of the paths that name objects.

use std::fmt;

use crate::vm::{Operand, Stack, Value, Variable};

/// The longest string key that can be a step of a path.
const MAX_KEY: usize = 256;

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Int(i64),
    /// The bits of a float.
    Float(u64),
    Bool(bool),
    Text(Box<[u8]>),
    Metatable,
    /// A captured local.
    Variable(Box<str>),
    /// One of the objects that a table holds as keys, or under keys that name nothing. They are
    /// counted in the order in which the file made them.
    Held(u64),
}

impl Step {
    /// The step for a key that can be part of a name.
    pub fn of_key(stack: &Stack<'_>, key: Value) -> Option<Self> {
        Some(match key {
            Value::Int(index) => Self::Int(index),
            Value::Float(number) => Self::Float(number.to_bits()),
            Value::Bool(flag) => Self::Bool(flag),
            _ => Self::Text(stack.bytes(key).filter(|text| text.len() <= MAX_KEY)?.into()),
        })
    }

    /// The inverse of [`Self::of_key`].
    pub fn key(&self) -> Option<Operand<'_>> {
        Some(match *self {
            Self::Int(index) => Operand::Int(index),
            Self::Float(bits) => Operand::Float(f64::from_bits(bits)),
            Self::Bool(flag) => Operand::Bool(flag),
            Self::Text(ref text) => Operand::Bytes(text),
            Self::Metatable | Self::Variable(_) | Self::Held(_) => return None,
        })
    }

    fn variable(&self, stack: &Stack<'_>, object: Value) -> Option<Variable> {
        let Self::Variable(name) = self else { return None };
        stack
            .variables(object.function()?)
            .find(|&variable| stack.variable_name(variable) == **name)
    }

    /// What a table or a Lua function has at this step now.
    pub fn follow(&self, stack: &Stack<'_>, object: Value) -> Value {
        match (self, object) {
            (Self::Metatable, Value::Table(_)) => {
                stack.metatable(object).map_or(Value::Nil, Value::from)
            }
            (_, Value::Table(table)) => stack.get(table, self.key()),
            _ => {
                self.variable(stack, object).map_or(Value::Nil, |variable| stack.variable(variable))
            }
        }
    }

    pub fn assign(&self, stack: &Stack<'_>, object: Value, value: Value) {
        match (self, object) {
            (Self::Metatable, Value::Table(table)) => stack.set_metatable(table, value.table()),
            (_, Value::Table(table)) => stack.set(table, self.key(), value),
            _ => self
                .variable(stack, object)
                .into_iter()
                .for_each(|it| stack.set_variable(it, value)),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(index) => write!(f, "[{index}]"),
            Self::Float(bits) => write!(f, "[{:?}]", f64::from_bits(*bits)),
            Self::Bool(flag) => write!(f, "[{flag}]"),
            Self::Text(text) => write!(f, ".{}", String::from_utf8_lossy(text)),
            Self::Held(place) => write!(f, "[(object {})]", place + 1),
            Self::Metatable => f.write_str(".(metatable)"),
            Self::Variable(name) => write!(f, ".(local {name})"),
        }
    }
}
