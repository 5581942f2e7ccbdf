//! `table.sort`, as a merge sort of our own: it is stable, it asks the same questions in every
//! build, and it ends with a permutation whatever the answers are.

use super::list::{EDIT, List};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::order::is_less;
use crate::scripting::stdlib::{args, billing};
use crate::vm::{Outcome, Raise, Returned, Stack, Table, Value};

/// The size of one item of a Lua table.
const ITEM_SIZE: usize = 16;

/// An item that is being sorted. The stack could not hold them all, so a table keeps them alive.
#[derive(Clone, Copy)]
enum Item {
    Int(i64),
    Float(f64),
    Kept(i64),
}

impl Item {
    #[inline]
    fn load(self, stack: &Stack<'_>, kept: Table) -> Value {
        match self {
            Self::Int(number) => Value::Int(number),
            Self::Float(number) => Value::Float(number),
            Self::Kept(index) => stack.get(kept, index),
        }
    }
}

pub(super) fn sort(cx: &mut Cx<'_>) -> Outcome {
    let list = List::arg(cx, 0, EDIT)?;
    let len = list.len(cx)?;
    if len < 2 {
        return Ok(Returned::NOTHING);
    }
    if len >= i32::MAX.into() {
        return Err(args::bad(cx, 0, "array too big"));
    }
    let comparator = args::optional(cx, 1, args::function)?;
    cx.charge(len as u64)?;
    cx.afford((len as usize).saturating_mul(ITEM_SIZE))?;

    let (kept, mut items) = (cx.new_table(), Vec::with_capacity(len as usize));
    for index in 1..=len {
        items.push(cx.scope(|cx| {
            list.get(cx, index).map(|value| match value {
                Value::Int(number) => Item::Int(number),
                Value::Float(number) => Item::Float(number),
                other => {
                    cx.set(kept, index, other);
                    Item::Kept(index)
                }
            })
        })?);
    }

    merge_sort(&mut items, &mut |a, b| {
        cx.scope(|cx| {
            let (a, b) = (a.load(cx, kept), b.load(cx, kept));
            let Some(comparator) = comparator else {
                return is_less(cx, a, b);
            };
            billing::callback(cx)?;
            cx.eval(comparator, (a, b)).map(Value::is_truthy)
        })
    })?;

    // A comparison may have given the table a metatable.
    let list = List::of(cx, list.value);
    for (index, item) in (1..).zip(items) {
        cx.scope(|cx| list.set(cx, index, item.load(cx, kept)))?;
    }
    Ok(Returned::NOTHING)
}

/// Merges runs of 1, 2, 4 and so on. After an error, `items` is of no use.
fn merge_sort(
    items: &mut [Item],
    is_less: &mut impl FnMut(Item, Item) -> Result<bool, Raise>,
) -> Result<(), Raise> {
    let (mut first_run, mut width) = (Vec::new(), 1);
    while width < items.len() {
        for pair in items.chunks_mut(2 * width).filter(|pair| pair.len() > width) {
            // Runs that are in order already cost one comparison.
            if width > 1 && !is_less(pair[width], pair[width - 1])? {
                continue;
            }
            first_run.clear();
            first_run.extend_from_slice(&pair[..width]);
            let mut second = width;
            for (taken, &item) in first_run.iter().enumerate() {
                while second < pair.len() && is_less(pair[second], item)? {
                    pair[taken + second - width] = pair[second];
                    second += 1;
                }
                pair[taken + second - width] = item;
            }
        }
        width *= 2;
    }
    Ok(())
}
