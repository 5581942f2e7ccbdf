//! Callbacks that stand where the host does not look, and tasks that a load would lose for want of one.

use super::Lint;
use super::lua::CALLBACKS;
use crate::FileError;
use crate::content::assets::lua_tokens;
use crate::scripting::loader::{LoadedFile, LoadedFiles};
use crate::scripting::runtime::{Cx, Runtime};
use crate::vm::Function;
use crate::world::Owner;

const TASK_ENDS_AT_LOAD: &str =
    "a task forked in a callback ends at a load; fork it again in `on_restore`, or use a `phase`";

pub(super) fn lint_callbacks(rt: &mut Runtime, lint: &mut Lint) {
    let entities = rt.vm_states().flat_map(|(_, vm)| &vm.entities);
    let scripts =
        entities.filter_map(|(_, scripted)| Some((scripted.id, scripted.vm, scripted.script?)));
    for (id, vm, script) in Vec::from_iter(scripts) {
        rt.enter(vm, |cx| {
            let files = cx.rt.vm.files.clone();
            let own = &files[script];
            let mut found = ignored_callbacks(cx, &files, own);
            if cx.rt.vm.tasks.has_lasting_task(Owner::Entity(id), cx.rt.world.clock.now)
                && defined(cx, own, "on_restore").is_none()
            {
                found.push(warning(cx, own, defined(cx, own, "on_spawn"), TASK_ENDS_AT_LOAD));
            }
            found.retain(|warning| !lint.warnings.contains(warning));
            lint.warnings.append(&mut found);
        });
    }
}

fn defined(cx: &Cx<'_>, file: &LoadedFile, name: &str) -> Option<Function> {
    cx.get(cx.load_table(&file.env), name).function()
}

/// A warning at a function, which may be in one of the file's patches.
fn warning(cx: &Cx<'_>, file: &LoadedFile, function: Option<Function>, why: &str) -> FileError {
    let source = function.and_then(|found| cx.source_of(found)).map(|it| it.file);
    let layer = file.layers().iter().find(|layer| source.as_deref() == Some(layer));
    let line = function.and_then(|found| cx.first_line(found));
    FileError { line, ..FileError::new(layer.unwrap_or(&file.layers()[0]), why) }
}

/// The callbacks of the files that `script` requires, directly or not, which nothing passes on to the host.
fn ignored_callbacks(cx: &mut Cx<'_>, files: &LoadedFiles, script: &LoadedFile) -> Vec<FileError> {
    let (mut reached, mut found) = (vec![script], Vec::new());
    let mut next = 0;
    while let Some(&file) = reached.get(next) {
        for module in file.requires.iter().filter_map(|path| files.get(files.index_of(path)?)) {
            reached.extend(reached.iter().all(|known| known.path != module.path).then_some(module));
        }
        next += 1;
    }
    for (module, name) in
        reached[1..].iter().flat_map(|module| CALLBACKS.iter().map(move |name| (module, name)))
    {
        let mark = cx.mark();
        // A script that has its own may call the module's, and then names it twice.
        if let Some(callback) = defined(cx, module, name)
            && (defined(cx, script, name).is_none()
                || reached.iter().all(|file| mentions(cx.rt, file, name) < 2))
        {
            let why =
                format!("this `{name}` is never called; only an enemy's own script has callbacks");
            found.push(warning(cx, module, Some(callback), &why));
        }
        cx.cut(mark);
    }
    found
}

fn mentions(rt: &Runtime, file: &LoadedFile, name: &str) -> usize {
    let sources = file.layers().iter().filter_map(|layer| rt.config.files.lua(layer).ok());
    sources
        .map(|source| lua_tokens(&source).filter(|token| token.text == name.as_bytes()).count())
        .sum()
}
