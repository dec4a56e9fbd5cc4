use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use crate::rules::prelude::*;

check!(scheduling / "missing-claim", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    check_devices(workload, unit, report);
    let namespace = workload.object.namespace();
    for name in workload.claim_names().filter(|name| !name.is_empty()) {
        match unit.find::<PersistentVolumeClaim>(namespace, &name) {
            Lookup::Found(_) => {}
            _ if unit.maker_of_claim(namespace, &name).is_some() => {}
            Lookup::Unknown(why) => {
                report.unknown(workload.object, format_args!("PersistentVolumeClaim {}: {why}", *name))
            }
            Lookup::Absent(absence) => {
                report
                    .absent(
                        name,
                        absence,
                        format!("{workload} mounts PersistentVolumeClaim {}, which is not there", *name),
                    )
                    .unless_idle(workload, unit)
                    .symptom(format!("the Pod stays Pending: `persistentvolumeclaim \"{}\" not found`", *name))
                    .help("create the claim in the workload's namespace");
            }
        }
    }
}

fn check_devices(workload: &Workload, unit: &Index, report: &mut Report) {
    let (object, pod) = (workload.object, workload.pod);
    for claim in at!(pod.resource_claims?).into_iter().flat_map(|list| list.items()) {
        report.unknown(object, format_args!("which Nodes have the devices of claim {} is not checked", claim.name));
        let shared = at!(claim.resource_claim_name?).map(|name| ("ResourceClaim", name));
        let own = at!(claim.resource_claim_template_name?).map(|name| ("ResourceClaimTemplate", name));
        if let Some((kind, name)) = shared.or(own)
            && let Lookup::Absent(absence) = unit.find_object("resource.k8s.io", kind, object.namespace(), &name)
        {
            report
                .absent(name, absence, format!("{workload} needs {kind} {}, which is not there", *name))
                .unless_idle(workload, unit)
                .symptom("the Pod stays Pending")
                .help(format!("create the {kind} in the workload's namespace"));
        }
    }
}
