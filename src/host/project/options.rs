//! The keys of the project file that stand for the builder's setters.

use std::time::Duration;

use super::{Read, names};
use crate::bullet::Settings;
use crate::content::assets::{Cursor, clean_path};
use crate::host::HostBuilder;
use crate::host::limits::COUNTS;

type Flag = fn(HostBuilder, bool) -> HostBuilder;

const FLAGS: [(&str, Flag); 3] = [
    ("native_bullets", HostBuilder::native_bullets),
    ("despawn_on_fault", HostBuilder::despawn_on_fault),
    ("lenient_saves", HostBuilder::lenient_saves),
];

pub(super) fn apply(mut builder: HostBuilder, root: Cursor<'_>) -> Read<HostBuilder> {
    for (key, set) in FLAGS {
        builder = root.optional(key, Cursor::bool)?.into_iter().fold(builder, set);
    }
    let rate = root.optional("bullet_rate", |at| at.whole(1..=Settings::MAX_RATE))?;
    builder = rate.into_iter().fold(builder, HostBuilder::bullet_rate);
    builder = root.get("bounds").into_iter().try_fold(builder, bounds)?;
    builder = root.get("mods").into_iter().try_fold(builder, mods)?;
    root.get("limits").into_iter().try_fold(builder, limits)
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
    let folder =
        at.optional("folder", |at| clean_path(at.str()?).map_err(|error| at.error(error.message)))?;
    builder = folder.into_iter().fold(builder, HostBuilder::mods_dir);
    builder = at.optional("order", names)?.into_iter().fold(builder, HostBuilder::mod_order);
    Ok(at.optional("disabled", names)?.into_iter().fold(builder, HostBuilder::disable_mods))
}

fn limits(mut builder: HostBuilder, at: Cursor<'_>) -> Read<HostBuilder> {
    let counts = COUNTS.iter().map(|&(name, _)| name);
    at.only_keys(&Vec::from_iter(counts.chain(["strict", "max_callback_time", "max_nesting"])))?;
    if at.optional("strict", Cursor::bool)? == Some(true) {
        builder = builder.strict_limits();
    }
    for (name, set) in COUNTS {
        builder = at.optional(name, count)?.into_iter().fold(builder, set);
    }
    if let Some(levels) = at.optional("max_nesting", |at| at.whole(1..=u32::MAX))? {
        builder = builder.max_nesting(levels as usize);
    }
    let time = at.optional("max_callback_time", |at| match at.f64()? {
        seconds if seconds > 0.0 => {
            Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        _ => Err(at.expected("a number of seconds above 0")),
    })?;
    Ok(time.into_iter().fold(builder, HostBuilder::max_callback_time))
}

/// `1e6` is a whole number too.
fn count(at: Cursor<'_>) -> Read<u64> {
    match at.f64()? {
        number if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
        _ => Err(at.expected("a whole number, 0 or more")),
    }
}
