//! Joins what several units found at one place, and orders the result by file and line.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, ShellCommand, Stage};
use crate::discover::UnitKind;
use crate::index::World;
use crate::model::{Object, Workload};
use crate::rules::Finding;
use crate::source::Sources;

pub fn merge(mut diagnostics: Vec<Diagnostic>, findings: Vec<Vec<Finding>>, world: &World) -> Vec<Diagnostic> {
    let mut positions: HashMap<_, usize> = HashMap::default();
    for (applied, of_unit) in world.units.iter().zip(findings) {
        let mut repeats: HashMap<_, usize> = HashMap::default();
        for finding in of_unit {
            let mut diagnostic = with_defaults(finding, world);
            diagnostic.units = vec![applied.unit.name.clone()];
            // Overlays rename objects, so the message is no part of the key. Within a unit, each finding stays.
            let place = (diagnostic.rule.id, diagnostic.span);
            let repeat = *repeats.entry(place).and_modify(|count| *count += 1).or_default();
            match positions.entry((place, repeat)) {
                Entry::Vacant(slot) => {
                    slot.insert(diagnostics.len());
                    diagnostics.push(diagnostic);
                }
                Entry::Occupied(slot) => absorb(&mut diagnostics[*slot.get()], diagnostic),
            }
        }
    }
    sort(&mut diagnostics, world.sources);
    diagnostics
}

pub fn sort(diagnostics: &mut [Diagnostic], sources: &Sources) {
    let order = |it: &Diagnostic| (&sources.file(it.span.file).name, it.span.start, it.stage, it.rule.id);
    diagnostics.sort_by(|left, right| order(left).cmp(&order(right)));
}

/// Only the units in which it is most severe are listed, so that the promise holds for each.
fn absorb(kept: &mut Diagnostic, other: Diagnostic) {
    if other.severity > kept.severity {
        *kept = other;
    } else if other.severity == kept.severity {
        kept.units.extend(other.units);
    }
}

/// The symptom and the command that are the same for most rules of a stage.
pub fn with_defaults(finding: Finding, world: &World) -> Diagnostic {
    let object = world.object(finding.subject());
    let mut diagnostic = finding.diagnostic;
    if let Some(unit) = world.unit_of(object) {
        unit.explain_origin(&mut diagnostic, world.sources);
    }
    match diagnostic.stage {
        Stage::Render => {}
        Stage::Admission => {
            diagnostic.symptom.get_or_insert_with(|| "the API server refuses it, and `kubectl apply` fails".into());
            diagnostic.confirm.get_or_insert_with(|| dry_run_command(object, world));
        }
        stage => {
            let of_pods = matches!(stage, Stage::Scheduling | Stage::Startup | Stage::Probes);
            diagnostic.confirm.get_or_insert_with(|| match Workload::of(object) {
                Some(workload) if of_pods => workload.describe_pods_command(),
                _ => object.describe_command(),
            });
        }
    }
    diagnostic
}

pub fn dry_run_command(object: &Object, world: &World) -> ShellCommand {
    let dry_run = ShellCommand::new("kubectl apply --dry-run=server");
    match world.unit_of(object).map(|unit| (unit.kind, &unit.folder)) {
        Some((UnitKind::Kustomization, folder)) => dry_run.then("-k").path(folder),
        Some((UnitKind::Chart, folder)) => {
            ShellCommand::new("helm template").path(folder).then("| kubectl apply --dry-run=server -f -")
        }
        Some((UnitKind::Flux, _)) => ShellCommand::new("flux get kustomizations --all-namespaces"),
        Some((UnitKind::Argo, _)) => ShellCommand::new("argocd app list"),
        Some((UnitKind::Folder | UnitKind::Listed, _)) => {
            dry_run.then("-f").path(&world.sources.file(object.node.span().file).name)
        }
        _ => dry_run.then("-f -"),
    }
}
