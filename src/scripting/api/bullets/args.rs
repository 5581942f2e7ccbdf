//! Reads the arguments of `game.bullets`. Shots and selectors are read in place, so firing allocates nothing.

use glam::Vec2;
use serde_json::{Map, Value as JsonValue};

use crate::bullet::code::{self, Basis, Offset};
use crate::bullet::number::Number;
use crate::bullet::{Filter, Order};
use crate::content::bullets::{COMPILED, DIRECTIONS, MAX_ARGS, SHOT_KEYS, advice, check_shot};
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{Param, Target, entity_of, json, mismatch, point, scripted};
use crate::scripting::callback;
use crate::scripting::loader::DataFile;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::bullet_kinds::{self, Compiled};
use crate::types::suggest;
use crate::vm::{Raise, Table, Value, fail};
use crate::{BulletKind, EntityId, FileError, Name};

/// Reading this many bytes of a kind costs one instruction.
const BYTES_PER_INSTRUCTION: usize = 16;
/// What opening a file costs, whether or not it has been read before.
const FILE_COST: usize = 200;

pub(super) struct Definition(pub JsonValue);
pub(super) struct Steps(pub JsonValue);
pub(super) struct Options(pub Map<String, JsonValue>);
pub(super) struct Kind(pub BulletKind);
pub(super) struct Aimed(pub Order);
#[derive(Default)]
pub(super) struct Picked(pub Filter);

/// Implements [`Param`] from a function of the argument.
macro_rules! params {
    ($($type:ident: $lua_type:literal, $optional:literal, $read:expr;)*) => {$(
        impl Param<'_> for $type {
            const LUA_TYPE: &'static str = $lua_type;
            const OPTIONAL: bool = $optional;

            fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
                let read: fn(&mut Cx<'_>, Value) -> Result<_, Raise> = $read;
                read(cx, cx.arg(position)).map(Self)
            }
        }
    )*};
}

params! {
    Definition: "BulletDefinition", false, data;
    Steps: "BulletStep[]", false, |cx, value| {
        // One step alone is a list of one.
        let steps = data(cx, value)?;
        Ok(JsonValue::Array(if let JsonValue::Array(list) = steps { list } else { vec![steps] }))
    };
    Options: "BulletMLOptions", false, |cx, value| match data(cx, value)? {
        JsonValue::Object(options) => Ok(options),
        _ => Err(mismatch(cx, "a table of named values", value)),
    };
    Kind: "BulletKind|string", false, |cx, value| {
        if entity_of(cx, value).is_some() || point::get(cx, value).is_some() {
            fail!("must come first, and the shooter goes in the shot: `fire(kind, {{ from = ... }})`");
        }
        kind(cx, value)
    };
    Aimed: "Shot", true, order;
    Picked: "BulletSelector", false, filter;
}

fn data(cx: &mut Cx<'_>, value: Value) -> Result<JsonValue, Raise> {
    table(cx, value)?;
    Ok(json::definition_from_lua(cx, value)?.value().into_owned())
}

fn table(cx: &Cx<'_>, value: Value) -> Result<Table, Raise> {
    match value.table() {
        Some(table) if entity_of(cx, value).is_none() => Ok(table),
        Some(_) => fail!("must be a table of keys, got an entity"),
        None if cx.payload(value, &super::CLASS).is_some() => {
            fail!("is missing; call it with `.`, not `:`")
        }
        None => Err(mismatch(cx, "a table", value)),
    }
}

/// Compiles a definition, which is the parameter `name`.
pub(super) fn compile(cx: &mut Cx<'_>, value: &JsonValue, name: &str) -> Result<BulletKind, Raise> {
    let FileError { file, line, .. } = callback::warning_here(cx, String::new());
    let compiled = bullet_kinds::compile(cx.rt, value, &file, line);
    // A reload of any of the files runs the one that is loading again.
    if crate::scripting::loader::loading_file(cx.rt).is_some() {
        compiled.paths.iter().for_each(|path| cx.rt.vm.files.note_dependency(&file, path));
    }
    for path in &compiled.paths {
        if let Some(digest) = bullet_kinds::digest_of(cx.rt, path) {
            cx.rt.vm.files.note_data(DataFile::BulletKind(path.clone()), digest);
        }
    }
    charge(cx, &compiled)?;
    compiled.kind.map_err(|error| match error.file == file && error.line.is_none() {
        true => format!(
            "`{}` {}",
            lua_path(name, error.key.as_deref()),
            error.message.replace("unknown key", "is an unknown key")
        )
        .replace("`options.bulletml`", "`path`")
        .into(),
        false => error.into(),
    })
}

fn charge(cx: &Cx<'_>, compiled: &Compiled) -> Result<(), Raise> {
    cx.charge((compiled.work / BYTES_PER_INSTRUCTION + compiled.paths.len() * FILE_COST) as u64)
}

/// A path into JSON, as one into the table that it came from. Lua counts items from 1.
fn lua_path(name: &str, key: Option<&str>) -> String {
    let add = |path: String, part: &str| match (
        part.strip_suffix(']').map(str::parse::<usize>),
        part.parse::<usize>(),
    ) {
        (Some(Ok(index)), _) => format!("{path}[{}]", index + 1),
        (_, Ok(index)) => format!("{path}[{index}]"),
        (Some(Err(_)), _) => format!("{path}[{part}"),
        _ => format!("{path}.{part}"),
    };
    key.unwrap_or_default().split(['.', '[']).filter(|part| !part.is_empty()).fold(name.into(), add)
}

fn kind(cx: &mut Cx<'_>, value: Value) -> Result<BulletKind, Raise> {
    if cx.text(value).is_some() {
        let name = name(cx, value)?;
        let compiled = bullet_kinds::find(cx.rt, &name);
        charge(cx, &compiled)?;
        return Ok(compiled.kind.clone()?);
    }
    let text = cx.get(
        table(cx, value).map_err(|raise| {
            match value.is_nil() || entity_of(cx, value).is_some() {
                true => mismatch(cx, "a kind", value),
                false => raise,
            }
        })?,
        COMPILED,
    );
    let text = cx
        .stack
        .bytes(text)
        .ok_or("must come from `bullets.kind` or `bullets.load`, or be a name")?;
    cx.stack.charge((text.len() / BYTES_PER_INSTRUCTION) as u64)?;
    Ok(cx.rt.kinds.bullets.decode(text).ok_or("is not as `bullets.kind` made it")?)
}

fn name(cx: &mut Cx<'_>, value: Value) -> Result<Name, Raise> {
    let text = cx.stack.text(value).filter(|text| text.len() <= 256);
    text.map(|text| cx.rt.names.intern(text)).ok_or_else(|| mismatch(cx, "a name", value))
}

fn flag(cx: &mut Cx<'_>, value: Value) -> Result<bool, Raise> {
    if let Value::Bool(flag) = value { Ok(flag) } else { Err(mismatch(cx, "true or false", value)) }
}

fn number(cx: &mut Cx<'_>, value: Value) -> Result<Number, Raise> {
    match (value.number(), cx.text(value)) {
        (Some(number), _) if number.is_finite() => Ok(number.into()),
        (_, Some(text)) => {
            cx.charge(text.len() as u64)?;
            Ok(Number::parse(text).map_err(|why| format!("is wrong: {why}"))?)
        }
        _ => Err(mismatch(cx, "a finite number or an expression", value)),
    }
}

/// A table of named values, or nil for none.
struct Fields<const N: usize> {
    names: [&'static str; N],
    values: [Value; N],
}

impl<const N: usize> Fields<N> {
    fn read(cx: &mut Cx<'_>, value: Value, names: [&'static str; N]) -> Result<Self, Raise> {
        let mut fields = Self { names, values: [Value::Nil; N] };
        if value.is_nil() {
            return Ok(fields);
        }
        let is_shot = names.contains(&"from");
        if entity_of(cx, value).is_some() {
            let key = if is_shot { "from" } else { "owner" };
            fail!("must be a table of keys, got an entity; put it under `{key}`");
        }
        let hint = |key: &str| {
            let advice = advice(key, &names).filter(|_| is_shot);
            advice.map_or_else(|| suggest::hint(key, names), String::from)
        };
        let (table, mut unknown) = (table(cx, value)?, None);
        cx.charge(cx.capacity(table) as u64)?;
        let (mut entries, mut is_given) = (cx.entries(table), [false; N]);
        while let Some((key, _)) = entries.next(cx) {
            match names.iter().position(|name| cx.text(key) == Some(name)) {
                Some(index) => is_given[index] = true,
                // Which of two is named must not depend on the order of Lua's hash table.
                None => unknown = unknown.max(Some((cx.describe(key), cx.text(key).map(hint)))),
            }
        }
        if let Some((key, hint)) = unknown {
            let hint = hint.filter(|hint| !hint.is_empty());
            fail!(
                "has an unknown key, {key}{}",
                hint.unwrap_or_else(|| format!("; the keys are {}", names.join(", ")))
            );
        }
        cx.reserve(2 * N)?;
        for index in (0..N).filter(|&index| is_given[index]) {
            fields.values[index] = cx.get(table, names[index]);
        }
        Ok(fields)
    }

    fn get<T>(
        &self,
        cx: &mut Cx<'_>,
        name: &str,
        read: impl FnOnce(&mut Cx<'_>, Value) -> Result<T, Raise>,
    ) -> Result<Option<T>, Raise> {
        let value = self.names.iter().zip(self.values).find(|(known, _)| **known == name);
        let value = value.map(|(_, value)| value).filter(|value| !value.is_nil());
        value.map(|value| read(cx, value)).transpose().map_err(|raise| {
            match name_parameter(raise, name) {
                Raise::Message(problem) => format!("is wrong: its {problem}").into(),
                other => other,
            }
        })
    }
}

/// Where an entity or a point is. An entity has its rotation and its id too.
fn place(cx: &mut Cx<'_>, value: Value) -> Result<(Vec2, f32, Option<EntityId>), Raise> {
    if let Some(id) = entity_of(cx, value) {
        return place_of(cx, id);
    }
    let point =
        point::coerce(cx, value).map(|point| point.as_vec2()).filter(|point| point.is_finite());
    Ok((point.ok_or_else(|| mismatch(cx, "an entity or a finite point", value))?, 0.0, None))
}

fn place_of(cx: &mut Cx<'_>, id: EntityId) -> Result<(Vec2, f32, Option<EntityId>), Raise> {
    let slot = Target(id).slot(cx)?;
    scripted::sync(cx, id)?;
    let state = cx.rt.world.entities.state(slot);
    Ok((state.position, state.rotation, Some(id)))
}

fn offset(cx: &mut Cx<'_>, value: Value) -> Result<Offset, Raise> {
    let Some(table) = value.table() else {
        let point =
            point::get(cx, value).map(|point| Offset::By(point.to_array().map(Number::Fixed)));
        return point.map_or_else(|| number(cx, value).map(Offset::Along), Ok);
    };
    let [x, y] = [("x", 1i64), ("y", 2)].map(|(name, index)| match cx.get(table, name) {
        Value::Nil => cx.get(table, index),
        value => value,
    });
    Ok(Offset::By([number(cx, x)?, number(cx, y)?]))
}

fn numbers(cx: &mut Cx<'_>, value: Value) -> Result<Vec<Number>, Raise> {
    let list = value.table().filter(|&list| cx.len(list) <= MAX_ARGS);
    let list =
        list.ok_or_else(|| mismatch(cx, &format!("a list of at most {MAX_ARGS} numbers"), value))?;
    (1..=cx.len(list)).map(|index| cx.scope(|cx| number(cx, cx.get(list, index)))).collect()
}

fn order(cx: &mut Cx<'_>, value: Value) -> Result<Order, Raise> {
    let names = std::array::from_fn(|index| SHOT_KEYS.get(index).copied().unwrap_or("from"));
    let fields = Fields::<{ SHOT_KEYS.len() + 1 }>::read(cx, value, names)?;
    let mut direction = None;
    for (name, basis) in DIRECTIONS {
        let given = fields.get(cx, name, number)?.map(|number| (name, code::Value(basis, number)));
        if let Some(((first, _), _)) = direction.as_ref().zip(given.as_ref()) {
            fail!("has both `{first}` and `{name}`; remove one");
        }
        direction = direction.or(given);
    }
    let shot = code::Shot {
        direction: direction.map(|(_, direction)| direction),
        speed: fields.get(cx, "speed", number)?.map(|speed| code::Value(Basis::Zero, speed)),
        count: fields.get(cx, "count", number)?,
        arc: fields.get(cx, "arc", number)?,
        layers: fields.get(cx, "layers", number)?,
        slowest: fields.get(cx, "slowest", number)?,
        offset: fields.get(cx, "offset", offset)?,
        link: fields.get(cx, "link", flag)?.unwrap_or(false),
        args: fields.get(cx, "args", numbers)?,
    };
    check_shot(&shot).map_err(|(key, why)| format!("is wrong: its `{key}` {why}"))?;
    let (position, rotation, from) = match (fields.get(cx, "from", place)?, cx.rt.world.emitter()) {
        (Some(place), _) => place,
        (None, Some(caller)) => place_of(cx, caller)?,
        (None, None) => fail!("needs a `from`, since no entity is firing it"),
    };
    if shot.link && from.is_none() {
        fail!("has a `link`, so its `from` must be an entity");
    }
    Ok(Order { shot, position: position.into(), rotation, from, ..Order::default() })
}

fn filter(cx: &mut Cx<'_>, value: Value) -> Result<Filter, Raise> {
    let fields =
        Fields::read(cx, value, ["owner", "tag", "kind", "near", "radius", "team", "force"])?;
    let owner = |cx: &mut Cx<'_>, value: Value| {
        let id = value
            .integer()
            .map(|id| EntityId::from_bits(id as u64))
            .or_else(|| entity_of(cx, value));
        id.ok_or_else(|| mismatch(cx, "an entity, a handle or an id", value))
    };
    let radius = |cx: &mut Cx<'_>, value: Value| {
        value
            .number()
            .filter(|radius| *radius >= 0.0)
            .ok_or_else(|| mismatch(cx, "0 or more", value))
    };
    let team = |cx: &mut Cx<'_>, value| match cx.text(value) {
        Some(team @ ("enemy" | "player")) => Ok(team == "player"),
        _ => Err(mismatch(cx, "\"enemy\" or \"player\"", value)),
    };
    let circle = match (fields.get(cx, "near", place)?, fields.get(cx, "radius", radius)?) {
        (Some((centre, ..)), Some(radius)) => Some((centre.into(), radius as f32)),
        (None, None) => None,
        _ => fail!("needs both `near` and `radius`, or neither"),
    };
    Ok(Filter {
        bullet: None,
        owner: fields.get(cx, "owner", owner)?,
        tag: fields.get(cx, "tag", name)?,
        kind: fields.get(cx, "kind", kind)?.map(|kind| kind.root().identity),
        circle,
        is_players: fields.get(cx, "team", team)?.unwrap_or(false),
        force: fields.get(cx, "force", flag)?.unwrap_or(false),
    })
}
