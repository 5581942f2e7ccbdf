//! A stage goes on from its step after a load, a patch or a reload.

use script_host::{Json, MemoryAssets};

use super::scripts::{KINDS, PATH, kill_all};
use super::*;
use crate::support::assert_contains;

const STAGE: &str = "local function wave(kind)
    local enemy = spawn_enemy(kind, math.random(800), 0)
    print(enemy.x)
    game:wait_for_clear(enemy)
end
function stage()
    print('start')
    local rain = fork(function() while true do wait(1.5) print('rain') end end)
    local bell = fork(function() wait(0.75) print('bell') RANG = true end)
    for round = 1, 3 do
        wave('fairy')
        wait(0.5)
        print('round', round)
    end
    bell:join()
    rain:cancel()
    if not game:wait_for_clear(game:start_frame('scouts.wgf.json'), 0.25) then
        wait(1)
        print('slow', RANG)
    end
    wait(2)
    print('last')
end";
const TICKS: u32 = 40;

fn started(source: &str) -> (ScriptHost, MemoryAssets, HostBuilder) {
    let files = MemoryAssets::from_iter(KINDS).with(PATH, source);
    let builder = ScriptHost::builder().assets(files.clone());
    let mut host = builder.clone().build().unwrap();
    host.start_stage(PATH, Json::NULL).unwrap();
    (host, files, builder)
}

/// Each line with its tick. `disturb` comes before each tick.
fn play(
    source: &str,
    mut disturb: impl FnMut(&mut ScriptHost, &MemoryAssets, &HostBuilder, u32),
) -> Vec<(u32, String)> {
    let ((mut host, files, builder), mut all) = (started(source), Vec::new());
    for tick in 0..TICKS {
        all.extend(lines(&mut host).into_iter().map(|line| (tick, line)));
        disturb(&mut host, &files, &builder, tick);
        (tick % 3 == 2).then(|| kill_all(&mut host));
        host.tick(DT);
    }
    all
}

#[test]
fn no_step_plays_twice_whenever_it_is_loaded_patched_or_reloaded() {
    let expected = play(STAGE, |_, _, _, _| {});
    assert_eq!(expected.last().unwrap().1, "ended true");
    assert!(expected.iter().any(|(_, line)| line == "slow true"));
    let moved = |tick| {
        "-- a note\n".repeat(tick as usize + 1) + &STAGE.replace("    wait(2)", "\n\twait(2)")
    };
    for moment in (0..TICKS).map(Some).chain([None]) {
        for way in ["load", "patch", "exact patch", "reload"] {
            let mut shown = play(STAGE, |host, files, builder, tick| {
                if moment.is_some_and(|moment| moment != tick) {
                    return;
                }
                (way != "load").then(|| files.insert(PATH, moved(tick)));
                match way {
                    "reload" => host.reload(PATH).unwrap(),
                    _ => *host = reloaded(host, builder, way == "exact patch"),
                }
            });
            shown.retain(|(_, line)| {
                !line.ends_with("the stages that use it run again up to their steps")
            });
            assert_eq!(shown, expected, "{way} at {moment:?}");
        }
    }
}

#[test]
fn an_edit_applies_from_the_current_step_on() {
    let source =
        "function stage()\nprint('a')\nfor n = 1, 2 do\nwait(1)\nprint(n)\nend\nprint('b')\nend";
    for (old, new, expected) in [
        ("print('a')", "print('a')\nprint('new')\nwait(9)", "8 2,8 b"),
        ("print('a')", "print('A')", "8 2,8 b"),
        ("print('a')\n", "", "8 2,8 b"),
        ("print('b')", "print('B')\nprint('new')", "8 2,8 B,8 new"),
        ("wait(1)", "wait(2)", "12 2,12 b"),
        ("print(n)", "print(n)\nwait(0.5)\nprint('in')", "8 2,10 in,10 b"),
        ("1, 2", "1, 3", "8 2,12 3,12 b"),
        ("1, 2", "1, 1", "6 b,6 ended true"),
        ("print('b')", "print('b') end\nfunction unused()", "8 2,8 b"),
        ("wait(1)\n", "", "6 2,6 b,6 ended true"),
    ] {
        let shown = play(source, |host, files, _, tick| {
            if tick == 5 {
                files.insert(PATH, source.replace(old, new));
                host.reload(PATH).unwrap();
            }
        });
        let shown = Vec::from_iter(shown.iter().map(|(tick, line)| format!("{tick} {line}")));
        // Where its step has gone, a warning comes last.
        assert_eq!(shown[..shown.len() - 1].join(","), format!("0 a,4 1,{expected}"), "{new}");
    }
}

#[test]
fn a_reload_mends_a_fault_and_a_broken_edit_loses_nothing() {
    let source = "function stage()\nprint('a')\nwait(0.25)\nprint('b')\noops()\nprint('c')\nend";
    let (mut host, files, builder) = started(source);
    ticks(&mut host, 2);
    assert_contains(lines(&mut host).concat(), "abfault a.stage.lua:5");
    let mut host = reloaded(&mut host, &builder, false);
    let mut edit = |old, new| {
        files.insert(PATH, source.replace(old, new));
        (host.reload(PATH).is_ok(), lines(&mut host).join(","))
    };
    assert!(!edit("oops()", "oops(").0);
    assert_contains(edit("print('a')", "early()").1, "fault a.stage.lua:2");
    assert_contains(
        edit("function stage", "function stag").1,
        "it must define the global function",
    );
    assert_eq!(edit("oops()", "print('mended')"), (true, "mended,c,ended true".into()));
}

#[test]
fn a_long_stage_catches_up_on_more_than_one_calls_budget() {
    let source = "function stage() for _ = 1, 2000 do wait_ticks() end print('done') end";
    let mut host = ScriptHost::builder()
        .assets(MemoryAssets::new().with(PATH, source))
        .max_instructions(2000)
        .build()
        .unwrap();
    host.start_stage(PATH, Json::NULL).unwrap();
    ticks(&mut host, 1999);
    host.reload(PATH).unwrap();
    assert_eq!(lines(&mut host), [""; 0]);
    ticks(&mut host, 1);
    assert_eq!(lines(&mut host), ["done", "ended true"]);
}

/// What `source` prints if it is edited before this tick.
fn edited(source: &str, moment: u32, edit: impl Fn(&MemoryAssets) -> &'static str) -> String {
    let shown = play(source, |host, files, _, tick| {
        (tick == moment).then(|| host.reload(edit(files)).unwrap());
    });
    Vec::from_iter(shown.into_iter().map(|(_, line)| line)).join(",")
}

#[test]
fn tasks_catch_up_in_the_order_in_which_they_ran() {
    let source = "function stage()
    local calm = true
    fork(function() while calm do print(math.random(99)) wait(0.5) end print('boss') wait(9) end)
    wait(0.75)
    local drawn = math.random(1000)
    calm = false
    for _ = 1, 100 do wait(0.02) end
    print(drawn)
end";
    let expected = edited(source, TICKS, |_| PATH);
    (0..12).for_each(|moment| assert_eq!(edited(source, moment, |_| PATH), expected, "{moment}"));
}

#[test]
fn a_step_is_found_when_its_callers_change() {
    const FIRST: &str = "print('a')\nwait(1)\n";
    const SECOND: &str = "print('b')\nwait(2)\nprint('c')\n";
    let source = format!("function stage()\n{FIRST}{SECOND}end");
    for moment in [2, 6] {
        for new in [
            format!("function first()\n{FIRST}end\nfunction stage()\nfirst()\n{SECOND}end"),
            format!("function second()\n{SECOND}end\nfunction stage()\n{FIRST}second()\nend"),
        ] {
            let shown = edited(&source, moment, |files| (files.insert(PATH, &*new), PATH).1);
            assert_eq!(shown, "a,b,c,ended true", "{new}");
        }
        let add_mod = |files: &MemoryAssets| {
            files.insert(
                "scripts/mods/m/p.lua",
                "local base = stage\nfunction stage()\nprint('early')\nbase()\nprint('late')\nend",
            );
            files.insert(
                "scripts/mods/m/manifest.json",
                r#"{ "patches": { "a.stage.lua": "file(p.lua)" } }"#,
            );
            "scripts/mods/m/manifest.json"
        };
        assert_eq!(edited(&source, moment, add_mod), "a,b,c,late,ended true");
        let loaded = play(&source, |host, files, builder, tick| {
            (tick == moment).then(|| (add_mod(files), *host = reloaded(host, builder, false)));
        });
        assert_eq!(
            Vec::from_iter(loaded.into_iter().map(|(_, line)| line)).join(","),
            "a,b,c,late,ended true"
        );
    }
}

#[test]
fn what_failed_is_tried_again_and_what_did_not_is_not() {
    for (source, old, new, expected) in [
        (
            "function stage()\ngame:wait_for_clear(spawn_enemy('fary', 0, 0))\nend",
            "fary",
            "fairy",
            "+fairy#1,died #1,ended true",
        ),
        (
            "function stage()\nfork(function()\nprint('once')\noops()\nend)\nprint('on')\nend",
            "oops()",
            "",
            "on,ended true",
        ),
        (
            "spawn_enemy('fairy', 0, 0)\nfunction stage()\noops()\nend",
            "oops()",
            "",
            "+fairy#1,ended true,died #1",
        ),
    ] {
        let shown =
            edited(source, 1, |files| (files.insert(PATH, source.replace(old, new)), PATH).1);
        assert!(shown.ends_with(&format!("),{expected}")), "{shown}");
    }
}

#[test]
fn a_step_whose_error_was_caught_is_past_like_any_other() {
    let source = "function stage()
    for round = 1, 3 do
        print(round)
        wait(0.5)
        pcall(game.start_frame, game, 'missing.json')
    end
end";
    for moment in 0..6 {
        assert_eq!(edited(source, moment, |_| PATH), "1,2,3,ended true", "{moment}");
    }
}

#[test]
fn mending_a_spawn_repeats_nothing_though_a_step_is_added_before_it() {
    let source = "function stage()
    print('once')
    wait(0.25)
    local first = spawn_enemy('fary', 0, 0)
    local second = spawn_enemy('fary', 0, 0)
    print(first.id, second.id)
end";
    let mended = source.replace("fary", "fairy").replace("stage()", "stage()\nprint('new')");
    let shown = edited(source, 2, |files| (files.insert(PATH, &*mended), PATH).1);
    assert!(shown.ends_with("),1 2,ended true,+fairy#1,+fairy#2,died #1,died #2"), "{shown}");
}

#[test]
fn a_wait_that_a_reload_finds_over_does_not_shorten_the_next() {
    let source = "function stage() game:wait_for_clear(spawn_enemy('fairy', 0, 0)) wait(1) end";
    let (mut host, ..) = started(source);
    ticks(&mut host, 20);
    kill_all(&mut host);
    host.reload(PATH).unwrap();
    ticks(&mut host, 3);
    assert_eq!(lines(&mut host), ["+fairy#1", "died #1"]);
    ticks(&mut host, 1);
    assert_eq!(lines(&mut host), ["ended true"]);
}

#[test]
fn a_step_is_found_when_its_lines_are_laid_out_anew() {
    let layouts = [
        "game:wait_for_clear(spawn_enemy('fairy', 0, 0))",
        "game:wait_for_clear(\nspawn_enemy('fairy', 0, 0)\n)",
        "local fairy = spawn_enemy('fairy', 0, 0)\ngame:wait_for_clear(fairy)",
        "for x = 1, 1 do\ngame:wait_for_clear(spawn_enemy('fairy', x, 0))\nend -- of the wave",
    ];
    let layouts = layouts.map(|wave| format!("function stage()\n{wave}\nprint('on')\nend"));
    for (old, new) in layouts.iter().flat_map(|old| layouts.iter().map(move |new| (old, new))) {
        let shown = edited(old, 1, |files| (files.insert(PATH, new), PATH).1);
        assert_eq!(shown, "+fairy#1,died #1,on,ended true", "{old}\n{new}");
    }
}
