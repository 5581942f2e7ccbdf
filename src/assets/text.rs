//! From the bytes that an editor saved to text.

use std::borrow::Cow;

use crate::FileError;

/// Stands in JSON text for bytes that are not UTF-8. As a control character it is valid only in a
/// comment, which is where such bytes do no harm.
pub(super) const UNDECODED: char = '\u{1a}';

/// The first byte of a compiled Lua chunk.
const ESCAPE: u8 = 0x1b;

/// Source for Lua's loader, on the same lines as in the file.
pub(super) fn lua(file: &str, bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let decoded = decode(file, bytes)?;
    let mut source = &*decoded;
    if source.starts_with(b"#") {
        let end = source.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        source = &source[end.unwrap_or(source.len())..];
    }
    if source.trim_ascii_start().first() == Some(&ESCAPE) {
        let why = "it is compiled Lua, which cannot be checked for safety; use the source file";
        return Err(FileError::new(file, why));
    }
    Ok(source.to_vec())
}

/// Text for the JSON scanner.
pub(super) fn json(file: &str, bytes: &[u8]) -> Result<String, FileError> {
    let decoded = decode(file, bytes)?;
    let mut text = String::with_capacity(decoded.len());
    for chunk in decoded.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            text.push(UNDECODED);
        }
    }
    Ok(text)
}

/// The line, from 1, that the byte at `offset` is on. LF, CRLF and a lone CR each end a line.
pub(super) fn line_at(text: &str, offset: usize) -> u32 {
    let bytes = text.as_bytes();
    let ends_line = |&at: &usize| {
        bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    let breaks = (0..offset.min(bytes.len())).filter(ends_line).count();
    u32::try_from(breaks + 1).unwrap_or(u32::MAX)
}

/// Drops byte-order marks and turns UTF-16 into UTF-8. Any other bytes pass through.
fn decode<'a>(file: &str, mut bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, FileError> {
    // Lua and JSON both start with an ASCII character, so its zero bytes give the encoding away.
    let unit = match bytes {
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=255, 0, 0, 0, ..]
        | [0, 0, 0, 1..=255, ..] => {
            return Err(FileError::new(file, "it is UTF-32 or not text; save it as UTF-8"));
        }
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => u16::from_be_bytes,
        _ => {
            while let Some(rest) = bytes.strip_prefix("\u{feff}".as_bytes()) {
                bytes = rest;
            }
            return Ok(bytes.into());
        }
    };
    let damaged = |text: &str| FileError {
        line: Some(line_at(text, text.len())),
        ..FileError::new(
            file,
            "it starts as UTF-16, but is cut short or damaged here; save it as UTF-8",
        )
    };
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let units = pairs.iter().map(|&pair| unit(pair)).skip_while(|&unit| unit == 0xfeff);
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(units) {
        text.push(character.map_err(|_| damaged(&text))?);
    }
    if !odd_byte.is_empty() {
        return Err(damaged(&text));
    }
    Ok(text.into_bytes().into())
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
