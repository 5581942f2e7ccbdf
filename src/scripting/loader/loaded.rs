//! The files that one VM has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Name;
use crate::scripting::task::PhaseSpec;
use crate::vm::RegistryRef;
use crate::world::Owner;

/// A VM's files, in the order in which they began to load.
#[derive(Clone, Default)]
pub(crate) struct LoadedFiles {
    /// Checkpoints share these two, which seldom change.
    files: Arc<Vec<LoadedFile>>,
    indices: Arc<FxHashMap<Name, usize>>,
    /// The files whose top levels are running, outermost first.
    pub(super) loading: Vec<usize>,
    /// The phases that a loading file has replaced or removed, and must not get again from a module: the
    /// index of that file and of the one that declared the phase, and its name.
    pub(super) dropped_phases: BTreeSet<(usize, usize, Name)>,
    /// The files whose globals the others can read, in the order in which they became so.
    pub exported: Vec<usize>,
    finished: usize,
    /// The files whose data its scripts have read and may still hold, each with a digest of that.
    pub data: BTreeMap<DataFile, u64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DataFile {
    Json(Name),
    BulletKind(Name),
    /// One that `require` looked for in vain.
    Missing(Name),
}

#[derive(Clone)]
pub(crate) struct LoadedFile {
    pub path: Name,
    /// The files that ran for it, if mods had overridden or patched it. See [`Self::layers`].
    pub modded: Vec<Name>,
    /// The name that it was first required by, which it gets as `...`.
    pub module: Option<Name>,
    pub owner: Owner,
    /// Its own globals.
    pub env: RegistryRef,
    /// The table of its [`Root`](crate::scripting::loader::Root)s.
    pub roots: RegistryRef,
    /// What its objects held when it had run; none until then.
    pub origin: Option<RegistryRef>,
    /// Its place among the files in the order in which they finished loading.
    pub finished: usize,
    pub phases: Vec<PhaseSpec>,
    /// The files that it has required, or tried to.
    pub requires: BTreeSet<Name>,
    /// Whether another file has required it, which makes its globals visible to the VM.
    pub required: bool,
}

impl LoadedFile {
    pub fn new(
        path: Name,
        module: Option<Name>,
        owner: Owner,
        env: RegistryRef,
        roots: RegistryRef,
    ) -> Self {
        let (phases, requires) = (Vec::new(), BTreeSet::new());
        Self {
            path,
            modded: Vec::new(),
            module,
            owner,
            env,
            roots,
            origin: None,
            finished: 0,
            phases,
            requires,
            required: false,
        }
    }

    /// The files that ran for it: itself or its override, and then its patches.
    pub fn layers(&self) -> &[Name] {
        if self.modded.is_empty() { std::slice::from_ref(&self.path) } else { &self.modded }
    }

    pub fn is_forgotten(&self) -> bool {
        self.path.is_empty()
    }

    pub fn is_loading(&self) -> bool {
        self.origin.is_none() && !self.is_forgotten()
    }
}

impl LoadedFiles {
    /// None unless each index is a file's, and every file has finished loading.
    pub fn from_parts(
        files: Vec<LoadedFile>,
        exported: Vec<usize>,
        data: BTreeMap<DataFile, u64>,
    ) -> Option<Self> {
        let is_sound = exported.iter().all(|&index| index < files.len())
            && files.iter().all(|file| !file.is_loading() && file.finished < u32::MAX as usize);
        let known = files.iter().enumerate().rev().filter(|(_, file)| !file.is_forgotten());
        is_sound.then(|| Self {
            indices: Arc::new(known.map(|(index, file)| (file.path.clone(), index)).collect()),
            finished: files.iter().map(|file| file.finished).max().unwrap_or(0),
            files: files.clone().into(),
            loading: Vec::new(),
            dropped_phases: BTreeSet::new(),
            exported,
            data,
        })
    }

    pub fn note_data(&mut self, file: DataFile, digest: u64) {
        /// On a disk that ignores case, a script could spell one path in any number of ways.
        const MAX_FILES: usize = 4096;
        if self.data.len() < MAX_FILES {
            self.data.insert(file, digest);
        }
    }

    /// Adds a file that starts to load, and gives its index. The path of a reload's draft goes on
    /// naming the file that it is a draft of.
    pub fn begin_loading(&mut self, file: LoadedFile) -> usize {
        let index = self.files.len();
        Arc::make_mut(&mut self.indices).entry(file.path.clone()).or_insert(index);
        // Most VMs have one file.
        Arc::make_mut(&mut self.files).reserve_exact(usize::from(index == 0));
        Arc::make_mut(&mut self.files).push(file);
        self.loading.push(index);
        index
    }

    pub fn finish_loading(&mut self, index: usize, origin: RegistryRef) {
        self.finished += 1;
        (self[index].finished, self[index].origin) = (self.finished, Some(origin));
    }

    /// Frees a file's place, and gives the references to release. Other files keep their indices.
    pub fn forget(&mut self, index: usize) -> impl Iterator<Item = RegistryRef> + use<> {
        let file = &mut self[index];
        let references = [Some(file.env.take()), Some(file.roots.take()), file.origin.take()];
        file.modded.clear();
        let path = std::mem::replace(&mut file.path, "".into());
        if self.index_of(&path) == Some(index) {
            Arc::make_mut(&mut self.indices).remove(&path);
        }
        while self.files.last().is_some_and(LoadedFile::is_forgotten) {
            Arc::make_mut(&mut self.files).pop();
        }
        references.into_iter().flatten()
    }

    /// `requirer` may be an override or a patch, which counts for each of its targets.
    pub fn note_dependency(&mut self, requirer: &str, required: &Name) {
        let targets = self.targets_of(requirer).filter_map(|file| self.index_of(&file.path));
        for index in Vec::from_iter(targets).into_iter().chain(self.index_of(requirer)) {
            self[index].requires.insert(required.clone());
        }
    }

    /// The files that have been changed by mods, and have `layer` among their layers.
    pub fn targets_of<'a>(&'a self, layer: &'a str) -> impl Iterator<Item = &'a LoadedFile> {
        self.iter().filter(move |file| file.modded.iter().any(|known| known == layer))
    }

    /// The index of the file whose globals the code in `layer` has.
    pub fn index_of_layer(&self, layer: &str) -> Option<usize> {
        self.index_of(layer).or_else(|| self.index_of(&self.targets_of(layer).next()?.path))
    }

    pub fn index_of(&self, path: &str) -> Option<usize> {
        self.indices.get(path).copied()
    }
}

impl Deref for LoadedFiles {
    type Target = [LoadedFile];

    fn deref(&self) -> &[LoadedFile] {
        &self.files
    }
}

impl DerefMut for LoadedFiles {
    fn deref_mut(&mut self) -> &mut [LoadedFile] {
        &mut Arc::make_mut(&mut self.files)[..]
    }
}
