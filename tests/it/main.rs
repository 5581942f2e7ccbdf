//! Every integration test, linked as one binary.

mod assets;
mod level_files;
mod pattern;
mod support;
