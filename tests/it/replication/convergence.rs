//! Whatever happens on the server, every replica ends up with its public state.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use script_host::serde_json::{self, json};
use script_host::{Action, PatternKind, PatternMovement, Player, Save};

use super::*;

const CHURN: &str = include_str!("churn.lua");

struct Dice(Pcg32);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn point(&mut self) -> [f32; 2] {
        [self.below(800) as f32 - 100.0, self.below(600) as f32 - 100.0]
    }
}

fn public(json: &Value) -> Value {
    match json {
        Value::Object(fields) => (fields.iter().filter(|(key, _)| !key.starts_with('_')))
            .map(|(key, field)| (key.clone(), public(field)))
            .collect(),
        Value::Array(items) => items.iter().map(public).collect(),
        other => other.clone(),
    }
}

fn assert_same(server: &mut ScriptHost, replica: &Replica, context: &str) {
    let states: Vec<_> = server.states().collect();
    assert_eq!(replica.states().collect::<Vec<_>>(), states, "{context}");
    assert_eq!((replica.ticks(), replica.time()), (server.ticks(), server.time()), "{context}");
    for (id, _) in states {
        assert_eq!(replica.info(id), server.info(id), "{context}");
        let expected = server.component_data(id, BAG).ok().map(|data| public(&data));
        assert_eq!(replica.component_data(id, BAG).as_deref(), expected.as_ref(), "{context}");
    }
}

fn change(server: &mut ScriptHost, dice: &mut Dice, save: &mut Option<Save>) {
    let ids: Vec<_> = server.states().map(|(id, _)| id).collect();
    let target = ids.get(dice.below(ids.len().max(1))).copied();
    match (dice.below(100), target) {
        (0..5, _) | (_, None) => drop(server.spawn(carrier().at(dice.point())).unwrap()),
        (5..10, _) => {
            let mut pattern = PatternMovement::new(PatternKind::ALL[dice.below(9)]);
            (pattern.amplitude, pattern.frequency) = (dice.point().into(), [2.0, 3.0].into());
            pattern.waypoints = vec![dice.point().into(), dice.point().into()];
            server.spawn(Spawn::pattern(pattern).at(dice.point())).unwrap();
        }
        (10..12, Some(id)) => server.despawn(id).unwrap(),
        (12..17, Some(id)) => drop(server.hit(id, dice.below(80) as f32, 0).unwrap()),
        (17..20, Some(id)) => server.set_position(id, dice.point()).unwrap(),
        (20..22, Some(id)) => server.set_velocity(id, dice.point()).unwrap(),
        (22, Some(id)) => server.set_tag(id, 9).unwrap(),
        (23..31, _) => {
            let count = dice.below(3) as u64;
            server.set_players((0..count).map(|id| Player::new(id, dice.point())));
        }
        (31, _) => *save = Some(server.save().unwrap()),
        (32, _) => save.iter().for_each(|save| server.load(save).unwrap()),
        (33, _) if dice.below(3) == 0 => server.clear(),
        (34..65, _) => server.tick([1.0 / 60.0, 1.0 / 60.0, 0.1, 0.003][dice.below(4)]),
        (_, Some(id)) => match server.call(id, "churn", &[]) {
            // Only some entities have the script.
            Ok(_) | Err(script_host::Error::Invalid { .. }) => {}
            Err(error) => panic!("{error}"),
        },
    }
}

#[test]
fn after_random_changes_every_replica_has_the_public_state_and_no_secret_has_travelled() {
    for seed in 0..12 {
        let mut dice = Dice(Pcg32::seed_from_u64(seed));
        let mut server = (world(CHURN, "").seed(seed).integrate(seed % 6 != 5))
            .bounds([-100.0, -100.0], [700.0, 500.0])
            .kind("chaser", Spawn::pattern(PatternMovement::follow_player(90.0)))
            .kind("drifter", carrier().velocity([3.0, 4.0]))
            .build()
            .unwrap();
        let (mut replicas, mut save) = (Vec::new(), None);
        for step in 0..400 {
            let context = format!("seed {seed}, step {step}");
            change(&mut server, &mut dice, &mut save);
            assert_no_fault(server.drain_events());
            if step == 0 || dice.below(150) == 0 {
                let mut replica = world("", "").build_replica().unwrap();
                assert_no_secret(&join(&mut server, &mut replica));
                assert_same(&mut server, &replica, &context);
                replicas.push(replica);
            } else if dice.below(6) == 0 {
                let delta = server.take_delta();
                let bytes = delta.to_bytes();
                assert_no_secret(&bytes);
                let text = serde_json::to_string(&delta).unwrap();
                let mut forms =
                    vec![Delta::from_bytes(&bytes).unwrap(), serde_json::from_str(&text).unwrap()];
                // JSON is exact only with serde_json's `float_roundtrip`, which `cli` turns on.
                if !cfg!(feature = "cli") {
                    forms.pop();
                }
                for (replica, delta) in replicas.iter_mut().zip(forms.iter().cycle()) {
                    replica.apply_delta(delta).unwrap();
                    assert_no_fault(replica.drain_events());
                    assert_same(&mut server, replica, &context);
                }
            }
        }
    }
}

#[test]
fn actions_on_either_side_of_a_load_or_clear_reach_the_replica() {
    let script = "function update() play_sound('tick') end
        function on_restore() play_sound('restore') end";
    let mut server = world(script, "").build().unwrap();
    let mut replica = world("", "").build_replica().unwrap();
    join(&mut server, &mut replica);
    replica.drain_events();

    server.spawn(carrier()).unwrap();
    server.tick(0.1);
    let save = server.save().unwrap();
    server.load(&save).unwrap();
    server.tick(0.1);
    server.clear();
    server.spawn(carrier()).unwrap();
    server.tick(0.1);
    replica.apply_delta(&server.take_delta()).unwrap();

    let story = replica.drain_events().filter_map(|event| match event {
        Event::Action { action: Action::PlaySound { sound, .. }, .. } => Some(sound.to_string()),
        Event::Spawned { restored, .. } => Some(if restored { "back" } else { "new" }.into()),
        Event::Reset { .. } => Some("reset".into()),
        _ => None,
    });
    assert_eq!(
        story.collect::<Value>(),
        json!(["new", "tick", "reset", "back", "restore", "tick", "reset", "new", "tick"])
    );
}
