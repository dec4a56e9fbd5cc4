//! Makes each reference follow the object that it named, through prefixes, suffixes, hashes and namespaces.
//!
//! A reference goes on pointing to where it was written, since that is the text to mend when it is wrong.

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::configuration::Purpose;
use super::faults::{self, Outcome};
use super::field_spec::{FieldSpec, Kinds, SpecsByKind};
use super::layer::State;
use super::positions::Positions;
use super::resource::Resource;
use super::resources::Resources;
use super::shape::Settings;
use crate::yaml::Node;

/// The objects that have had another name, or might have.
#[derive(Default)]
struct Renamed {
    /// By earlier name, and by that and the present scope.
    positions: Positions,
    kinds: HashSet<EcoString>,
    /// The present scopes of the objects that started in each namespace.
    scopes_by_origin: HashMap<EcoString, HashSet<EcoString>>,
}

impl State {
    pub fn follow_renames(&mut self) -> Outcome {
        let (positions, mut renamed) = (self.resources.positions(), Renamed::default());
        for &position in &positions {
            let resource = &self.resources[position];
            let scope = Some(resource.identity.scope.as_str()).filter(|_| !resource.identity.is_cluster_scoped());
            for earlier in &resource.history.identities {
                renamed.kinds.insert(earlier.kind.clone());
                renamed.positions.add((&earlier.name, None), position);
                renamed.positions.add((&earlier.name, Some(scope.unwrap_or_default())), position);
            }
            renamed
                .scopes_by_origin
                .entry(resource.original().scope.clone())
                .or_default()
                .extend(scope.map(Into::into));
        }
        let all_specs = if renamed.kinds.is_empty() { &[] } else { self.configuration.specs(Purpose::NameReference) };
        let may_change =
            |spec: &&FieldSpec| spec.referent.kind.is_empty() || renamed.kinds.contains(&spec.referent.kind);
        let specs = SpecsByKind::new(all_specs.iter().filter(may_change));
        let follow = |resources: &Resources, referrer: &Resource| {
            check_subjects(referrer)?;
            let visit = |spec: &_, value: &_| Field { resources, renamed: &renamed, referrer, spec }.follow(value);
            specs.rewrite(referrer, &referrer.original().kind, visit)
        };
        // Where a reference is an object's own name, each object must see what became of those before it.
        let is_in_identity =
            |spec: &FieldSpec| spec.steps.len() <= 2 && spec.steps.first().is_some_and(|it| it == "metadata");
        let at_once = if all_specs.iter().any(is_in_identity) { 1 } else { usize::MAX };
        positions.chunks(at_once).try_for_each(|positions| self.resources.rewrite_all(positions, follow))
    }
}

/// The ServiceAccounts that a RoleBinding names, whose namespaces it can reach.
fn bound_accounts(binding: &Resource) -> impl Iterator<Item = &Node> {
    let subjects = if binding.identity.kind == "RoleBinding" { binding.node.each("subjects") } else { &[] };
    subjects.iter().filter(|subject| subject.word("kind") == "ServiceAccount")
}

fn check_subjects(binding: &Resource) -> Outcome {
    let mut namespaces = bound_accounts(binding).filter_map(|account| account.entry("namespace"));
    match namespaces.find(|namespace| namespace.value.as_str().is_none()) {
        Some(namespace) => faults::wrong_type(&namespace.value, "a string", "find the ServiceAccount"),
        None => Ok(()),
    }
}

struct Field<'a> {
    resources: &'a Resources,
    renamed: &'a Renamed,
    referrer: &'a Resource,
    spec: &'a FieldSpec,
}

impl Field<'_> {
    fn follow(&self, value: &Node) -> Outcome<Option<Node>> {
        match value {
            Node::List { .. } => value.rewrite_children(|_, item| self.follow(item)),
            Node::Scalar { .. } if value.is_null() => Ok(None),
            Node::Scalar { text, span, .. } => {
                let referent = self.referent(value, None, false)?.filter(|referent| referent.identity.name != *text);
                Ok(referent.map(|referent| Node::string(referent.identity.name.clone(), *span)))
            }
            Node::Map { .. } => {
                let Some(name) = value.entry("name").map(|entry| &entry.value) else {
                    let message = "this reference has no `name`";
                    return faults::refuse(&faults::OBJECT, value.span(), message, "add the name of the object");
                };
                let namespace = value.entry("namespace").map(|entry| &entry.value);
                let Some(referent) = self.referent(name, namespace.and_then(Node::text), true)? else {
                    return Ok(None);
                };
                let mut reference = value.clone();
                reference.set("name", Node::string(referent.identity.name.clone(), name.span()));
                if !referent.namespace().is_empty() {
                    reference.set("namespace", Node::string(referent.namespace(), namespace.unwrap_or(name).span()));
                }
                Ok(Some(reference))
            }
        }
    }

    /// The scopes that the referrer can reach, besides the cluster's. `None` stands for all.
    fn reach(&self) -> Option<Vec<&str>> {
        let identity = &self.referrer.identity;
        let namespaces = bound_accounts(self.referrer).filter_map(|account| account.given("namespace")?.text());
        (!identity.is_cluster_scoped()).then(|| namespaces.chain([identity.scope.as_str()]).collect())
    }

    fn candidates(&self, name: &str, namespace: Option<&str>) -> Vec<usize> {
        let reach = self.reach();
        let mut found: Vec<usize> = match &reach {
            Some(scopes) => {
                scopes.iter().chain(&[""]).flat_map(|it| self.renamed.positions.get((name, Some(it)))).collect()
            }
            None => self.renamed.positions.get((name, None)),
        };
        found.sort_unstable();
        found.dedup();
        let was = |resource: &Resource, kinds: &Kinds| {
            resource
                .history
                .identities
                .iter()
                .any(|earlier| kinds.includes(resource.group_and_version(), &earlier.kind))
        };
        let role =
            self.referrer.node.get("roleRef").filter(|_| self.spec.steps.ends_with(&["roleRef".into(), "name".into()]));
        let role = role.filter(|role| role.entry("apiGroup").is_some() && role.entry("kind").is_some());
        let role = role.map(|role| Kinds::new((role.word("apiGroup"), "", role.word("kind"))));
        // A namespace means the one that objects started in, if any within reach did.
        let is_original = namespace
            .and_then(|it| self.renamed.scopes_by_origin.get(it))
            .is_some_and(|scopes| reach.as_ref().is_none_or(|reach| reach.iter().any(|scope| scopes.contains(*scope))));
        found.retain(|&position| {
            let resource = &self.resources[position];
            let (identity, own) = (&resource.identity, &self.referrer.identity);
            let scope = if is_original { &resource.original().scope } else { &identity.scope };
            resource.history.identities.iter().any(|earlier| earlier.name == name)
                && was(resource, &self.spec.referent)
                && role.as_ref().is_none_or(|role| was(resource, role))
                && namespace.is_none_or(|namespace| scope == namespace)
                && (own.is_cluster_scoped()
                    || identity.is_cluster_scoped()
                    || identity.scope == own.scope
                    || (identity.kind == "ServiceAccount" && !resource.namespace().is_empty()))
        });
        found
    }

    /// Of several that had the name, the one that went through the same prefixes and suffixes as the referrer.
    fn referent(&self, name: &Node, namespace: Option<&str>, sets_namespace: bool) -> Outcome<Option<&Resource>> {
        let text = name.text().unwrap_or_default();
        let mut found = self.candidates(text, namespace);
        for empty_matches_any in [true, false] {
            if found.len() > 1 {
                let agree = |ours: &[EcoString], theirs: &[EcoString]| match (ours.is_empty(), theirs.is_empty()) {
                    (true, false) | (false, true) => empty_matches_any,
                    _ => ours.iter().rev().zip(theirs.iter().rev()).all(|(ours, theirs)| ours == theirs),
                };
                let own = &self.referrer.history;
                found.retain(|&position| {
                    let other = &self.resources[position].history;
                    agree(&own.prefixes, &other.prefixes) && agree(&own.suffixes, &other.suffixes)
                });
            }
        }
        let Some(first) = found.first().map(|&position| &self.resources[position]) else { return Ok(None) };
        let is_alike = |other: &Resource| {
            other.identity.name == first.identity.name && (!sets_namespace || other.namespace() == first.namespace())
        };
        if found.iter().all(|&position| is_alike(&self.resources[position])) {
            return Ok(Some(first));
        }
        let fault = self.resources.ambiguous(&found, &format!("{} {text}", first.identity.kind), name.span());
        Err(fault.with_help("give the objects different names from the start").into())
    }
}
