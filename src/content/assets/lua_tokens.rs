//! Splits Lua source just finely enough to tell code from comments and strings.

/// A word, a quoted string or a single byte of anything else.
#[derive(Clone, Copy)]
pub(crate) struct LuaToken<'a> {
    pub text: &'a [u8],
    pub offset: usize,
}

/// The tokens of `source`, less comments and long strings. An unfinished string ends with its line.
pub(crate) fn lua_tokens(source: &[u8]) -> impl Iterator<Item = LuaToken<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let (offset, rest) = (next, source.get(next..)?);
            let skipped = match rest {
                [b' ' | b'\t'..=b'\r', ..] => Some(1),
                [b'-', b'-', comment @ ..] => Some(
                    2 + long_bracket(comment)
                        .unwrap_or_else(|| run(comment, |byte| !matches!(byte, b'\n' | b'\r'))),
                ),
                _ => long_bracket(rest),
            };
            next += match (skipped, *rest.first()?) {
                (Some(len), _) => len,
                (None, b'"' | b'\'') => quoted(rest),
                (None, _) => run(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_').max(1),
            };
            if skipped.is_none() {
                return Some(LuaToken { text: &source[offset..next], offset });
            }
        }
    })
}

fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| test(byte)).count()
}

/// The length of the `[==[ ... ]==]` that `bytes` starts with.
fn long_bracket(bytes: &[u8]) -> Option<usize> {
    let level = run(bytes.strip_prefix(b"[")?, |byte| byte == b'=');
    let body = bytes[level + 1..].strip_prefix(b"[")?;
    let closes = |&at: &usize| {
        body[at] == b']'
            && run(&body[at + 1..], |byte| byte == b'=') == level
            && body.get(at + level + 1) == Some(&b']')
    };
    Some((0..body.len()).find(closes).map_or(bytes.len(), |at| at + 2 * (level + 2)))
}

fn quoted(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match &bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'z', rest @ ..] => 2 + run(rest, |byte| matches!(byte, b' ' | b'\t'..=b'\r')),
            [b'\\', b'\r', b'\n', ..] | [b'\\', b'\n', b'\r', ..] => 3,
            [b'\\', _, ..] => 2,
            [byte, ..] if *byte == bytes[0] => return at + 1,
            _ => 1,
        };
    }
}
