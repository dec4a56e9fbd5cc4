use foldhash::HashSet;
use k8s_openapi::api::core::v1::Namespace;

use crate::rules::prelude::*;

check!(admission / "missing-namespace", unit: check);

const BUILT_IN: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

fn check(unit: &Index, report: &mut Report) {
    let mut seen: HashSet<&str> = BUILT_IN.into_iter().collect();
    for object in unit.objects {
        let Some(name) = object.namespace().filter(|name| !seen.contains(name)) else { continue };
        // A namespace that only the deployer names is the deployer's to provide.
        let written = object.place().key("metadata").key("namespace");
        if !written.exists() && (!unit.is_complete || unit.unit_of(object).namespace.is_some()) {
            continue;
        }
        seen.insert(name);
        let Lookup::Absent(absence) = unit.find::<Namespace>(None, name) else { continue };
        if !unit.live.has_objects_in(name) {
            report
                .absent(written, absence, format!("{object} is in Namespace {name}, which is not there"))
                .symptom(format!(
                    "`kubectl apply` fails with `namespaces \"{name}\" not found`, for every object in it"
                ))
                .help("add the Namespace, ahead of the objects in it");
        }
    }
}
