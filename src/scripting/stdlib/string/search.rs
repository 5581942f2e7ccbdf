//! `find`, `match`, `gmatch` and `gsub`.

use std::ops::Range;

use super::matcher::{Capture, MAX_CAPTURES, MatchError, Matcher};
use crate::scripting::runtime::{Cx, native};
use crate::scripting::stdlib::output::Output;
use crate::scripting::stdlib::{args, billing};
use crate::vm::{Native, Outcome, Raise, Returned, Stack, Value, fail};

const STEPS_PER_INSTRUCTION: usize = 4;

pub(crate) const NEXT_MATCH: Native = native!(next_match);
/// What that iterator of `gmatch` captures, here and in saves.
const SUBJECT: u8 = 0;
const PATTERN: u8 = 1;
const FROM: u8 = 2;
const LAST_END: u8 = 3;

type Captures = [Value; MAX_CAPTURES];

impl From<MatchError> for Raise {
    fn from(error: MatchError) -> Self {
        match error {
            MatchError::Unpaid => Self::Killed,
            flaw => flaw.to_string().into(),
        }
    }
}

fn payer<'s>(stack: &'s Stack<'_>) -> impl Fn(usize) -> bool + 's {
    |steps| stack.charge(steps.div_ceil(STEPS_PER_INSTRUCTION) as u64).is_ok()
}

/// The subject, the pattern, and the offset to start from, which may lie past the subject's end.
fn search_args<'a>(stack: &Stack<'a>) -> Result<(&'a [u8], &'a [u8], usize), Raise> {
    let (subject, pattern) = (args::string(stack, 0)?, args::string(stack, 1)?);
    let position = args::optional(stack, 2, args::integer)?.unwrap_or(1);
    Ok((subject, pattern, args::offset(position, subject.len()).min(subject.len() + 1)))
}

/// Puts the first `count` captures on the stack.
fn load_captures<'v>(
    stack: &Stack<'_>,
    matcher: &Matcher<'_>,
    (whole, count): (&Range<usize>, usize),
    values: &'v mut Captures,
) -> Result<&'v [Value], Raise> {
    stack.reserve(count + 4)?;
    let mut bytes = 0;
    for (index, value) in values[..count].iter_mut().enumerate() {
        *value = match matcher.capture(index, whole)? {
            Capture::Position(position) => Value::Int(position as i64),
            Capture::Text(text) => {
                // Captures may overlap, and so be many times the size of the subject.
                bytes += text.len();
                stack.afford(bytes)?;
                stack.load(text)
            }
        };
    }
    Ok(&values[..count])
}

fn give_captures(stack: &Stack<'_>, matcher: &Matcher<'_>, whole: &Range<usize>) -> Outcome {
    let wanted = (whole, matcher.capture_count().max(1));
    stack.give(load_captures(stack, matcher, wanted, &mut [Value::Nil; MAX_CAPTURES])?)
}

pub(super) fn find(cx: &mut Cx<'_>) -> Outcome {
    let (subject, pattern, from) = search_args(cx)?;
    if from > subject.len() {
        return cx.give(Value::Nil);
    }
    let is_plain = cx.arg(3).is_truthy() || {
        billing::scan(cx, pattern.len())?;
        !pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte))
    };
    let mut matcher = Matcher::new(subject, pattern);
    let found = match is_plain {
        true => Matcher::unanchored(subject, pattern).search_plain(from, &payer(cx))?,
        false => matcher.search(from, None, &payer(cx))?,
    };
    let Some(whole) = found else {
        return cx.give(Value::Nil);
    };
    let mut values = [Value::Nil; MAX_CAPTURES];
    let captures = load_captures(cx, &matcher, (&whole, matcher.capture_count()), &mut values)?;
    cx.give((whole.start + 1, whole.end, captures))
}

pub(super) fn first_match(cx: &mut Cx<'_>) -> Outcome {
    let (subject, pattern, from) = search_args(cx)?;
    let mut matcher = Matcher::new(subject, pattern);
    match matcher.search(from, None, &payer(cx))? {
        Some(whole) => give_captures(cx, &matcher, &whole),
        None => cx.give(Value::Nil),
    }
}

pub(super) fn gmatch(cx: &mut Cx<'_>) -> Outcome {
    let (_, _, from) = search_args(cx)?;
    cx.give(cx.new_closure(NEXT_MATCH, (cx.arg(0), cx.arg(1), from, Value::Nil))?)
}

fn next_match(cx: &mut Cx<'_>) -> Outcome {
    let text = |capture| cx.bytes(cx.capture(capture)).unwrap_or_default();
    let offset = |capture| cx.capture(capture).integer().map(|offset| offset as usize);
    let mut matcher = Matcher::unanchored(text(SUBJECT), text(PATTERN));
    let Some(whole) = matcher.search(offset(FROM).unwrap_or(0), offset(LAST_END), &payer(cx))?
    else {
        return Ok(Returned::NOTHING);
    };
    let outcome = give_captures(cx, &matcher, &whole);
    cx.set_capture(FROM, whole.end);
    cx.set_capture(LAST_END, whole.end);
    outcome
}

pub(super) fn gsub(cx: &mut Cx<'_>) -> Outcome {
    let (subject, pattern) = (args::string(cx, 0)?, args::string(cx, 1)?);
    let most = args::optional(cx, 3, args::integer)?.unwrap_or(i64::MAX);
    let template = args::string(cx, 2).ok();
    if template.is_none() && !matches!(cx.arg(2), Value::Function(_) | Value::Table(_)) {
        return Err(args::expected(cx, 2, "string/function/table"));
    }

    let (mut matcher, mut output) = (Matcher::new(subject, pattern), Output::default());
    let (mut count, mut last_end) = (0, None);
    while count < most {
        let from = last_end.unwrap_or(0);
        let Some(whole) = matcher.search(from, last_end, &payer(cx))? else { break };
        output.push(cx, &subject[from..whole.start])?;
        let matched = &subject[whole.clone()];
        match template {
            Some(template) => expand(cx, template, (&matcher, &whole, matched), &mut output)?,
            None => cx.scope(|cx| match look_up(cx, &matcher, &whole)? {
                Value::Nil | Value::Bool(false) => output.push(cx, matched),
                text @ (Value::Str(_) | Value::Int(_) | Value::Float(_)) => {
                    output.push_value(cx, text)
                }
                other => fail!("invalid replacement value (a {})", other.type_name()),
            })?,
        }
        (count, last_end) = (count + 1, Some(whole.end));
        if matcher.is_anchored() {
            break;
        }
    }
    let Some(last_end) = last_end else {
        return cx.give((cx.arg(0), count));
    };
    output.push(cx, &subject[last_end..])?;
    cx.give((output.bytes(), count))
}

/// What the function or table of a `gsub` has for a match.
fn look_up(cx: &mut Cx<'_>, matcher: &Matcher<'_>, whole: &Range<usize>) -> Result<Value, Raise> {
    let (source, mut values) = (cx.arg(2), [Value::Nil; MAX_CAPTURES]);
    if source.table().is_some() {
        let key = load_captures(cx, matcher, (whole, 1), &mut values)?[0];
        billing::callback(cx)?;
        return cx.index(source, key);
    }
    let count = matcher.capture_count().max(1);
    let captures = load_captures(cx, matcher, (whole, count), &mut values)?;
    billing::callback(cx)?;
    cx.eval(source, captures)
}

/// Writes a replacement string, with captures in place of `%0` to `%9`.
fn expand(
    stack: &Stack<'_>,
    mut template: &[u8],
    (matcher, whole, matched): (&Matcher<'_>, &Range<usize>, &[u8]),
    output: &mut Output,
) -> Result<(), Raise> {
    while let Some(escape) = template.iter().position(|&byte| byte == b'%') {
        stack.charge(1)?;
        output.push(stack, &template[..escape])?;
        let piece = match template.get(escape + 1) {
            Some(b'%') => Capture::Text(b"%"),
            Some(b'0') => Capture::Text(matched),
            Some(digit @ b'1'..=b'9') => matcher.capture((digit - b'1').into(), whole)?,
            _ => fail!("invalid use of '%' in replacement string"),
        };
        match piece {
            Capture::Text(text) => output.push(stack, text)?,
            Capture::Position(position) => output.push(stack, position.to_string().as_bytes())?,
        }
        template = &template[escape + 2..];
    }
    output.push(stack, template)
}
