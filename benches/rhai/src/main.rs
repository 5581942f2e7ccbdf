//! Times the crab's chase in Rhai, with its operation limit, against script-host.
//!
//! `cargo run --release --package rhai-baseline`

#[path = "../../workloads/mod.rs"]
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod workloads;

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use rhai::{CallFnOptions, Dynamic, Engine, Map, Scope};
use script_host::glam::{DVec2, Vec2};
use workloads::{DT, PLAYER, Vms, Work, baselines, host, start, timing};

const FIELDS: [&str; 7] = ["x", "y", "vx", "vy", "rotation", "health", "max_health"];

fn new_engine(bullets: Rc<RefCell<Vec<[Vec2; 2]>>>) -> Engine {
    let mut engine = Engine::new();
    engine
        .set_max_operations(1_000_000)
        .register_fn("point", DVec2::new)
        .register_get("x", |point: &mut DVec2| point.x)
        .register_get("y", |point: &mut DVec2| point.y)
        .register_fn("get_player_pos", || Vec2::from(PLAYER).as_dvec2())
        .register_fn("spawn_bullet_spread", move |x: f64, y: f64, count: i64, speed: f64| {
            let origin = DVec2::new(x, y).as_vec2();
            bullets.borrow_mut().extend(baselines::spread(origin, count as u32, speed as f32));
        });
    engine
}

fn new_crab(index: usize) -> (Dynamic, [f64; 7]) {
    let floats = |fields: &[(&str, f64)]| -> Map {
        fields.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    };
    let mut crab = floats(&[("phase_timer", 0.0), ("shoot_timer", 0.0), ("rage_below", 0.3)]);
    crab.extend(floats(&FIELDS.map(|name| (name, 0.0))));
    crab.insert("phase".into(), 2_i64.into());
    crab.insert("params".into(), floats(&[("phase2_speed", 200.0)]).into());
    let [x, y] = start(index).map(f64::from);
    (crab.into(), [x, y, 0.0, 0.0, 0.0, 100.0, 100.0])
}

/// One engine and one compiled script for them all, and a persistent map for each.
fn crabs(count: usize) -> Work {
    let bullets = Rc::default();
    let engine = new_engine(Rc::clone(&bullets));
    let (script, dt) = (engine.compile(include_str!("crab.rhai")).unwrap(), f64::from(DT));
    let (mut crabs, mut scope) = ((0..count).map(new_crab).collect::<Vec<_>>(), Scope::new());
    Box::new(move || {
        for (crab, fields) in &mut crabs {
            for (name, value) in FIELDS.into_iter().zip(*fields) {
                *crab.as_map_mut().unwrap().get_mut(name).unwrap() = value.into();
            }
            let options = CallFnOptions::new().eval_ast(false).bind_this_ptr(crab);
            engine
                .call_fn_with_options::<()>(options, &mut scope, &script, "update", (dt,))
                .unwrap();
            for (name, value) in FIELDS.into_iter().zip(&mut fields[..5]) {
                *value = crab.as_map_ref().unwrap()[name].as_float().unwrap();
            }
            (fields[0], fields[1]) = (fields[0] + fields[2] * dt, fields[1] + fields[3] * dt);
        }
        bullets.borrow_mut().drain(..).for_each(|bullet| _ = black_box(bullet));
    })
}

fn main() {
    println!("{}", timing::HEADER);
    for (count, vms, scene) in
        [(10, Vms::Own, "10 own VMs"), (1000, Vms::Group, "1,000 in a group")]
    {
        let [rhai, host] =
            timing::race([(crabs(count), count), (host::crabs(count, vms, true), count)]);
        timing::ratio(&format!("{scene}: Rhai / host"), rhai, host);
    }
}
