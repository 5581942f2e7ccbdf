//! Running scripts: their VMs, their files and their callbacks.

mod callback;
mod env;
mod file;
mod loaded;
mod realm;
pub(crate) mod require;

pub(crate) use file::Root;
pub(crate) use loaded::{LoadedFile, LoadedFiles};
