//! No program outlasts the limits, and none takes another owner's bullets with it.

use script_host::serde_json::json;
use script_host::{Error, Volley};

use super::*;
use crate::support::assert_contains;

fn xml(actions: &str) -> String {
    format!("<bulletml><action label='top'>{actions}</action></bulletml>")
}

#[test]
fn each_runaway_is_stopped_by_its_own_limit_on_the_server_and_in_a_replica() {
    let recursion = xml("<actionRef label='top'/><wait>1</wait>");
    let tail_calls = xml("<actionRef label='top'/>");
    let splitter = r#"{ "radius": 1, "steps": [{ "fire": "splitter", "count": 2 }] }"#;
    let forever =
        |step: &str| format!("fire(kind {{ radius = 1, {{ times = 'forever', {step} }} }})");
    for (body, limit) in [
        (forever("turn = 1"), "max_bullet_work"),
        (forever("{ times = 0 }"), "max_bullet_work"),
        (forever("wait = 1e-300"), "max_bullet_work"),
        (
            forever(&format!("fire = {{}}, count = 0, angle = '{}$i'", "$1+".repeat(500))),
            "max_bullet_work",
        ),
        (forever("signal = 'a'"), "max_bullet_work"),
        (forever("kind = { trail = 10 }"), "max_bullet_work"),
        (forever("fire = { radius = 1 }"), "max_bullet_births"),
        (forever("fire = { radius = 1 }, count = 1e300, layers = 1e300"), "max_bullet_births"),
        (forever("fire = { radius = 1 }, count = 900, wait = 0.01"), "max_bullets"),
        (forever("fire = { trail = 10 }, wait = 0.01"), "max_bullets"),
        ("fire('splitter')".into(), "max_bullet_births"),
        ("fire('recursion.xml')".into(), "max_bullet_depth"),
        ("fire('tail_calls.xml')".into(), "max_bullet_work"),
        (
            "fire(kind { length = 1e6, { turn = 10000 } }, { count = 4000 })".into(),
            "collision tests",
        ),
    ] {
        let builder = builder(&[
            ("enemy.lua", &script(&body)),
            (
                "bystander.lua",
                &script("fire(kind { sprite = 'mine', { times = 'forever', wait = 0.01 } })"),
            ),
            ("recursion.xml", &recursion),
            ("tail_calls.xml", &tail_calls),
            ("scripts/bullets/splitter.json", splitter),
        ]);
        let (mut host, id) =
            start(builder.clone().strict_limits().max_callback_time(std::time::Duration::MAX));
        let bystander = host.spawn(Spawn::script("bystander.lua")).unwrap();
        let mut replica = builder.build_replica().unwrap();
        replica.apply_snapshot(&host.snapshot()).unwrap();

        let [fault] = &faults(&mut host, 60)[..] else { panic!("not one fault from {body}") };
        assert_contains(fault, limit);
        assert!(fault.entity == Some(id) && fault.file.is_some(), "{fault}");
        assert!(host.is_suspended(id) && !host.is_suspended(bystander), "{body}");
        let owners: Vec<_> = host.bullets().iter().map(|bullet| bullet.owner()).collect();
        assert_eq!((owners, host.bullets().emitters()), (vec![Some(bystander)], 0), "{body}");
        replica.apply_delta(&host.take_delta()).unwrap();
        assert_eq!(seen(replica.bullets()), seen(host.bullets()), "{body}");
    }
}

#[test]
fn the_owner_who_asks_for_the_most_is_blamed_though_another_has_more_bullets() {
    let source = script(
        "if entity.id == 1 then fire(kind { radius = 1 }, { count = 300 })
         else fire(kind { { fire = { trail = 10 }, count = 5 } }) end",
    );
    let (mut host, _) = start(builder(&[("enemy.lua", &source)]).max_bullets(1000));
    let greedy = host.spawn(Spawn::script("enemy.lua")).unwrap();
    let blamed: Vec<_> = faults(&mut host, 3).iter().map(|fault| fault.entity).collect();
    assert_eq!((blamed, host.bullets().len()), (vec![Some(greedy)], 300));
}

#[test]
fn an_owner_who_has_filled_the_host_loses_its_bullets_to_a_smaller_shot() {
    let source = script("fire(kind { radius = 1 }, { count = entity.id == 1 and 100 or 2 })");
    let (mut host, greedy) = start(builder(&[("enemy.lua", &source)]).max_bullets(100));
    host.spawn(Spawn::script("enemy.lua")).unwrap();
    let blamed: Vec<_> = faults(&mut host, 1).iter().map(|fault| fault.entity).collect();
    assert_eq!((blamed, host.bullets().len()), (vec![Some(greedy)], 2));
}

#[test]
fn a_script_cannot_catch_a_limit_or_work_outside_its_budget() {
    for (body, limit) in [
        ("pcall(fire, kind { radius = 1 }, { count = 1e9 })", "max_bullet_births"),
        (
            "local dot = kind { radius = 1 } while true do pcall(fire, dot, { count = 0 }) end",
            "max_",
        ),
        (
            "fire(kind { radius = 1 }, { count = 4000 }) while true do bullets.count() end",
            "max_instructions",
        ),
        ("while true do pcall(bullets.load, 'missing.xml') end", "max_instructions"),
        (
            "local it = kind {} while true do it = kind { { fire = it }, { fire = kind { { kind = it } } } } end",
            "more than 1024 kinds",
        ),
    ] {
        let source = script(body);
        let mut host = builder(&[("enemy.lua", &source)]).build().unwrap();
        assert_contains(host.spawn(Spawn::script("enemy.lua")).expect_err(body), limit);
        assert!(host.bullets().is_empty(), "{body}");
    }
}

#[test]
fn kinds_count_against_their_limit_only_while_bullets_use_them() {
    let mut host = ScriptHost::builder().max_bullet_code(2000).build().unwrap();
    let mut fire = |number: u32, ticks| {
        let kind = json!({ "radius": 1, "life": 0.01, "data": number.to_string().repeat(100) });
        let kind = host.bullet_kind(kind).unwrap();
        play(&mut host, ticks);
        host.fire(&kind, Volley::at([0.0, 0.0]))
    };
    (100..200).try_for_each(|number| fire(number, 3)).unwrap();
    assert_contains(
        (200..300).try_for_each(|number| fire(number, 0)).unwrap_err(),
        "max_bullet_code",
    );
}

#[test]
fn a_volley_that_does_not_fit_is_refused_whole() {
    let mut host = ScriptHost::builder().max_bullets(10).build().unwrap();
    let dot = host.bullet_kind(json!({ "radius": 1 })).unwrap();
    host.fire(&dot, Volley::at([0.0, 0.0]).count(8)).unwrap();
    let error = host.fire(&dot, Volley::at([0.0, 0.0]).count(3)).unwrap_err();
    assert!(matches!(error, Error::Limit { .. }) && host.bullets().len() == 8, "{error}");
}

#[test]
fn contacts_respect_the_limit_on_events() {
    let body = "fire(kind { radius = 1 }, { from = Vec2(-1000, 0), count = 500 })";
    let (mut host, _) = start(builder(&[("enemy.lua", &script(body))]).max_events(50));
    let events = events(&mut host, 1);
    assert!(events.len() <= 51 && host.bullets().is_empty(), "{}", events.len());
    assert_contains(format!("{:?}", events.last()), "max_events");
}

#[test]
fn a_huge_tick_or_speed_ends() {
    let mut host = fired(
        "fire(kind { radius = 1, edge = 'bounce', { accel = 1e300, keep = 1e300, gravity = 1e300 } }, { count = 9 })
         fire(kind { sprite = 'still' }, { speed = 0 })",
    );
    host.set_bullet_bounds([-1.0, -1.0], [1.0, 1.0]).unwrap();
    host.tick(3600.0);
    assert!(
        host.bullets().iter().all(|bullet| bullet.position().is_finite() && bullet.age() == 10.0)
    );
}
