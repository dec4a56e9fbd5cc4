//! Follows the entry points of all seeds to the units that they apply.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::candidates::Claims;
use super::lineage::{Entry, Lineage, Seed};
use super::project::Project;
use super::render::Rendered;
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::Cause;

#[derive(Default)]
pub struct Deployed {
    pub units: Vec<Rendered>,
    pub claims: Claims,
    /// The listed units that an entry point applies, and so stands for.
    pub adopted: HashSet<usize>,
    /// For each seed that no other one applies and that has entry points, by its identity, the name of its cluster.
    pub homes: HashMap<String, String>,
}

/// Seeds that no other seed applies go first, since what applies an entry point may patch it.
pub fn follow(project: &Project, seeds: &[Seed]) -> Deployed {
    let entries: Vec<Vec<Entry>> = seeds.par_iter().map(|seed| Entry::of_seed(project, seed)).collect();
    let is_inner = applied_by_others(project, seeds, &entries);
    let all = seeds.iter().zip(entries).zip(is_inner).filter(|((_, entries), _)| !entries.is_empty());
    let (inner, outer): (Vec<_>, Vec<_>) = all.partition(|(_, is_inner)| *is_inner);

    let mut deployed = Deployed::default();
    let home_of = |seed: &Seed| (seed.rendered.unit.identity.clone(), seed.cluster());
    deployed.homes.extend(outer.iter().map(|((seed, _), _)| home_of(seed)));
    let mut lineages: Vec<Lineage> =
        outer.into_par_iter().map(|((seed, entries), _)| Lineage::follow(project, seed, entries)).collect();
    lineages.iter_mut().for_each(|lineage| deployed.claims.extend(lineage.claims.drain()));
    for ((seed, entries), _) in inner {
        if !seed.candidate.is_claimed(project, |path| deployed.claims.contains(path)) {
            let mut lineage = Lineage::follow(project, seed, entries);
            deployed.claims.extend(lineage.claims.drain());
            deployed.homes.extend([home_of(seed)]);
            lineages.push(lineage);
        }
    }

    let local_sources: HashSet<String> = lineages.iter_mut().flat_map(|it| it.local_sources.drain()).collect();
    for lineage in lineages {
        deployed.adopted.extend(lineage.adopted);
        for (mut rendered, missing) in lineage.applied {
            for warning in missing.iter().filter_map(|missing| missing.warning(&local_sources)) {
                add_missing_path(&mut rendered, warning);
            }
            deployed.units.push(rendered);
        }
    }
    deployed
}

/// The gap that the path left has turned out to lie in this repository.
fn add_missing_path(rendered: &mut Rendered, warning: Diagnostic) {
    if let Some(gap) = rendered.unit.gaps.iter_mut().find(|gap| gap.cause == Cause::OtherRepository) {
        gap.cause = Cause::Fault;
        gap.regression = Some(Box::new(Diagnostic { severity: Severity::Error, ..warning.clone() }));
    }
    rendered.unit.diagnostics.push(warning);
}

fn applied_by_others(project: &Project, seeds: &[Seed], entries: &[Vec<Entry>]) -> Vec<bool> {
    let mut appliers: HashMap<&Path, HashSet<usize>> = HashMap::default();
    for (position, entries) in entries.iter().enumerate() {
        for path in entries.iter().flat_map(|entry| entry.plan.paths()) {
            appliers.entry(path).or_default().insert(position);
        }
    }
    let is_applied = |(position, seed): (usize, &Seed)| {
        let by_other = |path: &Path| appliers.get(path).is_some_and(|it| it.iter().any(|other| *other != position));
        seed.candidate.is_claimed(project, by_other)
    };
    seeds.iter().enumerate().map(is_applied).collect()
}
