//! Resource names, requests, limits and claims.

use super::form::Form::Map;
use super::vocabulary::*;
use super::{INVALID_NAME, REQUEST_ABOVE_LIMIT, container};
use crate::schema::quantity::Amount;
use crate::support::limits::COMPARED_ENTRIES;
use crate::support::spelling::closest;

pub const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
/// The resources that are counted in whole objects.
pub const COUNTED: [&str; 9] = [
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];

pub const CONTAINER_RESOURCE_NAMES: Form =
    Check(|review, list| check_names(review, list, &COMPUTE, is_container_resource));
pub const OVERHEAD: Form =
    Fields(&[also(CONTAINER_RESOURCES), also(Check(|review, list| check_huge_pages_have_company(review, &[list])))]);
pub const REQUIREMENTS: Form = Fields(&[
    optional("limits", CONTAINER_RESOURCES),
    optional("requests", CONTAINER_RESOURCES),
    also(Check(check_requests_against_limits)),
]);
const CONTAINER_RESOURCES: Form =
    Fields(&[also(CONTAINER_RESOURCE_NAMES), also(AMOUNTS), also(Check(check_whole_pages))]);

pub const AMOUNTS: Form = Check(|review, list| {
    review.check(list, &Map(&QUALIFIED_FORMAT, &NON_NEGATIVE_QUANTITY));
    for (name, place) in list.entries() {
        // The server rounds up to thousandths first.
        let has_fraction = || place.quantity().is_some_and(|amount| amount.millis() % 1000 != 0);
        if (is_extended(name) || COUNTED.contains(&name)) && has_fraction() {
            review.invalid(place, format_args!("is {}, but must be a whole number", place.string())).help("round it");
        }
    }
});

pub const POD_CLAIMS: Form = Fields(&[
    also(Each(&Fields(&[
        required("name", DNS_LABEL),
        nonempty("resourceClaimName", SUBDOMAIN),
        nonempty("resourceClaimTemplateName", SUBDOMAIN),
        also(Check(|review, claim| {
            review.exactly_one(claim, &["resourceClaimName", "resourceClaimTemplateName"]);
        })),
    ]))),
    also(Check(|review, claims| review.unique_by(claims, "name"))),
]);

pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.")
}

/// Whether a request may be lower than its limit.
pub fn can_be_overcommitted(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

pub fn is_container_resource(name: &str) -> bool {
    is_huge_pages(name) || (name.contains('/') && (is_native(name) || is_extended(name)))
}

/// Refuses each key of `list` that is neither among `usual` nor passes `is_other`.
pub fn check_names(review: &mut Review, list: Place, usual: &[&str], is_other: fn(&str) -> bool) {
    for (name, place) in list.entries().filter(|(name, _)| !usual.contains(name)) {
        review.check_key(name, place, &QUALIFIED_FORMAT);
        if !is_other(name) {
            let help = match closest(name, usual) {
                Some(meant) => format!("did you mean {meant}?"),
                None => format!(
                    "use {}, or a name with a domain, like nvidia.com/gpu",
                    usual[..usual.len().min(8)].join(", ")
                ),
            };
            review
                .refuse(&INVALID_NAME, place, "is no resource that can be named here")
                .with(|finding| finding.span(place.key_span()))
                .help(help);
        }
    }
}

fn check_whole_pages(review: &mut Review, list: Place) {
    for (name, place) in list.entries() {
        let Some((size, amount)) = name.strip_prefix("hugepages-").zip(place.quantity()) else { continue };
        let page = Amount::parse(size).filter(|page| *page > Amount::ZERO && page.is_whole());
        if page.is_none_or(|page| amount.whole() % page.whole() != 0) {
            review
                .invalid(place, format_args!("is {}, which is no whole number of pages of {size}", place.string()))
                .help("use a multiple of the page size, as in `hugepages-2Mi: 64Mi`");
        }
    }
}

fn check_huge_pages_have_company(review: &mut Review, lists: &[Place]) {
    let mut entries = lists.iter().flat_map(|list| list.entries());
    if let Some((_, pages)) = entries.clone().find(|(name, _)| is_huge_pages(name))
        && !entries.any(|(name, place)| matches!(name, "cpu" | "memory") || review.is_refused(place))
    {
        review.invalid(pages, "needs cpu or memory beside it").help("add a request or limit for cpu or memory");
    }
}

fn check_requests_against_limits(review: &mut Review, resources: Place) {
    let (requests, limits) = (resources.key("requests"), resources.key("limits"));
    for (name, request) in requests.entries().take(COMPARED_ENTRIES) {
        let limit = limits.key(name);
        let (asked, allowed) = (request.string(), limit.string());
        match request.quantity().map(Amount::millis).zip(limit.quantity().map(Amount::millis)) {
            Some((request_millis, limit_millis)) if request_millis > limit_millis && !review.is_refused(limit) => {
                review
                    .refuse(&REQUEST_ABOVE_LIMIT, request, format_args!("is {asked}, above its limit of {allowed}"))
                    .with(|finding| finding.label("the request"))
                    .related(limit, "the limit")
                    .help("lower the request or raise the limit");
            }
            _ if can_be_overcommitted(name) => {}
            Some((request_millis, limit_millis)) if request_millis != limit_millis => {
                review
                    .conflict(request, limit, format_args!("is {asked}, but must equal its limit of {allowed}"))
                    .help("this resource cannot be overcommitted: set the limit only");
            }
            None if !limit.exists() => {
                review
                    .missing_for(limit, request, format_args!("a request for {name}"))
                    .help(format_args!("add `{name}: {asked}` under limits"));
            }
            _ => {}
        }
    }
    check_huge_pages_have_company(review, &[limits, requests]);
}

pub fn check_pod(review: &mut Review, spec: Place) {
    review.check_field(spec, &optional("overhead", OVERHEAD));
    if review.since(34) {
        container::all(spec).for_each(|container| check_claims(review, container.key("resources").key("claims"), spec));
        if spec.key("resources").exists() {
            check_pod_level(review, spec);
        }
    }
}

fn check_claims(review: &mut Review, claims: Place, spec: Place) {
    const CLAIM: Form = Fields(&[required("name", Any), optional("request", DNS_LABEL)]);
    let declared = spec.key("resourceClaims").items().map(|claim| claim.key("name"));
    for (position, claim) in claims.items().take(COMPARED_ENTRIES).enumerate() {
        review.check(claim, &CLAIM);
        let (name, request) = (claim.key("name"), claim.key("request").string());
        if !declared.clone().any(|declared| declared.string() == name.string()) {
            review.undeclared(name, "resource claim", declared.clone(), None);
        }
        // An entry without a request stands for all the requests of its claim.
        let overlaps = |earlier: &Place| {
            let earlier_request = earlier.key("request").string();
            earlier.key("name").string() == name.string()
                && (request.is_empty() || earlier_request.is_empty() || earlier_request == request)
        };
        if let Some(first) = claims.items().take(position).find(overlaps) {
            review.duplicate(name, first.key("name"), "a claim").help("list each claim or request once");
        }
    }
}

fn check_pod_level(review: &mut Review, spec: Place) {
    let resources = spec.key("resources");
    for list in [resources.key("requests"), resources.key("limits")] {
        check_names(review, list, &["cpu", "memory"], is_huge_pages);
    }
    review.check(resources, &REQUIREMENTS);
    if resources.key("claims").exists() {
        review.invalid(resources.key("claims"), "cannot be set for the whole Pod").help("move it to a container");
    }
    for (name, request) in resources.key("requests").entries() {
        check_covers_containers(review, request, spec, name);
    }
    for (name, limit) in resources.key("limits").entries() {
        // In a Pod, an absent request is filled in with that of the containers.
        if review.object.kind == "Pod" && !resources.key("requests").key(name).exists() {
            check_covers_containers(review, limit, spec, name);
        }
        for own in spec.key("containers").items().map(|container| container.key("resources").key("limits").key(name)) {
            if own.quantity().zip(limit.quantity()).is_some_and(|(own, limit)| own > limit) {
                review
                    .conflict(
                        own,
                        limit,
                        format_args!("is {}, above the Pod's limit of {}", own.string(), limit.string()),
                    )
                    .help("lower it, or raise the Pod's limit");
            }
        }
    }
}

fn check_covers_containers(review: &mut Review, budget: Place, spec: Place, resource: &str) {
    let request_of = |container: Place| {
        let amount = |list| container.key("resources").key(list).key(resource).quantity();
        amount("requests").or_else(|| amount("limits").filter(|_| review.object.kind == "Pod")).unwrap_or_default()
    };
    let (mut sidecars, mut peak) = (Amount::ZERO, Amount::ZERO);
    for container in spec.key("initContainers").items() {
        peak = peak.max(sidecars + request_of(container));
        if container.key("restartPolicy").string() == "Always" {
            sidecars = sidecars + request_of(container);
        }
    }
    let needed = peak.max(sidecars + spec.key("containers").items().map(request_of).sum());
    if budget.quantity().is_some_and(|budget| budget < needed) {
        let problem = format_args!("is {}, but the containers request {}", budget.string(), needed.show(resource));
        review.refuse(&super::CONFLICTING_FIELDS, budget, problem).help("raise it, or lower the containers' requests");
    }
}
