//! Closures that were made while running, in ordinary saves.

use script_host::{EntityId, Error, Result, Save, ScriptHost, Spawn};

use super::{DT, logs, save};
use crate::support::{assert_contains, builder};

const ID: EntityId = EntityId::from_bits(1);

fn saved(source: &str) -> Save {
    let mut host = builder(&[("a.lua", source)]).build().unwrap();
    host.spawn(Spawn::script("a.lua").group("world")).unwrap();
    host.tick(DT);
    save(&mut host)
}

fn loaded(source: &str, save: &Save) -> Result<ScriptHost> {
    let mut host = builder(&[("a.lua", source)]).build().unwrap();
    host.load(save).map(|()| host)
}

/// What the next tick prints.
fn next_line(source: &str, save: &Save) -> String {
    let mut host = loaded(source, save).unwrap();
    host.tick(DT);
    logs(&mut host).concat().replace('\t', " ")
}

const ACCOUNT: &str = "local FEE, total = 1, 0
local function open(balance)
    return function(sum) balance = balance + sum - FEE total = total + sum end,
        function() return balance end
end
function on_spawn(e) e.pay, e.read = open(100) e.other = select(2, open(5)) end
function update(e) e.pay(10) print(e.read(), e.other(), total) end";

#[test]
fn closures_keep_their_own_locals_and_share_the_files() {
    let save = saved(ACCOUNT);
    assert_eq!(next_line(ACCOUNT, &save), "118 5 20");
    let mut host = loaded(ACCOUNT, &save).unwrap();
    assert_eq!(super::save(&mut host), save);
}

#[test]
fn an_unchanged_closure_loads_after_a_patch_that_moves_it() {
    let patched = ACCOUNT
        .replace(
            "local FEE, total = 1, 0",
            "local function new() return function() end end\n\nlocal total, FEE = 0, 3",
        )
        .replace("open(balance)\n", "open(balance)\nlocal a, b = new(), function() return 1 end\n");
    assert_eq!(next_line(&patched, &saved(ACCOUNT)), "116 5 20");
}

#[test]
fn a_changed_closure_gets_its_new_code_if_no_function_has_come_or_gone() {
    let patched = ACCOUNT.replace("return balance end", "return math.abs(-balance) + 0.5 end");
    assert_eq!(next_line(&patched, &saved(ACCOUNT)), "118.5 5.5 20");
}

#[test]
fn a_closure_that_cannot_be_found_is_an_error_with_its_path_and_line() {
    let save = saved(ACCOUNT);
    for patched in [
        ACCOUNT.replace("return balance end", "return -balance end") + " function added() end",
        ACCOUNT.replace("return balance end", "return balance + FEE end"),
    ] {
        let error = loaded(&patched, &save).unwrap_err();
        assert!(matches!(&error, Error::Unsaveable { path, .. } if path == "a#1.other"), "{error}");
        assert_contains(error, "a.lua no longer has the function that was on its line 4");
    }
}

#[test]
fn cycles_classes_iterators_and_controllers_in_closures_survive() {
    let source = "function on_spawn(e)
            local function count(n) return n > 0 and count(n - 1) + 1 or 0 end
            local Shape, machine = class(), radiant.create_controller('radiant:state_machine', 'door', 'shut')
            function Shape:__init(sides) self.sides = sides end
            e.kit = { count, Shape, ('a b c'):gmatch('%a'), function() return machine._sv ~= nil end, Vec2().length }
            e.order = { [e.kit[4]] = 2, [count] = 1, [function() end] = 3 }
        end
        function update(e)
            local count, Shape, letters, has_machine, length = table.unpack(e.kit)
            local order = ''
            for _, place in pairs(e.order) do order = order .. place end
            print(count(3), Shape(4).sides, letters(), has_machine(), length(Vec2(3, 4)), order)
        end";
    assert_eq!(next_line(source, &saved(source)), "3 4 b true 5.0 123");
}

#[test]
fn a_loaded_closure_still_counts_its_instructions() {
    let source = "function on_spawn(e) e.spin = function() while true do end end end function go(e) e.spin() end";
    let mut host = loaded(source, &saved(source)).unwrap();
    assert_contains(host.call(ID, "go", &[]).unwrap_err(), "max_instructions");
}

#[test]
fn a_coroutine_in_a_closure_is_refused_with_the_locals_name() {
    let source =
        "function on_spawn(e) local plan = coroutine.wrap(print) e.go = function() plan() end end";
    let mut host = builder(&[("a.lua", source)]).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    let expected = "a#1.go.(local plan) does not survive a save: it is a coroutine, which only an exact save can hold";
    assert_eq!(host.save().unwrap_err().to_string(), expected);
}
