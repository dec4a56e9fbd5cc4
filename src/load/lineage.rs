//! The work list of one seed: its entry points are rendered, then those in their output, until no new one appears.

use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidates::Claims;
use super::entry::{Entry, Seed, listed_at};
use super::project::Project;
use super::render::{Membership, Rendered};
use crate::deploy::{self, Missing, VariableSources};
use crate::diagnostic::Diagnostic;
use crate::fleet::UnitKind;
use crate::render::{Cause, Gap};
use crate::source::Span;
use crate::support::limits;

#[derive(Default)]
pub struct Lineage {
    /// Each with the paths that were not found.
    pub applied: Vec<(Rendered, Vec<Missing>)>,
    pub claims: Claims,
    pub adopted: Vec<usize>,
    /// The sources of which a path was found here.
    pub local_sources: HashSet<String>,
    pub is_bootstrapped: bool,
    /// The identity of a Kustomization that Flux Operator makes, and that the files may hold too.
    root: Option<String>,
    variables: VariableSources,
    seen: HashSet<(Span, String)>,
}

impl Lineage {
    pub fn follow(project: &Project, seed: &Seed, entries: Vec<Entry>) -> Self {
        let mut lineage = Self::default();
        // An entry point that applies its own seed, as Flux's bootstrap does, brings the others in their final form.
        let applies_seed = |entry: &Entry| {
            let paths: HashSet<&Path> = entry.plan.paths().collect();
            !paths.is_empty() && seed.candidate.is_claimed(project, |path| paths.contains(path))
        };
        let (mut first, mut rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(applies_seed);
        if first.is_empty() {
            lineage.variables.collect(&seed.rendered.unit);
        }
        lineage.is_bootstrapped = first.iter().any(|entry| entry.plan.unit.kind == UnitKind::Flux);
        first
            .iter_mut()
            .for_each(|entry| entry.plan.unit.deployer.is_bootstrap = entry.plan.unit.kind == UnitKind::Flux);
        lineage.work_off(project, first);
        let followed: HashSet<Span> = lineage.seen.iter().map(|(span, _)| *span).collect();
        rest.retain(|entry| !followed.contains(&entry.node.span()));
        lineage.work_off(project, rest);
        lineage
    }

    /// All that descends from the Kustomization which Flux Operator makes.
    pub fn from_bootstrap(project: &Project, mut entry: Entry) -> Self {
        entry.plan.unit.deployer.is_bootstrap = true;
        let root = Some(entry.plan.unit.identity.clone());
        let mut lineage = Self { is_bootstrapped: true, root, ..Self::default() };
        lineage.work_off(project, vec![entry]);
        lineage
    }

    fn work_off(&mut self, project: &Project, mut generation: Vec<Entry>) {
        for depth in 0.. {
            generation.retain(|entry| depth == 0 || self.root.as_ref() != Some(&entry.plan.unit.identity));
            generation.retain(|entry| self.seen.insert((entry.node.span(), entry.plan.unit.identity.clone())));
            let Some(entry) = generation.first() else { break };
            if depth == limits::ENTRY_POINT_DEPTH || self.seen.len() > limits::ENTRY_POINTS {
                return self.applied.push((past_limit(entry), Vec::new()));
            }
            generation = self.apply(project, generation);
        }
    }

    /// Renders one generation, and returns the next.
    fn apply(&mut self, project: &Project, generation: Vec<Entry>) -> Vec<Entry> {
        let rendered: Vec<_> = generation.par_iter().map(|entry| Rendered::new(project, &entry.plan)).collect();
        // A ConfigMap with variables is often applied by a sibling of those that read it.
        rendered.iter().for_each(|rendered| self.variables.collect(&rendered.unit));
        for entry in &generation {
            self.claims.extend(entry.plan.paths().map(Path::to_owned));
            self.local_sources.extend(entry.place.iter().map(|place| place.source.clone()));
            self.adopted.extend(entry.place.as_ref().and_then(|place| listed_at(project, &place.folder)));
        }
        let finish = |(entry, mut rendered): (Entry, Rendered)| {
            let unit = &mut rendered.unit;
            match unit.kind {
                UnitKind::Flux => deploy::post_build(project.tree, &entry.node, &self.variables, unit),
                _ => deploy::keep_synced(&entry.node, unit),
            }
            let next = entry.children(project, &rendered);
            let is_bootstrapped = self.is_bootstrapped;
            rendered.membership = entry.membership.map(|membership| Membership { is_bootstrapped, ..membership });
            ((rendered.finish(), entry.missing), next)
        };
        let (applied, next): (Vec<_>, Vec<_>) = generation.into_par_iter().zip(rendered).map(finish).unzip();
        self.applied.extend(applied);
        next.into_iter().flatten().collect()
    }
}

fn past_limit(entry: &Entry) -> Rendered {
    let (depth, count) = (limits::ENTRY_POINT_DEPTH, limits::ENTRY_POINTS);
    let message = format!("entry points nest deeper than the limit of {depth}, or more than {count} descend from one");
    let span = entry.node.entry("kind").map_or(entry.node.span(), |kind| kind.span());
    let mut unit = entry.plan.unit.clone();
    unit.diagnostics.push(Diagnostic::past_limit(span, message, "look for an entry point that multiplies itself"));
    unit.gaps.push(Gap::new(Cause::Fault, "entry points nest too deeply, or are too many, to follow"));
    Rendered { unit, membership: entry.membership.clone(), ..Rendered::default() }
}
