//! A table of positions in a list of objects.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;

/// Positions by key. It only ever grows and keeps no keys, so each answer has to be checked.
#[derive(Clone, Default)]
pub struct Positions {
    latest: HashMap<u64, usize>,
    /// A position, and the link that was added under the same key before it.
    links: Vec<(usize, Option<usize>)>,
}

impl Positions {
    pub fn add(&mut self, key: (&str, Option<&str>), position: usize) {
        let key = self.hash(key);
        if self.latest.get(&key).is_none_or(|&link| self.links[link].0 != position) {
            self.links.push((position, self.latest.insert(key, self.links.len())));
        }
    }

    /// In order, and each once.
    pub fn get(&self, key: (&str, Option<&str>)) -> Vec<usize> {
        let mut positions: Vec<usize> = self.unordered(key).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    pub fn reserve_for(&mut self, other: &Self) {
        self.latest.reserve(other.latest.len());
        self.links.reserve(other.links.len());
    }

    pub fn unordered(&self, key: (&str, Option<&str>)) -> impl Iterator<Item = usize> {
        let latest = self.latest.get(&self.hash(key)).copied();
        std::iter::successors(latest, |&link| self.links[link].1).map(|link| self.links[link].0)
    }

    fn hash(&self, key: impl Hash) -> u64 {
        self.latest.hasher().hash_one(key)
    }
}
