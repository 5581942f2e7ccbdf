//! Mistakes that show only in the state of a running host.

use super::Lint;
use crate::content::assets::{line_at, lua_tokens};
use crate::content::mods::Section;
use crate::scripting::component;
use crate::scripting::component::{InstanceId, Role, WORLD};
use crate::scripting::loader::LoadedFile;
use crate::scripting::runtime::{Cx, Runtime};
use crate::state::save;
use crate::vm::Function;
use crate::world::Owner;
use crate::{FileError, Name};

/// The most findings to report, since placing each takes a pass over the loaded files.
const MAX_LOSSES: usize = 32;
const TASK_ENDS_AT_LOAD: &str =
    "a task forked in a callback ends at a load; fork it again in `on_restore`, or use a `phase`";
const UPDATE_IN_MODULE: &str =
    "this `update` is never called; only an enemy's own script has callbacks";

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
    lint_callbacks(rt, &mut lint);
    lint.warnings.extend(rt.warnings.iter().cloned());
    for (stage, kind) in rt
        .world
        .stages
        .all
        .values()
        .take(1)
        .flat_map(|stage| rt.kinds.undefined().into_iter().map(move |kind| (stage, kind)))
    {
        let why = |meant| {
            format!("no file defines {kind:?}, so the game must spawn it; did you mean {meant:?}?")
        };
        lint.warnings.extend(
            super::definitions::nearest_kind(rt, kind)
                .map(|meant| FileError::new(&stage.path, why(meant))),
        );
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

/// Finds what a script would lose in a load, and callbacks that stand where the host does not look.
fn lint_callbacks(rt: &mut Runtime, lint: &mut Lint) {
    let scripts = rt
        .vm_states()
        .flat_map(|(_, vm)| &vm.entities)
        .filter_map(|(_, scripted)| Some((scripted.id, scripted.vm, scripted.script?)));
    for (id, vm, script) in scripts.collect::<Vec<_>>() {
        rt.enter(vm, |cx| {
            let has_emitter =
                cx.rt.vm.tasks.has_lasting_task(Owner::Entity(id), cx.rt.world.clock.now);
            let defines = |env, name| cx.get(cx.load_table(env), name).function();
            let (files, own) = (&cx.rt.vm.files, &cx.rt.vm.files[script]);
            let mut warn = |file: &Name, line, why: &str| {
                let warning = FileError { line, ..FileError::new(file, why) };
                lint.warnings.extend((!lint.warnings.contains(&warning)).then_some(warning));
            };
            // A function may be a patch's.
            let place = |file: &LoadedFile, function: Option<Function>| {
                let source = function.and_then(|found| cx.source_of(found)).map(|it| it.file);
                let layer = file.layers().iter().find(|layer| source.as_deref() == Some(layer));
                let line = function.and_then(|found| cx.first_line(found));
                (layer.unwrap_or(&file.layers()[0]).clone(), line)
            };
            if has_emitter && defines(&own.env, "on_restore").is_none() {
                let (file, line) = place(own, defines(&own.env, "on_spawn"));
                warn(&file, line, TASK_ENDS_AT_LOAD);
            }
            let modules = files.iter().filter(|file| own.requires.contains(&file.path));
            for module in modules.filter(|_| defines(&own.env, "update").is_none()) {
                if let Some(update) = defines(&module.env, "update") {
                    let (file, line) = place(module, Some(update));
                    warn(&file, line, UPDATE_IN_MODULE);
                }
            }
        });
    }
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
