//! `next` in a fixed order: numbers, strings by bytes, booleans, entities by id, instances by age, and then the rest by age.
//!
//! A walk sorts the table's keys once and keeps them for as long as it lasts, or until the next tick.

use std::cmp::Ordering;

use super::{args, billing};
use crate::scripting::bind::{entity_of, point};
use crate::scripting::component::instance_of;
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Key, Native, Outcome, Raise, Stack, Table, Value};

pub(crate) const NEXT: Native = native!(next);

/// Maps each table that is being walked to its sorted keys, and each that has been to false.
pub(crate) static WALKS: Key = Key("walks");
/// In a list of sorted keys: the place of the key given last, the tick of the sorting, and whether
/// a `for` loop alone has asked for them. Exact saves hold such lists, and may have forged them.
const PLACE: i64 = 0;
const TICK: i64 = -1;
const IN_LOOP: i64 = -2;

/// In a table of up to this many keys, each call of `next` outside a loop looks for new ones.
const FEW_KEYS: usize = 32;
/// A look through a table with space for this many entries is worth a look at the clock.
const SLOW_CAPACITY: usize = 4096;
/// Looking through this many keys for a new one costs one instruction.
const KEYS_PER_INSTRUCTION: usize = 16;

/// Comparing this many bytes of two strings costs one instruction.
const BYTES_PER_INSTRUCTION: usize = 256;

/// A key's place in the order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number(Number),
    /// Its first bytes, the rest of them, and its length.
    Text([u64; 2], Option<Box<[u8]>>, usize),
    Flag(bool),
    /// Its id, and whether it is a handle.
    Entity(u64, bool),
    /// A component, controller or service, by its id.
    Instance(u64),
    Object(Box<(&'static str, [u64; 2], Option<u64>)>),
    /// A function of the host's or of Lua's, by its address.
    Native(usize),
    /// By its serial number.
    Other(u64),
}

/// Orders integers and floats together, exactly: by nearest float, then by what rounding lost.
struct Number(f64, i64);

impl Number {
    fn of(integer: i64) -> Self {
        Self(integer as f64, (i128::from(integer) - integer as f64 as i128) as i64)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

/// `a < b`, at the script's expense. Strings go by their bytes, whatever the locale.
#[inline]
pub(super) fn is_less(cx: &mut Cx<'_>, a: Value, b: Value) -> Result<bool, Raise> {
    cx.charge(1)?;
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a < b),
        (Value::Float(a), Value::Float(b)) => Ok(a < b),
        (Value::Int(a), Value::Float(b)) => {
            let Number(rounded, lost) = Number::of(a);
            Ok((rounded, lost) < (b, 0))
        }
        (Value::Float(a), Value::Int(b)) => {
            let Number(rounded, lost) = Number::of(b);
            Ok((a, 0) < (rounded, lost))
        }
        _ => match (cx.bytes(a), cx.bytes(b)) {
            (Some(a), Some(b)) => {
                cx.charge((a.len().min(b.len()) / BYTES_PER_INSTRUCTION) as u64).map(|()| a < b)
            }
            _ => billing::callback(cx).and_then(|()| cx.less_than(a, b)),
        },
    }
}

#[inline(always)]
fn rank(stack: &Stack<'_>, key: Value) -> Result<Rank, Raise> {
    let Some(bytes) = stack.bytes(key) else {
        return stack.charge(1).map(|()| rank_of_other(stack, key));
    };
    stack.charge(1 + (bytes.len() / BYTES_PER_INSTRUCTION) as u64)?;
    let (mut start, (head, rest)) = ([0; 16], bytes.split_at(bytes.len().min(16)));
    start[..head.len()].copy_from_slice(head);
    let start = u128::from_be_bytes(start);
    Ok(Rank::Text(
        [(start >> 64) as u64, start as u64],
        (!rest.is_empty()).then(|| rest.into()),
        bytes.len(),
    ))
}

fn rank_of_other(stack: &Stack<'_>, key: Value) -> Rank {
    match key.integer().map_or(key, Value::Int) {
        Value::Int(n) => Rank::Number(Number::of(n)),
        Value::Float(x) => Rank::Number(Number(x, 0)),
        Value::Bool(flag) => Rank::Flag(flag),
        _ => match (entity_of(stack, key), stack.object(key), stack.serial(key)) {
            (Some(id), object, _) => Rank::Entity(id.to_bits(), object.is_some()),
            (_, Some((class, payload)), serial) if !class.is(&point::POINT) => {
                Rank::Object(Box::new((class.name, payload, serial)))
            }
            (.., None) => Rank::Native(stack.address(key)),
            (.., Some(serial)) => key
                .table()
                .and_then(|table| instance_of(stack, table))
                .map_or(Rank::Other(serial), Rank::Instance),
        },
    }
}

/// A list of the table's keys in the fixed order. Its cost does not depend on the table's layout.
pub(crate) fn sorted_keys(stack: &mut Stack<'_>, table: Table) -> Result<Table, Raise> {
    if let Some((list, count)) = stack.sorted_fields(table, 0) {
        return stack.charge(count as u64 + sorting_cost(count)).map(|()| list);
    }
    let (mut ranks, mut entries) =
        (Vec::with_capacity(stack.capacity(table).min(64)), stack.entries(table));
    while let Some((position, key)) = entries.next_key(stack) {
        ranks.push((rank(stack, key)?, position));
    }
    let mut order: Vec<&(Rank, usize)> = ranks.iter().collect();
    order.sort_unstable_by(|(a, _), (b, _)| match (a, b) {
        (Rank::Text([a, _], ..), Rank::Text([b, _], ..)) if a != b => a.cmp(b),
        _ => a.cmp(b),
    });
    let list = stack.new_table_for(order.len(), 0);
    let mut entries = stack.entries(table);
    for (place, &(_, position)) in (1usize..).zip(order) {
        let key = entries.key_at(stack, position);
        stack.set(list, place, key);
    }
    stack.charge(sorting_cost(ranks.len())).map(|()| list)
}

pub(super) fn sorting_cost(keys: usize) -> u64 {
    keys as u64 * u64::from(keys.max(1).ilog2()) / 4
}

fn next(cx: &mut Cx<'_>) -> Outcome {
    let (table, key) = (args::table(cx, 0)?, cx.arg(1));
    let walks = cx.weak_table(&WALKS, "k");
    if key.is_nil() {
        cx.set(walks, table, false);
        return first(cx, table);
    }

    let (tick, in_loop) = (cx.rt.world.clock.ticks, cx.is_loop_iterator());
    let mut known =
        cx.get(walks, table).table().filter(|&keys| cx.raw_equal(cx.get(keys, TICK), tick));
    // A loop that looks ahead with `next` asks for each key twice.
    let last_place = known.and_then(|keys| {
        let last = cx.get(keys, PLACE).integer()?.clamp(1, u32::MAX.into()) as usize;
        [last, last - 1]
            .into_iter()
            .find(|&place| place > 0 && cx.raw_equal(cx.get(keys, place), key))
    });
    let was_in_loop = known.is_none_or(|keys| cx.get(keys, IN_LOOP).is_truthy());
    // Only the next step of the same walk may miss a new key, as it may in Lua.
    if let Some(keys) = known {
        let is_same_walk =
            last_place.is_some() && (in_loop || (!was_in_loop && cx.len(keys) > FEW_KEYS));
        if !is_same_walk && has_new_keys(cx, table, keys)? {
            known = None;
        }
    }
    let keys = match known {
        Some(keys) => keys,
        None => sorted_keys(cx, table)?,
    };
    let mut place = match last_place.filter(|_| known.is_some()) {
        Some(place) => place,
        None if !may_have_been_given(cx, walks, table, key) => {
            return Err(cx.throw("invalid key to 'next'"));
        }
        None => count_up_to(cx, keys, key)?,
    };
    let mark = cx.mark();
    loop {
        place += 1;
        let key = cx.get(keys, place);
        if key.is_nil() {
            cx.set(walks, table, false);

            return cx.give(Value::Nil);
        }
        let value = cx.get(table, key);
        if !value.is_nil() {
            cx.set(keys, PLACE, place);
            cx.set(keys, IN_LOOP, in_loop && was_in_loop);
            if known.is_none() {
                cx.set(keys, TICK, tick);
                cx.set(walks, table, keys);
            }
            return cx.give((key, value));
        }
        // It was cleared during the walk.
        cx.cut(mark);
        cx.charge(1)?;
    }
}

/// Whether the table has a key that is not among `keys`.
fn has_new_keys(cx: &mut Cx<'_>, table: Table, keys: Table) -> Result<bool, Raise> {
    let places = 1..=cx.len(keys);
    let kept =
        places.filter(|&at| cx.scope(|cx| !cx.get(table, cx.get(keys, at)).is_nil())).count();
    let (mut count, mut entries) = (0, cx.entries(table));
    while entries.next(cx).is_some() {
        count += 1;
    }
    cx.charge((count.max(cx.len(keys)) / KEYS_PER_INSTRUCTION) as u64)?;
    Ok(count > kept)
}

/// Whether a walk can have given this key. It may have been cleared since, and Lua forgets such a key
/// at a moment that depends on hashes. After a load, any table may have been walked.
fn may_have_been_given(cx: &mut Cx<'_>, walks: Table, table: Table, key: Value) -> bool {
    let was_walked = cx.rt.is_restored || cx.was_walked(table) || !cx.get(walks, table).is_nil();
    !key.number().is_some_and(f64::is_nan) && (was_walked || cx.knows_key(table, key))
}

/// The least key needs no sorting, which keeps `next(t) == nil` linear.
pub(super) fn first(stack: &mut Stack<'_>, table: Table) -> Outcome {
    let (mut least, mut entries) = (None, stack.entries(table));
    while let Some((position, key)) = entries.next_key(stack) {
        let rank = rank(stack, key)?;
        if least.as_ref().is_none_or(|(least, _)| rank < *least) {
            least = Some((rank, position));
        }
    }
    // A table keeps its size when it is emptied, and no charge covers the empty places.
    if stack.capacity(table) > SLOW_CAPACITY {
        stack.check_time()?;
    }
    let Some((_, position)) = least else { return stack.give(Value::Nil) };
    let key = entries.key_at(stack, position);
    stack.give((key, stack.get(table, key)))
}

/// How many of the sorted `keys` come no later than `key`.
pub(super) fn count_up_to(stack: &mut Stack<'_>, keys: Table, key: Value) -> Result<usize, Raise> {
    let (wanted, mark) = (rank(stack, key)?, stack.mark());
    let (mut low, mut high) = (0, stack.len(keys));
    while low < high {
        let middle = (low + high).div_ceil(2);
        match rank(stack, stack.get(keys, middle))? <= wanted {
            true => low = middle,
            false => high = middle - 1,
        }
        stack.cut(mark);
    }
    Ok(low)
}
