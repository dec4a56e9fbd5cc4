//! The metadata of every object, and Namespaces, which are little else.

use super::form::Form::{Map, Text};
use super::review::quoted;
use super::vocabulary::*;
use super::{INVALID_NAME, TOO_LARGE};
use crate::index::Index;
use crate::model::{Object, gateway};
use crate::schema::{self, Unserved};

pub const ANNOTATION_BYTES: usize = 256 << 10;
/// The server appends five characters to `generateName`, after cutting it to this length.
const LONGEST_GENERATED_PREFIX: usize = 58;

/// Who serves a kind, which decides how much is known about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    BuiltIn,
    GatewayApi,
    Custom,
}

impl Standing {
    /// `None` for a kind that the server does not have, so that it never looks at the rest.
    pub fn of(object: &Object, unit: &Index) -> Option<Self> {
        match schema::resolve(&object.api_version, &object.kind, unit.options.kube_version) {
            Ok(_) | Err(Unserved::OffByDefault(_)) => Some(Self::BuiltIn),
            Err(Unserved::Custom) if object.group == gateway::GROUP => Some(Self::GatewayApi),
            // The group of every custom resource has a dot; other tools use the same layout for their own files.
            Err(Unserved::Custom) if object.group.contains('.') => Some(Self::Custom),
            Err(_) => None,
        }
    }
}

pub const ANNOTATIONS: Form = Fields(&[also(Map(&LAX_QUALIFIED_FORMAT, &Any)), also(Check(check_annotation_size))]);

const METADATA: Form = Fields(&[
    optional("labels", LABELS),
    optional("annotations", ANNOTATIONS),
    optional("ownerReferences", Fields(&[also(Each(&OWNER)), also(Check(check_one_controller))])),
    optional("finalizers", Fields(&[also(Each(&QUALIFIED_NAME)), also(Check(check_deletion_policy))])),
]);

const OWNER: Form = Fields(&[
    required("apiVersion", Text(&Format::value("an API version", "write it like v1 or apps/v1", has_version))),
    required("kind", Any),
    required("name", Any),
    required("uid", Any),
    also(Check(|review, owner| {
        if (owner.key("apiVersion").string(), owner.key("kind").string()) == ("v1", "Event") {
            review.invalid(owner.key("kind"), "is Event, which cannot own objects").help("name another owner");
        }
    })),
]);

const FINALIZER_WITH_DOMAIN: Form = Text(&Format::name(
    "a finalizer with a domain",
    usize::MAX,
    "put a domain first, as in example.com/cleanup",
    |text| text.contains('/') || matches!(text, "kubernetes" | "orphan" | "foregroundDeletion"),
));

pub const NAMESPACE: Form = Fields(&[
    optional("metadata", Fields(&[optional("labels", Check(check_pod_security_labels))])),
    optional(
        "spec",
        Fields(&[optional("finalizers", Each(&Fields(&[also(QUALIFIED_NAME), also(FINALIZER_WITH_DOMAIN)])))]),
    ),
]);

pub fn check(review: &mut Review, standing: Standing) {
    let object = review.object;
    let metadata = object.place().key("metadata");
    let (name, prefix) = (metadata.key("name"), metadata.key("generateName"));
    let format = name_format(review, standing);
    if name.is_set() {
        review.check_text(name, format);
    } else if !prefix.is_set() && (standing != Standing::Custom || super::is_defined(object, review.unit)) {
        review.missing(name).help("add metadata.name");
    }
    if prefix.is_set() && review.previous().is_none() {
        check_prefix(review, prefix, format, !name.is_set());
    }
    if !object.is_cluster_scoped {
        review.check_field(metadata, &optional("namespace", DNS_LABEL));
    }
    review.check(metadata, &METADATA);
    if standing == Standing::BuiltIn && !is_plainly_validated(object) {
        review.check(metadata.key("finalizers"), &Each(&FINALIZER_WITH_DOMAIN));
    }
}

/// The kinds that get only the checks which every stored object gets.
fn is_plainly_validated(object: &Object) -> bool {
    matches!(
        object.kind.as_str(),
        "PodDisruptionBudget" | "RuntimeClass" | "CustomResourceDefinition" | "APIService" | "Event" | "CSIDriver"
    ) || object.group == "admissionregistration.k8s.io"
}

fn name_format(review: &Review, standing: Standing) -> &'static Format {
    /// A CronJob's name grows by 11 characters in the names of its Jobs.
    const CRON_JOB_NAME: Format = SUBDOMAIN_FORMAT.at_most(52);
    const OPENSHIFT_SUBJECT: Format =
        Format::name("a name for a user or group", usize::MAX, "leave out '/', '%' and ':'", |text| {
            PATH_SEGMENT_FORMAT.accepts(text) && text != "~" && !text.contains(':')
        });
    // OpenShift serves these groups itself, and not through a CRD.
    let of_openshift = review.object.group.strip_suffix(".openshift.io").unwrap_or_default();
    match review.object.kind.as_str() {
        "Group" if of_openshift == "user" => &OPENSHIFT_SUBJECT,
        _ if ["user", "oauth", "authorization", "image"].contains(&of_openshift) => &PATH_SEGMENT_FORMAT,
        _ if standing != Standing::BuiltIn => &SUBDOMAIN_FORMAT,
        "Namespace" | "StatefulSet" => &DNS_LABEL_FORMAT,
        "Service" => service_name_format(review),
        "CronJob" => &CRON_JOB_NAME,
        "Role"
        | "RoleBinding"
        | "ClusterRole"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "CSIDriver"
        | "Event"
        | "IPAddress"
        | "LeaseCandidate" => &PATH_SEGMENT_FORMAT,
        _ => &SUBDOMAIN_FORMAT,
    }
}

/// Whether `prefix` is a valid start of a name. It may end with a dash, which hides the character before it.
pub fn accepts_as_prefix(format: &Format, prefix: &str) -> bool {
    match prefix.strip_suffix('-').and_then(|rest| rest.get(..rest.len().checked_sub(1)?)) {
        Some(start) => format.accepts(&format!("{start}a")),
        None => format.accepts(prefix),
    }
}

fn check_prefix(review: &mut Review, prefix: Place, format: &Format, is_used: bool) {
    let text = prefix.string();
    let generated = format!("{}x7k2p", &text[..text.floor_char_boundary(LONGEST_GENERATED_PREFIX)]);
    // A CronJob's shorter limit holds for its name only.
    let of_prefix = if review.object.kind == "CronJob" { &SUBDOMAIN_FORMAT } else { format };
    let is_valid_alone =
        accepts_as_prefix(of_prefix, text) || (format.longest == usize::MAX && matches!(text, "." | ".."));
    if !is_valid_alone || (is_used && !format.accepts(&generated)) {
        let problem = format_args!("is {}, which does not start {}", quoted(text), format.noun);
        let refusal = review.refuse(&INVALID_NAME, prefix, problem);
        if generated.len().max(text.len()) > format.longest {
            refusal.help(format_args!("shorten it: the name, with five more characters, may have {}", format.longest));
        } else {
            refusal.help(format.advice);
        }
    }
}

fn has_version(api_version: &str) -> bool {
    api_version.matches('/').count() <= 1 && !api_version.ends_with('/')
}

pub fn annotation_bytes(annotations: Place) -> usize {
    annotations.entries().map(|(key, value)| key.len() + value.string().len()).sum()
}

fn check_annotation_size(review: &mut Review, annotations: Place) {
    let bytes = annotation_bytes(annotations);
    if bytes > ANNOTATION_BYTES {
        review
            .refuse(&TOO_LARGE, annotations, format_args!("holds {bytes} bytes; the limit is {ANNOTATION_BYTES}"))
            .with(|finding| finding.span(annotations.key_span()))
            .help("move the large values to a ConfigMap");
    }
}

fn check_one_controller(review: &mut Review, owners: Place) {
    // The server first drops entries that repeat another in full.
    let mut controllers = owners.items().filter(|owner| owner.key("controller").is_true());
    let Some(first) = controllers.next() else { return };
    if let Some(second) = controllers.find(|&owner| super::difference::between(first, owner).is_some()) {
        review
            .conflict(second.key("controller"), first.key("controller"), "marks a second owner as the controller")
            .help("set controller on one owner only");
    }
}

fn check_deletion_policy(review: &mut Review, finalizers: Place) {
    if let Some((orphan, foreground)) =
        finalizers.item_equal_to("orphan").zip(finalizers.item_equal_to("foregroundDeletion"))
    {
        review.conflict(foreground, orphan, "cannot be set together with orphan").help("keep one of the two");
    }
}

fn check_pod_security_labels(review: &mut Review, labels: Place) {
    const MODES: [&str; 6] = ["enforce", "audit", "warn", "enforce-version", "audit-version", "warn-version"];
    const VERSION: Format = Format::value("a Pod Security version", "write latest, or a version like v1.34", |text| {
        let minor = text.strip_prefix("v1.").filter(|minor| is_digits(minor));
        text == "latest" || minor.is_some_and(|minor| minor == "0" || !minor.starts_with('0'))
    });
    for (key, value) in labels.entries() {
        match key.strip_prefix("pod-security.kubernetes.io/").filter(|mode| MODES.contains(mode)) {
            Some(mode) if mode.ends_with("-version") => review.check_text(value, &VERSION),
            Some(_) => review.check(value, &OneOf(&["privileged", "baseline", "restricted"])),
            None => {}
        }
    }
}
