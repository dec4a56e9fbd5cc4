use k8s_openapi::api::node::v1::RuntimeClass;

use crate::rules::prelude::*;

check!(controller / "missing-runtime-class", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let Some(name) = at!(pod.runtime_class_name?).filter(|name| !name.is_empty()) else { return };
    match unit.find::<RuntimeClass>(None, &name) {
        Lookup::Found(class) => report.fact(workload.object, format_args!("runs under {class}")),
        Lookup::Unknown(why) => report.unknown(workload.object, format_args!("RuntimeClass {}: {why}", *name)),
        Lookup::Absent(absence) => {
            let message = format!("{workload} names RuntimeClass {}, which is not there", *name);
            let finding = report.absent(name, absence, message);
            if let Some(class) = unit.all::<RuntimeClass>().find(|class| class.handler == *name) {
                finding
                    .related(at!(class.handler), format!("this is the handler of {class}"))
                    .help(format!("name the class, `{}`, not its handler", class.object().name));
            }
            finding
                .refuses_pods(workload, unit, "RuntimeClass not found")
                .help("create the RuntimeClass, or remove runtimeClassName");
        }
    }
}
