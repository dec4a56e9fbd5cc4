//! What `--fix` would change, as a unified diff.

use std::io::{self, Write};

use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, TextDiff};

use super::printable::{is_workflow_command, printable, printable_source};
use crate::engine::Outcome;
use crate::fix::Mended;
use crate::source::SourceFile;

const CONTEXT_LINES: usize = 3;

pub fn write(mended: &Mended, out: &mut dyn Write) -> io::Result<()> {
    for (old, new) in mended.files() {
        // `patch` needs the tab to tell a name with a space from a date.
        let name = format!("{}{}", printable(&old.name), if old.name.contains(' ') { "\t" } else { "" });
        writeln!(out, "--- a/{name}\n+++ b/{name}")?;
        let [old_lines, new_lines] = [old, new].map(|file| file.text.split_inclusive('\n').collect::<Vec<_>>());
        let diff = TextDiff::configure().diff_slices(&old_lines, &new_lines);
        for hunk in diff.grouped_ops(CONTEXT_LINES) {
            writeln!(out, "{}", UnifiedHunkHeader::new(&hunk))?;
            for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let line = match change.old_index() {
                    Some(index) => shown(mended.before(), old, index),
                    None => shown(&mended.after, new, change.new_index().unwrap_or_default()),
                };
                let is_obeyed = change.tag() == ChangeTag::Equal && is_workflow_command(&line);
                let line = if is_obeyed { line.replacen(':', "\u{FFFD}", 1) } else { line };
                write!(out, "{}{line}", change.tag())?;
            }
        }
    }
    Ok(())
}

fn shown(outcome: &Outcome, file: &SourceFile, index: usize) -> String {
    let range = file.line_range(index + 1);
    let line_end = match &file.text[range.end..] {
        rest if rest.starts_with("\r\n") => "\r\n",
        "" => "\n\\ No newline at end of file\n",
        _ => "\n",
    };
    printable_source(&outcome.secrets.masked(file, range)).into_owned() + line_end
}
