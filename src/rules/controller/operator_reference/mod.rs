//! What custom resources name, and whether it is there. `table.rs` lists the references.

mod istio;
mod monitors;
mod named;
mod secret_stores;
mod table;

use self::table::{REFERENCES, Reference, Target};
use crate::diagnostic::Severity;
use crate::model::{ConfigKind, Place};
use crate::rules::prelude::*;

check!(controller / "operator-reference", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if !object.group.contains('.') {
        return;
    }
    for reference in REFERENCES.iter().filter(|reference| reference.is_of(object)) {
        let earlier = report.findings.len();
        for place in reference.paths.iter().flat_map(|path| object.place().along(path)) {
            check_one(place, reference, unit, report);
        }
        for finding in &mut report.findings[earlier..] {
            finding.stage(reference.stage).symptom(reference.symptom);
            if finding.involved.iter().any(|&other| unit.may_be_alternatives(object, unit.object(other))) {
                finding.at_most(Severity::Note);
            }
        }
    }
}

fn check_one(place: Place, reference: &Reference, unit: &Index, report: &mut Report) {
    match reference.target {
        Target::Object(group, kinds) => named::check_object(place, group, kinds, unit, report),
        Target::Service => named::check_service(place, unit, report),
        Target::Secret => named::check_config(place, ConfigKind::Secret, unit, report),
        Target::ConfigMap => named::check_config(place, ConfigKind::ConfigMap, unit, report),
        Target::ConfigMapOrSecret => {
            let is_meant = |kind: &ConfigKind| place.key("kind").text() == Some(kind.name());
            let kind = [ConfigKind::ConfigMap, ConfigKind::Secret].into_iter().find(is_meant);
            kind.and_then(|kind| named::check_config(place, kind, unit, report))
        }
        Target::StoreLogins => secret_stores::check_logins(place, unit, report),
        Target::LoginsOfClusterStore => secret_stores::check_logins_for_user(place, unit, report),
        Target::IstioDestination => istio::check_destination(place, unit, report),
        Target::IstioGateway => istio::check_gateway(place, unit, report),
        Target::MonitoredServices => monitors::check_services(place, unit, report),
        Target::MonitoredPods => monitors::check_pods(place, unit, report),
    };
}
