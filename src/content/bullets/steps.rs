//! Compiles a kind's steps.

use super::keys::{self, CHANGE_KEYS, DIRECTIONS, FLOW_KEYS, SHOT_KEYS, flag, number};
use super::{Compiler, FOREVER, Read};
use crate::bullet::code::{Address, Basis, Change, Channel, Code, Op, Value};
use crate::bullet::number::Number;
use crate::content::assets::Cursor;
use crate::types::easing::Easing;

const CHANNELS: [(&str, Channel); 4] = [
    ("speed", Channel::Speed),
    ("accel", Channel::Accel),
    ("turn", Channel::Turn),
    ("keep", Channel::Keep),
];

/// The ops whose kinds are written in place, and are compiled after the steps around them.
type Inner<'c> = Vec<(Address, Cursor<'c>)>;

impl Compiler<'_> {
    /// Within a step, the order is: its shot or changes, its signal, its own steps, its wait, and `vanish`.
    /// `times` repeats all but the last.
    pub(super) fn add_step<'c>(&mut self, at: Cursor<'c>, inner: &mut Inner<'c>) -> Read<()> {
        if !(at.value().is_object() || at.value().is_array()) {
            return Err(at.expected("a step, such as one with a `wait` or a `fire`"));
        }
        if at.get(super::COMPILED).is_some() {
            return Err(at.error("is a kind, not a step; give it to a step's `fire`"));
        }
        let steps = keys::steps_of(at, &[FLOW_KEYS, SHOT_KEYS, CHANGE_KEYS].concat())?;
        let body = |compiler: &mut Self| {
            compiler.add_action(at, inner)?;
            compiler.code.ops.extend(at.optional("signal", keys::name)?.map(Op::Signal));
            steps.into_iter().try_for_each(|step| compiler.add_step(step, inner))?;
            compiler.code.ops.extend(at.optional("wait", seconds)?.map(Op::Wait));
            Ok(())
        };
        match at.optional("times", times)? {
            Some(times) => Code::repeat(self, times, body)?,
            None => body(self)?,
        }
        if at.optional("vanish", flag)? == Some(true) {
            self.code.ops.extend([Op::Vanish, Op::Yield]);
        }
        self.code.check_size().map_err(|why| at.error(format_args!("makes a kind that {why}")))
    }

    #[inline(never)]
    fn add_action<'c>(&mut self, at: Cursor<'c>, inner: &mut Inner<'c>) -> Read<()> {
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| at.get(key));
        if let Some(kind) = at.get("fire") {
            if let Some(other) = first_of(CHANGE_KEYS) {
                return Err(
                    other.error("cannot be in a step that fires; give it a step of its own")
                );
            }
            return self.add_reference(Op::Fire(0, keys::shot(at)?.into()), kind, inner);
        }
        let relinks = at.get("link").filter(|link| *link.value() != false);
        if let Some(other) =
            first_of(&["count", "arc", "layers", "slowest", "offset", "args"]).or(relinks)
        {
            return Err(other.error("needs a `fire` in its step"));
        }
        self.code.ops.extend(at.get("link").map(|_| Op::Unlink));
        if let Some(kind) = at.get("kind") {
            self.add_reference(Op::Become(0), kind, inner)?;
        }
        self.add_changes(at)
    }

    /// Adds an op whose kind is filled in later.
    fn add_reference<'c>(&mut self, op: Op, kind: Cursor<'c>, inner: &mut Inner<'c>) -> Read<()> {
        match kind.value().as_str() {
            Some(name) => {
                let file = (self.open)(name).map_err(|error| match error.line {
                    Some(_) => error,
                    None => kind.error(error),
                });
                self.waiting.push_back((self.code.here(), file?));
            }
            None if kind.value().is_object() || kind.value().is_array() => {
                inner.push((self.code.here(), kind))
            }
            None => return Err(kind.expected("a kind, or the name of one")),
        }
        self.code.ops.push(op);
        Ok(())
    }

    fn add_changes(&mut self, at: Cursor<'_>) -> Read<()> {
        let over = at.optional("over", seconds)?;
        let easing =
            at.optional("easing", |at| Easing::parse(at.str()?).map_err(|why| at.error(why)))?;
        let mut values = Vec::new();
        match (keys::direction(at)?, at.get("limit")) {
            (Some(Value(Basis::Aim, aim)), Some(limit)) => {
                self.code.ops.push(Op::Home { aim, limit: number(limit)?, over: over.clone() });
            }
            (_, Some(limit)) => return Err(limit.error("needs an `aim` in its step")),
            (direction, None) => {
                values.extend(direction.map(|to| (Channel::Direction(Channel::UP), to)))
            }
        }
        for (key, channel) in CHANNELS {
            values.extend(at.optional(key, number)?.map(|to| (channel, Value(Basis::Zero, to))));
        }
        if let Some(gravity) = at.get("gravity") {
            let pair = keys::pair(gravity).unwrap_or_else(|| Ok([0.0.into(), number(gravity)?]))?;
            let channels = [Channel::GravityX, Channel::GravityY].into_iter();
            values.extend(channels.zip(pair.map(|to| Value(Basis::Zero, to))));
        }
        if let Some(easing) = at.get("easing").filter(|_| over.is_none() || values.is_empty()) {
            return Err(easing.error(match at.get("limit").filter(|_| values.is_empty()) {
                Some(_) => "does not apply to homing",
                None => "needs an `over`, and something to change in that time",
            }));
        }
        if let Some(over) =
            at.get("over").filter(|_| values.is_empty() && at.get("limit").is_none())
        {
            let names =
                DIRECTIONS.map(|(key, _)| key).into_iter().chain(CHANNELS.map(|(key, _)| key));
            let names = Vec::from_iter(names).join(", ");
            return Err(over.error(format_args!("needs something to change: {names} or gravity")));
        }
        let easing = easing.unwrap_or(Easing::LINEAR);
        let change =
            |(channel, to)| Op::Change(Change { channel, to, over: over.clone(), easing }.into());
        self.code.ops.extend(values.into_iter().map(change));
        Ok(())
    }
}

fn seconds(at: Cursor<'_>) -> Read<Number> {
    match number(at)? {
        Number::Fixed(..0.0) => Err(at.expected("0 seconds or more")),
        seconds => Ok(seconds),
    }
}

fn times(at: Cursor<'_>) -> Read<Number> {
    if at.value() == "forever" {
        return Ok(FOREVER);
    }
    match number(at)? {
        Number::Fixed(..0.0) => Err(at.expected("0 or more")),
        times => Ok(times),
    }
}
