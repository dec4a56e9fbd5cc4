//! Holds kubeseer's findings against what got stuck.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::text;

const LEAST_SHARE_FOUND: f64 = 0.95;
/// Which of several workloads loses a race for room is chance, so these rules name them all.
const ABOUT_SEVERAL: [&str; 3] = ["nodes-crowded", "quota-exceeded", "claim-cannot-bind"];
/// They predict something other than a workload that does not come up.
const NOT_ABOUT_STUCK_PODS: [&str; 2] = ["daemon-set-runs-nowhere", "selectors-overlap"];

#[derive(Default)]
pub struct Tally {
    applies: usize,
    workloads: usize,
    stuck: usize,
    /// Stuck workloads that a finding names.
    found: usize,
    /// Those in which the finding also stands.
    found_in_place: usize,
    errors: usize,
    contradicted: usize,
    warnings: usize,
    idle_warnings: usize,
}

fn workload_at(place: &Value) -> Option<&str> {
    text(&place["location"]["file"]).strip_prefix("app/")?.strip_suffix(".yaml")
}

/// The first is the one that it stands in.
fn subjects(finding: &Value) -> Vec<&str> {
    let is_about_several = ABOUT_SEVERAL.contains(&text(&finding["rule"]));
    let related = finding["related"].as_array().into_iter().flatten().filter_map(workload_at);
    // A DaemonSet is taken to be there first, but may lose that race too.
    workload_at(finding)
        .into_iter()
        .chain(related.filter(|name| is_about_several || name.contains("daemonset")))
        .collect()
}

impl Tally {
    /// `stuck` gives the reason for each workload's name. Prints each disagreement.
    pub fn add(
        &mut self,
        label: &str,
        workloads: usize,
        stuck: &BTreeMap<String, String>,
        findings: &[Value],
        is_update: bool,
    ) {
        let is_prediction = |finding: &&Value| {
            let is_about_later = !is_update && text(&finding["symptom"]).starts_with("the next rollout");
            ["admission", "controller", "scheduling"].contains(&text(&finding["stage"]))
                && !NOT_ABOUT_STUCK_PODS.contains(&text(&finding["rule"]))
                && !is_about_later
        };
        let findings: Vec<_> = findings.iter().filter(is_prediction).map(|it| (it, subjects(it))).collect();
        for (finding, subjects) in &findings {
            let is_borne_out = subjects.iter().any(|name| stuck.contains_key(*name));
            if finding["severity"] == "error" {
                self.errors += 1;
                if !is_borne_out {
                    self.contradicted += 1;
                    println!("contradicted {label}: {}", text(&finding["message"]));
                }
            } else {
                self.warnings += 1;
                self.idle_warnings += usize::from(!is_borne_out);
            }
        }
        for (name, reason) in stuck {
            let positions = findings.iter().filter_map(|(_, subjects)| subjects.iter().position(|it| it == name));
            match positions.min() {
                Some(position) => {
                    self.found += 1;
                    self.found_in_place += usize::from(position == 0);
                }
                None => println!("missed {label} {name}: {reason}"),
            }
        }
        self.applies += 1;
        self.workloads += workloads;
        self.stuck += stuck.len();
    }

    fn share_found(&self) -> f64 {
        if self.stuck == 0 { 1.0 } else { self.found as f64 / self.stuck as f64 }
    }

    pub fn holds(&self) -> bool {
        self.contradicted == 0 && self.share_found() >= LEAST_SHARE_FOUND
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { applies, workloads, stuck, found, found_in_place, errors, contradicted, warnings, idle_warnings } =
            self;
        write!(
            formatter,
            "{applies} applies of {workloads} workloads; {contradicted} of {errors} errors contradicted; \
             {idle_warnings} of {warnings} warnings not borne out; {found} of {stuck} stuck workloads named ({:.1}%), \
             {found_in_place} of them in the finding's first place",
            100.0 * self.share_found()
        )
    }
}
