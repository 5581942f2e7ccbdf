//! Reads the keys of a kind and of a shot.

use serde_json::Value as JsonValue;

use super::Read;
use crate::Name;
use crate::bullet::code::{Basis, Edge, Kind, Offset, Shot, Value};
use crate::bullet::number::{Args, Number, Variable};
use crate::bullet::program::{MAX_SIZE, MAX_TRAIL};
use crate::content::assets::Cursor;
use crate::types::suggest;

pub(super) const KIND_KEYS: &[&str] = &[
    "sprite", "colour", "color", "radius", "length", "trail", "delay", "life", "edge", "bounces",
    "team", "damage", "pierce", "immune", "tag", "data",
];

pub(crate) const DIRECTIONS: [(&str, Basis); 4] = [
    ("angle", Basis::Zero),
    ("aim", Basis::Aim),
    ("rotate", Basis::Own),
    ("next", Basis::Previous),
];

pub(crate) const SHOT_KEYS: &[&str] = &[
    "angle", "aim", "rotate", "next", "speed", "count", "arc", "layers", "slowest", "offset",
    "link", "args",
];

pub(super) const FLOW_KEYS: &[&str] = &["wait", "times", "vanish", "signal", "steps", "fire"];
pub(super) const CHANGE_KEYS: &[&str] =
    &["accel", "turn", "keep", "gravity", "kind", "over", "easing", "limit"];

pub(crate) const MAX_ARGS: usize = size_of::<Args>() / size_of::<f64>();
const MAX_NAME: usize = 256;

impl Kind {
    /// For a bullet whose kind gives no radius.
    pub const DEFAULT_RADIUS: f32 = 4.0;

    /// An emitter, with the default of every key.
    pub fn plain() -> Self {
        Self { is_emitter: true, damage: 1.0, pierce: Some(0), ..Self::default() }
    }
}

/// What to add to "unknown key" when a kind, a step or a shot has a key that is not among its `known`
/// ones, and is no typo either.
pub(crate) fn advice(key: &str, known: &[&str]) -> Option<&'static str> {
    Some(match key {
        _ if known.contains(&key) => return None,
        "spread" if known.contains(&"arc") => "; did you mean \"arc\"?",
        "spread" => "; give an `arc` to the shot that fires the kind",
        "from" => "; it belongs in a script's shot",
        _ if key == "speed" || DIRECTIONS.iter().any(|(name, _)| *name == key) => {
            "; it belongs in the shot that fires the kind, or in one of the kind's steps"
        }
        _ if SHOT_KEYS.contains(&key) => "; it belongs in the shot that fires the kind",
        _ if KIND_KEYS.contains(&key) || key == "steps" => "; it belongs among a kind's own keys",
        _ if FLOW_KEYS.contains(&key) || CHANGE_KEYS.contains(&key) => {
            "; it belongs in one of the kind's steps"
        }
        _ => return None,
    })
}

/// The items of a list. A Lua table that has named keys too has them under "1", "2" and so on.
fn items<'a>(at: Cursor<'a>, named: &[&str]) -> Read<Vec<Cursor<'a>>> {
    if at.value().is_array() {
        return Ok(at.items()?.collect());
    }
    let items: Vec<_> = (1..).map_while(|place: usize| at.get(&place.to_string())).collect();
    let is_item = |key: &str| key.parse().is_ok_and(|place| (1..=items.len()).contains(&place));
    at.only_keys_or(named, is_item).map(|()| items)
}

/// The steps inside a kind or a step, whose other keys must be among `named`.
pub(super) fn steps_of<'a>(at: Cursor<'a>, named: &[&str]) -> Read<Vec<Cursor<'a>>> {
    let mut keys = at.value().as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some((key, advice)) = keys.find_map(|key| Some((key, advice(key, named)?))) {
        return Err(at.require(key)?.error(format_args!("unknown key{advice}")));
    }
    match (items(at, named)?, at.get("steps")) {
        (steps, None) => Ok(steps),
        (steps, Some(list)) if steps.is_empty() => items(list, &[]),
        (_, Some(list)) => Err(list.error("cannot be given together with steps that have no key")),
    }
}

pub(super) fn name(at: Cursor<'_>) -> Read<Name> {
    match at.str()? {
        text if text.len() > MAX_NAME => {
            Err(at.error(format_args!("must be at most {MAX_NAME} bytes long")))
        }
        text => Ok(text.into()),
    }
}

pub(super) fn flag(at: Cursor<'_>) -> Read<bool> {
    at.value().as_bool().ok_or_else(|| at.expected("true or false"))
}

fn choice<T: Copy>(at: Cursor<'_>, choices: &[(&str, T)]) -> Read<T> {
    let (text, names) = (at.str()?, || choices.iter().map(|(name, _)| *name));
    choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value).ok_or_else(|| {
        let mut error = at.expected(format_args!("one of {}", Vec::from_iter(names()).join(", ")));
        error.message += &suggest::hint(text, names());
        error
    })
}

/// A kind with no steps. What `at` leaves out is as in `defaults`.
pub(super) fn kind(at: Cursor<'_>, defaults: Kind) -> Read<Kind> {
    const EDGES: [(&str, Edge); 4] = [
        ("remove", Edge::Remove),
        ("keep", Edge::Keep),
        ("bounce", Edge::Bounce),
        ("wrap", Edge::Wrap),
    ];
    let up_to = |key, max: f32| {
        let wanted = if max < f32::MAX { format!("from 0 to {max}") } else { "0 or more".into() };
        at.optional(key, |at| at.f32_where(&wanted, |value| (0.0..=max).contains(&value)))
    };
    let count = |at: Cursor<'_>| at.whole(0..=u32::MAX - 1);
    let pierce = |at: Cursor<'_>| match at.value() {
        JsonValue::Bool(pierces) => Ok((!pierces).then_some(0)),
        _ => count(at).map(Some),
    };
    let is_visible =
        ["sprite", "radius", "length", "trail"].iter().any(|key| at.get(key).is_some());
    let radius =
        if defaults.is_emitter && is_visible { Kind::DEFAULT_RADIUS } else { defaults.radius };
    let length = up_to("length", MAX_SIZE)?;
    let kind = Kind {
        is_emitter: defaults.is_emitter && !is_visible,
        sprite: at.optional("sprite", name)?.or(defaults.sprite),
        colour: at.either("colour", "color")?.map(name).transpose()?.or(defaults.colour),
        radius: up_to("radius", MAX_SIZE)?.unwrap_or(radius),
        length: length.unwrap_or(defaults.length),
        trail: up_to("trail", MAX_TRAIL)?.unwrap_or(defaults.trail),
        delay: up_to("delay", f32::MAX)?.unwrap_or(defaults.delay),
        life: up_to("life", f32::MAX)?.or(defaults.life),
        edge: at.optional("edge", |at| choice(at, &EDGES))?.unwrap_or(defaults.edge),
        bounces: at.optional("bounces", count)?.or(defaults.bounces),
        is_players: (at
            .optional("team", |at| choice(at, &[("enemy", false), ("player", true)]))?)
        .unwrap_or(defaults.is_players),
        damage: up_to("damage", f32::MAX)?.unwrap_or(defaults.damage),
        // A laser that went at its first touch would be a surprise.
        pierce: (at.optional("pierce", pierce)?)
            .unwrap_or(defaults.pierce.filter(|_| at.get("length").or(at.get("trail")).is_none())),
        is_immune: at.optional("immune", flag)?.unwrap_or(defaults.is_immune),
        tag: at.optional("tag", name)?.or(defaults.tag),
        data: at.get("data").map_or(defaults.data, |data| data.value().clone().into()),
        ..defaults
    };
    if kind.length > 0.0 && kind.trail > 0.0 {
        return Err(at.error("has both a `length` and a `trail`; a laser is straight or curved"));
    }
    match at.get("bounces").filter(|_| !matches!(kind.edge, Edge::Bounce | Edge::Wrap)) {
        Some(bounces) => Err(bounces.error("needs an `edge` of \"bounce\" or \"wrap\"")),
        None => Ok(kind),
    }
}

pub(super) fn number(at: Cursor<'_>) -> Read<Number> {
    match at.value() {
        JsonValue::String(text) => Number::parse(text).map_err(|why| at.error(why)),
        JsonValue::Number(_) => at.f64().map(Number::Fixed),
        _ => Err(at.expected("a number or an expression")),
    }
}

/// `{"x": 1, "y": 2}` or `[1, 2]`. None for what is no list or object.
pub(super) fn pair(at: Cursor<'_>) -> Option<Read<[Number; 2]>> {
    let read = || match items(at, &["x", "y"])?[..] {
        [] => Ok([number(at.require("x")?)?, number(at.require("y")?)?]),
        [x, y] => Ok([number(x)?, number(y)?]),
        _ => Err(at.expected("a number or a point")),
    };
    (at.value().is_array() || at.value().is_object()).then(read)
}

pub(super) fn direction(at: Cursor<'_>) -> Read<Option<Value>> {
    let mut given = DIRECTIONS.iter().filter_map(|&(key, basis)| Some((key, basis, at.get(key)?)));
    match (given.next(), given.next()) {
        (Some((first, ..)), Some((_, _, second))) => {
            Err(second.error(format_args!("cannot be given together with `{first}`; remove one")))
        }
        (first, _) => first.map(|(_, basis, at)| Ok(Value(basis, number(at)?))).transpose(),
    }
}

pub(super) fn shot(at: Cursor<'_>) -> Read<Shot> {
    let offset =
        |at| pair(at).map_or_else(|| number(at).map(Offset::Along), |pair| pair.map(Offset::By));
    let args = |at| match items(at, &[])? {
        items if items.len() > MAX_ARGS => {
            Err(at.expected(format_args!("at most {MAX_ARGS} numbers")))
        }
        items => items.into_iter().map(number).collect(),
    };
    let shot = Shot {
        direction: direction(at)?,
        speed: at.optional("speed", number)?.map(|speed| Value(Basis::Zero, speed)),
        count: at.optional("count", number)?,
        arc: at.optional("arc", number)?,
        layers: at.optional("layers", number)?,
        slowest: at.optional("slowest", number)?,
        offset: at.optional("offset", offset)?,
        link: at.optional("link", flag)?.unwrap_or(false),
        args: at.optional("args", args)?,
    };
    check_shot(&shot).map_err(|(key, why)| at.get(key).unwrap_or(at).error(why))?;
    Ok(shot)
}

/// Checks the numbers that all of a shot's bullets share. An error is a key, and what is wrong with it.
pub(crate) fn check_shot(shot: &Shot) -> Result<(), (&'static str, String)> {
    for (key, number) in [("count", &shot.count), ("layers", &shot.layers), ("arc", &shot.arc)] {
        match number {
            Some(Number::Fixed(value @ ..0.0)) if key != "arc" => {
                return Err((key, format!("must be 0 or more, got {value}")));
            }
            Some(number) if number.uses(Variable::Place) => {
                return Err((key, "cannot use `$i`, since it is for the whole shot".into()));
            }
            _ => {}
        }
    }
    Ok(())
}
