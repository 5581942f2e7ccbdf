//! A mod's `manifest.json`.

use std::collections::BTreeMap;

use super::changes::{Change, Request};
use super::reference;
use super::version::{self, Dependency};
use crate::content::assets::{Cursor, Files, Source, clean_path};
use crate::content::level::game_fields;
use crate::types::digest::Digest;
use crate::types::suggest;
use crate::{FileError, Json, Name};

/// The namespace becomes a global, and must not hide these.
const RESERVED: [&str; 9] =
    ["radiant", "game", "class", "coroutine", "math", "string", "table", "utf8", "require"];

/// With those of the sections, these are the keys whose near misses refuse a manifest. A key that is added
/// here would refuse manifests that have loaded before.
const STRICT_KEYS: [&str; 3] = ["info", "server_init_script", "dependencies"];
const STRICT_INFO_KEYS: [&str; 2] = ["name", "namespace"];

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
    pub name: Option<String>,
    pub version: Option<semver::Version>,
    pub dependencies: Vec<Dependency>,
    pub init_script: Option<Name>,
    pub digest: u64,
    pub(super) requests: Vec<Request>,
    pub(super) source: Source,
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
        let keys = [&Section::ALL.map(Section::key)[..], &STRICT_KEYS].concat();
        game_fields(root, &keys, "Keys that we do not use must look less like ours")?;

        let info = root.get("info");
        info.map(|info| game_fields(info, &STRICT_INFO_KEYS, "Other keys are ignored"))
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
            name: info.and_then(|info| info.get("name")?.value().as_str()).map(String::from),
            version: version::read(root, &mut |_, _| {}),
            dependencies: dependencies.map(Dependency::read).collect::<Result<_, _>>()?,
            requests: Request::read_all(root, &mut |_, _| {}),
            source: document.source().clone(),
            init_script: init_script.as_deref().map(reference::lua_file),
            sections: Section::ALL
                .iter()
                .map(|section| section.read(root, &path))
                .collect::<Result<_, _>>()?,
            folder,
            digest: Digest::of(Json::from(document.value().clone())),
        })
    }

    /// A warning for each key of a manifest that is unknown, or is ignored for its shape.
    pub fn ignored_keys(root: Cursor<'_>) -> Vec<FileError> {
        /// Finding the line of each takes a pass over the file.
        const MAX_WARNINGS: usize = 100;
        let mut warnings = Vec::new();
        let mut ignored = |at: Cursor<'_>, shape: &str| {
            if warnings.len() < MAX_WARNINGS {
                let error = at.expected(shape);
                let message = format!("is ignored, since it {}", error.message);
                warnings.push(FileError { message, ..error });
            }
        };
        version::read(root, &mut ignored);
        Request::read_all(root, &mut ignored);

        let keys =
            [&Section::ALL.map(Section::key)[..], &STRICT_KEYS, &Change::ALL.map(Change::key)];
        let info_keys = [&STRICT_INFO_KEYS[..], &["version"]].concat();
        for (object, known) in [(Some(root), keys.concat()), (root.get("info"), info_keys)] {
            let fields = object.and_then(|object| object.fields().ok()).into_iter().flatten();
            for (key, at) in fields.filter(|(key, _)| !known.contains(key)).take(MAX_WARNINGS) {
                let hint = suggest::hint(key, known.iter().copied());
                warnings.push(at.error(format_args!("unknown key, which the host ignores{hint}")));
            }
        }
        warnings
    }

    /// The namespaces of its dependencies.
    pub fn needs(&self) -> impl Iterator<Item = &Name> {
        self.dependencies.iter().map(|dependency| &dependency.namespace)
    }

    pub(super) fn folder_name(&self) -> &str {
        self.folder.rsplit('/').next().unwrap_or_default()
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
