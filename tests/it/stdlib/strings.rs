//! `string` and `utf8`.

use proptest::prelude::*;

use super::*;

fn subject() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a", "a", "a", "b", "b", "ab", "A", "1", "f", " ", "\\v", "(", ")", "]", "^", "-", "%",
        ".", "\\0", "\\200",
    ];
    prop_oneof![30 => joined(PIECES, 10).prop_map(|text| format!("'{text}'")), 1 => anything()]
}

fn pattern() -> impl Strategy<Value = String> {
    const SOUND: &[&str] = &[
        "a", "b", ".", "%a", "%w+", "%s*", "%S", "a*", "a?", "b+", ".-", ".*", "[ab]", "[^a]-",
        "[a-f%d]+", "()", "(.)", "(a*)", "(.-)", "((a)b?)", "(.)%1", "%b()", "%baa", "%f[%w]",
        "%f[^a]", "^", "$",
    ];
    const RAW: &[&str] = &[
        "a", "b", "f", "z", ".", "%", "%", "[", "[", "]", "]", "^", "$", "-", "*", "+", "?", "(",
        ")", "0", "1", "2", "%f", "%b", "%p", "\\0", "\\200",
    ];
    let text = prop_oneof![joined(SOUND, 4), joined(RAW, 7)];
    prop_oneof![30 => text.prop_map(|text| format!("'{text}'")), 1 => anything()]
}

#[test]
fn find_and_match_agree_with_stock() {
    let call = (one_of(&["find", "match"]), subject(), pattern(), more(position(), 2));
    let case = call.prop_map(|(name, s, p, rest)| format!("return string.{name}({s}, {p}{rest})"));
    for_programs(100, case, assert_same);
}

#[test]
fn gmatch_agrees_with_stock() {
    let case = (subject(), pattern(), more(position(), 1)).prop_map(|(s, p, rest)| {
        format!("local step = string.gmatch({s}, {p}{rest}) for _ = 1, 4 do try(step) end")
    });
    for_programs(30, case, assert_same);
}

#[test]
fn gsub_agrees_with_stock() {
    let replacement = prop_oneof![
        4 => joined(&["x", "%0", "%1", "%1", "%2", "%%", "%"], 3).prop_map(|text| format!("'{text}'")),
        3 => one_of(&[
            "report",
            "function(...) return select('#', ...) / 2 end",
            "function(first) return first == 'a' and {} or first .. '!' end",
            "function(first) error({ first }) end",
            "{ a = 'A', b = false, [1] = 7, ab = true }",
            "spy { a = 1.5 }",
            "string.upper",
        ]),
        1 => anything(),
    ];
    let case = (subject(), pattern(), replacement, more(position(), 1))
        .prop_map(|(s, p, with, rest)| format!("return string.gsub({s}, {p}, {with}{rest})"));
    for_programs(60, case, assert_same);
}

#[test]
fn patterns_have_the_limits_and_classes_of_stock() {
    assert_same(include_str!("lua/patterns.lua"));
}

#[test]
fn number_formats_agree_with_stock() {
    let modifiers = |flags| {
        let precision = one_of(&["", "", ".", ".0", ".1", ".2", ".5", ".13", ".17", ".99"]);
        (joined(flags, 2), one_of(&["", "", "1", "8", "25"]), precision)
            .prop_map(|(flags, width, precision)| flags + &width + &precision)
    };
    let integer = prop_oneof![-2..300i64, any::<i64>()].prop_map(|n| n.to_string());
    let flags = &["-", "+", "#", "0", " "];
    let case = prop_oneof![
        2 => (modifiers(flags), one_of(&["a", "A", "e", "E", "f", "g", "G"]), float()).boxed(),
        1 => (modifiers(flags), one_of(&["d", "i", "u", "o", "x", "X", "c"]), integer).boxed(),
    ];
    let case =
        case.prop_map(|(how, letter, value)| format!("return ('%{how}{letter}'):format({value})"));
    for_programs(100, case, assert_same);
}

#[test]
fn odd_formats_agree_with_stock() {
    const PIECES: &[&str] = &[
        "%",
        "%",
        "%s",
        "%s",
        "%q",
        "%q",
        "%d",
        "%5s",
        "%-5.2s",
        "%%",
        "s",
        "a",
        "q",
        "c",
        "F",
        "y",
        "0",
        "1",
        "100",
        ".",
        "-",
        "#",
        "\\0",
        "----------",
    ];
    let value = prop_oneof![
        float(),
        one_of(&[
            "nil",
            "true",
            "7",
            "'8'",
            "math.mininteger",
            "'a\\0b'",
            r#"'"\\\n\r\0011\127\200'"#,
            "('long'):rep(30)",
            "setmetatable({}, { __tostring = function() report('asked') return 'own' end })",
            "setmetatable({}, { __tostring = function() return {} end, __name = 'Odd' })",
        ])
    ];
    let case = (joined(PIECES, 4), more(value, 4))
        .prop_map(|(format, values)| format!("return string.format('{format}'{values})"));
    for_programs(60, case, assert_same);
}

#[test]
fn format_shows_no_address_and_no_sign_of_nan() {
    let body = "report(('%s %s %p %8p %p'):format({}, type, {}, 'text', 1))
        for _, nan in ipairs { 0 / 0, -(0 / 0) } do
            report(('%f %5G %s %q'):format(nan, nan, nan, nan), tostring(nan), table.concat { nan })
        end";
    let nan = r#""nan   NAN nan (0/0)", "nan", "nan""#;
    assert_eq!(
        guarded(body),
        [r#""table: hidden function: hidden hidden   hidden (null)""#, nan, nan]
    );
}

#[test]
fn rep_agrees_with_stock() {
    let case = (subject(), position(), more(subject(), 1))
        .prop_map(|(s, count, rest)| format!("return string.rep({s}, {count}{rest})"));
    for_programs(10, case, assert_same);
}

#[test]
fn billed_functions_agree_with_stock() {
    let name = one_of(&[
        "string.byte",
        "string.char",
        "string.lower",
        "string.upper",
        "string.reverse",
        "string.pack",
        "string.packsize",
        "string.unpack",
        "utf8.char",
        "utf8.codepoint",
        "utf8.len",
        "utf8.offset",
        "tonumber",
    ]);
    let text = joined(&["c2", "B", "z", "i2", "1", "é", "\\200"], 4).prop_map(|s| format!("'{s}'"));
    let extreme = one_of(&["math.mininteger", "math.maxinteger"]);
    let rest = more(prop_oneof![6 => position(), 2 => text.clone(), 1 => extreme], 3);
    let case = (name, prop_oneof![3 => text, 1 => position()], rest)
        .prop_map(|(name, first, rest)| format!("return {name}({first}{rest})"));
    for_programs(30, case, assert_same);
}

#[test]
fn a_small_look_at_a_large_string_is_cheap() {
    let body = "local text, sum = ('ab '):rep(300000), 0
        for at = 1, 3000, 3 do
            sum = sum + text:byte(at) + text:find('b', at, true) - at + #text:match('%a+', at)
                + utf8.len(text, at, at + 1) + utf8.offset(text, 2, at) - at + utf8.codepoint(text, at)
        end
        report(sum)";
    assert_eq!(run_guarded(body, |builder| builder.max_instructions(100_000)), ["200000"]);
}

#[test]
fn strings_have_the_guarded_methods_and_no_metatable_to_see() {
    let body = "function string.shout(text) return text:upper() end
        report(getmetatable(''), string.dump, ('').find == string.find, ('a'):shout(), '1' + 1)";
    assert_eq!(guarded(body), [r#"false, nil, true, "A", 2"#]);
}
