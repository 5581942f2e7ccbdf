//! Spawns the parts that a definition lists.

use std::convert::Infallible;

use super::{end, pending};
use crate::content::assets::Cursor;
use crate::content::level::{self, Definition, Joint};
use crate::scripting::runtime::{Config, Resolved, Runtime, kinds};
use crate::world::{Owner, PendingSpawn, Request};
use crate::{EntityId, Error, FileError, Name, Result};

/// The most parts that one definition may have, with theirs, and how deeply they may nest.
pub(crate) const MAX_PARTS: usize = 4096;
const MAX_DEPTH: usize = 64;

/// Adds the parts that an enemy lists to `total`, with theirs, as far as it gets. Those that the settings leave out
/// count too, since they must be read. It fails for kinds that are parts of each other.
pub(crate) fn count(rt: &mut Runtime, definition: &Definition, total: &mut usize) -> Result<()> {
    own_parts(rt, definition, &mut Vec::new(), total).map(drop)
}

/// An enemy's own parts, once all below them have been checked and added to `total`. `chain` has the kinds above it.
fn own_parts(
    rt: &mut Runtime,
    definition: &Definition,
    chain: &mut Vec<Option<Name>>,
    total: &mut usize,
) -> Result<Vec<(Definition, Joint)>> {
    if definition.parts.is_null() {
        return Ok(Vec::new());
    }
    let repeated = chain.iter().position(|kind| kind.is_some() && *kind == definition.kind);
    chain.push(definition.kind.clone());
    if let Some(first) = repeated {
        let names = Vec::from_iter(chain[first..].iter().flatten().map(Name::as_str));
        let problem = format!("kinds are parts of each other in a cycle: {}", names.join(" -> "));
        return Err(error_in(rt, &chain[..chain.len() - 1], definition.kind.as_deref(), problem));
    }
    *total += definition.parts.as_array().map_or(0, Vec::len);
    if *total > MAX_PARTS || chain.len() > MAX_DEPTH {
        let problem = format!("an enemy may list {MAX_PARTS} in all, nested {MAX_DEPTH} deep");
        return Err(error_in(rt, chain, None, problem));
    }
    let parts = list(rt, definition, chain)?;
    for (part, _) in &parts {
        own_parts(rt, part, chain, total)?;
    }
    chain.pop();
    Ok(parts)
}

/// An error in the `parts` of the last kind of a chain, at the part of the kind `culprit` if its own file has that.
fn error_in(
    rt: &mut Runtime,
    chain: &[Option<Name>],
    culprit: Option<&str>,
    problem: String,
) -> Error {
    let holder =
        chain.iter().flatten().next_back().and_then(|kind| kinds::kind_path(rt, kind).ok());
    let Some(file) = holder else { return Error::invalid("parts", problem) };
    let layers = rt.mods.layers_of(&file).to_vec();
    let locate = |config: &Config| {
        let in_layer = |layer: &Name| {
            let document = config.files.json(layer).ok()?;
            let parts = document.root().get("parts")?;
            let Some(culprit) = culprit else { return Some(parts.error(&problem)) };
            let mut types = parts.items().ok()?.filter_map(|part| part.get("type"));
            types.find(|at| at.value() == culprit).map(|at| at.error(&problem))
        };
        let unplaced =
            || FileError { key: Some("parts".into()), ..FileError::new(&file, &problem) };
        Err(layers.iter().find_map(in_layer).unwrap_or_else(unplaced).into())
    };
    // Finding the line takes a pass over the file, which a script must not be able to repeat.
    let Err(error) = rt.parse_once::<Infallible>(&format!("{file}: {problem}").into(), locate);
    error
}

/// An enemy's own parts, less those that the settings leave out.
fn list(
    rt: &mut Runtime,
    definition: &Definition,
    chain: &[Option<Name>],
) -> Result<Vec<(Definition, Joint)>> {
    let mut parts = Vec::new();
    for (part, joint) in level::read_parts(Cursor::bare("`parts`", &definition.parts))? {
        match kinds::resolve(rt, part)? {
            Resolved::Ours(part) | Resolved::Games(part) if !rt.world.allows(&part) => {}
            Resolved::Ours(part) => parts.push((part, joint)),
            Resolved::Games(Definition { kind, .. }) => {
                let cause = kinds::unknown_kind(rt, kind.as_deref().unwrap_or_default());
                return Err(error_in(rt, chain, kind.as_deref(), cause.to_string()));
            }
        }
    }
    Ok(parts)
}

/// Adds an entity's parts as pending spawns, at the end of the requests, and gives their ids. A failure adds none.
pub(super) fn begin_spawns(
    rt: &mut Runtime,
    parent: EntityId,
    definition: &Definition,
) -> Result<Vec<EntityId>> {
    let parts = own_parts(rt, definition, &mut Vec::new(), &mut 0)?;
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let (owners, mut begun) = (&mut rt.world.owners, Vec::<PendingSpawn>::new());
    let caller = owners.current;
    // Only an entity with Lua has a random stream for its children's seeds.
    owners.current = Some(Owner::Entity(parent)).filter(|&it| owners.is_open(it)).unwrap_or(caller);
    let result = parts.into_iter().try_for_each(|(part, joint)| {
        let (part, world) = (pending::begin_spawn(rt, part)?, &mut rt.world);
        if let Some(slot) = world.entities.slot(part.id) {
            world.entities.info_mut(slot).parent = Some(parent);
        }
        world.parts.attach(&mut world.entities, part.id, parent, joint);
        world.parts.place_one(&mut world.entities, part.id);
        begun.push(part);
        Ok(())
    });
    rt.world.owners.current = caller;
    let ids = begun.iter().map(|part| part.id).collect();
    for part in begun {
        if result.is_ok() {
            rt.world.requests.push_back(Request::Spawn(part.into()));
        } else {
            rt.vms.promised -= usize::from(part.definition.needs_own_vm());
            end::discard(rt, part.id);
        }
    }
    result.map(|()| ids)
}

/// Takes the spawns of `ids`, which are in order, from among the requests after the first `older`.
pub(super) fn take_spawns(rt: &mut Runtime, ids: &[EntityId], older: usize) -> Vec<PendingSpawn> {
    let (requests, mut spawns) = (&mut rt.world.requests, Vec::new());
    if ids.is_empty() {
        return spawns;
    }
    for request in requests.split_off(older.min(requests.len())) {
        match request {
            Request::Spawn(part) if ids.binary_search(&part.id).is_ok() => spawns.push(*part),
            other => requests.push_back(other),
        }
    }
    spawns
}
