use crate::model::Place;
use crate::model::gateway::ListenersSpec;
use crate::predict::network::{backends, find_grant};
use crate::rules::prelude::*;

check!(traffic / "reference-grant-missing", object: check);

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let mut reported = Vec::new();
    let mut require = |place: Place, kind: &str, namespace: Option<&str>, name: &str, symptom: &str| {
        let Some(grant) = find_grant(unit, object, kind, namespace, name) else { return };
        let target = format_args!("{kind} {name} in namespace {}", namespace.unwrap_or_default());
        let absence = match grant {
            Lookup::Found(_) => return,
            Lookup::Unknown(why) => {
                return report.unknown(object, format_args!("the ReferenceGrant for {target}: {why}"));
            }
            Lookup::Absent(absence) => absence,
        };
        let message = format!("{object} uses {target}, but no ReferenceGrant there allows it");
        if reported.contains(&message) {
            return;
        }
        reported.push(message.clone());
        let (source, namespace) = (object.namespace().unwrap_or_default(), namespace.unwrap_or_default());
        let finding = report.absent(place, absence, message).label("in another namespace").symptom(symptom);
        finding.help(format!("add a ReferenceGrant to {namespace}, from {} in {source} to {kind}", object.kind));
        if let Lookup::Found(target) = unit.find_object("", kind, Some(namespace), name) {
            // So that a trace shows it for the Pods behind this Service. The grant is missing wherever that is.
            finding.involved.push(target.id);
        }
    };
    // In a mesh, whose routes have Services for parents, the caller reaches the backend itself.
    let mut parents = object.place().key("spec").key("parentRefs").items();
    let is_of_mesh = parents.len() > 0 && parents.all(|parent| parent.key("kind").text() == Some("Service"));
    for backend in backends(object).into_iter().filter(|_| !is_of_mesh) {
        require(backend.place, "Service", backend.namespace, backend.name.value, backend.symptom());
    }
    for certificate in ListenersSpec::of(object).into_iter().flat_map(|spec| spec.certificates()) {
        let symptom = "the listener is not programmed, and reports RefNotPermitted";
        require(certificate.place, "Secret", certificate.target_namespace(), &certificate.name, symptom);
    }
}
