//! HorizontalPodAutoscalers.

use super::form::Form::Text;
use super::vocabulary::*;

/// Each metric type, with the field that describes it.
const SOURCES: [(&str, &str, Form); 5] = [
    ("Resource", "resource", RESOURCE),
    (
        "ContainerResource",
        "containerResource",
        Fields(&[also(RESOURCE), required("container", DNS_LABEL), optional("name", CONTAINER_RESOURCE)]),
    ),
    (
        "Pods",
        "pods",
        Fields(&[METRIC_NAME, required("target", Fields(&[also(TARGET), required("averageValue", Any)]))]),
    ),
    (
        "Object",
        "object",
        Fields(&[
            METRIC_NAME,
            required("describedObject", REFERENCE),
            required("target", Fields(&[also(TARGET), also(Check(check_some_value))])),
        ]),
    ),
    (
        "External",
        "external",
        Fields(&[
            METRIC_NAME,
            required(
                "target",
                Fields(&[
                    also(TARGET),
                    also(Check(|review, target| {
                        review.exactly_one(target, &["value", "averageValue"]);
                    })),
                ]),
            ),
        ]),
    ),
];

pub const AUTOSCALER_V1: Form =
    Fields(&[required("spec", Fields(&[also(SPEC), nonempty("targetCPUUtilizationPercentage", POSITIVE)]))]);

pub const AUTOSCALER_V2: Form = Fields(&[required(
    "spec",
    Fields(&[
        also(SPEC),
        optional("metrics", Each(&Check(check_metric))),
        optional("behavior", Fields(&[optional("scaleUp", SCALING_RULES), optional("scaleDown", SCALING_RULES)])),
    ]),
)]);

const SPEC: Form = Fields(&[
    required("scaleTargetRef", Fields(&[also(REFERENCE), also(Check(check_target_group)).since(34)])),
    required("maxReplicas", POSITIVE),
    also(Check(check_min_replicas)),
]);

const REFERENCE: Form = Fields(&[
    required("kind", PATH_SEGMENT),
    required("name", PATH_SEGMENT),
    optional(
        "apiVersion",
        Text(&Format::value("an API version", "write it like apps/v1", |text| text.matches('/').count() <= 1)),
    )
    .since(34),
]);

const METRIC_NAME: super::form::Field = required("metric", Fields(&[required("name", PATH_SEGMENT)]));

const CONTAINER_RESOURCE: Form =
    Text(&Format::name("a container's resource", usize::MAX, "use cpu or memory", |name| {
        is_qualified(name)
            && (super::resources::COMPUTE.contains(&name) || super::resources::is_container_resource(name))
    }));

const TARGET: Form = Fields(&[
    required("type", OneOf(&["Utilization", "Value", "AverageValue"])),
    nonempty("value", POSITIVE_QUANTITY),
    nonempty("averageValue", POSITIVE_QUANTITY),
    nonempty("averageUtilization", POSITIVE),
]);

const RESOURCE: Form = Fields(&[
    required("name", Any),
    required(
        "target",
        Fields(&[
            also(TARGET),
            also(Check(|review, target| {
                review.exactly_one(target, &["averageUtilization", "averageValue"]);
            })),
        ]),
    ),
]);

const SCALING_RULES: Form = Fields(&[
    optional("stabilizationWindowSeconds", Range(0, 3600)),
    nonempty("selectPolicy", OneOf(&["Max", "Min", "Disabled"])),
    optional("tolerance", NON_NEGATIVE_QUANTITY).since(35),
    optional(
        "policies",
        Each(&Fields(&[
            required("type", OneOf(&["Pods", "Percent"])),
            required("value", POSITIVE),
            required("periodSeconds", Range(1, 1800)),
        ])),
    ),
    also(Check(|review, rules| {
        if rules.key("policies").exists() {
            review.check_field(rules, &required("policies", Any));
        }
    })),
]);

fn check_some_value(review: &mut Review, target: Place) {
    if !target.key("value").exists() {
        review.exactly_one(target, &["value", "averageValue"]);
    }
}

fn check_target_group(review: &mut Review, target: Place) {
    let version = target.key("apiVersion");
    let has_group = version.string().split_once('/').is_some_and(|(group, _)| !group.is_empty());
    if !has_group && target.key("kind").string() != "ReplicationController" {
        if version.is_set() { review.invalid(version, "names no API group") } else { review.missing(version) }
            .help("write the target's apiVersion in full, such as apps/v1");
    }
}

fn check_min_replicas(review: &mut Review, spec: Place) {
    let (least, most) = (spec.key("minReplicas"), spec.key("maxReplicas"));
    let Some(count) = least.integer() else { return };
    // Without a Pod, only a metric from outside can ask for one again.
    let can_wake =
        spec.key("metrics").items().any(|metric| matches!(metric.key("type").string(), "Object" | "External"));
    if count == 0 && can_wake {
        if !review.since(37) {
            review
                .invalid(least, "is 0, which is not enabled by default")
                .unless_gate(35, "HPAScaleToZero")
                .help("use 1");
        }
    } else if most.integer().is_some_and(|most| count > most) {
        review
            .conflict(least, most, format_args!("is {count}, above maxReplicas"))
            .help("lower it, or raise maxReplicas");
    } else {
        review.check(least, &POSITIVE);
    }
}

fn check_metric(review: &mut Review, metric: Place) {
    review.check_field(
        metric,
        &required("type", OneOf(&["Resource", "ContainerResource", "Pods", "Object", "External"])),
    );
    let kind = metric.key("type");
    let Some((name, field, form)) = SOURCES.iter().find(|(name, ..)| *name == kind.string()) else { return };
    if !metric.key(field).exists() {
        review
            .missing_for(metric.key(field), kind, format_args!("the type {name}"))
            .help(format_args!("describe the metric under {field}"));
    } else {
        review.at_most_one(metric, &SOURCES.map(|(_, field, _)| field));
        review.check(metric.key(field), form);
    }
}
