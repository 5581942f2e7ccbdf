//! The digits of a float as C's `printf` writes them, but the same on every platform.

/// `%.14g`, with `.0` after what would look like an integer: Lua's `tostring`.
pub(in crate::scripting::stdlib) fn to_string(x: f64) -> String {
    let sign = if x.is_sign_negative() { "-" } else { "" };
    match x {
        _ if x.is_nan() => "nan".into(),
        _ if x.is_infinite() => format!("{sign}inf"),
        _ => {
            let digits = digits(x.abs(), b'g', Some(14), false);
            format!("{sign}{digits}{}", if digits.contains(['.', 'e']) { "" } else { ".0" })
        }
    }
}

/// Writes a finite number that has no sign, for the conversion `a`, `e`, `f` or `g`. An `a` is left
/// without its `0x`. `alternate` is the flag `#`.
pub(super) fn digits(x: f64, conversion: u8, precision: Option<usize>, alternate: bool) -> String {
    let places = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match conversion {
        b'a' => hexadecimal(x, precision),
        b'e' => scientific(x, places),
        b'f' => (format!("{x:.places$}"), String::new()),
        _ => general(x, places.max(1)),
    };
    let is_trimmed = match conversion {
        b'a' => precision.is_none(),
        b'g' => !alternate,
        _ => false,
    };
    if is_trimmed && mantissa.contains('.') {
        mantissa.truncate(mantissa.trim_end_matches('0').trim_end_matches('.').len());
    }
    if alternate && !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa + &exponent
}

/// The mantissa to so many places, and the power of ten that goes with it.
fn decompose(x: f64, places: usize) -> (String, i32) {
    let text = format!("{x:.places$e}");
    let (mantissa, power) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.into(), power.parse().unwrap_or(0))
}

fn scientific(x: f64, places: usize) -> (String, String) {
    let (mantissa, power) = decompose(x, places);
    (mantissa, format!("e{power:+03}"))
}

fn general(x: f64, significant: usize) -> (String, String) {
    let (_, power) = decompose(x, significant - 1);
    match usize::try_from(significant as i32 - 1 - power) {
        Ok(places) if power >= -4 => (format!("{x:.places$}"), String::new()),
        _ => scientific(x, significant - 1),
    }
}

fn hexadecimal(x: f64, precision: Option<usize>) -> (String, String) {
    /// The hexadecimal digits in a float's fraction.
    const PLACES: usize = 13;
    let (biased, fraction) = ((x.to_bits() >> 52) as i32, x.to_bits() & ((1 << 52) - 1));
    let (bits, power) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (fraction | 1 << 52, biased - 1023),
    };
    let places = precision.unwrap_or(PLACES);
    let kept = places.min(PLACES);
    // Both the division and the conversions are exact, since there are at most 53 bits.
    let rounded = (bits as f64 / (1u64 << (4 * (PLACES - kept))) as f64).round_ties_even() as u64;
    let mut mantissa = format!("{rounded:0width$x}", width = kept + 1);
    if places > 0 {
        mantissa.insert(1, '.');
        mantissa += &"0".repeat(places - kept);
    }
    (mantissa, format!("p{power:+}"))
}
