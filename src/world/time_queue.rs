//! Things that happen at set times: tasks, timers, shots and spawns.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// A time in seconds, as bits that sort as the time does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimeKey(pub u64);

impl TimeKey {
    pub fn at(seconds: f64) -> Self {
        Self(if seconds > 0.0 { seconds.to_bits() } else { 0 })
    }

    pub fn seconds(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// Values by time, and then by key.
#[derive(Clone)]
pub(crate) struct TimeQueue<K, V = ()>(BinaryHeap<Entry<K, V>>);

#[derive(Clone)]
struct Entry<K, V>((TimeKey, K), V);

impl<K: Ord + Copy, V> TimeQueue<K, V> {
    pub fn push(&mut self, time: f64, key: K, value: V) {
        self.0.push(Entry((TimeKey::at(time), key), value));
    }

    /// The earliest time; infinity if the queue is empty.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn next_time(&self) -> f64 {
        self.0.peek().map_or(f64::INFINITY, |Entry((time, _), _)| time.seconds())
    }

    /// Takes the earliest entry, if it is due by `limit`.
    #[inline]
    pub fn pop_due(&mut self, limit: f64) -> Option<(f64, K, V)> {
        let entry = (self.next_time() <= limit).then(|| self.0.pop())?;
        entry.map(|Entry((time, key), value)| (time.seconds(), key, value))
    }

    pub fn retain(&mut self, keep: impl Fn(K, &V) -> bool) {
        self.0.retain(|Entry((_, key), value)| keep(*key, value));
    }

    /// Drops the entries of things that have ended, once they outnumber the `live` ones.
    pub fn prune(&mut self, live: usize, is_live: impl Fn(K) -> bool) {
        if self.0.len() > 2 * live + 16 {
            self.retain(|key, _| is_live(key));
        }
    }

    /// Makes everything `delay` seconds later.
    pub fn postpone(&mut self, delay: f64) {
        for Entry((time, key), value) in std::mem::take(&mut self.0) {
            self.push(time.seconds() + delay, key, value);
        }
    }

    /// The time and key of every entry, in no particular order.
    pub fn times(&self) -> impl Iterator<Item = (f64, K)> {
        self.0.iter().map(|Entry((time, key), _)| (time.seconds(), *key))
    }

    /// Every entry, earliest first.
    pub fn sorted(&self) -> Vec<((TimeKey, K), &V)> {
        let mut entries: Vec<_> = self.0.iter().map(|Entry(when, value)| (*when, value)).collect();
        entries.sort_unstable_by_key(|&(when, _)| when);
        entries
    }
}

impl<K: Ord, V> Default for TimeQueue<K, V> {
    fn default() -> Self {
        Self(BinaryHeap::new())
    }
}

impl<K: Ord, V> FromIterator<((TimeKey, K), V)> for TimeQueue<K, V> {
    fn from_iter<I: IntoIterator<Item = ((TimeKey, K), V)>>(entries: I) -> Self {
        Self(entries.into_iter().map(|(when, value)| Entry(when, value)).collect())
    }
}

/// Reversed, since the heap gives its greatest entry first.
impl<K: Ord, V> Ord for Entry<K, V> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<K: Ord, V> PartialOrd for Entry<K, V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K: Ord, V> PartialEq for Entry<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K: Ord, V> Eq for Entry<K, V> {}
