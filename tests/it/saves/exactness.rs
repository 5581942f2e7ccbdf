//! A run that is saved and continued in a new host is the run that never stopped.

use script_host::{EntityId, Event, Player, ScriptHost, Spawn, State};

use super::{DT, save};

fn new_host(seed: u64) -> ScriptHost {
    let builder = ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR")).seed(seed);
    builder.bounds([-150.0, -150.0], [1000.0, 750.0]).build().unwrap()
}

/// One tick of a game whose input depends only on what the host holds.
fn play(host: &mut ScriptHost, damage: f32) -> (Vec<Event>, Vec<(EntityId, State)>) {
    let tick = host.ticks();
    host.set_players([Player::new(0, [100.0, 100.0 + (tick % 400) as f32])]);
    host.tick(DT);
    let mut ids: Vec<_> = host.states().map(|(id, _)| id).collect();
    ids.sort();
    if tick.is_multiple_of(10) && !ids.is_empty() {
        host.hit(ids[(tick / 10) as usize % ids.len()], damage, 0).unwrap();
    }
    let mut states: Vec<_> = host.states().collect();
    states.sort_by_key(|(id, _)| *id);
    (host.drain_events().collect(), states)
}

/// Every `stride` ticks, a second run moves to a new host, which has another seed.
fn assert_exact(ticks: u32, stride: u32, damage: f32, start: impl Fn(&mut ScriptHost)) {
    let (mut unbroken, mut moved) = (new_host(1), new_host(1));
    for host in [&mut unbroken, &mut moved] {
        start(host);
        host.drain_events();
    }
    let mut event_count = 0;
    for tick in 0..ticks {
        if tick % stride == 0 {
            let checksum = unbroken.checksum().unwrap();
            assert_eq!(moved.checksum().unwrap(), checksum, "before the load at tick {tick}");
            let saved = save(&mut moved);
            moved = new_host(2);
            moved.load(&saved).unwrap();
            assert_eq!(moved.checksum().unwrap(), checksum, "after the load at tick {tick}");
            let events: Vec<_> = moved.drain_events().collect();
            assert!(matches!(events[0], Event::Reset { .. }));
            let is_restored =
                |event: &&Event| matches!(event, Event::Spawned { restored: true, .. });
            assert_eq!(events[1..].iter().take_while(is_restored).count(), unbroken.len());
        }
        let expected = play(&mut unbroken, damage);
        assert!(!expected.0.iter().any(|event| matches!(event, Event::Fault(_))), "{expected:?}");
        event_count += expected.0.len();
        assert_eq!(play(&mut moved, damage), expected, "at tick {tick}");
    }
    assert!(event_count > 0);
}

fn start_level(host: &mut ScriptHost, path: &str) {
    let frame = host.load_frame(path).unwrap();
    host.start_frame(&frame, [0.0, 0.0]);
}

#[test]
fn crab_continues_exactly() {
    assert_exact(900, 17, 1.3, |host| {
        host.spawn(Spawn::script("scripts/enemies/boss_crab.lua").at([700.0, 300.0])).unwrap();
    });
}

#[test]
fn swarm_continues_exactly_in_own_vms_and_as_a_group() {
    for group in [None, Some("swarm")] {
        assert_exact(400, 13, 30.0, |host| {
            for index in 0..5 {
                let member = Spawn::script("scripts/enemies/kamikaze_swarm.lua")
                    .at([700.0, 200.0 + 30.0 * index as f32]);
                host.spawn(group.into_iter().fold(member, Spawn::group)).unwrap();
            }
        });
    }
}

#[test]
fn every_pattern_continues_exactly_from_every_tick() {
    assert_exact(170, 1, 60.0, |host| start_level(host, "tests/fixtures/save-v1/level.wgf.json"));
}

#[test]
fn reef_continues_exactly() {
    assert_exact(2100, 41, 3.0, |host| start_level(host, "scripts/levels/reef.wgf.json"));
}

#[test]
fn bulwark_continues_exactly() {
    assert_exact(1800, 21, 14.0, |host| start_level(host, "scripts/levels/bulwark.wgf.json"));
}

#[test]
fn warden_resumes_in_each_phase_with_its_health_and_minions() {
    let mut host = new_host(1);
    let warden = host.spawn(Spawn::kind("warden").at([900.0, 300.0])).unwrap();
    let (mut phases, mut since) = (Vec::new(), 0);
    while let Some(info) = host.info(warden).cloned() {
        assert!(host.ticks() < 20_000, "stuck in {phases:?}");
        if phases.last() != info.phase.as_ref() {
            phases.extend(info.phase.clone());
            since = host.ticks();
        }
        if host.ticks() == since + 15 {
            let (states, saved) = (host.states().collect::<Vec<_>>(), save(&mut host));
            assert_eq!(states.len() > 1, info.phase.as_deref() == Some("guards"));
            host = new_host(2);
            host.load(&saved).unwrap();
            let vitals = |(id, state): (EntityId, State)| (id, state.health, state.position);
            assert!(host.states().map(vitals).eq(states.iter().copied().map(vitals)));
            assert_eq!(host.info(warden), Some(&info));
            assert!(host.drain_events().any(|event| matches!(
                event,
                Event::PhaseStarted { name, restarted: true, .. } if Some(&name) == info.phase.as_ref()
            )));
            host.tick(DT);
            assert_eq!(host.len(), states.len());
        }
        let damage = host.state(warden).unwrap().max_health / 40.0;
        let (events, _) = play(&mut host, damage);
        assert!(!events.iter().any(|event| matches!(event, Event::Fault(_))), "{events:?}");
    }
    let names: Vec<&str> = phases.iter().map(|name| &**name).collect();
    assert_eq!(names, ["arrival", "spiral", "volleys", "guards", "siege", "bloom", "collapse"]);
}
