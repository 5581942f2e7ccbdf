//! Stage scripts, settings, scrolling, spell cards and parts.

mod cards;
mod catching_up;
mod formations;
mod generated;
mod parts;
mod scripts;
mod scrolling;
mod settings;
mod shipped;
mod surroundings;

use script_host::{Delta, EntityId, Event, HostBuilder, Player, Replay, Save, ScriptHost};

const DT: f32 = 0.25;

fn id(bits: u64) -> EntityId {
    EntityId::from_bits(bits)
}

fn ticks(host: &mut ScriptHost, count: u32) {
    (0..count).for_each(|_| host.tick(DT));
}

fn position(host: &ScriptHost, bits: u64) -> [f32; 2] {
    host.state(id(bits)).unwrap().position.into()
}

fn line(event: &Event) -> Option<String> {
    Some(match event {
        Event::Log { message, .. } => message.replace('\t', " "),
        Event::Fault(fault) => format!("fault {fault}"),
        Event::Spawned { entity, info, restored: false, .. } => format!("+{}{entity}", info.kind),
        Event::Died { entity, .. } => format!("died {entity}"),
        Event::Despawned { entity, .. } => format!("-{entity}"),
        Event::PhaseStarted { name, .. } => format!("> {name}"),
        Event::PhaseEnded { name, reason, .. } => format!("< {name} {reason}"),
        Event::BulletsCancelled { positions, .. } => format!("cancelled {}", positions.len()),
        Event::StageEnded { completed, .. } => format!("ended {completed}"),
        _ => return None,
    })
}

/// The events that these tests are about, in short.
fn lines(host: &mut ScriptHost) -> Vec<String> {
    host.drain_events().filter_map(|event| line(&event)).collect()
}

fn reloaded(host: &mut ScriptHost, builder: &HostBuilder, is_exact: bool) -> ScriptHost {
    let save = if is_exact { host.save_exact() } else { host.save() }.unwrap();
    let mut loaded = builder.clone().build().unwrap();
    loaded.load(&Save::from_bytes(&save.to_bytes()).unwrap()).unwrap();
    loaded
}

/// Plays a game, in which `play` makes each tick's calls. It must come out the same with an exact save before
/// each tick, with each tick rolled back once, in a replica and in a replay. Gives its lines.
#[track_caller]
fn played_every_way(
    builder: &HostBuilder,
    count: u32,
    play: impl Fn(&mut ScriptHost, u32),
) -> Vec<String> {
    let [mut plain, mut saved, mut rewound] = [true, false, false].map(|records| {
        let mut host = builder.clone().record(records).build().unwrap();
        host.set_players([Player::new(0, [0.0, 0.0])]);
        host
    });
    let (mut replica, mut all) = (builder.clone().build_replica().unwrap(), Vec::new());
    replica.apply_snapshot(&plain.snapshot()).unwrap();
    for tick in 0..count {
        let step = |host: &mut ScriptHost| {
            play(host, tick);
            host.tick(DT);
            (Vec::from_iter(host.drain_events()), host.digest())
        };
        let expected = step(&mut plain);
        assert_eq!(step(&mut saved), expected, "saved, tick {tick}");
        saved = reloaded(&mut saved, builder, true);
        saved.drain_events();
        let checkpoint = rewound.checkpoint().unwrap();
        step(&mut rewound);
        rewound.rollback(&checkpoint).unwrap();
        assert_eq!(step(&mut rewound), expected, "rolled back, tick {tick}");

        replica.apply_delta(&Delta::from_bytes(&plain.take_delta().to_bytes()).unwrap()).unwrap();
        let mut joiner = builder.clone().build_replica().unwrap();
        joiner.apply_snapshot(&plain.snapshot()).unwrap();
        for client in [&replica, &joiner] {
            assert_eq!(
                Vec::from_iter(client.states()),
                Vec::from_iter(plain.states()),
                "replica, tick {tick}"
            );
            assert!(
                plain.states().all(|(id, _)| client.attached_to(id) == plain.attached_to(id)),
                "tick {tick}"
            );
            assert_eq!(client.setting("difficulty"), plain.setting("difficulty"));
        }
        all.extend(expected.0.iter().filter_map(line));
    }
    let mut replay: Replay = builder.clone().build_replay(&plain.recording().unwrap()).unwrap();
    while replay.step() {}
    assert_eq!(replay.difference(), None);
    all
}
