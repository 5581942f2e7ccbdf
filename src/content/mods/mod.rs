//! Mods as files: manifests, their order, their changes to other files, and entity definitions.
//! No Lua runs here.

mod changes;
mod definition;
mod digest;
mod info;
mod layers;
mod manifest;
mod merged;
mod order;
mod reference;
mod selection;
mod targets;
mod version;

use std::collections::{BTreeMap, BTreeSet};

pub use info::ModInfo;
pub(crate) use manifest::{Manifest, Section};
use rustc_hash::FxHashMap;
pub(crate) use selection::Selection;
pub(crate) use targets::NO_MIXINTO_FOR_BULLETS;

use crate::content::assets::{Files, clean_path};
use crate::types::suggest;
use crate::{FileError, Name};

/// The mods that were found.
#[derive(Default)]
pub(crate) struct Mods {
    /// Each after those that it depends on.
    usable: Vec<Manifest>,
    /// Indices into `usable`.
    by_namespace: FxHashMap<Name, usize>,
    by_folder: FxHashMap<Name, usize>,
    /// Why the others cannot be used, by namespace or else by folder.
    pub broken: BTreeMap<Name, FileError>,
    /// The mistakes that leave their mods in use, such as a missing target.
    pub problems: Vec<FileError>,
    /// The folders of those that the game has left out.
    #[cfg(feature = "cli")]
    pub disabled: Vec<String>,
    layers: layers::Layers,
    folder: String,
}

impl Mods {
    /// Reads every manifest under `folder`. A mod that is broken, or needs one that is, is left out.
    pub fn discover(files: &Files, folder: &str, selection: &Selection) -> Self {
        let mut mods = Self { folder: folder.to_owned(), ..Self::default() };
        let mut found: Vec<Manifest> = Vec::new();
        let mut claimed: FxHashMap<Name, usize> = FxHashMap::default();
        let (mut known, mut disabled) = (BTreeSet::new(), BTreeSet::new());
        for name in files.list(folder) {
            let root = format!("{folder}/{name}");
            if files.list(&root).is_empty() {
                continue;
            }
            let manifest = Manifest::read(files, &root, &name);
            let namespace = manifest.as_ref().map_or(&*name, |manifest| &manifest.namespace);
            let names = [&*name, namespace].map(Name::from);
            known.extend(names.clone());
            if names.iter().any(|name| selection.is_disabled(name)) {
                disabled.extend(names);
                #[cfg(feature = "cli")]
                mods.disabled.push(root);
                continue;
            }
            let manifest = manifest.and_then(|manifest| {
                let Some(&other) = claimed.get(&manifest.namespace) else { return Ok(manifest) };
                Err(manifest.error("info.namespace", format!("{} has it too", found[other].path())))
            });
            match manifest {
                Ok(manifest) => {
                    claimed.insert(manifest.namespace.clone(), found.len());
                    found.push(manifest);
                }
                Err(error) => drop(mods.broken.insert(name.into(), error)),
            }
        }
        mods.broken.extend(selection::remove_unmet(&mut found, &disabled));
        selection.sort(&mut found);
        let (usable, stuck) = order::sort(found);
        for (index, manifest) in usable.iter().enumerate() {
            mods.by_namespace.insert(manifest.namespace.clone(), index);
            mods.by_folder.insert(manifest.folder.clone(), index);
        }
        mods.usable = usable;
        let errors = order::explain(&stuck, &mods);
        mods.broken.extend(errors);
        (mods.layers, mods.problems) = layers::resolve(&mods, files);
        mods.problems.extend(selection.unknown_names(&known, folder));
        mods
    }

    /// All that is wrong with the mods.
    pub fn errors(&self) -> impl Iterator<Item = &FileError> {
        self.broken.values().chain(&self.problems)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Manifest> {
        self.usable.iter()
    }

    fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|manifest| &*manifest.namespace)
    }

    pub fn get(&self, namespace: &str) -> Option<&Manifest> {
        self.by_namespace.get(namespace).map(|&index| &self.usable[index])
    }

    /// The file that `namespace:name` stands for. The error says what is missing, and where.
    pub fn find(&self, section: Section, full_name: &str) -> Result<&Name, FileError> {
        let (namespace, name) = full_name.split_once(':').unwrap_or(("", full_name));
        let Some(manifest) = self.get(namespace) else {
            return Err(self.broken.get(namespace).cloned().unwrap_or_else(|| {
                let hint = suggest::hint(namespace, self.namespaces());
                let problem = format!(
                    "no mod has the namespace of the {} {full_name:?}{hint}",
                    section.noun()
                );
                FileError::new(&self.folder, problem)
            }));
        };
        let entries = manifest.section(section);
        entries.get(name).ok_or_else(|| {
            let hint = suggest::hint(name, entries.keys().map(Name::as_str));
            manifest.error(
                section.key(),
                format!("the mod {namespace} has no {} {name:?}{hint}", section.noun()),
            )
        })
    }

    /// Where `require` looks among the mods for `relative`, such as `lib/aim`, when `caller` asks.
    /// The flag says whether to look there before anywhere else.
    pub fn module_paths(&self, relative: &str, caller: &str) -> (Vec<String>, bool) {
        let home =
            caller.match_indices('/').find_map(|(end, _)| self.by_folder.get(&caller[..end]));
        let home = home.map(|&index| &self.usable[index]);
        let bare = relative.strip_prefix("mods/").unwrap_or(relative);
        let named = bare.split_once('/').and_then(|(first, rest)| Some((self.get(first)?, rest)));
        let paths = match (named, home) {
            (Some((manifest, rest)), _) => vec![format!("{}/{rest}", manifest.folder)],
            (None, Some(home)) => {
                let others = home.needs().filter_map(|name| self.get(name));
                [home]
                    .into_iter()
                    .chain(others)
                    .map(|manifest| format!("{}/{bare}", manifest.folder))
                    .collect()
            }
            (None, None) => Vec::new(),
        };
        (paths, home.is_some() || bare != relative)
    }

    /// The JSON file that an alias or a path stands for.
    pub fn json_path(&self, files: &Files, reference: &str) -> Result<Name, FileError> {
        let path = match reference.contains(':') {
            true => self.find(Section::Aliases, reference)?.clone(),
            false => clean_path(reference)?,
        };
        Ok(reference::json_file(files, path))
    }
}
