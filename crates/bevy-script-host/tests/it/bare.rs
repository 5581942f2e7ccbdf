//! The plugin from `new`, in an app with no other plugin.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParamItem;
use bevy_script_host::{
    Answers, Enemy, EnemyState, EntityMap, Host, ScriptHostPlugin, ScriptMessage, ScriptPlayer,
};
use script_host::{
    Action, Answer, EntityId, Event, MemoryAssets, Player, ScriptHost, Signature, Spawn,
};

const SCRIPT: &str = "function update(entity)
    entity.vx, entity.vy = total_weight(), select(2, get_player_pos())
    play_sound('step')
end";

#[derive(Component)]
struct Rock(f32);

struct Rocks;

impl Answers for Rocks {
    type Data = Query<'static, 'static, &'static Rock>;

    fn answer(rocks: &SystemParamItem<Self::Data>, _: &script_host::Query) -> Answer {
        Ok(rocks.iter().map(|rock| rock.0).sum::<f32>().into())
    }
}

/// An app with one enemy, after one tick of a second.
fn game() -> (App, EntityId, Entity) {
    let builder = ScriptHost::builder().assets(MemoryAssets::new().with("miner.lua", SCRIPT));
    let mut host = builder.query(Signature::new("total_weight")).build().unwrap();
    let id = host.spawn(Spawn::script("miner.lua")).unwrap();

    let mut app = App::new();
    app.insert_resource(Host(host)).add_plugins(ScriptHostPlugin::<Rocks>::new(Update, 1.0));
    app.world_mut().spawn_batch([Rock(3.0), Rock(4.0)]);
    app.world_mut().spawn(ScriptPlayer(Player::new(0, [0.0, 5.0])));
    app.update();
    let entity = app.world().resource::<EntityMap>().entity(id).unwrap();
    (app, id, entity)
}

fn messages(app: &mut App) -> Vec<ScriptMessage> {
    app.world_mut().resource_mut::<Messages<ScriptMessage>>().drain().collect()
}

fn host(app: &mut App) -> &mut ScriptHost {
    &mut app.world_mut().resource_mut::<Host>().into_inner().0
}

#[test]
fn a_script_is_answered_from_a_bevy_query_and_its_actions_are_messages() {
    let (mut app, id, entity) = game();
    assert_eq!(app.world().get::<EnemyState>(entity).unwrap().0.position.to_array(), [7.0, 5.0]);
    assert_eq!(app.world().resource::<EntityMap>().id(entity), Some(id));
    let last = messages(&mut app).pop().unwrap();
    assert_eq!(last.entity, Some(entity));
    assert!(matches!(last.event, Event::Action { action: Action::PlaySound { .. }, .. }));
}

#[test]
fn an_entity_that_goes_on_either_side_goes_on_both() {
    let (mut app, id, entity) = game();
    host(&mut app).kill(id).unwrap();
    app.update();
    assert!(app.world().get_entity(entity).is_err());

    let (mut app, id, entity) = game();
    app.world_mut().despawn(entity);
    app.update();
    assert!(!host(&mut app).contains(id));
    assert_eq!(app.world().resource::<EntityMap>().id(entity), None);
}

#[test]
fn a_load_rebuilds_the_bevy_entities() {
    let (mut app, id, _) = game();
    let save = host(&mut app).save().unwrap();
    app.update();
    host(&mut app).load(&save).unwrap();
    app.update();
    app.update();
    let mut enemies = app.world_mut().query::<(&Enemy, &EnemyState)>();
    let found: Vec<_> =
        enemies.iter(app.world()).map(|(enemy, state)| (enemy.0, state.0.position.x)).collect();
    assert_eq!(found, [(id, 21.0)]);
}
