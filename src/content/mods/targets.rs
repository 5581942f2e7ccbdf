//! Finds the two files that an override, a mixinto or a patch names, and checks that they suit it.

use super::changes::{Change, Request};
use super::{Manifest, Mods, Section, reference};
use crate::content::assets::{Files, clean_path};
use crate::content::bullets::is_kind_file;
use crate::content::level::KINDS_DIR;
use crate::{FileError, Name};

/// The extension of a file of a sort that the host reads.
pub(super) fn extension(path: &str) -> Option<&'static str> {
    let (_, written) = path.rsplit_once('.')?;
    ["lua", "json", "xml"].into_iter().find(|known| known.eq_ignore_ascii_case(written))
}

impl Mods {
    /// The target and the mod's own file, or else why the change cannot be made.
    pub(super) fn files_of(
        &self,
        files: &Files,
        manifest: &Manifest,
        request: &Request,
    ) -> Result<[Name; 2], String> {
        let wanted = match request.change {
            Change::Override => None,
            Change::Mixinto => Some("json"),
            Change::Patch => Some("lua"),
        };
        let holder = manifest.path();
        let target = (self.locate(files, &request.target, &holder, wanted)).map_err(|error| {
            let kind = format!("{KINDS_DIR}/{}.{}", request.target, wanted.unwrap_or("json"));
            match clean_path(&kind).is_ok_and(|kind| files.is_file(&kind)) {
                true => format!("a target is a path from the asset root; write {kind:?}"),
                false => format!("the target cannot be found: {error}"),
            }
        })?;
        let sort = extension(&target);
        let folder = target.strip_suffix("/manifest.json").and_then(|rest| rest.rsplit_once('/'));
        let refusal = match request.change {
            _ if folder.is_some_and(|(above, _)| above == self.folder) => {
                Some("is a manifest, which no mod can change")
            }
            Change::Patch if sort != wanted => Some("is not a Lua file; use \"mixintos\" for JSON"),
            Change::Mixinto if is_kind_file(&target) => Some(NO_MIXINTO_FOR_BULLETS),
            Change::Mixinto if sort != wanted => Some("is not JSON; use \"patches\" for Lua"),
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(format!("{target} {refusal}"));
        }
        let file = (self.locate(files, &request.file, &holder, sort))
            .map_err(|error| format!("its file cannot be found: {error}"))?;
        match sort.filter(|_| extension(&file) != sort) {
            Some(sort) => Err(format!("{file} must be a .{sort} file, as {target} is")),
            None => Ok([target, file]),
        }
    }

    /// The Lua, JSON and XML files with which a mod changes others.
    pub fn changing_files(&self, files: &Files, manifest: &Manifest) -> Vec<Name> {
        let found =
            manifest.requests.iter().filter_map(|it| self.files_of(files, manifest, it).ok());
        found.map(|[_, file]| file).filter(|file| extension(file).is_some()).collect()
    }

    /// The file that a `file(...)`, a `namespace:name` or a path from the asset root stands for.
    /// `sort` is the extension that it is likely to have.
    fn locate(
        &self,
        files: &Files,
        text: &str,
        holder: &str,
        sort: Option<&str>,
    ) -> Result<Name, FileError> {
        let written = match reference::resolve(text, holder) {
            Some(path) => path?,
            None if text.contains(':') => self.named_file(files, text, sort)?,
            None => clean_path(text)?,
        };
        if files.is_file(&written) {
            return Ok(written);
        }
        let completed = ["json", "lua"].into_iter().filter_map(|ending| match ending {
            _ if extension(&written).is_some() || sort.is_some_and(|sort| sort != ending) => None,
            "json" => Some(reference::json_file(files, written.clone())),
            _ => Some(reference::lua_file(&written)),
        });
        let found = completed.into_iter().find(|path| files.is_file(path));
        found.ok_or_else(|| files.why_unreadable(&written))
    }

    /// The file of an alias, or else of a component, controller, renderer or function.
    fn named_file(&self, files: &Files, name: &str, sort: Option<&str>) -> Result<Name, FileError> {
        let (namespace, short) = name.split_once(':').unwrap_or_default();
        let has_it = |section: &Section| {
            self.get(namespace).is_some_and(|found| found.section(*section).contains_key(short))
        };
        // A patch means the component, where an alias has the same name.
        let likely = if sort == Some("lua") { Section::Components } else { Section::Aliases };
        match [likely].into_iter().chain(Section::ALL).find(has_it).unwrap_or(likely) {
            Section::Aliases => self.json_path(files, name),
            section => self.find(section, name).cloned(),
        }
    }
}

/// It follows the path of the file.
pub(crate) const NO_MIXINTO_FOR_BULLETS: &str =
    "is a kind of bullet, whose steps cannot be merged; use \"overrides\"";
