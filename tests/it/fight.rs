//! The enemies and the level under `scripts/`, played as a game would play them.

use std::collections::{BTreeMap, BTreeSet};

use script_host::glam::Vec2;
use script_host::sim::Sim;
use script_host::{
    Action, EntityId, Event, HostBuilder, ParamType, Player, Query, ScriptHost, Signature, Spawn,
    State,
};

use crate::support::{assert_no_faults, field, steps};

const LEVEL: &str = "scripts/levels/reef.wgf.json";
const CRAB: &str = "scripts/enemies/boss_crab.lua";
const PLAYER: Vec2 = Vec2::new(100.0, 300.0);
const SCREEN: Vec2 = Vec2::new(800.0, 600.0);

fn builder() -> HostBuilder {
    ScriptHost::builder()
        .asset_dir(env!("CARGO_MANIFEST_DIR"))
        .bounds([-100.0, -100.0], SCREEN + 100.0)
}

fn game() -> Sim {
    Sim::new(builder().build().unwrap())
}

fn crab() -> Spawn {
    Spawn::script(CRAB).at([700.0, 300.0])
}

fn swarm(sim: &mut Sim, count: u32) -> Vec<EntityId> {
    let member = |place| {
        let level_with_its_place = [800.0, 100.0 + 60.0 * place as f32];
        Spawn::kind("kamikaze_swarm").at(level_with_its_place).param("formation_offset", place)
    };
    (0..count).map(|place| sim.spawn(member(place)).unwrap()).collect()
}

fn state(sim: &Sim, id: EntityId) -> State {
    sim.host().state(id).unwrap()
}

/// When each action that `pick` accepts happened.
fn times(sim: &Sim, pick: impl Fn(&Action) -> bool) -> Vec<f64> {
    let picked = |event: &Event| matches!(event, Event::Action { action, .. } if pick(action));
    sim.events().iter().filter(|timed| picked(&timed.event)).map(|timed| timed.time).collect()
}

fn sounds(sim: &Sim, name: &str) -> Vec<f64> {
    times(sim, |action| matches!(action, Action::PlaySound { sound, .. } if *sound == name))
}

/// The number of bullets in each volley.
fn volleys(sim: &Sim) -> Vec<usize> {
    let shots = times(sim, |action| matches!(action, Action::SpawnBullet { .. }));
    shots.chunk_by(|a, b| a == b).map(<[f64]>::len).collect()
}

fn cleared(sim: &Sim) -> bool {
    sim.events().last().is_some_and(|last| matches!(last.event, Event::FrameCleared { .. }))
}

#[test]
fn a_new_crab_circles_and_snipes_at_the_player() {
    let mut sim = game();
    let id = sim.spawn(crab()).unwrap();
    for _ in 0..300 {
        sim.step();
        let radius = state(&sim, id).position.distance(Vec2::new(550.0, 300.0));
        assert!((radius - 150.0).abs() < 4.0, "{radius}");
    }
    assert_eq!(volleys(&sim), [1, 1, 1]);
    assert_eq!(sim.bullets()[0].velocity.length().round(), 300.0);
    assert!(sim.player_hits() >= 2);
}

#[test]
fn a_crab_with_no_params_roars_at_fifteen_seconds_and_chases() {
    let mut sim = game();
    let id = sim.spawn(crab()).unwrap();
    sim.run(15.5);
    let roars = sounds(&sim, "boss_roar");
    assert!(matches!(roars[..], [time] if (time - 15.0).abs() < 0.02), "{roars:?}");
    let State { position, velocity, .. } = state(&sim, id);
    assert!(velocity.distance((PLAYER - position).normalize() * 200.0) < 0.01, "{velocity}");
    assert_no_faults(&sim);
}

#[test]
fn a_chasing_crab_follows_its_params_and_fires_fans() {
    let mut sim = game();
    let id = sim.spawn(crab().param("phase1_duration", 0).param("phase2_speed", 50)).unwrap();
    sim.run(3.2);
    assert_eq!(volleys(&sim), [1, 5, 5, 5]);
    assert_eq!(state(&sim, id).velocity.length().round(), 50.0);
}

#[test]
fn a_chasing_crab_rages_only_below_its_threshold() {
    let mut sim = game();
    let id = sim.spawn(crab().param("phase1_duration", 0).param("rage_threshold", 0.5)).unwrap();
    sim.hit(id, 50.0).unwrap();
    sim.run(2.1);
    assert_eq!(field(&mut sim, id, "phase"), 2);

    sim.hit(id, 1.0).unwrap();
    sim.step();
    assert_eq!(sim.host().info(id).unwrap().sprite.as_deref(), Some("boss_crab_rage"));
    sim.take_events();
    sim.run(1.2);
    assert_eq!(volleys(&sim), [12, 12, 12]);
}

#[test]
fn a_killed_crab_explodes_drops_a_bomb_and_gives_5000_points() {
    let mut sim = game();
    let id = sim.spawn(crab()).unwrap();
    assert!(sim.hit(id, 100.0).unwrap().killed);
    let actions: Vec<_> = sim.actions().collect();
    assert!(
        matches!(actions[..], [
            Action::FlashSprite { .. },
            Action::SpawnExplosion { size, .. },
            Action::SpawnPowerup { kind, .. },
            Action::AddScore { points: 5000, .. },
        ] if *size == "large" && *kind == "bomb"),
        "{actions:?}"
    );
}

#[test]
fn a_swarm_lines_up_then_dives_half_a_second_apart() {
    let mut sim = game();
    let members = swarm(&mut sim, 3);
    sim.run(2.2);
    for (&id, y) in members.iter().zip([100.0, 160.0, 220.0]).skip(1) {
        assert!(state(&sim, id).position.distance(Vec2::new(500.0, y)) < 20.0);
        assert_eq!(state(&sim, id).velocity, Vec2::ZERO);
    }

    sim.run(1.0);
    let screams = sounds(&sim, "kamikaze_scream");
    assert_eq!(screams.len(), 3);
    assert!(screams.windows(2).all(|pair| (pair[1] - pair[0] - 0.5).abs() < 0.04), "{screams:?}");
    let State { position, velocity, .. } = state(&sim, members[2]);
    assert!(velocity.distance((PLAYER - position).normalize() * 400.0) < 0.01, "{velocity}");
}

#[test]
fn a_member_that_dies_or_despawns_leaves_the_shared_list() {
    let mut sim = game();
    let members = swarm(&mut sim, 3);
    let size =
        |sim: &mut Sim| sim.with_host(|host| host.call(members[0], "swarm_size", &[])).unwrap();
    steps(&mut sim, 2);
    assert_eq!(*size(&mut sim), 3);
    sim.with_host(|host| host.kill(members[1])).unwrap();
    assert_eq!(*size(&mut sim), 2);
    sim.with_host(|host| host.despawn(members[2])).unwrap();
    assert_eq!(*size(&mut sim), 1);
    assert_eq!(times(&sim, |action| matches!(action, Action::SpawnExplosion { .. })).len(), 1);
}

#[test]
fn leaving_a_large_swarm_fits_in_a_small_budget() {
    let builder = ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR"));
    let mut sim = Sim::new(builder.max_instructions(3000).build().unwrap());
    let mut members = swarm(&mut sim, 2000);
    while members.len() > 1 {
        let leaver = members.swap_remove(members.len() / 3);
        sim.with_host(|host| host.kill(leaver)).unwrap();
        // The next to leave is asked, so that no member's budget pays for more than one call.
        let next = members[members.len() / 3];
        let size = sim.with_host(|host| host.call(next, "swarm_size", &[])).unwrap();
        assert_eq!(*size, members.len());
    }
    assert_no_faults(&sim);
}

#[test]
fn steady_fire_clears_the_reef_in_about_forty_seconds() {
    let mut sim = game().dps(20.0);
    sim.start_frame(LEVEL).unwrap();
    assert!(sim.run_until(45.0, cleared));
    assert!(sim.host().time() > 35.0);
    assert_no_faults(&sim);
    assert_eq!(sim.score(), 5000);
    assert!(!sounds(&sim, "kamikaze_scream").is_empty());
    // Single shots, the turtle's three, fans of five and the raging crab's rings.
    assert!(BTreeSet::from_iter(volleys(&sim)).is_superset(&[1, 3, 5, 12].into()));
}

#[test]
fn left_alone_every_reef_enemy_comes_on_screen_with_a_sprite_and_radius() {
    let mut sim = game();
    sim.start_frame(LEVEL).unwrap();
    let mut seen = BTreeSet::new();
    sim.run_until(30.0, |sim| {
        let on_screen = |state: &State| state.position.clamp(Vec2::ZERO, SCREEN) == state.position;
        seen.extend(sim.host().states().filter(|(_, state)| on_screen(state)).map(|(id, _)| id));
        false
    });
    let mut kinds = BTreeSet::new();
    for timed in sim.events() {
        if let Event::Spawned { entity, info, .. } = &timed.event {
            assert!(seen.contains(entity), "{}{entity} never came on screen", info.kind);
            assert!(info.data["sprite"].is_string() && info.data["radius"].is_number());
            kinds.insert(info.kind.as_str());
        }
    }
    assert_eq!(kinds.len(), 11, "a kind for each pattern, the swarm and the crab: {kinds:?}");
    assert_no_faults(&sim);
}

struct Sprite(String);

/// A game's own entities, which learn of the host's only from events and `states()`.
#[derive(Default)]
struct Mirror {
    world: hecs::World,
    entities: BTreeMap<EntityId, hecs::Entity>,
    despawned: usize,
}

impl Mirror {
    fn apply(&mut self, event: Event) {
        self.despawned += usize::from(matches!(event, Event::Despawned { .. }));
        match event {
            Event::Spawned { entity, state, info, .. } => {
                let sprite = Sprite(info.data["sprite"].as_str().unwrap_or_default().to_owned());
                let twin = self.world.spawn((entity, state, sprite));
                assert_eq!(self.entities.insert(entity, twin), None);
            }
            Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                self.world.despawn(self.entities.remove(&entity).unwrap()).unwrap();
            }
            Event::Action { action: Action::SetSprite { target, name, .. }, .. } => {
                self.world.insert_one(self.entities[&target], Sprite(name.to_string())).unwrap();
            }
            Event::Action { entity: Some(entity), .. } => {
                assert!(self.entities.contains_key(&entity), "{entity} acts while not alive");
            }
            Event::Fault(fault) => panic!("{fault}"),
            _ => {}
        }
    }

    fn follow(&mut self, host: &mut ScriptHost) {
        host.drain_events().for_each(|event| self.apply(event));
        for (id, state) in host.states() {
            *self.world.get::<&mut State>(self.entities[&id]).unwrap() = state;
        }
    }

    fn count(&self, sprite: &str) -> usize {
        self.world.query::<&Sprite>().iter().filter(|other| other.0 == sprite).count()
    }
}

/// The sprite that an entity should have, by the host's own account.
fn sprite_of(host: &ScriptHost, id: EntityId) -> &str {
    let info = host.info(id).unwrap();
    info.sprite.as_deref().or(info.data["sprite"].as_str()).unwrap_or_default()
}

#[test]
fn a_hecs_world_stays_in_step_through_the_reef_and_answers_queries() {
    let count_sprites = Signature::new("count_sprites").param("sprite", ParamType::String);
    let mut host = builder().query(count_sprites).build().unwrap();
    host.set_players([Player::new(0, PLAYER)]);
    let lookout = host.spawn(Spawn::script("tests/it/fight/lookout.lua")).unwrap();
    host.start_frame(&host.load_frame(LEVEL).unwrap(), Vec2::ZERO);

    let mut mirror = Mirror::default();
    let (mut most_seen, mut saw_rage) = (0, false);
    for _ in 0..45 * 60 {
        let swarm = host.states().filter(|&(id, _)| sprite_of(&host, id) == "kamikaze").count();
        let mut answers = |query: &Query| {
            Ok(mirror.count(query.args["sprite"].as_str().ok_or("no sprite")?).into())
        };
        host.with_queries(&mut answers, |host| host.tick(1.0 / 60.0));
        assert_eq!(*host.field(lookout, "kamikazes").unwrap(), swarm);
        most_seen = most_seen.max(swarm);

        // Holding fire at first lets some enemies leave, so that both endings are mirrored.
        let oldest = host.states().map(|(id, _)| id).find(|&id| id != lookout);
        if let Some(target) = oldest.filter(|_| host.time() > 8.0) {
            host.hit(target, 20.0 / 60.0, 0).unwrap();
        }

        mirror.follow(&mut host);
        assert_eq!(mirror.world.len() as usize, host.len());
        for (&id, &state, sprite) in mirror.world.query_mut::<(&EntityId, &State, &Sprite)>() {
            assert_eq!(host.state(id), Some(state));
            assert_eq!(sprite.0, sprite_of(&host, id));
        }
        saw_rage |= mirror.count("boss_crab_rage") == 1;
    }
    assert_eq!(most_seen, 7);
    assert!(saw_rage);
    assert!(mirror.despawned > 0);
    assert_eq!(mirror.entities.into_keys().collect::<Vec<_>>(), [lookout]);
}
