//! ResourceQuotas and LimitRanges.

use super::form::Form::Text;
use super::resources::{self, COUNTED, can_be_overcommitted, check_names, is_huge_pages};
use super::selectors::{OPERANDS, SET_OPERATOR};
use super::vocabulary::*;
use crate::schema::quantity::Amount;

/// The standard names that a quota with a scope of Pods can limit, then the other sized ones.
const SIZED: [&str; 11] = [
    "cpu",
    "memory",
    "requests.cpu",
    "requests.memory",
    "limits.cpu",
    "limits.memory",
    "requests.storage",
    "ephemeral-storage",
    "requests.ephemeral-storage",
    "limits.ephemeral-storage",
    "storage",
];
const OF_PODS: usize = 6;
/// Only a LimitRange knows the bare `storage`.
const OF_QUOTAS: usize = 10;

const SCOPE: Form = OneOf(&[
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
]);

pub const RESOURCE_QUOTA: Form = Fields(&[optional(
    "spec",
    Fields(&[
        optional(
            "hard",
            Fields(&[
                also(Check(|review, hard| check_names(review, hard, &SIZED[..OF_QUOTAS], is_other_resource))),
                also(resources::AMOUNTS),
            ]),
        ),
        optional("scopes", Each(&SCOPE)),
        optional(
            "scopeSelector",
            Fields(&[optional(
                "matchExpressions",
                Each(&Fields(&[
                    required("scopeName", SCOPE),
                    required("operator", SET_OPERATOR),
                    also(Check(check_scope_operator)),
                    also(OPERANDS),
                ])),
            )]),
        ),
        also(Check(|review, spec| {
            let selected = spec.key("scopeSelector").key("matchExpressions").items().map(|it| it.key("scopeName"));
            check_scopes(review, spec.key("scopes").items(), spec.key("hard"));
            check_scopes(review, selected, spec.key("hard"));
        })),
    ]),
)]);

pub const LIMIT_RANGE: Form = Fields(&[optional(
    "spec",
    Fields(&[optional(
        "limits",
        Fields(&[
            also(Each(&Fields(&[required("type", Check(check_limit_type)), also(Check(check_limit))]))),
            also(Check(|review, limits| review.unique_by(limits, "type"))),
        ]),
    )]),
)]);

fn is_other_resource(name: &str) -> bool {
    name.contains('/') || COUNTED.contains(&name) || is_huge_pages(name.strip_prefix("requests.").unwrap_or(name))
}

fn check_scope_operator(review: &mut Review, expression: Place) {
    let (scope, operator) = (expression.key("scopeName"), expression.key("operator"));
    if !matches!(scope.string(), "PriorityClass" | "VolumeAttributesClass") && operator.string() != "Exists" {
        review
            .conflict(operator, scope, format_args!("must be Exists for the scope {}", scope.string()))
            .help("use Exists");
    }
}

fn check_scopes<'p>(review: &mut Review, scopes: impl Iterator<Item = Place<'p>> + Clone, hard: Place) {
    let find = |name: &str| scopes.clone().find(|scope| scope.string() == name);
    for (one, opposite) in [("Terminating", "NotTerminating"), ("BestEffort", "NotBestEffort")] {
        if let Some((first, second)) = find(one).zip(find(opposite)) {
            review
                .conflict(second, first, format_args!("rules out {one}, so the quota would cover nothing"))
                .help("keep one of the two");
        }
    }
    for scope in scopes.clone().take(crate::support::limits::COMPARED_ENTRIES) {
        let is_covered = |name: &str| match scope.string() {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => matches!(name, "persistentvolumeclaims" | "requests.storage"),
            _ => name == "pods" || SIZED[..OF_PODS].contains(&name),
        };
        if scope.string() == "VolumeAttributesClass" && !review.since(33) {
            review.invalid(scope, "is a scope that needs Kubernetes 1.33").help("remove it");
        }
        for (_, limit) in hard.entries().filter(|(name, _)| !name.contains('/') && !is_covered(name)) {
            review
                .conflict(limit, scope, format_args!("cannot be limited within the scope {}", scope.string()))
                .help("move it to a quota without this scope");
        }
    }
}

fn check_limit_type(review: &mut Review, kind: Place) {
    let form = if kind.string().contains('/') {
        Text(&QUALIFIED_FORMAT)
    } else {
        OneOf(&["Container", "Pod", "PersistentVolumeClaim"])
    };
    review.check(kind, &form);
}

fn check_limit(review: &mut Review, limit: Place) {
    let [kind, min, default_request, default, max, ratio] =
        ["type", "min", "defaultRequest", "default", "max", "maxLimitRequestRatio"].map(|name| limit.key(name));
    for list in [min, default_request, default, max, ratio] {
        match kind.string() {
            "Container" | "Pod" => review.check(list, &resources::CONTAINER_RESOURCE_NAMES),
            _ => check_names(review, list, &SIZED, is_other_resource),
        }
    }
    for defaults in
        [default, default_request].into_iter().filter(|list| kind.string() == "Pod" && list.entries().next().is_some())
    {
        review
            .conflict(defaults, kind, "cannot be set for the type Pod")
            .help("move it to an entry of the type Container");
    }
    if kind.string() == "PersistentVolumeClaim" && !min.key("storage").exists() && !max.key("storage").exists() {
        review.missing_for(max.key("storage"), kind, "this type").help("set min.storage or max.storage");
    }
    let rising = [("min", min), ("defaultRequest", default_request), ("default", default), ("max", max)];
    for (position, (_, lower)) in rising.iter().enumerate() {
        for (name, low) in lower.entries().take(crate::support::limits::COMPARED_ENTRIES) {
            let is_below = |(_, list): &&(&str, Place)| {
                millis(list.key(name)).zip(millis(low)).is_some_and(|(high, low)| high < low)
            };
            if let Some((field, higher)) = rising[position + 1..].iter().find(is_below) {
                review
                    .conflict(
                        low,
                        higher.key(name),
                        format_args!("is {}, above the {field} of {}", low.string(), higher.key(name).string()),
                    )
                    .help("keep min, defaultRequest, default and max in rising order");
            }
        }
    }
    for (name, request) in default_request.entries().filter(|(name, _)| !can_be_overcommitted(name)) {
        // A container's default limit is its maximum, unless one is given.
        let limit =
            if default.key(name).exists() || kind.string() != "Container" { default.key(name) } else { max.key(name) };
        if limit.exists() && millis(limit) != millis(request) {
            review
                .conflict(request, limit, "must equal the default limit, since this resource cannot be overcommitted")
                .help("remove it");
        }
    }
    ratio.entries().for_each(|(name, ratio)| check_ratio(review, ratio, min.key(name), max.key(name)));
}

fn millis(place: Place) -> Option<i128> {
    place.quantity().map(Amount::millis)
}

fn check_ratio(review: &mut Review, ratio: Place, min: Place, max: Place) {
    let Some(thousandths) = millis(ratio) else { return };
    if thousandths < 1000 {
        review.invalid(ratio, format_args!("is {}, but must be at least 1", ratio.string())).help("raise it");
    } else if millis(min)
        .zip(millis(max))
        .is_some_and(|(min, max)| thousandths as f64 / 1000.0 > max as f64 / min as f64)
        && !review.is_refused(min)
    {
        review.conflict(ratio, max, "is above max divided by min").related(min, "and with this").help("lower it");
    }
}
