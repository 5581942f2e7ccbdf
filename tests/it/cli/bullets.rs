//! The options for native bullets.

use super::*;

const PATTERN: &str = "<bulletml><action label='top'><fire>
    <direction type='absolute'>90</direction><speed>$rank + 10 * $rand</speed><bullet/>
</fire></action></bulletml>";
const GUNNER: &str = "function update() end function on_spawn()
    game.bullets.fire(game.bullets.kind { sprite = 'pea' }, { speed = 600 })
    spawn_bullet(700, 300, 0, 1, 60)
end";

#[test]
fn a_bulletml_file_plays_with_its_rank_and_rand() {
    let args = "a.xml --at 5,7 --rank 1 --rand 0.5 --ticks 4 --bullets 2 --json";
    let run = assets(&[("a.xml", PATTERN)]).run(args);
    assert_eq!((run.status, &*run.err), (0, ""));
    let columns = ["tick", "x", "y", "speed"].map(|key| run.column("bullet", key));
    assert_eq!(
        columns,
        [json!([2, 4]), json!([11.0, 23.0]), json!([7.0, 7.0]), json!([360.0, 360.0])]
    );
}

#[test]
fn a_malformed_pattern_is_an_error_with_its_line() {
    let run = assets(&[("a.xml", &PATTERN.replace("$rank", "$rnak"))]).run("a.xml");
    assert_ne!(run.status, 0);
    assert_contains(run.out + &run.err, "a.xml:2");
}

#[test]
fn the_trace_has_grazes_hits_and_bombs() {
    let run = run_script(GUNNER, "--seconds 2 --json");
    assert_eq!(
        ["grazed", "player_hit"].map(|event| run.column(event, "sprite")),
        [json!(["pea"]), json!(["pea"])]
    );
    for (args, cancelled, sent) in [("", 1, 1), ("--native-bullets", 2, 0)] {
        let run = run_script(GUNNER, &format!("--seconds 2 --json --bomb 5 {args}"));
        assert_eq!(run.column("bullets_cancelled", "count"), json!([cancelled]));
        assert_eq!(run.column("spawn_bullet", "tick").as_array().unwrap().len(), sent);
        assert_eq!(run.column("player_hit", "tick"), json!([]));
    }
}

#[test]
fn the_players_shots_hit_an_enemy_with_or_without_a_radius() {
    let kind = r#"{ "script": "idle.lua", "health": 3, "data": { "radius": 20 } }"#;
    let assets = assets(&[IDLE, ("scripts/enemies/post.json", kind)]);
    for target in ["post", "idle.lua --health 3"] {
        let run = assets.run(&format!("{target} --shots 10 --json"));
        assert_eq!(run.column("enemy_hit", "dealt"), json!([1.0, 1.0, 1.0]));
        assert_eq!(run.column("died", "id"), json!([1]));
    }
}
