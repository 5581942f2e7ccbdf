//! The files of saves, recordings and pictures.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process;

use crate::cli::exit::Failure;
use crate::{Recording, Save, ScriptHost};

/// The bytes that every save starts with, and every recording.
const SAVE_MARK: &[u8] = b"SHSAVE";
const RECORDING_MARK: &[u8] = b"SHPLAY";
/// Twice the memory that all of a host's scripts may use.
const MAX_LEN: u64 = 2 << 30;

pub fn load(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("load", path, || Ok(host.load(&Save::from_bytes(&read(path, SAVE_MARK, "save")?)?)?))
}

pub fn read_recording(path: &Path) -> Result<Recording, Failure> {
    attempt("replay", path, || {
        Ok(Recording::from_bytes(&read(path, RECORDING_MARK, "recording")?)?)
    })
}

/// Whether there is a file at `path` that starts as a recording does.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; RECORDING_MARK.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == RECORDING_MARK
}

/// Reads the whole file only if its start and its length fit.
fn read(path: &Path, mark: &[u8], what: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(mark.len() as u64).read_to_end(&mut bytes)?;
    if bytes == mark {
        check_len(file.metadata()?.len(), what)?;
        file.take(MAX_LEN).read_to_end(&mut bytes)?;
    } else if bytes == SAVE_MARK {
        return Err("it is a save, which `run --load` takes".into());
    } else if bytes == RECORDING_MARK {
        return Err("it is a recording, which `replay` takes".into());
    }
    Ok(bytes)
}

fn check_len(len: u64, what: &str) -> Result<(), String> {
    match len <= MAX_LEN {
        true => Ok(()),
        false => Err(format!("it is over the limit of {} GiB for a {what}", MAX_LEN >> 30)),
    }
}

pub fn take(host: &mut ScriptHost, is_exact: bool) -> crate::Result<Save> {
    if is_exact { host.save_exact() } else { host.save() }
}

pub fn save(host: &mut ScriptHost, path: &Path, is_exact: bool) -> Result<(), Failure> {
    attempt("save", path, || {
        let bytes = take(host, is_exact)?.to_bytes();
        check_len(bytes.len() as u64, "save")?;
        Ok(replace(path, &bytes)?)
    })
}

pub fn record(host: &mut ScriptHost, path: &Path) -> Result<(), Failure> {
    attempt("write", path, || {
        let bytes = host.recording()?.to_bytes();
        check_len(bytes.len() as u64, "recording")?;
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

fn attempt<T>(
    verb: &str,
    path: &Path,
    body: impl FnOnce() -> Result<T, Box<dyn Error>>,
) -> Result<T, Failure> {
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
