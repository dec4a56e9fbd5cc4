//! A set of objects, indexed by kind, name, namespace and Pod label.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::near_miss::{NearMiss, SortedNames};
use crate::model::{Object, Workload};
use crate::selector::Selector;

/// Up to this many objects, a scan is faster than building a hash table.
const FEW: usize = 8;

/// Results keep the order in which the objects were given. Each index is built on first use.
pub struct Store<'a> {
    kinds: HashMap<&'a str, OfKind<'a>>,
    workloads: Vec<&'a Object>,
    by_pod_label: OnceLock<HashMap<&'a str, HashMap<&'a str, Vec<&'a Object>>>>,
}

/// The objects of all groups that have one kind name.
#[derive(Default)]
struct OfKind<'a> {
    objects: Vec<&'a Object>,
    by_name: OnceLock<Groups<'a>>,
    /// Objects with no namespace stand under the empty name.
    by_namespace: OnceLock<Groups<'a>>,
    sorted_names: OnceLock<SortedNames<'a>>,
}

type Groups<'a> = HashMap<&'a str, Vec<&'a Object>>;

fn group_by<'a>(objects: &[&'a Object], key: fn(&Object) -> &str) -> Groups<'a> {
    let mut groups = Groups::default();
    objects.iter().for_each(|&object| groups.entry(key(object)).or_default().push(object));
    groups
}

fn members<'s, 'a>(groups: &'s Groups<'a>, key: &str) -> &'s [&'a Object] {
    groups.get(key).map_or(&[], Vec::as_slice)
}

impl<'a> Store<'a> {
    pub fn new(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let mut store = Self { kinds: HashMap::default(), workloads: Vec::new(), by_pod_label: OnceLock::new() };
        for object in objects {
            store.kinds.entry(&object.kind).or_default().objects.push(object);
            if Workload::of(object).is_some() {
                store.workloads.push(object);
            }
        }
        store
    }

    pub fn of_kind(&self, group: &str, kind: &str) -> impl Iterator<Item = &'a Object> {
        let objects = self.kinds.get(kind).map_or(&[][..], |of_kind| &of_kind.objects);
        objects.iter().copied().filter(move |object| object.group == group)
    }

    /// In every namespace.
    pub fn named(&self, group: &str, kind: &str, name: &str) -> impl Iterator<Item = &'a Object> {
        let candidates = self.kinds.get(kind).map_or(&[][..], |of_kind| match &of_kind.objects {
            few if few.len() <= FEW => few,
            many => members(of_kind.by_name.get_or_init(|| group_by(many, |object| &object.name)), name),
        });
        candidates.iter().copied().filter(move |object| object.name == name && object.group == group)
    }

    /// The one in exactly this namespace, else one that may be in it. Of two definitions the last is applied last.
    pub fn find(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Option<&'a Object> {
        let candidates = self.named(group, kind, name).filter(|object| object.may_be_in(namespace));
        candidates.max_by_key(|object| object.namespace() == namespace)
    }

    /// Those that may be in `namespace`.
    pub fn in_namespace(&self, group: &str, kind: &str, namespace: Option<&str>) -> impl Iterator<Item = &'a Object> {
        let lists: [&[&Object]; 2] = match (self.kinds.get(kind), namespace) {
            (None, _) => [&[], &[]],
            (Some(of_kind), Some(namespace)) if of_kind.objects.len() > FEW && !namespace.is_empty() => {
                let build = || group_by(&of_kind.objects, |object| object.namespace().unwrap_or_default());
                [namespace, ""].map(|key| members(of_kind.by_namespace.get_or_init(build), key))
            }
            (Some(of_kind), _) => [&of_kind.objects, &[]],
        };
        lists.into_iter().flatten().copied().filter(move |object| object.group == group && object.may_be_in(namespace))
    }

    /// For a name that [`Self::find`] did not find.
    pub fn near_miss(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Option<NearMiss<'a>> {
        if let Some(object) = self.named(group, kind, name).next() {
            return Some(NearMiss::other_namespace(object, namespace));
        }
        let of_kind = self.kinds.get(kind)?;
        let similar =
            of_kind.sorted_names.get_or_init(|| SortedNames::new(&of_kind.objects)).most_like(namespace, name);
        similar.filter(|object| object.group == group).map(NearMiss::similar_name)
    }

    pub fn workloads(&self) -> impl Iterator<Item = Workload<'a>> {
        self.workloads.iter().copied().filter_map(Workload::of)
    }

    /// The workloads, in every namespace, whose template has this label.
    pub fn with_pod_label(&self, key: &str, value: &str) -> &[&'a Object] {
        let by_label = self.by_pod_label.get_or_init(|| {
            let mut by_label: HashMap<&str, Groups> = HashMap::default();
            for workload in self.workloads() {
                for (key, value) in workload.pod_labels().into_iter().flat_map(|labels| labels.value) {
                    by_label.entry(key).or_default().entry(value).or_default().push(workload.object);
                }
            }
            by_label
        });
        by_label.get(key).map_or(&[], |by_value| members(by_value, value))
    }

    /// The workloads that may be in `namespace` and whose Pods match. `None` looks in every namespace.
    pub fn select(&self, namespace: Option<&str>, selector: Selector) -> Vec<Workload<'a>> {
        self.matching(namespace, selector).collect()
    }

    pub fn matching(&self, namespace: Option<&str>, selector: Selector) -> impl Iterator<Item = Workload<'a>> {
        let mut candidates = self.workloads.as_slice();
        for (key, value) in selector.pairs().filter(|(key, _)| !Workload::is_controller_label(key)) {
            if candidates.len() > FEW {
                candidates = std::cmp::min_by_key(candidates, self.with_pod_label(key, value), |list| list.len());
            }
        }
        let workloads =
            candidates.iter().copied().filter(move |object| object.may_be_in(namespace)).filter_map(Workload::of);
        workloads.filter(move |workload| selector.matches(workload))
    }
}
