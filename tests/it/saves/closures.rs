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
fn a_changed_closure_gets_its_new_code() {
    let patched = ACCOUNT.replace("return balance end", "return math.abs(-balance) + 0.5 end");
    assert_eq!(next_line(&patched, &saved(ACCOUNT)), "118.5 5.5 20");
    let patched = format!("function added() return function() end end {patched}");
    assert_eq!(next_line(&patched, &saved(ACCOUNT)), "118.5 5.5 20");
}

#[test]
fn a_patch_never_hands_a_closure_the_code_of_another() {
    let says = |text: &str| format!("function() return '{text}' end");
    let factory = |name: &str, text| format!("local function {name}() return {} end ", says(text));
    let named = |parts: [(&str, &'static str); 2]| {
        String::from_iter(parts.map(|(name, text)| factory(name, text)))
            + "function make() return a(), b() end"
    };
    let listed =
        |first, second| format!("function make() return {}, {} end", says(first), says(second));
    let labelled =
        |name: &str, text| format!("add('{name}', {{}}, function() return {} end) ", says(text));
    let in_phases = |parts: &[(&str, &'static str)]| {
        let calls = String::from_iter(parts.iter().map(|&(name, text)| labelled(name, text)));
        format!(
            "local all = {{}} local function add(name, _, f) all[name] = f end {calls} function make() return all.a(), all.b() end"
        )
    };
    for (before, after, expected) in [
        (named([("a", "x"), ("b", "y")]), named([("b", "y"), ("a", "new")]), "new y"),
        (named([("a", "x"), ("b", "x")]), named([("a", "new"), ("b", "x")]), "new x"),
        (named([("a", "x"), ("b", "x")]), named([("a", "x"), ("b", "new")]), "x new"),
        (listed("x", "x"), listed("new", "x"), "new x"),
        (listed("x", "y"), listed("y", "new"), "new y"),
        (listed("x", "y"), named([("b", "x"), ("a", "y")]), "x y"),
        (
            in_phases(&[("a", "x"), ("b", "y")]),
            in_phases(&[("c", "z"), ("b", "b"), ("a", "a")]),
            "a b",
        ),
    ] {
        let rest = " function on_spawn(e) e.a, e.b = make() end function update(e) print(e.a(), e.b()) end";
        assert_eq!(
            next_line(&(after.clone() + rest), &saved(&(before + rest))),
            expected,
            "{after}"
        );
    }
}

#[test]
fn a_closure_that_cannot_be_found_is_an_error_with_its_path_and_cause() {
    let save = saved(ACCOUNT);
    for (new, cause) in [
        (
            "return -balance end, function() end",
            "a.lua no longer has the function that was on its line 4",
        ),
        ("return balance + FEE end", "at a.lua:4 now captures the local \"FEE\""),
    ] {
        let error = loaded(&ACCOUNT.replace("return balance end", new), &save).unwrap_err();
        assert!(matches!(&error, Error::Unsaveable { path, .. } if path == "a#1.other"), "{error}");
        assert_contains(error, cause);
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
