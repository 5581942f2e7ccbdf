//! The files of `--save`, `--load` and `--output`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process;

use script_host::{Save, ScriptHost};

use crate::exit::Failure;

/// The bytes that every save starts with.
const MARK: &[u8] = b"SHSAVE";
/// Twice the memory that all of a host's scripts may use.
const MAX_SAVE_LEN: u64 = 2 << 30;

pub fn load(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("load", path, || Ok(host.load(&read_save(path)?)?))
}

/// Reads the whole file only if its start and its length fit a save.
fn read_save(path: &Path) -> Result<Save, Box<dyn Error>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(MARK.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MARK {
        check_len(file.metadata()?.len())?;
        file.take(MAX_SAVE_LEN).read_to_end(&mut bytes)?;
    }
    Ok(Save::from_bytes(&bytes)?)
}

fn check_len(len: u64) -> Result<(), String> {
    match len <= MAX_SAVE_LEN {
        true => Ok(()),
        false => Err(format!("it is over the limit of {} GiB for a save", MAX_SAVE_LEN >> 30)),
    }
}

pub fn save(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("save", path, || {
        let bytes = host.save()?.to_bytes();
        check_len(bytes.len() as u64)?;
        Ok(replace(path, &bytes)?)
    })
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
