//! Roles and their bindings.

use super::selectors::LABEL_SELECTOR;
use super::vocabulary::*;

const GROUP: Form = OneOf(&["rbac.authorization.k8s.io"]);

pub const ROLE: Form = Fields(&[
    optional("rules", Each(&Fields(&[required("verbs", Any), also(Check(check_rule_target))]))),
    optional("aggregationRule", Fields(&[required("clusterRoleSelectors", Each(&LABEL_SELECTOR))])),
]);

pub const BINDING: Form = Fields(&[
    required(
        "roleRef",
        Fields(&[optional("apiGroup", GROUP), also(Check(check_role_kind)), required("name", PATH_SEGMENT)]),
    ),
    optional(
        "subjects",
        Each(&Fields(&[
            required("kind", OneOf(&["ServiceAccount", "User", "Group"])),
            required("name", Any),
            also(Check(check_subject)),
        ])),
    ),
]);

fn check_rule_target(review: &mut Review, rule: Place) {
    let (urls, groups) = (rule.key("nonResourceURLs"), rule.key("apiGroups"));
    if !urls.is_set() {
        if !groups.is_set() {
            review.missing(groups).help("list the API groups; the core group is \"\"");
        }
        return review.check_field(rule, &required("resources", Any));
    }
    if !review.object.is_cluster_scoped {
        review.invalid(urls, "is allowed only in a ClusterRole").help("move this rule to a ClusterRole");
    }
    if let Some(other) =
        [groups, rule.key("resources"), rule.key("resourceNames")].into_iter().find(|list| list.is_set())
    {
        review.conflict(urls, other, "cannot share a rule with resources").help("split the rule in two");
    }
}

fn check_role_kind(review: &mut Review, reference: Place) {
    let kinds: &[&str] = if review.object.is_cluster_scoped { &["ClusterRole"] } else { &["Role", "ClusterRole"] };
    review.check_field(reference, &required("kind", OneOf(kinds)));
}

fn check_subject(review: &mut Review, subject: Place) {
    let (kind, group) = (subject.key("kind"), subject.key("apiGroup"));
    match kind.string() {
        "User" | "Group" => review.check_field(subject, &optional("apiGroup", GROUP)),
        "ServiceAccount" => {
            review.check(subject.key("name"), &SUBDOMAIN);
            if group.is_set() {
                review.conflict(group, kind, "must be empty for a ServiceAccount").help("remove apiGroup");
            }
            if review.object.is_cluster_scoped && !subject.key("namespace").is_set() {
                review
                    .missing_for(subject.key("namespace"), kind, "a ServiceAccount in a ClusterRoleBinding")
                    .help("add the account's namespace");
            }
        }
        _ => {}
    }
}
