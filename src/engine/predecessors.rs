//! Pairs each unit with its earlier state.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::discover::Unit;
use crate::index::Applied;
use crate::model::{Object, Origin};

pub type Key<'a> = (&'a str, &'a str, Option<&'a str>, &'a str);

pub fn key(object: &Object) -> Key<'_> {
    (&object.kind, &object.group, object.namespace(), &object.name)
}

/// The earlier state of each current unit, under its current name, and the earlier units that are gone.
/// A new unit continues the vanished one with which it shares most objects, or else starts empty.
pub fn predecessors(earlier: Vec<Applied>, current: &[Applied]) -> (Vec<Applied>, Vec<Applied>) {
    let mut left: BTreeMap<String, Vec<Applied>> = BTreeMap::new();
    earlier.into_iter().for_each(|applied| left.entry(applied.unit.name.clone()).or_default().insert(0, applied));
    let namesakes: Vec<_> = current.iter().map(|applied| left.get_mut(&applied.unit.name)?.pop()).collect();
    let vanished: Vec<Applied> = left.into_values().flatten().collect();
    let newcomers = current.iter().zip(&namesakes).map(|(applied, namesake)| namesake.is_none().then_some(applied));
    let renamings = renamings(&vanished, newcomers);

    let mut vanished: Vec<_> = vanished.into_iter().map(Some).collect();
    let mut previous = Vec::new();
    for (position, ((applied, namesake), renaming)) in current.iter().zip(namesakes).zip(renamings).enumerate() {
        let empty = || Applied { unit: Unit::new(String::new(), applied.unit.kind), objects: Vec::new() };
        let mut predecessor = namesake.or_else(|| vanished[renaming?].take()).unwrap_or_else(empty);
        predecessor.unit.name = applied.unit.name.clone();
        predecessor.objects.iter_mut().for_each(|object| object.id.origin = Origin::Previous(position as u32));
        previous.push(predecessor);
    }
    (previous, vanished.into_iter().flatten().collect())
}

fn renamings<'a>(vanished: &[Applied], newcomers: impl Iterator<Item = Option<&'a Applied>>) -> Vec<Option<usize>> {
    let mut holders: HashMap<Key, Vec<usize>> = HashMap::default();
    for (position, applied) in vanished.iter().enumerate() {
        applied.objects.iter().for_each(|object| holders.entry(key(object)).or_default().push(position));
    }
    let mut taken = HashSet::default();
    let mut renaming = |newcomer: &Applied| {
        let mut shared: BTreeMap<usize, usize> = BTreeMap::new();
        let sharers = newcomer.objects.iter().filter_map(|object| holders.get(&key(object))).flatten();
        sharers.filter(|position| !taken.contains(*position)).for_each(|&at| *shared.entry(at).or_default() += 1);
        let ends_alike = |at: usize| vanished[at].unit.name.rsplit('/').next() == newcomer.unit.name.rsplit('/').next();
        let (best, _) = shared.into_iter().rev().max_by_key(|&(at, count)| (count, ends_alike(at)))?;
        taken.insert(best);
        Some(best)
    };
    newcomers.map(|newcomer| renaming(newcomer?)).collect()
}

/// Like [`predecessors`], for a copy in another folder, whose units' names only end the same.
pub fn predecessors_in_copy(mut earlier: Vec<Applied>, current: &[Applied]) -> Vec<Applied> {
    let mut pairs: Vec<Option<usize>> = vec![None; earlier.len()];
    let mut unpaired: Vec<usize> = (0..current.len()).collect();
    // Of several that end alike, the one with the least before that end is meant.
    unpaired.sort_by_key(|&at| std::cmp::Reverse(current[at].unit.identity.len()));
    let mut order: Vec<usize> = (0..earlier.len()).collect();
    order.sort_by_key(|&at| earlier[at].unit.identity.len());
    let longest = current.iter().map(|it| it.unit.identity.split('/').count()).max().unwrap_or_default();
    for length in (1..=longest).rev() {
        let mut by_tail: HashMap<&str, usize> =
            unpaired.iter().filter_map(|&at| Some((tail(&current[at].unit, length)?, at))).collect();
        for &at in &order {
            pairs[at] = pairs[at].or_else(|| by_tail.remove(tail(&earlier[at].unit, length)?));
        }
        let paired: HashSet<&usize> = pairs.iter().flatten().collect();
        unpaired.retain(|at| !paired.contains(at));
    }
    if let (&[only], 1) = (unpaired.as_slice(), pairs.iter().filter(|pair| pair.is_none()).count()) {
        pairs.iter_mut().for_each(|pair| *pair = pair.or(Some(only)));
    }
    for (applied, pair) in earlier.iter_mut().zip(pairs) {
        applied.unit.name = pair.map(|at| current[at].unit.name.clone()).unwrap_or_default();
    }
    let mut previous = predecessors(earlier, current).0;
    keep_comparable(&mut previous, current, true);
    previous
}

/// The last `length` names of its identity, if it has so many.
fn tail(unit: &Unit, length: usize) -> Option<&str> {
    let starts = unit.identity.rmatch_indices('/').map(|(at, _)| at + 1);
    starts.chain([0]).nth(length - 1).map(|start| &unit.identity[start..])
}

/// Forgets each earlier object that still exists and must not be compared with its successor. Of one that a folder
/// defines twice, as a set of examples does, it is not known which was applied.
pub fn keep_comparable(previous: &mut [Applied], current: &[Applied], checks_updates: bool) {
    for (old, new) in previous.iter_mut().zip(current) {
        let mut definitions: HashMap<Key, usize> = HashMap::default();
        old.objects.iter().for_each(|object| *definitions.entry(key(object)).or_default() += 1);
        let is_comparable = |key: &Key| checks_updates && definitions.get(key).is_none_or(|&count| count == 1);
        let forgotten: HashSet<Key> = new.objects.iter().map(key).filter(|key| !is_comparable(key)).collect();
        let is_kept: Vec<bool> = old.objects.iter().map(|object| !forgotten.contains(&key(object))).collect();
        let mut is_kept = is_kept.into_iter();
        old.objects.retain(|_| is_kept.next() == Some(true));
        old.objects.iter_mut().zip(0..).for_each(|(object, position)| object.id.position = position);
    }
}
