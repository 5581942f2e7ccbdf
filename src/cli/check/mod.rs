//! The `check` subcommand.

mod globals;
mod minions;
mod paths;
mod phases;
mod play;
mod report;
mod survey;
mod trial;

use std::collections::BTreeSet;
use std::io::Write;

use crate::cli::exit::{Failure, Verdict};
use crate::cli::game::{self, Game};
use crate::cli::options::GameOptions;
use crate::tools::lint::NEVER_CALLED;
use globals::Globals;
use paths::Finder;
use report::Report;
use survey::Survey;
use trial::Trials;

const EXAMPLES: &str = "\
Examples:
  script-host check                               Everything under the asset root
  script-host check scripts/enemies/warden.lua    One script, as its kinds and levels use it
  script-host check scripts/levels scripts/mods   Two folders, and the files that they name
  script-host check --assets game --seconds 30    Longer trials, in another asset root

Exit status: 0 if there are only warnings or nothing, 1 if there is an error.";

/// Look for mistakes in scripts, levels, kinds, bullets and mods
///
/// Reads each file and those that it names, then gives each enemy a trial: it is spawned, played through each phase,
/// hit, saved and killed. A stage is played through, with each enemy killed as it comes.
/// Every problem is printed once, with its file and line.
///
/// Errors: bad syntax, a missing file or pattern, a misspelt key, function, kind or callback, a fault in the
/// trial, and a value that cannot be saved.
///
/// Warnings: an `_sv` field that `initialize` did not declare, a callback that nothing calls, a level with no
/// enemies, and `x` and `y` in place of `position`.
///
/// With a script-host.json, a function or kind that nobody defines is an error. Without one, the game may have it,
/// so it is at most a warning unless it looks like a typo.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Files or folders, from the asset root. Hidden folders and target/ are skipped
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// How long each enemy, and each of its phases, is played, in simulated seconds
    #[arg(long, value_name = "S", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=3600))]
    seconds: u16,

    #[command(flatten)]
    game: GameOptions,
}

pub fn run(game: &Game, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    args.game.warn(game);
    let builder = args.game.apply(game.builder());
    let mut host =
        game::build(builder.clone()).map_err(|error| Failure::File(error.to_string()))?;
    let mut report = Report::default();
    report.add_faults(host.drain_events(), None);

    let finder = Finder::new(game, &mut host);
    let given = args.paths.iter().flat_map(|path| finder.expand(path, &mut report)).collect();
    let (mut survey, mut trials) =
        (Survey::new(finder, host), Trials::new(game, builder, args.seconds));
    let files = survey.with_named(given);
    let subjects = survey.subjects(&files);

    // A module runs as part of what requires it, and has no callbacks of its own.
    let is_described =
        |path: &str| subjects.iter().any(|it| it.script() == Some(path) && !it.is_bare_script());
    let mut modules = BTreeSet::new();
    for subject in &subjects {
        let loaded = trials.play(subject).loaded.clone().into_iter();
        modules
            .extend(loaded.filter(|path| {
                paths::is_lua(path) && *path != subject.file && !is_described(path)
            }));
    }
    for subject in subjects.iter().filter(|subject| !modules.contains(&subject.file)) {
        report.merge(minions::report(&mut survey, &mut trials, subject));
    }

    let mut globals = Globals::default();
    for path in &files {
        let mut lint = survey.lint(path).clone();
        let is_script = paths::is_lua(path) && !lint.enemies.is_empty();
        if is_script && survey.finder.is_tooling(path) {
            continue;
        }
        if is_script && modules.contains(path) {
            lint.errors.retain(|error| !error.message.starts_with(NEVER_CALLED));
        }
        report.add_lint(&lint);
        if paths::is_lua(path) && !survey.finder.is_tooling(path) {
            report.add_lint(&globals.lint(&mut survey, path));
        }
    }
    Ok(report.print(files.len(), out)?)
}
