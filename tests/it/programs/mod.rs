//! Generated Lua programs never crash or hang the host, and give the same events each time.

mod fuzzer;

use std::collections::BTreeSet;

use script_host::Event;

use crate::seeded::dice::{self, Dice};
use crate::seeded::{self, count};
use fuzzer::{Program, api, grammar};

#[test]
fn run_safely_and_repeatably() {
    let goals = [
        "runtime fault",
        "budget fault",
        "memory fault",
        "quota fault",
        "most survive",
        "always resumed",
        "stage edited",
    ];
    seeded::run("programs::run_safely_and_repeatably", 40, &goals, |seed| {
        let program = Program::generate(&mut Dice::from_seed(seed));
        println!("{program:?}");
        let (mut survived, mut failed) = (0, 0);
        let (events, saves) = fuzzer::check(&program, |step| println!("{step:?}"));
        count(if saves.len() == program.steps.len() { "always resumed" } else { "a save refused" });
        for event in events {
            match event {
                Event::Fault(fault) => count(format!("{} fault", fault.kind)),
                Event::Reloaded { path, .. } if path.ends_with(".stage.lua") => {
                    count("stage edited")
                }
                Event::StageEnded { .. } => count("stage ended"),
                Event::Log { message, .. } if message.contains("no longer has the step") => {
                    count("step lost")
                }
                Event::Log { message, .. } if message.starts_with("ok") => survived += 1,
                Event::Log { message, .. } if message.starts_with("failed") => failed += 1,
                _ => {}
            }
        }
        if survived > 100 && survived > 2 * failed {
            count("most survive");
        }
    });
}

/// So a load of one in a new process is the same as those that the fuzzer makes.
#[test]
fn give_the_same_exact_saves_in_another_process() {
    seeded::assert_same_in_another_process(
        "programs::give_the_same_exact_saves_in_another_process",
        || {
            let programs = (0..6).map(|seed| Program::generate(&mut Dice::from_seed(seed)));
            // The layout of mlua's tables follows from a random seed.
            let programs = programs.filter(|program| !program.extends_resumed());
            programs.flat_map(|program| fuzzer::check(&program, |_| {}).1).collect()
        },
    );
}

#[test]
fn call_every_function_in_the_reference() {
    let reference = include_str!("../../../docs/reference.md");
    let rows = reference.split_once("\n## ").unwrap().1.lines();
    let names = rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('(')?.0));
    let documented: BTreeSet<_> = names.map(|name| name.replace("Vec2:", "Point:")).collect();
    let generated = api::FUNCTIONS.iter().map(|function| function.name.clone());
    // The reference lists a global once, and not as a method of `game` too.
    let is_repeat =
        |name: &String| name.strip_prefix("game:").is_some_and(|name| documented.contains(name));
    let generated: BTreeSet<_> = generated.filter(|name| !is_repeat(name)).collect();
    assert_eq!(generated, documented);
}

#[test]
fn can_make_an_object_for_every_method() {
    for (class, _) in api::FUNCTIONS.iter().filter_map(|function| function.name.split_once(':')) {
        let rule = class.to_uppercase();
        assert!(grammar::RULES.contains_key(&*rule), "grammar.lua needs a rule {rule}");
    }
}

#[test]
fn are_valid_lua() {
    let lua = script_host::mlua::Lua::new();
    for seed in 0..50 {
        let program = Program::generate(&mut Dice::from_seed(seed));
        for (path, source) in program.files.iter().filter(|(path, _)| path.ends_with(".lua")) {
            let error = lua.load(source).set_name(*path).into_function().err();
            assert!(error.is_none(), "seed {seed}: {error:?}\n{source}");
        }
    }
}
