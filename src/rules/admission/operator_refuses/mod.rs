//! What the webhook or the CRD of a common operator refuses, beyond the names and types that the catalog has.

mod calico;

use foldhash::HashMap;

use crate::model::{Autoscaler, Place, has_placeholder};
use crate::rules::prelude::*;

check!(admission / "operator-refuses", object: check);

enum Demand {
    /// No two of these values are the same.
    Distinct,
    /// Beside a `type` of this value stands this field.
    Union(&'static [(&'static str, &'static str)]),
    AnyOf(&'static [&'static str]),
    Other(fn(Place, &mut Report) -> Option<()>),
}

use Demand::{AnyOf, Distinct, Other, Union};

/// Group, kind, path and demand.
type Row = (&'static str, &'static str, &'static str, Demand);

const ENVOY: &str = "gateway.envoyproxy.io";
const LOG_FORMATS: Demand = Union(&[("JSON", "json"), ("Text", "text")]);
const LOG_SINKS: Demand = Union(&[("ALS", "als"), ("File", "file"), ("OpenTelemetry", "openTelemetry")]);
const SUBJECTS: [&str; 7] =
    ["dnsNames", "commonName", "literalSubject", "ipAddresses", "uris", "emailAddresses", "otherNames"];

/// The CRD states these, so they are left to it when it is at hand.
static OF_CRDS: [Row; 4] = [
    (ENVOY, "EnvoyProxy", "spec telemetry accessLog settings * format", LOG_FORMATS),
    (ENVOY, "EnvoyProxy", "spec telemetry accessLog settings * sinks *", LOG_SINKS),
    (ENVOY, "BackendTrafficPolicy", "spec loadBalancer", Union(&[("ConsistentHash", "consistentHash")])),
    ("monitoring.coreos.com", "PrometheusRule", "spec groups * name", Distinct),
];

static OF_WEBHOOKS: [Row; 8] = [
    ("cert-manager.io", "Certificate", "spec", AnyOf(&SUBJECTS)),
    ("crd.projectcalico.org", "GlobalNetworkPolicy", "spec", Other(calico::check_selectors)),
    ("crd.projectcalico.org", "NetworkPolicy", "spec", Other(calico::check_selectors)),
    ("keda.sh", "ScaledObject", "spec", Other(check_replica_bounds)),
    ("networking.istio.io", "VirtualService", "spec hosts *", Distinct),
    ("networking.k8s.io", "Ingress", "spec rules * http paths *", Other(check_nginx_path)),
    ("projectcalico.org", "GlobalNetworkPolicy", "spec", Other(calico::check_selectors)),
    ("projectcalico.org", "NetworkPolicy", "spec", Other(calico::check_selectors)),
];

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if !object.group.contains('.') {
        return;
    }
    let is_for_it = |(group, kind, ..): &&Row| object.is(group, kind);
    let lacks_crd = |_: &&Row| unit.endpoint(object).is_none();
    for (_, _, path, demand) in
        OF_CRDS.iter().filter(is_for_it).filter(lacks_crd).chain(OF_WEBHOOKS.iter().filter(is_for_it))
    {
        let (places, earlier) = (object.place().along(path), report.findings.len());
        let mut seen = HashMap::default();
        for place in places {
            match demand {
                Distinct => {
                    place.text().and_then(|text| seen.insert(text, place)).map(|first| repeats(place, first, report))
                }
                Union(members) => check_union(place, members, report),
                AnyOf(fields) if unit.is_loose(object) || fields.iter().any(|field| place.key(field).exists()) => None,
                AnyOf(fields) => lacks(place, fields[0], "names nothing to issue it for", report),
                Other(check) => check(place, report),
            };
        }
        for finding in &mut report.findings[earlier..] {
            finding.diagnostic.symptom.get_or_insert_with(|| "the operator's CRD or webhook refuses the apply".into());
        }
    }
}

fn repeats(place: Place, first: Place, report: &mut Report) {
    report
        .warning(place, format!("{} has `{}` twice", place.object, place.text().unwrap_or_default()))
        .related(first, "the earlier one")
        .help("remove one of the two, or make them differ");
}

fn lacks(mapping: Place, field: &str, fact: &str, report: &mut Report) -> Option<()> {
    report
        .warning(mapping, format!("`{}` of {} {fact}", mapping.path(), mapping.object))
        .span(mapping.key_span())
        .help(format!("add `{field}`"));
    Some(())
}

fn check_union(mapping: Place, members: &[(&str, &'static str)], report: &mut Report) -> Option<()> {
    let (name, field) = members.iter().find(|(name, _)| mapping.key("type").text() == Some(name))?;
    if mapping.key(field).exists() {
        return None;
    }
    lacks(mapping, field, &format!("has type {name}, but no `{field}`"), report)
}

fn check_replica_bounds(spec: Place, report: &mut Report) -> Option<()> {
    let scaler = Autoscaler::of(spec.object)?;
    let ((least, place), (most, most_place)) = (scaler.least(), scaler.most());
    if [place, most_place].iter().any(|bound| bound.text().is_some_and(has_placeholder)) {
        return None;
    }
    let triggers = spec.along("triggers * type");
    let is_of_pods = |trigger: &Place| matches!(trigger.text(), Some("cpu" | "memory"));
    if least > most {
        let message = format!("{scaler} has a minReplicaCount of {least}, above its maximum of {most}");
        report.warning(place, message).help("lower it, or raise maxReplicaCount");
    } else if least == 0 && triggers.iter().all(is_of_pods) {
        let message = format!("{scaler} may scale to zero, but has only triggers that measure its Pods");
        report.warning(*triggers.first()?, message).help("set minReplicaCount to 1 or more, or add another trigger");
    }
    Some(())
}

/// Since 1.12, ingress-nginx takes a regular expression only in a path of type ImplementationSpecific.
fn check_nginx_path(rule: Place, report: &mut Report) -> Option<()> {
    let (path, path_type) = (rule.key("path"), rule.key("pathType"));
    let is_pattern =
        path.text().is_some_and(|text| text.contains(['(', '*', '[', '|', '+', '?']) && !has_placeholder(text));
    let kind = path_type.text().filter(|kind| is_pattern && matches!(*kind, "Prefix" | "Exact"))?;
    ["use-regex", "rewrite-target"]
        .iter()
        .find_map(|name| rule.object.annotation(&format!("nginx.ingress.kubernetes.io/{name}")))?;
    report
        .warning(path, format!("{} has a regular expression in a path of type {kind}", rule.object))
        .related(path_type, "ingress-nginx 1.12 and later take only a plain path here")
        .help("write `pathType: ImplementationSpecific`");
    Some(())
}
