//! Spawns the parts that a definition lists.

use super::{end, pending};
use crate::content::assets::Cursor;
use crate::content::level::{self, Definition, Joint};
use crate::scripting::runtime::{Resolved, Runtime, kinds};
use crate::world::{Owner, PendingSpawn, Request};
use crate::{EntityId, Error, FileError, Name, Result};

/// The most parts that one definition may have, with theirs, and how deeply they may nest.
const MAX_PARTS: usize = 4096;
const MAX_DEPTH: usize = 64;

/// How many parts an enemy would bring, with theirs. It fails for kinds that are parts of each other.
pub(crate) fn count(rt: &mut Runtime, definition: &Definition) -> Result<usize> {
    let mut total = 0;
    add_up(rt, definition, &mut Vec::new(), &mut total).map(|()| total)
}

fn add_up(
    rt: &mut Runtime,
    definition: &Definition,
    chain: &mut Vec<Option<Name>>,
    total: &mut usize,
) -> Result<()> {
    if definition.parts.is_null() {
        return Ok(());
    }
    let repeated = chain.iter().position(|kind| kind.is_some() && *kind == definition.kind);
    chain.push(definition.kind.clone());
    if let Some(first) = repeated {
        let names = Vec::from_iter(chain[first..].iter().flatten().map(Name::as_str));
        let problem = format!("kinds are parts of each other in a cycle: {}", names.join(" -> "));
        return Err(error_in(rt, &chain[..chain.len() - 1], problem));
    }
    for (part, _) in list(rt, definition, chain)? {
        *total += 1;
        if *total > MAX_PARTS || chain.len() > MAX_DEPTH {
            return Err(error_in(
                rt,
                chain,
                format!("an enemy may have {MAX_PARTS} in all, nested {MAX_DEPTH} deep"),
            ));
        }
        add_up(rt, &part, chain, total)?;
    }
    chain.pop();
    Ok(())
}

/// An error in the `parts` of the last kind of a chain.
fn error_in(rt: &Runtime, chain: &[Option<Name>], problem: String) -> Error {
    match chain.iter().flatten().next_back().and_then(|kind| kinds::kind_path(rt, kind).ok()) {
        Some(file) => {
            FileError { key: Some("parts".into()), ..FileError::new(file, problem) }.into()
        }
        None => Error::invalid("parts", problem),
    }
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
                return Err(error_in(rt, chain, cause.to_string()));
            }
        }
    }
    Ok(parts)
}

/// Adds an entity's parts as pending spawns, at the end of the requests. A failure adds none.
pub(super) fn begin_spawns(
    rt: &mut Runtime,
    parent: EntityId,
    definition: &Definition,
) -> Result<()> {
    if count(rt, definition)? == 0 {
        return Ok(());
    }
    let (owners, mut begun) = (&mut rt.world.owners, Vec::<PendingSpawn>::new());
    let caller = owners.current;
    // Only an entity with Lua has a random stream for its children's seeds.
    owners.current = Some(Owner::Entity(parent)).filter(|&it| owners.is_open(it)).unwrap_or(caller);
    let result = list(rt, definition, &[]).and_then(|parts| {
        parts.into_iter().try_for_each(|(part, joint)| {
            let (part, world) = (pending::begin_spawn(rt, part)?, &mut rt.world);
            world
                .entities
                .slot(part.id)
                .inspect(|&slot| world.entities.info_mut(slot).parent = Some(parent));
            world.parts.attach(&mut world.entities, part.id, parent, joint);
            world.parts.place_one(&mut world.entities, part.id);
            begun.push(part);
            Ok(())
        })
    });
    rt.world.owners.current = caller;
    for part in begun {
        if result.is_ok() {
            rt.world.requests.push_back(Request::Spawn(part.into()));
        } else {
            rt.vms.promised -= usize::from(part.definition.needs_own_vm());
            end::discard(rt, part.id);
        }
    }
    result
}

pub(super) fn count_own(rt: &mut Runtime, definition: &Definition) -> usize {
    if definition.parts.is_null() {
        0
    } else {
        list(rt, definition, &[]).map_or(0, |parts| parts.len())
    }
}

/// Takes the spawns of an entity's `count` listed parts from among the requests after the first `older`. They come
/// before any that its script has attached.
pub(super) fn take_spawns(
    rt: &mut Runtime,
    parent: EntityId,
    older: usize,
    count: usize,
) -> Vec<PendingSpawn> {
    let (world, mut spawns) = (&mut rt.world, Vec::new());
    if count == 0 {
        return spawns;
    }
    for request in world.requests.split_off(older.min(world.requests.len())) {
        match request {
            Request::Spawn(part)
                if spawns.len() < count
                    && world.parts.parent_of(part.id).is_some_and(|(it, _)| it == parent) =>
            {
                spawns.push(*part)
            }
            other => world.requests.push_back(other),
        }
    }
    spawns
}
