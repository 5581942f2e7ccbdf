//! Running scripts: their VMs, their files and their callbacks.

mod env;
mod file;
mod loaded;
mod new_vm;
pub(crate) mod require;

pub(crate) use file::Root;
pub(crate) use loaded::{LoadedFile, LoadedFiles};
