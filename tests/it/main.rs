//! Every integration test, linked as one binary.

mod allocation;
mod api;
mod assets;
mod entity_table;
mod extending;
mod frames;
#[cfg(feature = "cli")]
mod cli;
mod fight;
mod level_files;
mod lifecycle;
mod pattern;
mod stdlib;
mod support;
