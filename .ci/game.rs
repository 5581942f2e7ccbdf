//! The game that `.ci/package` builds outside the checkout. It fights a boss to its death.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_script_host::script_host::{ScriptHost, Spawn};
use bevy_script_host::{EnemyPhase, HitEnemy, Host, ScriptHostPlugin, SpawnEnemy};
use bevy_time::{TimePlugin, TimeUpdateStrategy};

fn main() {
    let mut app = App::new();
    let scripts = ScriptHostPlugin::<()>::fixed().with_assets(ScriptHost::builder());
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), TimePlugin, scripts));
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    let boss = app.world_mut().spawn_empty().id();
    app.world_mut().write_message(SpawnEnemy::new(Spawn::kind("medusa")).on(boss));

    let mut phases = Vec::new();
    for _ in 0..10_000 {
        app.update();
        if !app.world().contains_resource::<Host>() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        phases.extend(app.world().get::<EnemyPhase>(boss).map(|phase| phase.name.clone()));
        app.world_mut().write_message(HitEnemy::new(boss, 5.0));
        if app.world().get_entity(boss).is_err() {
            phases.dedup();
            assert!(phases.len() > 1, "{phases:?}");
            return println!("The boss died after {}.", phases.join(", "));
        }
    }
    panic!("the boss should have died");
}
