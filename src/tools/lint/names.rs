//! Names that nothing answers to: kinds, settings, methods of `game`, and fields that just miss ours.

use super::Lint;
use super::definitions::nearest_kind;
use super::lua::near_miss;
use crate::content::PROJECT_FILE;
use crate::content::assets::{LuaToken, line_at};
use crate::scripting::runtime::{Runtime, kinds};
use crate::types::name::is_identifier;
use crate::types::suggest;
use crate::{FileError, Name};

/// The most findings in one file, since placing each costs a pass over it.
const MAX_FINDINGS: usize = 64;

/// Ends the first clause of the message about a name that nobody defines.
pub(crate) const NEVER_DEFINED: &str = "` is never defined";

/// Reports a kind that has no definition, unless the game spawns it. `place` makes the finding.
pub(super) fn lint_undefined_kind(
    rt: &Runtime,
    kind: &str,
    place: impl FnOnce(String) -> FileError,
    lint: &mut Lint,
) {
    let hint = nearest_kind(rt, kind).map(|meant| format!("; did you mean {meant:?}?"));
    match (&rt.config.game_kinds, hint) {
        (Some(listed), _) if listed.iter().any(|name| name == kind) => {}
        (Some(_), hint) => {
            let hint = hint.unwrap_or_default();
            lint.errors.push(place(format!(
                "no file defines {kind:?}, and {PROJECT_FILE} lacks it in \"game_kinds\"{hint}"
            )));
        }
        (None, Some(hint)) => lint
            .warnings
            .push(place(format!("no file defines {kind:?}, so the game must spawn it{hint}"))),
        (None, None) => {}
    }
}

/// Why a setting is unknown, if a project file says which there are.
pub(super) fn undeclared_setting(rt: &Runtime, name: &str) -> Option<String> {
    let declared = rt.config.game_kinds.as_ref().map(|_| rt.config.settings.to_vec())?;
    let names = || declared.iter().map(|(name, _)| name.as_str());
    (!names().any(|known| known == name))
        .then(|| format!("{PROJECT_FILE} has no setting {name:?}{}", suggest::hint(name, names())))
}

/// The string that is the whole first argument of the call whose function is `words[0]`.
fn first_argument<'a>(words: &[&'a [u8]]) -> Option<&'a str> {
    let ([_, b"(", literal, b"," | b")", ..] | [_, literal, ..]) = words else { return None };
    let [b'"' | b'\'', text @ .., _] = literal else { return None };
    str::from_utf8(text).ok().filter(|text| !text.contains('\\'))
}

pub(super) fn lint_names(
    rt: &mut Runtime,
    path: &Name,
    source: &[u8],
    tokens: &[LuaToken<'_>],
    lint: &mut Lint,
) {
    let words = Vec::from_iter(tokens.iter().map(|token| token.text));
    // A `game` that is assigned or passed on may be another table.
    let has_own_game =
        after_mentions("game", &words).any(|rest| !matches!(rest, [b":" | b".", ..]));
    let is_defined_here = |name: &&str| {
        words
            .windows(2)
            .any(|pair| matches!(pair, [b"function" | b"local", next] if *next == name.as_bytes()))
    };
    let own = Vec::from_iter(
        ["spawn_enemy", "spawn_formation", "get_setting"].into_iter().filter(is_defined_here),
    );
    let found_before = lint.errors.len() + lint.warnings.len();
    for (at, token) in tokens.iter().enumerate() {
        if lint.errors.len() + lint.warnings.len() >= found_before + MAX_FINDINGS {
            break;
        }
        let place = |why| FileError {
            line: Some(line_at(source, token.offset)),
            ..FileError::new(path, why)
        };
        let Some(name) = str::from_utf8(token.text).ok().filter(|name| is_identifier(name)) else {
            continue;
        };
        let is_ours = || {
            let is_on_other_table =
                matches!(words[..at], [.., owner, b":" | b"."] if owner != b"game");
            !is_on_other_table
                && !own.contains(&name)
                && !rt.config.extensions.iter().any(|games| games.signature.name == name)
        };
        match (&words[..at], name, &words[at + 1..]) {
            (_, "spawn_enemy" | "spawn_formation", _) if is_ours() => {
                if let Some(kind) = first_argument(&words[at..])
                    && let Ok(None) = kinds::find_kind(rt, &kind.into())
                {
                    lint_undefined_kind(rt, kind, place, lint);
                }
            }
            (_, "get_setting", _) if is_ours() => {
                lint.warnings.extend(
                    first_argument(&words[at..])
                        .and_then(|name| undeclared_setting(rt, name))
                        .map(place),
                );
            }
            ([before @ .., b"game", b":" | b"."], _, [b"(" | b"{", ..])
                if !has_own_game && before.last() != Some(&&b"."[..]) =>
            {
                lint_game_method(rt, name, &words, place, lint);
            }
            ([.., b"."], _, [b"=", next, ..]) if *next != b"=" => {
                if let Some(meant) =
                    near_miss(name, &["damage_scale"]).filter(|_| is_only_assigned(name, &words))
                {
                    lint.errors.push(place(format!(
                        "the host never reads `{name}`; did you mean \"{meant}\"?"
                    )));
                }
            }
            _ => {}
        }
    }
}

/// What follows each mention of a name.
fn after_mentions<'a>(
    name: &'a str,
    words: &'a [&'a [u8]],
) -> impl Iterator<Item = &'a [&'a [u8]]> {
    (0..words.len()).filter(move |&at| words[at] == name.as_bytes()).map(|at| &words[at + 1..])
}

/// A field that the file reads too is its own.
fn is_only_assigned(name: &str, words: &[&[u8]]) -> bool {
    after_mentions(name, words).all(|rest| matches!(rest, [b"=", next, ..] if *next != b"="))
}

/// Whether each mention of a name is a call. A script may test for one that it can do without.
pub(crate) fn is_only_called(name: &str, words: &[&[u8]]) -> bool {
    after_mentions(name, words).all(|rest| matches!(rest, [[b'(' | b'{' | b'"' | b'\'', ..], ..]))
}

fn lint_game_method(
    rt: &Runtime,
    name: &str,
    words: &[&[u8]],
    place: impl FnOnce(String) -> FileError,
    lint: &mut Lint,
) {
    let config = &rt.config;
    let known =
        || config.globals.keys().map(Name::as_str).chain(config.game_methods.keys().copied());
    if known().any(|known| known == name) || !is_only_called(name, words) {
        return;
    }
    let hint = suggest::hint(name, known());
    // With no project file, it may be one of the game's own.
    let findings = if hint.is_empty() && config.game_kinds.is_none() {
        &mut lint.warnings
    } else {
        &mut lint.errors
    };
    findings.push(place(format!("`{name}{NEVER_DEFINED} as a method of `game`{hint}")));
}
