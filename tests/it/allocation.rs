//! What a steady tick allocates.

use script_host::serde_json::json;
use script_host::{Fire, PatternKind, PatternMovement, Player, Spawn, Volley};

use crate::support::*;

#[test]
fn a_steady_tick_with_bullets_and_sounds_allocates_nothing() {
    let script = "function update(e, dt)
        local px, py = get_player_pos()
        e.vx, e.vy = normalize(px - e.x, py - e.y)
        spawn_bullet(e.x, e.y, 1, 0, 100)
        spawn_bullet_spread(e.x, e.y, 5, 100)
        play_sound('shot')
        flash_sprite(e, dt)
    end";
    let mut host = builder(&[("a.lua", script)]).bounds([-1e6, -1e6], [1e6, 1e6]).build().unwrap();
    for spawn in [
        Spawn::script("a.lua"),
        Spawn::script("a.lua").group("g"),
        Spawn::script("a.lua").group("g"),
    ] {
        host.spawn(spawn).unwrap();
    }
    for &kind in PatternKind::ALL {
        host.spawn(Spawn::pattern(PatternMovement::new(kind)).fire(Fire::every(0.05))).unwrap();
    }
    let mut play = |ticks| {
        let tick = |_| {
            host.set_players([Player::new(0, [100.0, 300.0])]);
            host.tick(1.0 / 60.0);
            host.drain_events().count()
        };
        (0..ticks).map(tick).sum::<usize>()
    };
    play(20);
    let mut events = 0;
    let allocations = allocation_counter::measure(|| events = play(200));
    assert!(events > 200 * 24, "{events}");
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn a_steady_tick_of_native_bullets_allocates_nothing() {
    let script = "local spark = game.bullets.kind { radius = 2, life = 0.4, { speed = '90 * $rand', over = 0.2 } }
        local comet = game.bullets.kind { trail = 0.2, life = 1, edge = 'bounce',
            { aim = 0, limit = 90 }, { times = 9, fire = spark, count = 3, next = 9, wait = 0.05 } }
        local beam = game.bullets.kind { length = 200, life = 0.5, { turn = 90 } }
        local fan, ring = { count = 4, arc = 30, speed = 500 }, { count = 2, link = true }
        function update() game.bullets.fire(comet, fan) game.bullets.fire(beam, ring) end";
    let mut host = builder(&[("a.lua", script)]).bounds([-99.0; 2], [99.0; 2]).build().unwrap();
    host.spawn(Spawn::script("a.lua").radius(10.0)).unwrap();
    let shot = host.bullet_kind(json!({ "team": "player", "radius": 1, "damage": 0 })).unwrap();
    let mut play = |ticks| {
        let tick = |_| {
            host.set_players([Player::new(0, [50.0, 0.0]).hit_radius(0.0)]);
            host.fire(&shot, Volley::at([50.0, 0.0]).angle(180.0).speed(600.0)).unwrap();
            host.tick(1.0 / 60.0);
            host.drain_events().count()
        };
        (0..ticks).map(tick).sum::<usize>()
    };
    play(300);
    let mut events = 0;
    let allocations = allocation_counter::measure(|| events = play(200));
    assert!(events > 200 * 2 && host.bullets().len() > 1000, "{events}, {:?}", host.bullets());
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn memory_is_flat_over_many_cycles_of_spawn_tick_fault_and_despawn() {
    // The full run, of 100,000, is for release builds.
    let cycles = if cfg!(debug_assertions) { 2_000 } else { 100_000 };
    let script = "function on_spawn(e) e.note = { get_entity(e.id) }; send(e, 'hello', { 1 }) end
                  function update(e) play_sound('a'); error('broken') end";
    for spawn in [Spawn::script("a.lua"), Spawn::script("a.lua").group("g")] {
        let mut host = builder(&[("a.lua", script)]).build().unwrap();
        let mut play = |cycles| {
            for _ in 0..cycles {
                let id = host.spawn(spawn.clone()).unwrap();
                host.tick(0.1);
                assert!(host.is_suspended(id));
                host.despawn(id).unwrap();
                host.drain_events();
            }
        };
        play(100);
        // Lua's allocations go through Rust's allocator, so they are counted too. The allowance is
        // for garbage that is not collected yet.
        let growth = allocation_counter::measure(|| play(cycles)).bytes_current;
        assert!(growth < 16_000, "{growth}");
    }
}
