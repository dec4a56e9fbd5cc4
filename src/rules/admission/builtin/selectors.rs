//! Label selectors and node selectors, and whether a workload's selector matches its own Pods.

use super::SELECTOR_MISMATCH;
use super::review::quoted;
use super::vocabulary::*;
use crate::support::limits::COMPARED_ENTRIES;
use crate::support::spelling::closest;

pub const LABEL_SELECTOR: Form = Fields(&[
    optional("matchLabels", LABELS),
    optional(
        "matchExpressions",
        Each(&Fields(&[
            required("key", QUALIFIED_NAME),
            required("operator", SET_OPERATOR),
            optional("values", Each(&LABEL_VALUE)),
            also(OPERANDS),
        ])),
    ),
]);

pub const SET_OPERATOR: Form = OneOf(&["In", "NotIn", "Exists", "DoesNotExist"]);

/// The number of `values` that a requirement's `operator` takes.
pub const OPERANDS: Form = Check(|review, requirement| {
    let (operator, values) = (requirement.key("operator"), requirement.key("values"));
    match (operator.string(), values.items().len()) {
        (name @ ("In" | "NotIn" | "Gt" | "Lt"), 0) => {
            review
                .missing_for(values, operator, format_args!("the operator {name}"))
                .help("list the values to compare with");
        }
        (name @ ("Exists" | "DoesNotExist"), 1..) => {
            review
                .conflict(values, operator, format_args!("must be empty with the operator {name}"))
                .help("remove values, or use In or NotIn");
        }
        (name @ ("Gt" | "Lt"), 2..) => {
            review
                .conflict(values, operator, format_args!("must hold one value with the operator {name}"))
                .help("keep one value");
        }
        _ => {}
    }
});

pub const NODE_SELECTOR_TERM: Form = Fields(&[
    optional(
        "matchExpressions",
        Each(&Fields(&[
            required("key", QUALIFIED_NAME),
            required("operator", OneOf(&["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])),
            also(OPERANDS),
        ])),
    ),
    optional(
        "matchFields",
        Each(&Fields(&[
            required("key", OneOf(&["metadata.name"])),
            required("operator", OneOf(&["In", "NotIn"])),
            required(
                "values",
                Fields(&[also(Each(&SUBDOMAIN)), also(Check(|review, values| review.check_count(values, 1)))]),
            ),
        ])),
    ),
]);

/// Only a required term must compare with values that a label can have.
pub const NODE_SELECTOR: Form = Fields(&[required(
    "nodeSelectorTerms",
    Each(&Fields(&[
        also(NODE_SELECTOR_TERM),
        optional("matchExpressions", Each(&Fields(&[optional("values", Each(&LABEL_VALUE))]))).since(33),
    ])),
)]);

pub fn is_empty(selector: Place) -> bool {
    selector.key("matchLabels").entries().next().is_none() && !selector.key("matchExpressions").is_set()
}

/// Whether one of `matchExpressions` holds for a label with this value.
pub fn holds(expression: Place, value: Option<&str>) -> bool {
    let is_listed = value.is_some_and(|value| expression.key("values").item_equal_to(value).is_some());
    match expression.key("operator").string() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => value.is_some(),
        _ => value.is_none(),
    }
}

/// For a selector and template labels that are valid in themselves.
pub fn check_match(review: &mut Review, selector: Place, labels: Place) {
    check_pairs(review, selector.key("matchLabels"), labels);
    for expression in selector.key("matchExpressions").items().take(COMPARED_ENTRIES) {
        let label = labels.key(expression.key("key").string());
        if !holds(expression, label.text()) {
            review
                .refuse(&SELECTOR_MISMATCH, expression, "does not hold for the labels of its Pod template")
                .related(if label.exists() { label } else { labels }, "the template's labels")
                .related(selector, "in this selector")
                .help("change the expression or the template's labels, so that the selector matches");
        }
    }
}

pub fn check_pairs(review: &mut Review, pairs: Place, labels: Place) {
    for (key, wanted) in pairs.entries().take(COMPARED_ENTRIES) {
        let label = labels.key(key);
        if label.text() == wanted.text() || super::review::is_encrypted(label) {
            continue;
        }
        let selects = format!("selects {}", quoted(wanted.string()));
        if let Some(value) = label.text() {
            review
                .refuse(&SELECTOR_MISMATCH, wanted, format_args!("{selects}, but its Pod template has {}", quoted(value)))
                .related(label, "the template's label")
                .help("give both the same value; the selector of an existing workload cannot change, so prefer to change the label");
            continue;
        }
        let unselected = labels.entries().filter(|(name, _)| !pairs.key(name).exists());
        let similar = closest(key, unselected.map(|(name, _)| name));
        let refusal = review.refuse(
            &SELECTOR_MISMATCH,
            wanted,
            format_args!("{selects}, but its Pod template has no label {key}"),
        );
        match similar {
            Some(name) => refusal.related(labels.key(name), "a label with a similar key").help("spell both keys alike"),
            // Without labels, this points at the mapping that should hold them.
            None => refusal
                .with(|finding| finding.related(labels, "the template lacks it"))
                .help(format_args!("add `{key}: {}` to spec.template.metadata.labels", wanted.string())),
        };
    }
}
