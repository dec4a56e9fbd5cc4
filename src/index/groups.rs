//! Positions in a list, grouped by a key.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::HashMap;

/// It keeps only a hash of each key, so it borrows nothing, and each answer has to be checked.
#[derive(Default)]
pub struct Groups {
    ranges: HashMap<u64, Range<usize>>,
    positions: Vec<u32>,
}

impl Groups {
    pub fn new<K: Hash>(members: impl Iterator<Item = (K, u32)>) -> Self {
        let mut groups = Self::default();
        let mut members: Vec<(u64, u32)> = members.map(|(key, position)| (groups.hash(key), position)).collect();
        members.sort_unstable();
        let runs = || members.chunk_by(|left, right| left.0 == right.0);
        groups.ranges.reserve(runs().count());
        for run in runs() {
            let start = groups.positions.len();
            groups.positions.extend(run.iter().map(|(_, position)| position));
            groups.ranges.insert(run[0].0, start..groups.positions.len());
        }
        groups
    }

    /// In ascending order. `key` is of the type that the groups were made with.
    pub fn get(&self, key: impl Hash) -> &[u32] {
        self.ranges.get(&self.hash(key)).map_or(&[], |range| &self.positions[range.clone()])
    }

    fn hash(&self, key: impl Hash) -> u64 {
        self.ranges.hasher().hash_one(key)
    }
}
