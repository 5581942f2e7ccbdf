//! The smallest game: one Lua boss, one native enemy, and one second of the loop.

use script_host::text::one_line;
use script_host::{Action, Event, PatternMovement, Player, ScriptHost, Spawn};

fn main() -> script_host::Result<()> {
    let mut host = ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR")).build()?;
    host.set_players([Player::new(0, [100.0, 300.0])]);

    host.spawn(Spawn::script("scripts/enemies/boss_crab.lua").at([700.0, 300.0]))?;
    host.spawn(Spawn::pattern(PatternMovement::straight([-1.0, 0.0], 120.0)).at([800.0, 200.0]))?;

    for _ in 0..60 {
        host.tick(1.0 / 60.0);
        for event in host.drain_events() {
            match event {
                Event::Spawned { entity, info, .. } => {
                    println!("{entity} is a {}", one_line(&info.kind))
                }
                Event::Action { action: Action::SpawnBullet { position, .. }, .. } => {
                    println!("a bullet starts at {position:.0}");
                }
                Event::Fault(fault) => eprintln!("{fault}"),
                _ => {}
            }
        }
    }

    for (entity, state) in host.states() {
        println!("{entity} ends at {:.0}", state.position);
    }
    Ok(())
}
