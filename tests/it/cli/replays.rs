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
    assert_contains(
        assets.any("render fight --dps 5 -o a.png").err,
        "--dps does not apply to a recording",
    );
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
fn a_bad_recording_is_refused() {
    let assets = assets(&[("boss.lua", BOSS)]);
    assets.any("run boss.lua --ticks 9 --record fight");
    let path = assets.0.path().join("fight");
    fs::write(&path, &fs::read(&path).unwrap()[..100]).unwrap();
    let cases = [
        ("replay fight", "cut short"),
        ("render fight -o a.png", "cut short"),
        ("replay boss.lua", "something else"),
        ("replay .", "not a regular file"),
        ("run boss.lua --record missing/fight", "cannot write missing/fight"),
    ];
    for (args, cause) in cases {
        let run = assets.any(args);
        assert_eq!((run.status, &*run.out), (1, ""), "{args}");
        assert_contains(run.err, cause);
    }
}
