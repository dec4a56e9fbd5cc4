//! Custom resources from which an operator may make Pods and Services that no file shows.

use ecow::EcoString;
use foldhash::HashMap;

use super::{Index, NearMiss, Store};
use crate::fleet::UnitKind;
use crate::model::{Object, ObjectId};

const MOST_COMPARED: usize = 256;
/// Groups whose resources configure something that runs elsewhere.
const CONFIGURATION_GROUPS: [&str; 14] = [
    ".k8s.io",
    "cert-manager.io",
    "external-secrets.io",
    "secrets-store.csi.x-k8s.io",
    "networking.istio.io",
    "security.istio.io",
    "telemetry.istio.io",
    "traefik.io",
    "traefik.containo.us",
    "gateway.envoyproxy.io",
    "cilium.io",
    "kyverno.io",
    "gatekeeper.sh",
    "toolkit.fluxcd.io",
];
const CONFIGURATION_KINDS: [&str; 15] = [
    "Policy",
    "Monitor",
    "Rule",
    "Route",
    "Secret",
    "Class",
    "Binding",
    "Certificate",
    "Dashboard",
    "Template",
    "Rollout",
    "ScaledObject",
    "Authentication",
    "BackendConfig",
    "FrontendConfig",
];

/// The first such resource of each namespace, and under `None` the first of all. No namespace is the empty one.
struct Operated(HashMap<Option<EcoString>, ObjectId>);

impl Operated {
    fn of(store: &Store) -> Self {
        let mut first = HashMap::default();
        for object in store.objects().filter(|object| may_make_pods(object)) {
            first.entry(Some(object.namespace.clone().unwrap_or_default())).or_insert(object.id);
            first.entry(None).or_insert(object.id);
        }
        Self(first)
    }
}

struct HasOperator(bool);

fn may_make_pods(object: &Object) -> bool {
    object.group.contains('.')
        && !object.is_cluster_scoped
        && !CONFIGURATION_GROUPS.iter().any(|group| object.group.ends_with(group))
        && !CONFIGURATION_KINDS.iter().any(|kind| object.kind.ends_with(kind))
}

impl<'a> Index<'a> {
    /// A Service of the unit's own releases whose name is this one with a word more or less, as charts name them when a
    /// second one comes or goes. Operators name theirs so too.
    pub(super) fn renamed_service(&self, namespace: Option<&str>, name: &str) -> Option<NearMiss<'a>> {
        let extends = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('-'));
        let is_of_own_release = |it: &Object| self.unit_of(it).kind == UnitKind::Release && !self.is_of_other_unit(it);
        let mut services = self.own.in_namespace("", "Service", namespace).take(MOST_COMPARED);
        let service =
            services.find(|it| (extends(&it.name, name) || extends(name, &it.name)) && is_of_own_release(it))?;
        // The Services of a backup have a prefix of their own.
        let may_make_it = |object: &Object| may_make_pods(object) && object.group != "volsync.backube";
        let has_operator = self.in_turn.memo(|| HasOperator(self.in_turn.objects().any(may_make_it))).0
            || self.applied.objects_of(service.unit as usize).iter().any(may_make_it);
        (!has_operator).then(|| NearMiss::similar_name(service))
    }

    /// A custom resource in `namespace` whose operator may make any Pod or Service there.
    pub fn operator_in(&self, namespace: Option<&str>) -> Option<&'a Object> {
        let operated = [&self.own, self.live].map(|store| store.memo(|| Operated::of(store)));
        let first_under = |key: Option<&str>| operated.iter().find_map(|first| first.0.get(&key.map(EcoString::from)));
        let id = [namespace, Some("")].into_iter().find_map(first_under);
        id.map(|id| self.object(*id))
    }
}
