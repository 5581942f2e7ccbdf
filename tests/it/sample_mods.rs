//! The mods in `scripts/mods`.

use script_host::serde_json::{Value, json};
use script_host::sim::Sim;
use script_host::{Action, EntityId, Error, Event, Json, ScriptHost, Spawn};

use crate::support::*;

fn game() -> Sim {
    Sim::new(ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR")).build().unwrap())
}

fn game_with(kind: &str) -> (Sim, EntityId) {
    let mut sim = game();
    let id = sim.spawn(Spawn::kind(kind).at([700.0, 300.0])).unwrap();
    (sim, id)
}

fn shield(sim: &mut Sim, id: EntityId) -> (String, f64) {
    let data = sim.with_host(|host| host.component_data(id, "bulwark:shield")).unwrap();
    (data["machine"]["current_state"].as_str().unwrap().into(), data["charge"].as_f64().unwrap())
}

fn director(sim: &mut Sim) -> Value {
    (*sim.with_host(|host| host.service_data("bulwark:director")).unwrap()).clone()
}

fn emp(sim: &mut Sim, args: &[Value]) -> script_host::Result<Json> {
    sim.with_host(|host| host.call_function("bulwark:emp", json!({ "player_id": 0 }), args))
}

#[test]
fn unused_mods_emit_nothing_even_after_a_clear() {
    let mut sim = game();
    sim.run(10.0);
    sim.with_host(ScriptHost::clear);
    sim.run(10.0);
    assert_eq!(sim.events(), []);
    assert_eq!(director(&mut sim), json!({ "waves_sent": 0, "emps": 0 }));
}

#[test]
fn a_shield_softens_hits_breaks_and_comes_back_later_each_time() {
    let (mut sim, id) = game_with("bulwark:bastion");
    assert_eq!(sim.hit(id, 40.0).unwrap().dealt, 10.0);
    assert_eq!(shield(&mut sim, id), ("up".into(), 80.0));
    for recharge_time in [3.0, 4.0] {
        sim.hit(id, 120.0).unwrap();
        assert_eq!(sim.hit(id, 8.0).unwrap().dealt, 8.0);
        sim.run(recharge_time - 0.1);
        assert_eq!(shield(&mut sim, id), ("down".into(), 0.0));
        sim.run(0.2);
        assert_eq!(shield(&mut sim, id), ("up".into(), 120.0));
    }
    assert_eq!(sim.score(), 100);
    assert_no_faults(&sim);
}

#[test]
fn low_health_enrages_the_bastion_once() {
    let (mut sim, id) = game_with("bulwark:bastion");
    let rages = |sim: &Sim| {
        sim.actions().filter(|action| matches!(action, Action::SetAnimation { .. })).count()
    };
    for (health, expected) in [(161.0, 0), (159.0, 1), (100.0, 1)] {
        sim.with_host(|host| host.set_health(id, health)).unwrap();
        sim.step();
        assert_eq!(rages(&sim), expected, "at {health}");
    }
    sim.run(1.5);
    assert_eq!(sim.bullets_fired(), 12);
    assert_no_faults(&sim);
}

#[test]
fn waves_come_only_while_their_leader_lives() {
    let (mut sim, id) = game_with("bulwark:bastion");
    sim.run(9.5);
    assert_eq!(sim.host().len(), 1 + 2 + 3);
    sim.with_host(|host| host.kill(id)).unwrap();
    sim.run(10.0);
    assert_eq!(director(&mut sim)["waves_sent"], 2);
    assert_no_faults(&sim);
}

#[test]
fn an_emp_needs_valid_arguments_and_a_wave_to_pay_for_it() {
    let (mut sim, id) = game_with("bulwark:bastion");
    let target = || json!({ "$entity": id.to_bits() });
    assert!(matches!(emp(&mut sim, &[target()]), Err(Error::Rejected { .. })));
    sim.run(4.5);

    for forged in [json!(id.to_bits()), json!({ "id": id.to_bits() }), json!({ "$entity": 999 })] {
        assert_contains(emp(&mut sim, &[forged]).unwrap_err(), "argument 1 must be an entity");
    }
    let error = emp(&mut sim, &[target(), json!(2)]).unwrap_err();
    assert_contains(&error, "bulwark/call_handlers/emp.lua:");
    assert_contains(&error, "`power` must be a number from 0.1 to 1, got 2");

    assert_eq!(emp(&mut sim, &[target(), json!(0.25)]).unwrap()["charge"], 90.0);
    assert_contains(emp(&mut sim, &[target()]).unwrap_err(), "no EMP is left");
    sim.run(5.0);
    emp(&mut sim, &[target()]).unwrap();
    assert_eq!(shield(&mut sim, id).0, "down");
    assert_eq!(sim.events().last().unwrap().event.entity(), Some(id));
    assert_no_faults(&sim);
}

#[test]
fn the_second_mod_fires_the_firsts_volley_when_a_shield_breaks() {
    let (mut sim, id) = game_with("bramble:lancer");
    assert_eq!(*sim.host().info(id).unwrap().data, json!({ "sprite": "lancer", "radius": 14 }));
    sim.hit(id, 19.0).unwrap();
    assert_eq!(sim.bullets_fired(), 0);
    sim.hit(id, 1.0).unwrap();
    assert_eq!(sim.bullets_fired(), 5);
    assert_eq!(sim.bullets()[0].data["shape"], "shard");
    assert_no_faults(&sim);
}

#[test]
fn the_level_can_be_cleared() {
    let mut sim = game().dps(40.0);
    let frame = sim.start_frame("scripts/levels/bulwark.wgf.json").unwrap();
    assert!(sim.run_until(60.0, |sim| sim.is_cleared(frame)));
    let deaths = sim.events().iter().filter_map(|timed| match &timed.event {
        Event::Died { info, .. } => Some(info.kind.as_str()),
        _ => None,
    });
    assert_eq!(deaths.collect::<Vec<_>>(), ["bramble:lancer", "bramble:lancer", "bulwark:bastion"]);
    assert_eq!(director(&mut sim)["waves_sent"], 3);
    assert_no_faults(&sim);
}
