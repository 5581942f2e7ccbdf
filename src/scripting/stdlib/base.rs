//! The base functions.

use super::string::float;
use super::{Replacements, args, billing, order, pairs};
use crate::scripting::bind::{chain, entity_table};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Key, Native, Outcome, Raise, Returned, Stack, Table, Value, fail};

/// In a metatable of ours that must stay in place: a `function(table, metatable)` that chains a
/// script's metatable behind it.
pub(crate) static ADOPT: Key = Key("adopt");

pub(super) const REPLACEMENTS: Replacements = &[
    ("getmetatable", native!(get_metatable)),
    ("next", order::NEXT),
    ("pairs", pairs::PAIRS),
    ("pcall", Native::PCALL),
    ("setmetatable", native!(set_metatable)),
    ("tostring", native!(|cx| to_string(cx, args::any(cx, 0)?).and_then(|text| cx.give(text)))),
    ("xpcall", Native::XPCALL),
];

pub(super) const BILLS: Replacements = &[("tonumber", native!(bill_tonumber))];

/// What scripts see in place of an address.
pub(super) const HIDDEN: &str = "hidden";

/// The metatable as the script knows it, which for an entity or its globals is not the real one.
pub(crate) fn visible_metatable(stack: &Stack<'_>, value: Value) -> Option<Table> {
    let metatable = stack.metatable(value)?;
    let is_entity = value.table().is_some_and(|table| entity_table::id(stack, table).is_some());
    match is_entity || !stack.get(metatable, &ADOPT).is_nil() {
        true => chain::class(stack, value),
        false => Some(metatable),
    }
}

fn get_metatable(cx: &mut Cx<'_>) -> Outcome {
    let Some(metatable) = visible_metatable(cx, args::any(cx, 0)?) else {
        return cx.give(Value::Nil);
    };
    match cx.get(metatable, "__metatable") {
        Value::Nil => cx.give(metatable),
        stand_in => cx.give(stand_in),
    }
}

fn set_metatable(cx: &mut Cx<'_>) -> Outcome {
    let table = args::table(cx, 0)?;
    let metatable = cx.arg(1).table();
    if metatable.is_none() && !(cx.arg(1).is_nil() && cx.args().len() > 1) {
        return Err(args::expected(cx, 1, "nil or table"));
    }
    if visible_metatable(cx, table.into()).is_some_and(|old| !cx.get(old, "__metatable").is_nil()) {
        fail!("cannot change a protected metatable");
    }
    if let Some(metatable) = metatable {
        if !cx.get(metatable, "__gc").is_nil() {
            fail!("setmetatable: `__gc` is not allowed: a finaliser would run outside any budget");
        }
        if !matches!(cx.get(metatable, "__call"), Value::Nil | Value::Function(_)) {
            fail!("setmetatable: `__call` must be a function");
        }
    }
    adopt_metatable(cx, table, metatable)?;
    cx.give(table)
}

/// Gives a table a metatable that a script made, behind ours if it has one that must stay.
pub(crate) fn adopt_metatable(
    cx: &mut Cx<'_>,
    table: Table,
    metatable: Option<Table>,
) -> Result<(), Raise> {
    match cx.metatable(table).map(|old| cx.get(old, &ADOPT)) {
        Some(Value::Function(adopt)) => drop(cx.call(adopt, (table, metatable))?),
        Some(_) if entity_table::id(cx, table).is_some() => {
            entity_table::set_class(cx, table, metatable);
        }
        _ => cx.set_metatable(table, metatable),
    }
    Ok(())
}

/// A number as Lua writes it in the C locale, except that NaN has no sign, which would depend on the
/// processor. Any other value is returned as it is.
pub(super) fn number_to_string(stack: &Stack<'_>, value: Value) -> Value {
    match value {
        Value::Int(number) => stack.load(number.to_string()),
        Value::Float(number) => stack.load(float::to_string(number)),
        _ => value,
    }
}

/// `tonumber`, which takes no decimal point but `.`.
fn bill_tonumber(cx: &mut Cx<'_>) -> Outcome {
    let Some(text) = cx.arg_bytes(0) else {
        return Ok(Returned::NOTHING);
    };
    billing::scan(cx, text.len())?;
    match cx.arg(1).is_nil() && cx.to_number(cx.arg(0)).is_none() {
        true => cx.give(""),
        false => Ok(Returned::NOTHING),
    }
}

/// `tostring`, with no addresses.
pub(crate) fn to_string(cx: &mut Cx<'_>, value: Value) -> Result<Value, Raise> {
    let metamethod = args::metafield(cx, value, "__tostring");
    if !metamethod.is_nil() {
        let text = cx.eval(metamethod, value)?;
        return match number_to_string(cx, text) {
            text @ Value::Str(_) => Ok(text),
            _ => fail!("'__tostring' must return a string"),
        };
    }
    Ok(match value {
        Value::Str(_) | Value::Int(_) | Value::Float(_) => number_to_string(cx, value),
        Value::Nil | Value::Bool(_) => cx.load(cx.describe(value)),
        _ => {
            let name = cx.bytes(args::metafield(cx, value, "__name"));
            match (name, value.table().and_then(|table| entity_table::id(cx, table))) {
                (None, Some(id)) => cx.load(format!("entity {id}")),
                _ => {
                    let name = name.unwrap_or(value.type_name().as_bytes());
                    cx.load(&[name, b": ", HIDDEN.as_bytes()].concat()[..])
                }
            }
        }
    })
}
