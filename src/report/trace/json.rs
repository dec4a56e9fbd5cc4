//! The trace as JSON. Fields may be added, never changed or removed.

use std::io::{self, Write};

use serde::Serialize;

use crate::diagnostic::{ObjectName, Stage};
use crate::report::json::{JsonDiagnostic, print};
use crate::report::location::Location;
use crate::source::Sources;
use crate::trace::{StageTrace, Status, Trace};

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
}

#[derive(Serialize)]
struct JsonStage<'a> {
    stage: Stage,
    status: Status,
    facts: &'a [String],
    diagnostics: Vec<JsonDiagnostic<'a>>,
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
            unknowns: &stage.unknowns,
            command: stage.command.as_ref().map(ToString::to_string),
        }
    }
}

pub fn write(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let workloads = trace.workloads.iter().map(|workload| JsonWorkload {
        object: &workload.object,
        unit: &workload.unit,
        location: Location::of(workload.span, &trace.sources),
        status: workload.status(),
        stages: workload.stages.iter().map(|stage| JsonStage::new(stage, &trace.sources)).collect(),
    });
    let json = JsonTrace { version: VERSION, workloads: workloads.collect(), other_findings: trace.other_findings };
    print(&json, out)
}
