//! `radiant.log`. A logger is a plain table, so it can be saved.

use super::radiant::internal;
use crate::LogLevel;
use crate::scripting::bind::{Rest, declare, entity_of, quota};
use crate::scripting::runtime::Cx;
use crate::scripting::{api, stdlib};
use crate::vm::{Outcome, Raise, Returned, SlotRange, Table, Value};

declare! {
    pub(super) static FUNCTIONS;

    /// A logger whose lines start with `[tag]`.
    fn create_logger(cx, tag: Value) -> "Logger" {
        let (logger, metatable) = (cx.new_table(), internal(cx, "logger")?);
        cx.set(logger, "_tag", tag);
        cx.set_metatable(logger, metatable);
        cx.give(logger)
    }
}

crate::scripting::bind::typed_param!(Logger(Table): "Logger");

declare! {
    pub(crate) static METHODS;

    /// Logs that something is broken. The arguments are those of `string.format`; a bad format
    /// is logged as it is, and never raises.
    fn error(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Error, args)
    }

    /// Logs that something looks wrong.
    fn warning(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Warning, args)
    }

    /// Logs ordinary output.
    fn info(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Info, args)
    }

    /// Logs for whoever debugs the script.
    fn debug(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Debug, args)
    }

    /// Logs more finely than `debug`.
    fn detail(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Detail, args)
    }

    /// Logs more finely than `detail`.
    fn spam(cx, this: Logger, args: Rest) {
        log(cx, this, LogLevel::Spam, args)
    }

    /// Names an entity in each line.
    fn set_entity(cx, this: Logger, entity: Value) -> "Logger" {
        cx.set(this.0, "_entity_id", entity_of(cx, entity).map(|id| id.to_bits()));
        cx.give(this.0)
    }

    /// Puts a text in front of each line.
    fn set_prefix(cx, this: Logger, prefix: Value) -> "Logger" {
        cx.set(this.0, "_prefix", prefix);
        cx.give(this.0)
    }
}

fn log(cx: &mut Cx<'_>, Logger(logger): Logger, level: LogLevel, Rest(args): Rest) -> Outcome {
    let mut line = String::new();
    let fields = [("_tag", "[", "] "), ("_entity_id", "#", " "), ("_prefix", "", " ")];
    for (key, before, after) in fields {
        let value = cx.get(logger, key);
        if !value.is_nil() {
            line += &format!("{before}{}{after}", text(cx, value)?);
        }
    }
    let format = cx.get(cx.globals(), "string").table().map(|string| cx.get(string, "format"));
    match cx.eval(format, args) {
        Ok(message) => line += &text(cx, message)?,
        Err(Raise::Killed) => return Err(Raise::Killed),
        _ => line += &unformatted(cx, args)?,
    }
    api::log(cx, level, line)?;
    Ok(Returned::NOTHING)
}

fn unformatted(cx: &mut Cx<'_>, args: SlotRange) -> Result<String, Raise> {
    let parts = (0..args.len()).map(|position| cx.scope(|cx| text(cx, cx.nth(args, position))));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// A value as text, billed as payload, even if its `__tostring` fails.
fn text(cx: &mut Cx<'_>, value: Value) -> Result<String, Raise> {
    let text = match stdlib::to_string(cx, value) {
        Ok(text) => String::from_utf8_lossy(cx.bytes(text).unwrap_or_default()).into_owned(),
        Err(Raise::Killed) => return Err(Raise::Killed),
        Err(_) => cx.describe(value),
    };
    quota::spend_on_events(cx, 0, text.len() + 1)?;
    Ok(text)
}
