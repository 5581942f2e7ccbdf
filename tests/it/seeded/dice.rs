//! Random choices, read from a fuzzer's input or from bytes that a seed expands to.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A source of choices. Once its bytes run out, every choice is the first one.
pub struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into().into_iter())
    }

    pub fn from_seed(seed: u64) -> Self {
        let word = |index: u16| xxh3_64_with_seed(&index.to_le_bytes(), seed).to_le_bytes();
        Self::new((0..2048).flat_map(word).collect::<Vec<_>>())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let mut byte = || usize::from(self.0.next().unwrap_or(0));
        (if limit <= 32 { byte() } else { byte() << 8 | byte() }) % limit
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of `items`, each as likely as its weight.
    pub fn weighted<'a, T>(&mut self, items: &'a [(usize, T)]) -> &'a T {
        let mut roll = self.below(items.iter().map(|(weight, _)| weight).sum());
        for (weight, item) in items {
            match roll.checked_sub(*weight) {
                Some(rest) => roll = rest,
                None => return item,
            }
        }
        unreachable!("the roll is below the sum of the weights")
    }
}
