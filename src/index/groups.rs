//! Positions in a list, grouped by a key.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::HashMap;

/// So few that a scan is faster than a table.
pub const FEW: usize = 8;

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
        members.dedup();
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

/// The part of a key that stands for a namespace, where one that nothing names may be any.
#[derive(Clone, Copy, Hash)]
pub enum Scope<'a> {
    All,
    In(Option<&'a str>),
}

impl<'a> Scope<'a> {
    /// Those under which something in this namespace stands.
    pub fn of(namespace: Option<&'a str>) -> [Self; 2] {
        [Self::All, Self::In(namespace)]
    }

    /// Those that hold all that may be in this namespace.
    pub fn seen_from(namespace: Option<&'a str>) -> impl Iterator<Item = Self> {
        let named = namespace.map(|_| Self::In(namespace));
        named.into_iter().chain([if named.is_some() { Self::In(None) } else { Self::All }])
    }
}

/// The positions of several ascending lists, ascending and each once.
pub fn merged<'l, Lists: IntoIterator<Item = &'l [u32]>>(lists: Lists) -> Merged<'l> {
    Merged(lists.into_iter().filter_map(Merged::head).collect())
}

pub struct Merged<'l>(BinaryHeap<Reverse<(u32, &'l [u32])>>);

impl<'l> Merged<'l> {
    fn head(list: &'l [u32]) -> Option<Reverse<(u32, &'l [u32])>> {
        list.split_first().map(|(&first, rest)| Reverse((first, rest)))
    }
}

impl Iterator for Merged<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let Reverse((least, _)) = *self.0.peek()?;
        while let Some(&Reverse((_, rest))) = self.0.peek().filter(|Reverse((first, _))| *first == least) {
            self.0.pop();
            self.0.extend(Self::head(rest));
        }
        Some(least)
    }
}
