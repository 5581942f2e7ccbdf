//! What shots, steps and selectors do.

use script_host::serde_json::json;
use script_host::{Selector, Team, Volley};

use super::*;
use crate::support::assert_contains;

/// One dot that flies along +x at 60 pixels a second, with these keys and steps.
fn dot(definition: &str) -> ScriptHost {
    fired(&format!("fire(kind {{ sprite = 'dot', {definition} }}, {{ angle = 0 }})"))
}

fn shot(keys: &str) -> ScriptHost {
    fired(&format!("entity.rotation = 40 fire(kind {{ sprite = 'dot' }}, {{ {keys} }})"))
}

#[test]
fn a_shot_is_aimed_unless_it_has_a_direction() {
    for (keys, expected) in [
        ("", &[180.0][..]),
        ("aim = 10", &[190.0]),
        ("angle = -90", &[270.0]),
        ("rotate = 5", &[45.0]),
        ("angle = 10, count = 4", &[10.0, 100.0, 190.0, 280.0]),
        ("count = 3, arc = 40", &[160.0, 180.0, 200.0]),
        ("count = 1, arc = 40", &[180.0]),
        ("count = 0", &[]),
        ("angle = '$i * $i', count = 3, arc = 0", &[0.0, 1.0, 4.0]),
        ("from = Vec2(-1000, 50)", &[270.0]),
    ] {
        assert_eq!(angles(&shot(keys)), expected, "{keys}");
    }
}

#[test]
fn next_goes_on_from_the_last_shot() {
    let host = fired("for _ = 1, 3 do fire(kind { radius = 1 }, { next = 7 }) end");
    assert_eq!(angles(&host), [180.0, 187.0, 194.0]);
}

#[test]
fn layers_slow_down_and_offsets_move_the_start() {
    assert_eq!(speeds(&shot("speed = 100, layers = 3")), [100.0, 75.0, 50.0]);
    assert_eq!(speeds(&shot("speed = 100, layers = 2, slowest = 10")), [100.0, 10.0]);
    assert_eq!(positions(&shot("angle = 90, count = 2, offset = 5")), [[0.0, 5.0], [0.0, -5.0]]);
    assert_eq!(positions(&shot("count = 2, offset = { '$i * 3', 1 }")), [[0.0, 1.0], [3.0, 1.0]]);
}

#[test]
fn each_rate_is_for_one_second() {
    let after_a_second = |steps| {
        let mut host = dot(steps);
        play(&mut host, 60);
        let fall = rounded(host.bullets().iter().next().unwrap().velocity().y);
        (angles(&host)[0], speeds(&host)[0], fall)
    };
    assert_eq!(after_a_second("{ accel = 30 }"), (0.0, 90.0, 0.0));
    assert_eq!(after_a_second("{ keep = 0.25 }"), (0.0, 15.0, 0.0));
    assert_eq!(after_a_second("{ turn = 90 }"), (90.0, 60.0, 60.0));
    assert_eq!(after_a_second("{ gravity = 50 }"), (0.0, 60.0, 50.0));
    // Homing starts in the next step, as any change over time does.
    assert_eq!(after_a_second("{ aim = -90, limit = 30 }").0, 29.5);
}

#[test]
fn a_change_over_time_follows_its_easing_and_blocks_nothing() {
    let mut host = dot("{ speed = 160, over = 1, easing = 'in_quad' }, { angle = 90, over = 0.5 }");
    play(&mut host, 31);
    assert_eq!((speeds(&host), angles(&host)), (vec![85.0], vec![90.0]));
    play(&mut host, 60);
    assert_eq!((speeds(&host), angles(&host)), (vec![160.0], vec![90.0]));
}

#[test]
fn waits_carry_their_remainders() {
    let mut host =
        fired("fire(kind { { times = math.huge, fire = { radius = 1 }, wait = 0.025 } })");
    play(&mut host, 600);
    assert_eq!(host.bullets().fired(), 400);
}

#[test]
fn a_sixtieth_is_one_step_for_hours_and_other_ticks_add_up() {
    for (dt, ticks, rate) in [(DT, 1_000_000, 60), (1.0 / 144.0, 1440, 60), (0.5, 20, 120)] {
        let mut host = ScriptHost::builder().bullet_rate(rate).build().unwrap();
        let clock = host.bullet_kind(json!({ "radius": 1 })).unwrap();
        host.fire(&clock, Volley::at([0.0, 0.0]).speed(0.0)).unwrap();
        (0..ticks).for_each(|_| host.tick(dt));
        let age = f64::from(host.bullets().iter().next().unwrap().age());
        assert_eq!(
            (age * f64::from(rate)).round(),
            (f64::from(dt) * f64::from(ticks * rate)).round()
        );
    }
}

#[test]
fn life_and_vanish_remove_a_bullet_on_time() {
    for definition in ["life = 0.5", "{ wait = 0.5 }, { vanish = true }"] {
        let mut host = dot(definition);
        play(&mut host, 30);
        assert_eq!(host.bullets().len(), 1, "{definition}");
        play(&mut host, 1);
        assert!(host.bullets().is_empty(), "{definition}");
    }
}

#[test]
fn each_edge_does_its_own_thing_at_the_bounds() {
    for (keys, expected) in [
        ("", &[][..]),
        ("edge = 'keep'", &[[60.0, 0.0]]),
        ("edge = 'bounce'", &[[-10.0, 0.0]]),
        ("edge = 'wrap'", &[[10.0, 0.0]]),
        ("edge = 'bounce', bounces = 0", &[]),
    ] {
        let mut host = dot(keys);
        host.set_bullet_bounds([-25.0, -25.0], [25.0, 25.0]).unwrap();
        play(&mut host, 60);
        assert_eq!(positions(&host), expected, "{keys}");
    }
}

#[test]
fn a_bullet_from_outside_the_bounds_may_fly_in() {
    let mut host = dot("");
    host.set_bullet_bounds([50.0, -25.0], [100.0, 25.0]).unwrap();
    play(&mut host, 60);
    assert_eq!(positions(&host), [[60.0, 0.0]]);
}

#[test]
fn a_linked_bullet_turns_and_goes_with_its_parent() {
    let body = "fire(kind { { turn = 90 },
        { fire = { sprite = 'moon' }, rotate = 0, offset = 10, speed = 0, link = true } },
        { angle = 0, link = true })";
    let (mut host, id) = start(builder(&[("enemy.lua", &script(body))]));
    host.set_position(id, [100.0, 0.0]).unwrap();
    play(&mut host, 60);
    assert_eq!((positions(&host), angles(&host)), (vec![[100.0, 10.0]], vec![90.0]));
    host.despawn(id).unwrap();
    play(&mut host, 1);
    assert_eq!((host.bullets().len(), host.bullets().emitters()), (0, 0));
}

#[test]
fn a_linked_bullets_change_of_direction_turns_with_its_parent() {
    for easing in ["linear", "in_quad"] {
        let mut host = fired(&format!(
            "local beam = kind {{ length = 9, {{ rotate = 10, over = 1, easing = '{easing}' }} }}
             fire(kind {{ {{ turn = 90 }}, {{ fire = beam, rotate = 0, link = true }} }}, {{ angle = 0 }})"
        ));
        play(&mut host, 120);
        assert_eq!(angles(&host), [190.0]);
    }
}

#[test]
fn args_and_rank_reach_the_bullets_that_a_bullet_fires() {
    let mut host = fired(
        "local leaf = kind { sprite = 'leaf', { speed = '$1 + $2 + 100 * $rank' } }
         fire(kind { { fire = leaf } }, { args = { 20 } })",
    );
    host.set_rank(3.0).unwrap();
    play(&mut host, 2);
    assert_eq!(speeds(&host), [321.0]);
}

#[test]
fn each_bullet_draws_from_a_stream_of_its_own() {
    let drawn = |seed, cancel: &str| {
        let body = format!(
            "fire(kind {{ radius = 1, {{ speed = '100 * $rand' }} }}, {{ count = 2, angle = 0, offset = 50 }}) {cancel}"
        );
        let (mut host, _) = start(builder(&[("enemy.lua", &script(&body))]).seed(seed));
        play(&mut host, 1);
        speeds(&host)
    };
    let both = drawn(1, "");
    assert_ne!(both[0], both[1]);
    assert_ne!(both, drawn(2, ""));
    assert_eq!(drawn(1, "bullets.cancel { near = Vec2(50, 0), radius = 1 }"), both[1..]);
}

#[test]
fn a_signal_is_a_message_to_the_owner() {
    let source = script(
        "fire(kind { radius = 1, { wait = 1 }, { signal = 'ripe' } }, { angle = 0 })",
    ) + " function on_message(entity, name, data) entity.heard = { name, math.floor(data.x + 0.5) } end";
    let (mut host, id) = start(builder(&[("enemy.lua", &source)]));
    play(&mut host, 62);
    assert_eq!(*host.field(id, "heard").unwrap(), json!(["ripe", 60]));
}

#[test]
fn run_freezes_and_aims_again_in_place_of_the_old_steps() {
    let mut host = fired(
        "fire(kind { sprite = 'a', { speed = 1000, over = 10 } }, { angle = 90 })
         fork(function() wait(0.5)
             assert(bullets.run({ owner = entity }, {
                 { speed = 0, kind = { sprite = 'b' }, wait = 1 }, { angle = 180, speed = 30 } }) == 1)
         end)",
    );
    play(&mut host, 32);
    let frozen = positions(&host);
    play(&mut host, 50);
    assert_eq!(positions(&host), frozen);
    play(&mut host, 60);
    assert_eq!((angles(&host), speeds(&host)), (vec![180.0], vec![30.0]));
    assert_eq!(host.bullets().iter().next().unwrap().info().sprite.as_deref(), Some("b"));
}

#[test]
fn selectors_pick_by_each_key() {
    let mut host = fired(
        "local red, rock = kind { sprite = 'red', tag = 'hot' }, kind { sprite = 'rock', immune = true }
         fire(red, { count = 4, angle = 0, offset = 100 })
         fire(rock, { count = 2 })
         fire(kind { team = 'player', radius = 1 })
         fire(kind { { wait = 9 } })
         local count = bullets.count
         assert(count() == 6 and count { tag = 'hot' } == 4 and count { kind = rock } == 2)
         assert(count { owner = entity } == 6 and count { owner = 99 } == 0)
         assert(count { near = Vec2(0, 90), radius = 6.1 } == 1 and count { near = Vec2(0, 90), radius = 5.9 } == 0)
         assert(count { team = 'player' } == 1)
         assert(bullets.cancel { owner = entity } == 4 and count() == 2)",
    );
    assert_eq!(host.bullets().emitters(), 0);
    assert_eq!(host.cancel_bullets(&Selector::all()), 0);
    assert_eq!(host.cancel_bullets(&Selector::all().force()), 2);
    assert_eq!(host.cancel_bullets(&Selector::all().team(Team::Player)), 1);
    let cancel = |event| match event {
        Event::BulletsCancelled { entity, positions, .. } => {
            Some((entity.is_some(), positions.len()))
        }
        _ => None,
    };
    let cancels: Vec<_> = host.drain_events().filter_map(cancel).collect();
    assert_eq!(cancels, [(true, 4), (false, 2), (false, 1)]);
}

#[test]
fn a_bomb_leaves_emitters_unless_it_has_force() {
    let mut host = fired("fire(kind { { wait = 9 } })");
    host.cancel_bullets(&Selector::all());
    assert_eq!(host.bullets().emitters(), 1);
    host.cancel_bullets(&Selector::all().force());
    assert_eq!(host.bullets().emitters(), 0);
}

#[test]
fn the_columns_hold_what_iter_gives() {
    let mut host = fired(
        "fire(kind { { wait = 9 } }) fire(kind { sprite = 'dot', data = { glow = 2 } }, { count = 9 })",
    );
    play(&mut host, 5);
    let third = host.bullets().iter().nth(2).unwrap().id();
    host.cancel_bullets(&Selector::bullet(third));
    let bullets = host.bullets();
    let drawn = (0..bullets.kinds().len()).filter_map(|row| {
        assert_eq!(*bullets.info(bullets.kinds()[row])?.data, json!({ "glow": 2 }));
        Some((bullets.ids()[row], Vec2::new(bullets.x()[row], bullets.y()[row])))
    });
    assert!(drawn.eq(bullets.iter().map(|bullet| (bullet.id(), bullet.position()))));
    assert!(bullets.len() == 8 && bullets.get(third).is_none());
}

#[test]
fn a_spawn_that_fails_takes_its_bullets_back() {
    let source = script("fire(kind { radius = 1 }, { count = 5 }) error('no')");
    let mut host = builder(&[("enemy.lua", &source)]).build().unwrap();
    assert_contains(host.spawn(Spawn::script("enemy.lua")).unwrap_err(), "no");
    assert!(host.bullets().is_empty());
}

#[test]
fn a_games_own_function_named_bullets_wins() {
    let source = "function on_spawn() game.bullets() end function update() end";
    let builder = builder(&[("enemy.lua", source)]).action(script_host::Signature::new("bullets"));
    assert_contains(format!("{:?}", events(&mut start(builder).0, 0)), "Custom");
}
