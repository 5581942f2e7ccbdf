//! Exact saves.

mod forger;
mod forgery;
mod patches;
mod refusals;
mod stage_forgery;

use script_host::serde_json::json;
use script_host::{
    Event, HostBuilder, ParamType, Player, Replay, Save, ScriptHost, Signature, Spawn,
};

use crate::rewinder::outcome;
use crate::seeded::dice;
use crate::support::*;

const DT: f32 = 0.05;

/// Takes a host's place with one that is loaded from its exact save, and gives that save.
#[track_caller]
fn resume(host: &mut ScriptHost, builder: &HostBuilder) -> Save {
    let save = Save::from_bytes(&host.save_exact().unwrap().to_bytes()).unwrap();
    *host = builder.clone().build().unwrap();
    host.load(&save).unwrap();
    for event in host.drain_events() {
        assert!(
            matches!(event, Event::Reset { .. } | Event::Spawned { restored: true, .. }),
            "{event:?}"
        );
    }
    save
}

/// A tick, a hit on the oldest enemy that it can hurt, and a drain.
fn step(host: &mut ScriptHost, damage: f32) -> Vec<String> {
    host.tick(DT);
    let ids: Vec<_> = host.states().map(|(id, _)| id).collect();
    let hit = ids.into_iter().find(|&id| host.hit(id, damage, 0).is_ok_and(|hit| hit.dealt > 0.0));
    let events = Vec::from_iter(host.drain_events());
    outcome(host, hit, &events)
}

/// Plays two hosts, of which one is saved and loaded before every tick, and gives all that they showed.
#[track_caller]
fn assert_saves_change_nothing(
    builder: &HostBuilder,
    start: impl Fn(&mut ScriptHost),
    damage: f32,
    ticks: u32,
) -> String {
    let [mut unbroken, mut host] = [(); 2].map(|()| {
        let mut host = builder.clone().build().unwrap();
        host.set_players([Player::new(0, [100.0, 300.0])]);
        start(&mut host);
        host
    });
    host.drain_events();
    let mut shown = String::from_iter(unbroken.drain_events().map(|event| format!("{event:?}")));
    for tick in 0..ticks {
        resume(&mut host, builder);
        let lines = step(&mut unbroken, damage);
        assert_eq!(step(&mut host, damage), lines, "tick {tick}");
        shown.extend(lines);
    }
    shown
}

fn scripts() -> HostBuilder {
    let files = lua_files("exact");
    let files = Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text)));
    builder(&files)
        .max_instructions(100_000)
        .action(Signature::new("dig").param("depth", ParamType::Number))
}

/// The names of a script's cases.
fn cases(script: &str) -> Vec<String> {
    let mut host = scripts().build().unwrap();
    let id = host.spawn(Spawn::script(script)).unwrap();
    script_host::serde_json::from_value((*host.field(id, "cases").unwrap()).clone()).unwrap()
}

fn spawn(host: &mut ScriptHost, script: &str, case: &str) {
    let spawn = Spawn::script(script).params(json!({ "case": case }));
    host.spawn(if script == "objects.lua" { spawn.group("world") } else { spawn }).unwrap();
}

fn assert_cases_go_on(builder: &HostBuilder, skipped: &str) {
    for script in ["frames.lua", "objects.lua"] {
        for case in cases(script).iter().filter(|case| *case != skipped) {
            println!("{case}");
            let shown =
                assert_saves_change_nothing(builder, |host| spawn(host, script, case), 0.0, 40);
            assert_contains(&shown, "\"done\"");
            let must_fail = ["tracebacks", "subscriptions", "killed_coroutine"].contains(&&**case);
            assert_eq!(shown.matches("Fault(").count(), usize::from(must_fail), "{shown}");
        }
    }
}

#[test]
fn every_sort_of_frame_and_value_goes_on() {
    assert_cases_go_on(&scripts(), "");
}

#[test]
fn they_go_on_without_a_budget() {
    assert_cases_go_on(&scripts().max_instructions(0), "killed_coroutine");
}

fn with_toolbox(builder: HostBuilder) -> HostBuilder {
    builder.on_new_vm(|lua| {
        let source = "local double, calls = ..., 0
            toolbox = { notes = {}, double = double, count = function() calls = calls + 1 return calls end }
            function toolbox.adder(n) return function(m) return n + m end end
            function toolbox.rest() wait(1) end";
        lua.load(source).call(lua.create_function(|_, number: i64| Ok(number * 2))?)
    })
}

#[test]
fn they_go_on_beside_the_games_own_lua() {
    assert_cases_go_on(&with_toolbox(scripts()), "");
}

#[test]
fn a_save_made_with_a_budget_goes_on_without_one() {
    let [mut host, mut unbroken] = [(); 2].map(|()| scripts().build().unwrap());
    for host in [&mut host, &mut unbroken] {
        cases("frames.lua").iter().for_each(|case| spawn(host, "frames.lua", case));
        host.drain_events();
    }
    for tick in 0..40 {
        resume(&mut host, &scripts().max_instructions(tick % 2 * 100_000));
        assert_eq!(step(&mut host, 0.0), step(&mut unbroken, 0.0));
    }
}

fn assert_level_goes_on(level: &str, damage: f32, ticks: u32, last_event: &str) {
    let start = |host: &mut ScriptHost| {
        let frame = host.load_frame(&format!("scripts/levels/{level}.wgf.json")).unwrap();
        host.start_frame(&frame, [0.0, 0.0]);
    };
    let builder = ScriptHost::builder().bounds([-120.0; 2], [920.0, 720.0]);
    assert!(assert_saves_change_nothing(&builder, start, damage, ticks).contains(last_event));
}

#[test]
fn the_warden_goes_on_through_every_phase() {
    assert_level_goes_on("warden", 8.0, 1000, "FrameCleared");
}

#[test]
fn mods_go_on() {
    assert_level_goes_on("bulwark", 3.0, 700, "Died");
}

#[test]
fn patterns_and_formations_go_on() {
    assert_level_goes_on("reef", 1.0, 600, "Died");
}

#[test]
fn a_loaded_host_saves_the_same_bytes() {
    let mut host = scripts().build().unwrap();
    cases("frames.lua").iter().for_each(|case| spawn(&mut host, "frames.lua", case));
    for _ in 0..20 {
        host.tick(DT);
        assert_eq!(resume(&mut host, &scripts()), resume(&mut host, &scripts()));
    }
}

#[test]
fn quotas_and_budgets_are_not_renewed_between_ticks() {
    let source = "function on_hit() print('hit') end function spin() for _ = 1, 3000 do end end";
    let builder = builder(&[("a.lua", source)]).max_outputs(3).max_tick_instructions(8000);
    for (function, refusal) in [("on_hit", "max_outputs"), ("spin", "max_tick_instructions")] {
        let mut host = builder.clone().build().unwrap();
        let id = host.spawn(Spawn::script("a.lua")).unwrap();
        let mut call = || (resume(&mut host, &builder), host.call(id, function, &[])).1;
        let refused = (0..6).find_map(|_| call().err());
        assert_contains(refused.unwrap(), refusal);
    }
}

#[test]
fn many_tasks_and_deep_stacks_go_on() {
    let source = "local function dive(depth) return depth > 0 and dive(depth - 1) + 1 or wait_ticks(2) or 0 end
        function on_spawn() for n = 1, 500 do fork(function() print(dive(n % 500 == 0 and 3000 or 1)) end) end end";
    let builder = builder(&[("a.lua", source)]).max_tasks(500).max_memory(8 << 20);
    let start = |host: &mut ScriptHost| _ = host.spawn(Spawn::script("a.lua")).unwrap();
    assert_contains(assert_saves_change_nothing(&builder, start, 0.0, 2), "\"3000\"");
}

#[test]
fn a_peer_that_joins_from_a_save_rolls_back_and_is_replicated() {
    let builder = ScriptHost::builder();
    let mut host = builder.clone().build().unwrap();
    host.spawn(Spawn::kind("medusa")).unwrap();
    (0..90).for_each(|_| drop(step(&mut host, 1.0)));

    let (mut joiner, mut replica) =
        (builder.clone().build().unwrap(), builder.build_replica().unwrap());
    replica.apply_snapshot(&joiner.snapshot()).unwrap();
    joiner.load(&host.save_exact().unwrap()).unwrap();
    joiner.drain_events();
    replica.apply_delta(&joiner.take_delta()).unwrap();
    assert!(!replica.bullets().is_empty() && replica.states().eq(host.states()));

    let checkpoint = joiner.checkpoint().unwrap();
    (0..30).for_each(|_| drop(step(&mut joiner, 50.0)));
    joiner.rollback(&checkpoint).unwrap();
    (0..60).for_each(|_| assert_eq!(step(&mut joiner, 9.0), step(&mut host, 9.0)));
}

#[test]
fn a_replay_seeks_to_a_bookmark_in_either_direction() {
    let mut host = ScriptHost::builder().record(true).build().unwrap();
    host.spawn(Spawn::kind("warden")).unwrap();
    let digests = Vec::from_iter((0..200).map(|_| (step(&mut host, 4.0), host.digest()).1));
    let mut replay = ScriptHost::builder().build_replay(&host.recording().unwrap()).unwrap();
    let mut mark_after = |ticks| {
        (0..ticks).for_each(|_| assert!(replay.step()));
        replay.bookmark().unwrap()
    };
    let (early, late) = (mark_after(50), mark_after(100));
    let is_reset =
        |replay: &mut Replay| matches!(replay.drain_events().next(), Some(Event::Reset { .. }));
    for (bookmark, tick) in [(&early, 50), (&late, 150), (&early, 50)] {
        replay.seek(bookmark).unwrap();
        assert!(is_reset(&mut replay));
        assert_eq!((bookmark.ticks(), replay.host().digest()), (tick, digests[tick as usize - 1]));
        replay.step();
    }
    while replay.step() {}
    assert_eq!((replay.difference(), replay.host().digest()), (None, host.digest()));
}

#[test]
fn a_task_that_joins_another_entitys_wakes_in_the_same_tick() {
    let source = "local first function on_spawn(e)
        if e.id == 1 then first = fork(wait_ticks, 3) return end
        fork(function() if e.id == 2 then wait_ticks(2) end first:join() print('joined') end) end";
    let start = |host: &mut ScriptHost| {
        (0..3).for_each(|_| _ = host.spawn(Spawn::script("a.lua").group("g")).unwrap())
    };
    let shown = assert_saves_change_nothing(&builder(&[("a.lua", source)]), start, 0.0, 3);
    assert_eq!(shown.matches("message: \"joined").count(), 2, "{shown}");
}

#[test]
fn a_local_that_a_goto_leaves_is_closed_even_if_it_skips_another() {
    let source = "phase('p', function()
        local set
        do
            do local x, _ <close> = 1, setmetatable({}, { __close = function() print('closed') end })
               set = function(value) x = value end goto out end
            local skipped, too, three
            ::out:: ::also::
        end
        print('after')
        local list = { set(0x41414141), wait_ticks(), 3 }
        print(list[3])
    end)";
    let start = |host: &mut ScriptHost| _ = host.spawn(Spawn::script("a.lua")).unwrap();
    for builder in
        [builder(&[("a.lua", source)]), builder(&[("a.lua", source)]).max_instructions(0)]
    {
        let shown = assert_saves_change_nothing(&builder, start, 0.0, 2);
        let places =
            ["closed", "after", "3"].map(|line| shown.find(&format!("message: {line:?}")).unwrap());
        assert!(places.is_sorted(), "{shown}");
    }
}

#[test]
fn the_games_tables_keep_their_keys_that_are_objects() {
    let source = "function on_spawn() ON[RED] = nil end
        function update() local n = 0 for _ in pairs(SET) do n = n + 1 end print(ON[RED], n) end";
    let hook = "RED = {} ON, SET = { [RED] = true }, { [{}] = true }";
    let builder = builder(&[("a.lua", source)]).on_new_vm(move |lua| lua.load(hook).exec());
    let start = |host: &mut ScriptHost| _ = host.spawn(Spawn::script("a.lua")).unwrap();
    assert_contains(assert_saves_change_nothing(&builder, start, 0.0, 3), "nil\\t1");
}

#[test]
fn an_entity_that_has_stopped_keeps_a_negative_zero() {
    let source = "function on_spawn(e) e.vx = 1 e.vx, e.y = 0, -0.0 end";
    let start = |host: &mut ScriptHost| _ = host.spawn(Spawn::script("a.lua")).unwrap();
    assert_contains(
        assert_saves_change_nothing(&builder(&[("a.lua", source)]), start, 0.0, 2),
        "-0.0",
    );
}

#[test]
fn a_reload_visits_empty_groups_in_the_same_order_after_a_load() {
    let source = "local shared = require('shared')
        print(shared.name)
        function on_spawn(_, params) shared.name = params.name end";
    let builder = builder(&[("a.lua", source), ("scripts/shared.lua", "return {}")]);
    for is_resumed in [false, true] {
        let mut host = builder.clone().build().unwrap();
        for name in ["world", "pack"] {
            let id = host.spawn(Spawn::script("a.lua").group(name).param("name", name)).unwrap();
            host.despawn(id).unwrap();
        }
        is_resumed.then(|| resume(&mut host, &builder));
        host.drain_events();
        host.reload("a.lua").unwrap();
        let logs = host.drain_events().filter_map(|event| match event {
            Event::Log { message, .. } => Some(message),
            _ => None,
        });
        assert_eq!(Vec::from_iter(logs), ["pack", "world"]);
    }
}

#[test]
fn a_payloads_cost_does_not_depend_on_the_instances_that_are_garbage() {
    let source = "function litter() for _ = 1, 200 do radiant.create_controller('m:c'):destroy() end end
        function spend(e) e.rounds = 0 while true do game.bullets.kind { data = { _a = 1 } } e.rounds = e.rounds + 1 end end";
    let builder = builder(&[
        ("a.lua", source),
        ("scripts/mods/m/manifest.json", r#"{ "controllers": { "c": "file(c.lua)" } }"#),
        ("scripts/mods/m/c.lua", "local C = class() function C:destroy() end return C"),
    ])
    .max_instructions(30_000);
    let [plain, resumed] = [false, true].map(|is_resumed| {
        let mut host = builder.clone().build().unwrap();
        let id = host.spawn(Spawn::script("a.lua").group("world")).unwrap();
        host.call(id, "litter", &[]).unwrap();
        is_resumed.then(|| resume(&mut host, &builder));
        host.call(id, "spend", &[]).unwrap_err();
        host.field(id, "rounds").unwrap().as_u64().unwrap()
    });
    assert!(plain > 10);
    assert_eq!(plain, resumed);
}
