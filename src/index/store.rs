//! A set of objects, indexed by kind, name, namespace and Pod label.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::groups::{FEW, Groups, Merged, Scope, merged};
use super::marks::Mark;
use super::memo::Memo;
use super::near_miss::{NearMiss, SortedNames};
use crate::model::{Object, Workload};
use crate::schema::selector::Selector;
use crate::yaml::is_same_name;

const FEW_POSITIONS: [u32; FEW] = [0, 1, 2, 3, 4, 5, 6, 7];

/// Results keep the order in which the objects were given.
#[derive(Clone)]
pub struct Store<'a> {
    shared: Arc<Shared<'a>>,
    /// They stand in for the objects from `first_copy` on.
    copies: &'a [Object],
    first_copy: usize,
}

/// Each table is built on first use.
#[derive(Default)]
struct Shared<'a> {
    objects: Vec<&'a Object>,
    by_kind: OnceLock<Groups>,
    by_name: OnceLock<Groups>,
    by_full_name: OnceLock<Groups>,
    /// Objects with no namespace stand under the empty name.
    by_namespace: OnceLock<Groups>,
    /// Those of a kind that has a Pod template, also if they lack it.
    with_templates: OnceLock<Vec<u32>>,
    by_pod_label: OnceLock<Groups>,
    by_pod_mark: OnceLock<Groups>,
    memo: Memo,
    sorted_names: Mutex<HashMap<EcoString, Arc<SortedNames>>>,
}

impl<'a> Store<'a> {
    pub fn new(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let shared = Shared { objects: objects.into_iter().collect(), ..Shared::default() };
        Self { shared: Arc::new(shared), copies: &[], first_copy: 0 }
    }

    /// The same store, which answers with `copies` in place of its objects from `first_copy` on.
    pub(super) fn with_copies(&self, copies: &'a [Object], first_copy: usize) -> Self {
        Self { shared: self.shared.clone(), copies, first_copy }
    }

    /// Computes a value of these objects once. See [`super::Index::memo`].
    pub fn memo<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        self.shared.memo.get(compute)
    }

    pub fn objects(&self) -> impl Iterator<Item = &'a Object> {
        self.shared.objects.iter().copied()
    }

    /// Whether it holds something in this namespace, which for a dump shows that the namespace exists.
    pub fn has_objects_in(&self, namespace: &str) -> bool {
        struct Namespaces(HashSet<EcoString>);
        let find = || Namespaces(self.objects().filter_map(|object| object.namespace.clone()).collect());
        self.memo(find).0.contains(namespace)
    }

    pub fn get(&self, position: u32) -> &'a Object {
        let copy = self.copies.get((position as usize).wrapping_sub(self.first_copy));
        copy.unwrap_or_else(|| self.shared.objects[position as usize])
    }

    fn at<'s>(&'s self, positions: &'s [u32]) -> impl ExactSizeIterator<Item = &'a Object> + Clone + use<'a, 's> {
        positions.iter().map(|&position| self.get(position))
    }

    /// The positions of the objects with this key, and perhaps of others.
    fn candidates<'s, 'k, K: Hash>(
        &'s self,
        table: &'s OnceLock<Groups>,
        key_of: fn(&'k Object) -> K,
        key: K,
    ) -> &'s [u32]
    where
        'a: 'k,
    {
        let objects = &self.shared.objects;
        let build = || Groups::new(objects.iter().map(|object| key_of(object)).zip(0..));
        FEW_POSITIONS.get(..objects.len()).unwrap_or_else(|| table.get_or_init(build).get(key))
    }

    fn with_kind(&self, kind: &str) -> &[u32] {
        self.candidates(&self.shared.by_kind, |object| object.kind.as_str(), kind)
    }

    pub fn of_kind(&self, group: &str, kind: &str) -> impl Iterator<Item = &'a Object> {
        self.at(self.with_kind(kind)).filter(move |object| object.is(group, kind))
    }

    /// Builds the table of names now.
    pub(super) fn index_names(&self) {
        self.named("", "", "").next();
    }

    fn with_name(&self, kind: &str, name: &str) -> &[u32] {
        self.candidates(&self.shared.by_name, |object| (object.kind.as_str(), object.name.as_str()), (kind, name))
    }

    fn with_full_name(&self, kind: &str, namespace: Option<&str>, name: &str) -> &[u32] {
        fn key_of(object: &Object) -> (&str, Option<&str>, &str) {
            (&object.kind, object.namespace(), &object.name)
        }
        self.candidates(&self.shared.by_full_name, key_of, (kind, namespace, name))
    }

    /// In every namespace.
    pub fn named(&self, group: &str, kind: &str, name: &str) -> impl Iterator<Item = &'a Object> {
        self.at(self.with_name(kind, name)).filter(move |object| has_name(object, group, kind, name))
    }

    /// Those of [`Self::named`] that may be in `namespace`.
    pub fn named_in(
        &self,
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> impl Iterator<Item = &'a Object> {
        let positions = match self.with_name(kind, name) {
            many if many.len() > FEW && namespace.is_some() => {
                merged([namespace, None].map(|namespace| self.with_full_name(kind, namespace, name)))
            }
            all => merged([all]),
        };
        let objects = positions.map(|position| self.get(position));
        objects.filter(move |object| has_name(object, group, kind, name) && object.may_be_in(namespace))
    }

    /// The one in exactly this namespace, else one that may be in it. Of two definitions the last is applied last.
    pub fn find(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Option<&'a Object> {
        let fits = |object: &&Object| has_name(object, group, kind, name) && object.may_be_in(namespace);
        let namesakes = self.with_name(kind, name);
        if namesakes.len() <= FEW {
            return self.at(namesakes).filter(fits).max_by_key(|object| object.namespace() == namespace);
        }
        let last = |positions: &[u32]| positions.iter().rev().map(|&position| self.get(position)).find(fits);
        last(self.with_full_name(kind, namespace, name))
            .or_else(|| last(if namespace.is_some() { self.with_full_name(kind, None, name) } else { namesakes }))
    }

    /// Those that may be in `namespace`.
    pub fn in_namespace(&self, group: &str, kind: &str, namespace: Option<&str>) -> impl Iterator<Item = &'a Object> {
        fn key_of(object: &Object) -> (&str, &str) {
            (&object.kind, object.namespace().unwrap_or_default())
        }
        let lists = match (self.with_kind(kind), namespace) {
            (many, Some(namespace)) if many.len() > FEW && !namespace.is_empty() => {
                [namespace, ""].map(|key| self.candidates(&self.shared.by_namespace, key_of, (kind, key)))
            }
            (all, _) => [all, &[]],
        };
        let candidates = self.at(lists[0]).chain(self.at(lists[1]));
        candidates.filter(move |object| object.is(group, kind) && object.may_be_in(namespace))
    }

    /// For a name that [`Self::find`] did not find.
    pub fn near_miss(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Option<NearMiss<'a>> {
        if let Some(object) = self.named(group, kind, name).next() {
            return Some(NearMiss::other_namespace(object, namespace));
        }
        let of_kind = self.with_kind(kind).iter().copied().filter(|&position| self.get(position).kind == kind);
        of_kind.clone().next()?;
        let mut by_kind = self.shared.sorted_names.lock().unwrap_or_else(PoisonError::into_inner);
        let sorted =
            by_kind.entry(kind.into()).or_insert_with(|| SortedNames::new(self, of_kind.collect()).into()).clone();
        drop(by_kind);
        sorted.most_like(self, namespace, name).filter(|object| object.group == group).map(NearMiss::similar_name)
    }

    pub fn template_positions(&self) -> &[u32] {
        self.shared.with_templates.get_or_init(|| {
            let objects = self.shared.objects.iter().zip(0..);
            objects
                .filter(|(object, _)| Workload::template_path(object).is_some())
                .map(|(_, position)| position)
                .collect()
        })
    }

    /// The objects that [`Self::workloads`] would decode.
    pub fn with_templates(&self) -> impl Iterator<Item = &'a Object> {
        self.at(self.template_positions())
    }

    pub fn workloads(&self) -> impl Iterator<Item = Workload<'a>> {
        self.with_templates().filter_map(Workload::of)
    }

    fn label_positions(&self, key: &str, value: &str) -> &[u32] {
        let labels_at = |&position: &u32| Workload::template_labels(self.get(position)).map(move |it| (it, position));
        let build = || Groups::new(self.template_positions().iter().flat_map(labels_at));
        self.shared.by_pod_label.get_or_init(build).get((key, value))
    }

    /// The objects, in every namespace, whose Pod template has this label.
    pub fn with_pod_label<'s>(
        &'s self,
        key: &str,
        value: &str,
    ) -> impl ExactSizeIterator<Item = &'a Object> + use<'a, 's> {
        self.at(self.label_positions(key, value))
    }

    /// The workloads that may be in `namespace` and whose Pods match. `None` looks in every namespace.
    pub fn select(&self, namespace: Option<&str>, selector: Selector) -> Vec<Workload<'a>> {
        self.matching(namespace, selector).collect()
    }

    pub fn matching(&self, namespace: Option<&str>, selector: Selector) -> impl Iterator<Item = Workload<'a>> {
        let candidates = self.pod_candidates(namespace, selector).map(|position| self.get(position));
        let workloads = candidates.filter(move |object| object.may_be_in(namespace)).filter_map(Workload::of);
        workloads.filter(move |workload| selector.matches(workload))
    }

    /// The positions of the workloads that may match. The small table of labels does for nearly every selector.
    pub fn pod_candidates(&self, namespace: Option<&str>, selector: Selector) -> Merged<'_> {
        let mut candidates = self.template_positions();
        for (key, value) in selector.pairs() {
            if candidates.len() > FEW && !Workload::is_controller_label(key) {
                candidates = std::cmp::min_by_key(candidates, self.label_positions(key, value), |list| list.len());
            }
        }
        if candidates.len() <= FEW {
            return merged([candidates]);
        }
        let table = self.shared.by_pod_mark.get_or_init(|| self.index_marks());
        let holders = |marks: Vec<Mark>| -> Vec<&[u32]> {
            let keys = marks.into_iter().flat_map(|mark| Scope::seen_from(namespace).map(move |scope| (scope, mark)));
            keys.map(|key| table.get(key)).collect()
        };
        let length = |lists: &Vec<&[u32]>| lists.iter().map(|list| list.len()).sum::<usize>();
        merged(Mark::demanded_by(selector).map(holders).min_by_key(length).unwrap_or_default())
    }

    fn index_marks(&self) -> Groups {
        let mut members = Vec::new();
        for &position in self.template_positions() {
            let object = self.get(position);
            for mark in Mark::of_pods(object) {
                members.extend(Scope::of(object.namespace()).map(|scope| ((scope, mark), position)));
            }
        }
        Groups::new(members.into_iter())
    }
}

fn has_name(object: &Object, group: &str, kind: &str, name: &str) -> bool {
    object.is(group, kind) && is_same_name(&object.name, name)
}
