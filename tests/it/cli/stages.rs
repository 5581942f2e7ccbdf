//! Stages, settings, bounds and phases on the command line.

use super::*;

const STAGE: (&str, &str) = (
    "a.stage.lua",
    "function stage(params) wait(0.1) print(params.n, game:get_setting('mode'), game:get_bounds()) end",
);

#[test]
fn a_stage_gets_its_params_settings_and_bounds() {
    let assets = assets(&[STAGE]);
    for (args, printed) in [
        ("", "nil nil (0.0, 0.0) (800.0, 600.0) (0.0, 0.0)"),
        (
            "--param n=2 --set mode=easy --set mode=hard --bounds -5,1,10,20",
            "2 hard (-5.0, 1.0) (5.0, 21.0) (0.0, 0.0)",
        ),
    ] {
        let run = assets.run(&format!(
            "a.stage.lua --json --ticks 9 --check-saves 1 --check-rollback 2 {args}"
        ));
        assert_eq!(run.column("log", "message")[0].as_str().unwrap().replace('\t', " "), printed);
        assert_eq!((run.status, run.column("stage_ended", "completed")), (0, json!([true])));
    }
    for (args, cause) in [
        ("--at 1,1", "--at does not apply to the stage"),
        ("--bounds 0,0,1", "X,Y,W,H"),
        ("--bounds 0,0,0,1", "above 0"),
    ] {
        let run = assets.run(&format!("a.stage.lua {args}"));
        assert_eq!(run.status, 2);
        assert_contains(run.err, cause);
    }
}

#[test]
fn a_boss_starts_in_a_phase_and_the_trace_has_its_data_and_reason() {
    let source = "phase('a', print) phase('b', { timeout = 0.1, data = { bonus = 5 } }, function() wait(9) end)";
    let run = run_script(source, "--json --ticks 9 --phase b");
    assert_eq!(run.column("phase_started", "data"), json!([{ "bonus": 5 }]));
    assert_eq!(run.column("phase_ended", "reason"), json!(["timeout"]));
    let run = run_script(source, "--phase c");
    assert_eq!(run.status, 1);
    assert_contains(run.out, "no phase \"c\"");
}

#[test]
fn check_plays_a_stage_with_its_settings() {
    let stage = "function stage() game:wait_for_clear(game:spawn_formation('fary', 0, 0, { type = 'line', count = 2 }))
    if game:get_setting('hard') then game:start_frame('gone.wgf.json') end end";
    let assets = assets(&[
        ("a.stage.lua", stage),
        ("scripts/enemies/fairy.json", r#"{ "pattern": "Wave" }"#),
    ]);
    for (args, status, found) in
        [(&[][..], 0, "did you mean \"fairy\"?"), (&["--set", "hard=true"], 1, "gone.wgf.json")]
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
        let output =
            command.args(["check", "--assets"]).arg(assets.0.path()).args(args).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_contains(String::from_utf8(output.stdout).unwrap(), found);
    }
}

#[test]
fn shots_go_for_an_enemy_with_no_shield() {
    let source = "function on_spawn(e, params) e.damage_scale, e.y = params.formation_offset, 300 * params.formation_offset end";
    let assets = assets(&[
        ("a.lua", source),
        ("scripts/enemies/a.json", r#"{ "script": "a.lua", "radius": 9 }"#),
    ]);
    assert_eq!(
        assets.run("a --count 2 --shots 1 --seconds 2 --json").column("enemy_hit", "id"),
        json!([2])
    );
}

#[test]
fn a_stage_that_does_not_end_is_reported_with_its_line() {
    let stuck = "function stage()\nwait_until(function() end)\nend";
    let assets = assets(&[("a.stage.lua", stuck), ("b.stage.lua", "\nphase('a', print)")]);
    assert_contains(assets.run("a.stage.lua --ticks 2").out, "still at a.stage.lua:2");
    let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
    let out = command.args(["check", "--assets"]).arg(assets.0.path()).output().unwrap().stdout;
    let out = String::from_utf8(out).unwrap();
    assert_contains(&out, "a.stage.lua:2: warning: the stage is still here after 600 s");
    assert_contains(&out, "b.stage.lua:2: error: phase: a stage has no phases");
}
