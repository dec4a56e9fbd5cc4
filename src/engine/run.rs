//! Calls every rule on one unit.

use rayon::prelude::*;

use crate::diagnostic::{INTERNAL_ERROR, Rule};
use crate::guard;
use crate::index::Index;
use crate::model::{Object, Workload};
use crate::rules::{Check, Report, Run};

/// Fewer objects than this are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 32;

pub struct Checks(Vec<&'static Check>);

impl Checks {
    pub fn all() -> Self {
        Self(Check::all())
    }

    /// The findings come in the same order on any number of threads.
    pub fn run(&self, unit: &Index, is_tracing: bool) -> Report {
        let new_report = || Report::new(is_tracing);
        let Some(first) = unit.objects.first() else { return new_report() };
        let per_object = || {
            let objects = unit.objects.par_iter().with_min_len(OBJECTS_PER_JOB);
            objects.fold(new_report, |report, object| self.run_on_object(object, unit, report)).reduce(new_report, join)
        };
        let per_unit = || {
            let mut report = new_report();
            for check in &self.0 {
                if let Run::Unit(run) = check.run {
                    guarded(check.rule, first, &mut report, |report| run(unit, report));
                }
            }
            report
        };
        let (of_objects, of_unit) = if unit.objects.len() > OBJECTS_PER_JOB {
            rayon::join(per_object, per_unit)
        } else {
            (per_object(), per_unit())
        };
        join(of_objects, of_unit)
    }

    fn run_on_object<'a>(&self, object: &'a Object, unit: &Index<'a>, mut report: Report) -> Report {
        let workload = Workload::of(object);
        guarded(&INTERNAL_ERROR, object, &mut report, |report| {
            for check in &self.0 {
                report.rule = check.rule;
                match (check.run, &workload) {
                    (Run::Object(run), _) => run(object, unit, report),
                    (Run::Workload(run), Some(workload)) => run(workload, unit, report),
                    _ => {}
                }
            }
        });
        report
    }
}

fn guarded(rule: &'static Rule, object: &Object, report: &mut Report, work: impl FnOnce(&mut Report)) {
    report.rule = rule;
    if let Err(panic) = guard::contain(|| work(report)) {
        let work = format!("running {} on {object}", report.rule.id);
        let finding = report.error(object, "");
        finding.diagnostic = crate::diagnostic::Diagnostic::internal_error(finding.diagnostic.span, &work, &panic);
    }
}

fn join(mut earlier: Report, mut later: Report) -> Report {
    earlier.findings.append(&mut later.findings);
    earlier.unchecked_objects += later.unchecked_objects;
    if let (Some(all), Some(more)) = (&mut earlier.observations, later.observations) {
        all.extend(more);
    }
    earlier
}
