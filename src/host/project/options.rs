//! The keys of the project file that stand for the builder's setters.

use std::time::Duration;

use super::{Read, names};
use crate::bullet::Settings;
use crate::content::assets::{Cursor, clean_path};
use crate::host::HostBuilder;
use crate::host::limits::COUNTS;

type Flag = fn(HostBuilder, bool) -> HostBuilder;

type Section = fn(HostBuilder, Cursor<'_>) -> Read<HostBuilder>;

const SECTIONS: [(&str, Section); 3] = [("bounds", bounds), ("mods", mods), ("limits", limits)];
const FLAGS: [(&str, Flag); 3] = [
    ("native_bullets", HostBuilder::native_bullets),
    ("despawn_on_fault", HostBuilder::despawn_on_fault),
    ("lenient_saves", HostBuilder::lenient_saves),
];

pub(super) fn apply(mut builder: HostBuilder, root: Cursor<'_>) -> Read<HostBuilder> {
    for (key, set) in FLAGS {
        if let Some(value) = root.optional(key, Cursor::bool)? {
            builder = set(builder, value);
        }
    }
    if let Some(rate) = root.get("bullet_rate") {
        builder = builder.bullet_rate(rate.whole(1..=Settings::MAX_RATE)?);
    }
    for (key, read) in SECTIONS {
        if let Some(at) = root.get(key) {
            builder = read(builder, at)?;
        }
    }
    Ok(builder)
}

fn bounds(builder: HostBuilder, at: Cursor<'_>) -> Read<HostBuilder> {
    let Some(&[x, y, width, height]) = at.items().ok().map(Vec::from_iter).as_deref() else {
        return Err(at.expected("a list of x, y, the width and the height"));
    };
    let side = |at: Cursor<'_>| at.f32_where("above 0", |side| side > 0.0);
    let corner = glam::Vec2::new(x.f32()?, y.f32()?);
    Ok(builder.bounds(corner, corner + glam::Vec2::new(side(width)?, side(height)?)))
}

fn mods(mut builder: HostBuilder, at: Cursor<'_>) -> Read<HostBuilder> {
    at.only_keys(&["folder", "order", "disabled"])?;
    if let Some(at) = at.get("folder") {
        builder = builder.mods_dir(clean_path(at.str()?).map_err(|error| at.error(error.message))?);
    }
    if let Some(order) = at.get("order") {
        builder = builder.mod_order(names(order)?);
    }
    if let Some(disabled) = at.get("disabled") {
        builder = builder.disable_mods(names(disabled)?);
    }
    Ok(builder)
}

fn limits(mut builder: HostBuilder, at: Cursor<'_>) -> Read<HostBuilder> {
    let counts = COUNTS.iter().map(|&(name, _)| name);
    at.only_keys(&Vec::from_iter(counts.chain(["strict", "max_callback_time", "max_nesting"])))?;
    if at.optional("strict", Cursor::bool)? == Some(true) {
        builder = builder.strict_limits();
    }
    for (name, set) in COUNTS {
        if let Some(value) = at.optional(name, count)? {
            builder = set(builder, value);
        }
    }
    if let Some(levels) = at.optional("max_nesting", |at| at.whole(1..=u32::MAX))? {
        builder = builder.max_nesting(levels as usize);
    }
    if let Some(at) = at.get("max_callback_time") {
        let seconds = at.f64()?;
        if seconds <= 0.0 {
            return Err(at.expected("a number of seconds above 0"));
        }
        builder = builder
            .max_callback_time(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    Ok(builder)
}

/// `1e6` is a whole number too.
fn count(at: Cursor<'_>) -> Read<u64> {
    match at.f64()? {
        number if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
        _ => Err(at.expected("a whole number, 0 or more")),
    }
}
