use crate::diagnostic::Severity;
use crate::index::Store;
use crate::rules::prelude::*;
use crate::support::spelling;

check!(scheduling / "unknown-scheduler", workload: check);

const DEFAULT: &str = "default-scheduler";

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let Some(name) = at!(pod.scheduler_name?).filter(|name| !matches!(name.as_str(), "" | DEFAULT)) else { return };
    // Managed clusters run further profiles out of sight.
    if name.contains('/')
        || crate::model::has_placeholder(&name)
        || unit.tables(Schedulers::find).any(|it| it.are_running)
    {
        return;
    }
    let is_slip = matches!(name.as_str(), "default" | "kube-scheduler" | "scheduler")
        || spelling::slips(&name, DEFAULT).is_some();
    let message = format!("{workload} is left to the scheduler {}, which nothing at hand runs", *name);
    report
        .add(if is_slip || unit.is_complete { Severity::Warning } else { Severity::Note }, name, message)
        .symptom("the Pod stays Pending, with no event at all")
        .help(format!("remove schedulerName, or deploy that scheduler; the built-in one is `{DEFAULT}`"));
}

struct Schedulers {
    /// Some workload looks like a further scheduler. Which names it answers to is in its configuration.
    are_running: bool,
}

impl Schedulers {
    fn find(store: &Store) -> Self {
        let mut workloads = store.workloads();
        let is_scheduler = |workload: Workload| {
            let is_built_in = workload.object.kind == "Pod" && workload.object.name.starts_with("kube-scheduler-");
            let mut images = workload.containers().filter_map(|(_, container)| container.value.image.as_deref());
            !is_built_in
                && workload.pod.scheduler_name.as_deref().is_none_or(|name| name == DEFAULT)
                && (workload.object.name.contains("scheduler") || images.any(|image| image.contains("scheduler")))
        };
        Self { are_running: workloads.any(is_scheduler) }
    }
}
