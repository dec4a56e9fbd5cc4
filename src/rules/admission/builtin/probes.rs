//! Probes and lifecycle hooks.

use super::PROBE_NOT_ALLOWED;
use super::form::Form::Text;
use super::vocabulary::*;
use crate::model::DEFAULT_GRACE_SECONDS;

const COMMAND: Form = Fields(&[required("command", Any)]);
const SOCKET: Form = Fields(&[required("port", PORT_NUMBER_OR_NAME)]);
const REQUEST: Form = Fields(&[
    also(SOCKET),
    optional("scheme", OneOf(&["HTTP", "HTTPS"])),
    optional("httpHeaders", Each(&Fields(&[required("name", HEADER_NAME)]))),
]);
const HEADER_NAME: Form =
    Text(&Format::name("a valid header name", usize::MAX, "use letters, digits and '-'", |text| {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }));

const PROBE: Form = Fields(&[
    also(Check(|review, probe| {
        review.exactly_one(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
    })),
    optional("exec", COMMAND),
    optional("httpGet", REQUEST),
    optional("tcpSocket", SOCKET),
    optional("grpc", Fields(&[required("port", PORT_NUMBER)])),
    optional("initialDelaySeconds", NON_NEGATIVE),
    optional("timeoutSeconds", NON_NEGATIVE),
    optional("periodSeconds", NON_NEGATIVE),
    optional("failureThreshold", NON_NEGATIVE),
]);

/// A liveness or startup probe.
const KILLING_PROBE: Form = Fields(&[
    also(PROBE),
    optional("successThreshold", Range(1, 1)),
    nonempty("terminationGracePeriodSeconds", POSITIVE),
]);

const READINESS_PROBE: Form = Fields(&[
    also(PROBE),
    optional("successThreshold", NON_NEGATIVE),
    nonempty(
        "terminationGracePeriodSeconds",
        Check(|review, seconds| {
            review.invalid(seconds, "is not allowed, since a readiness probe ends no container").help("remove it");
        }),
    ),
]);

const PROBES: Form = Fields(&[
    optional("startupProbe", KILLING_PROBE),
    optional("livenessProbe", KILLING_PROBE),
    optional("readinessProbe", READINESS_PROBE),
]);

const HOOK: Form = Fields(&[
    also(Check(|review, hook| {
        review.exactly_one(hook, &["exec", "httpGet", "tcpSocket", "sleep"]);
    })),
    optional("exec", COMMAND),
    optional("httpGet", REQUEST),
    optional("tcpSocket", SOCKET),
]);

pub fn check(review: &mut Review, container: Place, spec: Place, is_init: bool) {
    let policy = container.key("restartPolicy");
    if is_init && policy.string() != "Always" {
        return refuse_in_init_container(review, container, policy);
    }
    review.check(container, &PROBES);
    for hook in ["postStart", "preStop"].map(|name| container.key("lifecycle").key(name)) {
        if hook.exists() {
            review.check(hook, &HOOK);
            check_sleep(review, hook.key("sleep"), spec.key("terminationGracePeriodSeconds"));
        }
    }
}

fn refuse_in_init_container(review: &mut Review, container: Place, policy: Place) {
    for name in ["startupProbe", "livenessProbe", "readinessProbe", "lifecycle"] {
        let place = container.key(name);
        if place.exists() && !review.is_refused(policy) {
            review
                .refuse(&PROBE_NOT_ALLOWED, place, "is not allowed in an init container that runs to completion")
                .related(policy, "not Always")
                .help(format_args!("remove {name}, or make the container a sidecar with `restartPolicy: Always`"));
        }
    }
}

fn check_sleep(review: &mut Review, sleep: Place, grace: Place) {
    if !sleep.exists() {
        return;
    }
    let seconds = sleep.key("seconds");
    review.check_field(
        sleep,
        &if review.since(33) { optional("seconds", NON_NEGATIVE) } else { required("seconds", POSITIVE) },
    );
    let grace_seconds = match grace.integer() {
        Some(..0) if review.object.kind == "Pod" => 1,
        written => written.unwrap_or(DEFAULT_GRACE_SECONDS),
    };
    let duration = seconds.integer().unwrap_or(0);
    if duration > grace_seconds {
        review
            .conflict(
                seconds,
                grace,
                format_args!("is {duration}, longer than the grace period of {grace_seconds} seconds"),
            )
            .help("shorten the sleep, or raise the Pod's terminationGracePeriodSeconds");
    }
}
