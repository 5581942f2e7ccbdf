//! What must not depend on the process: its hash seeds, its processor and its locale.

use std::collections::BTreeSet;
use std::process::Command;

use script_host::sim::Sim;
use script_host::{Event, MemoryAssets, ScriptHost, Spawn, mlua};

use crate::support::*;

#[test]
fn a_walk_goes_on_after_its_key_is_cleared_and_another_is_added() {
    let source = "local pending = { crab = 1, eel = 1, shrimp = 1 }
        function on_spawn() fork(function()
            for name in pairs(pending) do pending[name] = nil print(name) wait(0) end
        end) end
        function update() pending.urchin = pending.urchin or pending.eel end";
    // Each VM has a hash seed of its own.
    for _ in 0..20 {
        let (mut sim, _) = enemy(source);
        steps(&mut sim, 6);
        assert_no_faults(&sim);
        assert_eq!(logs(&sim), ["crab", "eel", "shrimp", "urchin"]);
    }
}

#[test]
fn next_sees_keys_added_since_an_abandoned_walk() {
    let (sim, _) = enemy(
        "local t = { a = 1, b = 1, d = 1 }
        for key in pairs(t) do if key == 'b' then break end end
        t.c = 2
        print(next(t, 'b'))",
    );
    assert_eq!(logs(&sim), ["c\t2"]);
}

#[test]
fn an_error_names_the_same_one_of_two_bad_keys() {
    let source =
        r"function on_spawn(e) print(pcall(send, e, 'm', { [true] = 1, ['\255'] = 1 })) end";
    let first = logs(&enemy(source).0).concat();
    assert_contains(&first, "has a key that is");
    (0..20).for_each(|_| assert_eq!(logs(&enemy(source).0).concat(), first));
}

/// What `a.lua` prints as it spawns and is then edited to `edit`, in each of several VMs. mlua makes
/// them, which gives each a hash seed of its own.
fn printed_under_many_seeds(files: &[(&str, &str)], edit: Option<&str>) -> BTreeSet<String> {
    let run = |_| {
        let assets: MemoryAssets = files.iter().copied().collect();
        let builder = ScriptHost::builder().assets(assets.clone()).on_new_vm(|_| Ok(()));
        let mut host = builder.build().unwrap();
        host.spawn(Spawn::script("a.lua")).unwrap();
        if let Some(edit) = edit {
            assets.insert("a.lua", edit);
            host.reload("a.lua").unwrap();
        }
        let messages = host.drain_events().filter_map(|event| match event {
            Event::Log { message, .. } => Some(message),
            Event::Fault(fault) => panic!("{fault}"),
            _ => None,
        });
        messages.collect::<Vec<_>>().join(" ")
    };
    (0..24).map(run).collect()
}

#[test]
fn the_tables_of_a_deep_copy_have_one_order_as_keys() {
    let source = "local names = {}
        for name, part in pairs(radiant.deep_copy { c = {}, a = {}, b = {} }) do names[part] = name end
        for _, name in pairs(names) do print(name) end";
    assert_eq!(printed_under_many_seeds(&[("a.lua", source)], None), ["a b c".into()].into());
}

#[test]
fn a_reload_knows_a_callback_in_two_lists_by_the_older_list() {
    let hooks = "local older = {} local newer = {} return { older = older, newer = newer }";
    let source = |extra, word| {
        format!(
            "local hooks = require 'hooks' {extra}
            do local function both() print('{word}') end
                table.insert(hooks.older, both) table.insert(hooks.newer, both) end
            function on_spawn(e) e.held = hooks.older[1] end
            function on_reload(e) e.held() print(#hooks.older, #hooks.newer) end"
        )
    };
    let first = source("table.insert(hooks.newer, function() end)", "old");
    let files = [("a.lua", &*first), ("hooks.lua", hooks)];
    let printed = printed_under_many_seeds(&files, Some(&source("", "new")));
    assert_eq!(printed, ["new 1\t1".into()].into());
}

#[test]
fn a_checksum_ignores_the_sign_of_a_nan() {
    let checksum = |nan: &str| {
        let source = format!("function on_spawn(e) e.n, e.at = {nan}, Vec2({nan}, 0) end");
        enemy(&source).0.with_host(|host| host.checksum()).unwrap()
    };
    assert_eq!(checksum("0/0"), checksum("-(0/0)"));
    assert_ne!(checksum("0/0"), checksum("0.0"));
}

/// The locale belongs to the whole process, so the test runs itself again in another.
#[test]
fn the_library_ignores_the_locale() {
    const GERMAN: &str = "de_DE.UTF-8";
    if std::env::var_os("IN_OWN_PROCESS").is_none() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "repeatable::the_library_ignores_the_locale"]);
        let output = command.env("IN_OWN_PROCESS", "1").output().unwrap();
        return assert_contains(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    }
    let source = "print(1.5, ('%.1f %g %s'):format(1.5, 1.5, 1.5), table.concat { 1.5 })
        print(tonumber '1.5', tonumber '1,5', string.sub(1.5, 1), math.max('a', 'B'))";
    let has_german =
        mlua::Lua::new().load(format!("os.setlocale '{GERMAN}' ~= nil")).eval::<bool>();
    assert!(has_german.unwrap() || std::env::var_os("CI").is_none(), "{GERMAN} is missing");
    let mut sim = Sim::new(builder(&[("a.lua", source)]).build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    assert_eq!(logs(&sim), ["1.5\t1.5 1.5 1.5\t1.5", "1.5\tnil\t1.5\ta"]);
}

#[test]
fn a_loop_may_look_ahead_and_clear_keys_at_a_linear_cost() {
    let (sim, _) = enemy(
        "local t, last = {}, nil
        for n = 1, 5000 do t[n] = true end
        for key in pairs(t) do
            if next(t, key) == nil then last = key end
            t[key] = nil
        end
        print(last, next(t, 1))",
    );
    assert_eq!(logs(&sim), ["5000\tnil"]);
}

const OBJECT_KEYS: &str = "
    local early, later = {}, function() end
    function on_spawn(e)
        e.set, e.made = {}, { early, later }
        for n = 3, 40 do e.made[n] = n % 2 == 0 and {} or Vec2(n, 0) end
        for n = 40, 1, -1 do e.set[e.made[n]] = n end
        e.made = nil
    end
    function order(e)
        e.set[{}] = 1000
        local order = {}
        for _, n in pairs(e.set) do order[#order + 1] = n end
        return order
    end";

#[test]
fn keys_that_are_objects_come_in_order_of_creation() {
    let plain = builder(&[("a.lua", OBJECT_KEYS)]);
    for builder in [plain.clone(), plain.on_new_vm(|_| Ok(()))] {
        let mut host = builder.build().unwrap();
        let id = host.spawn(script_host::Spawn::script("a.lua")).unwrap();
        let mut expected: Vec<u32> = (1..=40).collect();
        for step in 0..4 {
            expected.push(1000);
            assert_eq!(
                *host.call(id, "order", &[]).unwrap(),
                script_host::serde_json::json!(expected),
                "{step}"
            );
            match step {
                1 => {
                    // A reload makes the file's own objects anew.
                    host.reload("a.lua").unwrap();
                    expected.rotate_left(2);
                }
                _ => host.save().and_then(|save| host.load(&save)).unwrap(),
            }
        }
    }
}

#[test]
fn a_walk_and_its_cost_do_not_depend_on_a_tables_capacity() {
    let source = "function walk(_, spare, change)
        local t, seen = { a = 1, c = 1, d = 1 }, ''
        for n = 1, 64 do t[n <= spare and 'k' .. n or 'a' .. ''] = 1 end
        for n = 1, 64 do t['k' .. n] = nil end
        WALK = function()
            for key in pairs(t) do
                seen = seen .. key
                if key == 'a' and change then t.b, t.d = 1, nil end
            end
            return seen
        end
    end
    function run() return WALK() end";
    let walk = |spare: u32, change: bool| {
        let mut host = builder(&[("a.lua", source)]).profile(true).build().unwrap();
        let id = host.spawn(script_host::Spawn::script("a.lua")).unwrap();
        host.call(id, "walk", &[spare.into(), change.into()]).unwrap();
        let before = host.stats().scripts[0].instructions;
        (
            host.call(id, "run", &[]).unwrap().to_string(),
            host.stats().scripts[0].instructions - before,
        )
    };
    for (change, seen) in [(false, "\"acd\""), (true, "\"abc\"")] {
        assert_eq!(walk(0, change), walk(64, change));
        assert_eq!(walk(0, change).0, seen);
    }
}

#[test]
fn next_takes_a_key_that_a_loop_gave_and_that_is_gone() {
    let (sim, _) = enemy(
        "local t = { a = 1, b = 2 }
        for key in pairs(t) do
            t[key] = nil
            for n = 1, 20 do t['z' .. n] = 1 end
            print((next(t, key)))
            break
        end",
    );
    assert_eq!(logs(&sim), ["b"]);
}
