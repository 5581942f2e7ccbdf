//! `--check-rollback`, `--record`, `replay`, and `render` of a recording.

use super::*;

const BOSS: &str = "phase('a', function(e) while true do spawn_bullet(e.x, e.y, 1, math.random(), 90) wait(0.1) end end)";

impl Assets {
    /// Runs any subcommand, with the asset root as the working directory.
    fn any(&self, args: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
        let output =
            command.current_dir(self.0.path()).args(args.split_whitespace()).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Run { status: output.status.code().unwrap(), out, err }
    }
}

#[test]
fn checking_rollback_changes_no_line() {
    let options = "--ticks 60 --json --states 5 --dps 30 --hit 0:5 --hit 20:70";
    let (plain, checked) =
        (run_script(BOSS, options), run_script(BOSS, &format!("{options} --check-rollback 8")));
    assert_eq!((checked.status, &checked.out), (0, &plain.out));
    assert_contains(checked.out, "died");
    assert_eq!(run_script(BOSS, "--check-rollback 0").status, 2);
}

#[test]
fn a_recording_plays_in_another_process() {
    let assets = assets(&[("boss.lua", BOSS)]);
    let run = assets.any(
        "run boss.lua --ticks 90 --dps 20 --hit 9:1 --seed 4 --json --states 10 --record fight",
    );
    let replay = assets.any("replay fight --json --states 10");
    let (trace, result) = replay.out.trim_end().rsplit_once('\n').unwrap();
    assert_eq!((run.status, replay.status, trace), (0, 0, run.out.trim_end()));
    assert_contains(result, r#"{"tick":90,"event":"replay_matches","digest":"#);
    assert_contains(assets.any("replay fight").out, "all 90 ticks match");

    assets.any("render boss.lua --ticks 90 --dps 20 --hit 9:1 --seed 4 -o live.png");
    assert_eq!(assets.any("render fight -o replayed.png").status, 0);
    let [live, replayed] =
        ["live.png", "replayed.png"].map(|name| fs::read(assets.0.path().join(name)).unwrap());
    assert!(live == replayed);
    for option in ["--dps 5", "--seed 1", "--dt 1/30", "--player 1,1", "--max-memory 99999"] {
        let refusal =
            format!("{} does not apply to a recording", option.split(' ').next().unwrap());
        assert_contains(assets.any(&format!("render fight {option} -o a.png")).err, &refusal);
    }
}

#[test]
fn after_an_edit_replay_says_what_differs() {
    let assets = assets(&[("boss.lua", BOSS)]);
    assets.any("run boss.lua --ticks 90 --record fight");
    fs::write(assets.0.path().join("boss.lua"), BOSS.replace("wait(0.1)", "wait(0.1) e.x = 5"))
        .unwrap();
    let (text, json) = (assets.any("replay fight"), assets.any("replay fight --json"));
    let expected = "boss.lua has changed since the recording\n\
        tick 6 is the first that differs; after tick 30, `x` of entity #1 was 700.0 and is now 5.0\n";
    assert_eq!((text.status, &*text.out, json.status), (1, expected, 1));
    let result = ["id", "first_tick", "field", "changed_files"]
        .map(|key| json.column("replay_differs", key));
    assert_eq!(result, [json!([1]), json!([6]), json!(["x"]), json!([["boss.lua"]])]);
}

#[test]
fn replay_gives_the_fault_behind_a_difference() {
    let assets = assets(&[("boss.lua", BOSS)]);
    assets.any("run boss.lua --ticks 90 --record fight");
    let path = assets.0.path().join("boss.lua");
    for (from, to, cause) in [("while", "whle", "syntax error"), ("wait(", "wiat(", "wiat")] {
        fs::write(&path, BOSS.replace(from, to)).unwrap();
        for args in ["replay fight", "render fight -o a.png"] {
            let run = assets.any(args);
            let text = run.out + &run.err;
            assert_contains(text.split_once("fault by then: boss.lua:1").unwrap().1, cause);
        }
    }
    fs::remove_file(path).unwrap();
    assert_contains(assets.any("replay fight").out, "boss.lua is missing from .");
}

#[test]
fn a_bad_recording_is_refused() {
    let assets = assets(&[("boss.lua", BOSS)]);
    assets.any("run boss.lua --ticks 9 --record fight --save kept");
    assert_eq!(assets.any("run boss.lua --record ./kept --save kept").status, 2);
    let path = assets.0.path().join("fight");
    fs::write(&path, &fs::read(&path).unwrap()[..100]).unwrap();
    let cases = [
        ("replay fight", "cut short"),
        ("render fight -o a.png", "cut short"),
        ("replay boss.lua", "something else"),
        ("replay kept", "it is a save"),
        ("run --load fight", "it is a recording"),
        ("replay .", "not a regular file"),
        ("run boss.lua --record missing/fight", "cannot write missing/fight"),
    ];
    for (args, cause) in cases {
        let run = assets.any(args);
        assert_eq!((run.status, &*run.out), (1, ""), "{args}");
        assert_contains(run.err, cause);
    }
}
