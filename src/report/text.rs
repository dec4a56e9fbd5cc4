//! The default report: the source with labelled spans, then the symptom, its proof and the cure.

use std::fmt;
use std::io::{self, Write};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

use super::excerpt::Excerpts;
use super::{Listing, Style, printable, prose, summary};
use crate::diagnostic::{Diagnostic, Severity};
use crate::engine::Outcome;

/// With colours and the summary, the report stays below 1 MiB.
const ROOM_FOR_FINDINGS: usize = 640 << 10;

pub fn write(listing: &Listing, style: Style, out: &mut dyn Write) -> io::Result<()> {
    listing.shown.iter().try_for_each(|diagnostic| write_finding(diagnostic, listing.outcome, style, out))?;
    summary::write(listing, out)
}

pub fn within_size_limit(listing: Listing) -> Listing {
    let outcome = listing.outcome;
    listing.fitting(ROOM_FOR_FINDINGS, |diagnostic| {
        let mut drawn = Vec::new();
        write_finding(diagnostic, outcome, Style::default(), &mut drawn).map_or(0, |()| drawn.len())
    })
}

pub fn write_finding(diagnostic: &Diagnostic, outcome: &Outcome, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let theme = if style.has_colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
    let shown = Shown { diagnostic, excerpts: Excerpts::new(diagnostic, &outcome.sources, &outcome.secrets) };
    let mut drawn = String::new();
    handler.render_report(&mut drawn, &shown).map_err(io::Error::other)?;
    out.write_all(drawn.as_bytes())?;
    let (cyan, reset) = if style.has_colour { ("\x1b[36m", "\x1b[0m") } else { ("", "") };
    for (title, text) in prose::advice(diagnostic, outcome) {
        writeln!(out, "  {cyan}{title:>7}:{reset} {}", printable(&text))?;
    }
    writeln!(out)
}

struct Shown<'a> {
    diagnostic: &'a Diagnostic,
    excerpts: Excerpts,
}

impl fmt::Debug for Shown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(formatter)
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.diagnostic.message))
    }
}

impl std::error::Error for Shown<'_> {}

impl miette::Diagnostic for Shown<'_> {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let Diagnostic { severity, rule, stage, .. } = self.diagnostic;
        Some(Box::new(format!("{severity}[{}] at the {stage} stage", rule.id)))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Note => miette::Severity::Advice,
        })
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpts)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts.labels.iter().cloned()))
    }
}
