//! The checks that the API server makes in code, after it has decoded an object and filled in its defaults.
//!
//! Each API area describes its fields as a [`form::Form`], with functions for what involves several fields. They read
//! the tree and not the typed object, since the server tells an absent field from an empty one and serves versions
//! that have no typed form.

mod address;
mod form;
mod formats;
mod read;
mod review;

mod apply;
mod autoscaling;
mod batch;
mod configuration;
mod container;
mod cron;
mod endpoints;
mod environment;
mod ingress;
mod metadata;
mod mounts;
mod network_policy;
mod pod;
mod probes;
mod quota;
mod rbac;
mod resources;
mod scheduling;
mod security;
mod selectors;
mod service;
mod storage;
mod volume_drivers;
mod volumes;
mod workloads;

mod difference;
mod updates;

mod misreading;

pub use misreading::Misreading;
pub use volumes::FIRST_WITH_IMAGES;

use self::form::Form;
use self::review::Review;
use crate::diagnostic::{Severity, rule};
use crate::rules::prelude::*;

check!(admission / "invalid-value", object: check);
rule!(CONFLICTING_FIELDS = admission / "conflicting-fields");
rule!(DUPLICATE_ENTRY = admission / "duplicate-entry");
rule!(IMMUTABLE_FIELD = admission / "immutable-field");
rule!(INVALID_NAME = admission / "invalid-name");
rule!(MISSING_FIELD = admission / "missing-field");
rule!(PROBE_NOT_ALLOWED = admission / "probe-not-allowed");
rule!(REQUEST_ABOVE_LIMIT = admission / "request-above-limit");
rule!(SELECTOR_MISMATCH = admission / "selector-mismatch");
rule!(TOO_LARGE = admission / "too-large");
rule!(UNDECLARED_NAME = admission / "undeclared-name");

/// What every API area uses.
mod vocabulary {
    pub(super) use super::form::Form::{self, Any, Check, Each, Fields, OneOf, Range};
    pub(super) use super::form::{also, nonempty, optional, required};
    pub(super) use super::formats::*;
    pub(super) use super::read::Read;
    pub(super) use super::review::Review;
    pub use crate::model::Place;
}

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let Some(standing) = metadata::Standing::of(object, unit) else { return };
    let first_finding = report.findings.len();
    let review = &mut Review::new(object, unit, report);
    metadata::check(review, standing);
    if let Some(form) = form_of(object) {
        review.check(object.place(), form);
    }
    apply::check(review, standing);
    updates::check(review);

    // An unknown kind may be served by a program with other rules, or be no API object at all.
    if report.findings.len() > first_finding && standing == metadata::Standing::Custom && !is_defined(object, unit) {
        for finding in &mut report.findings[first_finding..] {
            let is_error = finding.diagnostic.severity == Severity::Error;
            finding.at_most(if is_error { Severity::Warning } else { Severity::Note });
        }
    }
}

/// Whether a CustomResourceDefinition at hand defines the object's kind.
fn is_defined(object: &Object, unit: &Index) -> bool {
    unit.definition_of(object).is_some()
}

fn form_of(object: &Object) -> Option<&'static Form> {
    Some(match (object.api_version.as_str(), object.kind.as_str()) {
        ("v1", "ConfigMap") => &configuration::CONFIG_MAP,
        ("v1", "Endpoints") => &endpoints::ENDPOINTS,
        ("v1", "LimitRange") => &quota::LIMIT_RANGE,
        ("v1", "Namespace") => &metadata::NAMESPACE,
        ("v1", "PersistentVolume") => &storage::PERSISTENT_VOLUME,
        ("v1", "PersistentVolumeClaim") => &storage::CLAIM,
        ("v1", "Pod") => &pod::POD,
        ("v1", "PodTemplate") => &workloads::POD_TEMPLATE,
        ("v1", "ReplicationController") => &workloads::REPLICATION_CONTROLLER,
        ("v1", "ResourceQuota") => &quota::RESOURCE_QUOTA,
        ("v1", "Secret") => &configuration::SECRET,
        ("v1", "Service") => &service::SERVICE,
        ("apps/v1", "DaemonSet") => &workloads::DAEMON_SET,
        ("apps/v1", "Deployment") => &workloads::DEPLOYMENT,
        ("apps/v1", "ReplicaSet") => &workloads::REPLICA_SET,
        ("apps/v1", "StatefulSet") => &workloads::STATEFUL_SET,
        ("autoscaling/v1", "HorizontalPodAutoscaler") => &autoscaling::AUTOSCALER_V1,
        ("autoscaling/v2", "HorizontalPodAutoscaler") => &autoscaling::AUTOSCALER_V2,
        ("batch/v1", "CronJob") => &batch::CRON_JOB,
        ("batch/v1", "Job") => &batch::JOB,
        ("discovery.k8s.io/v1", "EndpointSlice") => &endpoints::ENDPOINT_SLICE,
        ("networking.k8s.io/v1", "Ingress") => &ingress::INGRESS,
        ("networking.k8s.io/v1", "IngressClass") => &ingress::INGRESS_CLASS,
        ("networking.k8s.io/v1", "NetworkPolicy") => &network_policy::NETWORK_POLICY,
        ("node.k8s.io/v1", "RuntimeClass") => &scheduling::RUNTIME_CLASS,
        ("policy/v1", "PodDisruptionBudget") => &workloads::DISRUPTION_BUDGET,
        ("rbac.authorization.k8s.io/v1", "Role" | "ClusterRole") => &rbac::ROLE,
        ("rbac.authorization.k8s.io/v1", "RoleBinding" | "ClusterRoleBinding") => &rbac::BINDING,
        ("scheduling.k8s.io/v1", "PriorityClass") => &scheduling::PRIORITY_CLASS,
        ("storage.k8s.io/v1", "StorageClass") => &storage::STORAGE_CLASS,
        _ => return None,
    })
}
