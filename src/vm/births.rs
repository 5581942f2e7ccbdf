//! The order in which a VM makes its tables, functions and points while a file loads.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Births {
    /// How many files are loading, one inside another.
    depth: Cell<u32>,
    count: Cell<u64>,
    /// By address. A new object overwrites the entry of a freed one that had its address.
    numbers: RefCell<FxHashMap<usize, u64>>,
}

impl Births {
    /// Starts to number new objects, and gives the number of the first.
    pub fn start(&self) -> u64 {
        self.depth.update(|depth| depth + 1);
        self.count.get()
    }

    /// Ends the matching [`Self::start`]. The outermost forgets every number.
    pub fn stop(&self) {
        self.depth.update(|depth| depth - 1);
        if self.depth.get() == 0 {
            self.numbers.take();
        }
    }

    #[inline]
    pub(super) fn note(&self, address: usize) {
        if self.depth.get() > 0 {
            self.numbers.borrow_mut().insert(address, self.count.replace(self.count.get() + 1));
        }
    }

    /// The number of the object at `address`, unless it is older than the outermost `start`.
    pub fn number(&self, address: usize) -> Option<u64> {
        self.numbers.borrow().get(&address).copied()
    }
}
