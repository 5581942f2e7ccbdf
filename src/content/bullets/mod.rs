//! Compiles bullets' kinds: from JSON, which a script's table becomes too, and from BulletML.

mod bulletml;
mod identity;
mod keys;
mod steps;
mod xml;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use keys::{DIRECTIONS, MAX_ARGS, SHOT_KEYS, advice, check_shot};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::assets::{Cursor, Document, Files};
use crate::bullet::code::{Address, Code, Kind, Op};
use crate::bullet::number::Number;
use crate::types::digest::Digest;
use crate::{BulletKind, FileError, Name};

/// The folder of the kinds that are known by name.
pub(crate) const BULLETS_DIR: &str = "scripts/bullets";
/// The one key of a kind that has been compiled already, as a script holds it.
pub(crate) const COMPILED: &str = "compiled";
/// What `times = "forever"` compiles to.
pub(crate) const FOREVER: Number = Number::Fixed(f64::MAX);

/// About the most bytes that are read for one kind, with what it refers to as often as it does.
const MAX_WORK: usize = 8 << 20;

type Read<T> = Result<T, FileError>;

/// A file that defines a kind.
#[derive(Clone)]
pub(crate) enum KindFile {
    Json(Arc<Document>),
    BulletMl(Name, Arc<str>),
}

impl KindFile {
    /// The same however an editor has saved it.
    pub fn digest(&self) -> u64 {
        match self {
            Self::Json(document) => Digest::of(&*document.value().to_string()),
            Self::BulletMl(_, text) => Digest::of(&*text.replace('\r', "")),
        }
    }

    pub fn read(files: &Files, path: &Name) -> Read<Self> {
        Ok(match is_bulletml(path) {
            true => Self::BulletMl(path.clone(), files.xml(path)?.into()),
            false => Self::Json(files.json(path)?.into()),
        })
    }

    fn path(&self) -> &Name {
        match self {
            Self::Json(document) => document.source().file(),
            Self::BulletMl(path, _) => path,
        }
    }
}

pub(crate) fn is_bulletml(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".xml")
}

/// Whether a file's name alone shows that it defines a kind.
pub(crate) fn is_kind_file(path: &str) -> bool {
    let is_named = path.strip_prefix(BULLETS_DIR).is_some_and(|rest| rest.starts_with('/'));
    is_bulletml(path) || (is_named && path.ends_with(".json"))
}

/// A compiled kind as text, with a character for each byte. Scripts keep it, save it and send it as they
/// do any string.
pub(crate) fn to_text(kind: &BulletKind) -> String {
    kind.0.bytes.iter().copied().map(char::from).collect()
}

pub(crate) fn from_text(text: &str) -> Option<BulletKind> {
    let bytes: Option<Vec<u8>> = text.chars().map(|next| u8::try_from(next).ok()).collect();
    BulletKind::decode(&bytes?)
}

/// Compiles one kind, and all that it fires.
pub(crate) struct Compiler<'a> {
    code: Code,
    /// Finds the file that a name or a path stands for.
    open: &'a mut dyn FnMut(&str) -> Read<KindFile>,
    /// The index of each file's kind, and of each compiled one by its digest.
    named: FxHashMap<Name, u32>,
    linked: FxHashMap<u64, u32>,
    /// The ops whose kinds are in files that have yet to be compiled.
    waiting: VecDeque<(Address, KindFile)>,
    /// The kinds that get their identities last, as each one's index and ops. One that is written
    /// inside another comes after it.
    unidentified: Vec<(usize, Range<usize>)>,
    /// About how many bytes it has read, whether or not it succeeded.
    pub work: usize,
}

impl AsMut<Code> for Compiler<'_> {
    fn as_mut(&mut self) -> &mut Code {
        &mut self.code
    }
}

impl<'a> Compiler<'a> {
    pub fn new(open: &'a mut dyn FnMut(&str) -> Read<KindFile>) -> Self {
        let (named, linked, waiting, unidentified) = Default::default();
        Self { code: Code::default(), open, named, linked, waiting, unidentified, work: 0 }
    }

    /// `at` is a kind's name or its definition. A fault in its steps will name `file` and `line`.
    pub fn compile(&mut self, at: Cursor<'_>, file: &Name, line: Option<u32>) -> Read<BulletKind> {
        let mut root = None;
        match at.value().as_str() {
            Some(name) => {
                let file = (self.open)(name)?;
                self.add_file(root.insert(file))?;
            }
            None => {
                self.add_tree(at, None, file, line)?;
            }
        }
        let refuse = |why| match &root {
            Some(file) => FileError::new(file.path(), format_args!("it {why}")),
            None => at.error(why),
        };
        while let Some((address, file)) = self.waiting.pop_front() {
            let kind = self.add_file(&file)?;
            self.patch(address, kind);
            self.code.check_size().map_err(refuse)?;
        }
        while let Some((index, ops)) = self.unidentified.pop() {
            self.code.kinds[index].identity = identity::of_kind(&self.code, index, ops);
        }
        BulletKind::new(std::mem::take(&mut self.code)).map_err(refuse)
    }

    fn patch(&mut self, address: Address, kind: u32) {
        if let Op::Fire(index, _) | Op::Become(index) = &mut self.code.ops[address as usize] {
            *index = kind;
        }
    }

    /// Each file is compiled once, so a kind may fire itself.
    fn add_file(&mut self, file: &KindFile) -> Read<u32> {
        if let Some(&index) = self.named.get(file.path()) {
            return Ok(index);
        }
        let index = match file {
            KindFile::Json(document) => {
                self.work += document.source().text().len();
                let identity = xxh3_64(file.path().as_bytes());
                self.add_tree(document.root(), Some(identity), file.path(), None)?
            }
            KindFile::BulletMl(path, text) => {
                self.add_bulletml(path, text, &bulletml::Options::plain(), None)?
            }
        };
        self.named.insert(file.path().clone(), index);
        Ok(index)
    }

    /// Adds a kind, and then those that are written inside its steps. Without an `identity`, it gets
    /// one from its keys and steps.
    fn add_tree(
        &mut self,
        at: Cursor<'_>,
        identity: Option<u64>,
        file: &Name,
        line: Option<u32>,
    ) -> Read<u32> {
        let mut inner = Vec::new();
        let root = self.add_kind(at, identity, (file, line), &mut inner)?;
        while let Some((address, at)) = inner.pop() {
            let kind = self.add_kind(at, None, (file, line), &mut inner)?;
            self.patch(address, kind);
            self.code.check_size().map_err(|why| at.error(why))?;
        }
        Ok(root)
    }

    fn add_kind<'c>(
        &mut self,
        at: Cursor<'c>,
        identity: Option<u64>,
        (file, line): (&Name, Option<u32>),
        inner: &mut Vec<(Address, Cursor<'c>)>,
    ) -> Read<u32> {
        if self.work > MAX_WORK {
            return Err(at.error("makes a kind that is too large to compile"));
        }
        if let Some(text) = at.get(COMPILED) {
            at.only_keys(&[COMPILED])?;
            return self.link(text);
        }
        if let Some(path) = at.get("bulletml") {
            // A JSON file is blamed for naming a file that cannot be read.
            let opened = (self.open)(path.str()?).map_err(|error| match path.error(&error) {
                placed if placed.line.is_some() && error.line.is_none() => placed,
                _ => error,
            });
            let KindFile::BulletMl(file, text) = opened? else {
                return Err(path.error("names a JSON file, and only BulletML has options"));
            };
            return self.add_bulletml(&file, &text, &bulletml::Options::read(at)?, identity);
        }
        let steps = keys::steps_of(at, &[keys::KIND_KEYS, &["steps", "bulletml"]].concat())?;
        let (index, start) = (self.code.kinds.len() as u32, self.code.here());
        let threads = if steps.is_empty() { Vec::new() } else { vec![start] };
        let keys = keys::kind(at, Kind::plain())?;
        let kind = Kind { identity: identity.unwrap_or_default(), threads, ..keys };
        if kind.is_emitter && kind.colour.is_some() && steps.is_empty() {
            return Err(
                at.error("has a colour, but is invisible; give it a `sprite` or a `radius`")
            );
        }
        self.code.kinds.push(kind);
        self.code.mark(file, line);
        steps.into_iter().try_for_each(|step| self.add_step(step, inner))?;
        self.code.ops.push(Op::Return);
        if identity.is_none() {
            self.unidentified.push((index as usize, start as usize..self.code.ops.len()));
        }
        Ok(index)
    }

    fn link(&mut self, at: Cursor<'_>) -> Read<u32> {
        let text = at.str()?;
        self.work += text.len();
        let digest = xxh3_64(text.as_bytes());
        if let Some(&index) = self.linked.get(&digest) {
            return Ok(index);
        }
        let kind = from_text(text).ok_or_else(|| at.error("is not as `bullets.kind` made it"))?;
        let index = self.code.append(&kind.0.code);
        self.linked.insert(digest, index);
        Ok(index)
    }
}
