//! Names that nothing answers to: kinds, settings, methods of `game`, and fields that just miss ours.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lint;
use super::definitions::nearest_kind;
use super::lua::near_miss;
use crate::content::PROJECT_FILE;
use crate::content::assets::{LuaToken, line_at};
use crate::content::level::fold;
use crate::scripting::runtime::{Runtime, kinds};
use crate::types::name::is_identifier;
use crate::types::suggest;
use crate::{FileError, Name};

/// The most findings in one file, since placing each costs a pass over it.
const MAX_FINDINGS: usize = 64;

const DAMAGE_SCALE: &str = "damage_scale";

/// Ends the first clause of the message about a name that nobody defines.
pub(crate) const NEVER_DEFINED: &str = "` is never defined";

/// Reports a kind that has no definition, unless the game spawns it. `place` makes the finding.
pub(super) fn lint_undefined_kind(
    rt: &Runtime,
    kind: &str,
    place: impl FnOnce(String) -> FileError,
    lint: &mut Lint,
) {
    if rt.config.game_kinds.iter().flatten().any(|listed| listed == kind) {
        return;
    }
    let hint = nearest_kind(rt, kind)
        .map_or_else(String::new, |meant| format!("; did you mean {meant:?}?"));
    if rt.config.has_project_file() {
        lint.errors.push(place(format!(
            "no file defines {kind:?}, and {PROJECT_FILE} lacks it in \"game_kinds\"{hint}"
        )));
    } else if !hint.is_empty() {
        lint.warnings
            .push(place(format!("no file defines {kind:?}, so the game must spawn it{hint}")));
    }
}

/// Why a setting is unknown, if a project file says which there are.
pub(super) fn undeclared_setting(rt: &Runtime, name: &str) -> Option<String> {
    let settings = &rt.config.settings;
    (rt.config.has_project_file() && !settings.is_declared(name)).then(|| {
        format!("{PROJECT_FILE} has no setting {name:?}{}", suggest::hint(name, settings.names()))
    })
}

/// The string that is the whole first argument of the call whose function is `words[0]`.
fn first_argument<'a>(words: &[&'a [u8]]) -> Option<&'a str> {
    let ([_, b"(", literal, b"," | b")", ..] | [_, literal, ..]) = words else { return None };
    let [b'"' | b'\'', text @ .., _] = literal else { return None };
    str::from_utf8(text).ok().filter(|text| !text.contains('\\'))
}

/// How a file uses each of its words.
pub(crate) struct Uses<'a>(FxHashMap<&'a [u8], Use>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Called,
    Assigned,
    Indexed,
    /// It follows `local` or `function` somewhere.
    Declared,
    /// In some other way, or in more than one.
    Other,
}

impl<'a> Uses<'a> {
    pub fn of(words: &[&'a [u8]]) -> Self {
        let mut uses = FxHashMap::default();
        for (at, &word) in words.iter().enumerate() {
            let this = match (&words[..at], &words[at + 1..]) {
                ([.., b"local" | b"function"], _) => Use::Declared,
                (_, [[b'(' | b'{' | b'"' | b'\'', ..], ..]) => Use::Called,
                (_, [b"=", next, ..]) if *next != b"=" => Use::Assigned,
                (_, [b":" | b".", ..]) => Use::Indexed,
                _ => Use::Other,
            };
            let all = uses.entry(word).or_insert(this);
            *all = match (*all, this) {
                (Use::Declared, _) | (_, Use::Declared) => Use::Declared,
                (before, _) if before == this => this,
                _ => Use::Other,
            };
        }
        Self(uses)
    }

    /// Whether a name is used in this way and no other.
    pub fn is(&self, name: &str, way: Use) -> bool {
        self.0.get(name.as_bytes()) == Some(&way)
    }
}

/// Whether a name is surely a slip for one of the host's or the game's globals, or for a method of `game`.
pub(crate) fn is_typo(rt: &Runtime, name: &str) -> bool {
    functions(rt).any(|known| suggest::is_typo_of(name, known))
}

fn functions(rt: &Runtime) -> impl Iterator<Item = &str> {
    rt.config.globals.keys().map(Name::as_str).chain(rt.config.game_methods.keys().copied())
}

pub(super) fn lint_names(
    rt: &mut Runtime,
    path: &Name,
    source: &[u8],
    tokens: &[LuaToken<'_>],
    lint: &mut Lint,
) {
    let words = Vec::from_iter(tokens.iter().map(|token| token.text));
    let (uses, mut sound_kinds) = (Uses::of(&words), FxHashSet::default());
    let count = |lint: &Lint| lint.errors.len() + lint.warnings.len();
    let most = count(lint) + MAX_FINDINGS;
    for (at, token) in tokens.iter().enumerate() {
        let before = count(lint);
        let Some(name) =
            str::from_utf8(token.text).ok().filter(|name| before < most && is_identifier(name))
        else {
            continue;
        };
        let place = |why| FileError {
            line: Some(line_at(source, token.offset)),
            ..FileError::new(path, why)
        };
        let is_hosts = || {
            let is_on_other_table =
                matches!(words[..at], [.., owner, b":" | b"."] if owner != b"game");
            let is_games = rt.config.extensions.iter().any(|games| games.signature.name == name);
            !(is_on_other_table || is_games || uses.is(name, Use::Declared))
        };
        match (&words[..at], name) {
            (_, "spawn_enemy" | "spawn_formation") if is_hosts() => {
                let Some(kind) =
                    first_argument(&words[at..]).filter(|kind| !sound_kinds.contains(kind))
                else {
                    continue;
                };
                if let Ok(None) = kinds::find_kind(rt, &kind.into()) {
                    lint_undefined_kind(rt, kind, place, lint);
                }
                if count(lint) == before {
                    sound_kinds.insert(kind);
                }
            }
            (_, "get_setting") if is_hosts() => {
                lint.warnings.extend(
                    first_argument(&words[at..])
                        .and_then(|name| undeclared_setting(rt, name))
                        .map(place),
                );
            }
            // A `game` that is assigned or passed on may be another table, and a script may test for a method.
            ([earlier @ .., b"game", b":" | b"."], _)
                if uses.is("game", Use::Indexed)
                    && uses.is(name, Use::Called)
                    && !matches!(earlier, [.., b"."]) =>
            {
                lint_game_method(rt, name, place, lint);
            }
            // A field that the file reads too is its own.
            ([.., b"."], _)
                if uses.is(name, Use::Assigned) && near_miss(name, &[DAMAGE_SCALE]).is_some() =>
            {
                let is_typo = suggest::is_typo_of(&fold(name), &fold(DAMAGE_SCALE));
                let findings = if is_typo { &mut lint.errors } else { &mut lint.warnings };
                findings.push(place(format!(
                    "the host never reads `{name}`; did you mean \"{DAMAGE_SCALE}\"?"
                )));
            }
            _ => {}
        }
    }
}

fn lint_game_method(
    rt: &Runtime,
    name: &str,
    place: impl FnOnce(String) -> FileError,
    lint: &mut Lint,
) {
    if !rt.config.globals.contains_key(name) && !rt.config.game_methods.contains_key(name) {
        let findings = if rt.config.has_project_file() || is_typo(rt, name) {
            &mut lint.errors
        } else {
            &mut lint.warnings
        };
        findings.push(place(format!(
            "`{name}{NEVER_DEFINED} as a method of `game`{}",
            suggest::hint(name, functions(rt))
        )));
    }
}
