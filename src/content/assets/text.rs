//! From the bytes that an editor saved to text.

use encoding_rs::{UTF_16BE, UTF_16LE};

use super::lua_tokens;
use crate::FileError;

/// Replaces bytes that are not UTF-8 in JSON text. It is a control character, so the parser accepts
/// it in a comment and nowhere else.
pub(super) const UNDECODED: char = '\u{1a}';

/// The first byte of a compiled Lua chunk.
const ESCAPE: u8 = 0x1b;

/// Decodes a Lua file and blanks its `#!` line. Line numbers stay as in the file.
pub(super) fn lua(file: &str, bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let decoded = decode(file, bytes)?;
    let mut source = unpadded(file, &decoded)?;
    if source.starts_with(b"#") {
        let end = source.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        source = &source[end.unwrap_or(source.len())..];
    }
    if source.trim_ascii_start().first() == Some(&ESCAPE) {
        let why = "it is compiled Lua, which cannot be checked for safety; use the source file";
        return Err(FileError::new(file, why));
    }
    match stray_character(source) {
        Some((offset, why)) => {
            Err(FileError { line: Some(line_at(source, offset)), ..FileError::new(file, why) })
        }
        None => Ok(source.to_vec()),
    }
}

/// The offset of the first non-ASCII or control character in Lua code, and a message that names it.
/// Lua's own error would give only the number of a byte.
fn stray_character(source: &[u8]) -> Option<(usize, String)> {
    const CURLY: &str = "a curly quote; Lua needs a straight one, \" or '";
    let token = lua_tokens(source).find(|token| match token.text {
        [quote @ (b'"' | b'\''), rest @ ..] => {
            rest.last() != Some(quote) && String::from_utf8_lossy(rest).contains(['”', '’'])
        }
        text => !text.iter().all(u8::is_ascii_graphic),
    })?;
    let chunk = source[token.offset..].utf8_chunks().next()?;
    // Bytes that are not UTF-8 are most likely Windows-1252.
    let character = chunk.valid().chars().next().unwrap_or(token.text[0].into());
    let code = u32::from(character);
    let why = match character {
        '"' | '\'' => format!("the string ends with {CURLY}"),
        '‘'..='‟' | '\u{91}'..='\u{94}' => format!("found {CURLY}"),
        '‐'..='―' | '−' | '\u{96}' | '\u{97}' => {
            "found a typographic dash; type `-`, or `--` for a comment".into()
        }
        '\u{a0}' | '\u{202f}' => "found a non-breaking space; type a plain space".into(),
        '\u{feff}' => "found a byte-order mark inside the file; delete it".into(),
        _ if character.is_control()
            || character.is_whitespace()
            || ('\u{200b}'..='\u{200f}').contains(&character) =>
        {
            format!("found the invisible character U+{code:04X}; delete it")
        }
        _ => format!(
            "found `{character}` (U+{code:04X}); outside strings and comments, Lua takes only ASCII"
        ),
    };
    Some((token.offset, why))
}

/// Drops the NULs and Ctrl-Z that some tools leave at the end of a file.
fn unpadded<'a>(file: &str, bytes: &'a [u8]) -> Result<&'a [u8], FileError> {
    let is_padding = |byte: &u8| matches!(byte, 0 | 0x1a);
    let end = bytes.iter().rposition(|byte| !is_padding(byte) && !byte.is_ascii_whitespace());
    if end.is_none() && bytes.contains(&0) {
        return Err(FileError::new(file, "it holds only NUL bytes, as after a save that failed"));
    }
    let (text, tail) = bytes.split_at(end.map_or(0, |last| last + 1));
    Ok(&bytes[..text.len() + tail.iter().position(is_padding).unwrap_or(tail.len())])
}

/// Decodes a JSON file.
pub(super) fn json(file: &str, bytes: &[u8]) -> Result<String, FileError> {
    let decoded = decode(file, bytes)?;
    let mut text = String::with_capacity(decoded.len());
    for chunk in unpadded(file, &decoded)?.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            text.push(UNDECODED);
        }
    }
    Ok(text)
}

/// Decodes an XML file, and ends each line with LF. Old patterns have comments in Shift JIS, which may
/// become anything.
pub(super) fn xml(file: &str, bytes: &[u8]) -> Result<String, FileError> {
    let decoded = decode(file, bytes)?;
    Ok(String::from_utf8_lossy(unpadded(file, &decoded)?).replace("\r\n", "\n").replace('\r', "\n"))
}

/// The line, from 1, that the byte at `offset` is on. LF, CRLF and a lone CR each end a line.
pub(crate) fn line_at(text: &(impl AsRef<[u8]> + ?Sized), offset: usize) -> u32 {
    let bytes = text.as_ref();
    let ends_line = |&at: &usize| {
        bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    let breaks = (0..offset.min(bytes.len())).filter(ends_line).count();
    u32::try_from(breaks + 1).unwrap_or(u32::MAX)
}

/// Drops byte-order marks and turns UTF-16 into UTF-8. Any other bytes pass through.
fn decode(file: &str, mut bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    // Lua, JSON and XML start with an ASCII character, so with no mark its zero bytes show the encoding.
    let encoding = match bytes {
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=255, 0, 0, 0, ..]
        | [0, 0, 0, 1..=255, ..] => {
            return Err(FileError::new(file, "it is UTF-32 or not text; save it as UTF-8"));
        }
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => UTF_16BE,
        _ => {
            while let Some(rest) = bytes.strip_prefix("\u{feff}".as_bytes()) {
                bytes = rest;
            }
            return Ok(bytes.into());
        }
    };
    // A Ctrl-Z may have been appended as a single byte.
    if let (pairs, [0x1a]) = bytes.as_chunks::<2>() {
        bytes = pairs.as_flattened();
    }
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    if damaged {
        let why = "it starts as UTF-16, but is cut short or damaged here; save it as UTF-8";
        let line = text.find(char::REPLACEMENT_CHARACTER).map(|offset| line_at(&*text, offset));
        return Err(FileError { line, ..FileError::new(file, why) });
    }
    Ok(text.trim_start_matches('\u{feff}').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_a_shebang_go_and_lines_stay() {
        let source = lua("a.lua", b"\xef\xbb\xbf#!/usr/bin/lua\r\nx = 1 -- caf\xe9").unwrap();
        assert_eq!(source, b"\r\nx = 1 -- caf\xe9");
        assert_eq!(lua("a.lua", b"#!lua").unwrap(), b"");
    }

    #[test]
    fn utf16_lua_is_decoded_unless_it_is_cut_short() {
        let bytes: Vec<_> =
            "\u{feff}#!lua\nx = 'é'".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(lua("a.lua", &bytes).unwrap(), "\nx = 'é'".as_bytes());
        assert_eq!(lua("a.lua", &bytes[..bytes.len() - 1]).unwrap_err().line, Some(2));
    }

    #[test]
    fn compiled_chunks_are_refused_whatever_comes_first() {
        for bytes in [&b"\x1bLuaT\0"[..], b"\xef\xbb\xbf\x1bLuaT", b"#!lua\n\x1bLuaT"] {
            assert!(lua("a.lua", bytes).unwrap_err().message.contains("compiled"));
        }
    }
}
