//! `--save`, `--load`, `--check-saves` and `--replicate`.

use std::fs;
use std::process::Command;

use script_host::serde_json::{self, Value, json};
use tempfile::TempDir;

use super::{IDLE, Run, assets};
use crate::support::assert_contains;

const CRAB: &str = "scripts/enemies/boss_crab.lua";
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Runs with `folder` as the working directory.
fn run_in(folder: &TempDir, root: &str, args: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
    command.current_dir(folder).args(["run", "--json", "--assets", root]);
    let output = command.args(args.split_whitespace()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Run { status: output.status.code().unwrap(), out, err }
}

fn lines(run: &Run, keep: impl Fn(&Value) -> bool) -> Vec<Value> {
    run.out.lines().map(|line| serde_json::from_str(line).unwrap()).filter(keep).collect()
}

#[test]
fn a_fight_continued_in_a_new_process_gives_the_unbroken_trace() {
    let folder = TempDir::new().unwrap();
    for target in [CRAB, "bulwark:bastion", "scripts/levels/bulwark.wgf.json"] {
        let run = |args: &str| {
            let run = run_in(&folder, REPOSITORY, &format!("{args} --states 50 --dps 3"));
            assert_eq!(run.status, 0, "{args}: {}{}", run.err, run.out);
            run
        };
        let hit = if target.ends_with(".json") { "" } else { "--hit 500:40" };
        let unbroken = run(&format!("{target} --ticks 900 --seed 7 {hit}"));
        run(&format!("{target} --ticks 200 --seed 7 --save fight.save"));
        run("--load fight.save --ticks 133 --save fight.save");
        let resumed = run(&format!("--load fight.save --ticks 567 {hit}"));

        assert_eq!(resumed.column("reset", "tick"), json!([333]));
        assert_eq!(resumed.column("spawned", "restored")[0], true);
        let is_later = |line: &Value| line["tick"].as_u64() > Some(333);
        assert!(lines(&unbroken, is_later).len() > 10);
        assert_eq!(lines(&resumed, is_later), lines(&unbroken, is_later), "{target}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn every_script_goes_on_exactly_in_a_new_process() {
    let folder = TempDir::new().unwrap();
    let files = ["enemies", "levels", "bullets"]
        .map(|name| fs::read_dir(format!("{REPOSITORY}/scripts/{name}")).unwrap());
    let paths = files
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    let targets = paths
        .map(|path| path.strip_prefix(REPOSITORY).unwrap().to_str().unwrap().replace('\\', "/"));
    let targets =
        Vec::from_iter(targets.filter(|path| !path.ends_with(".json") || path.contains("levels")));
    assert!(targets.len() >= 8, "{targets:?}");
    for target in targets {
        let run = |args: &str| {
            let run =
                run_in(&folder, REPOSITORY, &format!("{args} --states 50 --bullets 100 --dps 9"));
            assert_eq!(run.status, 0, "{args}: {}{}", run.err, run.out);
            run
        };
        let unbroken = run(&format!("{target} --ticks 400 --check-saves 17 --exact"));
        run(&format!("{target} --ticks 133 --save fight.save --exact"));
        let resumed = run("--load fight.save --ticks 267");
        let is_later = |line: &Value| line["tick"].as_u64() > Some(133);
        assert_eq!(lines(&resumed, is_later), lines(&unbroken, is_later), "{target}");
    }
}

#[test]
fn a_failed_save_keeps_the_old_file_and_a_bad_file_is_refused() {
    let coroutine = "function update(entity) entity.later = coroutine.create(print) end";
    let folder = assets(&[IDLE, ("coroutine.lua", coroutine), ("old.save", "precious")]).0;
    for (args, status, message) in [
        ("coroutine.lua --ticks 1 --save old.save", 1, "later"),
        ("idle.lua --ticks 1 --exact", 2, "--save"),
        ("missing.lua --save old.save", 1, ""),
        ("idle.lua --ticks 1 --save no/such.save", 1, "cannot save no/such.save"),
        ("idle.lua --ticks 1 --save .", 1, "not a regular file"),
        ("--load old.save --save old.save", 1, "cannot load old.save"),
        ("--load absent.save", 1, "cannot load absent.save"),
        ("idle.lua --load old.save", 2, "cannot be used with"),
        ("--load old.save --health 5", 2, "cannot be used with"),
        ("idle.lua --check-saves 0", 2, "--check-saves"),
    ] {
        let run = run_in(&folder, ".", args);
        assert_eq!(run.status, status, "{args}: {}", run.err);
        assert_contains(run.err, message);
    }
    assert_eq!(fs::read_to_string(folder.path().join("old.save")).unwrap(), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn check_saves_is_silent_until_a_load_changes_the_fight() {
    let forgetful = "function on_restore(entity) entity.count = 0 end
        function update(entity)
            entity.count = (entity.count or 0) + 1
            if entity.count == 7 then play_sound('seven') end
        end";
    let folder = assets(&[("forgetful.lua", forgetful)]).0;
    let args = format!("{CRAB} --ticks 300 --dps 15 --hit 0:1 --hit 60:5");
    let checked = run_in(&folder, REPOSITORY, &format!("{args} --check-saves 20"));
    assert_eq!((checked.status, checked.out), (0, run_in(&folder, REPOSITORY, &args).out));

    let run = run_in(&folder, ".", "forgetful.lua --ticks 30 --check-saves 5");
    let expected = json!({"event": "play_sound", "id": 1, "sound": "seven"});
    let line = json!({"tick": 7, "event": "save_differs", "saved_at": 5, "expected": expected, "got": null});
    assert_eq!((run.status, lines(&run, |line| line["event"] == "save_differs")), (1, vec![line]));
}

#[test]
fn replicate_prints_each_delta_and_only_the_renderers_own_actions() {
    let args = "bulwark:bastion --ticks 4 --hit 2:200 --replicate";
    let run = run_in(&TempDir::new().unwrap(), REPOSITORY, args);
    assert_eq!(run.status, 0, "{}", run.out);
    assert_eq!(run.column("delta", "tick"), json!([1, 2, 3, 4]));
    assert_contains(&run.column("delta", "delta")[1], "charge");
    assert!(!run.out.contains("_breaks"));
    let rendered = lines(&run, |line| line["replica"] == true);
    let rendered: Value =
        rendered.iter().map(|line| json!([line["tick"], line["event"]])).collect();
    assert_eq!(rendered, json!([[0, "set_sprite"], [2, "play_sound"], [2, "set_sprite"]]));
}

/// The files are sparse, and far too large to be read whole.
#[cfg(unix)]
#[test]
fn a_huge_or_endless_file_is_refused_without_being_read() {
    let folder = assets(&[("film.save", "RIFF"), ("padded.save", "SHSAVE"), ("huge.lua", "-- ")]).0;
    for name in ["film.save", "padded.save", "huge.lua"] {
        let file = fs::File::options().write(true).open(folder.path().join(name));
        file.unwrap().set_len(1 << 40).unwrap();
    }
    for (args, message) in [
        ("--load film.save", "these bytes are something else"),
        ("--load padded.save", "over the limit of 2 GiB"),
        ("--load /dev/zero", "not a regular file"),
    ] {
        let run = run_in(&folder, ".", args);
        assert_eq!(run.status, 1);
        assert_contains(run.err, message);
    }
    let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_script-host"));
    let output = check.current_dir(&folder).arg("check").output().unwrap();
    assert_contains(String::from_utf8_lossy(&output.stdout), "max_lua_file_size");
}
