//! How the objects of `--cluster` and `--previous` relate to the workloads that are being applied.

use k8s_openapi::api::scheduling::v1::PriorityClass;

use super::Index;
use crate::model::{At, Object, ObjectId, Origin, Workload};
use crate::schema::selector::Labelled;
use crate::yaml::Node;

/// The state that a workload's rollout starts from.
#[derive(Clone, Copy, Debug)]
pub struct Earlier<'a> {
    pub workload: Workload<'a>,
    /// The template differs for certain, so this apply starts a rollout.
    pub is_changed: bool,
}

pub const BUILT_IN_PRIORITIES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// Whether a Pod has ended or is being deleted, and so will hold no resources.
pub fn has_ended(pod: &Object) -> bool {
    matches!(pod.node.get_path(&["status", "phase"]).and_then(Node::text), Some("Succeeded" | "Failed"))
        || pod.node.get_path(&["metadata", "deletionTimestamp"]).is_some()
}

impl<'a> Index<'a> {
    /// Whether the unit defines anew, or has just dropped, this object of the cluster or the workload that made it.
    pub fn accounts_for(&self, existing: &Object) -> bool {
        let defines = |group: &str, kind: &str, name: &str| {
            self.previous
                .iter()
                .chain([&self.own])
                .find_map(|store| store.find(group, kind, existing.namespace(), name))
        };
        let is_own_maker = |owner: &Node| {
            let (kind, name) = (owner.get_str("kind")?, owner.get_str("name")?);
            let group = owner.get_str("apiVersion")?.split_once('/').map_or("", |(group, _)| group);
            // What stands between a workload and its Pods is named after the workload, with a suffix.
            let stem = name.rsplit_once('-').map(|(stem, _)| stem);
            defines(group, kind, name).or_else(|| match kind {
                "ReplicaSet" if existing.has_label_key("rollouts-pod-template-hash") => {
                    defines("argoproj.io", "Rollout", stem?)
                }
                "ReplicaSet" => defines("apps", "Deployment", stem?),
                "Job" => defines("batch", "CronJob", stem?),
                _ => None,
            })
        };
        let owners = existing.node.get_path(&["metadata", "ownerReferences"]).map_or(&[][..], Node::items);
        defines(&existing.group, &existing.kind, &existing.name).is_some()
            || owners.iter().any(|owner| is_own_maker(owner).is_some())
            || (existing.is("", "PersistentVolumeClaim")
                && self.maker_of_claim(existing.namespace(), &existing.name).is_some())
    }

    /// The unit's StatefulSet that makes the claim `TEMPLATE-NAME-ORDINAL`.
    pub fn maker_of_claim(&self, namespace: Option<&str>, claim: &str) -> Option<&'a Object> {
        let (stem, _) = claim.rsplit_once('-')?;
        let names = stem.match_indices('-').map(|(at, _)| &stem[at + 1..]);
        let mut sets = names.filter_map(|name| self.own.find("apps", "StatefulSet", namespace, name));
        sets.find(|set| Workload::of(set).is_some_and(|set| set.claim_templates().any(|it| it.makes(claim))))
    }

    /// The same object as it was last applied, else as the cluster has it.
    pub fn earlier_object(&self, object: &Object) -> Option<&'a Object> {
        let mut stores = self.previous.iter().chain([self.live]);
        stores.find_map(|store| store.find(&object.group, &object.kind, object.namespace(), &object.name))
    }

    pub fn earlier(&self, workload: &Workload) -> Option<Earlier<'a>> {
        let earlier = Workload::of(self.earlier_object(workload.object)?)?;
        let is_changed = if earlier.object.id.origin == Origin::Live {
            // The server has filled in defaults, so only what it leaves alone can be compared.
            earlier.containers().map(|(_, it)| &it.value.image).ne(workload.containers().map(|(_, it)| &it.value.image))
        } else {
            earlier.pod.value != workload.pod.value
                || earlier.pod_metadata.map(|it| it.value) != workload.pod_metadata.map(|it| it.value)
        };
        Some(Earlier { workload: earlier, is_changed })
    }

    /// The class of Pods that name none.
    pub fn default_priority_class(&self) -> Option<At<'a, PriorityClass>> {
        struct DefaultClass(Option<ObjectId>);
        let default = self.memo(|| {
            let defaults = self.all::<PriorityClass>().filter(|class| class.global_default == Some(true));
            DefaultClass(defaults.min_by_key(|class| class.value.value).map(|class| class.object().id))
        });
        self.object(default.0?).typed()
    }
}
