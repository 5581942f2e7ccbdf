//! A breadth-first walk that needs no recursion, however deep the data.

use rustc_hash::FxHashMap;

use crate::scripting::runtime::Cx;
use crate::vm::{Stack, Table, Value};

/// The objects that a walk has met, numbered from 0 in the order met.
pub(crate) struct Queue {
    /// Keeps them alive, so that their addresses stay their own.
    list: Table,
    numbers: FxHashMap<usize, usize>,
    visited: usize,
}

impl Queue {
    pub fn new(stack: &Stack<'_>) -> Self {
        const USUAL: usize = 28;
        let numbers = FxHashMap::with_capacity_and_hasher(USUAL, Default::default());
        Self { list: stack.new_table_for(USUAL, 0), numbers, visited: 0 }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// The object's number, which is new if the object is.
    pub fn add(&mut self, stack: &Stack<'_>, object: Value) -> usize {
        let next = self.len();
        *self.numbers.entry(stack.address(object)).or_insert_with(|| {
            stack.set(self.list, next + 1, object);
            next
        })
    }

    pub fn number(&self, stack: &Stack<'_>, value: Value) -> Option<usize> {
        self.numbers.get(&stack.address(value)).copied().filter(|_| stack.bytes(value).is_none())
    }

    pub fn get(&self, stack: &Stack<'_>, number: usize) -> Value {
        stack.get(self.list, number + 1)
    }

    /// The objects' numbers in order of creation. The order in which a walk meets them depends on hashes.
    pub fn oldest_first(&self, cx: &mut Cx<'_>) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by_cached_key(|&number| cx.scope(|cx| cx.serial(self.get(cx, number))));
        order
    }

    /// The number of the oldest object that has not been visited.
    pub fn next(&mut self) -> Option<usize> {
        (self.visited < self.len()).then(|| {
            self.visited += 1;
            self.visited - 1
        })
    }
}
