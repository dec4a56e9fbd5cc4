//! The user-facing ClusterRoles that every cluster has.

use k8s_openapi::api::rbac::v1::PolicyRule;

const READ: &str = "get list watch";
const WRITE: &str = "create delete deletecollection patch update";

/// Verbs, a group and its resources. `name+part` stands for `name` and `name/part`.
type Row = (&'static str, &'static str, &'static str);

const VIEW: &[Row] = &[
    (READ, "", "bindings configmaps endpoints events limitranges namespaces+status persistentvolumeclaims+status"),
    (
        READ,
        "",
        "pods+log+status replicationcontrollers+scale+status resourcequotas+status serviceaccounts services+status",
    ),
    (READ, "apps", "controllerrevisions daemonsets+status deployments+scale+status replicasets+scale+status"),
    (READ, "apps", "statefulsets+scale+status"),
    (READ, "autoscaling", "horizontalpodautoscalers+status"),
    (READ, "batch", "cronjobs+status jobs+status"),
    (READ, "discovery.k8s.io", "endpointslices"),
    (READ, "extensions", "daemonsets+status deployments+scale+status ingresses+status networkpolicies"),
    (READ, "extensions", "replicasets+scale+status replicationcontrollers/scale"),
    (READ, "networking.k8s.io", "ingresses+status networkpolicies"),
    (READ, "policy", "poddisruptionbudgets+status"),
    (READ, "resource.k8s.io", "resourceclaims+status resourceclaimtemplates"),
];

const EDIT: &[Row] = &[
    (READ, "", "pods+attach+exec+portforward+proxy secrets services/proxy"),
    (READ, "coordination.k8s.io", "leases"),
    ("impersonate", "", "serviceaccounts"),
    ("create", "", "pods/eviction serviceaccounts/token"),
    (WRITE, "", "configmaps events persistentvolumeclaims pods+attach+exec+portforward+proxy"),
    (WRITE, "", "replicationcontrollers+scale secrets serviceaccounts services+proxy"),
    (WRITE, "apps", "daemonsets deployments+rollback+scale replicasets+scale statefulsets+scale"),
    (WRITE, "autoscaling", "horizontalpodautoscalers"),
    (WRITE, "batch", "cronjobs jobs"),
    (WRITE, "coordination.k8s.io", "leases"),
    (WRITE, "extensions", "daemonsets deployments+rollback+scale ingresses networkpolicies replicasets+scale"),
    (WRITE, "extensions", "replicationcontrollers/scale"),
    (WRITE, "networking.k8s.io", "ingresses networkpolicies"),
    (WRITE, "policy", "poddisruptionbudgets"),
    (WRITE, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
];

const ADMIN: &[Row] = &[
    ("create", "authorization.k8s.io", "localsubjectaccessreviews"),
    (READ, "rbac.authorization.k8s.io", "rolebindings roles"),
    (WRITE, "rbac.authorization.k8s.io", "rolebindings roles"),
];

/// Each takes in those before it, and the ClusterRoles that are labelled to aggregate to one of these.
const LADDER: [(&str, &[Row]); 3] = [("view", VIEW), ("edit", EDIT), ("admin", ADMIN)];

/// What every authenticated user may do.
pub fn basic_rules() -> Vec<PolicyRule> {
    vec![
        rule(&("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews")),
        rule(&("create", "authentication.k8s.io", "selfsubjectreviews")),
    ]
}

/// The role's own rules, and the labels that add a ClusterRole to it.
pub fn default_role(name: &str) -> Option<(Vec<PolicyRule>, Vec<String>)> {
    if name == "cluster-admin" {
        return Some((vec![rule(&("*", "*", "*"))], Vec::new()));
    }
    let steps = &LADDER[..=LADDER.iter().position(|(known, _)| *known == name)?];
    let labels = steps.iter().map(|(name, _)| format!("rbac.authorization.k8s.io/aggregate-to-{name}"));
    Some((steps.iter().flat_map(|(_, rows)| rows.iter().map(rule)).collect(), labels.collect()))
}

fn rule(&(verbs, group, resources): &Row) -> PolicyRule {
    let expand = |word: &'static str| {
        let whole = word.split('+').next().unwrap_or(word);
        std::iter::once(whole.to_owned()).chain(word.split('+').skip(1).map(move |part| format!("{whole}/{part}")))
    };
    PolicyRule {
        verbs: verbs.split(' ').map(String::from).collect(),
        api_groups: Some(vec![group.into()]),
        resources: Some(resources.split(' ').flat_map(expand).collect()),
        ..PolicyRule::default()
    }
}
