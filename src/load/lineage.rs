//! The work list of one seed: its entry points are rendered, then those in their output, until no new one appears.

use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::apis::ServedApis;
use super::candidates::Claims;
use super::entry::{Entry, Parent, Seed, listed_at};
use super::habits::mutates_kustomizations;
use super::project::Project;
use super::render::{Membership, Rendered};
use crate::deploy::{self, Missing, ReleaseInputs, VariableSources};
use crate::diagnostic::Diagnostic;
use crate::fleet::{Unit, UnitKind};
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
    /// Nothing applies its first unit, so the entry points in a release are not known to be applied either.
    follows_only_releases: bool,
    /// The identity of a Kustomization that Flux Operator makes, and that the files may hold too.
    root: Option<String>,
    variables: VariableSources,
    seen: HashSet<(Span, String)>,
    /// The positions in `applied` of the units whose releases wait for all that may hold their sources and values.
    holders: Vec<(usize, Parent)>,
    /// Those whose charts asked for an API that a later unit may bring.
    askers: Vec<(usize, Entry)>,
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
        let is_applied_as_it_is = first.is_empty();
        if is_applied_as_it_is {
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
        lineage.finish(project, is_applied_as_it_is.then_some(&seed.rendered.unit));
        lineage
    }

    /// All that descends from the Kustomization which Flux Operator makes.
    pub fn from_bootstrap(project: &Project, mut entry: Entry) -> Self {
        entry.plan.unit.deployer.is_bootstrap = true;
        let root = Some(entry.plan.unit.identity.clone());
        let mut lineage = Self { is_bootstrapped: true, root, ..Self::default() };
        lineage.work_off(project, vec![entry]);
        lineage.finish(project, None);
        lineage
    }

    /// The releases of a unit that no entry point applies, and theirs.
    pub fn of_releases(project: &Project, holder: &Rendered) -> Vec<Rendered> {
        let parent = Parent::at_top(project, holder.unit.identity.clone(), &holder.unit);
        let existing = project.existing_for(&holder.unit);
        let inputs = ReleaseInputs::new(std::iter::once(&holder.unit), &existing);
        let mut lineage = Self { follows_only_releases: true, ..Self::default() };
        lineage.work_off(project, Entry::releases(project, holder, &parent, &inputs));
        lineage.finish(project, Some(&holder.unit));
        let with_missing_paths = |(mut rendered, missing): (Rendered, Vec<Missing>)| {
            rendered.add_missing_paths(&missing, &HashSet::default());
            rendered
        };
        lineage.applied.into_iter().map(with_missing_paths).collect()
    }

    /// `top` is the unit that it starts from, unless an entry point applies that.
    fn finish(&mut self, project: &Project, top: Option<&Unit>) {
        for depth in 0.. {
            let releases = self.take_releases(project, top);
            let Some(release) = releases.first() else { break };
            if depth == limits::ENTRY_POINT_DEPTH {
                self.applied.push((past_limit(release), Vec::new()));
                break;
            }
            self.work_off(project, releases);
        }
        self.answer_askers(project);
    }

    fn take_releases(&mut self, project: &Project, top: Option<&Unit>) -> Vec<Entry> {
        let holders = std::mem::take(&mut self.holders);
        let units = || self.applied.iter().map(|(rendered, _)| &rendered.unit).chain(top);
        let Some((first, _)) = holders.first() else { return Vec::new() };
        let existing = project.existing_for(&self.applied[*first].0.unit);
        let mut inputs = ReleaseInputs::new(units(), &existing);
        inputs.shows_all_variables =
            self.is_bootstrapped && !units().flat_map(|unit| &unit.objects).any(mutates_kustomizations);
        let releases_of = |(position, parent): &(usize, Parent)| {
            Entry::releases(project, &self.applied[*position].0, parent, &inputs)
        };
        holders.par_iter().flat_map_iter(releases_of).collect()
    }

    /// Renders a chart once more if its cluster has turned out to serve an API that it asked for.
    fn answer_askers(&mut self, project: &Project) {
        let askers = std::mem::take(&mut self.askers);
        if askers.is_empty() {
            return;
        }
        let served = ServedApis::new(self.applied.iter().map(|(rendered, _)| rendered));
        let render_again = |(position, mut entry): (usize, Entry)| {
            entry.plan.add_api_versions(&served.if_missed_by(&self.applied[position].0)?);
            Some((position, self.complete(project, &entry, Rendered::new(project, &entry.plan))))
        };
        let again: Vec<_> = askers.into_par_iter().with_max_len(1).filter_map(render_again).collect();
        again.into_iter().for_each(|(position, rendered)| self.applied[position].0 = rendered);
    }

    fn work_off(&mut self, project: &Project, mut generation: Vec<Entry>) {
        for depth in 0.. {
            generation.retain(|entry| depth == 0 || self.root.as_ref() != Some(&entry.plan.unit.identity));
            generation.retain(|entry| self.seen.insert((entry.node.span(), entry.key())));
            let Some(entry) = generation.first() else { break };
            if depth == limits::ENTRY_POINT_DEPTH || self.seen.len() > limits::ENTRY_POINTS {
                return self.applied.push((past_limit(entry), Vec::new()));
            }
            generation = self.apply(project, generation);
        }
    }

    /// Renders one generation, and returns the next.
    fn apply(&mut self, project: &Project, generation: Vec<Entry>) -> Vec<Entry> {
        let rendered: Vec<_> =
            generation.par_iter().with_max_len(1).map(|entry| Rendered::new(project, &entry.plan)).collect();
        // A ConfigMap with variables is often applied by a sibling of those that read it.
        rendered.iter().for_each(|rendered| self.variables.collect(&rendered.unit));
        for entry in &generation {
            self.claims.extend(entry.plan.paths().map(Path::to_owned));
            self.local_sources.extend(entry.place.iter().map(|place| place.source.clone()));
            self.adopted.extend(entry.place.as_ref().and_then(|place| listed_at(project, &place.folder)));
        }
        let finish = |(entry, rendered): (&Entry, Rendered)| {
            let (rendered, parent) = (self.complete(project, entry, rendered), entry.as_parent(project));
            let held = (!self.follows_only_releases).then(|| Entry::held_by(project, &entry.plan, &rendered, &parent));
            (rendered, parent, held)
        };
        let finished: Vec<_> = generation.par_iter().zip(rendered).map(finish).collect();
        let mut next = Vec::new();
        for (mut entry, (rendered, parent, held)) in generation.into_iter().zip(finished) {
            let (position, missing) = (self.applied.len(), std::mem::take(&mut entry.missing));
            self.holders.extend(rendered.unit.objects.iter().any(deploy::is_release).then_some((position, parent)));
            self.askers.extend((!rendered.absent_apis.is_empty()).then_some((position, entry)));
            self.applied.push((rendered, missing));
            next.extend(held.into_iter().flatten());
        }
        next
    }

    /// Does what the deployer does between the render and the server.
    fn complete(&self, project: &Project, entry: &Entry, mut rendered: Rendered) -> Rendered {
        let unit = &mut rendered.unit;
        match unit.kind {
            UnitKind::Flux => deploy::post_build(project.tree, &entry.node, &self.variables, unit),
            UnitKind::Release => deploy::post_render(&entry.node, unit),
            _ => deploy::keep_synced(&entry.node, unit),
        }
        let is_bootstrapped = self.is_bootstrapped;
        rendered.membership = entry.membership.clone().map(|membership| Membership { is_bootstrapped, ..membership });
        rendered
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
