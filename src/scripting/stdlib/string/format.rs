//! `string.format`, with no addresses and no help from the platform's `printf`.

use super::float;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::base::HIDDEN;
use crate::scripting::stdlib::output::Output;
use crate::scripting::stdlib::{args, billing, to_string};
use crate::vm::{Outcome, Raise, Stack, Value, fail};

/// Lua refuses more flags and digits than this in one conversion.
const MOST_MODIFIERS: usize = 20;
/// What it costs to write a float, besides its length.
const FLOAT_COST: u64 = 8;

/// One conversion as it was written, after its `%`.
#[derive(Clone, Copy)]
struct Conversion<'a> {
    modifiers: &'a [u8],
    /// 0 if the format ends first.
    letter: u8,
}

/// The modifiers of a conversion, once they are known to be valid.
#[derive(Default)]
struct Layout<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
}

pub(super) fn format(cx: &mut Cx<'_>) -> Outcome {
    let (mut rest, mut output, mut position) = (args::string(cx, 0)?, Output::default(), 0);
    while let Some(escape) = rest.iter().position(|&byte| byte == b'%') {
        cx.charge(1)?;
        output.push(cx, &rest[..escape])?;
        rest = &rest[escape + 1..];
        if let [b'%', after @ ..] = rest {
            output.push(cx, b"%")?;
            rest = after;
            continue;
        }
        position += 1;
        if position >= cx.args().len() {
            return Err(args::bad(cx, position, "no value"));
        }
        let is_modifier = |byte: &&u8| byte.is_ascii_digit() || b"-+# .".contains(byte);
        let len = rest.iter().take(MOST_MODIFIERS + 1).take_while(is_modifier).count();
        if len > MOST_MODIFIERS {
            fail!("invalid format (too long)");
        }
        let letter = rest.get(len).copied().unwrap_or(0);
        let conversion = Conversion { modifiers: &rest[..len], letter };
        cx.scope(|cx| conversion.write(cx, position, &mut output))?;
        rest = rest.get(len + 1..).unwrap_or_default();
    }
    output.push(cx, rest)?;
    cx.give(output.bytes())
}

impl<'a> Conversion<'a> {
    /// Whether the argument or the modifiers are checked first varies, as it does in Lua.
    fn write(self, cx: &mut Cx<'_>, position: usize, output: &mut Output) -> Result<(), Raise> {
        let field = match self.letter {
            b'c' => self.layout(b"-", false)?.pad("", &[args::integer(cx, position)? as u8], false),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                self.integer(args::integer(cx, position)?)?
            }
            b'a' | b'A' | b'e' | b'E' | b'f' | b'g' | b'G' => {
                let number = args::number(cx, position);
                if !matches!(self.letter, b'a' | b'A') && number.is_err() {
                    return number.map(drop);
                }
                let field = self.layout(b"-+#0 ", true)?.float(number?, self.letter);
                cx.charge(FLOAT_COST + field.len() as u64 / 4)?;
                field
            }
            b'p' => {
                let text = match cx.arg(position) {
                    Value::Nil | Value::Bool(_) | Value::Int(_) | Value::Float(_) => "(null)",
                    _ => HIDDEN,
                };
                self.layout(b"-", false)?.pad("", text.as_bytes(), false)
            }
            b'q' if self.modifiers.is_empty() => return write_literal(cx, position, output),
            b'q' => fail!("specifier '%q' cannot have modifiers"),
            b's' => {
                let text = to_string(cx, cx.arg(position))?;
                let text = cx.bytes(text).unwrap_or_default();
                if self.modifiers.is_empty() {
                    return output.push(cx, text);
                }
                billing::scan(cx, text.len())?;
                if text.contains(&0) {
                    return Err(args::bad(cx, position, "string contains zeros"));
                }
                let layout = self.layout(b"-", true)?;
                let len = text.len().min(layout.precision.unwrap_or(usize::MAX));
                layout.pad("", &text[..len], false)
            }
            _ => fail!("invalid conversion '{}' to 'format'", self.text()),
        };
        output.push(cx, &field)
    }

    fn text(self) -> String {
        let text = [b"%", self.modifiers, &[self.letter]].concat();
        String::from_utf8_lossy(&text).trim_end_matches('\0').into()
    }

    fn layout(self, allowed_flags: &[u8], has_precision: bool) -> Result<Layout<'a>, Raise> {
        let flag_count = self.modifiers.iter().take_while(|flag| allowed_flags.contains(flag));
        let (flags, mut rest) = self.modifiers.split_at(flag_count.count());
        let mut layout = Layout { flags, ..Layout::default() };
        if !rest.starts_with(b"0") {
            layout.width = take_two_digits(&mut rest);
            if has_precision && let [b'.', after @ ..] = rest {
                rest = after;
                layout.precision = Some(take_two_digits(&mut rest));
            }
        }
        if !rest.is_empty() {
            fail!("invalid conversion specification: '{}'", self.text());
        }
        Ok(layout)
    }

    fn integer(self, number: i64) -> Result<Vec<u8>, Raise> {
        let (flags, mut digits): (&[u8], _) = match self.letter {
            b'u' => (b"-0", (number as u64).to_string()),
            b'o' => (b"-#0", format!("{number:o}")),
            b'x' => (b"-#0", format!("{number:x}")),
            b'X' => (b"-#0", format!("{number:X}")),
            _ => (b"-+0 ", number.unsigned_abs().to_string()),
        };
        let layout = self.layout(flags, true)?;
        if let Some(least) = layout.precision {
            digits = format!("{:0>least$}", digits.trim_start_matches('0'));
        }
        let prefix = match (self.letter, layout.has(b'#')) {
            (b'd' | b'i', _) => layout.sign(number < 0),
            (b'o', true) if !digits.starts_with('0') => "0",
            (b'x', true) if number != 0 => "0x",
            (b'X', true) if number != 0 => "0X",
            _ => "",
        };
        Ok(layout.pad(prefix, digits.as_bytes(), layout.precision.is_none()))
    }
}

fn take_two_digits(text: &mut &[u8]) -> usize {
    let digits;
    (digits, *text) = text.split_at(text.iter().take(2).take_while(|b| b.is_ascii_digit()).count());
    digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0'))
}

impl Layout<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    fn float(&self, number: f64, letter: u8) -> Vec<u8> {
        let conversion = letter.to_ascii_lowercase();
        // The sign of a NaN depends on the processor.
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        let mut field = if number.is_finite() {
            let digits = float::digits(number.abs(), conversion, self.precision, self.has(b'#'));
            let base = if conversion == b'a' { "0x" } else { "" };
            self.pad(&[sign, base].concat(), digits.as_bytes(), true)
        } else {
            self.pad(sign, if number.is_nan() { b"nan" } else { b"inf" }, false)
        };
        if letter.is_ascii_uppercase() {
            field.make_ascii_uppercase();
        }
        field
    }

    /// Fills the width. Zeros, where they are allowed, go between the prefix and the body.
    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let (prefix, gap) =
            (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.has(b'-') {
            [prefix, body, &vec![b' '; gap]].concat()
        } else if self.has(b'0') && allows_zeros {
            [prefix, &vec![b'0'; gap], body].concat()
        } else {
            [&vec![b' '; gap], prefix, body].concat()
        }
    }
}

/// `%q`: Lua source for the value.
fn write_literal(stack: &Stack<'_>, position: usize, output: &mut Output) -> Result<(), Raise> {
    let literal = match stack.arg(position) {
        text @ Value::Str(_) => {
            return write_quoted(stack, stack.bytes(text).unwrap_or_default(), output);
        }
        // In decimal it would be read as a float.
        Value::Int(i64::MIN) => format!("{:#x}", i64::MIN).into(),
        Value::Float(f64::INFINITY) => "1e9999".into(),
        Value::Float(f64::NEG_INFINITY) => "-1e9999".into(),
        Value::Float(number) if number.is_nan() => "(0/0)".into(),
        Value::Float(number) => Layout::default().float(number, b'a'),
        plain @ (Value::Nil | Value::Bool(_) | Value::Int(_)) => stack.describe(plain).into(),
        _ => return Err(args::bad(stack, position, "value has no literal form")),
    };
    output.push(stack, &literal)
}

fn write_quoted(stack: &Stack<'_>, mut text: &[u8], output: &mut Output) -> Result<(), Raise> {
    billing::scan(stack, text.len())?;
    output.push(stack, b"\"")?;
    while let Some(at) = text.iter().position(|b| b.is_ascii_control() || b"\"\\".contains(b)) {
        stack.charge(1)?;
        output.push(stack, &text[..at])?;
        let escape = match (text[at], text.get(at + 1)) {
            (byte @ (b'"' | b'\\' | b'\n'), _) => format!("\\{}", char::from(byte)),
            (byte, Some(b'0'..=b'9')) => format!("\\{byte:03}"),
            (byte, _) => format!("\\{byte}"),
        };
        output.push(stack, escape.as_bytes())?;
        text = &text[at + 1..];
    }
    output.push(stack, text)?;
    output.push(stack, b"\"")
}
