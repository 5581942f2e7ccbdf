//! A mod's `manifest.json`.

use std::collections::BTreeMap;

use super::reference;
use crate::content::assets::{Cursor, Files, clean_path};
use crate::content::level::game_fields;
use crate::types::digest::Digest;
use crate::{FileError, Json, Name};

/// The namespace becomes a global, and must not hide these.
const RESERVED: [&str; 9] =
    ["radiant", "game", "class", "coroutine", "math", "string", "table", "utf8", "require"];

/// A part of a manifest that maps names to files.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    Aliases,
    Components,
    Controllers,
    Renderers,
    Functions,
}

pub(crate) struct Manifest {
    pub namespace: Name,
    pub folder: Name,
    pub dependencies: Vec<Name>,
    pub init_script: Option<Name>,
    pub digest: u64,
    sections: Vec<BTreeMap<Name, Name>>,
}

impl Section {
    pub const ALL: [Self; 5] =
        [Self::Aliases, Self::Components, Self::Controllers, Self::Renderers, Self::Functions];

    pub fn key(self) -> &'static str {
        ["aliases", "components", "controllers", "component_renderers", "functions"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["alias", "component", "controller", "renderer", "function"][self as usize]
    }

    fn read(self, root: Cursor<'_>, holder: &str) -> Result<BTreeMap<Name, Name>, FileError> {
        let entries = root.get(self.key()).map(Cursor::fields).transpose()?.into_iter().flatten();
        let read = |(name, at): (&str, Cursor<'_>)| {
            let path = match self {
                Self::Aliases => file(at, holder)?,
                Self::Functions => reference::lua_file(&file(at.require("controller")?, holder)?),
                _ => reference::lua_file(&file(at, holder)?),
            };
            Ok((name.into(), path))
        };
        entries.map(read).collect()
    }
}

fn file(at: Cursor<'_>, holder: &str) -> Result<Name, FileError> {
    let text = at.str()?;
    // In "lib\boss", JSON reads `\b` as a backspace.
    if text.contains(char::is_control) {
        return Err(at.error(r"a single `\` starts an escape in JSON; write `/` between folders"));
    }
    let path = reference::resolve(text, holder).ok_or_else(|| at.expected("\"file(path)\""))?;
    path.map_err(|error| at.error(error.message))
}

impl Manifest {
    pub(super) fn read(files: &Files, folder: &str, folder_name: &str) -> Result<Self, FileError> {
        let folder = clean_path(folder)?;
        let path = format!("{folder}/manifest.json");
        let document = files.json(&path)?;
        let root = document.root();
        let keys =
            [&Section::ALL.map(Section::key)[..], &["info", "server_init_script", "dependencies"]]
                .concat();
        game_fields(root, &keys, "Keys that we do not use must look less like ours")?;

        let info = root.get("info");
        info.map(|info| game_fields(info, &["name", "namespace"], "Other keys are ignored"))
            .transpose()?;
        let given = info.and_then(|info| info.get("namespace"));
        let namespace = given.map_or(Ok(folder_name), Cursor::str)?;
        if !crate::types::name::is_identifier(namespace) || RESERVED.contains(&namespace) {
            let problem = format!(
                "the namespace {namespace:?} must be a Lua name that Lua and the host do not use"
            );
            return Err(given.unwrap_or(root).error(problem));
        }
        let dependencies =
            root.get("dependencies").map(Cursor::items).transpose()?.into_iter().flatten();
        let init_script = root.optional("server_init_script", |at| file(at, &path))?;
        Ok(Self {
            namespace: namespace.into(),
            dependencies: dependencies
                .map(|at| at.str().map(Name::from))
                .collect::<Result<_, _>>()?,
            init_script: init_script.as_deref().map(reference::lua_file),
            sections: Section::ALL
                .iter()
                .map(|section| section.read(root, &path))
                .collect::<Result<_, _>>()?,
            folder,
            digest: Digest::of(Json::from(document.value().clone())),
        })
    }

    pub fn path(&self) -> String {
        format!("{}/manifest.json", self.folder)
    }

    pub fn section(&self, section: Section) -> &BTreeMap<Name, Name> {
        &self.sections[section as usize]
    }

    pub(super) fn error(&self, key: &str, message: String) -> FileError {
        FileError { key: Some(key.into()), ..FileError::new(self.path(), message) }
    }
}
