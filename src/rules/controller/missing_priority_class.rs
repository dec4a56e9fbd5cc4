use k8s_openapi::api::scheduling::v1::PriorityClass;

use crate::diagnostic::Severity;
use crate::index::BUILT_IN_PRIORITIES;
use crate::rules::prelude::*;
use crate::support::spelling;

check!(controller / "missing-priority-class", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let (pod, built_in) = (workload.pod, BUILT_IN_PRIORITIES.map(|(name, _)| name));
    let name = at!(pod.priority_class_name?).filter(|name| !name.is_empty() && !built_in.contains(&name.as_str()));
    let Some(name) = name else { return };
    match unit.find::<PriorityClass>(None, &name) {
        Lookup::Found(class) => report.fact(workload.object, format_args!("has {class}")),
        Lookup::Unknown(why) => report.unknown(workload.object, format_args!("PriorityClass {}: {why}", *name)),
        Lookup::Absent(absence) => {
            let message = format!("{workload} names PriorityClass {}, which is not there", *name);
            let meant = spelling::closest(&name, built_in).or_else(|| {
                built_in.into_iter().find(|it| absence.is_certain && it.strip_prefix("system-") == Some(name.as_str()))
            });
            // The server keeps names that start with `system-` for its own two classes.
            let finding = match name.starts_with("system-") {
                true => report.add(Severity::Error, name, message),
                false => report.absent(name, absence, message),
            };
            if let Some(meant) = meant {
                finding.help(format!("did you mean `{meant}`?"));
            }
            finding
                .refuses_pods(workload, unit, "no PriorityClass with name")
                .help("create the PriorityClass, or remove priorityClassName");
        }
    }
}
