//! The closing lines of a report: what was checked, and what was not.

use std::io::{self, Write};

use super::{Listing, printable};
use crate::engine::{Change, Outcome, PartlyChecked};
use crate::fix;
use crate::support::wording::{clip, counted};

const MOST_GAPS_SHOWN: usize = 10;

pub fn write(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    lines(listing).iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// The last one gives the totals.
pub fn lines(listing: &Listing) -> Vec<String> {
    let outcome = listing.outcome;
    let gaps = &outcome.summary.partly_checked;
    let describe = |PartlyChecked { unit, reason }: &_| format!("Partly checked: {unit}: {reason}");
    let mut lines: Vec<_> = gaps.iter().take(MOST_GAPS_SHOWN).map(describe).collect();
    if gaps.len() > MOST_GAPS_SHOWN {
        lines.push(format!(
            "Partly checked: {} more; see --format json",
            outcome.summary.partly_checked_count - MOST_GAPS_SHOWN
        ));
    }
    lines.extend(left_out(listing));
    lines.extend(fixable(outcome));
    lines.extend(set_aside(outcome));
    lines.extend(outcome.change.as_ref().map(change));
    lines.push(line(outcome));
    lines.iter_mut().for_each(clip);
    lines.iter().map(|line| printable(line).into_owned()).collect()
}

pub fn left_out(listing: &Listing) -> Option<String> {
    let count = listing.left_out();
    (count > 0).then(|| format!("Left out {}, the least severe first; see --max-findings.", counted(count, "finding")))
}

fn fixable(outcome: &Outcome) -> Option<String> {
    let fixes = outcome.diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref());
    let (safe, other): (Vec<_>, Vec<_>) =
        fixes.filter(|it| fix::applies(it, &outcome.sources)).partition(|it| it.is_safe);
    match (safe.len(), other.len()) {
        (0, 0) => None,
        (safe, 0) => Some(format!("Run with --fix to mend {}.", counted(safe, "finding"))),
        (0, other) => Some(format!("Run with --fix --unsafe-fixes to mend {}.", counted(other, "finding"))),
        (safe, other) => {
            Some(format!("Run with --fix to mend {}, and with --unsafe-fixes {other} more.", counted(safe, "finding")))
        }
    }
}

fn set_aside(outcome: &Outcome) -> Option<String> {
    let summary = &outcome.summary;
    let reasons = [
        (summary.suppressed, "suppressed"),
        (summary.baselined, "in the baseline"),
        (summary.preexisting, "older than this change"),
    ];
    let parts = reasons.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}"));
    let parts: Vec<_> = parts.collect();
    let sentences = [
        (!parts.is_empty()).then(|| format!("Findings not reported: {}.", parts.join(", "))),
        // An error may only be hiding them.
        (summary.gone_from_baseline > 0 && summary.errors == 0).then(|| {
            format!("The baseline has {} to spare; renew it with --write-baseline.", {
                counted(summary.gone_from_baseline, "finding")
            })
        }),
    ];
    sentences.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

fn change(change: &Change) -> String {
    format!(
        "Since {}: {} changed, {} to restart, {} fixed.",
        change.base,
        counted(change.objects.len(), "object"),
        counted(change.objects.iter().filter(|it| it.restarts_pods).count(), "workload"),
        counted(change.fixed.len(), "finding"),
    )
}

pub fn line(outcome: &Outcome) -> String {
    let summary = &outcome.summary;
    let mut line = match summary.objects {
        0 => "No Kubernetes object was checked".to_owned(),
        objects => format!("Checked {} in {}", counted(objects, "object"), counted(summary.files, "file")),
    };
    if summary.objects + summary.errors + summary.warnings > 0 {
        line += &format!(": {}, {}", counted(summary.errors, "error"), counted(summary.warnings, "warning"));
    }
    if summary.notes > 0 {
        line += &format!(", {}", counted(summary.notes, "note"));
        let unresolved = summary.unresolved_references;
        let remarks = [
            (unresolved > 0).then(|| counted(unresolved, "unresolved reference")),
            (!outcome.lists_notes).then(|| "list them with --advice".to_owned()),
        ];
        let remarks: Vec<_> = remarks.into_iter().flatten().collect();
        if !remarks.is_empty() {
            line += &format!(" ({})", remarks.join("; "));
        }
    }
    if summary.unchecked_objects > 0 {
        line +=
            &format!(". Left {} unchecked for lack of a CRD", counted(summary.unchecked_objects, "custom resource"));
    }
    if summary.skipped_files > 0 {
        line += &format!(". Skipped {} (`kubeseer files` says why)", counted(summary.skipped_files, "file"));
    }
    line + "."
}
