//! Plays a level made of the mods in `scripts/mods`, and calls one as a client would.

use std::collections::BTreeMap;
use std::error::Error;

use script_host::serde_json::json;
use script_host::sim::{Sim, Timed};
use script_host::text::one_line;
use script_host::{Action, EntityId, Event, Name, ScriptHost};

const BOSS: &str = "bulwark:bastion";
const DAMAGE_PER_SECOND: f32 = 40.0;
const TIME_LIMIT: f32 = 120.0;

fn main() -> Result<(), Box<dyn Error>> {
    // The mods start here.
    let host = ScriptHost::builder()
        .asset_dir(env!("CARGO_MANIFEST_DIR"))
        .bounds([-100.0, -100.0], [900.0, 700.0])
        .build()?;
    let mut sim = Sim::new(host).dps(DAMAGE_PER_SECOND);
    let frame = sim.start_frame("scripts/levels/bulwark.wgf.json")?;
    let mut kinds = BTreeMap::new();

    sim.run(11.0);
    narrate(&mut sim, &mut kinds)?;
    let (&boss, _) = kinds.iter().find(|(_, kind)| **kind == BOSS).ok_or("no boss has come")?;
    let shield = sim.with_host(|host| host.component_data(boss, "bulwark:shield"))?;
    println!("         its shield: {}", one_line(shield));

    // A forged target, too much power, a fair request, and one too many.
    let target = json!({ "$entity": boss.to_bits() });
    let forged = json!({ "id": boss.to_bits() });
    for (target, power) in [(&forged, 1), (&target, 99), (&target, 1), (&target, 1)] {
        let args = [target.clone(), json!(power)];
        let session = json!({ "player_id": 0 });
        match sim.with_host(|host| host.call_function("bulwark:emp", session, &args)) {
            Ok(answer) => println!("         emp({target}, {power}) gives {}", one_line(answer)),
            Err(error) => println!("         emp({target}, {power}) fails: {}", one_line(error)),
        }
    }

    let cleared = sim.run_until(TIME_LIMIT, |sim| sim.is_cleared(frame));
    narrate(&mut sim, &mut kinds)?;
    let director = sim.with_host(|host| host.service_data("bulwark:director"))?;
    println!("\nScore {}, after {} waves.", sim.score(), one_line(&director["waves_sent"]));
    cleared.then_some(()).ok_or_else(|| format!("not clear after {TIME_LIMIT} s").into())
}

/// Prints the events of note since the last call, and fails at a fault.
fn narrate(sim: &mut Sim, kinds: &mut BTreeMap<EntityId, Name>) -> Result<(), Box<dyn Error>> {
    for Timed { time, event, .. } in sim.take_events() {
        let deed = match &event {
            Event::Spawned { entity, info, .. } => {
                kinds.insert(*entity, info.kind.clone());
                "appears"
            }
            Event::Action { action: Action::SpawnExplosion { .. }, .. } => "loses its shield",
            Event::Action { action: Action::SetAnimation { .. }, .. } => "is enraged",
            Event::Died { .. } => "dies",
            Event::Log { message, .. } => message,
            Event::FrameCleared { .. } => "the level is clear",
            Event::Fault(fault) => return Err(fault.to_string().into()),
            _ => continue,
        };
        let deed = one_line(deed);
        match event.entity().and_then(|id| Some((id, one_line(kinds.get(&id)?)))) {
            Some((id, kind)) => println!("{time:5.1} s  {kind}#{} {deed}", id.to_bits()),
            None => println!("{time:5.1} s  {deed}"),
        }
    }
    Ok(())
}
