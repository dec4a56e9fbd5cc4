//! Which claim has which volume. Each takes the smallest that are still free, as the control plane does.

use foldhash::{HashMap, HashSet};

use crate::model::{Claim, ClaimSource, ObjectId};
use crate::predict::placement::Volumes;

type PlaceOnShelf = (usize, usize);

#[derive(Default)]
pub struct Taken<'a> {
    /// Each claim that has asked, with the volumes that would have suited it.
    claims: Vec<(Claim<'a>, Volumes)>,
    /// Positions in `claims`.
    holders: HashMap<ObjectId, usize>,
    /// The names and namespaces of the claims that are objects.
    names: HashSet<(&'a str, Option<&'a str>)>,
    /// From a volume that is taken, a later position on its shelf before which all are.
    shortcuts: HashMap<PlaceOnShelf, usize>,
    /// For volumes that are all taken, whether their holders had no others to choose from.
    proofs: HashMap<PlaceOnShelf, bool>,
}

/// What a claim gets when there are too few.
pub struct Shortfall<'a> {
    pub free: usize,
    pub rival: Option<Claim<'a>>,
    /// No other order would leave it more.
    pub is_proven: bool,
}

impl<'a> Taken<'a> {
    pub fn take(&mut self, claim: Claim<'a>, volumes: &Volumes, count: usize) -> Option<Shortfall<'a>> {
        let name = (claim.name, claim.object().namespace());
        let is_own = |taken: &Self, id: &ObjectId| {
            let other = taken.claims[taken.holders[id]].0;
            (other.name, other.object().namespace()) == name && other.source == ClaimSource::Object
        };
        // A second definition of a claim may have the volume of the first.
        let free: Vec<ObjectId> = if self.names.contains(&name) {
            let is_free = |id: &ObjectId| !self.holders.contains_key(id) || is_own(self, id);
            volumes.ids().iter().copied().filter(is_free).take(count).collect()
        } else {
            self.first_free(volumes, count)
        };
        let own = self.claims.len();
        self.claims.push((claim, volumes.clone()));
        self.holders.extend(free.iter().map(|&id| (id, own)));
        self.names.extend((claim.source == ClaimSource::Object).then_some(name));
        (free.len() < count).then(|| {
            let rival = volumes.ids().iter().map(|id| self.holders[id]).find(|&holder| holder != own);
            let rival = rival.map(|holder| self.claims[holder].0);
            Shortfall { free: free.len(), rival, is_proven: self.had_no_others(volumes) }
        })
    }

    fn first_free(&mut self, volumes: &Volumes, count: usize) -> Vec<ObjectId> {
        let (shelf, start) = volumes.place_on_shelf();
        let (mut position, mut free, mut passed) = (start, Vec::new(), Vec::new());
        while let Some(id) = volumes.ids().get(position - start).filter(|_| free.len() < count) {
            free.extend((!self.holders.contains_key(id)).then_some(*id));
            passed.push(position);
            position = self.shortcuts.get(&(shelf, position)).copied().unwrap_or(position + 1);
        }
        self.shortcuts.extend(passed.into_iter().map(|from| ((shelf, from), position)));
        free
    }

    fn had_no_others(&mut self, volumes: &Volumes) -> bool {
        let (shelf, start) = volumes.place_on_shelf();
        *self.proofs.entry((shelf, start)).or_insert_with(|| {
            let suitable: HashSet<_> = volumes.ids().iter().collect();
            let mut seen = HashSet::default();
            let choices = volumes.ids().iter().map(|id| &self.claims[self.holders[id]].1);
            choices.filter(|theirs| seen.insert(theirs.place_on_shelf())).all(|theirs| match theirs.place_on_shelf() {
                (their_shelf, their_start) if their_shelf == shelf => their_start >= start,
                _ => theirs.ids().iter().all(|id| suitable.contains(id)),
            })
        })
    }
}
