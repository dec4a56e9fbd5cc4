//! The hosts, subsets and gateways that a VirtualService names.

use std::collections::BTreeSet;
use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashSet;

use super::named::{self, Wanted};
use crate::index::{Namesakes, NearMiss, Store};
use crate::model::{ObjectId, Place, has_placeholder};
use crate::rules::prelude::*;
use crate::support::wording::listed;

const GROUP: &str = "networking.istio.io";
const CLUSTER_SUFFIX: &str = ".svc.cluster.local";
/// How many subsets a finding lists.
const MOST_SHOWN: usize = 8;

struct Hosts {
    of_service_entries: HashSet<EcoString>,
    rules: Namesakes,
    /// A DestinationRule with subsets may hold for any host.
    has_open_rule: bool,
}

impl Hosts {
    fn of(store: &Store) -> Self {
        let entries = store.of_kind(GROUP, "ServiceEntry").flat_map(|entry| entry.place().along("spec hosts *"));
        let (mut rules, mut has_open_rule) = (Vec::new(), false);
        for rule in store.of_kind(GROUP, "DestinationRule") {
            let spec = rule.place().key("spec");
            let host = spec.key("host").text().unwrap_or_default();
            has_open_rule |= spec.key("subsets").exists() && (host.contains('*') || has_placeholder(host));
            let (namespace, name) = service_of(host, rule).unwrap_or((None, host));
            rules.push((name, namespace, rule.id));
        }
        let of_service_entries = entries.filter_map(|host| Some(host.text()?.into())).collect();
        Self { of_service_entries, rules: Namesakes::new(rules), has_open_rule }
    }
}

/// A namespace and a name. Istio completes only a host without a dot.
fn service_of<'a>(host: &'a str, writer: &'a Object) -> Option<(Option<&'a str>, &'a str)> {
    if !host.contains('.') {
        return Some((writer.namespace(), host));
    }
    let (name, namespace) = host.strip_suffix(CLUSTER_SUFFIX)?.split_once('.')?;
    (!namespace.contains('.')).then_some((Some(namespace), name))
}

pub fn check_destination(destination: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let place = destination.key("host");
    let host = place.text().filter(|host| !host.contains(['$', '{', '*', '<']))?;
    let service = service_of(host, place.object);
    let is_registered = unit.tables(Hosts::of).any(|hosts| hosts.of_service_entries.contains(host));
    if let Some((namespace, name)) = service.filter(|_| !is_registered)
        && let Some(found) = named::find(Wanted { place, namespace, name }, "", "Service", &[], unit, report)
    {
        named::check_port(found, destination.key("port").key("number"), report);
    }
    let (namespace, name) = service.unwrap_or((None, host));
    check_subset(destination.key("subset"), namespace, name, unit, report)
}

fn check_subset(place: Place, namespace: Option<&str>, host: &str, unit: &Index, report: &mut Report) -> Option<()> {
    let subset = place.text().filter(|subset| !subset.is_empty() && !has_placeholder(subset))?;
    let question = format_args!("subsets of {:?}", (namespace, host));
    let (subsets, at_hand): (Arc<BTreeSet<EcoString>>, Option<ObjectId>) = unit.remember(question, || {
        let ids = unit.tables(Hosts::of).flat_map(|hosts| hosts.rules.get(host, namespace));
        let rules: Vec<&Object> = ids.map(|id| unit.object(id)).collect();
        let names = rules.iter().flat_map(|rule| rule.place().along("spec subsets * name"));
        let subsets = names.filter_map(|name| Some(name.text()?.into())).collect();
        (Arc::new(subsets), rules.iter().find(|rule| unit.is_at_hand(rule)).map(|rule| rule.id))
    });
    let may_be_any = subsets.iter().take(MOST_SHOWN).any(|name| has_placeholder(name));
    if subsets.contains(subset) || may_be_any || unit.tables(Hosts::of).any(|hosts| hosts.has_open_rule) {
        return None;
    }
    let near_miss = || {
        let names = listed(subsets.iter().take(MOST_SHOWN));
        Some(NearMiss {
            place: unit.object(at_hand?).place().key("spec").key("subsets"),
            difference: if subsets.is_empty() { "it has no subsets".into() } else { format!("its subsets: {names}") },
            help: "name one of the DestinationRule's subsets, or add this one to it".into(),
        })
    };
    let Lookup::Absent(absence) = unit.not_found::<()>(namespace, near_miss) else { return None };
    let message = format!("{} names subset {subset} of {host}, which no DestinationRule at hand has", place.object);
    report.absent(place, absence, message).label("no such subset").help("add a DestinationRule with this subset");
    Some(())
}

pub fn check_gateway(place: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let written = place.text().filter(|name| *name != "mesh" && !name.contains(['$', '{', '<']))?;
    let (namespace, name) = match written.split_once('/') {
        Some((".", name)) => (place.object.namespace(), name),
        Some((namespace, name)) => (Some(namespace), name),
        None => service_of(written, place.object)?,
    };
    named::find(Wanted { place, namespace, name }, GROUP, "Gateway", &[], unit, report).map(drop)
}
