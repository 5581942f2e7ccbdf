//! The `entity` table.
//!
//! A lookup that misses the table itself goes to its *backing*, a plain table with the read-only
//! fields, and only then to Rust. So reading `health` costs no call, and assigning it, as it is
//! not in the table, reaches our `__newindex`. The script's own metatable comes last.

use super::chain::{self, CLASS};
use super::declare::find;
use super::mismatch;
use crate::EntityId;
use crate::scripting::bind::MOTION_FIELDS;
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Key, Native, Outcome, Raise, Returned, Stack, Table, Value, fail};
use crate::world::Entities;

/// In the metatable: the entity's id.
static ID: Key = Key("id");
/// In the backing: the entity table.
static FRONT: Key = Key("front");
/// In the registry: the metatable of every backing.
static BACKING_METATABLE: Key = Key("backing metatable");

pub(crate) const VITAL_FIELDS: [&str; 2] = ["health", "max_health"];
/// Scripts may count on these being numbers from the start.
const ZEROED_FIELDS: [&str; 4] = ["phase", "phase_timer", "shoot_timer", "angle"];

/// A field whose true value is the host's.
#[derive(Clone, Copy)]
pub(crate) enum StateField {
    Motion(usize),
    Vital(usize),
}

impl StateField {
    pub fn named(name: &[u8]) -> Option<Self> {
        let among = |names: &[&str]| names.iter().position(|known| known.as_bytes() == name);
        (among(&MOTION_FIELDS).map(Self::Motion)).or_else(|| among(&VITAL_FIELDS).map(Self::Vital))
    }

    pub fn read(self, entities: &Entities, slot: usize) -> f32 {
        match self {
            Self::Motion(index) => entities.motion(slot)[index],
            Self::Vital(index) => entities[slot].vitals()[index],
        }
    }
}

/// Makes a plain table the table of the entity `id`.
pub(crate) fn adopt(stack: &Stack<'_>, entity: Table, id: EntityId) -> Table {
    let backing = stack.new_table_for(0, 4);
    stack.set(backing, "id", id.to_bits());
    stack.set(backing, &FRONT, entity);
    stack.set_metatable(backing, Some(backing_metatable(stack)));
    stack.set_metatable(entity, Some(new_metatable(stack, id, backing)));
    entity
}

pub(crate) fn backing_metatable(stack: &Stack<'_>) -> Table {
    stack.private_table(&BACKING_METATABLE, |metatable| {
        stack.set(metatable, "__index", native!(read_missing));
    })
}

/// A table for a new entity. One that is about to be mirrored gets its motion fields first, and
/// spare capacity to avoid a rehash, so that the fields read most often head their hash chains.
pub(crate) fn new(stack: &Stack<'_>, id: EntityId, is_mirrored: bool) -> Table {
    let entity = adopt(stack, stack.new_table_for(0, if is_mirrored { 16 } else { 4 }), id);
    for field in MOTION_FIELDS.into_iter().filter(|_| is_mirrored) {
        stack.set(entity, field, 0.0);
    }
    for field in ZEROED_FIELDS {
        stack.set(entity, field, 0i64);
    }
    entity
}

fn new_metatable(stack: &Stack<'_>, id: EntityId, backing: Table) -> Table {
    let metatable = stack.new_table_for(0, 4);
    stack.set(metatable, "__index", backing);
    stack.set(metatable, "__newindex", native!(write_missing));
    stack.set(metatable, "__pairs", PAIRS);
    stack.set(metatable, &ID, id.to_bits());
    metatable
}

/// The entity that `table` belongs to, if it is an entity table.
pub(crate) fn id(stack: &Stack<'_>, table: Table) -> Option<EntityId> {
    let id = stack.get(stack.metatable(table)?, &ID).integer()?;
    Some(EntityId::from_bits(id as u64))
}

pub(super) fn backing(stack: &Stack<'_>, entity: Table) -> Option<Table> {
    stack.get(stack.metatable(entity)?, "__index").table()
}

/// The health and maximum health that the table holds, as it does while its entity is mirrored or gone.
pub(crate) fn stored_vitals(stack: &Stack<'_>, entity: Table) -> Option<[f32; 2]> {
    let backing = backing(stack, entity)?;
    let [health, max_health] = VITAL_FIELDS.map(|name| stack.get(backing, name).number());
    Some([health? as f32, max_health? as f32])
}

/// Chains a script's metatable behind ours.
pub(crate) fn set_class(stack: &mut Stack<'_>, entity: Table, class: Option<Table>) {
    set_class_with(stack, entity, class, class);
}

/// The same, with the metamethods that the class had when it was set, as [`forwarded`] gives them.
pub(crate) fn set_class_with(
    stack: &mut Stack<'_>,
    entity: Table,
    class: Option<Table>,
    metamethods: Option<Table>,
) {
    let (Some(id), Some(backing)) = (id(stack, entity), backing(stack, entity)) else {
        return;
    };
    let metatable = new_metatable(stack, id, backing);
    stack.set_metatable(entity, Some(metatable));
    stack.set(metatable, &CLASS, class);
    metamethods.into_iter().for_each(|from| copy_metamethods(stack, from, metatable));
}

/// A new table with the metamethods that an entity has taken from its class.
pub(crate) fn forwarded(stack: &mut Stack<'_>, entity: Table) -> Table {
    let metamethods = stack.new_table();
    stack.metatable(entity).into_iter().for_each(|from| copy_metamethods(stack, from, metamethods));
    metamethods
}

fn copy_metamethods(stack: &mut Stack<'_>, from: Table, to: Table) {
    const FORWARDED: &str = "__add __sub __mul __div __mod __pow __unm __idiv __band __bor __bxor \
        __shl __shr __bnot __concat __len __eq __lt __le __call __close __tostring __name __pairs \
        __metatable __type";
    let mark = stack.mark();
    for name in FORWARDED.split(' ') {
        let metamethod = stack.get(from, name);
        if !metamethod.is_nil() && !stack.raw_equal(metamethod, PAIRS) {
            stack.set(to, name, metamethod);
        }
        stack.cut(mark);
    }
}

/// A field as the script would read it, short of running the script's own `__index`.
pub(crate) fn field(cx: &Cx<'_>, entity: Table, name: &str) -> Value {
    let stored = [Some(entity), backing(cx, entity)].into_iter().flatten();
    (stored.map(|table| cx.get(table, name)).find(|value| !value.is_nil()))
        .or_else(|| live_field(cx, entity, name.as_bytes()))
        .unwrap_or(Value::Nil)
}

fn live_field(cx: &Cx<'_>, entity: Table, name: &[u8]) -> Option<Value> {
    let (field, entities) = (StateField::named(name)?, &cx.rt.world.entities);
    Some(Value::Float(field.read(entities, entities.slot(id(cx, entity)?)?).into()))
}

/// The backing's `__index`.
fn read_missing(cx: &mut Cx<'_>) -> Outcome {
    let (key, name) = (cx.arg(1), cx.arg_bytes(1).unwrap_or_default());
    let Some(entity) = cx.arg(0).table().and_then(|backing| cx.get(backing, &FRONT).table()) else {
        return cx.give(Value::Nil);
    };
    if let Some(value) = live_field(cx, entity, name) {
        return cx.give(value);
    }
    let inherited = chain::index(cx, entity.into(), key)?;
    if !inherited.is_nil() {
        return cx.give(inherited);
    }
    cx.give(method(cx, name))
}

/// A method of entity tables and handles.
pub(super) fn method(cx: &Cx<'_>, name: &[u8]) -> Option<Native> {
    cx.rt.config.entity_methods.iter().find_map(|methods| find(methods, name))
}

/// The entity's `__newindex`.
fn write_missing(cx: &mut Cx<'_>) -> Outcome {
    let (key, value) = (cx.arg(1), cx.arg(2));
    let Some(entity) = cx.arg(0).table() else {
        return Ok(Returned::NOTHING);
    };
    let name = cx.arg_bytes(1).unwrap_or_default();
    match StateField::named(name) {
        Some(StateField::Motion(index)) => write_motion(cx, entity, index, value)?,
        Some(StateField::Vital(0)) => {
            fail!("`entity.health` is read-only; use `set_health(entity, value)`")
        }
        Some(StateField::Vital(_)) => {
            fail!(
                "`entity.max_health` is read-only; it is the `health` of the enemy's kind, level entry or `Spawn`"
            )
        }
        None if name == b"id" => {
            fail!("`entity.id` is read-only, like `health`, which only `set_health` changes")
        }
        None => chain::assign(cx, entity, key, value)?,
    }
    Ok(Returned::NOTHING)
}

fn write_motion(cx: &mut Cx<'_>, entity: Table, index: usize, value: Value) -> Result<(), Raise> {
    let number = value.number().map(|number| number as f32).filter(|number| number.is_finite());
    let number = number.ok_or_else(|| bad_motion(cx, index, value))?;
    match id(cx, entity).and_then(|id| cx.rt.scripted(id)) {
        _ if !cx.rt.config.is_server => fail!("a renderer cannot move its entity"),
        Some(scripted) if !scripted.is_mirrored() => {
            let slot = scripted.record;
            cx.rt.world.entities.set_motion_field(slot, index, number);
        }
        _ => cx.set(entity, MOTION_FIELDS[index], value),
    }
    Ok(())
}

#[cold]
pub(super) fn bad_motion(stack: &Stack<'_>, index: usize, value: Value) -> Raise {
    let field = format!("entity.{}", MOTION_FIELDS[index]);
    super::declare::name_parameter(mismatch(stack, "a finite number", value), &field)
}

const PAIRS: Native = native!(pairs);

/// Iterates over a copy that has the host's fields too.
fn pairs(cx: &mut Cx<'_>) -> Outcome {
    let copy = cx.new_table_for(0, 16);
    if let Some(entity) = cx.arg(0).table() {
        let stored = backing(cx, entity).map_or(0, |backing| cx.copy_entries(backing, copy));
        // The backing has the vitals beside the id only while the entity is mirrored.
        let vitals = VITAL_FIELDS.into_iter().filter(|_| stored <= 1);
        let in_table = cx.read_fields(entity, super::ALL_FIELDS);
        let motion = MOTION_FIELDS.into_iter().zip(in_table).filter(|(_, value)| value.is_nan());
        for name in vitals.chain(motion.map(|(name, _)| name)) {
            cx.scope(|cx| cx.set(copy, name, field(cx, entity, name)));
        }
        cx.copy_into(entity, copy)?;
    }
    cx.give((crate::scripting::stdlib::NEXT, copy, Value::Nil))
}
