//! Numbers the values that many entities share, so that a save or a snapshot writes each once.

use rustc_hash::FxHashMap;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

/// A list of entries `E`, one for each distinct value `V` that has been added.
///
/// Equal entries get one index whether or not their values share memory, which differs between peers.
pub(crate) struct Pool<V, E> {
    pub entries: Vec<E>,
    /// Holds each value, so that no other takes its address.
    by_address: FxHashMap<usize, (usize, V)>,
    by_digest: FxHashMap<u128, usize>,
}

impl<V: Clone, E: Serialize> Pool<V, E> {
    /// The index of the value at `address`. `entry` is called only if the address is new.
    pub fn add(&mut self, value: &V, address: usize, entry: impl FnOnce(&mut Self) -> E) -> usize {
        if let Some(&(index, _)) = self.by_address.get(&address) {
            return index;
        }
        let entry = entry(self);
        let bytes = postcard::to_stdvec(&entry).expect("our types all have known lengths");
        let index = *self.by_digest.entry(xxh3_128(&bytes)).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() - 1
        });
        self.by_address.insert(address, (index, value.clone()));
        index
    }
}

impl<V, E> Default for Pool<V, E> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_address: Default::default(), by_digest: Default::default() }
    }
}
