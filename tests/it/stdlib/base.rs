//! The base functions and `coroutine`.

use proptest::prelude::*;
use proptest::sample::subsequence;

use super::*;

/// In the order that the sandbox promises.
const KEYS: &[&str] = &[
    "-math.huge",
    "math.mininteger",
    "-1.5",
    "0",
    "1",
    "2",
    "2.5",
    "3",
    "4",
    "1 << 53",
    "(1 << 53) + 1",
    "math.maxinteger",
    "2 ^ 63",
    "''",
    "'10'",
    "'9'",
    "'B'",
    "'a'",
    "'a\\0'",
    "'ab'",
    "'\\200'",
    "false",
    "true",
];

/// Some keys in order, and a table that was given them out of order.
fn keyed_table() -> impl Strategy<Value = String> {
    subsequence(KEYS, 0..12).prop_flat_map(|keys| {
        let sorted = keys.join(", ");
        Just(keys).prop_shuffle().prop_map(move |keys| {
            let fields: String = keys.iter().map(|key| format!("[{key}] = {key}, ")).collect();
            format!("local sorted, t = {{ {sorted} }}, {{ {fields} }}")
        })
    })
}

#[test]
fn walks_see_the_entries_that_stock_sees() {
    let during = one_of(&[
        "",
        "t[k] = nil",
        "t[k] = 'changed'",
        "t[k] = nil next(t)",
        "for inner in pairs(t) do count = count + 1 end",
        "t[k] = nil for inner in pairs(t) do count = count + 1 end",
        "for inner in pairs(t) do count = count + 1 break end",
    ]);
    let walk = one_of(&["pairs(t)", "next, t"]);
    let case = (keyed_table(), walk, during).prop_map(|(table, walk, during)| {
        format!(
            "{table} t[type], t[{{}}] = 1, 2 local seen, count = {{}}, 0 \
             for k, v in {walk} do assert(seen[k] == nil) seen[k] = v {during} end \
             return seen, count, t"
        )
    });
    for_programs(5, case, assert_same);
}

#[test]
fn walks_keep_the_fixed_order_and_skip_what_is_cleared() {
    let case = (keyed_table(), 1..14).prop_map(|(table, cleared)| {
        format!(
            "{table} for at, key in ipairs(sorted) do assert(next(t, key) == sorted[at + 1]) end \
             local at = 0 \
             for key in pairs(t) do \
                 at = at + 1 assert(key == sorted[at]) \
                 if at == 1 and #sorted > {cleared} then t[table.remove(sorted, {cleared} + 1)] = nil end \
             end \
             return at == #sorted"
        )
    });
    for_programs(5, case, |body| {
        guarded(body).iter().for_each(|line| assert_eq!(line, "true, true"));
    });
}

#[test]
fn base_functions_agree_with_stock() {
    assert_same(include_str!("lua/base.lua"));
}

#[test]
fn coroutines_agree_with_stock() {
    assert_same(include_str!("lua/coroutines.lua"));
}

/// Statements that nest protected calls, coroutines and closing variables around yields and errors.
fn control_flow() -> impl Strategy<Value = String> {
    let simple = one_of(&[
        "report(coroutine.yield(1, nil))",
        "report(coroutine.yield())",
        "error('text')",
        "error('bare', 0)",
        "error({ 'object' })",
        "error()",
        "local _ = nil + 1",
        "do return 'early', nil end",
        "local _ <close> = closer('quiet')",
        "local _ <close> = closer('loud', 'in close')",
        "local _ <close> = setmetatable({}, { __close = function() coroutine.yield('closing') end })",
        "report(coroutine.isyieldable(), coroutine.status(outer), select(2, coroutine.running()))",
        "report(coroutine.resume(outer))",
    ]);
    let frame = select(
        &[
            "try(function(...) BODY end, 1)",
            "report(xpcall(function(...) BODY end, function(cause) return { cause } end, 1))",
            "local step = coroutine.wrap(function() BODY end) report(step()) try(step, 2)",
            "local co = coroutine.create(function() BODY end) report(coroutine.resume(co)) \
         report(coroutine.status(co)) report(coroutine.close(co)) report(coroutine.close(co))",
            "for _ in next, { 1 }, nil, closer('loop') do BODY end",
        ][..],
    );
    simple.prop_recursive(3, 12, 3, move |inner| {
        let body = vec(inner, 1..4).prop_map(|statements| statements.join("; "));
        (frame.clone(), body).prop_map(|(frame, body)| frame.replace("BODY", &body))
    })
}

#[test]
fn nested_yields_errors_and_closes_agree_with_stock() {
    let case = (vec(control_flow(), 1..3), 1..5).prop_map(|(body, resumes)| {
        format!(
            "local outer outer = coroutine.create(function() {} end) \
             for n = 1, {resumes} do report(coroutine.resume(outer, n)) end \
             return coroutine.status(outer), coroutine.close(outer)",
            body.join("; ")
        )
    });
    for_programs(10, case, assert_same);
}
