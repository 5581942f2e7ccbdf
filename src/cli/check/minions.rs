//! Enemies that fail alone, but that others spawn with what they need.

use super::report::Report;
use super::survey::{Subject, Survey};
use super::trial::Trials;
use crate::content::assets::lua_tokens;
use crate::tools::lint::first_argument;

/// The problems of one subject. If it fails alone and is another's minion, they are those that it has as that.
pub fn report(survey: &mut Survey<'_>, trials: &mut Trials<'_>, subject: &Subject) -> Report {
    let alone = trials.play(subject);
    let definition = subject.spawn.as_ref().map(|spawn| &spawn.0).filter(|_| !subject.is_in_level);
    let Some((kind, definition)) = definition
        .and_then(|it| Some((it.kind.as_ref()?, it)))
        .filter(|_| alone.report.has_errors())
    else {
        return alone.report.clone();
    };
    let (everything, mut as_minion) = (survey.everything(), None);
    for other in survey.subjects(&everything).iter().filter(|other| other.spawn != subject.spawn) {
        let trial = trials.play(other);
        let is_helped =
            |(params, has_parent): &(_, bool)| *has_parent || *params != definition.params;
        if trial.spawned.get(kind).is_some_and(|spawns| spawns.iter().any(is_helped)) {
            as_minion
                .get_or_insert_with(Report::default)
                .merge(trial.report.only_in(&alone.loaded));
        }
    }
    as_minion.unwrap_or_else(|| {
        match survey.scripts().into_iter().find(|path| gives_params(survey, path, kind)) {
            Some(parent) => alone.report.with_faults_as_warnings(&format!(
                "it was tried without the params that {parent} gives"
            )),
            None => alone.report.clone(),
        }
    })
}

/// Whether a file has a `spawn_enemy` or a `spawn_formation` of this kind with params.
fn gives_params(survey: &mut Survey<'_>, path: &str, kind: &str) -> bool {
    let source = survey.host.runtime().config.files.lua(path).unwrap_or_default();
    let words = Vec::from_iter(lua_tokens(&source).map(|token| token.text));
    (0..words.len()).any(|at| {
        let commas = match words[at] {
            b"spawn_enemy" => 3,
            b"spawn_formation" => 4,
            _ => return false,
        };
        first_argument(&words[at..]) == Some(kind) && commas_in_call(&words[at + 1..]) >= commas
    })
}

/// The commas between the arguments in the brackets that `words` start with.
fn commas_in_call(words: &[&[u8]]) -> usize {
    let depths = words.iter().scan(0, |depth, word| {
        *depth += i32::from(matches!(*word, b"(" | b"{" | b"["))
            - i32::from(matches!(*word, b")" | b"}" | b"]"));
        (*depth > 0).then_some((*depth, word))
    });
    depths.filter(|&(depth, word)| depth == 1 && *word == b",").count()
}
