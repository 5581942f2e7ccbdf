//! Mistakes that show only in the state of a running host.

use super::Lint;
use crate::content::assets::{line_at, lua_tokens};
use crate::content::mods::Section;
use crate::scripting::component;
use crate::scripting::component::{InstanceId, Role, WORLD};
use crate::scripting::loader::LoadedFile;
use crate::scripting::runtime::{Cx, Runtime};
use crate::state::save;

use crate::{FileError, Name};

/// The most findings to report, since placing each takes a pass over the loaded files.
const MAX_LOSSES: usize = 32;
pub(crate) fn lint_live(rt: &mut Runtime) -> Lint {
    let mut lint = Lint::default();
    match save::find_losses(rt) {
        Ok(losses) => {
            for (path, reason) in losses.iter().take(MAX_LOSSES) {
                let error = unsaveable_error(rt, path, reason);
                lint.refuse(&error.file.clone(), error);
            }
        }
        Err(error) => lint.refuse(&".".into(), error),
    }
    super::callbacks::lint_callbacks(rt, &mut lint);
    lint.warnings.extend(rt.warnings.iter().cloned());
    for (kind, (file, line)) in &rt.undefined_kinds {
        let place = |why| FileError { line: Some(*line), ..FileError::new(file, why) };
        super::names::lint_undefined_kind(rt, kind, place, &mut lint);
    }
    let Some(world) = rt.vms.group(WORLD) else { return lint };
    rt.select(Some(world));
    for id in 1..=rt.hooks.last_instance {
        let Some(file) = class_file(rt, id) else { continue };
        for key in rt.enter(world, |cx| cx.scope(|cx| undeclared_keys(cx, id))) {
            let why = format!("`_sv.{key}` is not declared; give it a default in `initialize`");
            if !lint.warnings.iter().any(|known| known.file == file && known.message == why) {
                let line = line_assigning(rt, &file, &key);
                lint.warnings.push(FileError { line, ..FileError::new(&file, why) });
            }
        }
    }
    lint
}

fn class_file(rt: &Runtime, id: InstanceId) -> Option<Name> {
    let instance = rt.vm.components.instances.get(id).filter(|found| !found.destroyed)?;
    match &instance.role {
        Role::Service(path) => Some(path),
        Role::Controller => rt.mods.find(Section::Controllers, &instance.name).ok(),
        Role::Component(_) => rt.mods.find(Section::Components, &instance.name).ok(),
    }
    .map(|path| rt.mods.source_of(path).clone())
}

/// A value does not know who stored it, so the place is where its last key is assigned.
fn unsaveable_error(rt: &Runtime, path: &str, reason: &str) -> FileError {
    let loaded = rt.vm_states().flat_map(|(_, vm)| vm.files.iter());
    let mut files: Vec<&Name> =
        loaded.filter(|file| !file.is_forgotten()).flat_map(LoadedFile::layers).collect();
    // Enemies' scripts first.
    files.sort_by_key(|&file| (super::inside_mods(rt, file).is_some(), file));
    files.dedup();
    let assigned = path.rsplit(['.', '[', ' ']).find_map(|key| {
        files.iter().find_map(|&file| Some((file, Some(line_assigning(rt, file, key)?))))
    });
    let unnamed = Name::from("");
    let (file, line) = assigned.unwrap_or((files.first().unwrap_or(&&unnamed), None));
    // Without the entity's id, the text is the same for all that run the script.
    let path = match path.split_once('#') {
        Some((_, rest)) => format!("entity{}", rest.trim_start_matches(char::is_numeric)),
        None => path.into(),
    };
    let why = format!("{path} does not survive a save: {reason}");
    FileError { line, ..FileError::new(file, why) }
}

/// The line of the first `.key =`, or else of the first `key =`.
fn line_assigning(rt: &Runtime, file: &str, key: &str) -> Option<u32> {
    let source = rt.config.files.lua(file).ok()?;
    let tokens: Vec<_> = lua_tokens(&source).collect();
    let assignments = tokens.windows(4).filter(|near| {
        near[1].text == key.as_bytes() && near[2].text == b"=" && near[3].text != b"="
    });
    let best = assignments.min_by_key(|near| near[0].text != b".")?;
    Some(line_at(&source, best[1].offset))
}

fn undeclared_keys(cx: &mut Cx<'_>, id: InstanceId) -> Vec<String> {
    let tables = component::instance_table(cx, id).and_then(|table| {
        component::saved_variables(cx, table).zip(component::declared_keys(cx, table))
    });
    let Some((data, declared)) = tables else { return Vec::new() };
    let (mut keys, mut entries) = (Vec::new(), cx.entries(data));
    while let Some((key, _)) = entries.next(cx) {
        if cx.get(declared, key).is_nil() {
            keys.extend(cx.text(key).map(String::from));
        }
    }
    keys.sort();
    keys
}
