//! What helps people to write scripts: editor definitions, the reference page, and lints.

pub(crate) mod catalog;
pub(crate) mod lint;
