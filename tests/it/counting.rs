//! The checks that are added to compiled Lua change no result or error, and charge only for what ran.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use script_host::mlua::{self, HookTriggers, Lua, VmState};
use script_host::{Error, FaultKind, Spawn};

use crate::support::*;

/// What the host charges for making a call and for reading a number as its result.
const OVERHEAD: u64 = 11;

/// The result or the error's line and text, and a number of instructions.
type Run = (Result<i64, (u32, String)>, u64);

/// Calls the script's `run`, and gives what it was charged.
fn counted(source: &str) -> Run {
    let mut host = builder(&[("case.lua", source)]).profile(true).build().unwrap();
    let id = host.spawn(Spawn::script("case.lua")).unwrap();
    let before = host.stats().scripts[0].instructions;
    let result = host.call(id, "run", &[]).map(|result| result.as_i64().unwrap());
    let result = result.map_err(|error| match error {
        Error::Script(fault) => {
            (fault.line.unwrap(), fault.message.split(';').next().unwrap().into())
        }
        other => panic!("{other}"),
    });
    let charged = host.stats().scripts[0].instructions - before + u64::from(result.is_err());
    (result, charged - OVERHEAD)
}

/// The same in stock Lua, with the instructions that a hook sees.
fn uncounted(source: &str) -> Run {
    let (lua, count) = (Lua::new(), Arc::new(AtomicU64::new(0)));
    lua.load(source).set_name("@case.lua").exec().unwrap();
    let counter = Arc::clone(&count);
    let hook = move |_: &Lua, _: &mlua::debug::Debug| {
        counter.fetch_add(1, Relaxed);
        Ok(VmState::Continue)
    };
    lua.set_hook(HookTriggers::new().every_nth_instruction(1), hook).unwrap();
    let result = lua.globals().get::<mlua::Function>("run").unwrap().call(()).map_err(|error| {
        let text = error.to_string();
        let placed = text.lines().next().unwrap().split_once("case.lua:").unwrap().1;
        let (line, message) = placed.split_once(": ").unwrap();
        (line.parse().unwrap(), message.into())
    });
    (result, count.load(Relaxed))
}

#[track_caller]
fn assert_agree(source: &str) {
    let ((ours, charged), (theirs, ran)) = (counted(source), uncounted(source));
    assert_eq!(ours, theirs, "{source}");
    assert!(charged <= ran, "charged {charged} for {ran}\n{source}");
    assert!(ran <= 13 * charged + 100, "charged only {charged} for {ran}\n{source}");
}

/// Fills each `$` in one of the forms with a part.
fn forms(forms: &'static [&str], part: BoxedStrategy<String>) -> impl Strategy<Value = String> {
    (select(forms), [part.clone(), part.clone(), part]).prop_map(|(form, parts)| {
        parts.iter().fold(form.to_owned(), |text, part| text.replacen('$', part, 1))
    })
}

fn expression() -> BoxedStrategy<String> {
    const LEAVES: &[&str] =
        &["a", "b", "up", "1", "7", "1000003", "t.x", "t[1]", "math.maxinteger", "#t"];
    const FORMS: &[&str] = &[
        "($ + $)",
        "($ * $)",
        "($ % 5)",
        "($ // 3)",
        "($ ~ $)",
        "($ < $ and $ or 2)",
        "(($ == $) and 1 or 0)",
        "add($, $)",
        "first($, $, $)",
        "#{ all($, $) }",
        "({ $, $, x = $ }).x",
        "(function() return $ end)()",
        "tail($)",
        "(magic + $)",
        "(({ [true] = 1, [false] = 2 })[$ >= $])",
    ];
    let leaf = select(LEAVES).prop_map(String::from);
    leaf.prop_recursive(3, 8, 3, |inner| forms(FORMS, inner)).boxed()
}

fn statements() -> BoxedStrategy<String> {
    const SIMPLE: &[&str] = &[
        "a = $",
        "b = b + $",
        "up = $",
        "t.x = $",
        "a, b = $, $",
        "local c = $ a = a + c",
        "global = $",
        "for i = 1, $ % 11 do a = a + i end",
        "for i = 9, $ % 11, -1 do t.x = i end",
        "for _ = 1, $ % 7 do end",
        "for i = 0.5, $ % 6 do b = b + 1 t[2] = i end",
        "if $ % 13 == 0 then return a end",
        "t.flag = a < b and $ + $ + $ + a + b + a + b + a + b + a + b + a + b < 3",
    ];
    const FAILING: &[&str] = &[
        "a = t.missing.x",
        "for i = 1, 9 do a = a + t[i] end",
        "b = wait_for_nothing()",
        "a = math.missing + 1",
        "local nothing for i = 1, 3 do a = nothing + i end",
        "for i = 1, 9 do a = 7 // (i - 6) end",
        "a = string + 1",
        "for i = 1, 9 do a = i.x end",
        "for i = 1, t do end",
        "math()",
        "a = {} < 1",
    ];
    const BLOCKS: &[&str] = &[
        "$\n$",
        "$\n$\n$",
        "if a % 2 == 0 then\n$\nelse\n$\nend",
        "if a < b or b % 3 == 1 then\n$\nend",
        "if a % 3 == 0 then $ elseif a % 3 == 1 then $ else $ end",
        "for i = 1, b % 4 do\n$\nend",
        "for i = 1, 3 do $\nif a % 5 == i then break end\n$ end",
        "for i in upto, 3, 0 do a = a + i\n$\nend",
        "do local n = 0 while n < 3 and a % 7 ~= 0 do n = n + 1\n$\nend end",
        "do local n = 0 repeat n = n + 1 local f = function() return n end do $ end until f() > 2 end",
        "for i = 1, 3 do if (a + i) % 2 == 0 then goto skip end do $ end ::skip:: end",
        "(function() local n = 0 ::again:: n = n + 1 do $ end if n < 3 then goto again end end)()",
        "(function(...) do $ end return ... end)(a, b)",
        "pcall(function() $ end)",
        "for _ = 1, 3 do pcall(error) pcall(function() do $ end return t.x.y end) end",
        "do local _ <close> = magic\n$\nend",
        "do local _ENV = { pcall = pcall, error = error, math = { maxinteger = 3 } }\n$\nend",
    ];
    let leaf = prop_oneof![
        40 => forms(SIMPLE, expression()),
        1 => select(FAILING).prop_map(String::from),
    ];
    // A semicolon keeps a line that starts with a bracket from continuing the one before.
    let separate = |text: String| format!(";{text};");
    let block = move |inner| forms(BLOCKS, inner).prop_map(separate);
    leaf.prop_map(separate).prop_recursive(5, 40, 3, block).boxed()
}

/// Functions that count only their own instructions, since the library's charge for their work.
const PRELUDE: &str = "local up = 3
local function add(x, y) return x + y end
local function first(x, ...) return x end
local function all(...) return ... end
local function tail(x) return add(x, 1) end
local function upto(last, i) if i < last then return i + 1 end end
local magic = setmetatable({}, { __add = function(_, x) return x end, __close = function() up = up + 1 end })";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("SEEDS").map_or(400, |count| count.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn counted_and_uncounted_programs_agree(body in statements()) {
        let start = "local a, b, t = 5, 12, { 1, 2, 3, x = 4 }";
        assert_agree(&format!("{PRELUDE}\nfunction run() {start}\n{body}\nreturn a ~ b ~ up ~ t.x end"));
    }
}

fn names(prefix: &str, count: usize, separator: &str) -> String {
    (0..count).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(separator)
}

/// Files with a `BODY` in a function that is at a limit of Lua's format.
fn at_the_limits() -> Vec<String> {
    let locals = format!("function run() local {} BODY end", names("v", 195, ","));
    let registers = format!(
        "function count() end function run() local {} count({}) BODY end",
        names("v", 195, ","),
        names("v", 58, ",")
    );
    let upvalues = (251..=255).map(|count| {
        let (outer, inner) = (names("u", 150, ","), names("w", count - 150, ","));
        let uses = format!("local _ = {} or {}", names("u", 150, " or "), names("w", count - 150, " or "));
        format!("local {outer} local function make() local {inner} return function() {uses} BODY end end run = make()")
    });
    let long_loop = format!(
        "function run() local a = 0 for i = 1, 1 do {} end BODY end",
        "a = -a ".repeat(130_000)
    );
    upvalues.chain([locals, registers, long_loop]).collect()
}

#[test]
fn a_function_at_the_limits_of_the_format_runs_and_has_a_budget() {
    for source in at_the_limits() {
        let sum = source.replace("BODY", "local s = 0 for i = 1, 10 do s = s + i end return s");
        assert_eq!(counted(&sum).0, Ok(55));
        let (result, _) = counted(&source.replace("BODY", "while true do end"));
        assert_contains(result.unwrap_err().1, "1000000 instructions in one call");
    }
}

#[test]
fn a_file_that_defines_a_provided_name_sees_its_own() {
    let ways = [
        "function set() math = { pi = 3 } end",
        "function set() _G.math = { pi = 3 } end",
        "function set() _ENV['ma' .. 'th'] = { pi = 3 } end",
        "function set() _ENV = { math = { pi = 3 } } end",
        "local globals = _ENV function set() rawset(globals, 'math', { pi = 3 }) end",
    ];
    for way in ways {
        let source = format!("{way} function run() local _ = math.pi set() return math.pi end");
        assert_eq!(counted(&source).0, Ok(3), "{way}");
    }
}

#[test]
fn lua_that_the_game_adds_has_a_budget_too() {
    let mut host = builder(&[("case.lua", "function run() spin() end")])
        .on_new_vm(|lua| lua.load("function spin() while true do end end").exec())
        .build()
        .unwrap();
    let id = host.spawn(Spawn::script("case.lua")).unwrap();
    let result = host.call(id, "run", &[]);
    assert!(
        matches!(&result, Err(Error::Script(fault)) if fault.kind == FaultKind::Budget),
        "{result:?}"
    );
}

#[test]
fn a_loop_at_the_limits_cannot_hide_behind_a_function_that_fails_before_its_first_check() {
    let source = &at_the_limits()[4];
    for padding in 0..8 {
        let body = format!("while true do u1(u2) {} end", "u3 = u3 ".repeat(padding));
        let source = source.replace("BODY", &body) + " u1, u2 = pcall, function(t) return t.x end";
        assert_contains(counted(&source).0.unwrap_err().1, "instructions in one call");
    }
}

#[test]
fn deeply_nested_functions_compile_on_a_small_stack() {
    let source = format!(
        "{} {} function run() return 1 end",
        "function f() ".repeat(185),
        "end ".repeat(185)
    );
    let thread =
        std::thread::Builder::new().stack_size(600 << 10).spawn(move || counted(&source).0);
    assert_eq!(thread.unwrap().join().unwrap(), Ok(1));
}
