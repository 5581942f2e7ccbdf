//! `math`.

use proptest::prelude::*;

use super::*;

/// The platform's functions may differ from `libm`'s in the last bits.
fn is_close(ours: &str, theirs: &str) -> bool {
    let float = |line: &str| line.strip_prefix("true, ")?.strip_suffix(" float")?.parse().ok();
    let near = |(a, b): (f64, f64)| (a - b).abs() < 4.0 * f64::EPSILON * a.abs().min(b.abs());
    ours == theirs || float(ours).zip(float(theirs)).is_some_and(near)
}

#[test]
fn functions_of_floats_are_close_to_stock() {
    let name = one_of(&[
        "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "log", "log10", "pow", "sinh",
        "cosh", "tanh",
    ]);
    let number = || prop_oneof![6 => float(), 2 => position(), 1 => one_of(&["2", "10", "0 / 0"])];
    let case = (name, number(), more(number(), 1))
        .prop_map(|(name, x, rest)| format!("return math.{name}({x}{rest})"));
    for_programs(40, case, |body| assert_alike(body, is_close));
}

#[test]
fn min_and_max_agree_with_stock() {
    let awkward = one_of(&[
        "0 / 0",
        "-0.0",
        "0",
        "2 ^ 53",
        "(1 << 53) + 1",
        "2 ^ 63",
        "math.maxinteger",
        "-2 ^ 63",
        "math.mininteger",
    ]);
    let value = || prop_oneof![3 => awkward.clone(), 1 => position(), 1 => anything()];
    let case = (one_of(&["min", "max"]), value(), more(value(), 3))
        .prop_map(|(name, first, rest)| format!("return math.{name}({first}{rest})"));
    for_programs(20, case, assert_same);
    assert_same("try(math.min) try(math.max, 'a', 'b\\0b', 'b\\0a')");
}

#[test]
fn random_takes_the_arguments_that_stock_does() {
    let case = (more(position(), 3), any::<bool>()).prop_map(|(list, is_seed)| {
        match (list.trim_start_matches(','), is_seed) {
            ("", true) => "return select('#', math.randomseed())".into(),
            (list, true) => format!("return math.randomseed({list})"),
            (list, false) => format!("return math.type(math.random({list}))"),
        }
    });
    for_programs(10, case, assert_same);
}

#[test]
fn random_covers_its_range_evenly_and_stays_inside() {
    assert_same(
        "local counts, sum = {}, 0
        for _ = 1, 5000 do
            local roll, fraction = math.random(-2, 2), math.random()
            assert(fraction >= 0 and fraction < 1)
            counts[roll], sum = (counts[roll] or 0) + 1, sum + fraction
        end
        for roll, count in pairs(counts) do counts[roll] = count > 800 end
        report(counts, sum // 1000, math.random(1), math.random(7, 7))
        report(math.random(0) ~= math.random(math.mininteger, math.maxinteger))",
    );
}

#[test]
fn a_seed_repeats_its_numbers_even_when_none_is_given() {
    let body = "local first, second = math.randomseed()
        local draw = math.random(0)
        math.randomseed(first, second)
        assert(math.random(0) == draw)
        math.randomseed(first, second + 1)
        assert(math.random(0) ~= draw)
        report(draw)";
    let with_seed = |seed| run_guarded(body, |builder| builder.seed(seed));
    assert_eq!(with_seed(1), with_seed(1));
    assert_ne!(with_seed(1), with_seed(2));
}
