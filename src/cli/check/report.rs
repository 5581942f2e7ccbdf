//! The problems found, each once, in order of place.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use crate::cli::exit::Verdict;
use crate::text::one_line;
use crate::tools::lint::NEVER_DEFINED;
use crate::{Error, Event, Fault, Lint};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    file: String,
    line: Option<u32>,
    is_warning: bool,
    message: String,
}

/// Each problem, with the callback in which it first showed.
#[derive(Clone, Default)]
pub struct Report(BTreeMap<Problem, Option<String>>);

impl Report {
    pub fn error(&mut self, file: &str, message: impl Into<String>) {
        self.add(
            Problem { file: file.into(), line: None, is_warning: false, message: message.into() },
            None,
        );
    }

    pub fn warning(&mut self, file: &str, message: &str) {
        self.add(
            Problem { file: file.into(), line: None, is_warning: true, message: message.into() },
            None,
        );
    }

    pub fn warning_at(&mut self, file: &str, line: u32, message: String) {
        self.add(Problem { file: file.into(), line: Some(line), is_warning: true, message }, None);
    }

    pub fn add_lint(&mut self, lint: &Lint) {
        for (found, is_warning) in [(&lint.errors, false), (&lint.warnings, true)] {
            for error in found {
                self.add_fault(Error::from(error.clone()).into(), None, is_warning);
            }
        }
    }

    /// `file` is blamed for a fault that has no place.
    pub fn add_faults(&mut self, events: impl IntoIterator<Item = Event>, file: Option<&str>) {
        for event in events {
            if let Event::Fault(fault) = event {
                self.add_fault(*fault, file, false);
            }
        }
    }

    pub fn add_fault(&mut self, fault: Fault, file: Option<&str>, is_warning: bool) {
        let Fault { line, message, callback, .. } = fault;
        let file = fault.file.as_deref().or(file).unwrap_or(".").into();
        self.add(
            Problem { file, line, is_warning, message },
            callback.map(|name| name.to_string()),
        );
    }

    fn add(&mut self, problem: Problem, callback: Option<String>) {
        self.0.entry(problem).or_insert(callback);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(problem, callback)| self.add(problem, callback));
    }

    pub fn has_errors(&self) -> bool {
        self.0.keys().any(|problem| !problem.is_warning)
    }

    /// The problems in some files.
    pub fn only_in(&self, files: &BTreeSet<String>) -> Self {
        Self(
            self.0
                .clone()
                .into_iter()
                .filter(|(problem, _)| files.contains(&problem.file))
                .collect(),
        )
    }

    /// The same problems, with each that arose in a callback as a warning that gives an `excuse`.
    pub fn with_faults_as_warnings(&self, excuse: &str) -> Self {
        let soften = |(problem, callback): (Problem, Option<String>)| match callback {
            Some(_) => (
                Problem {
                    is_warning: true,
                    message: format!("{}; {excuse}", problem.message),
                    ..problem
                },
                callback,
            ),
            None => (problem, callback),
        };
        Self(self.0.clone().into_iter().map(soften).collect())
    }

    /// Takes in the problems of `doubtful`. Each that `confirmed` lacks becomes a warning that gives an `excuse`.
    pub fn merge_doubtful(&mut self, mut doubtful: Self, confirmed: &Self, excuse: &str) {
        self.0.extend(doubtful.0.extract_if(.., |problem, _| confirmed.0.contains_key(problem)));
        doubtful.0.retain(|problem, _| !self.0.contains_key(problem));
        self.merge(doubtful.with_faults_as_warnings(excuse));
    }

    /// Drops the finding that a name is never defined where a trial has failed on that name.
    fn drop_repeats(&mut self) {
        let faults = Vec::from_iter(
            self.0.keys().filter(|problem| problem.message.contains("a nil value")).cloned(),
        );
        self.0.retain(|problem, _| {
            let Some((name, _)) = problem.message.split_once(NEVER_DEFINED) else { return true };
            let quoted = format!("'{}')", name.trim_start_matches('`'));
            let is_repeat = |fault: &Problem| {
                fault.file == problem.file
                    && fault.is_warning <= problem.is_warning
                    && fault.message.contains(&quoted)
            };
            !faults.iter().any(is_repeat)
        });
    }

    pub fn print(mut self, files: usize, mut out: impl Write) -> io::Result<Verdict> {
        self.drop_repeats();
        for (Problem { file, line, is_warning, message }, callback) in &self.0 {
            let line = line.map_or_else(String::new, |line| format!(":{line}"));
            let label = if *is_warning { "warning" } else { "error" };
            let during = callback.as_ref().map_or_else(String::new, |name| format!(" (in {name})"));
            writeln!(
                out,
                "{}",
                one_line(format_args!("{file}{line}: {label}: {message}{during}"))
            )?;
        }
        let warnings = self.0.keys().filter(|problem| problem.is_warning).count();
        let errors = self.0.len() - warnings;
        let [files, errors_text, warnings] =
            [(files, "file"), (errors, "error"), (warnings, "warning")].map(|(count, noun)| {
                format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
            });
        writeln!(out, "checked {files}: {errors_text}, {warnings}")?;
        Ok(if errors == 0 { Verdict::Clean } else { Verdict::Faulty })
    }
}
