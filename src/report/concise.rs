//! One line per finding, for editors and `grep`.

use std::io::{self, Write};

use super::location::Location;
use super::printable::is_workflow_command;
use super::{Listing, printable, summary};
use crate::diagnostic::Diagnostic;

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    for Diagnostic { span, severity, stage, rule, message, .. } in &listing.shown {
        let location = Location::of(*span, &listing.outcome.sources);
        let line = format!("{location}: {severity}: {} [{stage}/{}]", printable(message), rule.id);
        writeln!(out, "{}{line}", if is_workflow_command(&line) { "./" } else { "" })?;
    }
    summary::write(listing, out)
}
