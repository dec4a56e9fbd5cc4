//! The CustomResourceDefinitions at hand, and the object as it already exists.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ecow::EcoString;
use foldhash::HashMap;

use super::{Index, Store};
use crate::model::{Object, ObjectId, gateway};
use crate::schema::{GATEWAY_KINDS, GatewayKind, Resource, Schema};
use crate::yaml::Node;

const GROUP: &str = "apiextensions.k8s.io";
const KIND: &str = "CustomResourceDefinition";

/// The CRDs of a store, each text once, by the group that they define, and by that and the kind.
#[derive(Default)]
struct Defined(HashMap<(EcoString, Option<EcoString>), Vec<ObjectId>>);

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

impl Defined {
    fn of(store: &Store) -> Self {
        let (mut defined, mut seen) = (Self::default(), foldhash::HashSet::default());
        let current = store.of_kind(GROUP, KIND).filter(|object| object.api_version.ends_with("/v1"));
        for object in current.filter(|object| seen.insert(object.node.span())) {
            let definition = Definition { object };
            for kind in [None, Some(definition.kind().into())] {
                defined.0.entry((definition.text(&["group"]).into(), kind)).or_default().push(object.id);
            }
        }
        defined
    }
}

pub fn gateway_kind(object: &Object) -> Option<&'static GatewayKind> {
    GATEWAY_KINDS.iter().find(|known| object.is(gateway::GROUP, known.kind))
}

impl<'a> Index<'a> {
    /// Those of this unit and of the cluster, for one kind or for all of a group.
    pub fn definitions(&self, group: &str, kind: Option<&str>) -> Vec<Definition<'a>> {
        let existing = self.defined_in(self.live, group, kind).filter(|definition| !self.replaces(definition.object));
        self.defined_in(&self.own, group, kind).chain(existing).collect()
    }

    /// The one of this unit or of the cluster for the kind of `object`.
    pub fn definition_of(&self, object: &Object) -> Option<Definition<'a>> {
        self.definitions(&object.group, Some(&object.kind)).first().copied()
    }

    /// Those of the other units in sight for the kind of `object`, each text once.
    pub fn definitions_anywhere(&self, object: &Object) -> impl Iterator<Item = Definition<'a>> {
        self.defined_in(self.elsewhere, &object.group, Some(&object.kind))
    }

    fn defined_in(&self, store: &Store, group: &str, kind: Option<&str>) -> impl Iterator<Item = Definition<'a>> {
        let ids = store.memo(|| Defined::of(store)).0.get(&(group.into(), kind.map(EcoString::from)));
        ids.into_iter().flatten().map(|&id| Definition { object: self.object(id) })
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
        let definition = self.definition_of(object).or_else(|| self.definitions_anywhere(object).next())?;
        Some(Endpoint { plural: definition.plural(), is_namespaced: definition.text(&["scope"]) != "Cluster" })
    }

    /// What applying `object` updates: its previous definition, else the cluster's.
    pub fn existing(&self, object: &Object) -> Option<&'a Object> {
        let mut stores = self.previous.iter().chain([self.live]).filter(|_| !object.name.is_empty());
        let found = stores.find_map(|store| store.find(&object.group, &object.kind, object.namespace(), &object.name));
        found.filter(|old| old.namespace == object.namespace)
    }
}
