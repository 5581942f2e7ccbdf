//! Making VMs, running files and their patches, globals and `require`.

pub(crate) mod env;
mod file;
mod loaded;
mod new_vm;
pub(crate) mod phases;
pub(crate) mod require;

pub(crate) use file::{
    Root, compiled, file_table, forget_file, globals_of, load_file, loading_file, run_new_file,
};
pub(crate) use loaded::{DataFile, LoadedFile, LoadedFiles};
pub(crate) use new_vm::{compile_alone, group_vm, new_vm, pristine};
pub(crate) use require::{export_globals, require_file};
