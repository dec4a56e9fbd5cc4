//! A Pod's own fields, in a bare Pod or in a template.

use super::form::Form::Text;
use super::review::quoted;
use super::vocabulary::*;
use super::{TOO_LARGE, container, metadata, mounts, resources, scheduling, security, volumes};

const MOST_SEARCH_BYTES: usize = 2048;

pub const POD: Form = Fields(&[required("spec", Any), also(Check(check_pod)), optional("spec", BARE_POD)]);

pub const TEMPLATE: Form = Fields(&[
    optional("metadata", Fields(&[optional("labels", LABELS), optional("annotations", metadata::ANNOTATIONS)])),
    required("spec", Any),
    also(Check(check_pod)),
]);

const SPEC: Form = Fields(&[
    optional("volumes", volumes::VOLUMES),
    optional("resourceClaims", resources::POD_CLAIMS).since(34),
    optional("restartPolicy", OneOf(&["Always", "OnFailure", "Never"])),
    required("containers", Any),
    also(Check(container::check_all)),
    also(Check(mounts::check)),
    also(Check(resources::check_pod)),
    optional("ephemeralContainers", Check(refuse_ephemeral_containers)),
    optional("dnsPolicy", OneOf(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"])),
    optional("dnsConfig", DNS_CONFIG),
    also(Check(check_own_nameservers)),
    also(Check(check_host_name)),
    nonempty("hostnameOverride", Text(&SUBDOMAIN_FORMAT.at_most(64))).since(35),
    optional("hostAliases", Each(&Fields(&[required("ip", IP), optional("hostnames", Each(&SUBDOMAIN))]))),
    also(Check(check_service_account)),
    nonempty("activeDeadlineSeconds", Range(1, i32::MAX as i64)),
    optional("readinessGates", Each(&Fields(&[required("conditionType", QUALIFIED_NAME)]))),
    also(scheduling::POD),
    also(security::POD),
]);

const BARE_POD: Form = Fields(&[
    also(Check(|review, spec| {
        let (node, gates) = (spec.key("nodeName"), spec.key("schedulingGates"));
        if node.is_set() && gates.is_set() {
            review
                .conflict(node, gates, "cannot be set while the Pod has scheduling gates")
                .help("remove one of the two");
        }
    })),
    also(Check(|review, spec| {
        const IMAGE: Format =
            Format::value("an image name", "remove the white space around it", |text| text == text.trim());
        container::all(spec).for_each(|container| review.check_text(container.key("image"), &IMAGE));
    })),
    also(Check(scheduling::check_filled_in_fields)),
]);

const DNS_CONFIG: Form = Fields(&[
    optional("nameservers", Fields(&[also(Each(&IP)), also(Check(|review, list| review.check_count(list, 3)))])),
    optional("searches", Check(check_searches)),
    optional("options", Each(&Fields(&[required("name", Any)]))),
]);

/// `pod` holds `metadata` and `spec`.
fn check_pod(review: &mut Review, pod: Place) {
    let spec = pod.key("spec");
    if spec.exists() {
        review.check(spec, &SPEC);
        for (key, value) in pod.key("metadata").key("annotations").entries() {
            check_annotation(review, key, value, spec);
        }
    }
}

fn check_annotation(review: &mut Review, key: &str, value: Place, spec: Place) {
    const DELETION_COST: Format =
        Format::value("a 32-bit integer", "write a whole number without '+' or a leading zero", |text| {
            text.parse::<i32>().is_ok() && (text == "0" || !text.starts_with(['+', '0']))
        });
    const TOLERATIONS: Format = Format::value("a JSON list of tolerations", "use spec.tolerations instead", |text| {
        text.is_empty() || serde_json::from_str::<Option<Vec<serde::de::IgnoredAny>>>(text).is_ok()
    });
    match key {
        "controller.kubernetes.io/pod-deletion-cost" => review.check_text(value, &DELETION_COST),
        "scheduler.alpha.kubernetes.io/tolerations" => review.check_text(value, &TOLERATIONS),
        "kubernetes.io/config.mirror" if !spec.key("nodeName").is_set() => {
            review.missing_for(spec.key("nodeName"), value, "a mirror Pod").help("remove the annotation");
        }
        _ => security::check_annotation(review, key, value, spec),
    }
}

fn refuse_ephemeral_containers(review: &mut Review, list: Place) {
    review
        .invalid(list, "cannot be set in a manifest")
        .help("remove it; `kubectl debug` adds such containers to a running Pod");
}

/// A StatefulSet overwrites both fields in each of its Pods.
fn check_host_name(review: &mut Review, spec: Place) {
    const HOST_NAME: Form = Fields(&[optional("hostname", DNS_LABEL), optional("subdomain", DNS_LABEL)]);
    if review.object.kind != "StatefulSet" {
        review.check(spec, &HOST_NAME);
    }
}

fn check_service_account(review: &mut Review, spec: Place) {
    // An existing object has `serviceAccountName`, filled in by the server, and that wins over its old alias.
    let name = if spec.key("serviceAccountName").is_set() || review.previous().is_some() {
        "serviceAccountName"
    } else {
        "serviceAccount"
    };
    review.check_field(spec, &optional(name, SUBDOMAIN));
}

fn check_own_nameservers(review: &mut Review, spec: Place) {
    let (policy, nameservers) = (spec.key("dnsPolicy"), spec.key("dnsConfig").key("nameservers"));
    if policy.string() == "None" && !nameservers.is_set() {
        review.missing_for(nameservers, policy, "dnsPolicy None").help("list a server under dnsConfig.nameservers");
    }
}

fn check_searches(review: &mut Review, searches: Place) {
    const ADVICE: &str = SUBDOMAIN_FORMAT.advice;
    const STRICT: Format = Format::name("a valid search domain", usize::MAX, ADVICE, |text| {
        SUBDOMAIN_FORMAT.accepts(text.strip_suffix('.').unwrap_or(text))
    });
    const WITH_UNDERSCORES: Format = Format::name("a valid search domain", usize::MAX, ADVICE, |text| {
        let domain = text.strip_suffix('.').unwrap_or(text);
        let is_inner = |byte| is_lower_alphanumeric(byte) || matches!(byte, b'-' | b'_');
        let is_label = |label: &str| is_word(label.strip_prefix('_').unwrap_or(label), is_lower_alphanumeric, is_inner);
        text == "." || (domain.len() <= SUBDOMAIN_FORMAT.longest && domain.split('.').all(is_label))
    });
    let format = if review.since(33) { &WITH_UNDERSCORES } else { &STRICT };
    searches.items().for_each(|domain| review.check_text(domain, format));
    review.check_count(searches, 32);
    let bytes = searches.items().map(|domain| domain.string().len() + 1).sum::<usize>().saturating_sub(1);
    if bytes > MOST_SEARCH_BYTES {
        review
            .refuse(&TOO_LARGE, searches, format_args!("has {bytes} characters; the limit is {MOST_SEARCH_BYTES}"))
            .help("list fewer domains");
    }
}

/// For the Pods of a controller that keeps them running.
pub fn check_long_running(review: &mut Review, spec: Place) {
    let kind = &review.object.kind;
    let (policy, deadline) = (spec.key("restartPolicy"), spec.key("activeDeadlineSeconds"));
    if policy.string_or("Always") != "Always" {
        review
            .invalid(policy, format_args!("is {}, but a {kind} allows only Always", quoted(policy.string())))
            .help("remove restartPolicy, or use a Job for work that ends");
    }
    if deadline.exists() {
        review
            .invalid(deadline, format_args!("is not allowed in a {kind}"))
            .help("remove it, or use a Job for work that ends");
    }
}
