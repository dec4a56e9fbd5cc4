use k8s_openapi::api::core::v1::ServiceAccount;

use crate::rules::prelude::*;

check!(controller / "missing-service-account", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let name = at!(pod.service_account_name?).filter(|name| !name.is_empty()).or_else(|| at!(pod.service_account?));
    let Some(name) = name.filter(|name| !matches!(name.as_str(), "" | "default")) else { return };
    match unit.find::<ServiceAccount>(workload.object.namespace(), &name) {
        Lookup::Found(account) => report.fact(workload.object, format_args!("runs as {account}")),
        Lookup::Unknown(why) => report.unknown(workload.object, format_args!("ServiceAccount {}: {why}", *name)),
        Lookup::Absent(absence) => {
            report
                .absent(name, absence, format!("{workload} runs as ServiceAccount {}, which is not there", *name))
                .refuses_pods(workload, unit, "error looking up service account")
                .help("create the ServiceAccount in the workload's namespace");
        }
    }
}
