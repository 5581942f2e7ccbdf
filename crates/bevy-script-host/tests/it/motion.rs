//! Transforms and bullets: their coordinates, interpolation and write-back.

use bevy_app::FixedPostUpdate;
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_math::{Vec2, Vec3};
use bevy_script_host::script_host::{Player, ScriptHost, Spawn};
use bevy_script_host::*;
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;

use crate::game::*;

/// It goes down the screen at 120 pixels a second, beside a bullet.
const DIVER: (&str, &str) = (
    "scripts/diver.lua",
    "function on_spawn(e) e.vy, e.rotation = 120, 90 spawn_bullet(e.x, e.y, 0, 1, 120) end
    function jump(e) e.x = 700 end",
);

#[track_caller]
fn assert_near(actual: impl Into<Vec2>, expected: [f32; 2]) {
    let actual = actual.into();
    assert!(actual.abs_diff_eq(expected.into(), 0.01), "{actual} is not {expected:?}");
}

fn centred(plugin: Plugin) -> Plugin {
    plugin.with_transforms(ScriptSpace::centred([800.0, 600.0]).with_scale(0.5))
}

#[test]
fn enemies_and_bullets_move_evenly_with_y_up_at_any_frame_rate() {
    for rate in FRAME_RATES {
        let mut game =
            Game::with(rate, &[DIVER], ScriptHost::builder().native_bullets(true), centred);
        let diver = game.spawn(Spawn::script(DIVER.0).at([500.0, 100.0]));
        game.world().entity_mut(diver).insert(Transform::from_xyz(0.0, 0.0, 9.0));
        game.ticks(4);
        for _ in 0..rate / 2 {
            game.frame();
            // What is drawn is one tick behind the clock.
            let seconds = game.world().resource::<Time>().elapsed_secs() - 1.0 / 60.0;
            let expected = [50.0, 100.0 - 60.0 * seconds];
            assert_near(game.position(diver), expected);
            let first = |bullets: ScriptBullets| {
                bullets.iter().map(|it| (it.position, it.rotation)).next().unwrap()
            };
            let (position, rotation) = game.world().run_system_once(first).unwrap();
            assert_near(position, expected);
            assert_near((rotation * Vec3::X).truncate(), [0.0, -1.0]);
        }
        let transform = game.get::<Transform>(diver);
        assert_near(transform.right().truncate(), [0.0, -1.0]);
        assert_eq!(
            (transform.translation.z, game.get::<EnemyVelocity>(diver).0),
            (9.0, Vec2::new(0.0, -60.0))
        );
    }
}

#[test]
fn a_tick_is_as_long_as_the_fixed_step() {
    let mut game = Game::new(240, &[DIVER]);
    game.world().insert_resource(Time::<Fixed>::from_hz(16.0));
    game.ticks(8);
    assert_eq!(game.host(|host| (host.ticks(), host.time())), (8, 0.5));
}

#[test]
fn a_teleport_is_not_drawn_on_the_way() {
    let mut game =
        Game::new(240, &[("scripts/a.lua", "phase('a', function(e) wait(0.05) e.x = 500 end)")]);
    let enemy = game.spawn(Spawn::script("scripts/a.lua"));
    game.ticks(1);
    let mut seen = Vec::from_iter((0..40).map(|_| (game.frame(), game.position(enemy)[0]).1));
    seen.dedup();
    assert_eq!(seen, [0.0, 500.0]);
}

#[test]
fn the_games_physics_moves_what_has_write_back() {
    fn physics(mut bodies: Query<(&mut Transform, &EnemyVelocity)>, time: Res<Time>) {
        for (mut transform, velocity) in &mut bodies {
            transform.translation.y =
                (transform.translation.y + velocity.0.y * time.delta_secs()).max(80.0);
        }
    }
    for rate in FRAME_RATES {
        let mut game = Game::with(rate, &[DIVER], ScriptHost::builder().integrate(false), centred);
        game.app.add_systems(FixedPostUpdate, physics);
        let [body, fixed] = [(); 2].map(|()| game.spawn(Spawn::script(DIVER.0).at([500.0, 100.0])));
        game.world().entity_mut(body).insert(WriteBack);
        let in_host = |game: &mut Game, entity| {
            let Enemy(id) = game.get(entity);
            game.host(move |host| host.state(id).unwrap().position.to_array())
        };
        game.ticks(10);
        let ticks = game.host(|host| host.ticks()) as f32;
        assert_near(in_host(&mut game, body), [500.0, 100.0 + 2.0 * ticks]);

        // A script can still move it, and a wall stops it.
        let Enemy(id) = game.get(body);
        game.host(move |host| host.call(id, "jump", &[])).unwrap();
        game.ticks(30);
        assert_near(in_host(&mut game, body), [700.0, 140.0]);
        assert_near(game.position(body), [150.0, 80.0]);
        assert_near(in_host(&mut game, fixed), [500.0, 100.0]);
    }
}

#[test]
fn scripts_see_a_player_at_its_transform() {
    let mut game = Game::with(
        60,
        &[("scripts/a.lua", "function on_spawn() print(get_player_pos()) end")],
        ScriptHost::builder(),
        centred,
    );
    game.world().spawn((
        ScriptPlayer(Player::new(0, [0.0, 0.0])),
        WriteBack,
        Transform::from_xyz(10.0, 20.0, 0.0),
    ));
    game.spawn(Spawn::script("scripts/a.lua"));
    game.ticks(1);
    assert_eq!(game.said()[0].replace('\t', " "), "420.0 260.0");
}

#[test]
fn a_nudge_between_ticks_loses_no_motion_and_a_rollback_overrides_one() {
    let mut game = Game::new(240, &[DIVER]);
    let body = game.spawn(Spawn::script(DIVER.0).at([500.0, 100.0]));
    game.world().entity_mut(body).insert(WriteBack);
    game.ticks(1);
    let (start, before) =
        (game.host(ScriptHost::checkpoint).unwrap(), game.get::<EnemyState>(body));
    let nudge =
        |game: &mut Game| game.world().get_mut::<Transform>(body).unwrap().translation.x += 1.0;
    for _ in 0..40 {
        nudge(&mut game);
        game.frame();
    }
    let ticks = game.host(|host| host.ticks()) as f32;
    assert_near(game.get::<EnemyState>(body).0.position.to_array(), [540.0, 100.0 + 2.0 * ticks]);

    nudge(&mut game);
    game.world().resource_mut::<Host>().0.rollback(&start).unwrap();
    game.wait_until(|game| game.get::<EnemyState>(body) == before);
}

#[test]
fn nothing_shakes_while_a_run_condition_pauses_the_ticks() {
    #[derive(Resource)]
    struct Paused;

    let mut game = Game::with(240, &[DIVER], ScriptHost::builder().native_bullets(true), centred);
    game.app.configure_sets(
        bevy_app::FixedUpdate,
        ScriptSystems.run_if(not(resource_exists::<Paused>)),
    );
    let diver = game.spawn(Spawn::script(DIVER.0).at([500.0, 100.0]));
    game.ticks(4);
    game.world().insert_resource(Paused);
    game.ticks(1);
    let first = |bullets: ScriptBullets| bullets.iter().next().unwrap().position;
    let mut seen = Vec::new();
    for _ in 0..8 {
        game.frame();
        seen.push((game.position(diver), game.world().run_system_once(first).unwrap()));
    }
    seen.dedup();
    assert_eq!(seen.len(), 1, "{seen:?}");
}
