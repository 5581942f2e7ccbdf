//! Parsers for the values of options. Clap adds the option's name to their errors.

use glam::Vec2;
use serde_json::{self, Value};

/// The longest tick that the host accepts, in seconds.
const MAX_DT: f32 = 3600.0;

/// Damage for the first enemy, dealt after a tick.
#[derive(Clone, Copy)]
pub struct Hit {
    pub tick: u64,
    pub damage: f32,
}

pub fn finite(text: &str) -> Result<f32, String> {
    let number = text.trim().parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}

pub fn not_negative(text: &str) -> Result<f32, String> {
    let number = finite(text)?;
    if number >= 0.0 { Ok(number) } else { Err(format!("{text} must be 0 or more")) }
}

pub fn positive(text: &str) -> Result<f32, String> {
    let number = finite(text)?;
    if number > 0.0 { Ok(number) } else { Err(format!("{text} must be above 0")) }
}

/// Seconds, as a number or a fraction such as `1/60`.
pub fn tick_length(text: &str) -> Result<f32, String> {
    let dt = match text.split_once('/') {
        Some((above, below)) => positive(above)? / positive(below)?,
        None => positive(text)?,
    };
    match dt > 0.0 && dt <= MAX_DT {
        true => Ok(dt),
        false => Err(format!("a tick must last above 0 and at most {MAX_DT} seconds")),
    }
}

pub fn point(text: &str) -> Result<Vec2, String> {
    let (x, y) = text.split_once(',').ok_or("expected X,Y, such as 700,300")?;
    Ok(Vec2::new(finite(x)?, finite(y)?))
}

/// The least and the greatest corner.
pub fn rectangle(text: &str) -> Result<[Vec2; 2], String> {
    let [x, y, width, height] = Vec::from_iter(text.split(','))[..] else {
        return Err("expected X,Y,W,H, such as 0,0,800,600".into());
    };
    let corner = Vec2::new(finite(x)?, finite(y)?);
    Ok([corner, corner + Vec2::new(positive(width)?, positive(height)?)])
}

pub fn hit(text: &str) -> Result<Hit, String> {
    let (tick, damage) = text.split_once(':').ok_or("expected TICK:DAMAGE, such as 120:25")?;
    let tick = tick.parse().map_err(|_| format!("{tick:?} is not a whole number, 0 or more"))?;
    Ok(Hit { tick, damage: not_negative(damage)? })
}

pub fn param(text: &str) -> Result<(String, Value), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or("expected KEY=JSON, such as speed=200")?;
    // A broken list or a number such as `.5` would only fail later, as a string in the script.
    let is_meant_as_json = value.trim_start().starts_with(['{', '[', '"'])
        || (value.parse::<f64>().is_ok() && value.contains(|c: char| c.is_ascii_digit()));
    match serde_json::from_str(value) {
        Ok(json) => Ok((key.into(), json)),
        Err(error) if is_meant_as_json => Err(format!("the value is not JSON: {error}")),
        Err(_) => Ok((key.into(), value.into())),
    }
}

/// A finite number, with all the digits that an `f64` has.
pub fn precise(text: &str) -> Result<f64, String> {
    finite(text).and_then(|_| text.trim().parse().map_err(|_| "expected a number".into()))
}
