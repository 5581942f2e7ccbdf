//! The files of `--save`, `--load` and `--output`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use script_host::{Save, ScriptHost};

use crate::exit::Failure;

pub fn load(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("load", path, || Ok(host.load(&Save::from_bytes(&fs::read(path)?)?)?))
}

pub fn save(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("save", path, || Ok(replace(path, &host.save()?.to_bytes())?))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    attempt("write", path, || Ok(replace(path, bytes)?))
}

/// Fails now, and not after a long run, if `write` would.
pub fn check_writable(path: &Path) -> Result<(), Failure> {
    attempt("write", path, || {
        drop(File::create_new(temporary_for(path))?);
        Ok(fs::remove_file(temporary_for(path))?)
    })
}

fn temporary_for(path: &Path) -> PathBuf {
    path.with_added_extension(format!("{}.tmp", process::id()))
}

fn attempt(
    verb: &str,
    path: &Path,
    body: impl FnOnce() -> Result<(), Box<dyn Error>>,
) -> Result<(), Failure> {
    // A device could be read for ever, and a rename would put a file in its place.
    let result = match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err("it is not a regular file".into()),
        _ => body(),
    };
    result.map_err(|error| Failure::File(format!("cannot {verb} {}: {error}", path.display())))
}

/// Leaves `path` with either its old bytes or all of the new ones, even if the power fails.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = temporary_for(path);
    let mut file = File::create_new(&temporary)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    written
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
