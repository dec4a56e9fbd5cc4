//! The CustomResourceDefinitions at hand, and the object as it already exists.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ecow::EcoString;
use foldhash::HashMap;

use super::Index;
use crate::model::{Object, ObjectId, gateway};
use crate::schema::{GATEWAY_KINDS, GatewayKind, Resource, Schema};
use crate::yaml::Node;

const GROUP: &str = "apiextensions.k8s.io";
const KIND: &str = "CustomResourceDefinition";

/// By the group that they define.
type ByGroup = HashMap<EcoString, Vec<ObjectId>>;
struct OfUnit(ByGroup);
struct OfAllUnits(ByGroup);

/// By the address of a version's tree, which the overlays of one base share.
#[derive(Default)]
struct Schemas(Mutex<HashMap<usize, SchemaSlot>>);
type SchemaSlot = Arc<OnceLock<Option<Arc<Schema>>>>;

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub object: &'a Object,
}

impl<'a> Definition<'a> {
    fn spec(self, path: &[&str]) -> Option<&'a Node> {
        self.object.node.get("spec")?.get_path(path)
    }

    fn text(self, path: &[&str]) -> &'a str {
        self.spec(path).and_then(Node::text).unwrap_or_default()
    }

    pub fn kind(self) -> &'a str {
        self.text(&["names", "kind"])
    }

    pub fn plural(self) -> &'a str {
        self.text(&["names", "plural"])
    }

    /// Each with its name.
    pub fn served_versions(self) -> impl Iterator<Item = (&'a str, &'a Node)> {
        let versions = self.spec(&["versions"]).map(Node::items).unwrap_or_default().iter();
        let served = versions.filter(|version| version.get("served").and_then(Node::as_bool) == Some(true));
        served.filter_map(|version| Some((version.get_str("name")?, version)))
    }
}

/// What the URL of a request for an object is made from.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    pub plural: &'a str,
    pub is_namespaced: bool,
}

fn by_group<'a>(definitions: impl Iterator<Item = &'a Object>) -> ByGroup {
    let mut groups = ByGroup::default();
    let mut seen = foldhash::HashSet::default();
    for object in definitions.filter(|it| it.api_version.ends_with("/v1") && seen.insert(it.node.span())) {
        groups.entry(Definition { object }.text(&["group"]).into()).or_default().push(object.id);
    }
    groups
}

pub fn gateway_kind(object: &Object) -> Option<&'static GatewayKind> {
    GATEWAY_KINDS.iter().find(|known| object.is(gateway::GROUP, known.kind))
}

impl<'a> Index<'a> {
    /// Those of this unit and of the cluster.
    pub fn definitions(&self, group: &str) -> Vec<Definition<'a>> {
        self.resolve_definitions(&self.memo(|| OfUnit(by_group(self.all_objects(GROUP, KIND)))).0, group)
    }

    /// Those of the other units in sight, each text once.
    pub fn definitions_anywhere(&self, group: &str) -> Vec<Definition<'a>> {
        let all = self.elsewhere.memo(|| OfAllUnits(by_group(self.elsewhere.of_kind(GROUP, KIND))));
        self.resolve_definitions(&all.0, group)
    }

    fn resolve_definitions(&self, groups: &ByGroup, group: &str) -> Vec<Definition<'a>> {
        groups.get(group).into_iter().flatten().map(|&id| Definition { object: self.object(id) }).collect()
    }

    /// Read on first use. `version` is one of [`Definition::served_versions`].
    pub fn schema_of(&self, definition: Definition, version: &Node) -> Option<Arc<Schema>> {
        let schemas = self.world.memo(Schemas::default);
        let key = version.entries().as_ptr().addr();
        let slot = schemas.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let keeps_unknown = definition.spec(&["preserveUnknownFields"]).and_then(Node::as_bool) == Some(true);
        slot.get_or_init(|| Schema::of_crd_version(version, keeps_unknown).map(Arc::new)).clone()
    }

    /// `None` for a custom resource whose CRD is nowhere at hand.
    pub fn endpoint(&self, object: &Object) -> Option<Endpoint<'a>> {
        if let Some(resource) = Resource::find(&object.group, &object.kind) {
            return Some(Endpoint { plural: resource.plural(), is_namespaced: resource.is_namespaced });
        }
        if let Some(known) = gateway_kind(object) {
            return Some(Endpoint { plural: known.plural, is_namespaced: !object.is_cluster_scoped });
        }
        let mut all = self.definitions(&object.group).into_iter().chain(self.definitions_anywhere(&object.group));
        let definition = all.find(|it| it.kind() == object.kind)?;
        Some(Endpoint { plural: definition.plural(), is_namespaced: definition.text(&["scope"]) != "Cluster" })
    }

    /// What applying `object` updates: its previous definition, else the cluster's.
    pub fn existing(&self, object: &Object) -> Option<&'a Object> {
        let mut stores = self.previous.iter().chain([self.live]).filter(|_| !object.name.is_empty());
        let found = stores.find_map(|store| store.find(&object.group, &object.kind, object.namespace(), &object.name));
        found.filter(|old| old.namespace == object.namespace)
    }
}
