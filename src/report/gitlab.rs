//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde_json::json;

use super::location::Location;
use super::{Listing, json, printable, prose, summary};
use crate::diagnostic::Severity;
use crate::engine;

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    let outcome = listing.outcome;
    let fingerprints = engine::distinct_fingerprints(&listing.shown, &outcome.sources);
    let issues = listing.shown.iter().zip(fingerprints).map(|(diagnostic, fingerprint)| {
        let location = Location::in_repository(diagnostic.span, outcome);
        json!({
            "type": "issue",
            "check_name": diagnostic.rule.id,
            "description": printable(&diagnostic.message),
            // Markdown, in which indented lines are plain text.
            "content": {"body": format!("    {}", prose::paragraph(diagnostic, outcome).replace('\n', "\n    "))},
            "categories": ["Bug Risk"],
            "severity": match diagnostic.severity {
                Severity::Error => "critical",
                Severity::Warning => "major",
                Severity::Note => "info",
            },
            "fingerprint": fingerprint,
            "location": {"path": location.file, "lines": {"begin": location.line, "end": location.end_line}},
        })
    });
    // The report is a bare list, so only an entry can say that it is incomplete.
    let rest = summary::left_out(listing).map(|description| {
        json!({
            "check_name": "left-out",
            "description": description,
            "severity": "info",
            "fingerprint": "left-out",
            "location": {"path": ".", "lines": {"begin": 1}},
        })
    });
    json::print(&issues.chain(rest).collect::<Vec<_>>(), out)
}
