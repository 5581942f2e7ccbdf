//! Running scripts: their VMs, their files and their callbacks.

mod callback;
mod env;
mod file;
mod realm;
pub(crate) mod require;

pub(crate) use file::Root;
