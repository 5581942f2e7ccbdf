//! The three ways to give scripts more: an action, a query, and a hook on each new VM.
//!
//! `miner.lua`, beside this file, uses one of each.

use std::collections::BTreeMap;
use std::error::Error;

use script_host::glam::Vec2;
use script_host::serde_json::{Value, json};
use script_host::{Action, Event, ParamType, Query, ScriptHost, Signature, Spawn};
use serde::Deserialize;

/// The game's own data, by id. The host only ever borrows it.
type Rocks = BTreeMap<u32, Vec2>;

#[derive(Deserialize)]
struct Dig {
    rock: u32,
}

#[derive(Deserialize)]
struct NearestRock {
    to: Vec2,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut host = ScriptHost::builder()
        .asset_dir(env!("CARGO_MANIFEST_DIR"))
        .action(Signature::new("dig").doc("Breaks a rock.").param("rock", ParamType::Integer))
        .query(
            Signature::new("nearest_rock")
                .doc("The `id`, `x` and `y` of the nearest rock, or nil when none is left.")
                .param("to", ParamType::Point),
        )
        .on_new_vm(|lua| {
            let hypot = lua.create_function(|_, (x, y): (f64, f64)| Ok(x.hypot(y)))?;
            lua.globals().set("hypot", hypot)
        })
        .build()?;

    let mut rocks = Rocks::from([(1, Vec2::new(200.0, 100.0)), (2, Vec2::new(500.0, 400.0))]);
    let miner = host.spawn(Spawn::script("examples/miner.lua").at([700.0, 300.0]))?;

    while host.contains(miner) {
        host.with_queries(&mut |query: &Query| answer(query, &rocks), |host| host.tick(1.0 / 60.0));

        // The borrow has ended, so the game can change its rocks.
        for event in host.drain_events() {
            match event {
                Event::Action { action: Action::Custom { name, args, .. }, .. }
                    if name == "dig" =>
                {
                    let Dig { rock } = args.parse()?;
                    rocks.remove(&rock);
                    println!("{:.1} s  rock {rock} is dug up; {} left", host.time(), rocks.len());
                }
                Event::Fault(fault) => return Err(fault.to_string().into()),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Answers `nearest_rock`. A game with more queries would match on `query.name`.
fn answer(query: &Query, rocks: &Rocks) -> Result<Value, Box<dyn Error>> {
    let NearestRock { to } = query.args.parse()?;
    let nearest = rocks.iter().min_by(|a, b| a.1.distance(to).total_cmp(&b.1.distance(to)));
    Ok(nearest.map_or(Value::Null, |(id, rock)| json!({ "id": id, "x": rock.x, "y": rock.y })))
}
