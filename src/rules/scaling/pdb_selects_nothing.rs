use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::diagnostic::Severity;
use crate::rules::prelude::*;

check!(scaling / "pdb-selects-nothing", object: check);

const SYMPTOM: &str = "the budget protects nothing, so a drain may evict all replicas at once";

fn check(budget: At<'_, PodDisruptionBudget>, unit: &Index, report: &mut Report) {
    let Some(written) = at!(budget.spec?.selector) else { return };
    let Some(selector) = written.some() else {
        report
            .warning(written, format!("{budget} has no selector, so it covers no Pod"))
            .symptom(SYMPTOM)
            .help("add a selector with the labels of the Pods");
        return;
    };
    if !unit.selection_nearby(budget.object().namespace(), selector.value.into()).is_empty() {
        return;
    }
    match unit.find_pods(budget.object(), budget.object().namespace(), selector.value.into()) {
        Lookup::Found(_) => {}
        Lookup::Absent(absence) => {
            // Nothing fails until a drain, so this is never certain.
            report
                .absent(selector, absence, format!("{budget} selects no Pod"))
                .at_most(Severity::Warning)
                .symptom(SYMPTOM)
                .help("use the labels of the Pod template, or remove the budget");
        }
        Lookup::Unknown(unknown) => report.unknown(budget.object(), format_args!("the Pods of {budget}: {unknown}")),
    }
}
