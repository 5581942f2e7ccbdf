//! Parses XML, and says where in it an error is.

use std::fmt::Display;

use roxmltree::{Document, Error, Node, ParsingOptions};

use super::Read;
use crate::{FileError, Name};

pub(super) struct Xml<'a> {
    path: &'a Name,
    pub document: Document<'a>,
    /// The offset at which each line ends.
    line_ends: Vec<usize>,
}

/// The text with its entities' declarations turned into ones that the parser skips.
pub(super) fn without_entities(text: &str) -> String {
    text.replace("<!ENTITY", "<!ELEMENT")
}

/// An element's children, without text and comments.
pub(super) fn elements<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> + Clone {
    node.children().filter(Node::is_element)
}

/// Without any namespace.
pub(super) fn name_of<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

/// The parser's time is quadratic in a tag's attributes and in a file's namespaces.
fn check_attributes(path: &Name, text: &str) -> Read<()> {
    const MAX: usize = 256;
    let (mut line, mut namespaces) = (1, 0);
    for tag in text.split('<') {
        namespaces += tag.matches("xmlns:").count();
        if namespaces > MAX || (tag.matches(['"', '\'']).count() > 2 * MAX && !tag.starts_with('!'))
        {
            let why = format!("it has more than {MAX} namespaces, or attributes in one tag");
            return Err(FileError { line: Some(line), ..FileError::new(path, why) });
        }
        line += tag.matches('\n').count() as u32;
    }
    Ok(())
}

impl<'a> Xml<'a> {
    /// Its lines end in LF. A DOCTYPE is allowed, and is never fetched.
    pub fn parse(path: &'a Name, text: &'a str) -> Read<Self> {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        check_attributes(path, text)?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            let last_line = text.trim_end().lines().count().max(1) as u32;
            let (line, why) = match &error {
                Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
                    (last_line, "the file is cut short".into())
                }
                Error::UnknownEntityReference(name, at) => {
                    (at.row, format!("`&{name:.40};` is an entity, and those are not expanded"))
                }
                error => (error.pos().row, format!("it is not well-formed XML: {error:.200}")),
            };
            FileError { line: Some(line), ..FileError::new(path, why) }
        })?;
        Ok(Self { path, document, line_ends })
    }

    pub fn path(&self) -> &Name {
        self.path
    }

    pub fn line_of(&self, node: Node<'_, '_>) -> u32 {
        self.line_ends.partition_point(|&end| end < node.range().start) as u32 + 1
    }

    /// The error `<element> ...`.
    pub fn error(&self, node: Node<'_, '_>, why: impl Display) -> FileError {
        let message = format!("<{:.40}> {why}", node.tag_name().name());
        FileError { line: Some(self.line_of(node)), ..FileError::new(self.path, message) }
    }
}
