//! Fills parameters into a part of an ApplicationSet, in either of its two languages.

use foldhash::HashSet;

use super::parameters::Parameters;
use crate::deploy::fields::{is_on, items};
use crate::deploy::go_templates::{GoTemplates, Stop};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::source::{Sources, Span};
use crate::support::{limits, spelling};
use crate::yaml::Node;

rule!(pub APPLICATION_SET = render / "argo-application-set");

pub struct Templates<'a> {
    pub sources: &'a Sources,
    /// `None` for the plain language, which only knows `{{name}}`.
    go: Option<GoTemplates<'a>>,
    refuses_missing_keys: bool,
    pub is_past_limit: bool,
    pub diagnostics: Vec<Diagnostic>,
    reported: HashSet<Span>,
}

impl<'a> Templates<'a> {
    pub fn of(set: &Node, sources: &'a Sources) -> Self {
        let options = items(set, &["spec", "goTemplateOptions"]);
        Self {
            sources,
            go: is_on(set, &["spec", "goTemplate"]).then(|| GoTemplates::new(sources)),
            refuses_missing_keys: options.iter().any(|option| option.text() == Some("missingkey=error")),
            is_past_limit: false,
            diagnostics: Vec::new(),
            reported: HashSet::default(),
        }
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    /// One for each place, however many Applications are made from it.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert(diagnostic.span) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn fault(&mut self, severity: Severity, span: Span, message: String, help: impl Into<String>) {
        let symptom = "the ApplicationSet shows ErrorOccurred, and its Applications are not made or updated";
        self.report(Diagnostic::new(&APPLICATION_SET, severity, span, message).with_symptom(symptom).with_help(help));
    }

    /// `None` when some text of it fails, or cannot be worked out.
    pub fn fill(&mut self, node: &Node, parameters: &Parameters) -> Option<Node> {
        if let Some(text) = node.text().filter(|text| text.contains("{{")) {
            return Some(Node::string(self.text(text, node.span(), parameters)?, node.span()));
        }
        // Every part is tried, so that each fault is reported.
        let mut has_failed = false;
        let mut copy = node.clone();
        let mut fill = |part: &mut Node| match self.fill(part, parameters) {
            Some(filled) => *part = filled,
            None => has_failed = true,
        };
        copy.items_mut().iter_mut().for_each(&mut fill);
        copy.entries_mut().iter_mut().flat_map(|entry| [&mut entry.key, &mut entry.value]).for_each(fill);
        (!has_failed).then_some(copy)
    }

    fn text(&mut self, text: &str, span: Span, parameters: &Parameters) -> Option<String> {
        let outcome = match &mut self.go {
            None => replace_tags(text, parameters),
            Some(_) if parameters.is_open && text.contains("metadata") => return Some(text.to_owned()),
            Some(go) => go.render(text, &parameters.values),
        };
        match outcome {
            Ok(filled) if self.is_go() => return self.has_its_keys(text, span, parameters).then_some(filled),
            Ok(filled) => return Some(filled),
            Err(Stop::PastLimit) => self.is_past_limit = true,
            Err(Stop::Unknown) => {}
            Err(Stop::Fails(_)) if parameters.is_open => {}
            Err(Stop::Fails(reason)) => {
                let help = "give the parameter in every generator, or allow for its absence";
                self.fault(Severity::Warning, span, format!("this template fails: {reason}"), help);
            }
            Err(Stop::Malformed(reason)) => {
                let help = "under `goTemplate`, a parameter is `{{.name}}`, and a folder's path is `{{.path.path}}`";
                self.fault(Severity::Error, span, format!("this is no valid Go template: {reason}"), help);
            }
        }
        None
    }

    /// Judges only the actions that are sure to run, and that start with a parameter.
    fn has_its_keys(&mut self, text: &str, span: Span, parameters: &Parameters) -> bool {
        for action in tags(text).map(|tag| tag.trim_matches(['-', ' '])) {
            let first = action.split([' ', '|']).next().unwrap_or_default();
            if matches!(first, "if" | "with" | "range" | "define" | "block") {
                break;
            }
            let Some(chain) = first.strip_prefix('.').filter(|_| self.refuses_missing_keys || first == action) else {
                continue;
            };
            let mut holder = &parameters.values;
            for key in chain.split('.').filter(|key| !key.is_empty()) {
                let Some(entry) = holder.entry(key) else {
                    let severity = if self.refuses_missing_keys { Severity::Error } else { Severity::Note };
                    let message = format!("a generator gives no parameter `{first}`");
                    self.fault(severity, span, message, advice(key, holder));
                    return false;
                };
                holder = &entry.value;
            }
        }
        true
    }

    /// The plain language leaves a tag that it does not know. That may be meant in a chart's values, but not here.
    pub fn review_tags(&mut self, template: &Node, parameters: &Parameters) {
        let Some(spec) = template.get("spec").filter(|_| !self.is_go()) else { return };
        let sources = spec.get("source").into_iter().chain(items(spec, &["sources"]));
        let holders = sources.chain(spec.get("destination")).chain(template.get("metadata")).chain([spec]);
        for value in holders.flat_map(Node::entries).map(|entry| &entry.value) {
            let is_lacking = |tag: &&str| parameters.values.get(tag).is_none();
            let mut lacking = tags(value.text().unwrap_or_default()).map(str::trim).filter(is_lacking);
            let Some(tag) = lacking.find(|tag| !parameters.is_open || tag.starts_with('.')) else { continue };
            let help = match tag.starts_with('.') {
                true => "set `goTemplate: true`, or leave out the first dot".into(),
                false => advice(tag, &parameters.values),
            };
            let message = format!("a generator gives no parameter `{tag}`");
            let warning = Diagnostic::new(&APPLICATION_SET, Severity::Warning, value.span(), message);
            self.report(
                warning.with_symptom("the Application gets the text as written, braces and all").with_help(help),
            );
        }
    }
}

fn advice(wanted: &str, given: &Node) -> String {
    match spelling::closest(wanted, given.entries().iter().map(|entry| entry.name())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "give it in every generator and element".into(),
    }
}

/// What stands between each `{{` and `}}`.
fn tags(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0))
}

fn replace_tags(mut rest: &str, parameters: &Parameters) -> Result<String, Stop> {
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        match parameters.values.get(tag.trim()).and_then(Node::text) {
            Some(_) if out.len() >= limits::SUBSTITUTED_BYTES => return Err(Stop::PastLimit),
            Some(value) => out.extend([before, value]),
            None => out.extend([before, "{{", tag, "}}"]),
        }
        rest = after;
    }
    Ok(out + rest)
}
