//! Publishes the findings of each file, and takes back those that are gone.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::buffers::Buffers;
use super::columns::ColumnUnit;
use super::places::{Places, uri_for};
use super::transport;
use super::workspace::{Checked, Workspace};
use crate::change::NOTHING_TO_CHECK;
use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{Location, printable, summary_lines};
use crate::source::Sources;

const SOURCE: &str = "kubeseer";

type ByUri = BTreeMap<String, Vec<Value>>;

/// What the editor was last told.
#[derive(Default)]
pub struct Published {
    findings: ByUri,
    /// Of the open files.
    versions: BTreeMap<String, Option<i64>>,
    errors: BTreeSet<String>,
    summaries: BTreeSet<String>,
}

impl Published {
    pub fn update(&mut self, workspace: &Workspace, unit: ColumnUnit) {
        let mut now = Self::default();
        for checked in &workspace.checked {
            now.add(checked, &workspace.buffers, unit);
        }
        now.versions = workspace.buffers.open.values().map(|buffer| (buffer.uri.clone(), buffer.version)).collect();
        // An editor moves the marks of a buffer as it is edited, so each new version is told again, and last.
        let is_edited = |uri: &String| now.versions.get(uri).is_some_and(|new| self.versions.get(uri) != Some(new));
        let uris: BTreeSet<_> = self.findings.keys().chain(now.findings.keys()).chain(now.versions.keys()).collect();
        let (edited, mut others): (Vec<_>, Vec<_>) = uris.into_iter().partition(|uri| is_edited(uri));
        others.retain(|uri| self.findings.get(*uri) != now.findings.get(*uri));
        for uri in others.into_iter().chain(edited) {
            let mut params = json!({"uri": uri, "diagnostics": now.findings.get(uri).map_or(&[][..], Vec::as_slice)});
            if let Some(Some(version)) = now.versions.get(uri) {
                params["version"] = json!(version);
            }
            transport::notify("textDocument/publishDiagnostics", params);
        }
        now.errors.difference(&self.errors).for_each(|error| transport::show_error(error));
        now.summaries.difference(&self.summaries).for_each(|summary| transport::log(summary));
        *self = now;
    }

    fn add(&mut self, checked: &Checked, buffers: &Buffers, unit: ColumnUnit) {
        let analysis = match &checked.analysis {
            Ok(analysis) => analysis,
            Err(error) => return self.add_error(printable(&error.to_string()).into_owned(), checked, buffers),
        };
        let (mut places, mut own) = (Places::new(analysis.sources(), &checked.target, buffers, unit), ByUri::new());
        for diagnostic in &analysis.outcome.diagnostics {
            let finding = finding_of(diagnostic, analysis.sources(), &mut places);
            own.entry(places.file(analysis.sources().written_at(diagnostic.span).file).0.clone())
                .or_default()
                .push(finding);
        }
        // Folders come in order, so of nested ones the inner has the last word on a file.
        self.findings.extend(own);
        self.summaries.insert(summary_lines(&analysis.outcome).join("\n"));
    }

    /// A mistake in the configuration starts with its place, and is shown there.
    fn add_error(&mut self, error: String, checked: &Checked, buffers: &Buffers) {
        let placed = || {
            let (place, message) = error.split_once(": ")?;
            let [_, line, name] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else { return None };
            let line = line.parse::<usize>().ok()?.checked_sub(1)?;
            let range = json!({"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}});
            let message = format!("{message}\nNothing is checked until this is mended.");
            let finding = json!({"range": range, "severity": 1, "source": SOURCE, "message": message});
            Some((checked.target.real_folder.join(name), finding))
        };
        let placed = placed();
        if error.starts_with(NOTHING_TO_CHECK) {
            self.summaries.insert(error);
        } else if placed.as_ref().is_none_or(|(path, _)| !buffers.open.contains_key(path)) {
            self.errors.insert(error);
        }
        self.findings.extend(placed.map(|(path, finding)| (uri_for(&path, &checked.target, buffers), vec![finding])));
    }
}

pub fn finding_of(diagnostic: &Diagnostic, sources: &Sources, places: &mut Places) -> Value {
    let span = sources.written_at(diagnostic.span);
    let mut related = Vec::new();
    for other in &diagnostic.related {
        let (written, message) = (sources.written_at(other.span), printable(&other.message));
        // The editor cannot open a file of an archive.
        related.push(match sources.file(written.file).path {
            Some(_) => json!({"location": places.location(written), "message": message}),
            None => {
                let message = format!("{}: {message}", Location::of(written, sources));
                json!({"location": places.location(span), "message": message})
            }
        });
    }
    let mut message = printable(&diagnostic.message).into_owned();
    for (heading, text) in [("symptom", &diagnostic.symptom), ("help", &diagnostic.help)] {
        message.extend(text.iter().map(|text| format!("\n{heading}: {}", printable(text))));
    }
    let severity = match diagnostic.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        Severity::Note => 3,
    };
    json!({
        "range": places.range(span),
        "severity": severity,
        "source": SOURCE,
        "code": diagnostic.rule.id,
        "message": message,
        "relatedInformation": related,
    })
}
