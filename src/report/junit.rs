//! JUnit XML: a suite for each file with findings, and a case for each finding.

use std::io::{self, Write};

use super::location::Location;
use super::{Listing, printable, prose, summary};
use crate::diagnostic::{Diagnostic, Severity};

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="kubeseer" {}>"#, counts(&listing.shown, 1))?;
    for of_file in listing.shown.chunk_by(|left, right| left.span.file == right.span.file) {
        let file = escaped(Location::in_repository(of_file[0].span, listing.outcome).file);
        writeln!(out, r#"  <testsuite name="{file}" {}>"#, counts(of_file, 0))?;
        of_file.iter().try_for_each(|diagnostic| write_case(diagnostic, &file, listing, out))?;
        writeln!(out, "  </testsuite>")?;
    }
    // Some readers refuse a report with no case, so the summary is one that passes.
    writeln!(out, r#"  <testsuite name="kubeseer" {}>"#, counts(&[], 1))?;
    writeln!(out, r#"    <testcase name="summary" classname="kubeseer">"#)?;
    let lines: Vec<_> = summary::lines(listing).iter().map(|line| escaped(line)).collect();
    writeln!(out, "      <system-out>{}</system-out>", lines.join("&#10;"))?;
    writeln!(out, "    </testcase>\n  </testsuite>\n</testsuites>")
}

fn counts(diagnostics: &[&Diagnostic], passing: usize) -> String {
    let notes = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Note).count();
    let (tests, failures) = (diagnostics.len() + passing, diagnostics.len() - notes);
    format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{notes}""#)
}

fn write_case(diagnostic: &Diagnostic, file: &str, listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    let Location { line, column, .. } = Location::of(diagnostic.span, &listing.outcome.sources);
    let name = format!("{}/{} at {line}:{column}", diagnostic.stage, diagnostic.rule.id);
    writeln!(out, r#"    <testcase name="{name}" classname="{file}" file="{file}" line="{line}">"#)?;
    let element = if diagnostic.severity == Severity::Note { "skipped" } else { "failure" };
    let body: Vec<_> = prose::paragraph(diagnostic, listing.outcome).lines().map(escaped).collect();
    let attributes = format!(r#"type="{}" message="{}""#, diagnostic.severity, escaped(&diagnostic.message));
    writeln!(out, "      <{element} {attributes}>{}</{element}>\n    </testcase>", body.join("&#10;"))
}

fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
