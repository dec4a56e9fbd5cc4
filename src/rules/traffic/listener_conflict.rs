use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::diagnostic::Severity;
use crate::model::gateway::{GROUP, Gateway, Listener, ListenerSet};
use crate::predict::network::{admits, find_parent, kinds_carried};
use crate::rules::prelude::*;

check!(traffic / "listener-conflict", unit: check);

fn check(unit: &Index, report: &mut Report) {
    if ["Gateway", "ListenerSet"].into_iter().all(|kind| unit.own.of_kind(GROUP, kind).next().is_none()) {
        return;
    }
    let mut by_gateway = BTreeMap::new();
    for gateway in unit.all::<Gateway>() {
        by_gateway.insert(gateway.object().id, at!(gateway.spec.listeners).items().collect::<Vec<_>>());
    }
    for set in unit.all::<ListenerSet>() {
        let parent = at!(set.spec.parent_ref?).and_then(|reference| find_parent(unit, reference)?.found());
        let Some(parent) = parent else { continue };
        if admits(unit, at!(parent.allowed_listeners.namespaces), "None", set.object()) == Some(true) {
            let listeners =
                by_gateway.entry(parent.object().id).or_insert_with(|| at!(parent.listeners).items().collect());
            listeners.extend(at!(set.spec.listeners).items());
        }
    }
    by_gateway.values().for_each(|listeners| check_gateway(listeners, unit, report));
}

fn check_gateway(listeners: &[At<'_, Listener>], unit: &Index, report: &mut Report) {
    let (mut by_port, mut by_hostname) = (HashMap::default(), HashMap::default());
    let is_encrypted = |listener: &Listener| matches!(listener.protocol.as_str(), "HTTPS" | "TLS");
    for &listener in listeners.iter().filter(|listener| kinds_carried(&listener.protocol).is_some()) {
        let socket = (listener.port, listener.protocol == "UDP");
        let first = *by_port.entry(socket).or_insert(listener);
        let namesake = *by_hostname.entry((socket, listener.value.hostname.as_deref())).or_insert(listener);
        let (other, severity, reason) =
            if first.protocol != listener.protocol && !(is_encrypted(&first) && is_encrypted(&listener)) {
                // The API forbids sharing a port with TCP. Plain beside encrypted is left to the implementation.
                let has_tcp = first.protocol == "TCP" || listener.protocol == "TCP";
                (first, if has_tcp { Severity::Error } else { Severity::Warning }, "ProtocolConflict")
            } else if namesake.protocol != listener.protocol {
                (namesake, Severity::Warning, "HostnameConflict")
            } else if namesake.object().id != listener.object().id {
                // Within one object, admission refuses it.
                (namesake, Severity::Error, "HostnameConflict")
            } else {
                continue;
            };
        let (own, other) =
            if listener.object().id.origin == unit.origin { (listener, other) } else { (other, listener) };
        if own.object().id.origin != unit.origin || unit.may_be_alternatives(own.object(), other.object()) {
            continue;
        }
        let name = |it: At<'_, Listener>| format!("{} listener {}", it.protocol, it.name);
        let message = format!("{} of {} conflicts with {} on port {}", name(own), own.object(), name(other), own.port);
        report
            .add(severity, at!(own.port), message)
            .label("already taken")
            .related(other, format!("{} listens here", other.object()))
            .symptom(format!("a listener reports Conflicted=True ({reason}), and takes no requests"))
            .help(if reason == "ProtocolConflict" {
                "move one of them to another port"
            } else {
                "give one of them another hostname or port"
            });
    }
}
