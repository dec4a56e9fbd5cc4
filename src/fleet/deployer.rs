//! What the tool that applies a unit does differently from `kubectl apply`.

use foldhash::HashSet;

use super::unit::{Apply, Unit};
use crate::source::Span;
use crate::yaml::Node;

const ARGO_HOOK: &str = "argocd.argoproj.io/hook";
const ARGO_SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const HELM_HOOK: &str = "helm.sh/hook";
const FLUX_FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const FLUX_APPLY_POLICY: &str = "kustomize.toolkit.fluxcd.io/ssa";

/// The settings of a Flux Kustomization or an Argo CD Application that change how its objects are applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployer {
    /// It deletes and creates an object that cannot be updated.
    pub recreates: bool,
    /// The `ignoreDifferences` entries that a sync respects.
    pub ignored_differences: Vec<Node>,
    /// The objects that get another name at each upgrade.
    pub renamed_objects: HashSet<Span>,
}

/// An object's annotations speak for themselves, so they count in a unit whose deployer was not found too.
impl Unit {
    /// How this object reaches the server.
    pub fn apply_of(&self, object: &Node) -> Apply {
        match sync_option(object, "ServerSideApply") {
            _ if sync_option(object, "Replace") == Some(true) => Apply::Unknown,
            Some(true) => Apply::ServerSide,
            Some(false) => Apply::ClientSide,
            None => self.apply,
        }
    }

    /// Whether the object is created anew each time, so that `generateName` may stand in for its name.
    pub fn allows_generate_name(&self, object: &Node) -> bool {
        is_hook(object)
    }

    /// Whether a change to an immutable field is no error, because the object is never patched in place.
    pub fn lifts_immutability(&self, object: &Node) -> bool {
        self.deployer.recreates
            || self.deployer.renamed_objects.contains(&object.span())
            || is_hook(object)
            || is_never_updated(object)
            || ["Replace", "Force"].iter().any(|option| sync_option(object, option) == Some(true))
            || marked(object, FLUX_FORCE, "enabled")
    }

    /// Whether a deploy keeps the live `spec.replicas` of this object, which lands in `namespace`.
    pub fn keeps_live_replicas(&self, object: &Node, namespace: Option<&str>) -> bool {
        let ignores = |entry: &Node| selects(entry, object, namespace) && covers_replicas(entry);
        is_never_updated(object) || self.deployer.ignored_differences.iter().any(ignores)
    }
}

fn metadata<'a>(object: &'a Node, map: &str, key: &str) -> Option<&'a str> {
    object.get_path(&["metadata", map, key])?.text()
}

/// Flux takes its switches from a label or an annotation.
pub fn marked(object: &Node, key: &str, value: &str) -> bool {
    ["annotations", "labels"]
        .iter()
        .any(|map| metadata(object, map, key).is_some_and(|it| it.eq_ignore_ascii_case(value)))
}

pub fn is_hook(object: &Node) -> bool {
    [ARGO_HOOK, HELM_HOOK].iter().any(|key| metadata(object, "annotations", key).is_some())
}

fn is_never_updated(object: &Node) -> bool {
    ["IfNotPresent", "Ignore"].iter().any(|policy| marked(object, FLUX_APPLY_POLICY, policy))
}

fn sync_option(object: &Node, name: &str) -> Option<bool> {
    let mut options = metadata(object, "annotations", ARGO_SYNC_OPTIONS)?.split(',');
    options.find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

fn selects(entry: &Node, object: &Node, namespace: Option<&str>) -> bool {
    let group = object.get_str("apiVersion").and_then(|it| it.split_once('/')).map_or("", |(group, _)| group);
    let is_any_or = |key, value: &str| [value, "*"].contains(&entry.get_str(key).unwrap_or_default());
    let is_unset_or = |key, value| entry.get_str(key).is_none_or(|wanted| wanted.is_empty() || Some(wanted) == value);
    is_any_or("group", group)
        && is_any_or("kind", object.get_str("kind").unwrap_or_default())
        && is_unset_or("name", object.get_path(&["metadata", "name"]).and_then(Node::text))
        && (namespace.is_none() || is_unset_or("namespace", namespace))
}

fn covers_replicas(entry: &Node) -> bool {
    let texts = |key| entry.get(key).map_or(&[][..], Node::items).iter().filter_map(Node::text);
    texts("jsonPointers").any(|pointer| matches!(pointer, "/spec" | "/spec/replicas"))
        || texts("jqPathExpressions").any(|path| path == ".spec" || path.contains(".replicas"))
        || texts("managedFieldsManagers").any(|manager| manager == "kube-controller-manager")
}
