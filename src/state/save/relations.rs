//! Saves and restores the [`Relations`].

use super::check::ensure;
use super::convert::{Convert, enums, implement, read_json, structs, to_live, to_saved};
use super::format::{self, Relations, SaveData};
use super::write::Purpose;
use crate::content::level::Joint;
use crate::world::{Screen, Settings, World};
use crate::{EntityId, Fault, FaultKind, Json, Name, Result};

structs! {
    Screen as Screen { origin, followers, confined }
    Joint as Joint { offset, rotates, turns, angle, damage_share }
    Fault as Fault { kind, entity, entity_kind, callback, file, line, message, traceback; unsaved repeats }
}

enums! {
    FaultKind as FaultKind { Load, Runtime, Budget, Memory, Quota }
}

pub(super) fn save(world: &World, purpose: Purpose) -> Relations {
    // A fault's message may name a folder on one peer's disk.
    let faults = world.faults.values().filter(|_| purpose == Purpose::Save);
    let joint = |(part, parent, joint)| (to_saved(&part), to_saved(&parent), to_saved(&joint));
    Relations {
        settings: to_saved(&world.settings.to_vec()),
        screen: to_saved(&world.screen),
        joints: world.parts.iter().map(joint).collect(),
        faults: faults.map(|fault| to_saved(&**fault)).collect(),
    }
}

/// An ordinary save's settings go over the host's, so that one which a patch has added keeps its value.
pub(super) fn settings(data: &SaveData, hosts: &Settings) -> Result<Settings> {
    let saved = &data.relations.settings;
    ensure(saved.iter().all(|(_, value)| read_json(value).is_some()), "a setting is no JSON")?;
    let base = if data.exact.is_some() { Settings::default() } else { hosts.clone() };
    Ok(base.with(to_live::<Vec<(Name, Json)>, _>(saved)))
}

/// Call it once the entities are there.
pub(super) fn restore(world: &mut World, data: &SaveData) -> Result<()> {
    let (saved, origin) = (&data.relations, world.screen.origin);
    world.screen = to_live(&saved.screen);
    let screen = &mut world.screen;
    ensure(screen.origin.is_none_or(|origin| origin.is_finite()), "the bounds began nowhere")?;
    screen.origin = screen.origin.or(origin.filter(|_| world.bounds.is_some()));
    world.parts = Default::default();
    for (part, parent, joint) in &saved.joints {
        let ([part, parent], joint): ([EntityId; 2], Joint) =
            ([part, parent].map(to_live), to_live(joint));
        let exist = world.entities.slot(part).and(world.entities.slot(parent)).is_some();
        let is_attached = exist
            && joint.is_sound()
            && world.parts.attach(&mut world.entities, part, parent, joint);
        ensure(is_attached, "a part cannot be attached")?;
    }
    let faults = saved.faults.iter().map(to_live::<Fault, _>);
    world.faults = faults.filter_map(|fault| Some((fault.entity?, fault.into()))).collect();
    world.faults.retain(|&id, _| world.entities.slot(id).is_some());
    Ok(())
}
