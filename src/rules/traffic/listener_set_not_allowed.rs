use super::route_not_accepted::explain_namespaces;
use crate::model::gateway::ListenerSet;
use crate::predict::network::{admits, find_parent};
use crate::rules::prelude::*;

check!(traffic / "listener-set-not-allowed", object: check);

fn check(set: At<'_, ListenerSet>, unit: &Index, report: &mut Report) {
    let Some(reference) = at!(set.spec.parent_ref?) else { return };
    let Some(Lookup::Found(parent)) = find_parent(unit, reference) else { return };
    let (gateway, namespaces) = (parent.object(), at!(parent.allowed_listeners.namespaces));
    match admits(unit, namespaces, "None", set.object()) {
        Some(true) => {}
        None => {
            report.unknown(set.object(), format_args!("whether {gateway} takes {set}; its Namespace would settle it"))
        }
        Some(false) => {
            let finding = report.error(reference, format!("{gateway} does not allow {set} to add listeners"));
            explain_namespaces(finding, namespaces, "allowedListeners", set.object(), unit)
                .label("not allowed")
                .symptom("the ListenerSet reports Accepted=False (NotAllowed), and its routes get no requests");
        }
    }
}
