//! The names of an enemy's observers.

use std::iter::{FlatMap, once};
use std::slice::Iter;
use std::sync::Arc;

use crate::Name;

/// A kind's list and then an entry's. They stay apart, so that all entries share the kind's.
/// No list is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observers {
    pub lists: Vec<Arc<[Name]>>,
}

impl Observers {
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    pub(super) fn after(self, kind: &Self) -> Self {
        Self { lists: [&kind.lists[..], &self.lists].concat() }
    }
}

impl FromIterator<Name> for Observers {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let list: Arc<[Name]> = names.into_iter().collect();
        Self { lists: once(list).filter(|list| !list.is_empty()).collect() }
    }
}

impl<'a> IntoIterator for &'a Observers {
    type Item = &'a Name;
    type IntoIter = FlatMap<Iter<'a, Arc<[Name]>>, &'a [Name], fn(&Arc<[Name]>) -> &[Name]>;

    fn into_iter(self) -> Self::IntoIter {
        self.lists.iter().flat_map(|list| list)
    }
}

impl PartialEq for Observers {
    fn eq(&self, other: &Self) -> bool {
        self.lists == other.lists || self.iter().eq(other)
    }
}
