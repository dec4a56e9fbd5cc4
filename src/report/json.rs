//! The JSON report. Fields may be added, never changed or removed.

use std::io::{self, Write};

use serde::Serialize;

use super::Listing;
use super::location::Location;
use super::printable::printable_json;
use crate::diagnostic::{Diagnostic, ObjectName, Severity, Stage};
use crate::engine::{Change, Outcome, Summary};
use crate::source::Sources;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct JsonReport<'a> {
    version: u32,
    diagnostics: Vec<JsonDiagnostic<'a>>,
    summary: JsonSummary<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'a Change>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonSummary<'a> {
    #[serde(flatten)]
    counts: &'a Summary,
    left_out: usize,
}

#[derive(Serialize)]
pub struct JsonDiagnostic<'a> {
    rule: &'a str,
    severity: Severity,
    stage: Stage,
    message: &'a str,
    object: Option<&'a ObjectName>,
    path: Option<&'a str>,
    location: Location<'a>,
    related: Vec<JsonRelated<'a>>,
    symptom: Option<&'a str>,
    confirm: Option<String>,
    help: Option<&'a str>,
    units: &'a [String],
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    location: Location<'a>,
    message: &'a str,
}

impl<'a> JsonDiagnostic<'a> {
    pub fn new(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Self {
        let related = diagnostic.related.iter();
        Self {
            rule: diagnostic.rule.id,
            severity: diagnostic.severity,
            stage: diagnostic.stage,
            message: &diagnostic.message,
            object: diagnostic.object.as_ref(),
            path: diagnostic.path.as_deref(),
            location: Location::of(diagnostic.span, sources),
            related: related
                .map(|it| JsonRelated { location: Location::of(it.span, sources), message: &it.message })
                .collect(),
            symptom: diagnostic.symptom.as_deref(),
            confirm: diagnostic.confirm.as_ref().map(ToString::to_string),
            help: diagnostic.help.as_deref(),
            units: &diagnostic.units,
        }
    }
}

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    let outcome = listing.outcome;
    let report = JsonReport {
        version: VERSION,
        diagnostics: listing.shown.iter().map(|it| JsonDiagnostic::new(it, &outcome.sources)).collect(),
        summary: JsonSummary { counts: &outcome.summary, left_out: listing.left_out() },
        change: outcome.change.as_ref(),
    };
    print(&report, out)
}

/// How every JSON format is written.
pub fn print(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", printable_json(&serde_json::to_string_pretty(value)?))
}

impl Outcome {
    /// The report that `--format json` prints, with no bound on the number of findings.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        write(&Listing::new(self, usize::MAX), &mut bytes).expect("writing to memory cannot fail");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
