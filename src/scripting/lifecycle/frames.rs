//! Plays level frames.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::spawn;
use crate::content::level::Definition;
use crate::scripting::runtime::{Resolved, Runtime, kinds};
use crate::types::limits::{exceeded, too_many_events};
use crate::{Error, Fault, Frame, FrameId, Name, Result};

/// The most faults for one frame, since finding each one's line takes a pass over the file.
const MAX_FAILURES: usize = 100;

/// Schedules a frame's enemies. One that cannot be made gives a fault, and the rest go on.
pub(crate) fn start_frame(rt: &mut Runtime, frame: &Frame, offset: Vec2) -> FrameId {
    let id = rt.world.schedule.start();
    rt.world.clock.frame_start = rt.world.clock.now;
    let (mut readable, mut failures) = (FxHashSet::default(), 0);
    for index in 0..frame.len() {
        let entry = prepare_entry(rt, frame, index, offset, &mut readable);
        if let Err(error) = entry.and_then(|entry| schedule_entry(rt, id, entry)) {
            rt.world.outbox.fault(Fault::from(error));
            failures += 1;
        }
        if failures == MAX_FAILURES {
            let error = frame.error_at(index, None, "too many errors; the rest is left out");
            rt.world.outbox.fault(Fault::from(Error::from(error)));
            break;
        }
    }
    id
}

/// Adds an entry to a frame, unless the settings leave it out.
pub(crate) fn schedule_entry(rt: &mut Runtime, frame: FrameId, entry: Definition) -> Result<()> {
    let (world, limit) = (&mut rt.world, rt.config.limits.entities);
    let time = world.clock.now + entry.spawn_time.unwrap_or(0.0);
    match entry.formation.filter(|formation| formation.delay > 0.0 || formation.turn != 0.0) {
        _ if !world.allows(&entry) => {}
        None => world.schedule.add(frame, time, entry),
        Some(formation) if world.schedule.spawns.len() + formation.count as usize > limit => {
            return Err(Error::limit(exceeded(limit, "spawns that wait", "max_entities")));
        }
        Some(formation) => {
            for (index, member) in (0u16..).zip(entry.members()) {
                world.schedule.add(
                    frame,
                    time + f64::from(index) * f64::from(formation.delay),
                    member,
                );
            }
        }
    }
    Ok(())
}

/// Resolves and checks an entry, while an error can still name its line.
fn prepare_entry(
    rt: &mut Runtime,
    frame: &Frame,
    index: usize,
    offset: Vec2,
    readable: &mut FxHashSet<Name>,
) -> Result<Definition> {
    let entry = &frame.entries()[index].definition;
    let (Resolved::Ours(definition) | Resolved::Games(definition)) =
        kinds::resolve(rt, entry.clone())?;
    let offset = if definition.follows_bounds == Some(true) { Vec2::ZERO } else { offset };
    let definition = definition.shifted(offset);
    let located = |key, error: Error| Error::from(frame.error_at(index, key, error));
    definition.validate(&rt.config.limits).map_err(|error| located(None, error))?;
    if let Some(script) = definition.script.as_ref().filter(|path| !readable.contains(*path)) {
        let key = entry.script.as_ref().map(|_| "script");
        rt.config
            .files
            .lua(rt.mods.source_of(script))
            .map_err(|error| located(key, error.into()))?;
        readable.insert(script.clone());
    }
    Ok(definition)
}

pub(super) fn spawn_due(rt: &mut Runtime) {
    while let Some((frame, entry)) = rt.world.schedule.pop_due(rt.world.clock.due_by()) {
        if let Err(error) = entry.members().try_for_each(|member| spawn_member(rt, member, frame)) {
            rt.world.outbox.fault(Fault::from(error));
        }
    }
}

fn spawn_member(rt: &mut Runtime, member: Definition, frame: FrameId) -> Result<()> {
    let max_events = rt.config.limits.events;
    if rt.world.outbox.len() >= max_events {
        return Err(Error::limit(too_many_events(max_events)));
    }
    if kinds::is_ours(rt, &member)? {
        return spawn::spawn(rt, member, Some(frame)).map(drop);
    }
    rt.world.act(member.into_action());
    Ok(())
}
