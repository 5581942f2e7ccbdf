//! The types that a declared function can take.

use crate::scripting::runtime::Cx;
use crate::types::easing::Easing;
use crate::types::suggest;
use crate::vm::{Function, Raise, SlotRange, Stack, Table, Value, fail};
use crate::{EntityId, Name};

/// Names are kept by the host, so a script may not make them as large as it likes.
const MAX_NAME: usize = 256;

/// A Rust type that an argument is read as. An error continues a sentence that names the parameter.
pub(crate) trait Param<'a>: Sized {
    const LUA_TYPE: &'static str;
    const OPTIONAL: bool = false;

    fn read(cx: &mut Cx<'a>, position: usize) -> Result<Self, Raise>;
}

/// An entity, given as its table, a handle or its id. It may be gone.
#[derive(Clone, Copy)]
pub(crate) struct Target(pub EntityId);

/// All the remaining arguments.
#[derive(Clone, Copy)]
pub(crate) struct Rest(pub SlotRange);

#[cold]
pub(crate) fn mismatch(stack: &Stack<'_>, expected: &str, got: Value) -> Raise {
    format!("must be {expected}, got {}", stack.describe(got)).into()
}

/// Implements [`Param`] for types that are a plain view of the argument.
macro_rules! params {
    ($($type:ty: $lua_type:literal, $expected:literal, |$cx:pat_param, $value:ident| $view:expr;)*) => {$(
        impl Param<'_> for $type {
            const LUA_TYPE: &'static str = $lua_type;

            #[inline(always)]
            fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
                let ($cx, $value) = (&*cx, cx.arg(position));
                $view.ok_or_else(|| mismatch(cx, $expected, $value))
            }
        }
    )*};
}

/// Defines a [`Param`] that reads as another does, under a more telling name for editors.
macro_rules! typed_param {
    ($visibility:vis $name:ident($inner:ty): $lua_type:literal) => {
        $visibility struct $name($visibility $inner);

        impl $crate::scripting::bind::Param<'_> for $name {
            const LUA_TYPE: &'static str = $lua_type;

            fn read(
                cx: &mut $crate::scripting::runtime::Cx<'_>,
                position: usize,
            ) -> Result<Self, $crate::vm::Raise> {
                <$inner as $crate::scripting::bind::Param>::read(cx, position).map(Self)
            }
        }
    };
}
pub(crate) use typed_param;

/// Defines a [`Param`] for the id that an object of one of these classes carries.
macro_rules! object_param {
    ($visibility:vis $name:ident: $lua_type:literal, $expected:literal, $($class:expr),+) => {
        $visibility struct $name(pub u64);

        impl $crate::scripting::bind::Param<'_> for $name {
            const LUA_TYPE: &'static str = $lua_type;

            fn read(cx: &mut $crate::scripting::runtime::Cx<'_>, position: usize) -> Result<Self, $crate::vm::Raise> {
                let value = cx.arg(position);
                let payload = [$(&$class),+].into_iter().find_map(|class| cx.payload(value, class));
                Ok(Self(payload.ok_or_else(|| $crate::scripting::bind::mismatch(cx, $expected, value))?[0]))
            }
        }
    };
}
pub(crate) use object_param;

params! {
    i64: "integer", "a whole number", |_, value| value.integer();
    Table: "table", "a table", |_, value| value.table();
    Function: "function", "a function", |_, value| value.function();
    Value: "any", "anything", |_, value| Some(value);
    bool: "boolean", "true or false", |_, value| match value {
        Value::Bool(flag) => Some(flag),
        _ => None,
    };
    Target: "Entity|EntityHandle|integer", "an entity, a handle or an id", |cx, value| {
        let id = value.integer().map(|id| EntityId::from_bits(id as u64));
        id.or_else(|| super::entity_of(cx, value)).map(Target)
    };
}

impl Param<'_> for f64 {
    const LUA_TYPE: &'static str = "number";

    #[inline(always)]
    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        match cx.arg_number(position) {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(mismatch(cx, "a finite number", cx.arg(position))),
            None => Err(mismatch(cx, "a number", cx.arg(position))),
        }
    }
}

impl Param<'_> for f32 {
    const LUA_TYPE: &'static str = "number";

    #[inline(always)]
    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        let number = f64::read(cx, position)? as f32;
        match number.is_finite() {
            true => Ok(number),
            false => Err(mismatch(cx, "a number within ±3.4e38", cx.arg(position))),
        }
    }
}

/// A count.
impl Param<'_> for usize {
    const LUA_TYPE: &'static str = "integer";

    #[inline]
    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        f64::read(cx, position)?;
        let value = cx.arg(position);
        (value.integer().and_then(|count| count.try_into().ok()))
            .ok_or_else(|| mismatch(cx, "a whole number, 0 or more", value))
    }
}

impl<'a> Param<'a> for &'a str {
    const LUA_TYPE: &'static str = "string";

    #[inline]
    fn read(cx: &mut Cx<'a>, position: usize) -> Result<Self, Raise> {
        match cx.arg_bytes(position) {
            Some(bytes) if bytes.len() > MAX_NAME => {
                fail!("must be at most {MAX_NAME} bytes long, got {}", bytes.len())
            }
            Some(bytes) => {
                str::from_utf8(bytes).map_err(|_| mismatch(cx, "UTF-8 text", cx.arg(position)))
            }
            None => Err(mismatch(cx, "a string", cx.arg(position))),
        }
    }
}

impl Param<'_> for Name {
    const LUA_TYPE: &'static str = "string";

    #[inline]
    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        let text = <&str>::read(cx, position)?;
        Ok(cx.rt.names.intern(text))
    }
}

impl Param<'_> for Easing {
    const LUA_TYPE: &'static str = "Easing";

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        Ok(Self::parse(<&str>::read(cx, position)?)?)
    }
}

impl<'a, P: Param<'a>> Param<'a> for Option<P> {
    const LUA_TYPE: &'static str = P::LUA_TYPE;
    const OPTIONAL: bool = true;

    #[inline]
    fn read(cx: &mut Cx<'a>, position: usize) -> Result<Self, Raise> {
        match cx.arg(position) {
            Value::Nil => Ok(None),
            _ => P::read(cx, position).map(Some),
        }
    }
}

impl Param<'_> for Rest {
    const LUA_TYPE: &'static str = "...";

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        Ok(Self(cx.args().skip(position)))
    }
}

impl Target {
    /// The entity's slot in the store, or the error for one that is gone.
    pub fn slot(self, cx: &Cx<'_>) -> Result<usize, Raise> {
        let slot = cx.rt.world.entities.slot(self.0);
        slot.ok_or_else(|| format!("entity {} is gone; check `:is_valid()` first", self.0).into())
    }
}

/// Refuses a table of options that has a key other than these.
pub(crate) fn only_options(cx: &mut Cx<'_>, options: Table, known: &[&str]) -> Result<(), Raise> {
    let keys = crate::scripting::stdlib::sorted_keys(cx, options)?;
    for key in (1..=cx.len(keys).min(known.len() + 1)).map(|place| cx.get(keys, place)) {
        let text = cx.text(key).unwrap_or_default();
        if !known.contains(&text) {
            fail!(
                "unknown option {}{}",
                cx.describe(key),
                suggest::hint(text, known.iter().copied())
            );
        }
    }
    Ok(())
}
