//! Checkpoints, rollback and digests.

use std::time::Duration;

use script_host::serde_json::json;
use script_host::{Checkpoint, Event, Player, ScriptHost, Spawn};

use crate::rewinder::{Rewinder, outcome};
use crate::support::*;

const DT: f32 = 0.05;

/// A tick, a hit on the oldest enemy that it can hurt, and a drain.
fn step(host: &mut ScriptHost, damage: &f32) -> Vec<String> {
    host.tick(DT);
    let ids: Vec<_> = host.states().map(|(id, _)| id).collect();
    let hit = ids.into_iter().find(|&id| host.hit(id, *damage, 0).is_ok_and(|hit| hit.dealt > 0.0));
    let events = Vec::from_iter(host.drain_events());
    outcome(host, hit, &events)
}

/// Plays two hosts, of which one rolls back after every tick, and gives all that they showed.
fn assert_rollback_changes_nothing(
    start: impl Fn() -> ScriptHost,
    damage: f32,
    ticks: u32,
) -> String {
    let (mut unbroken, mut host, mut rewinder, mut shown) =
        (start(), start(), Rewinder::new(), String::new());
    for tick in 0..ticks {
        // It varies, so that playing steps in the wrong order is other input.
        let (before, damage) = (host.checkpoint().unwrap(), damage * (tick % 3) as f32);
        let lines = step(&mut host, &damage);
        assert_eq!(lines, step(&mut unbroken, &damage), "tick {tick}");
        shown.extend(lines.iter().map(String::as_str));
        rewinder.note(before, damage, lines);
        assert_eq!(rewinder.replay(&mut host, step), None, "tick {tick}");
    }
    shown
}

fn assert_level_rolls_back(level: &str, damage: f32, ticks: u32, last_event: &str) {
    let start = || {
        let mut host = ScriptHost::builder().bounds([-120.0; 2], [920.0, 720.0]).build().unwrap();
        host.set_players([Player::new(0, [100.0, 300.0])]);
        host.start_frame(
            &host.load_frame(&format!("scripts/levels/{level}.wgf.json")).unwrap(),
            [0.0, 0.0],
        );
        host
    };
    assert!(assert_rollback_changes_nothing(start, damage, ticks).contains(last_event));
}

#[test]
fn the_warden_rolls_back_through_every_phase() {
    assert_level_rolls_back("warden", 8.0, 1000, "FrameCleared");
}

#[test]
fn mods_roll_back() {
    assert_level_rolls_back("bulwark", 3.0, 700, "Died");
}

#[test]
fn patterns_and_formations_roll_back() {
    assert_level_rolls_back("reef", 1.0, 600, "Died");
}

fn start(source: &str) -> ScriptHost {
    let builder = builder(&[("a.lua", source)]).kind("a", Spawn::script("a.lua"));
    let mut host = builder.max_instructions(20_000).build().unwrap();
    host.spawn(Spawn::kind("a").health(1e6)).unwrap();
    host
}

#[test]
fn coroutines_closures_timers_faults_and_the_collector_roll_back() {
    let source = "function on_spawn(e, params)
        if params.child then return fork(function() wait(0.05) while math.random(2) == 1 do end despawn(e) end) end
        local kept, count = {}, 0
        local dice = coroutine.wrap(function()
            while true do pcall(function() error(coroutine.yield(math.random(99))) end) end
        end)
        radiant.set_interval('beat', 0.04, function() count = count + 1 print(count, dice()) end)
        fork(function()
            for n = 1, math.huge do
                -- Enough garbage for a collection to be under way at most checkpoints.
                kept[n % 50] = { ('x'):rep(n % 7 * 1000), { n } }
                for key, value in pairs(kept) do count = count + key * #value[1] % 3 end
                if n % 5 == 0 then spawn_enemy('a', n, 0, { child = true }) end
                wait_ticks()
            end
        end)
    end";
    let shown = assert_rollback_changes_nothing(|| start(source), 1.0, 150);
    ["Despawned", "Log"].into_iter().for_each(|part| assert_contains(&shown, part));
    let runaways = source.replace("math.random(2) == 1", "e.id % 2 == 0");
    assert_contains(assert_rollback_changes_nothing(|| start(&runaways), 1.0, 30), "Budget");
}

const COUNTER: &str = "function on_spawn(e) fork(function() for n = 1, 1e9 do e.n = n print(n) wait_ticks() end end) end";

fn count(host: &mut ScriptHost) -> i64 {
    let (id, _) = host.states().next().unwrap();
    host.field(id, "n").unwrap().as_i64().unwrap()
}

#[test]
fn any_checkpoint_of_the_host_will_do_any_number_of_times() {
    let mut host = start(COUNTER);
    let take = |host: &mut ScriptHost| (host.checkpoint().unwrap(), host.digest(), host.len());
    let first = take(&mut host);
    (0..5).for_each(|_| host.tick(DT));
    let (second, save) = (take(&mut host), host.save().unwrap());
    host.clear();
    let cleared = take(&mut host);
    host.load(&save).unwrap();
    let loaded = take(&mut host);
    for (checkpoint, digest, len) in
        [&first, &loaded, &cleared, &second, &first, &second, &cleared, &first]
    {
        host.rollback(checkpoint).unwrap();
        assert_eq!((host.digest(), host.len(), host.ticks()), (*digest, *len, checkpoint.ticks()));
        host.tick(DT);
        host.spawn(Spawn::kind("a")).unwrap();
    }
    host.rollback(&second.0).unwrap();
    host.tick(DT);
    assert_eq!(count(&mut host), 7);
}

#[test]
fn a_rollback_sends_no_event_and_brings_back_ids_and_undrained_events() {
    let mut host = start(COUNTER);
    let checkpoint = host.checkpoint().unwrap();
    let (events, id) = (Vec::from_iter(host.drain_events()), host.spawn(Spawn::kind("a")).unwrap());
    host.rollback(&checkpoint).unwrap();
    assert_eq!((Vec::from_iter(host.drain_events()), host.contains(id)), (events, false));
    assert_eq!(host.spawn(Spawn::kind("a")), Ok(id));
}

#[test]
fn a_checkpoint_outlives_its_host_and_moves_between_threads() {
    fn is_shareable<T: Send + Sync + Clone>(value: T) -> T {
        value
    }
    let checkpoint: Checkpoint = is_shareable(start(COUNTER).checkpoint().unwrap());
    assert_contains(start(COUNTER).rollback(&checkpoint).unwrap_err(), "another host's");
    assert_eq!(std::thread::spawn(move || checkpoint.ticks()).join().unwrap(), 0);
}

#[test]
fn misuse_is_an_error_and_leaves_the_host_whole() {
    let (mut host, mut other) = (start(COUNTER), start(COUNTER));
    let before_reload = host.checkpoint().unwrap();
    host.reload("a.lua").unwrap();
    host.tick(DT);
    let digest = host.digest();
    assert_contains(host.rollback(&other.checkpoint().unwrap()).unwrap_err(), "another host's");
    assert_contains(host.rollback(&before_reload).unwrap_err(), "reloaded");
    assert_contains(host.recording().unwrap_err(), "record(true)");
    assert_eq!(host.digest(), digest);
    host.tick(DT);
    assert_eq!(count(&mut host), 3);

    let mut extended = ScriptHost::builder().on_new_vm(|_| Ok(())).build().unwrap();
    assert_contains(extended.checkpoint().unwrap_err(), "on_new_vm");
}

#[test]
fn a_file_that_cannot_be_reloaded_costs_no_checkpoint() {
    let files = script_host::MemoryAssets::new().with("a.lua", COUNTER);
    let mut host = ScriptHost::builder().assets(files.clone()).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    let (checkpoint, digest) = (host.checkpoint().unwrap(), host.digest());
    files.insert("a.lua", "locl x");
    for path in ["a.lua", "missing.lua", "missing.json", "../a.lua"] {
        assert!(host.reload(path).is_err());
    }
    host.rollback(&checkpoint).unwrap();
    assert_eq!(host.digest(), digest);
}

#[test]
fn after_a_rollback_the_next_delta_replaces_everything() {
    let (mut host, mut replica) = (start(COUNTER), ScriptHost::builder().build_replica().unwrap());
    replica.apply_snapshot(&host.snapshot()).unwrap();
    let checkpoint = host.checkpoint().unwrap();
    host.spawn(Spawn::kind("a")).unwrap();
    replica.apply_delta(&host.take_delta()).unwrap();
    replica.drain_events();
    host.rollback(&checkpoint).unwrap();
    host.tick(DT);
    replica.apply_delta(&host.take_delta()).unwrap();
    assert!(matches!(replica.drain_events().next(), Some(Event::Reset { .. })));
    assert!(replica.states().eq(host.states()));
}

#[test]
fn a_digest_sees_events_dice_and_due_times() {
    let digest = |body: &str| {
        let mut host = start(&format!("function on_spawn(e) {body} end"));
        host.drain_events();
        host.digest()
    };
    let bodies = [
        "",
        "spawn_bullet_circle(0, 0, 132, 1)",
        "spawn_bullet_circle(0, 0, 144, 1)",
        "spawn_bullet(0, 0, 1, 0, 1)",
        "spawn_bullet(0, 0, 1, 0, 1, { n = 1 })",
        "spawn_bullet(0, 0, 1, 0, 1, { n = 2 })",
        "math.random()",
        "fork(wait, 5)",
        "fork(wait, 6)",
        "fork(wait_ticks, 5)",
        "fork(wait_ticks, 6)",
        "radiant.set_timer('t', 5, print)",
        "radiant.set_timer('t', 6, print)",
        "send(e, 'hello')",
        "e.x = 1",
        "print('a')",
    ];
    let digests = std::collections::BTreeSet::from(bodies.map(digest));
    assert_eq!(digests.len(), bodies.len());
    assert_eq!(digest("fork(wait, 5)"), digest("fork(wait, 5)"));
}

#[test]
fn a_digest_ignores_drains_tags_and_what_one_peer_saves_or_sends() {
    let source = "function update(e) print(e.x) e.plan = coroutine.create(print) end";
    let [quiet, busy] = [false, true].map(|is_busy| {
        let mut host = builder(&[("a.lua", source)]).lenient_saves(true).build().unwrap();
        host.spawn(Spawn::script("a.lua").tag(is_busy.into()).params(json!({ "n": 1 }))).unwrap();
        for _ in 0..3 {
            host.tick(DT);
            if is_busy {
                (_, _, _) = (host.save().unwrap(), host.take_delta(), host.checkpoint());
                assert!(
                    host.drain_events()
                        .any(|event| format!("{event:?}").contains("does not survive"))
                );
            }
        }
        host.digest()
    });
    assert_eq!(quiet, busy);
}

#[test]
fn a_timeout_is_counted_though_it_is_rolled_back() {
    let timeouts = |time| {
        let builder = builder(&[("a.lua", "function update() while true do end end")]);
        let mut host = builder.max_instructions(100_000).max_callback_time(time).build().unwrap();
        let (id, checkpoint) =
            (host.spawn(Spawn::script("a.lua")).unwrap(), host.checkpoint().unwrap());
        host.tick(DT);
        assert!(host.is_suspended(id));
        host.rollback(&checkpoint).unwrap();
        host.timeouts()
    };
    assert_eq!([Duration::ZERO, Duration::MAX].map(timeouts), [1, 0]);
}
