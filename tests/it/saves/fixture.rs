//! A save of format version 1, which every release must load.

use script_host::serde_json::json;
use script_host::{Action, EntityId, Event, HostBuilder, Player, Save, ScriptHost, Spawn};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/save-v1");
const DT: f32 = 0.125;
const KEEPER: EntityId = EntityId::from_bits(1);

pub fn builder() -> HostBuilder {
    ScriptHost::builder().asset_dir(FOLDER)
}

/// How `game.save` was made: two seconds of play, with something waiting in every queue.
pub fn play_to_the_save() -> ScriptHost {
    let mut host = builder().seed(5).bounds([-900.0; 2], [900.0; 2]).build().unwrap();
    host.set_players([Player::new(7, [100.0, 300.0])]);
    host.spawn(Spawn::script("scripts/enemies/keeper.lua").param("rank", 2).tag(77)).unwrap();
    let idol = host.spawn(Spawn::kind("relic:idol")).unwrap();
    let [dead, broken, leaves, dies] = [(); 4].map(|()| host.spawn(Spawn::kind("minion")).unwrap());
    host.spawn(Spawn::kind("plinth").component("relic:charge", json!({ "step": 1 }))).unwrap();
    let frame = host.load_frame("level.wgf.json").unwrap();
    host.start_frame(&frame, [0.0, 0.0]);
    (0..15).for_each(|_| host.tick(DT));
    host.kill(dead).unwrap();
    host.call(KEEPER, "roll", &[]).unwrap();
    let orders = json!({ "herald": 1, "leaves": leaves, "dies": dies });
    host.call(broken, "summon", &[orders]).unwrap();
    host.hit(broken, 1.0, 0).unwrap();
    host.tick(DT);
    host.hit(idol, 8.0, 0).unwrap();
    host
}

#[test]
fn version_1_save_loads_and_continues() {
    let mut host = builder().build().unwrap();
    let bytes = std::fs::read(format!("{FOLDER}/game.save")).unwrap();
    host.load(&Save::from_bytes(&bytes).unwrap()).unwrap();
    let id = EntityId::from_bits;
    let (idol, broken, leaves, dies, gunner, late) = (id(3), id(5), id(6), id(7), id(9), id(19));

    assert_eq!((host.ticks(), host.time(), host.players()[0].id), (16, 2.0, 7));
    let keeper = host.info(KEEPER).unwrap();
    assert_eq!((keeper.tag, keeper.boss_bar, &keeper.params["rank"]), (77, false, &json!(2)));
    let names = [&keeper.sprite, &keeper.animation, &keeper.phase].map(Option::as_deref);
    assert_eq!(names, ["keeper", "idle", "guard"].map(Some));
    assert_eq!(*host.info(id(17)).unwrap().data, json!([null, true, -1, u64::MAX, 0.5, "a", {}]));
    assert_eq!(host.info(idol).unwrap().components["hitbox"]["radius"], 4.5);
    assert!(host.is_suspended(broken));
    host.drain_events();

    let mut story = Vec::new();
    for _ in 0..12 {
        host.tick(DT);
        let tick = host.ticks();
        story.extend(host.drain_events().filter_map(|event| {
            let (what, who) = match &event {
                Event::Spawned { entity, .. } => ("spawned", *entity),
                Event::Despawned { entity, .. } => ("despawned", *entity),
                Event::Died { entity, .. } => ("died", *entity),
                Event::PhaseStarted { entity, name, .. } if &**name == "rage" => ("rage", *entity),
                Event::Action { action: Action::SetSprite { target, .. }, .. } => {
                    ("sprite", *target)
                }
                Event::Action { action: Action::SetAnimation { target, .. }, .. } => {
                    ("animation", *target)
                }
                Event::Action { action: Action::FlashSprite { target, .. }, .. } => {
                    ("flash", *target)
                }
                Event::Action { action: Action::SetBossHealthBar { target, .. }, .. } => {
                    ("bar", *target)
                }
                Event::Action { action: Action::PlaySound { .. }, entity, .. } => {
                    ("sound", (*entity)?)
                }
                Event::Action { action: Action::SpawnBullet { .. }, entity, .. } => {
                    ("bullet", (*entity)?)
                }
                Event::Fault(fault) => panic!("{fault}"),
                _ => return None,
            };
            Some((tick, what, who))
        }));
    }
    let mut expected =
        ["spawned", "sprite", "animation", "flash", "bar"].map(|what| (17, what, late)).to_vec();
    expected.extend([(17, "despawned", leaves), (17, "died", dies)]);
    expected.extend([20, 21, 22].map(|new| (24, "spawned", id(new))));
    expected.extend([(24, "sound", idol), (24, "sound", id(8)), (24, "rage", KEEPER)]);
    expected.extend([(25, "bullet", gunner); 2]);
    assert_eq!(story, expected);
    assert!(host.info(late).unwrap().boss_bar);

    // Where the nine patterns got to in the run that was never saved.
    let places = [
        [350.0, 100.0],
        [350.0, 154.9],
        [704.9, 200.0],
        [350.0, 257.5],
        [707.5, 300.0],
        [354.9, 354.9],
        [600.0, 150.0],
        [360.45, 365.11],
        [606.35, 464.92],
    ];
    for (bits, place) in (9..).zip(places) {
        let position = host.state(id(bits)).unwrap().position;
        assert!(position.distance(place.into()) < 0.02, "#{bits} is at {position}");
    }

    assert_eq!(*host.call(KEEPER, "verify", &[]).unwrap(), json!({ "ticks": 28, "rung": 1 }));
    assert_eq!(*host.call(KEEPER, "roll", &[]).unwrap(), json!(977_951));
    assert_eq!(*host.field(KEEPER, "letter").unwrap(), json!(["news", { "from": "herald" }]));
    assert_eq!(
        *host.call(late, "census", &[]).unwrap(),
        json!([-1, 4.0, -1, -1, 5.0, 5.0, 5.0, 100.0, 100.0])
    );
    assert_eq!(host.service_data("relic:ledger").unwrap()["beats"], 3);
    let charge = host.call_function("relic:inspect", json!({}), &[json!({ "$entity": idol })]);
    let heard = json!({ "health": [50.0, 42.0], "mark": true, "echo": 8.0 });
    assert_eq!(*charge.unwrap(), json!({ "level": 14, "state": "open", "heard": heard }));
}
