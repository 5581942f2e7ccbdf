//! What a mistake in a kind, a shot or a selector is told.

use script_host::serde_json::json;
use script_host::{Error, FaultKind, Volley};

use super::*;
use crate::support::assert_contains;

const WHIP: (&str, &str) = (
    "scripts/bullets/whip.xml",
    "<bulletml><action label='top'/><bullet label='seed'/></bulletml>",
);

#[test]
fn a_scripts_mistake_names_its_line_and_its_key() {
    for (body, expected) in [
        ("kind { sprit = 'a' }", "did you mean \"sprite\"?"),
        ("kind { radius = -1 }", "`definition.radius` must be from 0 to 1000000"),
        ("kind { edge = 'bounse' }", "did you mean \"bounce\"?"),
        ("kind { radius = 1, bounces = 2 }", "needs an `edge`"),
        ("kind { length = 1, trail = 1 }", "straight or curved"),
        ("kind { { wait = 1 }, { { wiat = 1 } } }", "`definition[2][1].wiat`"),
        ("kind { { speed = '1 +' } }", "a number is missing at the end"),
        ("kind { colour = 'red' }", "give it a `sprite`"),
        (
            "kind { { aim = 0, limit = 9, over = 1, easing = 'linear' } }",
            "does not apply to homing",
        ),
        ("kind { { wait = -1 } }", "0 seconds or more"),
        ("kind { { count = 3 } }", "needs a `fire`"),
        ("kind { speed = 1 }", "belongs in the shot that fires the kind, or in one of"),
        ("kind { count = 1 }", "belongs in the shot that fires the kind"),
        ("kind { turn = 1 }", "`definition.turn` is an unknown key; it belongs in one of"),
        ("kind { { radius = 1 } }", "belongs among a kind's own keys"),
        ("kind { { fire = {}, spread = 1 } }", "did you mean \"arc\"?"),
        ("kind { { fire = {}, count = '1 - 2' } }", "`definition[1].count` must be 0 or more"),
        ("kind { { fire = {}, layers = '$i' } }", "`definition[1].layers` cannot use `$i`"),
        ("kind { { times = -1 } }", "`definition[1].times` must be 0 or more"),
        ("fire(kind {}, { spread = 1 })", "did you mean \"arc\"?"),
        ("fire(kind {}, { turn = 1 })", "belongs in one of the kind's steps"),
        ("fire(kind {}, { count = -1 })", "its `count` must be 0 or more, got -1"),
        ("fire(kind {}, { count = '3 + $i' })", "its `count` cannot use `$i`"),
        ("fire(entity, kind {}, {})", "`kind` must come first"),
        ("fire(Vec2(0, 0), kind {})", "`kind` must come first"),
        ("bullets.cancel(entity)", "put it under `owner`"),
        ("fire('whpi')", "did you mean \"whip\"?"),
        ("bullets.load('whip.xml')", "did you mean \"whip\"?"),
        ("bullets.load('whip', { labels = { sead = {} } })", "`options.labels.sead` is the label"),
        ("kind { { over = 1 } }", "needs something to change"),
        ("kind { { angle = 1, aim = 2 } }", "remove one"),
        ("kind { { fire = 'missing' } }", "scripts/bullets/missing.json"),
        ("kind { kind { radius = 1 } }", "is a kind, not a step"),
        ("kind { { speed = 0 / 0 } }", "speed"),
        ("local loop = {} loop[1] = { fire = loop } kind(loop)", "itself"),
        ("fire()", "a kind"),
        ("fire({ sprite = 'a' })", "must come from `bullets.kind`"),
        ("fire({ compiled = 'x' })", "is not as `bullets.kind` made it"),
        ("fire(kind {}, entity)", "put it under `from`"),
        ("fire(kind {}, { sped = 1 })", "did you mean \"speed\"?"),
        ("fire(kind {}, { speed = 1 / 0 })", "a finite number"),
        ("fire(kind {}, { speed = '1 / $i' })", "does it divide by 0?"),
        ("fire(kind {}, { from = Vec2(0, 0), link = true })", "must be an entity"),
        ("bullets:fire(kind {})", "call it with `.`"),
        ("bullets.cancel { radius = 3 }", "both `near` and `radius`"),
        ("bullets.load('../a.xml')", "../a.xml"),
    ] {
        let source = script(&format!("\n{body}"));
        let mut host = builder(&[("enemy.lua", &source), WHIP]).build().unwrap();
        let error = host.spawn(Spawn::script("enemy.lua")).expect_err(body);
        assert_contains(&error, "enemy.lua:2: ");
        assert_contains(&error, expected);
    }
}

#[test]
fn a_json_kinds_mistake_names_its_file_and_line() {
    let bad = "{ \"sprite\": \"a\",\n\"steps\": [\n{ \"turn\": true }] }";
    let mut host = builder(&[("scripts/bullets/bad.json", bad)]).build().unwrap();
    for definition in [json!("bad"), json!({ "steps": [{ "fire": "bad" }] })] {
        let error = host.bullet_kind(definition).unwrap_err();
        assert_contains(&error, "scripts/bullets/bad.json:3");
        assert_contains(&error, "steps[0].turn");
    }
}

#[test]
fn a_json_kind_is_blamed_for_what_it_asks_of_a_bulletml_file() {
    for (kind, key) in [
        (r#"{ "bulletml": "whip", "labels": { "sead": {} } }"#, "labels.sead"),
        (r#"{ "bulletml": "whpi" }"#, "bulletml"),
    ] {
        let mut host = builder(&[("scripts/bullets/a.json", kind), WHIP]).build().unwrap();
        let error = host.bullet_kind(json!("a")).unwrap_err();
        assert_contains(&error, &format!("scripts/bullets/a.json:1: {key}: "));
        assert_contains(&error, "did you mean");
    }
}

#[test]
fn a_program_that_divides_by_zero_is_its_owners_fault_and_names_its_kinds_line() {
    let body = "\nlocal bad = kind { radius = 1, { wait = 0.1 }, { speed = '1 / $i' } }\nfire(bad, { count = 3 })";
    let (mut host, id) = start(builder(&[("enemy.lua", &script(body))]));
    let [fault] = &faults(&mut host, 10)[..] else { panic!("not one fault") };
    assert_eq!((fault.kind, fault.entity, fault.line), (FaultKind::Runtime, Some(id), Some(2)));
    assert!(host.is_suspended(id) && host.bullets().len() == 2);
}

#[test]
fn the_games_bad_numbers_are_refused() {
    let (mut host, id) = start(builder(&[("enemy.lua", &script(""))]));
    let (dot, at) = (host.bullet_kind(json!({ "radius": 1 })).unwrap(), Volley::at([0.0, 0.0]));
    for result in [
        host.fire(&dot, Volley::at([f32::NAN, 0.0])),
        host.fire(&dot, at.clone().speed(f32::INFINITY)),
        host.fire(&dot, at.clone().angle(f32::NAN)),
        host.fire(&dot, at.count(2).arc(f32::NAN)),
        host.set_rank(f64::NAN),
        host.fix_rand(Some(f64::INFINITY)),
        host.set_radius(id, -1.0),
        host.set_bullet_bounds([1.0, 0.0], [0.0, 0.0]),
        ScriptHost::builder().bullet_rate(0).build().map(drop),
    ] {
        assert!(matches!(result, Err(Error::Invalid { .. })), "{result:?}");
    }
    assert!(host.bullets().is_empty());
}
