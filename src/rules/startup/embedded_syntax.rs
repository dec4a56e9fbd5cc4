use serde::de::IgnoredAny;

use crate::model::Place;
use crate::rules::prelude::*;
use crate::source::{Sources, Span, lines_with_offsets};
use crate::yaml::{self, Dialect, ErrorKind};

check!(startup / "embedded-syntax", object: check);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Yaml,
    Json,
    /// Many programs take comments and trailing commas in a `.json` file.
    LenientJson,
}

/// Group, kind and path of the fields that hold a document.
const FIELDS: [(&str, &str, &str, Language); 9] = [
    ("grafana.integreatly.org", "GrafanaDashboard", "spec json", Language::Json),
    ("k8s.cni.cncf.io", "NetworkAttachmentDefinition", "spec config", Language::Json),
    ("opentelemetry.io", "OpenTelemetryCollector", "spec config", Language::Yaml),
    ("helm.cattle.io", "HelmChart", "spec valuesContent", Language::Yaml),
    ("helm.cattle.io", "HelmChartConfig", "spec valuesContent", Language::Yaml),
    ("networking.k8s.io", "Ingress", "metadata annotations alb.ingress.kubernetes.io/listen-ports", Language::Json),
    ("networking.k8s.io", "Ingress", "metadata annotations alb.ingress.kubernetes.io/auth-idp-oidc", Language::Json),
    ("", "Service", "metadata annotations cloud.google.com/backend-config", Language::Json),
    ("", "Service", "metadata annotations cloud.google.com/neg", Language::Json),
];

/// Something fills these in before the text is parsed.
const TEMPLATE_MARKS: [&str; 7] = ["{{", "{%", "${", "$(", "<%", "%{", "ENC["];

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let files = match (object.group.as_str(), object.kind.as_str()) {
        ("", "ConfigMap") => Some(object.place().key("data")),
        ("", "Secret") => Some(object.place().key("stringData")),
        _ => None,
    };
    for (name, place) in files.into_iter().flat_map(Place::entries) {
        match name.rsplit_once('.') {
            Some((_, "yaml" | "yml")) => check_text(place, name, Language::Yaml, unit, report),
            Some((_, "json")) => check_text(place, name, Language::LenientJson, unit, report),
            _ => None,
        };
    }
    for (_, _, path, language) in FIELDS.iter().filter(|(group, kind, ..)| object.is(group, kind)) {
        let has_annotations = || object.node.get_path(&["metadata", "annotations"]).is_some();
        if path.starts_with("spec") || has_annotations() {
            for place in object.place().along(path) {
                check_text(place, path.rsplit(' ').next().unwrap_or(path), *language, unit, report);
            }
        }
    }
}

fn check_text(place: Place, name: &str, language: Language, unit: &Index, report: &mut Report) -> Option<()> {
    let text = place.node()?.as_str().filter(|text| !text.trim().is_empty())?;
    let (line, cause) = if language == Language::Yaml { yaml_fault(text)? } else { json_fault(text, language)? };
    // A dashboard is full of such marks, so in JSON only the line of the fault counts.
    let suspect = if language == Language::Yaml { text } else { text.lines().nth(line)? };
    if TEMPLATE_MARKS.iter().any(|mark| suspect.contains(mark)) {
        return None;
    }
    let format = if language == Language::Yaml { "YAML" } else { "JSON" };
    // The parser's words may quote the text.
    let cause = if place.object.kind == "Secret" { String::new() } else { format!(": {cause}") };
    let finding = report.warning(place, format!("`{name}` of {} is not valid {format}{cause}", place.object));
    match written_line(place.value_span(), text, line, unit.world.sources) {
        Some(span) => finding.span(span).label("the parser stops here"),
        None => finding.span(place.key_span()).label(format!("at line {} of its text", line + 1)),
    };
    finding
        .symptom("the apply succeeds, and the program that reads the text refuses it or goes on without it")
        .help(format!("mend the {format}; if the text is a template, give its name another ending"));
    Some(())
}

/// The line, counted from 0, and the cause.
fn yaml_fault(text: &str) -> Option<(usize, String)> {
    let sources = Sources::default();
    let file = sources.add_text("", text);
    let error = yaml::parse_on_this_thread(file, 0..text.len(), Dialect::Kustomize).error?;
    let line = file.line_of(error.span.start as usize) - 1;
    // Only kubectl and Kustomize split documents by line.
    let is_of_splitting = text.lines().any(|line| line.starts_with("--- ") || line.starts_with('%'));
    (error.kind == ErrorKind::Syntax && !error.is_valid_yaml && !is_of_splitting).then_some((line, error.message))
}

fn json_fault(text: &str, language: Language) -> Option<(usize, String)> {
    let text = text.trim_start_matches('\u{FEFF}');
    // One value after another is a format of its own.
    let error = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().find_map(Result::err)?;
    let line = error.line().saturating_sub(1).min(text.lines().count().saturating_sub(1));
    let before: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let (read, rest) = text.split_at_checked((before + error.column().saturating_sub(1)).min(text.len()))?;
    let is_trailing_comma = rest.starts_with([']', '}']) && read.trim_end().ends_with(',');
    // A bare word is the key of JSON5, or a variable that a script replaces.
    let may_be_taken = is_trailing_comma || rest.starts_with(['/', '#', '$', '\'', '_']) || !text.contains('"');
    let message = error.to_string();
    let cause = message.split(" at line ").next()?;
    (language == Language::Json || !may_be_taken).then(|| (line, cause.into()))
}

/// Where a line of `text` stands in the file, if it was written as a block or is a whole file.
fn written_line(value: Span, text: &str, line: usize, sources: &Sources) -> Option<Span> {
    let file = sources.file(value.file);
    let written = file.text.get(value.start as usize..)?;
    let header = usize::from(written.starts_with('|'));
    let (start, found) = lines_with_offsets(written, value.start as usize).nth(line + header)?;
    let wanted = text.lines().nth(line)?.trim();
    let end = start + found.len();
    (!wanted.is_empty() && found.trim_start() == wanted).then(|| file.span(end - wanted.len()..end))
}
