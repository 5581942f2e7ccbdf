//! What a steady tick allocates.

use script_host::{Fire, PatternKind, PatternMovement, Player, Spawn};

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
