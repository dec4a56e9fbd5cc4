use crate::diagnostic::Severity;
use crate::model::{Controller, has_placeholder};
use crate::rules::prelude::*;

check!(controller / "name-too-long", workload: check);

const LONGEST_LABEL: usize = 63;
/// A dash and a revision hash, which is a 32-bit number with one letter for each digit.
const LONGEST_REVISION_SUFFIX: usize = 11;
/// Fewer than three hashes in a thousand are shorter.
const SHORTEST_REVISION_SUFFIX: usize = 9;
/// A dash and the minute of the run.
const SCHEDULE_SUFFIX: usize = 9;
const LONGEST_CRON_JOB_NAME: usize = 52;

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let (object, length) = (workload.object, workload.object.name.len());
    // Admission refuses a longer name by itself.
    let (suffix, derived, severity) = match workload.controller {
        Controller::StatefulSet(_) if length <= LONGEST_LABEL => {
            let is_certain = length + SHORTEST_REVISION_SUFFIX > LONGEST_LABEL;
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            (LONGEST_REVISION_SUFFIX, "the controller-revision-hash label", severity)
        }
        Controller::CronJob(it) if length <= LONGEST_CRON_JOB_NAME => {
            let job = it
                .value
                .spec
                .job_template
                .spec
                .as_ref()
                .filter(|job| job.completion_mode.as_deref() == Some("Indexed"));
            let Some(completions) = job.and_then(|job| job.completions) else { return };
            let digits = completions.saturating_sub(1).max(1).ilog10() as usize + 1;
            (SCHEDULE_SUFFIX + 1 + digits, "the hostname", Severity::Error)
        }
        _ => return,
    };
    if length + suffix > LONGEST_LABEL && !has_placeholder(&object.name) {
        let message = format!(
            "the name of {workload} has {length} characters, which makes {derived} of its Pods longer than {LONGEST_LABEL}"
        );
        report
            .add(severity, object, message)
            .refuses_pods(workload, unit, "must be no more than 63 characters")
            .help(format!("shorten the name to {} characters", LONGEST_LABEL - suffix));
    }
}
