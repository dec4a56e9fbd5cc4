//! One object during a build, with the names that it has had.

use std::fmt;
use std::sync::Arc;

use ecow::{EcoString, EcoVec};

use super::provenance::Origin;
use crate::source::Span;
use crate::yaml::Node;

/// The scope of an object that is in no namespace. Selectors can match it, so it is spelled as in Kustomize.
const CLUSTER: &str = "_non_namespaceable_";

#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub kind: EcoString,
    pub name: EcoString,
    /// The namespace, which is `default` when none is written, or [`CLUSTER`].
    pub scope: EcoString,
}

impl Identity {
    pub fn is_cluster_scoped(&self) -> bool {
        self.scope == CLUSTER
    }
}

/// What Kustomize notes in annotations of its own, which a patch can therefore wipe.
#[derive(Clone, Default)]
pub struct History {
    /// The oldest first.
    pub identities: EcoVec<Identity>,
    pub prefixes: EcoVec<EcoString>,
    pub suffixes: EcoVec<EcoString>,
    pub is_generated: bool,
    pub needs_hash: bool,
    /// Helm has given it its namespace, so no transformer does.
    pub is_from_chart: bool,
    pub transformers: EcoVec<Arc<Origin>>,
}

#[derive(Clone)]
pub struct Resource {
    /// Null once a patch has deleted the object.
    pub node: Node,
    pub api_version: EcoString,
    pub identity: Identity,
    pub history: History,
    pub origin: Origin,
    /// The variables that take their value from it.
    pub vars: EcoVec<EcoString>,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        let (api_version, identity) = identify(&node);
        let origin = Origin::File(node.span().file);
        Self { node, api_version, identity, history: History::default(), origin, vars: EcoVec::new() }
    }

    pub fn group_and_version(&self) -> (&str, &str) {
        split_api_version(&self.api_version)
    }

    /// As written, so empty when there is none.
    pub fn namespace(&self) -> &str {
        self.node.get_path(&["metadata", "namespace"]).and_then(Node::text).unwrap_or_default()
    }

    pub fn original(&self) -> &Identity {
        self.history.identities.first().unwrap_or(&self.identity)
    }

    pub fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.history.identities.iter().chain([&self.identity])
    }

    /// Where its name is written, or its kind when a transformer wrote the name.
    pub fn span(&self) -> Span {
        let name = self.node.get_path(&["metadata", "name"]).filter(|name| name.span().file == self.node.span().file);
        name.or_else(|| self.node.get("kind")).unwrap_or(&self.node).span()
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.identity.kind, self.identity.name)?;
        match self.namespace() {
            "" => Ok(()),
            namespace => write!(formatter, " in namespace {namespace}"),
        }
    }
}

pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn identify(object: &Node) -> (EcoString, Identity) {
    let text = |path: &[&str]| match object.get_path(path) {
        Some(Node::Scalar { text, .. }) => text.clone(),
        _ => EcoString::new(),
    };
    let (api_version, kind) = (text(&["apiVersion"]), text(&["kind"]));
    let scope = match text(&["metadata", "namespace"]) {
        _ if is_cluster_scoped(&api_version, &kind) => CLUSTER.into(),
        namespace if namespace.is_empty() => "default".into(),
        namespace => namespace,
    };
    (api_version, Identity { kind, name: text(&["metadata", "name"]), scope })
}

/// Kustomize knows the kinds of Kubernetes 1.21, and takes any other to be namespaced.
fn is_cluster_scoped(api_version: &str, kind: &str) -> bool {
    let (group, version) = split_api_version(api_version);
    let kinds: &[&str] = match (group, version) {
        ("", "v1") => &["ComponentStatus", "Namespace", "Node", "NodeProxyOptions", "PersistentVolume"],
        ("flowcontrol.apiserver.k8s.io", "v1beta1") => &["FlowSchema", "PriorityLevelConfiguration"],
        ("policy", "v1beta1") => &["PodSecurityPolicy"],
        _ if version != "v1" && version != "v1beta1" => &[],
        ("admissionregistration.k8s.io", _) => &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
        ("apiextensions.k8s.io", _) => &["CustomResourceDefinition"],
        ("apiregistration.k8s.io", _) => &["APIService"],
        ("certificates.k8s.io", _) => &["CertificateSigningRequest"],
        ("networking.k8s.io", _) => &["IngressClass"],
        ("node.k8s.io", _) => &["RuntimeClass"],
        ("rbac.authorization.k8s.io", _) => &["ClusterRole", "ClusterRoleBinding"],
        ("scheduling.k8s.io", _) => &["PriorityClass"],
        ("storage.k8s.io", _) => &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"],
        _ => &[],
    };
    kinds.contains(&kind)
}
