//! Follows Flux Kustomizations and Argo CD Applications to the units that they apply.

mod application_set;
mod argo;
mod envsubst;
mod flux;
mod lineage;
mod locate;
mod variables;

use std::path::Path;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use memchr::memmem::{self, Finder};
use rayon::prelude::*;

use self::lineage::{Entry, Lineage};
use self::locate::Locator;
use super::candidates::{Candidate, Claims};
use super::project::Project;
use super::render::Rendered;
use crate::yaml::Node;

pub const FLUX_GROUP: &str = "kustomize.toolkit.fluxcd.io/";
const ARGO_VERSION: &str = "argoproj.io/v1alpha1";

/// A unit that holds entry points, rendered as if none applied it.
pub struct Seed<'a> {
    pub candidate: &'a Candidate,
    pub rendered: &'a Rendered,
}

#[derive(Default)]
pub struct Deployed {
    pub units: Vec<Rendered>,
    pub claims: Claims,
    /// The listed units that an entry point applies, and so stands for.
    pub adopted: HashSet<usize>,
}

/// Whether a file may hold an entry point, told without parsing it.
pub fn mentions_entry_point(bytes: &[u8]) -> bool {
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| [FLUX_GROUP, ARGO_VERSION].map(Finder::new));
    let declares = |finder: &Finder| {
        finder.find_iter(bytes).any(|at| memmem::find(&bytes[at.saturating_sub(24)..at], b"apiVersion").is_some())
    };
    declares(&FINDERS[0]) || (declares(&FINDERS[1]) && memmem::find(bytes, b"Application").is_some())
}

/// Seeds that no other seed applies go first, since what applies an entry point may patch it.
pub fn follow(project: &Project, seeds: &[Seed]) -> Deployed {
    if seeds.is_empty() {
        return Deployed::default();
    }
    let locator = Locator::new(project);
    let entries: Vec<Vec<Entry>> = seeds.par_iter().map(|seed| Entry::of_seed(&locator, seed)).collect();
    let is_inner = applied_by_others(project, seeds, &entries);
    let (inner, outer): (Vec<_>, Vec<_>) = seeds.iter().zip(entries).zip(is_inner).partition(|(_, is_inner)| *is_inner);

    let mut lineages: Vec<Lineage> =
        outer.into_par_iter().map(|((seed, entries), _)| Lineage::follow(&locator, seed, entries)).collect();
    let mut deployed = Deployed::default();
    lineages.iter_mut().for_each(|lineage| deployed.claims.extend(lineage.claims.drain()));
    for ((seed, entries), _) in inner {
        if !seed.candidate.is_claimed(project, |path| deployed.claims.contains(path)) {
            let mut lineage = Lineage::follow(&locator, seed, entries);
            deployed.claims.extend(lineage.claims.drain());
            lineages.push(lineage);
        }
    }

    let local_sources: HashSet<String> = lineages.iter_mut().flat_map(|it| it.local_sources.drain()).collect();
    let mut twins: HashMap<_, Vec<usize>> = HashMap::default();
    for lineage in lineages {
        deployed.adopted.extend(lineage.adopted);
        for mut applied in lineage.applied {
            let warnings = applied.missing.iter().filter_map(|missing| missing.warning(&local_sources));
            applied.rendered.diagnostics.extend(warnings);
            // Clusters often share an entry point, with nothing to tell their units apart.
            let Rendered { unit, .. } = &applied.rendered;
            let twins = twins.entry((applied.span, unit.folder.clone(), unit.settings)).or_default();
            let is_same = |&at: &usize| {
                let Rendered { unit: twin, diagnostics, .. } = &deployed.units[at];
                (&twin.namespace, &twin.context, &twin.objects, &twin.deployer, diagnostics.len())
                    == (
                        &unit.namespace,
                        &unit.context,
                        &unit.objects,
                        &unit.deployer,
                        applied.rendered.diagnostics.len(),
                    )
            };
            if !twins.iter().any(is_same) {
                twins.push(deployed.units.len());
                deployed.units.push(applied.rendered);
            }
        }
    }
    deployed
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

fn text<'a>(node: &'a Node, path: &[&str]) -> Option<&'a str> {
    node.get_path(path)?.text().filter(|text| !text.is_empty())
}

fn items<'a>(node: &'a Node, path: &[&str]) -> &'a [Node] {
    node.get_path(path).map_or(&[], Node::items)
}

fn entries<'a>(node: &'a Node, path: &[&str]) -> &'a [crate::yaml::Entry] {
    node.get_path(path).map_or(&[], Node::entries)
}

fn is_on(node: &Node, path: &[&str]) -> bool {
    node.get_path(path).and_then(Node::as_bool) == Some(true)
}

/// The entries of `from` that a kustomization has too, under the name that it has them by.
fn copied_fields(from: &Node, names: &[(&str, &str)]) -> Vec<crate::yaml::Entry> {
    let copy = |(own, theirs): &(&str, &str)| {
        let entry = from.entry(own).filter(|entry| !entry.value.is_null())?;
        Some(crate::yaml::Entry { key: Node::string(*theirs, entry.key.span()), value: entry.value.clone() })
    };
    names.iter().filter_map(copy).collect()
}
