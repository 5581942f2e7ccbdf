//! The game's choice of mods, and the mods whose dependencies rule them out.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Manifest;
use crate::content::assets::KeyStep;
use crate::types::suggest;
use crate::{FileError, Name};

/// What the game has said about its mods. Each name is a mod's namespace or its folder's name.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// These come first, in this order.
    pub order: Vec<Name>,
    pub disabled: Vec<Name>,
}

impl Selection {
    pub(super) fn is_disabled(&self, name: &str) -> bool {
        self.disabled.iter().any(|disabled| disabled == name)
    }

    /// Puts the mods that the game has named first. The others keep their order.
    pub(super) fn sort(&self, found: &mut [Manifest]) {
        found.sort_by_cached_key(|manifest| {
            let names = [&*manifest.namespace, manifest.folder_name()];
            self.order.iter().position(|name| names.contains(&&**name)).unwrap_or(usize::MAX)
        });
    }

    /// An error for each name in the order that is not among `known`, the names in `folder`.
    pub(super) fn unknown_names(&self, known: &BTreeSet<Name>, folder: &str) -> Vec<FileError> {
        let unknown = self.order.iter().filter(|name| !known.contains(*name));
        let explain = |name: &Name| {
            let hint = suggest::hint(name, known.iter().map(Name::as_str));
            FileError::new(folder, format!("`mod_order` names {name:?}, which is not here{hint}"))
        };
        unknown.map(explain).collect()
    }
}

/// Takes out each mod that needs a `disabled` one, or another version of one that was found. Gives
/// their namespaces and errors.
pub(super) fn remove_unmet(
    found: &mut Vec<Manifest>,
    disabled: &BTreeSet<Name>,
) -> Vec<(Name, FileError)> {
    let by_namespace: FxHashMap<_, _> = found.iter().map(|it| (&it.namespace, it)).collect();
    let first_unmet = |manifest: &Manifest| {
        let (index, why) =
            manifest.dependencies.iter().enumerate().find_map(|(index, needed)| {
                let name = &needed.namespace;
                let why = match by_namespace.get(name) {
                    Some(other) => needed.unmet_by(other),
                    None => (disabled.contains(name))
                        .then(|| format!("it needs the mod {name:?}, which the game has disabled")),
                };
                Some((index, why?))
            })?;
        let path = [KeyStep::Key("dependencies"), KeyStep::Index(index)];
        Some((manifest.namespace.clone(), manifest.source.error(&path, why)))
    };
    let errors: Vec<_> = found.iter().filter_map(first_unmet).collect();
    let unmet: BTreeSet<_> = errors.iter().map(|(namespace, _)| namespace).collect();
    found.retain(|manifest| !unmet.contains(&manifest.namespace));
    errors
}
