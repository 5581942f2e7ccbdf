//! Finding entities, angles, and `game:dump`.

use script_host::{PatternMovement, Spawn};

use super::*;
use crate::support::{assert_contains, builder};

/// What an expression prints in entity 4, at 0, 10.
fn printed(expression: &str) -> String {
    let mut host =
        builder(&[("a.lua", &format!("function on_spawn(e) e.n = 1 print({expression}) end"))])
            .build()
            .unwrap();
    host.set_players([Player::new(7, [-5.0, 10.0])]);
    for (kind, x) in [("bat", 30.0), ("owl", 3.0), ("bat", 0.0)] {
        host.spawn(
            Spawn::pattern(PatternMovement::straight([1.0, 0.0], 0.0)).named(kind).at([x, 0.0]),
        )
        .unwrap();
    }
    match host.spawn(Spawn::script("a.lua").at([0.0, 10.0])) {
        Ok(_) => lines(&mut host).pop().unwrap(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn entities_are_found_by_kind_and_distance() {
    for (search, found) in [
        ("", "1 2 3 4"),
        ("{ kind = 'bat' }", "1 3"),
        ("{ near = { 0, 0 }, radius = 3 }", "2 3"),
        ("{ kind = 'bat', near = e, radius = 10 }", "3"),
    ] {
        let shown = printed(&format!("table.unpack(game:find_entities({search}))"));
        assert_eq!(shown.replace("entity #", ""), found);
    }
    assert_contains(
        printed("game:find_entities({ near = e })"),
        "`near` and `radius` must be given together",
    );
    assert_contains(printed("game:find_entities({ knid = 'bat' })"), "did you mean \"kind\"?");
    assert_eq!(printed("game:get_parent(e)"), "nil");
}

#[test]
fn angles_are_in_degrees() {
    assert_eq!(
        printed(
            "game:angle_to(e, get_entity(3)), game:angle_to(e, get_players()[1]), game:angle_to(e, e)"
        ),
        "-90.0 180.0 0.0"
    );
    assert_eq!(
        printed("Vec2.polar(90, 2), Vec2.polar(-180), Vec2(1, 2):rotated(90)"),
        "(0.0, 2.0) (-1.0, 0.0) (-2.0, 1.0)"
    );
    assert_eq!(printed("('%.6f'):format(Vec2.polar(250, 3):angle())"), "-110.000000");
}

#[test]
fn a_dump_shows_any_value_and_always_ends() {
    let table = "{ 1, 2.5, [9] = true, name = 'a\\n', ['b c'] = {}, at = Vec2(1, 2), who = e, run = print }";
    let expected = r#"{ 1, 2.5, [9] = true, at = Vec2(1.0, 2.0), ["b c"] = {}, name = "a\n", run = <a function>, who = entity #4 }"#;
    assert_eq!(printed(&format!("game:dump({table})")), expected);
    assert_eq!(
        printed("game:dump(), game:dump(e)"),
        "nil { angle = 0, n = 1, phase = 0, phase_timer = 0, shoot_timer = 0 }"
    );
    assert_eq!(printed("game:dump((function(t) t.t = t return t end)({}))"), "{ t = {...} }");
    let wide = printed(
        "#game:dump((function(t) for _ = 1, 99 do t = { t, t, t, t } end return t end)({}))",
    );
    assert!(wide.parse::<usize>().unwrap() < 20_000);
}
