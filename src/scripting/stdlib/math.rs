//! `math`, with the same bits on every platform and a random stream for each owner.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::order::is_less;
use super::{Replacements, args};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Outcome, Value, fail};
use crate::world::derive_seed;

macro_rules! unary {
    ($function:path) => {
        native!(|cx| cx.give($function(args::number(cx, 0)?)))
    };
}

pub(super) const REPLACEMENTS: Replacements = &[
    ("acos", unary!(libm::acos)),
    ("asin", unary!(libm::asin)),
    ("atan", native!(atan)),
    ("cos", unary!(libm::cos)),
    ("exp", unary!(libm::exp)),
    ("log", native!(log)),
    ("max", native!(|cx| extreme(cx, |best, other| (best, other)))),
    ("min", native!(|cx| extreme(cx, |best, other| (other, best)))),
    ("random", native!(random)),
    ("randomseed", native!(random_seed)),
    ("sin", unary!(libm::sin)),
    ("tan", unary!(libm::tan)),
    // Lua has these only if it was built for compatibility with 5.3, as the vendored one is.
    ("atan2", native!(atan)),
    ("cosh", unary!(libm::cosh)),
    ("log10", unary!(libm::log10)),
    ("pow", native!(|cx| cx.give(libm::pow(args::number(cx, 0)?, args::number(cx, 1)?)))),
    ("sinh", unary!(libm::sinh)),
    ("tanh", unary!(libm::tanh)),
];

fn atan(cx: &mut Cx<'_>) -> Outcome {
    let (y, x) = (args::number(cx, 0)?, args::optional(cx, 1, args::number)?);
    cx.give(libm::atan2(y, x.unwrap_or(1.0)))
}

fn log(cx: &mut Cx<'_>) -> Outcome {
    let x = args::number(cx, 0)?;
    cx.give(match args::optional(cx, 1, args::number)? {
        None => libm::log(x),
        Some(2.0) => libm::log2(x),
        Some(10.0) => libm::log10(x),
        Some(base) => libm::log(x) / libm::log(base),
    })
}

/// `min` or `max`, which would otherwise compare any number of long strings for one instruction.
/// Another argument wins if the pair that `arrange` makes of it is in ascending order.
#[inline(always)]
fn extreme(cx: &mut Cx<'_>, arrange: fn(Value, Value) -> (Value, Value)) -> Outcome {
    let mut best = args::any(cx, 0)?;
    for position in 1..cx.args().len() {
        let other = cx.arg(position);
        let (low, high) = arrange(best, other);
        if is_less(cx, low, high)? {
            best = other;
        }
    }
    cx.give(best)
}

fn stream<'c>(cx: &'c mut Cx<'_>) -> &'c mut Pcg32 {
    &mut cx.rt.world.owners.current_mut().random
}

fn random(cx: &mut Cx<'_>) -> Outcome {
    let (low, high) = match cx.args().len() {
        0 => {
            let bits = stream(cx).next_u64() >> (u64::BITS - f64::MANTISSA_DIGITS);
            return cx.give(bits as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64);
        }
        1 => match args::integer(cx, 0)? {
            0 => (i64::MIN, i64::MAX),
            high => (1, high),
        },
        2 => (args::integer(cx, 0)?, args::integer(cx, 1)?),
        _ => fail!("wrong number of arguments"),
    };
    if low > high {
        return Err(args::bad(cx, 0, "interval is empty"));
    }
    // Drawing again, where a remainder would do, keeps every value equally likely.
    let span = high.abs_diff(low);
    let mask = u64::MAX.unbounded_shr(span.leading_zeros());
    loop {
        let draw = stream(cx).next_u64() & mask;
        if draw <= span {
            return cx.give(low.wrapping_add_unsigned(draw));
        }
    }
}

/// With no argument, the seed comes from the stream itself and not from the clock.
fn random_seed(cx: &mut Cx<'_>) -> Outcome {
    let (first, second) = match cx.args().len() {
        0 => (stream(cx).next_u64() as i64, stream(cx).next_u64() as i64),
        _ => (args::integer(cx, 0)?, args::optional(cx, 1, args::integer)?.unwrap_or(0)),
    };
    *stream(cx) = Pcg32::seed_from_u64(derive_seed(first as u64, &second.to_le_bytes()));
    cx.give((first, second))
}
