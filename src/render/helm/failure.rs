//! What it means when `helm template` fails.

use std::path::{Path, PathBuf};

use super::workspace::values_name;
use super::{CHART_FILE, Helm, Release, VALUES_FILE, Values, path_in};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::source::{EntryKind, Span};

rule!(HELM_TEMPLATE = render / "helm-template");

const LONGEST_COMPLAINT: usize = 400;

pub enum Failure {
    /// The chart may be fine, but its objects are not at hand. Says why.
    NotRendered(String),
    /// An error, or a warning for a fault that no values can mend in a chart that was given none.
    Refused(Box<Diagnostic>),
}

impl Failure {
    pub(super) fn from_complaint(helm: &Helm, release: &Release, stderr: &str) -> Self {
        let mut complaint = essence(stderr);
        if let Some((_, names)) = complaint.split_once("missing in charts/ directory: ") {
            return Self::NotRendered(format!("the chart needs {names}; run `helm dependency build` in its folder"));
        }
        let own_file = own_file_at_fault(helm, &release.chart, &complaint);
        let fails_with_any_values = own_file.is_some() || complaint.starts_with("parse error at ");
        let mut culprit = own_file.or_else(|| template_at_fault(&release.chart, &complaint));
        for (position, values) in release.values.iter().enumerate().filter(|(at, _)| stderr.contains(&values_name(*at)))
        {
            let (path, name) = match values {
                Values::File(path) => (path.clone(), helm.tree.name_of(path)),
                Values::Text(_) => (release.chart.join(CHART_FILE), "the inline values".into()),
            };
            complaint = complaint.replace(&values_name(position), &name);
            culprit = Some((path, number_after(&complaint, "line ").filter(|_| matches!(values, Values::File(_)))));
        }
        if complaint.contains("failed parsing --set") {
            culprit = Some((release.chart.join(CHART_FILE), None));
        }
        let asks_the_cluster = |path: &Path| {
            helm.tree.filesystem.kind(path).is_ok_and(|kind| kind == EntryKind::File)
                && helm.tree.load(path).is_ok_and(|file| file.text.contains(".Capabilities.APIVersions"))
        };
        match culprit {
            Some((path, Some(_))) if !fails_with_any_values && asks_the_cluster(&path) => {
                Self::NotRendered(format!("a template that asks which APIs the cluster has fails: {complaint}"))
            }
            Some((path, line)) if release.has_final_values || fails_with_any_values => {
                let span = span_of(helm, release, &path, line);
                let severity = if release.has_final_values { Severity::Error } else { Severity::Warning };
                let help = if fails_with_any_values {
                    "mend the file: no values can make up for it"
                } else {
                    "mend the template, or give it the value that it needs"
                };
                let diagnostic = Diagnostic::new(&HELM_TEMPLATE, severity, span, format!("Helm fails: {complaint}"));
                let diagnostic = diagnostic.with_symptom("the install or upgrade stops before any request is sent");
                Self::Refused(Box::new(diagnostic.with_help(help)))
            }
            Some(_) => {
                Self::NotRendered(format!("the chart fails with its default values, so pass --values: {complaint}"))
            }
            None => Self::NotRendered(format!("`helm template` fails: {complaint}")),
        }
    }
}

/// The error on one line, without the warnings before it and the advice after it.
fn essence(stderr: &str) -> String {
    let error = stderr.split_once("Error: ").map_or(stderr, |(_, error)| error);
    let words: Vec<_> = error.split("Use --debug").next().unwrap_or(error).split_whitespace().collect();
    words.join(" ").chars().take(LONGEST_COMPLAINT).collect()
}

/// The chart's `values.yaml` or `Chart.yaml`, if Helm cannot parse it and no build step seems to fill it in first.
fn own_file_at_fault(helm: &Helm, chart: &Path, complaint: &str) -> Option<(PathBuf, Option<usize>)> {
    let name = [VALUES_FILE, CHART_FILE].into_iter().find(|it| complaint.contains(&format!("cannot load {it}")))?;
    if !complaint.starts_with("cannot load ") {
        // It is a subchart's, which may be packed.
        return Some((chart.join(CHART_FILE), None));
    }
    let text = &helm.tree.load(&chart.join(name)).ok()?.text;
    let is_filled_in = name == CHART_FILE && (text.contains("{{") || text.contains("${"));
    (!is_filled_in).then(|| (chart.join(name), number_after(complaint, "line ")))
}

/// The innermost template that the complaint names, as in `shop/templates/web.yaml:12:20`.
fn template_at_fault(chart: &Path, complaint: &str) -> Option<(PathBuf, Option<usize>)> {
    let places = complaint.split([' ', '(', ')', '"']).filter(|word| word.contains("/templates/"));
    let mut parts =
        places.clone().rfind(|place| number_after(place, ":").is_some()).or(places.clone().next())?.split(':');
    Some((path_in(chart, parts.next()?), parts.next().and_then(|line| line.parse().ok())))
}

fn number_after(text: &str, mark: &str) -> Option<usize> {
    text.split_once(mark)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A template inside a packed subchart has no file, so the chart's own stands for it.
fn span_of(helm: &Helm, release: &Release, path: &Path, line: Option<usize>) -> Span {
    let tree = helm.tree;
    let is_file = tree.filesystem.kind(path).is_ok_and(|kind| kind == EntryKind::File);
    match tree.load(&if is_file { path.to_owned() } else { release.chart.join(CHART_FILE) }) {
        Ok(file) => {
            let line = file.line_range(line.filter(|_| is_file).unwrap_or(1));
            file.span(line.end - file.text[line.clone()].trim_start().len()..line.end)
        }
        Err(unreadable) => unreadable.span,
    }
}
