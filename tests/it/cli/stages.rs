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
