//! The kinds that have a typed form.

use std::any::Any;
use std::sync::Arc;

use k8s_openapi::api::{
    admissionregistration::v1 as admission, apps::v1 as apps, autoscaling::v2 as autoscaling, batch::v1 as batch,
    core::v1 as core, discovery::v1 as discovery, networking::v1 as networking, node::v1 as node, policy::v1 as policy,
    rbac::v1 as rbac, scheduling::v1 as scheduling, storage::v1 as storage,
};
use serde::de::DeserializeOwned;

use super::{gateway, pool, rollout};
use crate::schema::{Resource, catalog};
use crate::yaml::{self, Decoded, Node};

pub type Typed = Arc<dyn Any + Send + Sync>;

/// The typed form of every version of one kind.
pub trait Kind: Any {
    const GROUP: &'static str;
    const KIND: &'static str;
}

fn decode_as<T: DeserializeOwned + Any + Send + Sync>(node: &Node) -> Decoded<Option<Typed>> {
    match yaml::decode::<T>(node) {
        Some(Decoded { value, is_lossy }) => Decoded { value: Some(Arc::new(value)), is_lossy },
        None => Decoded { value: None, is_lossy: true },
    }
}

macro_rules! kinds {
    ($($group:expr => $module:ident::{$($kind:ident),* $(,)?};)*) => {
        $($(impl Kind for $module::$kind {
            const GROUP: &'static str = $group;
            const KIND: &'static str = stringify!($kind);
        })*)*

        pub fn decode(group: &str, kind: &str, node: &Node) -> Decoded<Option<Typed>> {
            match kind {
                $($(stringify!($kind) if group == $group => decode_as::<$module::$kind>(node),)*)*
                _ => Decoded { value: None, is_lossy: false },
            }
        }
    };
}

kinds! {
    "" => core::{
        ConfigMap, Endpoints, LimitRange, Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod,
        ReplicationController, ResourceQuota, Secret, Service, ServiceAccount,
    };
    "admissionregistration.k8s.io" => admission::{
        MutatingWebhookConfiguration, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
        ValidatingWebhookConfiguration,
    };
    "apps" => apps::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
    "argoproj.io" => rollout::{Rollout};
    "autoscaling" => autoscaling::{HorizontalPodAutoscaler};
    "batch" => batch::{CronJob, Job};
    "discovery.k8s.io" => discovery::{EndpointSlice};
    "networking.k8s.io" => networking::{Ingress, IngressClass, NetworkPolicy};
    "node.k8s.io" => node::{RuntimeClass};
    pool::GROUP => pool::{NodePool};
    "policy" => policy::{PodDisruptionBudget};
    "rbac.authorization.k8s.io" => rbac::{ClusterRole, ClusterRoleBinding, Role, RoleBinding};
    "scheduling.k8s.io" => scheduling::{PriorityClass};
    "storage.k8s.io" => storage::{CSIDriver, StorageClass};
    gateway::GROUP => gateway::{
        GRPCRoute, Gateway, GatewayClass, HTTPRoute, ListenerSet, ReferenceGrant, TCPRoute, TLSRoute, UDPRoute,
    };
}

/// Kinds of the removed `extensions` group count as their successors, so that they stay visible to lookups.
pub fn current_group<'a>(group: &'a str, kind: &str) -> &'a str {
    match (group, kind) {
        ("extensions", "DaemonSet" | "Deployment" | "ReplicaSet") => "apps",
        ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
        _ => group,
    }
}

/// The scope of a custom kind that the catalog lacks is a guess from its name.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    match Resource::find(group, kind) {
        Some(resource) => !resource.is_namespaced,
        None if group == gateway::GROUP => kind == "GatewayClass",
        None => match catalog::kinds_of(group).iter().find(|known| known.name == kind) {
            Some(known) => !known.is_namespaced,
            None => kind.starts_with("Cluster") && kind != "Cluster",
        },
    }
}
