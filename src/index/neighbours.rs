//! Plain folders that are taken to be applied together, although nothing says so.

use std::path::Path;
use std::sync::Arc;

use super::Index;
use super::answers::Answers;
use super::groups::{FEW, Groups, merged};
use crate::fleet::UnitKind;
use crate::model::{Object, ObjectId};
use crate::source::is_within;

/// How a folder stands to the one that is named with it.
#[derive(Hash)]
enum Tie<'f> {
    At(&'f Path),
    Inside(&'f Path),
    ChildOf(Option<&'f Path>),
    /// Several folders as one unit.
    Joined,
}

impl<'a> Index<'a> {
    /// Whether [`Self::is_beside`] can hold for some object of another cluster.
    pub(super) fn may_have_neighbours(&self) -> bool {
        matches!(self.units_in_turn, [own] if own.kind == UnitKind::Folder) && self.others().is_some()
    }

    /// Plain folders that lie inside one another are usually applied together, as `kubectl apply -R` does. Sibling
    /// folders are as often alternatives, so they count only for an object that names its namespace.
    pub fn is_beside(&self, object: &Object) -> bool {
        let ([own], Some(other)) = (self.units_in_turn, self.world.unit_of(object)) else { return false };
        if (own.kind, other.kind) != (UnitKind::Folder, UnitKind::Folder) {
            return false;
        }
        // The plain folders that `--complete` has joined are beside every other.
        let ([own_folder], [other_folder]) = (&own.roots[..], &other.roots[..]) else { return true };
        is_within(own_folder, other_folder)
            || is_within(other_folder, own_folder)
            || (object.namespace.is_some() && own_folder.parent() == other_folder.parent())
    }

    /// The first two objects of this name for which [`Self::is_beside`] holds. A thousand folders may each have one.
    pub(super) fn named_beside(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Vec<&'a Object> {
        let namesakes = || self.elsewhere.named_in(group, kind, namespace, name);
        if !self.may_have_neighbours() {
            return Vec::new();
        }
        let own = match &self.units_in_turn[0].roots[..] {
            [own] if namesakes().nth(FEW).is_some() => own,
            _ => return namesakes().filter(|object| self.is_beside(object)).take(2).collect(),
        };
        let question = format_args!("the folders of {:?}", (group, kind, namespace, name));
        let table = self.elsewhere.memo(Answers::default).get(question, || Arc::new(self.by_folder(namesakes())));
        let (ids, by_tie) = &*table;
        let ties = own.ancestors().map(Tie::At).chain([Tie::Inside(own), Tie::ChildOf(own.parent()), Tie::Joined]);
        let candidates = merged(ties.map(|tie| by_tie.get(tie))).map(|position| self.object(ids[position as usize]));
        candidates.filter(|object| self.is_beside(object)).take(2).collect()
    }

    fn by_folder(&self, objects: impl Iterator<Item = &'a Object>) -> (Vec<ObjectId>, Groups) {
        let (mut ids, mut members) = (Vec::new(), Vec::new());
        for object in objects {
            let Some(unit) = self.world.unit_of(object).filter(|unit| unit.kind == UnitKind::Folder) else { continue };
            let mut ties = Vec::new();
            if let [folder] = &unit.roots[..] {
                ties.extend(folder.ancestors().map(Tie::Inside).chain([Tie::At(folder)]));
                ties.extend(object.namespace.is_some().then_some(Tie::ChildOf(folder.parent())));
            } else {
                ties.push(Tie::Joined);
            }
            members.extend(ties.into_iter().map(|tie| (tie, ids.len() as u32)));
            ids.push(object.id);
        }
        (ids, Groups::new(members.into_iter()))
    }
}
