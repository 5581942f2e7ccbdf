//! Finds the mistakes in files, going on where loading stops at the first.

mod callbacks;
mod definitions;
mod live;
mod lua;
mod names;

pub(crate) use live::lint_live;
#[cfg(feature = "cli")]
pub(crate) use {
    lua::{CALLBACKS, NEVER_CALLED},
    names::{NEVER_DEFINED, Use, Uses, is_typo},
};

use crate::bullet::code::Op;
use crate::bullet::number::Number;
use crate::content::assets::clean_path;
use crate::content::bullets;
use crate::content::mods::Mods;
use crate::scripting::runtime::{Runtime, bullet_kinds};
use crate::{Error, Fault, FileError, Name, Result, Spawn};

/// What [`lint_file`](crate::ScriptHost::lint_file) or [`lint`](crate::ScriptHost::lint) found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Lint {
    /// What is wrong. The place may be in a file that this one names.
    pub errors: Vec<FileError>,
    /// What works, but is probably not what was meant.
    pub warnings: Vec<FileError>,
    /// The files that this one names, which should be linted too.
    pub files: Vec<Name>,
    /// The enemies that it describes, with their kinds' defaults filled in, for a trial run.
    pub enemies: Vec<Spawn>,
    /// The same for stage scripts.
    pub stages: Vec<Name>,
}

impl Lint {
    /// Records an error, in `file` if it has no place of its own.
    fn refuse(&mut self, file: &Name, error: impl Into<Error>) {
        let error = match error.into() {
            Error::File(error) => *error,
            other => {
                let Fault { file: place, line, message, .. } = other.into();
                FileError { line, ..FileError::new(place.unwrap_or_else(|| file.clone()), message) }
            }
        };
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}

pub(crate) fn lint_file(rt: &mut Runtime, path: &str) -> Lint {
    let mut lint = Lint::default();
    rt.broken.clear();
    if let Err(error) = lint_by_name(rt, path, &mut lint) {
        lint.refuse(&path.into(), error);
    }
    lint.files.sort();
    lint.files.dedup();
    lint
}

fn lint_by_name(rt: &mut Runtime, path: &str, lint: &mut Lint) -> Result<()> {
    let path = clean_path(path)?;
    let lower = path.to_ascii_lowercase();
    // An override, a mixinto or a patch is also checked as part of its targets, and they with it.
    let related = rt.mods.layers_of(&path).iter().chain(rt.mods.targets_of(&path));
    lint.files.extend(related.filter(|file| **file != path).cloned());
    if lower.ends_with(".lua") {
        lua::lint_lua(rt, &path, lint)
    } else if bullets::is_kind_file(role_of(&rt.mods, &path)) {
        lint_bullet(rt, &path, lint)
    } else if lower.ends_with(".json") {
        definitions::lint_json(rt, &path, lint)
    } else {
        if let Err(error) = rt.config.files.lua(&path)
            && !rt.config.files.exists(&path)
        {
            return Err(error.into());
        }
        let advice = if lower.ends_with(".txt") { "; remove its \".txt\"" } else { "" };
        let why = format!("its name ends in none of .lua, .json and .xml{advice}");
        Err(FileError::new(path, why).into())
    }
}

/// Compiles the kind of bullet that a name or a path stands for, and looks for loops that would fault.
fn lint_bullet(rt: &mut Runtime, name: &Name, lint: &mut Lint) -> Result<()> {
    let compiled = bullet_kinds::find(rt, name);
    lint.files.extend(compiled.paths.iter().filter(|path| rt.config.files.exists(path)).cloned());
    let program = compiled.kind.clone()?.0;
    let takes_time = |op: &Op| match op {
        Op::Wait(seconds) => *seconds != Number::Fixed(0.0),
        op => matches!(op, Op::Yield),
    };
    for (start, op) in (0..).zip(&program.code.ops) {
        if let Op::Repeat { times, end } = op
            && *times == bullets::FOREVER
            && let Some(body) = program.code.ops.get(start as usize..*end as usize)
            && !body.iter().any(takes_time)
            && let Some(place) = program.place_of(start)
        {
            let why = "a step repeats \"forever\" and never waits; give it a `wait`";
            lint.errors.push(FileError::new(&place.file, why));
        }
    }
    Ok(())
}

/// The path that says what sort of file this is. For an override or a mixinto, that is its target's.
fn role_of<'a>(mods: &'a Mods, path: &'a Name) -> &'a Name {
    let is_original = |target: &&Name| mods.targets_of(target).next().is_none();
    mods.targets_of(path).find(is_original).unwrap_or(path)
}

/// The rest of a path that is in the folder of the mods.
fn inside_mods<'a>(rt: &Runtime, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(&*clean_path(&rt.config.mods_dir).ok()?)?.strip_prefix('/')
}
