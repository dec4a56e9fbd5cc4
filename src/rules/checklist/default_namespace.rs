use super::shared::warn_once;
use crate::rules::prelude::*;

check!(startup / "default-namespace" in Security, unit: check);

fn check(unit: &Index, report: &mut Report) {
    let runs_or_serves = |object: &&Object| Workload::template_path(object).is_some() || object.is("", "Service");
    let members = unit.objects.iter().filter(|object| object.namespace() == Some("default")).filter(runs_or_serves);
    let members: Vec<_> = members.filter(|object| !(object.is("", "Service") && object.name == "kubernetes")).collect();
    let Some(written) = members.first().map(|first| first.place().key("metadata").key("namespace")) else { return };
    if let Some(finding) = warn_once(&members, |names| format!("the namespace default holds {names}"), report) {
        if written.exists() {
            finding.span(written.span());
        }
        finding.symptom("they share their Secrets, roles and quota with whatever is applied without a namespace");
        finding.help("give each application a namespace of its own");
    }
}
