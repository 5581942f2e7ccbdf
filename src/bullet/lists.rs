//! Many short lists in one table, so that a copy of them all is one allocation.

use std::marker::PhantomData;

use slab::Slab;

const END: u32 = u32::MAX;

/// Names a list in some [`Lists`] by its first item.
pub(super) struct List<T>(u32, PhantomData<T>);

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> List<T> {
    pub const EMPTY: Self = Self(END, PhantomData);

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == END
    }
}

#[derive(Clone)]
pub(super) struct Lists<T>(Slab<(T, List<T>)>);

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self(Slab::new())
    }
}

impl<T> Lists<T> {
    /// How many items there are in all the lists.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds an item at the front.
    #[inline]
    pub fn push(&mut self, list: &mut List<T>, item: T) {
        list.0 = self.0.insert((item, *list)) as u32;
    }

    #[inline]
    pub fn pop(&mut self, list: &mut List<T>) -> Option<T> {
        let (item, rest) = self.0.try_remove(list.0 as usize)?;
        *list = rest;
        Some(item)
    }

    #[inline]
    pub fn first(&self, list: List<T>) -> Option<&T> {
        self.0.get(list.0 as usize).map(|(item, _)| item)
    }

    #[inline]
    pub fn first_mut(&mut self, list: List<T>) -> Option<&mut T> {
        self.0.get_mut(list.0 as usize).map(|(item, _)| item)
    }

    /// The list without its first item.
    #[inline]
    pub fn rest(&self, list: List<T>) -> List<T> {
        self.0.get(list.0 as usize).map_or(List::EMPTY, |(_, rest)| *rest)
    }

    pub fn iter(&self, list: List<T>) -> impl Iterator<Item = &T> {
        std::iter::successors(Some(list), |&list| Some(self.rest(list)))
            .map_while(|list| self.first(list))
    }

    /// A new list of these items, in their order.
    pub fn collect(&mut self, items: impl DoubleEndedIterator<Item = T>) -> List<T> {
        let mut list = List::EMPTY;
        items.rev().for_each(|item| self.push(&mut list, item));
        list
    }

    #[inline]
    pub fn retain(&mut self, list: &mut List<T>, mut keep: impl FnMut(&mut T) -> bool) {
        let (mut last_kept, mut next) = (None, *list);
        while let Some((item, rest)) = self.0.get_mut(next.0 as usize) {
            let (index, rest) = (next.0 as usize, *rest);
            if keep(item) {
                last_kept = Some(index);
            } else {
                self.0.remove(index);
                *last_kept.map_or(&mut *list, |last| &mut self.0[last].1) = rest;
            }
            next = rest;
        }
    }
}
