//! A comment for a pull request: findings by unit and stage, and under `--since` what else the change does.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::location::Location;
use super::{Listing, printable, prose, summary};
use crate::diagnostic::{Diagnostic, Stage};
use crate::engine::{Change, ObjectChange, Outcome};
use crate::support::wording::{counted, listed};

/// Lets a workflow find its own comment again.
const MARKER: &str = "<!-- kubeseer -->";
// Bytes. GitHub refuses a comment above 65,536 characters, and there are three lists beside the summary.
const ROOM_FOR_FINDINGS: usize = 40_000;
const ROOM_FOR_A_LIST: usize = 6_000;

pub fn write(listing: Listing, out: &mut dyn Write) -> io::Result<()> {
    let outcome = listing.outcome;
    let size = |it: &Diagnostic| heading(it).len() + stage_heading(it.stage).len() + item(it, outcome).len();
    let listing = listing.fitting(ROOM_FOR_FINDINGS, size);
    writeln!(out, "{MARKER}\n## kubeseer: {}", verdict(outcome))?;

    let mut groups: BTreeMap<String, BTreeMap<Stage, String>> = BTreeMap::new();
    for diagnostic in &listing.shown {
        *groups.entry(heading(diagnostic)).or_default().entry(diagnostic.stage).or_default() +=
            &item(diagnostic, outcome);
    }
    for (heading, stages) in groups {
        write!(out, "{heading}")?;
        stages.iter().try_for_each(|(stage, items)| write!(out, "{}{items}", stage_heading(*stage)))?;
    }
    if let Some(change) = &outcome.change {
        write_change(change, out)?;
    }
    // The last line counts everything, so it must not be the one that is cut.
    let lines = summary::lines(&listing).into_iter().rev().map(|line| plain(&line));
    write_list("Summary", lines, out)
}

fn verdict(outcome: &Outcome) -> String {
    let new = if outcome.change.is_some() { "new " } else { "" };
    match (outcome.errors(), outcome.warnings()) {
        (0, 0) => format!("no {new}errors or warnings"),
        (errors, warnings) => {
            format!("{}, {}", counted(errors, &format!("{new}error")), counted(warnings, &format!("{new}warning")))
        }
    }
}

fn heading(diagnostic: &Diagnostic) -> String {
    match diagnostic.units.as_slice() {
        [] => "\n### Files\n".into(),
        units => format!("\n### In {}\n", listed(units.iter().map(|unit| code(unit)))),
    }
}

fn stage_heading(stage: Stage) -> String {
    format!("\n**At the {stage} stage**\n\n")
}

fn item(diagnostic: &Diagnostic, outcome: &Outcome) -> String {
    let Location { file, line, .. } = Location::in_repository(diagnostic.span, outcome);
    let Diagnostic { severity, message, rule, .. } = diagnostic;
    let mut item =
        format!("- **{severity}** {}: {} (`{}`)\n", code(&format!("{file}:{line}")), plain(message), rule.id);
    for (title, text) in prose::advice(diagnostic, outcome) {
        match title {
            "unit" | "units" => {}
            "confirm" => item += &format!("  - {title}: {}\n", code(&text)),
            _ => item += &format!("  - {title}: {}\n", plain(&text)),
        }
    }
    item
}

fn write_change(change: &Change, out: &mut dyn Write) -> io::Result<()> {
    let fixed = change.fixed.iter().map(|it| format!("{}: {} (`{}`)", code(&it.file), plain(&it.message), it.rule));
    write_list("Fixed by this change", fixed, out)?;
    let name = |it: &ObjectChange| format!("{} in {}", code(&it.object.to_string()), code(&it.unit));
    let restarts: Vec<_> = change.objects.iter().filter(|it| it.restarts_pods).collect();
    write_list("Workloads that will restart", restarts.into_iter().map(name), out)?;
    write_list("Objects that change", change.objects.iter().map(|it| format!("{}: {}", it.action, name(it))), out)
}

fn write_list(title: &str, mut items: impl ExactSizeIterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    if items.len() > 0 {
        writeln!(out, "\n### {title}\n")?;
    }
    let mut used = 0;
    while let Some(item) = items.next() {
        used += item.len() + "- \n".len();
        if used > ROOM_FOR_A_LIST {
            return writeln!(out, "- and {} more", items.len() + 1);
        }
        writeln!(out, "- {item}")?;
    }
    Ok(())
}

/// Backslashes do not stop mentions, issue references or bare links, so each word that could be one becomes code.
fn plain(text: &str) -> String {
    // Even parts are prose, and odd ones what the message put between backticks.
    let parts: Vec<&str> =
        if text.matches('`').count().is_multiple_of(2) { text.split('`').collect() } else { vec![text] };
    let mut written = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        let words: Vec<_> = if index % 2 == 1 { vec![code(part)] } else { part.split(' ').map(word).collect() };
        let part = words.join(" ");
        // Two fences that touch would read as one longer fence.
        if written.ends_with('`') && part.starts_with('`') {
            written.push(' ');
        }
        written += &part;
    }
    written
}

fn word(word: &str) -> String {
    let start = word.len() - word.trim_start_matches('(').len();
    let core = word[start..].trim_end_matches([',', ';', ':', '.', ')', '?']);
    let is_number = core.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_inert = core.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '\''))
        && !core.to_ascii_lowercase().contains("gh-");
    if is_number || is_inert {
        return word.to_owned();
    }
    format!("{}{}{}", &word[..start], code(core), &word[start + core.len()..])
}

fn code(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or_default() + 1);
    let padding = if text.is_empty() || fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}
