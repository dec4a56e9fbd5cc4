//! Objects that exist although no file defines them.

/// Only its identity is known: not its keys, ports or labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalObject {
    pub kind: String,
    /// May end in `*`.
    pub name: String,
    /// `None` for every namespace.
    pub namespace: Option<String>,
}

impl ExternalObject {
    pub fn may_be_in(&self, namespace: Option<&str>) -> bool {
        self.namespace.as_deref().zip(namespace).is_none_or(|(own, wanted)| own == wanted)
    }

    pub fn has_pods(&self) -> bool {
        ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Rollout"]
            .contains(&&*self.kind)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.strip_suffix('*').map_or(self.name == name, |start| name.starts_with(start))
    }
}
