//! Plain data between Lua and JSON.

use serde_json::{Map, Number, Value as JsonValue, json};

use super::Param;
use super::walker::{Plain, Refusal, SLOTS_PER_LEVEL, Walker};
use crate::scripting::runtime::Cx;
use crate::types::limits::{exceeded, too_deep};
use crate::vm::{Operand, Raise, Stack, Table, Value, fail};
use crate::world::Message;
use crate::{FaultKind, Json};

/// What each value counts for, beside the bytes of its text.
const VALUE_WEIGHT: usize = 16;
/// What a table with named fields counts for besides. It is a tree node in Rust.
const OBJECT_WEIGHT: usize = 100;
/// What looking at every instance's `_sv` costs. It is flat, since their number depends on what has been collected.
const SEARCH_COST: u64 = 50;

/// Data from a script, and its size as quotas count it.
#[derive(Clone, Default)]
pub(crate) struct Payload {
    pub json: Json,
    pub weight: usize,
    /// Whether a table in it that is no list has an integer key, which JSON writes as a string.
    pub has_integer_keys: bool,
}

/// Data for another script. Each key of its objects starts with a mark for its type, so that `7` and
/// `"7"` arrive as they were sent.
#[derive(Default)]
pub(crate) struct TypedPayload(pub Payload);

const INTEGER_MARK: char = '#';
const STRING_MARK: char = '$';

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// A script sends it out to the game.
    Payload,
    /// A script sends it to another.
    TypedPayload,
    /// It defines a bullet, where `math.huge` means for ever.
    Definition,
    /// The game has asked for it.
    Inspection,
}

impl Param<'_> for TypedPayload {
    const LUA_TYPE: &'static str = "any";
    const OPTIONAL: bool = true;

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        match cx.arg(position) {
            Value::Nil => Ok(Self::default()),
            value => typed_from_lua(cx, value).map(Self),
        }
    }
}

impl Param<'_> for Payload {
    const LUA_TYPE: &'static str = "any";
    const OPTIONAL: bool = true;

    #[inline]
    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        match cx.arg(position) {
            Value::Nil => Ok(Self::default()),
            value => from_lua(cx, value),
        }
    }
}

/// The size of `json`, as quotas count it.
pub(crate) fn weight(json: &JsonValue) -> usize {
    VALUE_WEIGHT
        + match json {
            JsonValue::String(text) => text.len(),
            JsonValue::Array(items) => items.iter().map(weight).sum(),
            JsonValue::Object(fields) => {
                OBJECT_WEIGHT
                    + fields.iter().map(|(key, field)| key.len() + weight(field)).sum::<usize>()
            }
            _ => 0,
        }
}

/// Makes the Lua form of `json`. Null is nil, `5` is an integer and `5.0` a float.
pub(crate) fn to_lua(stack: &mut Stack<'_>, json: &JsonValue) -> Result<Value, Raise> {
    convert(stack, json, false)
}

pub(crate) fn message_to_lua(stack: &mut Stack<'_>, message: &Message) -> Result<Value, Raise> {
    convert(stack, &message.data, message.has_typed_keys)
}

/// A key of a [`TypedPayload`], without its mark.
fn typed_key(key: &str) -> Operand<'_> {
    match key.strip_prefix(INTEGER_MARK).and_then(|digits| digits.parse().ok()) {
        Some(integer) => Operand::Int(integer),
        None => Operand::Bytes(key.strip_prefix(STRING_MARK).unwrap_or(key).as_bytes()),
    }
}

/// JSON writes every key as a string. This restores, in `value`, those that `typed` marks as
/// integers.
pub(crate) fn restore_integer_keys(
    stack: &mut Stack<'_>,
    value: Value,
    typed: &JsonValue,
) -> Result<(), Raise> {
    let Value::Table(table) = value else {
        return Ok(());
    };
    stack.reserve(SLOTS_PER_LEVEL)?;
    let items = (1..).map(Operand::Int).zip(typed.as_array().into_iter().flatten());
    let fields =
        typed.as_object().into_iter().flatten().map(|(key, field)| (typed_key(key), field));
    let mark = stack.mark();
    for (key, inner) in items.chain(fields) {
        if let (Operand::Int(integer), true) = (key, typed.is_object()) {
            stack.set(table, key, stack.get(table, integer.to_string()));
            stack.set(table, integer.to_string(), Value::Nil);
        }
        restore_integer_keys(stack, stack.get(table, key), inner)?;
        stack.cut(mark);
    }
    Ok(())
}

fn convert(stack: &mut Stack<'_>, json: &JsonValue, is_typed: bool) -> Result<Value, Raise> {
    stack.reserve(SLOTS_PER_LEVEL)?;
    Ok(match json {
        JsonValue::Null => Value::Nil,
        JsonValue::Bool(flag) => Value::Bool(*flag),
        JsonValue::Number(number) => (number.as_i64().map(Value::Int))
            .or_else(|| number.as_f64().map(Value::Float))
            .unwrap_or(Value::Nil),
        JsonValue::String(text) => stack.load(text.as_str()),
        JsonValue::Array(items) => {
            let table = stack.new_table_for(items.len(), 0);
            fill(stack, table, (1..).map(Operand::Int).zip(items), is_typed)?
        }
        JsonValue::Object(fields) => {
            let table = stack.new_table_for(0, fields.len());
            let key = |key| if is_typed { typed_key(key) } else { Operand::Bytes(key.as_bytes()) };
            fill(stack, table, fields.iter().map(|(name, field)| (key(name), field)), is_typed)?
        }
    })
}

fn fill<'j>(
    stack: &mut Stack<'_>,
    table: Table,
    entries: impl Iterator<Item = (Operand<'j>, &'j JsonValue)>,
    is_typed: bool,
) -> Result<Value, Raise> {
    let mark = stack.mark();
    for (key, json) in entries {
        let value = convert(stack, json, is_typed)?;
        stack.set(table, key, value);
        stack.cut(mark);
        stack.charge(1)?;
    }
    Ok(table.into())
}

/// Reads plain data. An entity becomes its id and a point `{x, y}`. An error continues a sentence
/// that names the value.
pub(crate) fn from_lua(cx: &mut Cx<'_>, value: Value) -> Result<Payload, Raise> {
    read(cx, value, Purpose::Payload)
}

/// The same, as a [`TypedPayload`].
pub(crate) fn typed_from_lua(cx: &mut Cx<'_>, value: Value) -> Result<Payload, Raise> {
    read(cx, value, Purpose::TypedPayload)
}

pub(crate) fn definition_from_lua(cx: &mut Cx<'_>, value: Value) -> Result<Json, Raise> {
    read(cx, value, Purpose::Definition).map(|payload| payload.json)
}

/// Reads a value that the game has asked for, which `what` names in an error. A controller or
/// component becomes its `_sv`, and the handle of a task or listener becomes null.
pub(crate) fn for_game(cx: &mut Cx<'_>, value: Value, what: &str) -> Result<Json, Raise> {
    read(cx, value, Purpose::Inspection).map(|payload| payload.json).map_err(|raise| match raise {
        Raise::Message(problem) => format!("{what} {problem}").into(),
        other => other,
    })
}

fn read(cx: &mut Cx<'_>, value: Value, purpose: Purpose) -> Result<Payload, Raise> {
    let limits = &cx.rt.config.limits;
    let mut reader = Reader {
        max_weight: limits.payload,
        walker: Walker::new(limits.nesting),
        purpose,
        weight: 0,
        has_integer_keys: false,

        path: Vec::new(),
    };
    let mark = cx.mark();
    let json = reader.read(&mut cx.stack, value);
    cx.cut(mark);
    match json {
        Ok(json) => Ok(Payload {
            json: json.into(),
            weight: reader.weight,
            has_integer_keys: reader.has_integer_keys,
        }),
        Err(Raise::Message(problem)) if reader.path.is_empty() => {
            fail!("must be plain data, but it {problem}")
        }
        Err(Raise::Message(problem)) => {
            let path: String = reader.path.iter().rev().take(8).map(String::as_str).collect();
            fail!("must be plain data, but `{}` {problem}", path.trim_start_matches('.'))
        }
        Err(other) => Err(other),
    }
}

struct Reader {
    max_weight: usize,
    walker: Walker,
    purpose: Purpose,
    weight: usize,
    has_integer_keys: bool,
    /// The way to a bad value, innermost first, gathered as the error comes out.
    path: Vec<String>,
}

impl Reader {
    fn weigh(&mut self, stack: &Stack<'_>, bytes: usize) -> Result<(), Raise> {
        self.weight += bytes;
        if self.weight > self.max_weight {
            let refusal = exceeded(self.max_weight, "bytes of payload in one tick", "max_payload");
            return Err(stack.kill(FaultKind::Quota, refusal));
        }
        stack.charge(1 + bytes as u64 / 256)
    }

    fn read(&mut self, stack: &mut Stack<'_>, value: Value) -> Result<JsonValue, Raise> {
        self.weigh(stack, VALUE_WEIGHT)?;
        let number = |number| {
            Number::from_f64(number).ok_or_else(|| format!("is {number}, not a finite number"))
        };
        let is_inspection = self.purpose == Purpose::Inspection;
        Ok(match Plain::of(stack, value) {
            Plain::Nil => JsonValue::Null,
            Plain::Bool(flag) => flag.into(),
            Plain::Int(integer) => integer.into(),
            Plain::Float(f64::INFINITY) if self.purpose == Purpose::Definition => f32::MAX.into(),
            Plain::Float(float) => number(float)?.into(),
            Plain::Bytes(bytes) => {
                self.weigh(stack, bytes.len())?;
                str::from_utf8(bytes).or(Err("is a string that is not UTF-8"))?.into()
            }
            Plain::Entity(id) => id.to_bits().into(),
            Plain::Point(point) => json!({ "x": number(point.x)?, "y": number(point.y)? }),
            Plain::Table(table) => {
                let is_instance =
                    is_inspection && stack.object(stack.get(table, "__saved_variables")).is_some();
                let table =
                    stack.get(table, "_sv").table().filter(|_| is_instance).unwrap_or(table);
                match self.walker.enter(stack, table)? {
                    Some(Refusal::Cycle) => fail!("is a table that contains itself"),
                    Some(Refusal::TooDeep) => fail!("{}", too_deep(self.walker.max_depth)),
                    None => self.read_table(stack, table).inspect(|_| self.walker.leave())?,
                }
            }
            Plain::Other if is_inspection && stack.object(value).is_some() => JsonValue::Null,
            Plain::Other => fail!("is {}", stack.describe(value)),
        })
    }

    /// A table whose keys are exactly 1 to n is an array. Any other, the empty one too, is an object.
    fn read_table(&mut self, stack: &mut Stack<'_>, table: Table) -> Result<JsonValue, Raise> {
        let (mut keys, mut problem) = (Vec::new(), None);
        let mut entries = stack.entries(table);
        while let Some((key, _)) = entries.next(stack) {
            self.weigh(stack, 1)?;
            stack.bytes(key).map_or(Ok(()), |text| self.weigh(stack, text.len()))?;
            // Which of two bad keys is named must not depend on the order of Lua's hash table.
            let mut refuse = |why| problem = problem.max(Some(why));
            match (key, stack.text(key)) {
                (Value::Int(index), _) => keys.push(Ok(index)),
                (_, Some(name)) => keys.push(Err(name.to_owned())),
                (Value::Str(_), _) => refuse("has a key that is not UTF-8"),
                _ => refuse("has a key that is neither a string nor a whole number"),
            }
        }
        problem.map_or(Ok(()), Err)?;
        // A payload may reach clients, and the private fields of an `_sv` must not.
        let is_private =
            |key: &Result<i64, String>| key.as_ref().is_err_and(|name| name.starts_with('_'));
        if self.purpose != Purpose::Inspection && keys.iter().any(is_private) {
            let (holder, searched) = self.walker.holder_of(stack, table);
            if searched {
                stack.charge(SEARCH_COST).and_then(|()| stack.check_time())?;
            }
            keys.retain(|key| holder.is_none() || !is_private(key));
        }
        // In a fixed order, so that the first bad value is the same in every run.
        keys.sort_unstable();
        let is_array = !keys.is_empty() && keys.iter().zip(1..).all(|(key, n)| *key == Ok(n));

        self.weigh(stack, if is_array { 0 } else { OBJECT_WEIGHT })?;
        let (mut items, mut fields) = (Vec::new(), Map::new());
        let mark = stack.mark();
        for key in keys {
            let value = match &key {
                Ok(index) => stack.get(table, *index),
                Err(name) => stack.get(table, name.as_str()),
            };
            let json = self.read(stack, value).inspect_err(|_| {
                self.path.push(match &key {
                    Ok(index) => format!("[{index}]"),
                    Err(name) => format!(".{name}"),
                });
            })?;
            stack.cut(mark);
            if is_array {
                items.push(json);
                continue;
            }
            self.has_integer_keys |= key.is_ok();
            let name = match (key, self.purpose) {
                (Ok(index), Purpose::TypedPayload) => format!("{INTEGER_MARK}{index}"),
                (Err(name), Purpose::TypedPayload) => format!("{STRING_MARK}{name}"),
                (key, _) => key.map_or_else(|name| name, |index| index.to_string()),
            };
            if fields.contains_key(&name) {
                fail!("has the key {name} both as a number and as a string");
            }
            fields.insert(name, json);
        }
        Ok(if is_array { items.into() } else { fields.into() })
    }
}
