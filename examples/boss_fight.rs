//! Plays the reef level in the headless reference game until the boss dies, and prints a timeline.

use std::collections::BTreeMap;
use std::error::Error;

use script_host::sim::{Sim, Timed};
use script_host::text::one_line;
use script_host::{Action, EntityId, Event, Name, ScriptHost};

const BOSS: &str = "boss_crab";
const DAMAGE_PER_SECOND: f32 = 20.0;
const TIME_LIMIT: f32 = 120.0;

fn main() -> Result<(), Box<dyn Error>> {
    let host = ScriptHost::builder()
        .asset_dir(env!("CARGO_MANIFEST_DIR"))
        .bounds([-100.0, -100.0], [900.0, 700.0])
        .build()?;
    let mut sim = Sim::new(host).dps(DAMAGE_PER_SECOND);
    let frame = sim.start_frame("scripts/levels/reef.wgf.json")?;

    // The boss comes last, so its death clears the level.
    let cleared = sim.run_until(TIME_LIMIT, |sim| sim.is_cleared(frame));

    print_timeline(sim.events());
    println!(
        "\nScore {}. Enemies fired {} bullets, and {} hit the player, who never moved.",
        sim.score(),
        sim.bullets_fired(),
        sim.player_hits()
    );
    match sim.faults().next() {
        Some(fault) => Err(fault.to_string().into()),
        None if cleared => Ok(()),
        None => Err(format!("the level is not clear after {TIME_LIMIT} s").into()),
    }
}

/// Prints a line for each event of note. Equal lines from one tick are printed once, with a count.
fn print_timeline(events: &[Timed]) {
    let mut cast = Cast::default();
    let lines: Vec<_> = events
        .iter()
        .filter_map(|timed| Some((timed.time, cast.describe(&timed.event)?)))
        .collect();
    for run in lines.chunk_by(|a, b| a == b) {
        let (time, line) = (run[0].0, one_line(&run[0].1));
        match run.len() {
            1 => println!("{time:5.1} s  {line}"),
            count => println!("{time:5.1} s  {line} (x{count})"),
        }
    }
}

/// The kind of each living enemy.
#[derive(Default)]
struct Cast(BTreeMap<EntityId, Name>);

impl Cast {
    fn describe(&mut self, event: &Event) -> Option<String> {
        match event {
            Event::Spawned { entity, info, .. } => {
                self.0.insert(*entity, info.kind.clone());
                Some(format!("{} appears", info.kind))
            }
            Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                let kind = self.0.remove(entity)?;
                if kind == BOSS {
                    return Some(format!("{kind} dies"));
                }
                let was_last = !self.0.values().any(|other| *other == kind);
                was_last.then(|| format!("the last {kind} is gone"))
            }
            Event::Action { entity: Some(entity), action, .. } => {
                let deed = match action {
                    Action::PlaySound { sound, .. } => format!("plays {sound}"),
                    Action::SetSprite { name, .. } => format!("turns into {name}"),
                    Action::SpawnPowerup { kind, .. } => format!("drops a {kind}"),
                    Action::AddScore { points, .. } => format!("gives {points} points"),
                    _ => return None,
                };
                Some(format!("{} {deed}", self.0.get(entity)?))
            }
            Event::FrameCleared { .. } => Some("the level is clear".to_owned()),
            Event::Fault(fault) => Some(format!("fault: {fault}")),
            _ => None,
        }
    }
}
