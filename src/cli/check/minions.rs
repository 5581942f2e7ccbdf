//! Enemies that fail alone, but that others spawn with what they need.

use super::report::Report;
use super::survey::{Subject, Survey};
use super::trial::Trials;
use crate::content::assets::lua_tokens;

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
        match survey
            .scripts()
            .into_iter()
            .find(|path| !alone.loaded.contains(path) && has_string(survey, path, kind))
        {
            Some(parent) => alone.report.with_faults_as_warnings(&format!(
                "it was tried alone, though {parent} may spawn it with what it needs"
            )),
            None => alone.report.clone(),
        }
    })
}

fn has_string(survey: &mut Survey<'_>, path: &str, text: &str) -> bool {
    let source = survey.host.runtime().config.files.lua(path).unwrap_or_default();
    lua_tokens(&source).any(
        |token| matches!(token.text, [b'"' | b'\'', inner @ .., _] if inner == text.as_bytes()),
    )
}
