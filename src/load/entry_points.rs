//! Follows the entry points of all seeds to the units that they apply.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::candidates::Claims;
use super::entry::{Entry, Seed};
use super::lineage::Lineage;
use super::project::Project;
use super::render::Rendered;
use crate::deploy::{self, Installations, Locator};
use crate::diagnostic::Severity;
use crate::fleet::UnitKind;
use crate::source::{FileId, Span};
use crate::yaml::Node;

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
    let mut deployed = Deployed::default();
    let bootstraps = deploy::bootstraps(&Locator { project }).into_par_iter();
    let roots = bootstraps.filter_map(|bootstrap| Entry::of_bootstrap(project, bootstrap));
    let mut lineages: Vec<Lineage> = roots.map(|entry| Lineage::from_bootstrap(project, entry)).collect();
    lineages.iter_mut().for_each(|lineage| deployed.claims.extend(lineage.claims.drain()));

    let entries_of = |seed: &Seed| match seed.candidate.is_claimed(project, |path| deployed.claims.contains(path)) {
        true => Vec::new(),
        false => Entry::of_seed(project, seed),
    };
    let entries: Vec<Vec<Entry>> = seeds.par_iter().map(entries_of).collect();
    let is_inner = applied_by_others(project, seeds, &entries);
    let all = seeds.iter().zip(entries).zip(is_inner).filter(|((_, entries), _)| !entries.is_empty());
    let (inner, outer): (Vec<_>, Vec<_>) = all.partition(|(_, is_inner)| *is_inner);

    let home_of = |seed: &Seed| (seed.rendered.unit.identity.clone(), seed.cluster());
    deployed.homes.extend(outer.iter().map(|((seed, _), _)| home_of(seed)));
    lineages.par_extend(outer.into_par_iter().map(|((seed, entries), _)| Lineage::follow(project, seed, entries)));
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
    let has_bootstrap = lineages.iter().any(|lineage| lineage.is_bootstrapped);
    for lineage in lineages {
        deployed.adopted.extend(lineage.adopted);
        for (mut rendered, missing) in lineage.applied {
            rendered.add_missing_paths(&missing, &local_sources);
            let is_of_flux = matches!(rendered.unit.kind, UnitKind::Flux | UnitKind::Release);
            if has_bootstrap && !lineage.is_bootstrapped && is_of_flux {
                deploy::allow_for_patches(&mut rendered.unit);
            }
            deployed.units.push(rendered);
        }
    }
    drop_twins(&mut deployed.units);
    deployed
}

/// An ApplicationSet often makes the same unit for many clusters that are not at hand.
fn drop_twins(units: &mut Vec<Rendered>) {
    let mut seen = HashSet::default();
    units.retain(|Rendered { unit, membership, .. }| {
        let may_have_twin = membership.is_none() && unit.kind != UnitKind::Release;
        let Some(entry_point) = unit.deployer.entry_point.as_ref().filter(|_| may_have_twin) else {
            return true;
        };
        let sources = ["source", "sources"].map(|key| entry_point.get_path(&["spec", key]).map(Node::to_json));
        seen.insert((entry_point.span(), format!("{sources:?}"), unit.namespace.clone(), unit.diagnostics.len()))
    });
}

/// A file that a deployer leaves out of its folder is usually not applied at all, so it proves no failure.
pub fn soften_passed_over(project: &Project, units: &mut [Rendered]) {
    let paths = units.iter().flat_map(|rendered| &rendered.unit.deployer.passed_over);
    let files: HashMap<PathBuf, FileId> = paths
        .filter(|path| !project.bounds.named.names(path))
        .filter_map(|path| Some((path.clone(), project.tree.load(path).ok()?.id)))
        .collect();
    let is_found = |rendered: &&mut Rendered| matches!(rendered.unit.kind, UnitKind::Folder | UnitKind::Kustomization);
    for Rendered { unit, .. } in units.iter_mut().filter(|_| !files.is_empty()).filter(is_found) {
        let own: HashSet<FileId> = unit.files.iter().filter_map(|path| files.get(path).copied()).collect();
        if unit.kind == UnitKind::Folder {
            unit.snippets.extend(&own);
            continue;
        }
        let is_in_own_file = |span: Span| unit.kustomizations.iter().any(|it| files.get(&it.file) == Some(&span.file));
        for fault in unit.diagnostics.iter_mut().filter(|fault| is_in_own_file(fault.span)) {
            fault.severity = fault.severity.min(Severity::Warning);
        }
    }
}

/// An Application and its project may come from any two units, so this waits until all are rendered.
pub fn review_applications(units: &mut [Rendered]) {
    if !units.iter().any(|rendered| rendered.unit.kind == UnitKind::Argo) {
        return;
    }
    let with_clusters = units.iter().map(|it| (&it.unit, it.membership.as_ref().map(|member| member.cluster.as_str())));
    let installations = Installations::new(with_clusters);
    let found: Vec<_> = units.par_iter().map(|rendered| installations.review(&rendered.unit)).collect();
    units.iter_mut().zip(found).for_each(|(rendered, found)| rendered.unit.diagnostics.extend(found));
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
