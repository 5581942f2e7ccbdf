//! The queries and actions.

use script_host::glam::Vec2;
use script_host::serde_json::json;
use script_host::sim::Sim;
use script_host::{Action, Event, PatternMovement, Player, Spawn};

use crate::support::*;

fn run(body: &str) -> Sim {
    enemy(&format!("function on_spawn(entity) {body} end")).0
}

fn headings(sim: &Sim) -> Vec<i32> {
    let heading = |v: Vec2| (v.y.atan2(v.x).to_degrees().round() as i32).rem_euclid(360);
    sim.bullets().iter().map(|bullet| heading(bullet.velocity)).collect()
}

#[test]
fn player_queries_see_only_the_living() {
    let script = "function update()
        print(get_player_count(), is_player_alive(1), is_player_alive(9), get_player_pos())
        print(get_nearest_player(0, 0))
        for _, player in ipairs(get_players()) do print(player.id, player.y, player.vx) end
    end";
    let players = [
        Player::new(1, [0.0, 0.0]).alive(false),
        Player::new(9, [0.0, 5.0]).velocity([2.0, 0.0]),
        Player::new(4, [5.0, 0.0]),
    ];
    let mut sim = enemy(script).0.players(players);
    sim.step();
    assert_eq!(
        logs(&sim),
        ["2\tfalse\ttrue\t0.0\t5.0", "4\t5.0\t0.0", "9\t5.0\t2.0", "4\t0.0\t0.0"]
    );

    let mut sim = enemy(script).0.players([]);
    sim.step();
    assert_eq!(logs(&sim), ["0\tfalse\tfalse\t400.0\t300.0", "nil"]);
}

#[test]
fn bullets_are_normalised_spread_and_ringed() {
    let sim = run(
        "spawn_bullet(1, 2, 30, 40, 10, { kind = 'ice', [1] = true }); spawn_bullet(0, 0, 0, 0, 5)",
    );
    let [first, second] = sim.bullets() else { panic!("{:?}", sim.bullets()) };
    assert_eq!((first.position, first.velocity), (Vec2::new(1.0, 2.0), Vec2::new(6.0, 8.0)));
    assert_eq!(*first.data, json!({ "kind": "ice", "1": true }));
    assert_eq!(second.velocity, Vec2::new(-5.0, 0.0));

    assert_eq!(headings(&run("spawn_bullet_spread(100, 0, 3, 9)")), [75, 90, 105]);
    assert_eq!(headings(&run("spawn_bullet_spread(0, 0, 3, 9, 100, 10)")), [320, 10, 60]);
    assert_eq!(headings(&run("spawn_bullet_spread(0, 0, 1, 9, 100, 10)")), [10]);
    assert_eq!(headings(&run("spawn_bullet_circle(0, 0, 4, 9)")), [0, 90, 180, 270]);
    assert_eq!(
        headings(&run("spawn_bullet_circle(0, 0, 2, 9, 45); spawn_bullet_circle(0, 0, 0, 9)")),
        [45, 225]
    );
    assert_eq!(
        logs(&run("print(normalize(1e308, 0)); print(normalize(0, 0))")),
        ["1.0\t0.0", "0\t0"]
    );
}

#[test]
fn globals_are_the_methods_of_game_and_a_script_can_shadow_them() {
    let sim = run("play_sound('a'); game:play_sound('a'); game.play_sound('a')
         play_sound = function() print('mine') end
         play_sound('b'); game:play_sound('a')");
    let is_a = |action: &&Action| matches!(action, Action::PlaySound { sound, .. } if sound == "a");
    assert_eq!((sim.actions().filter(is_a).count(), logs(&sim)), (4, vec!["mine"]));
}

#[test]
fn looks_are_kept_in_the_info() {
    let script = "function on_spawn(e) set_sprite(e, 'red'); set_animation(e, 'walk'); set_boss_health_bar(e) end";
    let (mut sim, first) = enemy(script);
    let info = sim.host().info(first).unwrap();
    assert_eq!(
        (info.sprite.as_deref(), info.animation.as_deref(), info.boss_bar),
        (Some("red"), Some("walk"), true)
    );
    sim.spawn(Spawn::script("enemy.lua")).unwrap();
    assert!(!sim.host().info(first).unwrap().boss_bar);
}

#[test]
fn every_wrong_argument_names_its_file_line_function_and_parameter() {
    let calls = [
        "is_player_alive id=1",
        "get_nearest_player x=1 y=1",
        "get_entity id=1",
        "normalize x=1 y=1",
        "spawn_bullet x=1 y=1 dx=1 dy=1 speed=1 data=1",
        "spawn_bullet_spread x=1 y=1 count=1 speed=1 arc=1 angle=1 data=1",
        "spawn_bullet_circle x=1 y=1 count=1 speed=1 angle=1 data=1",
        "spawn_enemy type='a' x=1 y=1 params={}",
        "spawn_powerup x=1 y=1 type='a'",
        "spawn_explosion x=1 y=1 size='a'",
        "play_sound id='a'",
        "shake_screen intensity=1 duration=1",
        "set_sprite entity=e name='a'",
        "set_animation entity=e name='a'",
        "flash_sprite entity=e duration=1",
        "add_score points=1",
        "set_boss_health_bar entity=e",
        "set_health entity=e value=1",
        "despawn entity=e",
        "send target=e name='a' data=1",
        "require name='a'",
    ];
    for call in calls {
        let (function, params) = call.split_once(' ').unwrap();
        let params: Vec<_> =
            params.split(' ').map(|param| param.split_once('=').unwrap()).collect();
        for (wrong, _) in &params {
            for bad in ["print", "0/0"] {
                let args: Vec<_> = params
                    .iter()
                    .map(|(name, good)| if name == wrong { bad } else { good })
                    .collect();
                let (mut sim, _) =
                    enemy(&format!("function update(e)\n{function}({})\nend", args.join(", ")));
                sim.step();
                let text = only_fault(&sim).to_string();
                assert!(
                    text.starts_with(&format!("enemy.lua:2: {function}: `{wrong}` must be")),
                    "{text}"
                );
                assert!(text.ends_with("(in update of enemy#1)"), "{text}");
            }
        }
    }
}

#[test]
fn data_that_is_not_plain_is_refused_with_its_path() {
    let sim = run("local loop = {}; loop.again = loop
         for _, data in ipairs { { a = { 1, print } }, loop, { [true] = 1 }, '\\xff' } do
           print(select(2, pcall(send, entity, 'm', data)))
         end");
    let causes = [
        "`a[2]` is a function",
        "`again` is a table that contains itself",
        "has a key",
        "not UTF-8",
    ];
    assert_eq!(logs(&sim).len(), causes.len());
    logs(&sim).iter().zip(causes).for_each(|(line, cause)| assert_contains(line, cause));
}

#[test]
fn a_spawned_enemy_has_a_handle_at_once_and_arrives_at_the_end_of_the_tick() {
    let boss = "function update(e)
        if e.minion then return end
        e.minion = spawn_enemy('minion', 1, 2, { rank = 3 })
        print(e.minion:is_valid(), e.minion.x, e.minion.health, e.minion == get_entity(e.minion.id))
        send(e.minion, 'orders', { go = true })
        print(spawn_enemy('mermaid', 5, 6))
    end";
    let minion = "function on_message(e, name, data, sender) print(name, data.go, sender.id) end";
    let kind = r#"{ "script": "minion.lua", "health": 7 }"#;
    let mut sim =
        sim(&[("boss.lua", boss), ("minion.lua", minion), ("scripts/enemies/minion.json", kind)]);
    let boss = sim.spawn(Spawn::script("boss.lua")).unwrap();
    sim.step();
    let Event::Spawned { info, .. } = &sim.events().last().unwrap().event else { panic!() };
    assert_eq!(
        (&*info.kind, info.parent, &*info.params),
        ("minion", Some(boss), &json!({ "rank": 3 }))
    );
    assert!(
        matches!(sim.actions().next(), Some(Action::SpawnEnemy { kind, .. }) if kind == "mermaid")
    );
    sim.step();
    assert_eq!(logs(&sim), ["true\t1.0\t7.0\ttrue", "nil", "orders\ttrue\t1"]);
}

#[test]
fn handles_are_read_only_and_know_when_they_are_stale() {
    let (mut sim, _) = enemy(
        "function update(e)
           e.other = e.other or get_entity(2)
           if e.other:is_valid() then
             print(pcall(function() e.other.x = 1 end))
             despawn(e.other)
           else
             print(get_entity(2), despawn(e.other), send(e.other, 'hello'), e.other.id)
             print(e.other.x)
           end
         end",
    );
    sim.spawn(Spawn::pattern(PatternMovement::straight([1.0, 0.0], 1.0))).unwrap();
    steps(&mut sim, 2);
    assert_contains(logs(&sim)[0], "a handle is read-only");
    assert_eq!(logs(&sim)[1], "nil\tfalse\tfalse\t2");
    assert_contains(only_fault(&sim), "enemy.lua:8: entity #2 is gone");
}

#[test]
fn require_looks_beside_the_script_then_under_scripts_and_runs_a_file_once() {
    let mut sim = sim(&[
        ("a/main.lua", "print(require 'near', require 'lib.far', require 'lib/far.lua', helper())"),
        ("a/near.lua", "return 'beside'"),
        ("scripts/near.lua", "return 'wrong'"),
        ("scripts/lib/far.lua", "print('once'); function helper() return 'global' end"),
        ("miss.lua", "require 'nope'"),
        ("ping.lua", "require 'pong'"),
        ("pong.lua", "require 'ping'"),
    ]);
    sim.spawn(Spawn::script("a/main.lua")).unwrap();
    assert_eq!(logs(&sim), ["once", "beside\ttrue\ttrue\tglobal"]);
    let mut error = |path| sim.spawn(Spawn::script(path)).unwrap_err();
    assert_contains(
        error("miss.lua"),
        "miss.lua:1: require: no module \"nope\"; tried nope.lua, scripts/nope.lua",
    );
    assert_contains(error("ping.lua"), "ping.lua -> pong.lua -> ping.lua");
}

#[test]
fn vec2_has_operators_methods_and_mutable_fields() {
    let sim = run(
        "local a = Vec2(3, 4)
         print(a:length(), a + Vec2.one, 2 * a - a / 2, -a, a == Vec2(3, 4), a:dot(a), a:distance_to(Vec2.zero))
         print(a:lerp({ x = 5, y = 6 }, 0.5), a:scaled(2), a:translated({ 1, 1 }))
         a.x = 0; a:normalize(); Vec2.zero.x = 9
         print(a, Vec2.zero, Vec2(entity.x, entity.y):distance_to(entity))",
    );
    let expected = [
        "5.0\t(4.0, 5.0)\t(4.5, 6.0)\t(-3.0, -4.0)\ttrue\t25.0\t5.0",
        "(4.0, 5.0)\t(6.0, 8.0)\t(4.0, 5.0)",
        "(0.0, 1.0)\t(0.0, 0.0)\t0.0",
    ];
    assert_eq!(logs(&sim), expected);
}
