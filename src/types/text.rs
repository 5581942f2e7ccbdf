//! Prints text that a script or a file chose, without letting it act on a terminal or a log.
//!
//! Events, names and errors hold their text as it was given. Pass it through [`one_line`] to show it.

use std::fmt::{self, Display, Write};

/// Displays `text` on one line, with an escape for each character that [`needs_escape`].
///
/// Backslashes stay as they are, so escaping twice changes nothing.
///
/// ```
/// use script_host::text::one_line;
///
/// assert_eq!(one_line("café\t\x1b[2J\n").to_string(), "café\t\\u{1b}[2J\\n");
/// ```
pub fn one_line(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(Escaper(f), "{text}"))
}

/// True for control characters other than tab, for Unicode's line and paragraph separators, and for
/// the bidirectional embeddings, overrides and isolates, which reorder the text after them.
pub fn needs_escape(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

struct Escaper<W>(W);

impl<W: Write> Write for Escaper<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut written = 0;
        for (at, found) in text.match_indices(needs_escape) {
            write!(self.0, "{}{}", &text[written..at], found.escape_default())?;
            written = at + found.len();
        }
        self.0.write_str(&text[written..])
    }
}
