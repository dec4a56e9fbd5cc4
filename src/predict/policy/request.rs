//! The request that reaches admission for an object, or for a Pod of a workload.

use serde_json::json;

use super::pod;
use crate::fleet::{Apply, UnitKind};
use crate::index::{Index, gateway_kind};
use crate::model::{Controller, LAST_APPLIED, Object, Workload};
use crate::predict::network::{NAME_LABEL, namespace_definition};
use crate::schema::cel::{Evaluation, Failure, UNKNOWN, Val};
use crate::schema::{self, Resource, fill};
use crate::yaml::Node;

const SET_BY_SERVER: [(&str, &str); 8] = [
    ("status", UNKNOWN),
    ("metadata.name", UNKNOWN),
    ("metadata.uid", UNKNOWN),
    ("metadata.generation", UNKNOWN),
    ("metadata.resourceVersion", UNKNOWN),
    ("metadata.creationTimestamp", UNKNOWN),
    ("metadata.managedFields", UNKNOWN),
    ("metadata.finalizers", UNKNOWN),
];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What is written: the object itself, or the workload whose controller asks for a Pod.
    pub object: &'a Object,
    pub pod_of: Option<Workload<'a>>,
    pub old: Option<&'a Object>,
    pub group: &'a str,
    pub version: &'a str,
    /// Empty for a custom resource whose CRD is not at hand.
    pub plural: &'a str,
    pub is_namespaced: bool,
}

impl<'a> Request<'a> {
    /// `None` for the kinds that configure admission, which it leaves alone.
    pub fn of(object: &'a Object, unit: &Index<'a>) -> Option<Self> {
        let endpoint = unit.endpoint(object);
        let request = Self {
            object,
            pod_of: None,
            old: unit.existing(object),
            group: &object.group,
            version: object.api_version.rsplit('/').next()?,
            plural: endpoint.as_ref().map_or("", |endpoint| endpoint.plural),
            is_namespaced: endpoint.as_ref().map_or(!object.is_cluster_scoped, |endpoint| endpoint.is_namespaced),
        };
        let is_served = endpoint.is_some() || object.group.contains('.');
        (is_served && object.group != "admissionregistration.k8s.io").then_some(request)
    }

    /// The creation of one of its Pods.
    pub fn for_pod(workload: Workload<'a>) -> Self {
        let pod_of = Some(workload);
        Self {
            object: workload.object,
            pod_of,
            old: None,
            group: "",
            version: "v1",
            plural: "pods",
            is_namespaced: true,
        }
    }

    /// The request for the object, then that of its controller if it runs Pods.
    pub fn all(object: &'a Object, unit: &Index<'a>) -> impl Iterator<Item = Self> {
        let runs_pods = |it: &Workload<'a>| !matches!(it.controller, Controller::Pod) && unit.pod_count(it).most > 0;
        Self::of(object, unit).into_iter().chain(Workload::of(object).filter(runs_pods).map(Self::for_pod))
    }

    pub fn kind(&self) -> &'a str {
        if self.pod_of.is_some() { "Pod" } else { &self.object.kind }
    }

    pub fn operation(&self) -> &'static str {
        if self.old.is_some() { "UPDATE" } else { "CREATE" }
    }

    pub fn name(&self) -> Option<&'a str> {
        Some(self.object.name.as_str()).filter(|name| self.pod_of.is_none() && !name.is_empty())
    }

    pub fn seen(&self, unit: &Index) -> Seen {
        match &self.pod_of {
            Some(workload) => {
                let mut node = pod::of_template(workload, unit);
                fill(&mut node, &SET_BY_SERVER);
                Seen { node, has_known_defaults: true }
            }
            None => Seen::of(self.object, unit),
        }
    }

    /// The variable `request`.
    pub fn attributes(&self, unit: &Index) -> Node {
        let (group, version) = (self.group, self.version);
        let kind = json!({"group": group, "version": version, "kind": self.kind()});
        let resource = json!({"group": group, "version": version, "resource": if self.plural.is_empty() { UNKNOWN } else { self.plural }});
        let user = unit.options.user.as_ref().filter(|_| self.pod_of.is_none());
        let user = user.map(
            |name| json!({"username": name, "groups": unit.options.all_groups(), "uid": UNKNOWN, "extra": UNKNOWN}),
        );
        let attributes = json!({
            "operation": self.operation(),
            "name": self.name().unwrap_or(UNKNOWN),
            "namespace": self.object.namespace().filter(|_| self.is_namespaced).unwrap_or(UNKNOWN),
            "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
            "userInfo": user.unwrap_or(UNKNOWN.into()),
            "dryRun": false, "options": UNKNOWN, "subResource": UNKNOWN, "requestSubResource": UNKNOWN,
        });
        Node::from_json(&attributes, self.object.node.span())
    }
}

/// The variables that are the same for every policy.
pub struct Inputs {
    pub object: Seen,
    pub old: Option<Seen>,
    pub request: Node,
    namespace: Option<Seen>,
    is_namespaced: bool,
}

impl Inputs {
    pub fn new(request: &Request, unit: &Index) -> Self {
        let namespace = request.object.namespace().and_then(|name| namespace_definition(unit, name));
        let by_name = || {
            let known = json!({"metadata": {"name": request.object.namespace().filter(|_| request.is_namespaced)?}});
            Some(Seen { node: Node::from_json(&known, request.object.node.span()), has_known_defaults: false })
        };
        Self {
            object: request.seen(unit),
            old: request.old.map(|old| Seen::of(old, unit)),
            request: request.attributes(unit),
            namespace: namespace.map(|namespace| Seen::of(namespace, unit)).or_else(by_name),
            is_namespaced: request.is_namespaced,
        }
    }

    pub fn bind<'v>(&'v self, run: &mut Evaluation<'v>) {
        run.bind("object", Ok(self.object.value()));
        run.bind("oldObject", Ok(self.old.as_ref().map_or(Val::NULL, Seen::value)));
        run.bind("request", Ok(Val::Tree(&self.request, None)));
        let namespace = self.namespace.as_ref().map(Seen::value).or((!self.is_namespaced).then_some(Val::NULL));
        run.bind("namespaceObject", namespace.ok_or_else(|| Failure::Unknown("its Namespace is not at hand".into())));
    }
}

/// An object as an expression sees it.
pub struct Seen {
    pub node: Node,
    pub has_known_defaults: bool,
}

impl Seen {
    pub fn of(object: &Object, unit: &Index) -> Self {
        let (mut node, has_known_defaults) =
            with_defaults(object, unit).unwrap_or_else(|| (object.node.clone(), false));
        fill(&mut node, &SET_BY_SERVER);
        if let Some(workload) = Workload::of(object).filter(|it| matches!(it.controller, Controller::Pod)) {
            pod::admit(&mut node, &workload, unit);
        }
        if !object.is_cluster_scoped {
            node.for_each_at("metadata", &mut |it| {
                it.set("namespace", Node::string(object.namespace().unwrap_or(UNKNOWN), it.span()))
            });
        }
        let mut add = |field: &str, key: &str, value: &str| {
            fill(&mut node, &[(field, "{}")]);
            node.for_each_at(field, &mut |map| map.set(key, Node::string(value, map.span())));
        };
        if object.is("", "Namespace") {
            add("metadata.labels", NAME_LABEL, &object.name);
        }
        if unit.unit_of(object).apply != Apply::ServerSide && object.id.origin == unit.origin {
            add("metadata.annotations", LAST_APPLIED, "${copy}");
        }
        if object.id.origin == unit.origin {
            for (field, key, value) in stamps(unit.unit_of(object).kind) {
                if object.node.get_path(&["metadata", field, key]).is_none() {
                    add(&format!("metadata.{field}"), key, value);
                }
            }
        }
        Self { node, has_known_defaults }
    }

    pub fn value(&self) -> Val<'_> {
        if self.has_known_defaults { Val::Tree(&self.node, None) } else { Val::Open(&self.node) }
    }
}

/// What a deployer adds, or may add, to the metadata of all that it applies.
fn stamps(kind: UnitKind) -> &'static [(&'static str, &'static str, &'static str)] {
    match kind {
        UnitKind::Flux => &[
            ("labels", "kustomize.toolkit.fluxcd.io/name", "${name}"),
            ("labels", "kustomize.toolkit.fluxcd.io/namespace", "${namespace}"),
        ],
        UnitKind::Argo => &[
            ("labels", "app.kubernetes.io/instance", UNKNOWN),
            ("annotations", "argocd.argoproj.io/tracking-id", UNKNOWN),
        ],
        UnitKind::Folder | UnitKind::Listed | UnitKind::Stdin | UnitKind::Kustomization => &[],
        _ => &[
            ("labels", "app.kubernetes.io/managed-by", UNKNOWN),
            ("labels", "helm.toolkit.fluxcd.io/name", UNKNOWN),
            ("labels", "helm.toolkit.fluxcd.io/namespace", UNKNOWN),
            ("annotations", "meta.helm.sh/release-name", UNKNOWN),
            ("annotations", "meta.helm.sh/release-namespace", UNKNOWN),
        ],
    }
}

/// With whether those are all the defaults that it gets.
fn with_defaults(object: &Object, unit: &Index) -> Option<(Node, bool)> {
    if let Some(resource) = Resource::of_kind(&object.kind).find(|it| it.api_version() == object.api_version) {
        return Some((schema::as_stored(&object.node, resource), schema::has_known_defaults(resource)));
    }
    let Some(definition) = unit.definition_of(object) else {
        return Some((gateway_kind(object)?.schema.with_defaults(&object.node), true));
    };
    let (_, version) =
        definition.served_versions().find(|(name, _)| object.api_version.rsplit('/').next() == Some(name))?;
    Some((unit.schema_of(definition, version)?.with_defaults(&object.node), true))
}
