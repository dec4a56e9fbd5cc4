//! What the bindings at hand, in any unit or in the cluster, let the user do.

use std::fmt;

use ecow::EcoString;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject};

use super::default_roles::{basic_rules, default_role};
use crate::config::Options;
use crate::index::Index;
use crate::model::{At, Kind, Object, ObjectId, at, has_placeholder};
use crate::schema::selector::{Labelled, Selector};

pub const GROUP: &str = Role::GROUP;

#[derive(Clone, Copy)]
pub struct Action<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub name: Option<&'a str>,
}

impl Action<'_> {
    fn is_allowed_by(&self, rule: &PolicyRule) -> bool {
        let lists =
            |words: &[String], wanted: &str| words.iter().any(|it| it == wanted || it == "*" || has_placeholder(it));
        let [groups, resources, names] =
            [&rule.api_groups, &rule.resources, &rule.resource_names].map(|it| it.as_deref().unwrap_or_default());
        let part = self.resource.find('/').map(|at| &self.resource[at..]);
        lists(&rule.verbs, self.verb)
            && lists(groups, self.group)
            && (lists(resources, self.resource)
                || (part.is_some() && resources.iter().any(|it| it.strip_prefix('*') == part)))
            && (names.is_empty() || names.iter().any(|it| Some(it.as_str()) == self.name))
    }
}

/// "create deployments.apps".
impl Action<'_> {
    /// "deployments.apps".
    pub fn target(&self) -> String {
        if self.group.is_empty() { self.resource.to_string() } else { format!("{}.{}", self.resource, self.group) }
    }
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.verb, self.target())
    }
}

/// The rules of a role.
pub struct Rules {
    pub rules: Vec<PolicyRule>,
    /// Unless it is built in.
    pub source: Option<ObjectId>,
}

/// What one binding gives the user.
pub struct Grant {
    pub binding: ObjectId,
    /// `None` for a ClusterRoleBinding, and for a RoleBinding that may be in any namespace.
    namespace: Option<EcoString>,
    is_cluster_wide: bool,
    /// `None` when the role is not at hand.
    pub role: Option<Rules>,
}

pub struct Rights {
    pub grants: Vec<Grant>,
    basic: Vec<PolicyRule>,
}

/// Where a request goes: to the cluster, or to a namespace that may be unnamed.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Cluster,
    Namespace(Option<&'a str>),
}

impl Grant {
    pub fn reaches(&self, scope: Scope) -> bool {
        match scope {
            Scope::Cluster => self.is_cluster_wide,
            Scope::Namespace(wanted) => self.namespace.as_deref().zip(wanted).is_none_or(|(own, wanted)| own == wanted),
        }
    }

    /// A role that is not at hand may allow anything.
    fn may_allow(&self, action: Action) -> bool {
        self.role.as_ref().is_none_or(|role| role.rules.iter().any(|rule| action.is_allowed_by(rule)))
    }
}

impl Rights {
    pub fn new(unit: &Index) -> Self {
        let groups = unit.options.all_groups();
        let bindings = everywhere(unit, ClusterRoleBinding::KIND).chain(everywhere(unit, RoleBinding::KIND));
        let grants = bindings.filter_map(|binding| {
            let (role, subjects) = parts_of_binding(binding)?;
            subjects.iter().any(|it| names_user(it, binding, unit.options, &groups)).then(|| Grant {
                binding: binding.id,
                namespace: binding.namespace.clone(),
                is_cluster_wide: binding.is_cluster_scoped,
                role: rules_of(&role, binding.namespace(), unit),
            })
        });
        Self { grants: grants.collect(), basic: basic_rules() }
    }

    /// `without` is an object that is yet to be created, and so gives no right itself.
    pub fn may(&self, action: Action, scope: Scope, without: Option<ObjectId>) -> bool {
        let counts = |it: &&Grant| {
            without.is_none_or(|new| it.binding != new && it.role.as_ref().and_then(|role| role.source) != Some(new))
        };
        self.grants.iter().filter(counts).any(|grant| grant.reaches(scope) && grant.may_allow(action))
            || self.basic.iter().any(|rule| action.is_allowed_by(rule))
    }
}

fn everywhere<'u, 'a>(unit: &'u Index<'a>, kind: &'static str) -> impl Iterator<Item = &'a Object> + use<'u, 'a> {
    [unit.live].into_iter().chain(unit.written()).flat_map(move |store| store.of_kind(GROUP, kind))
}

pub fn parts_of_binding(object: &Object) -> Option<(At<'_, RoleRef>, &[Subject])> {
    let local = object.typed::<RoleBinding>().map(|it| (at!(it.role_ref), &it.value.subjects));
    let (role, subjects) =
        local.or_else(|| object.typed::<ClusterRoleBinding>().map(|it| (at!(it.role_ref), &it.value.subjects)))?;
    Some((role, subjects.as_deref().unwrap_or_default()))
}

pub fn written_rules(role: &Object) -> Option<At<'_, Option<Vec<PolicyRule>>>> {
    role.typed::<Role>().map(|it| at!(it.rules)).or_else(|| role.typed::<ClusterRole>().map(|it| at!(it.rules)))
}

fn names_user(subject: &Subject, binding: &Object, options: &Options, groups: &[String]) -> bool {
    match subject.kind.as_str() {
        _ if has_placeholder(&subject.name) => true,
        "User" => options.user.as_ref() == Some(&subject.name),
        "Group" => groups.contains(&subject.name),
        _ => options.service_account().is_some_and(|(namespace, name)| {
            subject.name == name
                && subject.namespace.as_deref().or(binding.namespace()).is_none_or(|it| it == namespace)
        }),
    }
}

/// Of all definitions of the role together, with what it aggregates. `None` when there may be one that is not at hand.
pub fn rules_of(role: &RoleRef, namespace: Option<&str>, unit: &Index) -> Option<Rules> {
    let mut pending: Vec<&Object> = ([unit.live].into_iter().chain(unit.written()))
        .flat_map(|it| it.named(GROUP, &role.kind, &role.name))
        .filter(|it| it.may_be_in(namespace))
        .collect();
    let source = pending.first().map(|it| it.id);
    let built_in = default_role(&role.name).filter(|_| role.kind == ClusterRole::KIND);
    if source.is_none() && built_in.is_none() {
        let is_absent = unit.is_complete && !role.name.starts_with("system:") && !has_placeholder(&role.name);
        return is_absent.then_some(Rules { rules: Vec::new(), source });
    }
    let (mut rules, labels) = built_in.unwrap_or_default();
    let cluster_roles = || everywhere(unit, ClusterRole::KIND);
    if !labels.is_empty() {
        pending.extend(cluster_roles().filter(|it| labels.iter().any(|label| it.has_label(label, "true"))));
    }
    let mut seen = foldhash::HashSet::default();
    while let Some(next) = pending.pop() {
        if seen.insert(next.id) {
            rules.extend(written_rules(next).into_iter().flat_map(|it| it.value.iter().flatten().cloned()));
            let aggregation = next.typed::<ClusterRole>().and_then(|it| it.value.aggregation_rule.as_ref());
            for selector in aggregation.iter().flat_map(|it| it.cluster_role_selectors.iter().flatten()) {
                pending.extend(cluster_roles().filter(|it| Selector::from(selector).matches(*it)));
            }
        }
    }
    Some(Rules { rules, source })
}
