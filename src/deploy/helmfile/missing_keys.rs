//! Keys that a template asks for and an environment lacks. The command line may still give them, so none is an error.

use foldhash::HashMap;

use super::run::{HELMFILE_STOPS, Report};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::render::{Cause, Gap};
use crate::source::{Sources, Span};

rule!(pub HELMFILE_VALUE = render / "helmfile-value");

pub struct Miss {
    /// In a file of the user's.
    pub action: Span,
    pub key: String,
    /// A key of the same map that is one slip away.
    pub meant: Option<String>,
}

/// `misses` has those of each environment, in the order of `reports`.
pub fn report<'a>(reports: impl Iterator<Item = (&'a str, &'a mut Report)>, misses: &[Vec<Miss>], sources: &Sources) {
    let mut lacking: HashMap<(Span, &str), Vec<usize>> = HashMap::default();
    for (position, own) in misses.iter().enumerate() {
        for miss in own {
            let environments = lacking.entry((miss.action, &miss.key)).or_default();
            environments.extend((environments.last() != Some(&position)).then_some(position));
        }
    }
    for ((environment, report), own) in reports.zip(misses) {
        let mut findings: Vec<Diagnostic> = Vec::new();
        for Miss { action, key, meant } in own {
            let is_set_elsewhere = lacking[&(*action, key.as_str())].len() < misses.len();
            let counts_on_default = sources.text(*action).split([' ', '|', '(']).any(|word| word == "default");
            let help = match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if counts_on_default => "`default` comes too late; write `get \"KEY\" DEFAULT .Values`".into(),
                None => "set it in the environment's `values`, unless `--state-values-set` gives it".into(),
            };
            let is_slip = is_set_elsewhere || counts_on_default || meant.is_some();
            let severity = if is_slip { Severity::Warning } else { Severity::Note };
            let message = format!("nothing sets `{key}` in the environment {environment}");
            let finding = Diagnostic::new(&HELMFILE_VALUE, severity, *action, message);
            findings.push(finding.with_symptom(HELMFILE_STOPS).with_help(help));
        }
        if let Some(first) = findings.first() {
            report.gaps.push(Gap::new(Cause::Plugin, first.message.clone()));
        }
        report.diagnostics.append(&mut findings);
    }
}
