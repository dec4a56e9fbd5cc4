//! What goes wrong when Flux fills in the variables of one Kustomization.

use std::collections::BTreeSet;

use ecow::EcoString;
use foldhash::HashSet;

use super::expression::Expansion;
use super::variables::Variables;
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::fleet::Filled;
use crate::source::{Sources, Span};
use crate::support::dictionary::Dictionary;
use crate::support::spelling;
use crate::support::wording::listed;

rule!(pub FLUX_VARIABLE = render / "flux-variable");

const BUILD_FAILS: &str = "the Kustomization is not Ready: post build failed";
const HOW_TO_KEEP: &str = "write `$${…}` to keep the text, or annotate the object with \
    `kustomize.toolkit.fluxcd.io/substitute: disabled`";

pub struct VariableFaults<'a> {
    sources: &'a Sources,
    variables: &'a Variables,
    names: Vec<&'a str>,
    dictionary: Dictionary,
    read: HashSet<EcoString>,
    /// Those that are not set, and have a default where they are read.
    defaulted: BTreeSet<EcoString>,
    found: Vec<Diagnostic>,
    /// The object in turn is a Secret, so no part of its text is quoted.
    pub is_in_secret: bool,
}

impl<'a> VariableFaults<'a> {
    pub fn new(sources: &'a Sources, variables: &'a Variables) -> Self {
        let names: Vec<&str> = variables.values.keys().map(EcoString::as_str).collect();
        let (read, defaulted, found, is_in_secret) = Default::default();
        Self { sources, variables, dictionary: Dictionary::new(&names), names, read, defaulted, found, is_in_secret }
    }

    /// `span` is that of the value that was expanded.
    pub fn review(&mut self, expansion: &Expansion, span: Span) {
        if let Some(start) = &expansion.malformed {
            // With no variable at all, Flux would not look at the text.
            let severity = if self.variables.is_surely_used { Severity::Error } else { Severity::Warning };
            let message = format!("Flux cannot parse the expression that starts with {}", self.quoted(start));
            let fault = Diagnostic::new(&FLUX_VARIABLE, severity, self.narrowed(span, start), message);
            self.found.push(fault.with_symptom(BUILD_FAILS).with_help(HOW_TO_KEEP));
        }
        let (mut unset, mut seen) = (Vec::new(), HashSet::default());
        for (name, has_default) in &expansion.named {
            if self.variables.values.contains_key(name) {
                self.read.insert(name.clone());
            } else if *has_default {
                self.defaulted.insert(name.clone());
            } else if seen.insert(name) && (!self.variables.is_open || self.meant_by(name).is_some()) {
                unset.push(name.as_str());
            }
        }
        if let Some(first) = unset.first().filter(|_| expansion.malformed.is_none()) {
            let help = match self.meant_by(first) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("set it under `postBuild`; if it is not meant for Flux, {HOW_TO_KEEP}"),
            };
            let names = if self.is_in_secret { "a variable".into() } else { listed(&unset) };
            let span = self.narrowed(span, &format!("${{{first}"));
            let fault = Diagnostic::new(&FLUX_VARIABLE, Severity::Warning, span, format!("nothing sets {names}"))
                .with_related(self.variables.span, "Flux takes the variables from here")
                .with_symptom("Flux puts nothing in its place; from version 1.9 of its controller, the build fails");
            self.found.push(fault.with_help(help));
        }
    }

    pub fn breaks_yaml(&mut self, filled: Option<&Filled>, span: Span) {
        let Some(Filled::Variable { name, span: value, may_be_replaced }) = filled else { return };
        let severity = if *may_be_replaced { Severity::Warning } else { Severity::Error };
        let message = format!("with {name} filled in, this value is no valid YAML");
        let fault = Diagnostic::new(&FLUX_VARIABLE, severity, span, message)
            .with_related(*value, "Flux writes this into the text, without quotes")
            .with_symptom(BUILD_FAILS)
            .with_help(
                "put quotes inside the variable's value, as in `'\"…\"'`; those around `${…}` are dropped first",
            );
        self.found.push(fault);
    }

    /// `has_read_all` says that every object of the unit was at hand.
    pub fn finish(mut self, has_read_all: bool) -> Vec<Diagnostic> {
        let defaulted: Vec<&str> = self.defaulted.iter().map(EcoString::as_str).collect();
        for (name, variable) in &self.variables.values {
            if !is_valid_name(name) {
                let message = format!("`{name}` cannot be the name of a Flux variable");
                let fault = Diagnostic::new(&FLUX_VARIABLE, Severity::Error, variable.key, message)
                    .with_symptom(format!("{BUILD_FAILS}, even if nothing reads it"))
                    .with_help("use letters, digits and `_`, and do not start with a digit");
                self.found.push(fault);
            } else if variable.is_inline && has_read_all && !self.read.contains(name) {
                let is_akin =
                    |other: &&&str| last_word(other) == last_word(name) || spelling::slips(name, other).is_some();
                let Some(meant) = defaulted.iter().take(MOST_COMPARED).find(is_akin) else { continue };
                let message = format!("nothing reads {name}, while {meant} is read and not set");
                let fault = Diagnostic::new(&FLUX_VARIABLE, Severity::Warning, variable.span, message)
                    .with_symptom(format!("{meant} gets its default, and this value has no effect"))
                    .with_help(format!("did you mean `{meant}`?"));
                self.found.push(fault);
            }
        }
        self.found
    }

    fn meant_by(&self, name: &str) -> Option<&'a str> {
        self.dictionary.closest(name, &self.names).map(|position| self.names[position])
    }

    fn quoted(&self, text: &str) -> String {
        if self.is_in_secret { "`${`".into() } else { format!("`{text}`") }
    }

    /// The first place of `wanted` in a value that may run over many lines.
    fn narrowed(&self, span: Span, wanted: &str) -> Span {
        let text = self.sources.text(span);
        let found = text.match_indices(wanted).find(|(at, _)| !text[..*at].ends_with('$'));
        found.map_or(span, |(at, _)| {
            let (start, has_brace) = (span.start as usize + at, text[at + wanted.len()..].starts_with('}'));
            Span::new(span.file, start..start + wanted.len() + usize::from(has_brace))
        })
    }
}

/// Among more variables with defaults than this, a word in common is chance.
const MOST_COMPARED: usize = 256;

fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}

fn is_valid_name(name: &str) -> bool {
    name.contains("${")
        || (!name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}
