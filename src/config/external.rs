//! Objects that exist although no file defines them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

/// Only its identity is known: not its keys, ports or labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalObject {
    pub kind: String,
    /// May end in `*`.
    pub name: String,
    /// `None` for every namespace.
    pub namespace: Option<String>,
}

const WORKLOAD_KINDS: [&str; 8] =
    ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Rollout"];

/// All that the configuration lists, by kind.
#[derive(Clone, Debug, Default)]
pub struct Externals(Arc<HashMap<String, Names>>);

#[derive(Debug, Default)]
struct Names {
    whole: HashMap<String, Namespaces>,
    /// What stands before a `*`.
    starts: HashMap<String, Namespaces>,
    any: Namespaces,
}

#[derive(Debug, Default)]
struct Namespaces {
    has_all: bool,
    named: HashSet<String>,
}

impl Namespaces {
    fn add(&mut self, namespace: Option<&String>) {
        self.has_all |= namespace.is_none();
        self.named.extend(namespace.cloned());
    }

    fn may_include(&self, namespace: Option<&str>) -> bool {
        self.has_all || namespace.is_none_or(|namespace| self.named.contains(namespace))
    }
}

impl Externals {
    pub fn new(objects: Vec<ExternalObject>) -> Self {
        let mut by_kind: HashMap<String, Names> = HashMap::default();
        for ExternalObject { kind, name, namespace } in objects {
            let names = by_kind.entry(kind).or_default();
            let entry = match name.strip_suffix('*') {
                Some(start) => names.starts.entry(start.to_owned()),
                None => names.whole.entry(name),
            };
            entry.or_default().add(namespace.as_ref());
            names.any.add(namespace.as_ref());
        }
        Self(Arc::new(by_kind))
    }

    pub fn has(&self, kind: &str, namespace: Option<&str>, name: &str) -> bool {
        let Some(names) = self.0.get(kind) else { return false };
        let by_start = (0..=name.len()).filter_map(|length| names.starts.get(name.get(..length)?));
        names.whole.get(name).into_iter().chain(by_start).any(|namespaces| namespaces.may_include(namespace))
    }

    pub fn has_workload(&self, namespace: Option<&str>, name: &str) -> bool {
        WORKLOAD_KINDS.iter().any(|kind| self.has(kind, namespace, name))
    }

    pub fn has_any_workload(&self, namespace: Option<&str>) -> bool {
        WORKLOAD_KINDS.iter().filter_map(|kind| self.0.get(*kind)).any(|names| names.any.may_include(namespace))
    }
}
