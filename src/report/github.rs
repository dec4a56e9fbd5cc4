//! Workflow commands, which GitHub Actions turns into annotations.

use std::io::{self, Write};

use super::location::Location;
use super::{Listing, printable, prose, summary};
use crate::diagnostic::Severity;

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    for diagnostic in &listing.shown {
        let command = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let Location { file, line, column, end_line, end_column } =
            Location::in_repository(diagnostic.span, listing.outcome);
        write!(out, "::{command} file={},line={line},endLine={end_line}", property(&printable(file)))?;
        // GitHub takes columns only within one line.
        if line == end_line {
            write!(out, ",col={column},endColumn={end_column}")?;
        }
        let text = data(&prose::paragraph(diagnostic, listing.outcome));
        writeln!(out, ",title={} at the {} stage::{text}", diagnostic.rule.id, diagnostic.stage)?;
    }
    summary::write(listing, out)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
