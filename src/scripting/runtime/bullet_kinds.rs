//! Finds and compiles the kinds of bullets, and keeps them for next time.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::Runtime;
use crate::bullet::code::{Code, Kind};
use crate::content::assets::{Cursor, clean_path};
use crate::content::bullets::{self, BULLETS_DIR, Compiler, KindFile};
use crate::content::mods::NO_MIXINTO_FOR_BULLETS;
use crate::types::digest::Digest;
use crate::types::suggest;
use crate::{BulletKind, Error, FileError, Json, Name, Result};

/// Scripts can ask for any number of kinds, so the cache is emptied when it holds about this many bytes.
const MAX_WEIGHT: usize = 16 << 20;
const ENTRY_WEIGHT: usize = 512;

#[derive(Default)]
pub(crate) struct Cache {
    /// By path, each with its digest. These stay until a reload, so that a rollback reads no file again.
    files: FxHashMap<Name, (KindFile, u64)>,
    named: FxHashMap<Name, Arc<Compiled>>,
    /// By the digest of their text, or of the data that `spawn_bullet` was given.
    others: FxHashMap<u64, BulletKind>,
    weight: usize,
}

/// What came of compiling a kind.
pub(crate) struct Compiled {
    pub kind: Result<BulletKind, FileError>,
    /// The files that it is made from.
    pub paths: Vec<Name>,
    /// About how many bytes were read.
    pub work: usize,
}

impl Cache {
    /// Whether any kind has been read from this file.
    pub fn has_read(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Has a file read again when it is next needed.
    pub fn forget(&mut self, path: &str) {
        self.files.remove(path);
    }

    /// For a load, which keeps the files that the host has read.
    pub fn files_only(&self) -> Self {
        Self { files: self.files.clone(), ..Self::default() }
    }

    fn make_space(&mut self, bytes: usize) {
        self.weight += bytes + ENTRY_WEIGHT;
        if self.weight > MAX_WEIGHT {
            (self.named, self.others, self.weight) = Default::default();
        }
    }

    fn other(
        &mut self,
        digest: u64,
        make: impl FnOnce() -> Option<BulletKind>,
    ) -> Option<BulletKind> {
        if let Some(kind) = self.others.get(&digest) {
            return Some(kind.clone());
        }
        let kind = make()?;
        self.make_space(kind.0.bytes.len());
        self.others.insert(digest, kind.clone());
        Some(kind)
    }

    /// The kind that a script holds as text. None if the script has changed that.
    pub fn decode(&mut self, text: &[u8]) -> Option<BulletKind> {
        self.other(xxh3_64(text), || bullets::from_text(str::from_utf8(text).ok()?))
    }

    /// What `spawn_bullet` fires natively. None if the data is too large.
    pub fn plain(&mut self, data: &Json) -> Option<BulletKind> {
        let identity = Digest::of(data);
        self.other(identity, || {
            let name = |key| data.get(key).and_then(Value::as_str).map(Name::from);
            let radius = data.get("radius").and_then(Value::as_f64).map(|radius| radius as f32);
            let radius =
                radius.filter(|radius| (0.0..=crate::bullet::program::MAX_SIZE).contains(radius));
            let kind = Kind {
                identity,
                is_emitter: false,
                sprite: name("sprite"),
                colour: name("colour").or_else(|| name("color")),
                radius: radius.unwrap_or(Kind::DEFAULT_RADIUS),
                data: data.clone(),
                ..Kind::plain()
            };
            BulletKind::new(Code { kinds: vec![kind], ..Code::default() }).ok()
        })
    }
}

/// The file that a kind's name, a mod's alias or a path stands for.
fn path_of(rt: &Runtime, name: &str) -> Result<Name, FileError> {
    if name.contains(':') {
        return rt.mods.json_path(&rt.config.files, name);
    }
    match bullets::is_bulletml(name) || name.to_ascii_lowercase().ends_with(".json") {
        true => clean_path(name),
        false => {
            let [json, xml] =
                ["json", "xml"].map(|end| clean_path(&format!("{BULLETS_DIR}/{name}.{end}")));
            let has_read = |path: &Name| rt.kinds.bullets.has_read(path);
            let exists = |path: &Name| rt.config.files.exists(path);
            let both = [json?, xml?];
            let found = both
                .iter()
                .find(|path| has_read(path))
                .or_else(|| both.iter().find(|path| exists(path)));
            Ok(found.unwrap_or(&both[0]).clone())
        }
    }
}

fn open(rt: &mut Runtime, path: &Name) -> Result<(KindFile, u64), FileError> {
    if let Some(mixinto) = rt.mods.layers_of(path).get(1) {
        return Err(FileError::new(mixinto, format!("{path} {NO_MIXINTO_FOR_BULLETS}")));
    }
    let path = &rt.mods.source_of(path).clone();
    if let Some(file) = rt.kinds.bullets.files.get(path) {
        return Ok(file.clone());
    }
    let file = rt.parse_once(path, |config| Ok(KindFile::read(&config.files, path)?));
    let file = file.map_err(|error| match error {
        Error::File(error) => *error,
        other => FileError::new(path, other),
    })?;
    let file = (file.clone(), file.digest());
    rt.kinds.bullets.files.insert(path.clone(), file.clone());
    Ok(file)
}

/// A digest of what a kind's file says. None if it cannot be read.
pub(crate) fn digest_of(rt: &mut Runtime, path: &Name) -> Option<u64> {
    open(rt, path).ok().map(|(_, digest)| digest)
}

/// If the file that `name` stands for is missing, has its error suggest a name in [`BULLETS_DIR`].
fn with_nearest_name(rt: &Runtime, name: &str, path: &str, mut error: FileError) -> FileError {
    fn stem(file: &str) -> Option<&str> {
        file.strip_suffix(".json").or_else(|| file.strip_suffix(".xml"))
    }
    if rt.config.files.exists(path) {
        return error;
    }
    let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let files = rt.config.files.list(&format!("{BULLETS_DIR}/{folder}"));
    let names = files.iter().filter_map(|file| stem(file));
    if let Some(nearest) = suggest::nearest(stem(file).unwrap_or(file), names) {
        let why = error.message.split("; did you mean").next().unwrap_or_default();
        error.message = format!("{why}; did you mean \"{folder}{nearest}\"?");
    }
    error
}

/// Compiles a definition or a name. Its errors, and faults in its steps, are at `file` and `line`.
pub(crate) fn compile(rt: &mut Runtime, value: &Value, file: &Name, line: Option<u32>) -> Compiled {
    let mut paths = Vec::new();
    let mut open = |name: &str| {
        let path = path_of(rt, name)?;
        let path = rt.spellings.first(&rt.config.files, &path);
        paths.push(path.clone());
        open(rt, &path)
            .map(|(file, _)| file)
            .map_err(|error| with_nearest_name(rt, name, &path, error))
    };
    let mut compiler = Compiler::new(&mut open);
    let kind = compiler.compile(Cursor::bare(file, value), file, line);
    let work = compiler.work + kind.as_ref().map_or(0, |kind| kind.0.bytes.len());
    Compiled { kind, paths, work }
}

/// The same for a name alone, which is compiled once.
pub(crate) fn find(rt: &mut Runtime, name: &Name) -> Arc<Compiled> {
    if let Some(compiled) = rt.kinds.bullets.named.get(name) {
        return Arc::clone(compiled);
    }
    let compiled = Arc::new(compile(rt, &name.as_str().into(), name, None));
    if compiled.kind.is_ok() {
        rt.kinds.bullets.make_space(compiled.work);
        rt.kinds.bullets.named.insert(name.clone(), Arc::clone(&compiled));
    }
    compiled
}

pub(crate) fn named(rt: &mut Runtime, name: &Name) -> Result<BulletKind> {
    Ok(find(rt, name).kind.clone()?)
}

/// Reads a kind's file again, and forgets what was made from the old one if the new one compiles.
pub(crate) fn reload(rt: &mut Runtime, path: &Name) -> Result<()> {
    let cache = &mut rt.kinds.bullets;
    let old = cache.files.remove(path);
    cache.named.clear();
    let Err(error) = compile(rt, &path.as_str().into(), path, None).kind else { return Ok(()) };
    let files = &mut rt.kinds.bullets.files;
    files.remove(path);
    files.extend(old.map(|old| (path.clone(), old)));
    Err(error.into())
}
