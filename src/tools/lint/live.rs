//! Mistakes that show only in the state of a running host.

use super::Lint;
use crate::content::assets::{line_at, lua_tokens};
use crate::content::mods::Section;
use crate::scripting::component::{InstanceId, Role, WORLD};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::world::Owner;
use crate::{FileError, Name};

/// Placing each takes a pass over the loaded files.
const MAX_LOSSES: usize = 32;

impl Runtime {
    pub fn lint_live(&mut self) -> Lint {
        let mut lint = Lint::default();
        match self.losses() {
            Ok(losses) => {
                for (path, reason) in losses.iter().take(MAX_LOSSES) {
                    let error = self.unsaveable(path, reason);
                    lint.refuse(&error.file.clone(), error);
                }
            }
            Err(error) => lint.refuse(&".".into(), error),
        }
        self.lint_callbacks(&mut lint);
        lint.warnings.extend(self.warnings.iter().cloned());
        let Some(world) = self.realms.group(WORLD) else { return lint };
        self.select(Some(world));
        for id in 1..=self.hooks.last_instance {
            let Some(file) = self.class_file(id) else { continue };
            for key in self.enter(world, |cx| cx.scope(|cx| undeclared_keys(cx, id))) {
                let why = format!("`_sv.{key}` is not declared; give it a default in `initialize`");
                if !lint.warnings.iter().any(|known| known.file == file && known.message == why) {
                    let line = self.line_assigning(&file, &key);
                    lint.warnings.push(FileError { line, ..FileError::new(&file, why) });
                }
            }
        }
        lint
    }

    /// Finds what a script would lose in a load, and callbacks that stand where the host does not look.
    fn lint_callbacks(&mut self, lint: &mut Lint) {
        let scripts = self
            .vm_states()
            .flat_map(|(_, vm)| &vm.entities)
            .filter_map(|(_, actor)| Some((actor.id, actor.realm, actor.script?)));
        for (id, realm, script) in scripts.collect::<Vec<_>>() {
            self.enter(realm, |cx| { let has_emitter = cx.rt.vm.tasks.has_lasting_task(Owner::Entity(id), cx.rt.world.clock.now);
                let defines = |env, name| cx.get(cx.load_table(env), name).function();
                let files = &cx.rt.vm.files;
                let mut warn = |file: &Name, line, why: &str| {
                    let warning = FileError { line, ..FileError::new(file, why) };
                    lint.warnings.extend((!lint.warnings.contains(&warning)).then_some(warning));
                };
                if has_emitter && defines(&files[script].env, "on_restore").is_none() {
                    let line = defines(&files[script].env, "on_spawn").and_then(|function| cx.first_line(function));
                    let why = "a task forked in a callback ends at a load; fork it again in `on_restore`, or use a `phase`";
                    warn(&files[script].path, line, why);
                }
                let modules = files.iter().filter(|file| files[script].requires.contains(&file.path));
                for module in modules.filter(|_| defines(&files[script].env, "update").is_none()) {
                    if let Some(update) = defines(&module.env, "update") {
                        warn(&module.path, cx.first_line(update), "this `update` is never called; only an enemy's own script has callbacks");
                    }
                }
            });
        }
    }

    fn class_file(&self, id: InstanceId) -> Option<Name> {
        let instance = self.vm.components.instances.get(id).filter(|found| !found.destroyed)?;
        match &instance.role {
            Role::Service(path) => Some(path),
            Role::Controller => self.mods.find(Section::Controllers, &instance.name).ok(),
            Role::Component(_) => self.mods.find(Section::Components, &instance.name).ok(),
        }
        .cloned()
    }

    /// A value does not know who stored it, so the place is where its last key is assigned.
    fn unsaveable(&self, path: &str, reason: &str) -> FileError {
        let loaded = self.vm_states().flat_map(|(_, realm)| realm.files.iter());
        let mut files: Vec<&Name> =
            loaded.filter(|file| !file.is_forgotten()).map(|file| &file.path).collect();
        // Enemies' scripts first.
        files.sort_by_key(|&file| (self.inside_mods(file).is_some(), file));
        files.dedup();
        let assigned = path.rsplit(['.', '[', ' ']).find_map(|key| {
            files.iter().find_map(|&file| Some((file, Some(self.line_assigning(file, key)?))))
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
    fn line_assigning(&self, file: &str, key: &str) -> Option<u32> {
        let source = self.config.files.lua(file).ok()?;
        let tokens: Vec<_> = lua_tokens(&source).collect();
        let assignments = tokens.windows(4).filter(|near| {
            near[1].text == key.as_bytes() && near[2].text == b"=" && near[3].text != b"="
        });
        let best = assignments.min_by_key(|near| near[0].text != b".")?;
        Some(line_at(&source, best[1].offset))
    }
}

fn undeclared_keys(cx: &mut Cx<'_>, id: InstanceId) -> Vec<String> {
    let tables = cx
        .instance_table(id)
        .and_then(|table| cx.saved_variables(table).zip(cx.declared_keys(table)));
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
