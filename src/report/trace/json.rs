//! The trace as JSON. Fields may be added, never changed or removed.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::{ObjectName, Stage};
use crate::report::json::{JsonDiagnostic, print};
use crate::report::location::Location;
use crate::source::Sources;
use crate::trace::{Cause, ClusterReport, StageTrace, Status, Timeline, Trace};

const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonTrace<'a> {
    version: u32,
    workloads: Vec<JsonWorkload<'a>>,
    other_findings: usize,
}

#[derive(Serialize)]
struct JsonWorkload<'a> {
    object: &'a ObjectName,
    unit: &'a str,
    location: Location<'a>,
    status: Status,
    stages: Vec<JsonStage<'a>>,
    timeline: Option<Value>,
}

#[derive(Serialize)]
struct JsonStage<'a> {
    stage: Stage,
    status: Status,
    facts: &'a [String],
    diagnostics: Vec<JsonDiagnostic<'a>>,
    cluster: Vec<Value>,
    unknowns: &'a [String],
    command: Option<String>,
}

impl<'a> JsonStage<'a> {
    fn new(stage: &'a StageTrace, sources: &'a Sources) -> Self {
        Self {
            stage: stage.stage,
            status: stage.status(),
            facts: &stage.facts,
            diagnostics: stage.findings.iter().map(|finding| JsonDiagnostic::new(finding, sources)).collect(),
            cluster: stage.cluster_reports.iter().map(|report| cluster_report(report, sources)).collect(),
            unknowns: &stage.unknowns,
            command: stage.command.as_ref().map(ToString::to_string),
        }
    }
}

fn cluster_report(report: &ClusterReport, sources: &Sources) -> Value {
    let cause = report.cause.as_ref().map(|Cause { span, path, value, value_in_cluster }| {
        json!({"location": Location::of(*span, sources), "path": path, "value": value, "valueInCluster": value_in_cluster})
    });
    let ClusterReport { status, reason, objects, message, command, .. } = report;
    json!({
        "status": status,
        "reason": reason,
        "objects": objects,
        "message": message,
        "cause": cause,
        "command": command.to_string(),
    })
}

fn timeline(Timeline { pod, created, steps }: &Timeline) -> Value {
    let steps: Vec<_> = steps.iter().map(|(step, seconds)| json!({"step": step, "seconds": seconds})).collect();
    json!({"pod": pod, "created": created.to_string(), "steps": steps})
}

pub fn write(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let workloads = trace.workloads.iter().map(|workload| JsonWorkload {
        object: &workload.object,
        unit: &workload.unit,
        location: Location::of(workload.span, &trace.sources),
        status: workload.status(),
        stages: workload.stages.iter().map(|stage| JsonStage::new(stage, &trace.sources)).collect(),
        timeline: workload.timeline.as_ref().map(timeline),
    });
    let json = JsonTrace { version: VERSION, workloads: workloads.collect(), other_findings: trace.other_findings };
    print(&json, out)
}
