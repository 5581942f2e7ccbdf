//! Lua values as Rust sees them.

use std::ffi::c_int;

use super::Native;
use crate::Name;

/// A Lua value. Scalars are held by value; the rest name a slot on the current stack frame, and
/// last until the stack is cut back below it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Slot),
    Table(Table),
    Function(Function),
    Userdata(Slot),
    Thread(Thread),
}

/// An absolute index into the current stack frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(pub(super) c_int);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Table(pub(super) Slot);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function(pub(super) Slot);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Thread(pub(super) Slot);

/// Neighbouring slots: a call's arguments or its results.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SlotRange {
    pub(super) first: c_int,
    pub(super) len: c_int,
}

/// Keeps a value alive in its VM until it is released. It is not `Copy`, so that it is released once.
/// Clone it only together with the VM's whole state.
#[derive(Clone, Debug)]
pub(crate) struct RegistryRef(pub(super) c_int);

/// A table key that no script can make. Its identity is its address, so it must be a `static`.
pub(crate) struct Key(
    #[expect(dead_code, reason = "it gives each key an address of its own")] pub &'static str,
);

impl RegistryRef {
    pub const NIL: Self = Self(mlua::ffi::LUA_REFNIL);

    /// Moves the reference out, and leaves one to nil.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::NIL)
    }
}

impl Value {
    pub fn is_nil(self) -> bool {
        matches!(self, Self::Nil)
    }

    pub fn is_truthy(self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false))
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// An integer, or a float that equals one.
    pub fn integer(self) -> Option<i64> {
        const RANGE: std::ops::Range<f64> = i64::MIN as f64..-(i64::MIN as f64);
        match self {
            Self::Int(number) => Some(number),
            Self::Float(number) if RANGE.contains(&number) && number as i64 as f64 == number => {
                Some(number as i64)
            }
            _ => None,
        }
    }

    pub fn table(self) -> Option<Table> {
        match self {
            Self::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn function(self) -> Option<Function> {
        match self {
            Self::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What Lua's `type` gives.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Bool(_) => "boolean",
            Self::Int(_) | Self::Float(_) => "number",
            Self::Str(_) => "string",
            Self::Table(_) => "table",
            Self::Function(_) => "function",
            Self::Userdata(_) => "userdata",
            Self::Thread(_) => "thread",
        }
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Self {
        Self::Function(function)
    }
}

impl SlotRange {
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// The range without its first `count` values.
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.len()) as c_int;
        Self { first: self.first + count, len: self.len - count }
    }
}

/// Anything that can be put on the stack.
#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Bytes(&'a [u8]),
    Slot(Slot),
    RegistryRef(c_int),
    Key(&'static Key),
    Native(Native),
}

/// A Rust value that stands for one Lua value.
pub(crate) trait Push {
    fn operand(&self) -> Operand<'_>;
}

macro_rules! push {
    ($($type:ty: $value:ident => $operand:expr;)*) => {$(
        impl Push for $type {
            #[inline(always)]
            fn operand(&self) -> Operand<'_> {
                let $value = self;
                $operand
            }
        }
    )*};
}

push! {
    bool: flag => Operand::Bool(*flag);
    i64: number => Operand::Int(*number);
    u64: number => Operand::Int(*number as i64);
    usize: number => Operand::Int(*number as i64);
    f32: number => Operand::Float(f64::from(*number));
    f64: number => Operand::Float(*number);
    &str: text => Operand::Bytes(text.as_bytes());
    &Name: name => Operand::Bytes(name.as_bytes());
    String: text => Operand::Bytes(text.as_bytes());
    &[u8]: bytes => Operand::Bytes(bytes);
    Table: table => Operand::Slot(table.0);
    Function: function => Operand::Slot(function.0);
    Thread: thread => Operand::Slot(thread.0);
    &RegistryRef: handle => Operand::RegistryRef(handle.0);
    &'static Key: key => Operand::Key(key);
    Operand<'_>: operand => *operand;
    Native: native => Operand::Native(*native);
    Value: value => match *value {
        Value::Nil => Operand::Nil,
        Value::Bool(flag) => Operand::Bool(flag),
        Value::Int(number) => Operand::Int(number),
        Value::Float(number) => Operand::Float(number),
        Value::Str(slot)
        | Value::Table(Table(slot))
        | Value::Function(Function(slot))
        | Value::Userdata(slot)
        | Value::Thread(Thread(slot)) => Operand::Slot(slot),
    };
}

impl<T: Push> Push for Option<T> {
    #[inline(always)]
    fn operand(&self) -> Operand<'_> {
        self.as_ref().map_or(Operand::Nil, Push::operand)
    }
}

pub(crate) trait Visitor {
    fn visit(&mut self, operand: Operand<'_>);
}

/// Arguments or results: nothing, one value, a [`SlotRange`], a slice, or a tuple of those.
pub(crate) trait Values {
    fn count(&self) -> usize;
    fn each(&self, visitor: &mut impl Visitor);
}

impl<T: Push> Values for T {
    #[inline(always)]
    fn count(&self) -> usize {
        1
    }

    #[inline(always)]
    fn each(&self, visitor: &mut impl Visitor) {
        visitor.visit(self.operand());
    }
}

impl Values for SlotRange {
    fn count(&self) -> usize {
        self.len()
    }

    fn each(&self, visitor: &mut impl Visitor) {
        (self.first..self.first + self.len)
            .for_each(|index| visitor.visit(Operand::Slot(Slot(index))));
    }
}

impl Values for &[Value] {
    fn count(&self) -> usize {
        self.len()
    }

    fn each(&self, visitor: &mut impl Visitor) {
        self.iter().for_each(|value| visitor.visit(value.operand()));
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Values),*> Values for ($($part,)*) {
            #[inline(always)]
            fn count(&self) -> usize {
                0 $(+ self.$index.count())*
            }

            #[inline(always)]
            fn each(&self, _visitor: &mut impl Visitor) {
                $(self.$index.each(_visitor);)*
            }
        }
    )*};
}

tuples! { () (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }
