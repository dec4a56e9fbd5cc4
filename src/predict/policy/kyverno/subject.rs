//! One request, as Kyverno sees it.

use super::jmespath::Queries;
use crate::index::Index;
use crate::model::Object;
use crate::predict::policy::request::{Inputs, Request};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Subject<'s, 'a> {
    pub request: &'s Request<'a>,
    pub unit: &'s Index<'a>,
    pub inputs: &'s Inputs,
    /// The object. The old one may stand in, or the mutated one.
    pub node: &'s Node,
    /// What `node` was made from.
    pub written: &'s Object,
    pub old: Option<&'s Node>,
    pub queries: &'s Queries,
    /// The registry of an image that names none.
    pub registry: &'s str,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub fn new(request: &'s Request<'a>, inputs: &'s Inputs, unit: &'s Index<'a>, registry: &'s str) -> Self {
        let (node, old) = (&inputs.object.node, inputs.old.as_ref().map(|old| &old.node));
        let (written, queries) = (request.object, unit.world.memo(Queries::default));
        Self { request, unit, inputs, node, written, old, queries, registry }
    }

    pub fn operation(&self) -> &'static str {
        if self.old.is_some() { "UPDATE" } else { "CREATE" }
    }

    /// The creation of the object as it was.
    pub fn before(self) -> Option<Self> {
        Some(Self { node: self.old?, written: self.request.old?, old: None, ..self })
    }

    /// That of a controller's Pod is known only by its start.
    pub fn name(&self) -> String {
        match (self.request.name(), &self.request.pod_of) {
            (Some(name), _) => name.into(),
            (None, Some(workload)) => format!("{}-${{suffix}}", workload.object.name),
            (None, None) => {
                format!("{}${{suffix}}", self.metadata("generateName").and_then(Node::text).unwrap_or_default())
            }
        }
    }

    /// Empty for a kind that has none.
    pub fn namespace(&self) -> &str {
        if self.request.is_namespaced { self.request.object.namespace().unwrap_or("${namespace}") } else { "" }
    }

    pub fn is_namespace(&self) -> bool {
        self.request.object.is("", "Namespace")
    }

    pub fn metadata(&self, field: &str) -> Option<&Node> {
        self.node.get_path(&["metadata", field])
    }
}
