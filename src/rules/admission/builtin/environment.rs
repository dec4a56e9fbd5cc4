//! Environment variables, and the downward API that they share with volumes.

use super::form::Form::Text;
use super::metadata::accepts_as_prefix;
use super::review::quoted;
use super::vocabulary::*;
use crate::schema::quantity::Amount;

pub const VARIABLE: Form = Fields(&[
    required("name", Check(check_name)),
    optional("valueFrom", VALUE_SOURCE),
    also(Check(|review, variable| {
        let (value, source) = (variable.key("value"), variable.key("valueFrom"));
        if source.exists() && !value.string().is_empty() {
            review
                .conflict(source, value, "cannot be set together with value")
                .help("keep either value or valueFrom; a patch removes the other with `value: null`");
        }
    })),
]);

pub const SOURCE: Form = Fields(&[
    optional("prefix", Check(check_name)),
    optional("configMapRef", WHOLE_OBJECT),
    optional("secretRef", WHOLE_OBJECT),
    also(Check(|review, source| {
        review.exactly_one(source, &["configMapRef", "secretRef"]);
    })),
]);

const WHOLE_OBJECT: Form = Fields(&[required(
    "name",
    Text(&Format::name(SUBDOMAIN_FORMAT.noun, usize::MAX, SUBDOMAIN_FORMAT.advice, |name| {
        accepts_as_prefix(&SUBDOMAIN_FORMAT, name)
    })),
)]);

const ONE_KEY: Form = Fields(&[required("name", SUBDOMAIN), required("key", CONFIG_KEY)]);

const VALUE_SOURCE: Form = Fields(&[
    optional("fieldRef", Fields(&[FIELD_VERSION, required("fieldPath", Check(check_variable_field))])),
    optional("resourceFieldRef", RESOURCE_FIELD),
    optional("configMapKeyRef", ONE_KEY),
    optional("secretKeyRef", ONE_KEY),
    optional("fileKeyRef", Fields(&[required("volumeName", DNS_LABEL), required("path", Any), required("key", Any)]))
        .since(35),
    also(Check(|review, source| {
        let kinds = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];
        review.exactly_one(source, &kinds[..if review.since(35) { 5 } else { 4 }]);
    })),
]);

const FIELD_VERSION: super::form::Field = optional("apiVersion", OneOf(&["v1"]));

pub const VOLUME_FIELD: Form = Fields(&[
    FIELD_VERSION,
    required(
        "fieldPath",
        Check(|review, path| {
            let whole =
                ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];
            check_field_path(review, path, &whole);
        }),
    ),
]);

pub const RESOURCE_FIELD: Form = Fields(&[required("resource", Check(check_resource)), also(Check(check_divisor))]);

fn check_name(review: &mut Review, name: Place) {
    const PRINTABLE: Format =
        Format::name("a valid variable name", usize::MAX, "use printable ASCII characters other than '='", |text| {
            text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=')
        });
    const BEFORE_1_32: Format = Format::name(
        "a valid variable name before Kubernetes 1.32",
        usize::MAX,
        "use letters, digits, '_', '-' and '.', and do not start with a digit",
        |text| {
            let starts_badly = text.starts_with(|first: char| first.is_ascii_digit()) || text.starts_with("..");
            text != "." && !starts_badly && text.bytes().all(is_label_byte)
        },
    );
    review.check_text(name, if review.since(32) { &PRINTABLE } else { &BEFORE_1_32 });
}

fn check_variable_field(review: &mut Review, path: Place) {
    let fields = [
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "spec.nodeName",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    // An old name for spec.nodeName.
    if path.string() != "spec.host" {
        check_field_path(review, path, &fields);
    }
}

fn check_field_path(review: &mut Review, path: Place, whole_fields: &[&str]) {
    let text = path.string();
    let format = match text.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => Some((key, &QUALIFIED_FORMAT)),
        Some(("metadata.annotations", key)) => Some((key, &LAX_QUALIFIED_FORMAT)),
        _ => None,
    };
    let is_about_entry = ["metadata.labels", "metadata.annotations"].iter().any(|map| text.starts_with(map));
    match format {
        Some((key, format)) if !format.accepts(key) => {
            review.invalid(path, format_args!("names {}, which is not a valid key", quoted(key))).help(format.advice);
        }
        Some(_) => {}
        None if is_about_entry && !whole_fields.contains(&text) => {
            review
                .invalid(path, format_args!("is {}, which does not name one label or annotation", quoted(text)))
                .help("put the key in brackets and single quotes, as in metadata.labels['app']");
        }
        None => {
            review.check_choice(path, whole_fields);
        }
    }
}

fn check_resource(review: &mut Review, resource: Place) {
    let usual = [
        "limits.cpu",
        "limits.memory",
        "limits.ephemeral-storage",
        "requests.cpu",
        "requests.memory",
        "requests.ephemeral-storage",
    ];
    if !["limits.hugepages-", "requests.hugepages-"].iter().any(|start| resource.string().starts_with(start)) {
        review.check_choice(resource, &usual);
    }
}

fn check_divisor(review: &mut Review, reference: Place) {
    let (resource, divisor) = (reference.key("resource"), reference.key("divisor"));
    let Some(amount) = divisor.quantity().filter(|&amount| amount != Amount::ZERO) else { return };
    let allowed: &[&str] = if resource.string().ends_with(".cpu") {
        &["1", "1m"]
    } else {
        &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"]
    };
    // The server compares canonical spellings, which keep the kind of suffix that was written.
    let is_binary = |text: &str| text.ends_with('i');
    let has_exponent = divisor.integer().is_none() && divisor.string().trim_end_matches('E').contains(['e', 'E']);
    let is_same = |unit: &&str| {
        Amount::parse(unit) == Some(amount)
            && (*unit == "1" || (is_binary(unit) == is_binary(divisor.string()) && !has_exponent))
    };
    if !allowed.iter().any(is_same) && !review.is_refused(resource) {
        review
            .invalid(divisor, format_args!("is {}, which is no unit for {}", divisor.string(), resource.string()))
            .help(format_args!("use {}", super::review::alternatives(allowed)));
    }
}
