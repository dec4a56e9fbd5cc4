use foldhash::HashSet;

use crate::index::{Absence, NearMiss, Unknown};
use crate::predict::network::{Backend, backends};
use crate::rules::prelude::*;

check!(traffic / "backend-service-missing", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let mut reported = HashSet::default();
    for backend in backends(object) {
        let absence = match backend.service(unit) {
            Lookup::Found(_) => continue,
            Lookup::Absent(absence) => {
                Absence { near_miss: absence.near_miss.or_else(|| copied(&backend, unit)), ..absence }
            }
            Lookup::Unknown(Unknown::Gap(_)) => match copied(&backend, unit) {
                None => continue,
                near_miss => Absence { is_certain: false, near_miss },
            },
            Lookup::Unknown(_) => continue,
        };
        if !reported.insert((backend.namespace, backend.name.value)) {
            continue;
        }
        let message = format!("{object} sends requests to Service {}, which is not there", *backend.name);
        report
            .absent(backend.name, absence, message)
            .label("no such Service")
            .symptom(backend.symptom())
            .help("name a Service that exists, or add this one");
    }
}

/// The unit has its namespace to itself and a Service named like the route, but the backend is that of another
/// namespace: the route was copied from there.
fn copied<'a>(backend: &Backend, unit: &Index<'a>) -> Option<NearMiss<'a>> {
    let (route, namespace) = (backend.referrer(), backend.namespace?);
    let is_own = |object: &&Object| object.shares_unit_with(route);
    unit.own.find("", "Namespace", None, namespace).filter(is_own)?;
    let meant = unit.own.find("", "Service", Some(namespace), &route.name).filter(is_own)?;
    let has_namesake = unit.written().any(|store| store.named("", "Service", &backend.name).next().is_some());
    let is_all_there = unit.gap_in(Some(namespace)).is_none() && unit.operator_in(Some(namespace)).is_none();
    (has_namesake && is_all_there).then(|| NearMiss::similar_name(meant))
}
