//! `Vec2`: a mutable point with operators.

use glam::DVec2;

use super::declare::{declare, find, name_parameter};
use super::{Param, mismatch};
use crate::scripting::runtime::{Cx, native};
use crate::types::degrees;
use crate::vm::{Class, Outcome, Raise, Returned, Stack, Value, fail};

pub(crate) static POINT: Class = Class::new(
    "Vec2",
    &[
        ("__index", native!(field)),
        ("__newindex", native!(set_field)),
        ("__add", native!(|cx| operate(cx, "add", false, |a, b| a + b))),
        ("__sub", native!(|cx| operate(cx, "subtract", false, |a, b| a - b))),
        ("__mul", native!(|cx| operate(cx, "multiply", true, |a, b| a * b))),
        ("__div", native!(|cx| operate(cx, "divide", true, |a, b| a / b))),
        ("__unm", native!(|cx| operate(cx, "negate", false, |a, _| -a))),
        ("__eq", native!(|cx| cx.give(get(cx, cx.arg(0)) == get(cx, cx.arg(1))))),
        ("__tostring", native!(to_string)),
    ],
);

/// The global `Vec2`. Points are mutable, so `zero` and `one` are made afresh each time.
pub(crate) static CONSTRUCTOR: Class = Class::new(
    "Vec2Class",
    &[
        ("__call", native!(|cx| construct(cx).map_err(|raise| raise.within("Vec2")))),
        ("__index", native!(|cx| member(cx, cx.arg_bytes(1).unwrap_or_default()))),
    ],
);

declare! {
    pub(crate) static METHODS;

    /// The distance from the origin.
    fn length(cx, this: DVec2) -> "number" {
        cx.give(this.length())
    }

    /// The distance to another point.
    fn distance_to(cx, this: DVec2, other: DVec2) -> "number" {
        cx.give(this.distance(other))
    }

    /// Scales this point to length 1, in place, and returns it. Zero stays zero.
    fn normalize(cx, this: DVec2) -> "Vec2" {
        cx.set_payload(cx.arg(0), payload(unit(this).unwrap_or_default()));
        cx.give(cx.arg(0))
    }

    /// The dot product.
    fn dot(cx, this: DVec2, other: DVec2) -> "number" {
        cx.give(this.dot(other))
    }

    /// A new point, the fraction `t` of the way to `other`.
    fn lerp(cx, this: DVec2, other: DVec2, t: f64) -> "Vec2" {
        cx.give(new(cx, this * (1.0 - t) + other * t))
    }

    /// A new point, `factor` times this one.
    fn scaled(cx, this: DVec2, factor: f64) -> "Vec2" {
        cx.give(new(cx, this * factor))
    }

    /// A new point, moved by `offset`.
    fn translated(cx, this: DVec2, offset: DVec2) -> "Vec2" {
        cx.give(new(cx, this + offset))
    }

    /// A new point, turned about the origin by `degrees`.
    fn rotated(cx, this: DVec2, degrees: f64) -> "Vec2" {
        cx.give(new(cx, degrees::unit(degrees).rotate(this)))
    }

    /// Its direction from the origin, in degrees from -180 to 180.
    fn angle(cx, this: DVec2) -> "number" {
        cx.give(degrees::of(this))
    }
}

declare! {
    pub(crate) static FUNCTIONS;

    /// The point at an angle in `degrees`, and `length` or else 1 from the origin.
    fn polar(cx, degrees: f64, length: Option<f64>) -> "Vec2" {
        cx.give(new(cx, degrees::unit(degrees) * length.unwrap_or(1.0)))
    }
}

fn payload(point: DVec2) -> [u64; 2] {
    point.to_array().map(f64::to_bits)
}

pub(crate) fn new(stack: &Stack<'_>, point: DVec2) -> Value {
    stack.new_object(&POINT, payload(point))
}

pub(crate) fn get(stack: &Stack<'_>, value: Value) -> Option<DVec2> {
    stack.payload(value, &POINT).map(|bits| bits.map(f64::from_bits).into())
}

/// A point, or a plain `{x = 1, y = 2}` or `{1, 2}`.
pub(crate) fn coerce(stack: &Stack<'_>, value: Value) -> Option<DVec2> {
    let Some(table) = value.table() else {
        return get(stack, value);
    };
    let axis =
        |name, index: i64| stack.get(table, name).number().or(stack.get(table, index).number());
    Some(DVec2::new(axis("x", 1)?, axis("y", 2)?))
}

/// The vector of length 1 in this direction, if it has one.
pub(crate) fn unit(vector: DVec2) -> Option<DVec2> {
    let length = vector.length();
    if length.is_normal() {
        return Some(vector / length);
    }
    // Squaring overflowed or underflowed.
    let scaled = vector / vector.abs().max_element();
    scaled.is_finite().then(|| scaled / scaled.length())
}

impl Param<'_> for DVec2 {
    const LUA_TYPE: &'static str = "Vec2|table";

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        of_value(cx, cx.arg(position))
    }
}

/// A point, a plain table or an entity's position.
pub(crate) fn of_value(cx: &Cx<'_>, value: Value) -> Result<DVec2, Raise> {
    // An idle entity keeps its position in the host, not in its table.
    let entity = super::entity_of(cx, value).and_then(|id| cx.rt.world.entities.slot(id));
    coerce(cx, value)
        .or_else(|| entity.map(|slot| cx.rt.world.entities.state(slot).position.as_dvec2()))
        .ok_or_else(|| mismatch(cx, "a Vec2 or a table with x and y", value))
}

fn construct(cx: &mut Cx<'_>) -> Outcome {
    let axis = |position, name| {
        let value = cx.arg(position);
        value.number().ok_or_else(|| name_parameter(mismatch(cx, "a number", value), name))
    };
    let point = match (cx.args().len(), coerce(cx, cx.arg(1))) {
        (1, _) => DVec2::ZERO,
        (2, Some(copy)) => copy,
        _ => DVec2::new(axis(1, "x")?, axis(2, "y")?),
    };
    cx.give(new(cx, point))
}

fn member(stack: &Stack<'_>, name: &[u8]) -> Outcome {
    match name {
        b"zero" => stack.give(new(stack, DVec2::ZERO)),
        b"one" => stack.give(new(stack, DVec2::ONE)),
        _ => stack.give(find(METHODS, name).or_else(|| find(FUNCTIONS, name))),
    }
}

fn field(cx: &mut Cx<'_>) -> Outcome {
    let point = get(cx, cx.arg(0)).unwrap_or_default();
    match cx.arg_bytes(1).unwrap_or_default() {
        b"x" => cx.give(point.x),
        b"y" => cx.give(point.y),
        name => member(cx, name),
    }
}

fn set_field(cx: &mut Cx<'_>) -> Outcome {
    let mut point = get(cx, cx.arg(0)).unwrap_or_default();
    let (axis, name) = match cx.arg_bytes(1).unwrap_or_default() {
        b"x" => (&mut point.x, "x"),
        b"y" => (&mut point.y, "y"),
        _ => fail!("a Vec2 has only x and y, not {}", cx.describe(cx.arg(1))),
    };
    let value = cx.arg(2);
    *axis = value.number().ok_or_else(|| name_parameter(mismatch(cx, "a number", value), name))?;
    cx.set_payload(cx.arg(0), payload(point));
    Ok(Returned::NOTHING)
}

fn operate(cx: &Cx<'_>, verb: &str, takes_numbers: bool, op: fn(DVec2, DVec2) -> DVec2) -> Outcome {
    let operand = |position| {
        let value = cx.arg(position);
        (value.number().filter(|_| takes_numbers).map(DVec2::splat))
            .or_else(|| coerce(cx, value))
            .ok_or_else(|| format!("cannot {verb} a Vec2 and {}", cx.describe(value)))
    };
    cx.give(new(cx, op(operand(0)?, operand(1)?)))
}

fn to_string(cx: &mut Cx<'_>) -> Outcome {
    let DVec2 { x, y } = get(cx, cx.arg(0)).unwrap_or_default();
    cx.give(format!("({x:?}, {y:?})"))
}
