//! Whether a ServiceMonitor or a PodMonitor finds the port that it names.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::diagnostic::Severity;
use crate::index::{Namesakes, NearMiss, Store};
use crate::model::{Place, has_placeholder};
use crate::predict::network::{Port, declared_ports, first_declaring};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;
use crate::support::wording::listed;
use crate::yaml;

/// A selector that may match more Services than this is meant to be broad, and is left alone.
const MOST_SERVICES: usize = 64;
/// The ports of the proxies that a mesh injects.
const INJECTED_PORTS: [&str; 2] = ["http-envoy-prom", "linkerd-admin"];

/// By `key=value` of each of their labels.
struct ServicesByLabel(Namesakes);

impl ServicesByLabel {
    fn of(store: &Store) -> Self {
        let mut members = Vec::new();
        for service in store.of_kind("", "Service") {
            for (key, value) in service.place().key("metadata").key("labels").entries() {
                members.push((format!("{key}={}", value.text().unwrap_or_default()), service));
            }
        }
        Self(Namesakes::new(members.iter().map(|(label, service)| (label.as_str(), service.namespace(), service.id))))
    }
}

/// The selector, and the one namespace that it looks in. `None` if it looks in several, or is not yet filled in.
fn scope_of(spec: Place<'_>) -> Option<(LabelSelector, Option<&str>)> {
    let namespaces = spec.key("namespaceSelector");
    let namespace = match namespaces.along("matchNames *")[..] {
        _ if namespaces.key("any").text() == Some("true") => return None,
        [] => spec.object.namespace(),
        [only] => Some(only.text().filter(|name| !has_placeholder(name))?),
        _ => return None,
    };
    let selector =
        yaml::decode::<LabelSelector>(spec.key("selector").node()?).filter(|decoded| !decoded.is_lossy)?.value;
    let is_filled_in = !Selector::from(&selector).pairs().any(|(_, value)| has_placeholder(value));
    (is_filled_in && !Selector::from(&selector).is_empty()).then_some((selector, namespace))
}

pub fn check_services(spec: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let (selector, namespace) = scope_of(spec)?;
    let selector = Selector::from(&selector);
    let holders = |(key, value)| {
        let label = format!("{key}={value}");
        let ids = unit.tables(ServicesByLabel::of).flat_map(|table| table.0.get(&label, namespace));
        ids.take(MOST_SERVICES + 1).collect::<Vec<_>>()
    };
    let candidates = selector.pairs().map(holders).min_by_key(Vec::len).filter(|ids| ids.len() <= MOST_SERVICES)?;
    let mut services: Vec<&Object> = candidates.into_iter().map(|id| unit.object(id)).collect();
    services.retain(|service| selector.matches(*service));
    if services.is_empty() {
        return report_no_service(spec.key("selector"), selector, namespace, unit, report);
    }
    let shown = services.iter().find(|service| unit.is_at_hand(service))?;
    let names_of = |service: &&Object| -> Vec<String> {
        service.place().along("spec ports * name").iter().filter_map(|name| Some(name.text()?.into())).collect()
    };
    let names: Vec<String> = services.iter().flat_map(names_of).collect();
    let has_port = |wanted: &str| names.iter().any(|name| name == wanted || has_placeholder(name));
    let owner = (shown.place().key("spec").key("ports"), names_of(shown));
    report_ports(spec.key("endpoints"), has_port, owner, namespace, unit, report)
}

fn report_no_service(
    place: Place,
    selector: Selector,
    namespace: Option<&str>,
    unit: &Index,
    report: &mut Report,
) -> Option<()> {
    let labels_only_on_pods = || {
        let service = unit.services_of(&unit.selection(namespace, selector).first()?).into_iter().next()?.object();
        Some(NearMiss {
            place: service.place().key("metadata").key("labels"),
            difference: format!("the Pods of {service} have these labels, but the Service itself does not"),
            help: "put the labels into the Service's `metadata.labels`".into(),
        })
    };
    let Lookup::Absent(absence) = unit.not_found::<()>(namespace, labels_only_on_pods) else { return None };
    if absence.near_miss.is_some() || unit.operator_in(namespace).is_none() {
        report
            .absent(place, absence, format!("{} selects no Service of these files", place.object))
            .at_most(Severity::Warning)
            .help("select the labels of the Service itself, in the namespace that `namespaceSelector` names");
    }
    Some(())
}

pub fn check_pods(spec: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let (selector, namespace) = scope_of(spec)?;
    let pods = unit.selection(namespace, Selector::from(&selector));
    let first = pods.first().filter(|_| unit.operator_in(namespace).is_none())?;
    let has_port =
        |wanted: &str| INJECTED_PORTS.contains(&wanted) || first_declaring(&pods, Port::Name(wanted), "TCP").is_some();
    let names = declared_ports(&first).filter_map(|port| port.name.clone()).collect();
    report_ports(spec.key("podMetricsEndpoints"), has_port, (first.object.name_place(), names), namespace, unit, report)
}

/// `owner` is a place in what is selected, and the names of its ports.
fn report_ports(
    endpoints: Place,
    has_port: impl Fn(&str) -> bool,
    (owner, names): (Place, Vec<String>),
    namespace: Option<&str>,
    unit: &Index,
    report: &mut Report,
) -> Option<()> {
    let is_missing = |port: &Place| port.text().is_some_and(|name| !has_placeholder(name) && !has_port(name));
    let missing: Vec<Place> = endpoints.items().map(|endpoint| endpoint.key("port")).filter(is_missing).collect();
    let Lookup::Absent(_) = unit.not_found::<()>(namespace, || None) else { return None };
    // Monitors often list a port that only some installations open.
    let severity = if missing.len() == endpoints.items().len() { Severity::Warning } else { Severity::Note };
    let port = *missing.first()?;
    let own = if names.is_empty() { "no port has a name".into() } else { format!("its ports: {}", listed(names)) };
    let message = format!("{} scrapes the port named `{}`, which {} lacks", port.object, port.text()?, owner.object);
    report
        .add(severity, port, message)
        .label("no port has this name")
        .related(owner, own)
        .help("write the name of one of its ports; a number does not count as one");
    Some(())
}
