//! `next` in a fixed order: numbers, strings by bytes, booleans, entities by id, instances by age, and then the rest.
//!
//! A walk sorts the table's keys once and keeps them for as long as it lasts, or until the next tick.

use std::cmp::Ordering;

use super::{args, billing};
use crate::scripting::bind::{entity_of, point};
use crate::scripting::component::instance_of;
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Key, Native, Outcome, Raise, Stack, Table, Value};

pub(super) const NEXT: Native = native!(next);

/// Maps each table that is being walked to its sorted keys, and each that has been to false.
static WALKS: Key = Key("walks");
/// Holds the least key so far, which a scan would drop from the stack.
static LEAST: Key = Key("least key");
/// In a list of sorted keys: the place of the key given last, the tick of the sorting, and whether
/// a `for` loop alone has asked for them.
const PLACE: i64 = 0;
const TICK: i64 = -1;
const IN_LOOP: i64 = -2;

/// In a table of up to this many keys, each call of `next` outside a loop looks for new ones.
const FEW_KEYS: usize = 32;
/// Looking through this many keys for a new one costs one instruction.
const KEYS_PER_INSTRUCTION: usize = 16;

/// Comparing this many bytes of two strings costs one instruction.
const BYTES_PER_INSTRUCTION: usize = 256;

/// A key's place in the order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number(Number),
    Text(Box<[u8]>),
    Flag(bool),
    /// Its id, and whether it is a handle.
    Entity(u64, bool),
    /// A component, controller or service, by its id.
    Instance(u64),
    Object(&'static str, [u64; 2], usize),
    /// Nothing tells these apart but their addresses, so their order varies.
    Other(usize),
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

fn rank(stack: &Stack<'_>, key: Value) -> Result<Rank, Raise> {
    let bytes = stack.bytes(key);
    stack.charge(1 + bytes.map_or(0, |bytes| (bytes.len() / BYTES_PER_INSTRUCTION) as u64))?;
    Ok(match (key.integer().map_or(key, Value::Int), bytes) {
        (_, Some(bytes)) => Rank::Text(bytes.into()),
        (Value::Int(n), _) => Rank::Number(Number::of(n)),
        (Value::Float(x), _) => Rank::Number(Number(x, 0)),
        (Value::Bool(flag), _) => Rank::Flag(flag),
        _ => match (entity_of(stack, key), stack.object(key)) {
            (Some(id), object) => Rank::Entity(id.to_bits(), object.is_some()),
            (_, Some((class, payload))) if !class.is(&point::POINT) => {
                Rank::Object(class.name, payload, stack.address(key))
            }
            _ => key
                .table()
                .and_then(|table| instance_of(stack, table))
                .map_or(Rank::Other(stack.address(key)), Rank::Instance),
        },
    })
}

/// A list of the table's keys in the fixed order. Its cost does not depend on the table's layout.
pub(crate) fn sorted_keys(stack: &mut Stack<'_>, table: Table) -> Result<Table, Raise> {
    let mut ranks = Vec::new();
    let sorted = stack.new_table();
    let mark = stack.mark();
    let unsorted = stack.new_table();
    let mut entries = stack.entries(table);
    while let Some((key, _)) = entries.next(stack) {
        let place = ranks.len() + 1;
        ranks.push((rank(stack, key)?, place));
        stack.set(unsorted, place, key);
    }
    stack.charge(ranks.len() as u64 * u64::from(ranks.len().max(1).ilog2()) / 4)?;
    ranks.sort_unstable();
    let inner = stack.mark();
    for (place, (_, source)) in (1usize..).zip(ranks) {
        stack.set(sorted, place, stack.get(unsorted, source));
        stack.cut(inner);
    }
    stack.cut(mark);
    Ok(sorted)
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
        let last = cx.get(keys, PLACE).integer()? as usize;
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
    let was_walked = cx.rt.is_restored || !cx.get(walks, table).is_nil();
    !key.number().is_some_and(f64::is_nan) && (was_walked || cx.knows_key(table, key))
}

/// The least key needs no sorting, which keeps `next(t) == nil` linear.
fn first(stack: &mut Stack<'_>, table: Table) -> Outcome {
    let (holder, mut least) = (stack.private_table(&LEAST, drop), None);
    let mut entries = stack.entries(table);
    while let Some((key, _)) = entries.next(stack) {
        let rank = rank(stack, key)?;
        if least.as_ref().is_none_or(|least| rank < *least) {
            stack.set(holder, 1i64, key);
            least = Some(rank);
        }
    }
    if least.is_none() {
        return stack.give(Value::Nil);
    }

    let key = stack.get(holder, 1i64);
    stack.set(holder, 1i64, false);
    stack.give((key, stack.get(table, key)))
}

/// How many of the sorted `keys` come no later than `key`.
fn count_up_to(stack: &mut Stack<'_>, keys: Table, key: Value) -> Result<usize, Raise> {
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
