//! Enemies' entities: their coming and going, and their components.

use bevy_ecs::prelude::*;
use bevy_ecs::reflect::{AppTypeRegistry, ReflectComponent};
use bevy_reflect::GetPath;
use bevy_script_host::script_host::{ScriptHost, Spawn};
use bevy_script_host::*;
use bevy_transform::components::Transform;

use crate::game::*;

const BOSS: (&str, &str) = (
    "scripts/boss.lua",
    "function on_spawn() print('spawn ' .. depth()) end
    function on_hit(_, damage, source) print(('hit %d %d %d'):format(damage, source, depth())) end
    function on_despawn() print('despawn ' .. depth()) end
    function on_restore() print('restore ' .. depth()) end
    phase('calm', { until_health = 0.5 }, function() wait(99) end)
    phase('angry', { until_health = 0.25 }, function(e) set_sprite(e, 'red') wait(99) end)",
);
const IDLE: (&str, &str) = ("scripts/idle.lua", "function update(e) e.vx = 60 end");

#[derive(Component, Clone, Debug, PartialEq)]
struct Bounty(u32);

fn enemies(game: &mut Game) -> Vec<Entity> {
    let mut found = Vec::from_iter(
        game.world()
            .query::<(&Enemy, Entity)>()
            .iter(game.app.world())
            .map(|(id, entity)| (id.0, entity)),
    );
    found.sort();
    found.into_iter().map(|(_, entity)| entity).collect()
}

#[test]
fn no_despawn_is_lost_in_a_frame_with_no_tick() {
    for rate in FRAME_RATES {
        let mut game = Game::new(rate, &[BOSS]);
        let all = [(); 24].map(|()| game.spawn(Spawn::script(BOSS.0)));
        game.ticks(1);
        for entity in all {
            game.world().despawn(entity);
            game.frame();
        }
        game.ticks(1);
        assert_eq!(game.host(|host| host.len()), 0, "{rate}");
        assert_eq!(enemies(&mut game), []);
        assert_eq!(game.said().iter().filter(|line| *line == "despawn 7").count(), 24);
    }
}

#[test]
fn messages_spawn_and_hit_once_each_and_phase_and_sprite_follow() {
    for rate in FRAME_RATES {
        let mut game = Game::new(rate, &[BOSS]);
        game.world().write_message(SpawnEnemy::new(Spawn::script(BOSS.0)));
        game.ticks(1);
        let [boss] = enemies(&mut game)[..] else { panic!() };
        let looks = |game: &mut Game| {
            let phase = game
                .world()
                .get::<EnemyPhase>(boss)
                .map(|it| (it.name.clone(), it.index, it.count));
            (phase, game.get::<EnemySprite>(boss).name, game.get::<EnemyHealth>(boss).current)
        };
        assert_eq!(looks(&mut game), (Some(("calm".into(), 0, 2)), "boss".into(), 100.0));
        for expected in
            [(Some(("angry".into(), 1, 2)), "red".into(), 50.0), (None, "red".into(), 25.0)]
        {
            game.world().write_message(HitEnemy::new(boss, 50.0).source(3));
            game.ticks(3);
            assert_eq!(looks(&mut game), expected);
        }
        assert_eq!(game.get::<EnemyInfo>(boss).0.sprite.as_deref(), Some("red"));
        game.world().write_message_batch([HitEnemy::new(boss, 50.0); 2]);
        game.ticks(1);
        assert!(game.world().get_entity(boss).is_err());
        assert_eq!(game.said(), ["spawn 7", "hit 50 3 7", "hit 50 3 7", "hit 50 0 7"]);
    }
}

#[test]
fn an_entity_that_goes_before_its_spawn_takes_its_enemy_along() {
    let mut game = Game::new(60, &[IDLE]);
    let entity = game.spawn(Spawn::script(IDLE.0));
    game.world().despawn(entity);
    game.ticks(3);
    assert_eq!((game.host(|host| host.len()), enemies(&mut game)), (0, vec![]));
}

#[test]
fn a_load_keeps_the_games_components() {
    for (rate, is_exact) in FRAME_RATES.into_iter().zip([false, true, false]) {
        let mut game = Game::new(rate, &[BOSS, IDLE]);
        let [boss, removed] = [BOSS.0, IDLE.0].map(|path| game.spawn(Spawn::script(path)));
        game.world().entity_mut(boss).insert(Bounty(5));
        game.ticks(1);
        let save =
            game.host(move |host| if is_exact { host.save_exact() } else { host.save() }).unwrap();
        let later = game.spawn(Spawn::script(IDLE.0));
        game.world().write_message(HitEnemy::new(boss, 50.0));
        game.ticks(1);

        game.world().despawn(removed);
        game.host(move |host| host.load(&save)).unwrap();
        game.ticks(2);
        let found = enemies(&mut game);
        assert_eq!((found.len(), found[0], game.get(boss)), (2, boss, Bounty(5)));
        assert_eq!(game.get::<EnemyPhase>(boss).name, "calm");
        assert!(game.world().get_entity(later).is_err());
        assert_eq!(game.said().contains(&"restore 7".into()), !is_exact);
    }
}

#[test]
fn a_rollback_keeps_the_games_components_even_of_an_enemy_that_had_died() {
    for rate in FRAME_RATES {
        let mut game = Game::with(rate, &[BOSS, IDLE], ScriptHost::builder(), |plugin| {
            plugin.keep_entities(8)
        });
        let [lives, dies] = [(); 2].map(|()| game.spawn(Spawn::script(IDLE.0)));
        game.world().entity_mut(lives).insert(Bounty(1));
        game.world().entity_mut(dies).insert(Bounty(2)).with_child(Bounty(3));
        let bounties = |game: &mut Game| {
            game.world().query::<&Bounty>().iter(game.app.world()).map(|it| it.0).sum::<u32>()
        };
        game.ticks(1);
        let x_at_checkpoint = game.get::<EnemyState>(lives).0.position.x;
        let checkpoint = game.host(ScriptHost::checkpoint).unwrap();
        let later = game.spawn(Spawn::script(IDLE.0));
        game.world().write_message(HitEnemy::new(dies, 100.0));
        game.ticks(4);
        assert_eq!((enemies(&mut game), bounties(&mut game)), (vec![lives, later], 1));

        // The id of `later` now goes to another kind.
        game.host(move |host| {
            host.rollback(&checkpoint).and_then(|()| host.spawn(Spawn::script(BOSS.0)))
        })
        .unwrap();
        assert_eq!(game.get::<Transform>(lives).translation.x, x_at_checkpoint);
        let found = enemies(&mut game);
        assert_eq!((&found[..2], found.len(), bounties(&mut game)), (&[lives, dies][..], 3, 6));
        assert!(game.world().get_entity(later).is_err());

        game.world().write_message(HitEnemy::new(dies, 100.0));
        game.ticks(10);
        assert!(game.world().get_entity(dies).is_err());
    }
}

#[test]
fn components_can_be_read_by_reflection() {
    let mut game = Game::new(60, &[BOSS]);
    let boss = game.spawn(Spawn::script(BOSS.0));
    game.ticks(1);
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let reflect = |name| {
        let component = registry
            .read()
            .get_with_short_type_path(name)
            .unwrap()
            .data::<ReflectComponent>()
            .unwrap()
            .clone();
        component.reflect(game.app.world().entity(boss)).unwrap()
    };
    assert_eq!(reflect("EnemyHealth").path::<f32>("current"), Ok(&100.0));
    assert_eq!(reflect("EnemyPhase").path::<String>("name").unwrap(), "calm");
    assert!(format!("{:?}", reflect("EnemyInfo")).contains("\"boss\""));
}

#[test]
fn a_despawn_that_is_pending_spares_a_later_enemy_with_that_id() {
    let mut game = Game::new(60, &[IDLE]);
    let start = game.host(ScriptHost::checkpoint).unwrap();
    let first = game.spawn(Spawn::script(IDLE.0));
    game.ticks(1);
    game.world().despawn(first);
    game.host(move |host| host.rollback(&start).and_then(|()| host.spawn(Spawn::script(IDLE.0))))
        .unwrap();
    game.ticks(2);
    assert_eq!((game.host(|host| host.len()), enemies(&mut game).len()), (1, 1));
}

#[test]
fn a_spawn_that_is_played_again_gets_its_kept_entity_back() {
    let mut game = Game::with(60, &[IDLE], ScriptHost::builder(), |plugin| plugin.keep_entities(4));
    let start = game.host(ScriptHost::checkpoint).unwrap();
    let entity = game.spawn(Spawn::script(IDLE.0));
    // Ticks that are played again do not count toward the four.
    for _ in 0..5 {
        game.ticks(2);
        let start = start.clone();
        game.host(move |host| host.rollback(&start)).unwrap();
    }
    assert_eq!(enemies(&mut game), []);
    game.world().write_message(SpawnEnemy::new(Spawn::script(IDLE.0)).on(entity));
    game.ticks(9);
    assert_eq!(enemies(&mut game), [entity]);
}

#[test]
fn an_entity_is_one_enemy_at_most_and_a_failed_spawn_leaves_it_so() {
    let mut game = Game::new(60, &[BOSS, IDLE]);
    let entity = game.spawn(Spawn::script(IDLE.0));
    for paths in [&[][..], &[IDLE.0, BOSS.0], &["scripts/gone.lua"]] {
        game.world().write_message_batch(
            paths.iter().map(|path| SpawnEnemy::new(Spawn::script(path)).on(entity)),
        );
        game.ticks(1);
        assert_eq!((game.host(|host| host.len()), enemies(&mut game)), (1, vec![entity]));
    }
    assert_eq!(game.get::<EnemyPhase>(entity).name, "calm");
}
