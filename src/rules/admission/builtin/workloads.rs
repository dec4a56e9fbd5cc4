//! The controllers that keep Pods running, and the budget for disrupting them.

use super::selectors::{self, LABEL_SELECTOR};
use super::vocabulary::*;
use super::{MISSING_FIELD, pod, storage};

const DEFAULT_PROGRESS_SECONDS: i64 = 600;

pub const POD_TEMPLATE: Form = Fields(&[required("template", pod::TEMPLATE)]);

const COUNTS: Form = Fields(&[optional("replicas", NON_NEGATIVE), optional("minReadySeconds", NON_NEGATIVE)]);

/// A selector, and a template of long-running Pods that it matches.
const SELECTED_PODS: Form = Check(|review, spec| {
    let (selector, labels) = (spec.key("selector"), spec.key("template").key("metadata").key("labels"));
    let are_valid = review.passes(|review| {
        review.check(selector, &LABEL_SELECTOR);
        review.check(labels, &LABELS);
    });
    if selectors::is_empty(selector) {
        let problem = if selector.exists() { "is empty" } else { "is missing" };
        review.refuse(&MISSING_FIELD, selector, problem).help("list the template's labels under selector.matchLabels");
    } else if are_valid && spec.key("template").exists() {
        selectors::check_match(review, selector, labels);
    }
    check_template(review, spec);
});

pub const REPLICA_SET: Form = Fields(&[required("spec", Fields(&[also(COUNTS), also(SELECTED_PODS)]))]);

pub const REPLICATION_CONTROLLER: Form = Fields(&[required(
    "spec",
    Fields(&[also(COUNTS), also(Check(check_plain_selector)), also(Check(check_template))]),
)]);

pub const DEPLOYMENT: Form = Fields(&[required(
    "spec",
    Fields(&[
        also(COUNTS),
        also(SELECTED_PODS),
        optional("revisionHistoryLimit", NON_NEGATIVE),
        optional("progressDeadlineSeconds", NON_NEGATIVE),
        also(Check(check_progress_deadline)),
        optional(
            "strategy",
            Fields(&[
                optional("type", OneOf(&["RollingUpdate", "Recreate"])),
                also(Check(check_rolling_only)),
                optional(
                    "rollingUpdate",
                    Fields(&[
                        nonempty("maxUnavailable", COUNT_OR_SHARE),
                        nonempty("maxSurge", COUNT_OR_PERCENT),
                        also(Check(|review, update| check_can_progress(review, update, false))),
                    ]),
                ),
            ]),
        ),
    ]),
)]);

pub const DAEMON_SET: Form = Fields(&[required(
    "spec",
    Fields(&[
        also(COUNTS),
        also(SELECTED_PODS),
        optional("revisionHistoryLimit", NON_NEGATIVE),
        optional(
            "updateStrategy",
            Fields(&[optional("type", OneOf(&["RollingUpdate", "OnDelete"])), also(Check(check_daemon_update))]),
        ),
    ]),
)]);

pub const STATEFUL_SET: Form = Fields(&[required(
    "spec",
    Fields(&[
        also(COUNTS),
        optional("serviceName", DNS_LABEL).since(33),
        optional("podManagementPolicy", OneOf(&["OrderedReady", "Parallel"])),
        optional("ordinals", Fields(&[optional("start", NON_NEGATIVE)])),
        optional(
            "persistentVolumeClaimRetentionPolicy",
            Fields(&[optional("whenDeleted", RETENTION), optional("whenScaled", RETENTION)]),
        ),
        optional(
            "updateStrategy",
            Fields(&[
                optional("type", Check(check_stateful_strategy)),
                also(Check(check_rolling_only)),
                optional(
                    "rollingUpdate",
                    Fields(&[
                        optional("partition", NON_NEGATIVE),
                        nonempty("maxUnavailable", COUNT_OR_SHARE).since(37),
                    ]),
                ),
            ]),
        ),
        optional("volumeClaimTemplates", Check(check_claim_templates)),
        also(SELECTED_PODS),
    ]),
)]);

const RETENTION: Form = OneOf(&["Retain", "Delete"]);

pub const DISRUPTION_BUDGET: Form = Fields(&[optional(
    "spec",
    Fields(&[
        nonempty("minAvailable", COUNT_OR_SHARE),
        nonempty("maxUnavailable", COUNT_OR_SHARE),
        also(Check(|review, spec| {
            review.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
        })),
        optional("selector", LABEL_SELECTOR),
        nonempty("unhealthyPodEvictionPolicy", OneOf(&["IfHealthyBudget", "AlwaysAllow"])),
    ]),
)]);

fn check_template(review: &mut Review, spec: Place) {
    pod::check_long_running(review, spec.key("template").key("spec"));
    check_pod_part(review, |review| review.check_field(spec, &required("template", pod::TEMPLATE)));
}

fn check_claim_templates(review: &mut Review, claims: Place) {
    // Each name becomes that of a volume.
    const CLAIM: Form = Fields(&[required("metadata", Fields(&[required("name", DNS_LABEL)])), also(storage::CLAIM)]);
    check_pod_part(review, |review| review.check(claims, &Each(&CLAIM)));
}

/// Before 1.34 the server does not look into the templates of a StatefulSet.
fn check_pod_part(review: &mut Review, work: impl FnOnce(&mut Review)) {
    if review.object.kind == "StatefulSet" && !review.since(34) { review.deferred(work) } else { work(review) }
}

/// Without a selector, the template's labels serve as one.
fn check_plain_selector(review: &mut Review, spec: Place) {
    let (selector, labels) = (spec.key("selector"), spec.key("template").key("metadata").key("labels"));
    if selector.entries().chain(labels.entries()).next().is_none() {
        review.missing(selector).help("give the Pod template labels, which then serve as the selector");
    } else if review.passes(|review| review.check(labels, &LABELS)) && spec.key("template").exists() {
        selectors::check_pairs(review, selector, labels);
    }
}

fn check_progress_deadline(review: &mut Review, spec: Place) {
    let (deadline, ready) = (spec.key("progressDeadlineSeconds"), spec.key("minReadySeconds"));
    let (deadline_seconds, ready_seconds) =
        (deadline.integer().unwrap_or(DEFAULT_PROGRESS_SECONDS), ready.integer().unwrap_or(0));
    if deadline_seconds > ready_seconds {
        return;
    }
    if deadline.exists() {
        review.conflict(
            deadline,
            ready,
            format_args!("is {deadline_seconds}, but must be above minReadySeconds ({ready_seconds})"),
        )
    } else {
        review.conflict(
            ready,
            deadline,
            format_args!("is {ready_seconds}, but must be below the progress deadline ({deadline_seconds})"),
        )
    }
    .help("raise progressDeadlineSeconds");
}

fn check_stateful_strategy(review: &mut Review, kind: Place) {
    let refusal = review.check_choice(kind, &["RollingUpdate", "OnDelete"]);
    if kind.string() == "Recreate" {
        refusal.unless_gate(37, "StatefulSetRecreateStrategy");
    }
}

fn check_rolling_only(review: &mut Review, strategy: Place) {
    let (kind, update) = (strategy.key("type"), strategy.key("rollingUpdate"));
    if update.exists() && kind.string_or("RollingUpdate") != "RollingUpdate" {
        review
            .conflict(update, kind, format_args!("cannot be set with the type {}", kind.string()))
            .help("remove rollingUpdate; a patch does so with `rollingUpdate: null`");
    }
}

fn is_zero(count_or_percent: Place) -> bool {
    count_or_percent.integer().or_else(|| percent(count_or_percent.string())) == Some(0)
}

fn check_can_progress(review: &mut Review, update: Place, surge_defaults_to_zero: bool) {
    let (unavailable, surge) = (update.key("maxUnavailable"), update.key("maxSurge"));
    if is_zero(unavailable) && (is_zero(surge) || (surge_defaults_to_zero && !surge.exists())) {
        review
            .conflict(unavailable, surge, "is zero, and so is maxSurge, so no Pod could be replaced")
            .help("raise one of the two");
    }
}

fn check_daemon_update(review: &mut Review, strategy: Place) {
    const LIMITS: Form = Fields(&[nonempty("maxUnavailable", COUNT_OR_SHARE), nonempty("maxSurge", COUNT_OR_SHARE)]);
    if strategy.key("type").string() == "OnDelete" {
        return;
    }
    let update = strategy.key("rollingUpdate");
    let (unavailable, surge) = (update.key("maxUnavailable"), update.key("maxSurge"));
    review.check(update, &LIMITS);
    check_can_progress(review, update, true);
    if surge.exists() && !is_zero(surge) && !is_zero(unavailable) {
        review
            .conflict(surge, unavailable, "can be above zero only while maxUnavailable, which defaults to 1, is zero")
            .help("set `maxUnavailable: 0`");
    }
}
