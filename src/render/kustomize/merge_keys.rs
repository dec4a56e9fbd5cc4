//! Which lists a strategic merge patch merges, and by which keys: those of Kubernetes 1.21, or of an `openapi` file.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::resource::split_api_version;
use super::shape::Settings;
use crate::source::Span;
use crate::yaml::Node;

/// A field that is a merged list, or has one below it.
pub struct Field {
    name: &'static str,
    /// Empty for a list of scalars.
    keys: Option<&'static [&'static str]>,
    below: &'static [Field],
}

const fn holds(name: &'static str, below: &'static [Field]) -> Field {
    Field { name, keys: None, below }
}

const fn keyed(name: &'static str, keys: &'static [&'static str], below: &'static [Field]) -> Field {
    Field { name, keys: Some(keys), below }
}

const NAME: &[&str] = &["name"];
const METADATA: Field = holds("metadata", &[keyed("finalizers", &[], &[]), keyed("ownerReferences", &["uid"], &[])]);
const CONDITIONS: Field = keyed("conditions", &["type"], &[]);
const STATUS: Field = holds("status", &[CONDITIONS]);
const ENV: Field = keyed("env", NAME, &[]);
const MOUNTS: Field = keyed("volumeMounts", &["mountPath"], &[]);
const DEVICES: Field = keyed("volumeDevices", &["devicePath"], &[]);
const CONTAINER: &[Field] = &[ENV, MOUNTS, DEVICES, keyed("ports", &["containerPort", "protocol"], &[])];
const POD_SPEC: Field = holds(
    "spec",
    &[
        keyed("containers", NAME, CONTAINER),
        keyed("initContainers", NAME, CONTAINER),
        keyed("ephemeralContainers", NAME, &[ENV, MOUNTS, DEVICES]),
        keyed("volumes", NAME, &[holds("ephemeral", &[holds("volumeClaimTemplate", &[METADATA])])]),
        keyed("imagePullSecrets", NAME, &[]),
        keyed("hostAliases", &["ip"], &[]),
        keyed("topologySpreadConstraints", &["topologyKey", "whenUnsatisfiable"], &[]),
    ],
);
const TEMPLATE: Field = holds("template", &[METADATA, POD_SPEC]);
const WORKLOAD: &[Field] = &[METADATA, holds("spec", &[TEMPLATE]), STATUS];
const CRON_JOB: &[Field] = &[METADATA, holds("spec", &[holds("jobTemplate", WORKLOAD)])];
const POD: &[Field] = &[METADATA, POD_SPEC, holds("status", &[CONDITIONS, keyed("podIPs", &["ip"], &[])])];
const POD_TEMPLATE: &[Field] = &[METADATA, TEMPLATE];
const SERVICE: &[Field] = &[METADATA, holds("spec", &[keyed("ports", &["port", "protocol"], &[])]), STATUS];
const SERVICE_ACCOUNT: &[Field] = &[METADATA, keyed("secrets", NAME, &[])];
const NODE: &[Field] = &[
    METADATA,
    holds("spec", &[keyed("podCIDRs", &[], &[])]),
    holds("status", &[CONDITIONS, keyed("addresses", &["type"], &[])]),
];
const WEBHOOKS: &[Field] = &[METADATA, keyed("webhooks", NAME, &[])];
const CSI_NODE: &[Field] = &[METADATA, holds("spec", &[keyed("drivers", NAME, &[])])];
const WITH_STATUS: &[Field] = &[METADATA, STATUS];
const ANY_OBJECT: &[Field] = &[METADATA];

fn builtin(api_version: &str, kind: &str) -> Option<&'static [Field]> {
    let (group, version) = split_api_version(api_version);
    Some(match (group.trim_end_matches(".k8s.io"), version, kind) {
        ("apps", "v1", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
        | ("batch", "v1", "Job")
        | ("", "v1", "ReplicationController") => WORKLOAD,
        ("batch", "v1" | "v1beta1", "CronJob") => CRON_JOB,
        ("", "v1", "Pod") => POD,
        ("", "v1", "PodTemplate") => POD_TEMPLATE,
        ("", "v1", "Service") => SERVICE,
        ("", "v1", "ServiceAccount") => SERVICE_ACCOUNT,
        ("", "v1", "Node") => NODE,
        ("", "v1", "Namespace" | "PersistentVolumeClaim")
        | ("policy", "v1" | "v1beta1", "PodDisruptionBudget")
        | ("apiregistration", "v1" | "v1beta1", "APIService") => WITH_STATUS,
        ("admissionregistration", "v1" | "v1beta1", _) if kind.ends_with("WebhookConfiguration") => WEBHOOKS,
        ("storage", "v1" | "v1beta1", "CSINode") => CSI_NODE,
        ("", "v1", _)
        | ("autoscaling", "v1" | "v2beta1" | "v2beta2", _)
        | ("extensions" | "policy" | "flowcontrol.apiserver", "v1beta1", _)
        | (
            "apiextensions" | "certificates" | "coordination" | "discovery" | "events" | "networking" | "node"
            | "rbac.authorization" | "scheduling" | "storage",
            "v1" | "v1beta1",
            _,
        ) => ANY_OBJECT,
        _ => return None,
    })
}

/// The OpenAPI v2 document of `openapi.path`, which takes the place of the built-in one.
#[derive(Clone)]
pub struct CustomSchema {
    span: Span,
    has_builtin: bool,
    index: Arc<SchemaIndex>,
}

#[derive(Default)]
struct SchemaIndex {
    by_name: HashMap<String, Node>,
    by_kind: HashMap<(String, String), Node>,
    cluster_scoped: HashSet<(String, String)>,
}

impl PartialEq for CustomSchema {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span
    }
}

impl Eq for CustomSchema {}

impl Hash for CustomSchema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span.hash(state);
    }
}

impl CustomSchema {
    pub fn new(document: &Node) -> Self {
        const KINDS: &str = "x-kubernetes-group-version-kind";
        let key = |named: &Node| {
            let api_version = format!("{}/{}", named.word("group"), named.word("version"));
            (api_version.trim_start_matches('/').to_owned(), named.word("kind").to_owned())
        };
        let mut index = SchemaIndex::default();
        for definition in document.pairs("definitions") {
            index.by_name.insert(format!("#/definitions/{}", definition.name()), definition.value.clone());
            index.by_kind.extend(definition.value.each(KINDS).iter().map(|it| (key(it), definition.value.clone())));
        }
        let served = |namespaced: bool| {
            let paths = document.pairs("paths").iter();
            let paths = paths.filter(|path| path.name().contains("namespaces/{namespace}") == namespaced);
            paths.filter_map(|path| path.value.get_path(&["get", KINDS])).map(key).collect::<HashSet<_>>()
        };
        index.cluster_scoped = &served(false) - &served(true);
        Self { span: document.span(), has_builtin: false, index: Arc::new(index) }
    }

    pub fn beside_builtin(self, is_loaded: bool) -> Self {
        Self { has_builtin: self.has_builtin || is_loaded, ..self }
    }

    pub fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        self.index.cluster_scoped.contains(&(api_version.to_owned(), kind.to_owned()))
    }

    fn resolve<'a>(&'a self, schema: &'a Node) -> Schema<'a> {
        let follow = |schema: &&'a Node| self.index.by_name.get(schema.get_str("$ref")?);
        // Bounded, since references may form a ring.
        Schema::Custom(self, std::iter::successors(Some(schema), follow).take(16).last().unwrap_or(schema))
    }
}

/// What is known of one value.
#[derive(Clone, Copy)]
pub enum Schema<'a> {
    Unknown,
    Builtin(Option<&'static [&'static str]>, &'static [Field]),
    Custom(&'a CustomSchema, &'a Node),
}

impl<'a> Schema<'a> {
    /// Any mapping that has an API version and a kind is looked up, also one inside a custom resource.
    pub fn of_object(object: &Node, custom: Option<&'a CustomSchema>) -> Option<Self> {
        let (api_version, kind) = (object.get_str("apiVersion")?, object.get_str("kind")?);
        let defined =
            |it: &'a CustomSchema| Some(it.resolve(it.index.by_kind.get(&(api_version.into(), kind.into()))?));
        let fields = builtin(api_version, kind).filter(|_| custom.is_none_or(|custom| custom.has_builtin));
        custom.and_then(defined).or(fields.map(|fields| Self::Builtin(None, fields)))
    }

    pub fn field(self, name: &str) -> Self {
        let found = match self {
            Self::Unknown => None,
            Self::Builtin(_, fields) => {
                fields.iter().find(|field| field.name == name).map(|field| Self::Builtin(field.keys, field.below))
            }
            Self::Custom(custom, schema) => {
                let property = schema.get_path(&["properties", name]).or(schema.get("additionalProperties"));
                property.filter(|property| property.is_map()).map(|property| custom.resolve(property))
            }
        };
        found.unwrap_or(Self::Unknown)
    }

    pub fn item(self) -> Self {
        match self {
            Self::Custom(custom, schema) => schema.get("items").map_or(Self::Unknown, |items| custom.resolve(items)),
            other => other,
        }
    }

    /// `None` for a list that a patch replaces.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Self::Unknown => None,
            Self::Builtin(keys, _) => keys.map(<[_]>::to_vec),
            Self::Custom(_, schema) => {
                let listed = schema.get("x-kubernetes-list-map-keys").map(Node::items);
                let keys = listed.or(schema.get("x-kubernetes-patch-merge-key").map(std::slice::from_ref));
                let is_merged = schema.word("x-kubernetes-patch-strategy").split(',').any(|it| it == "merge");
                is_merged.then(|| keys.into_iter().flatten().filter_map(Node::text).collect())
            }
        }
    }
}
