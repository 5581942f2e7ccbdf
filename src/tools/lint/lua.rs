//! Syntax, and functions whose names just miss those that the host calls.

use super::Lint;
use crate::content::assets::{LuaToken, line_at, lua_tokens};
use crate::content::level::fold;
use crate::scripting::loader;
use crate::scripting::runtime::Runtime;
use crate::{FileError, Name, Result, Spawn};

/// Starts the message about a misspelt callback.
pub(crate) const NEVER_CALLED: &str = "the host never calls";

pub(crate) const CALLBACKS: &[&str] = &[
    "update",
    "on_spawn",
    "on_hit",
    "on_death",
    "on_despawn",
    "on_message",
    "on_reload",
    "on_restore",
];

const HOOKS: &[&str] = &[
    "initialize",
    "create",
    "restore",
    "activate",
    "post_activate",
    "destroy",
    "get_version",
    "fixup_post_load",
];

/// Names that people guess, folded, which are too far from ours to count as typos.
const GUESSES: &[(&str, &str)] = &[
    ("onupdate", "update"),
    ("ontick", "update"),
    ("ondamage", "on_hit"),
    ("ondie", "on_death"),
    ("ondead", "on_death"),
    ("init", "initialize"),
    ("damagemultiplier", "damage_scale"),
    ("damagescaling", "damage_scale"),
    ("dmgscale", "damage_scale"),
];

/// Words in their own right, though as close to ours as a typo is.
const ORDINARY: &[&str] = &[
    "deactivate",
    "reactivate",
    "activated",
    "initialized",
    "reinitialize",
    "created",
    "restored",
    "onrespawn",
    "setversion",
];

/// The most findings to report, since placing each costs a pass over the file.
const MAX_SUSPECTS: usize = 64;

pub(super) fn lint_lua(rt: &mut Runtime, path: &Name, lint: &mut Lint) -> Result<()> {
    let source = rt.config.files.lua(path)?;
    loader::compile_alone(rt, path)?;

    let tokens: Vec<_> = lua_tokens(&source).collect();
    if source.trim_ascii().is_empty() {
        lint.warnings.push(FileError::new(path, "the file is empty"));
    }
    let words: Vec<&[u8]> = tokens.iter().map(|token| token.text).collect();
    let is_in_mod = super::inside_mods(rt, path).is_some();
    let (defined, ours) = match words[..] {
        [.., b"return", class] if is_in_mod => (methods(&words, class), HOOKS),
        _ => (global_functions(&words), CALLBACKS),
    };
    let suspects = defined.into_iter().filter_map(|at| {
        let name = str::from_utf8(words[at]).ok()?;
        Some((tokens[at], name, near_miss(name, ours)?))
    });
    for (LuaToken { offset, .. }, name, meant) in suspects.take(MAX_SUSPECTS) {
        // One that the file names again, if only in a string, is a helper.
        let is_name = |word: &&&[u8]| match word {
            [b'"' | b'\'', inner @ .., _] => inner == name.as_bytes(),
            word => **word == name.as_bytes(),
        };
        if words.iter().filter(is_name).count() == 1 {
            let why = format!("{NEVER_CALLED} `{name}`; did you mean \"{meant}\"?");
            let line = Some(line_at(&source, offset));
            lint.errors.push(FileError { line, ..FileError::new(path, why) });
        }
    }
    super::names::lint_names(rt, path, &source, &tokens, lint);
    let is_played_itself = rt.mods.targets_of(path).next().is_none();
    if is_played_itself && path.to_ascii_lowercase().ends_with(".stage.lua") {
        lint.stages.push(path.clone());
    } else if is_played_itself && !is_in_mod {
        lint.enemies.push(Spawn::script(path));
    }
    Ok(())
}

/// Where the name is in each `function name(` and `name = function`.
fn global_functions(words: &[&[u8]]) -> Vec<usize> {
    let defines = |&at: &usize| match (&words[..at], &words[at + 1..]) {
        ([.., b"local", b"function"] | [.., b"local" | b"." | b"{" | b"," | b";"], _) => false,
        ([.., b"function"], [b"(", ..]) | (_, [b"=", b"function", ..]) => true,
        _ => false,
    };
    (0..words.len()).filter(defines).collect()
}

/// Where the name is in each `function Class:name` and `Class.name = function`.
fn methods(words: &[&[u8]], class: &[u8]) -> Vec<usize> {
    let defines = |&at: &usize| match (&words[..at], &words[at + 1..]) {
        ([.., b"function", owner, b":" | b"."], _)
        | ([.., owner, b"."], [b"=", b"function", ..]) => *owner == class,
        _ => false,
    };
    (0..words.len()).filter(defines).collect()
}

pub(super) fn near_miss(name: &str, ours: &[&'static str]) -> Option<&'static str> {
    let folded = fold(name);
    // A leading `_` marks a private helper.
    if ours.contains(&name) || name.starts_with('_') || ORDINARY.contains(&&*folded) {
        return None;
    }
    let tolerance = if folded.len() < 8 { 1 } else { 2 };
    let distances = ours.iter().filter_map(|&meant| {
        let target = fold(meant);
        if GUESSES.contains(&(&folded, meant)) {
            return Some((0, meant));
        }
        (target.len().abs_diff(folded.len()) <= tolerance)
            .then(|| (strsim::osa_distance(&folded, &target), meant))
    });
    distances.min().filter(|&(distance, _)| distance <= tolerance).map(|(_, meant)| meant)
}
