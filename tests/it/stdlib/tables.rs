//! `table`.

use proptest::prelude::*;

use super::*;

fn items() -> impl Strategy<Value = String> {
    joined(&["1,", "2,", "2.5,", "'a',", "'bc',", "'',", "3,", "'d',", "true,"], 7)
}

/// Declares `items`, and `t` for a function to work on.
fn list() -> impl Strategy<Value = String> {
    let view = prop_oneof![
        6 => Just("items".to_owned()),
        4 => Just("spy(items)".to_owned()),
        1 => position().prop_map(|len| format!("spy(items, {len})")),
        1 => Just("setmetatable({}, { __index = items, __newindex = items })".to_owned()),
        1 => anything(),
    ];
    (items(), view).prop_map(|(items, view)| format!("local items = {{{items}}} local t = {view}"))
}

fn assert_calls_agree(programs: u32, call: impl Strategy<Value = String>) {
    let case = (list(), call)
        .prop_map(|(list, call)| format!("{list} try(function() return {call} end) return items"));
    for_programs(programs, case, assert_same);
}

#[test]
fn insert_and_remove_agree_with_stock() {
    let call = (one_of(&["insert", "remove"]), more(position(), 3));
    assert_calls_agree(30, call.prop_map(|(name, rest)| format!("table.{name}(t{rest})")));
}

#[test]
fn move_agrees_with_stock() {
    let target = more(one_of(&["t", "items", "{}", "spy {}", "nil", "'text'"]), 1);
    let call = (position(), position(), position(), target);
    assert_calls_agree(
        20,
        call.prop_map(|(a, b, c, to)| format!("table.move(t, {a}, {b}, {c}{to})")),
    );
}

#[test]
fn concat_and_unpack_agree_with_stock() {
    let start = one_of(&["concat(t", "concat(t, ', '", "unpack(t"]);
    let call = (start, more(position(), 2));
    assert_calls_agree(30, call.prop_map(|(start, rest)| format!("table.{start}{rest})")));
}

#[test]
fn edge_cases_agree_with_stock() {
    assert_same(include_str!("lua/tables.lua"));
}

#[test]
fn sort_agrees_with_stock_where_there_are_no_ties() {
    let kind = one_of(&[
        "n",
        "n % 2 == 0 and n or n + 0.5",
        "'k' .. n",
        "setmetatable({ n }, { __lt = function(a, b) return a[1] < b[1] end })",
    ]);
    let view = one_of(&[
        "items",
        "setmetatable({}, { __index = items, __newindex = items, __len = function() return #items end })",
    ]);
    let order = one_of(&["", ", nil", ", function(a, b) return b < a and 1 or nil end"]);
    let case = (joined_numbers(30), kind, view, order).prop_map(|(numbers, kind, view, order)| {
        format!(
            "local items = {{{numbers}}} for i, n in ipairs(items) do items[i] = {kind} end \
             table.sort({view}{order}) return table.unpack(items)"
        )
    });
    for_programs(8, case, assert_same);
}

fn joined_numbers(most: usize) -> impl Strategy<Value = String> {
    vec(-20..20, 0..most).prop_map(|all: Vec<i32>| all.iter().map(|n| format!("{n},")).collect())
}

#[test]
fn sort_keeps_ties_in_order() {
    let body = "local items = {}
        for id = 1, 1000 do items[id] = { id = id, rank = math.random(10) } end
        table.sort(items, function(a, b) return a.rank < b.rank end)
        for at = 2, #items do
            local a, b = items[at - 1], items[at]
            assert(a.rank < b.rank or a.rank == b.rank and a.id < b.id)
        end
        report(#items)";
    assert_eq!(guarded(body), ["1000"]);
}

#[test]
fn sort_with_an_inconsistent_comparator_loses_no_item() {
    let body = "for _, chance in ipairs { 0, 0.3, 0.7, 1 } do
            local items = {}
            for n = 1, 301 do items[n] = n end
            table.sort(items, function() items[math.random(301)] = nil return math.random() < chance end)
            table.sort(items)
            for n = 1, 301 do assert(items[n] == n) end
            report(#items)
        end";
    assert_eq!(guarded(body), ["301"; 4]);
}
