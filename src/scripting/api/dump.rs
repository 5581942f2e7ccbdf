//! `game:dump`, which writes any value as text.

use crate::scripting::bind::declare;
use crate::scripting::bind::walker::{Plain, Walker};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::sorted_keys;
use crate::types::name::is_identifier;
use crate::vm::{Raise, Table, Value};

/// Past these, the text has `...` in place of the rest.
const MAX_DEPTH: usize = 16;
const MAX_BYTES: usize = 16 << 10;

declare! {
    pub(super) static METHODS;

    /// A value as one line of text, for `print`. Tables show their fields, in the order of `pairs`. No
    /// metamethod runs. A cycle, and whatever is too deep or too long, shows as `...`.
    fn dump(cx, value: Option<Value>) -> "string" {
        let mut dump = Dump { text: String::new(), walker: Walker::new(MAX_DEPTH) };
        dump.value(cx, value.unwrap_or(Value::Nil))?;
        cx.charge(dump.text.len() as u64)?;
        cx.give(dump.text)
    }
}

struct Dump {
    text: String,
    walker: Walker,
}

impl Dump {
    fn value(&mut self, cx: &mut Cx<'_>, value: Value) -> Result<(), Raise> {
        let text = match (Plain::of(cx, value), value) {
            (Plain::Entity(id), _) if self.walker.depth() > 0 || value.table().is_none() => {
                format!("entity {id}")
            }
            (_, Value::Table(table)) => return self.table(cx, table),
            (Plain::Bytes(bytes), _) => {
                let rest = if bytes.len() > MAX_BYTES { "..." } else { "" };
                format!("{:?}{rest}", String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES)]))
            }
            (Plain::Nil, _) => "nil".into(),
            (Plain::Bool(flag), _) => flag.to_string(),
            (Plain::Int(number), _) => number.to_string(),
            (Plain::Float(number), _) => format!("{number:?}"),
            (Plain::Point(point), _) => format!("Vec2({:?}, {:?})", point.x, point.y),
            _ => format!("<{}>", cx.describe(value)),
        };
        self.text += &text;
        Ok(())
    }

    fn table(&mut self, cx: &mut Cx<'_>, table: Table) -> Result<(), Raise> {
        if self.walker.enter(cx, table)?.is_some() {
            self.text += "{...}";
            return Ok(());
        }
        let (keys, mut items) = (sorted_keys(cx, table)?, 0);
        self.text += "{";
        for place in 1..=cx.len(keys) {
            self.text += if place == 1 { " " } else { ", " };
            if self.text.len() > MAX_BYTES {
                self.text += "...";
                break;
            }
            cx.scope(|cx| {
                let key = cx.get(keys, place);
                match (
                    key,
                    cx.text(key).filter(|name| name.len() < MAX_BYTES && is_identifier(name)),
                ) {
                    (Value::Int(index), _) if index == items + 1 => items += 1,
                    (_, Some(name)) => self.text += &format!("{name} = "),
                    _ => {
                        self.text += "[";
                        self.value(cx, key)?;
                        self.text += "] = ";
                    }
                }
                self.value(cx, cx.get(table, key))
            })?;
        }
        self.text += if cx.len(keys) == 0 { "}" } else { " }" };
        self.walker.leave();
        Ok(())
    }
}
