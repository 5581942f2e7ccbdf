//! The `check` subcommand.

mod paths;
mod report;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use script_host::{Lint, ScriptHost, Spawn};

use crate::exit::{Failure, Verdict};
use report::Report;
use trial::Trial;

const EXAMPLES: &str = "\
Examples:
  script-host check                               Everything under the asset root
  script-host check scripts/enemies/warden.lua    One script, as its kinds and levels use it
  script-host check scripts/levels scripts/mods   Two folders, and the files that they name
  script-host check --assets game --seconds 30    Longer trials, in another asset root

Exit status: 0 if there are only warnings or nothing, 1 if there is an error.";

/// Look for mistakes in scripts, levels, kinds, bullets and mods
///
/// Reads each file and those that it names, then gives each enemy a trial: it is spawned, played,
/// hit, saved and killed. A stage is played through, with each enemy killed as it comes.
/// Every problem is printed once, with its file and line.
///
/// Errors: bad syntax, a missing file or pattern, a misspelt key, callback or hook, a fault in the
/// trial, and a value that cannot be saved.
///
/// Warnings: an `_sv` field that `initialize` did not declare, a level with no enemies, `x` and `y`
/// in place of `position`, and an undefined kind whose name is close to a defined one.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Files or folders, from the asset root. Hidden folders and target/ are skipped
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// How long each enemy's trial lasts, in simulated seconds
    #[arg(long, value_name = "S", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=3600))]
    seconds: u16,

    /// A setting for the trials, such as difficulty=3 (repeats)
    #[arg(long = "set", value_name = "NAME=JSON", value_parser = crate::values::param)]
    settings: Vec<(String, script_host::serde_json::Value)>,
}

pub fn run(assets: &Path, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    let mut host = (ScriptHost::builder().asset_dir(assets).build())
        .map_err(|error| Failure::File(error.to_string()))?;
    let mut report = Report::default();
    report.add_faults(host.drain_events(), None);

    let mut waiting = Vec::new();
    for path in &args.paths {
        waiting.extend(paths::expand(assets, path, &mut report));
    }
    let mut lints = BTreeMap::new();
    while let Some(path) = waiting.pop() {
        lints.entry(path).or_insert_with_key(|path| {
            let lint = host.lint_file(path);
            waiting.extend(lint.files.iter().map(ToString::to_string));
            lint
        });
    }

    let described = described_enemies(assets, &mut host, &lints);
    let mut trials = Vec::new();
    for (file, spawn) in &described {
        trials.push((*file, Trial::play(assets, spawn.clone(), file, args)));
    }
    let is_described =
        |path: &str| described.iter().any(|(_, spawn)| spawn.script_path() == Some(path));
    for (path, lint) in lints.iter().filter(|(path, _)| paths::is_lua(path)) {
        if let Some(spawn) = lint.enemies.first()
            && !is_described(path)
            && !paths::is_tooling(assets, path)
        {
            trials.push((path, Trial::play(assets, spawn.clone(), path, args)));
        }
    }

    for (path, _) in lints.iter().filter(|(_, lint)| !lint.stages.is_empty()) {
        trials.push((path, Trial::play_stage(assets, path, args)));
    }

    // A module runs as part of what requires it, and has no callbacks of its own.
    let required: BTreeSet<String> = (trials.iter())
        .flat_map(|(file, trial)| trial.loaded.iter().filter(move |loaded| loaded != file))
        .filter(|path| paths::is_lua(path) && !is_described(path))
        .cloned()
        .collect();
    for (path, lint) in &lints {
        let is_compiled = paths::is_lua(path) && !lint.enemies.is_empty();
        if !(is_compiled && (required.contains(path) || paths::is_tooling(assets, path))) {
            report.add_lint(lint);
        }
    }
    for (_, trial) in trials.into_iter().filter(|(file, _)| !required.contains(*file)) {
        report.merge(trial.report);
    }
    Ok(report.print(lints.len(), out)?)
}

/// The distinct enemies of the JSON files being checked, and those of any other that run one of
/// the scripts being checked. Each comes with the file to blame for a fault that has no place.
fn described_enemies<'a>(
    assets: &Path,
    host: &mut ScriptHost,
    lints: &'a BTreeMap<String, Lint>,
) -> Vec<(&'a str, Spawn)> {
    let mut enemies = Vec::new();
    let mut add = |file: &'a str, spawn: &Spawn| {
        let spawn = spawn.clone().at(trial::START);
        if !enemies.iter().any(|(_, known)| *known == spawn) {
            enemies.push((file, spawn));
        }
    };
    for (path, lint) in lints.iter().filter(|(path, _)| !paths::is_lua(path)) {
        lint.enemies.iter().for_each(|spawn| add(path, spawn));
    }
    let named: BTreeSet<&str> =
        lints.values().flat_map(|lint| &lint.files).map(|file| file.as_str()).collect();
    let unnamed = |path: &str| paths::is_lua(path) && !named.contains(path);
    if lints.keys().any(|path| unnamed(path)) {
        let others = paths::expand(assets, ".", &mut Report::default());
        for other in others.iter().filter(|path| !paths::is_lua(path) && !lints.contains_key(*path))
        {
            for spawn in host.lint_file(other).enemies {
                let script = spawn.script_path().filter(|path| unnamed(path));
                if let Some((script, _)) = script.and_then(|path| lints.get_key_value(path)) {
                    add(script, &spawn);
                }
            }
        }
    }
    enemies
}
