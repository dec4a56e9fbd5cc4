use super::probe::{Probe, Purpose};
use crate::rules::prelude::*;

check!(probes / "identical-probes", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        let probes = Probe::find(container, Purpose::Liveness).zip(Probe::find(container, Purpose::Readiness));
        let Some((liveness, readiness)) = probes else { continue };
        // The same check with more patience for liveness is a sound pattern.
        let tolerance = |probe: &Probe| probe.patience_seconds() - probe.delay_seconds();
        if liveness.has_same_check(&readiness) && tolerance(&liveness) <= tolerance(&readiness) {
            report
                .note(liveness.spec, format!("{} is the same as its readiness probe", liveness.described(workload)))
                .span(liveness.spec.place.key_span())
                .symptom("an overloaded container is restarted at the moment when a pause in traffic would have helped")
                .help("give liveness a simpler check, or a higher `failureThreshold`");
        }
    }
}
