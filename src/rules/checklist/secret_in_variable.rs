use crate::model::ConfigKind;
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(startup / "secret-in-variable" in Security, workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let mut references = workload.config_references();
    references.retain(|reference| reference.kind == ConfigKind::Secret && reference.is_variable());
    let Some(first) = references.first() else { return };
    let mut names: Vec<&str> = references.iter().map(|reference| reference.name.value.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    report
        .warning(first.name, format!("{workload} takes variables from Secret {}", listed(names)))
        .symptom("every child process inherits them, crash reports show them, and a changed value needs a restart")
        .help("mount the Secret as a volume, if the program can read a file");
}
