//! The work list of one seed: its entry points are rendered, then those in their output, until no new one appears.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidates::{Candidate, Claims};
use super::manifest::read_manifest;
use super::plan::Plan;
use super::project::Project;
use super::render::{Membership, Rendered};
use crate::deploy::{self, Destination, Locator, Missing, Place, Request, VariableSources, text};
use crate::diagnostic::Diagnostic;
use crate::fleet::UnitKind;
use crate::render::{Cause, Gap};
use crate::source::Span;
use crate::support::limits;
use crate::yaml::Node;

/// A unit that holds entry points, rendered as if none applied it.
pub struct Seed<'a> {
    pub candidate: &'a Candidate,
    pub rendered: &'a Rendered,
}

impl Seed<'_> {
    /// The name of the cluster that holds its entry points.
    pub fn cluster(&self) -> String {
        self.rendered.unit.folder.trim_end_matches("/flux-system").to_owned()
    }
}

/// What an entry point inherits from the unit that holds it.
#[derive(Clone, Default)]
struct Parent {
    /// The seed's cluster.
    origin: String,
    cluster: String,
    /// The cluster of the Argo CD that reads the Applications in this unit.
    argo_home: String,
    settings: Option<usize>,
    /// Where the parent's own source starts.
    place: Option<Place>,
    steering_files: Vec<PathBuf>,
    /// The parent does not build, so the entry point is as its file has it, without what patches would add.
    is_unpatched: bool,
}

/// An entry point with its plan.
pub struct Entry {
    node: Node,
    parent: Parent,
    place: Option<Place>,
    missing: Vec<Missing>,
    membership: Membership,
    pub plan: Plan,
}

#[derive(Default)]
pub struct Lineage {
    /// Each with the paths that were not found.
    pub applied: Vec<(Rendered, Vec<Missing>)>,
    pub claims: Claims,
    pub adopted: Vec<usize>,
    /// The sources of which a path was found here.
    pub local_sources: HashSet<String>,
    is_bootstrapped: bool,
    variables: VariableSources,
    seen: HashSet<(Span, String)>,
}

impl Entry {
    pub fn of_seed(project: &Project, seed: &Seed) -> Vec<Self> {
        let origin = seed.cluster();
        let parent = Parent { cluster: origin.clone(), argo_home: origin.clone(), origin, ..Parent::default() };
        Self::held_by(project, &seed.candidate.plan, seed.rendered, parent)
    }

    fn held_by(project: &Project, plan: &Plan, rendered: &Rendered, mut parent: Parent) -> Vec<Self> {
        let unit = &rendered.unit;
        parent.settings = unit.settings;
        let own_kustomizations = unit.roots.iter().filter_map(|root| project.kustomizations.of(root));
        parent.steering_files = own_kustomizations.map(|own| own.file.clone()).collect();
        parent.steering_files.extend_from_slice(&unit.steering_files);
        let mut entries = Vec::new();
        let mut add = |object: &Node, parent: &Parent| {
            let requests = deploy::requests(&Locator { project }, object, parent.place.as_ref());
            entries.extend(requests.into_iter().map(|request| Self::new(project, request, parent.clone())));
        };
        unit.objects.iter().for_each(|object| add(object, &parent));
        // Otherwise one fault would turn all that the entry points apply into roots with no variables.
        if unit.has_failed && !unit.kustomizations.is_empty() {
            parent.is_unpatched = true;
            for path in plan.paths().filter(|path| path.starts_with(project.root()) && project.has_entry_point(path)) {
                read_manifest(project.tree.load(path)).objects.iter().for_each(|object| add(object, &parent));
            }
        }
        entries
    }

    fn new(project: &Project, request: Request, parent: Parent) -> Self {
        let Request { entry_point: node, mut unit, sources, destination, wave, depends_on, place, missing } = request;
        let name = text(&node, &["metadata", "name"]).unwrap_or_default();
        let namespace = text(&node, &["metadata", "namespace"]);
        let who = namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"));
        unit.identity = format!("{}/{who}", parent.origin);
        unit.settings = parent.settings;
        unit.name = format!("{} {who}", node.get_str("kind").unwrap_or_default());
        unit.steering_files.extend(node.files().into_iter().map(|file| project.tree.path_of(file)));
        unit.steering_files.extend_from_slice(&parent.steering_files);
        if let Some(Place { folder, .. }) = &place {
            unit.folder = project.tree.name_of(folder);
            unit.name.clone_from(&unit.folder);
            unit.roots.push(folder.clone());
            unit.settings = unit.settings.or_else(|| project.settings_for(folder));
            if let Some(position) = listed_at(project, folder) {
                project.adopt(&mut unit, position);
            }
        }
        let cluster = match destination {
            Destination::Here => parent.cluster.clone(),
            Destination::Home => parent.argo_home.clone(),
            Destination::Shared(name) => name,
            Destination::Local(name) => format!("{} ({name})", parent.cluster),
        };
        let membership = Membership { cluster, entry_point: name.to_owned(), wave, depends_on, is_bootstrapped: false };
        let missing = if parent.is_unpatched { Vec::new() } else { missing };
        Self { plan: Plan::new(project, unit, sources), node, parent, place, missing, membership }
    }

    /// What the entry points in its output inherit.
    fn as_parent(&self) -> Parent {
        let cluster = self.membership.cluster.clone();
        let argo_home = if self.plan.unit.kind == UnitKind::Argo { &self.parent.argo_home } else { &cluster }.clone();
        Parent { cluster, argo_home, place: self.place.clone(), ..self.parent.clone() }
    }
}

/// A listed unit that has values of its own stays a unit of its own.
fn listed_at(project: &Project, folder: &Path) -> Option<usize> {
    let is_adopted = |at: &usize| project.listed[*at] == folder && project.options.units[*at].values.is_empty();
    project.settings_for(folder).filter(is_adopted)
}

impl Lineage {
    pub fn follow(project: &Project, seed: &Seed, entries: Vec<Entry>) -> Self {
        let mut lineage = Self::default();
        // An entry point that applies its own seed, as Flux's bootstrap does, brings the others in their final form.
        let applies_seed = |entry: &Entry| {
            let paths: HashSet<&Path> = entry.plan.paths().collect();
            !paths.is_empty() && seed.candidate.is_claimed(project, |path| paths.contains(path))
        };
        let (first, mut rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(applies_seed);
        if first.is_empty() {
            lineage.variables.collect(&seed.rendered.unit);
        }
        lineage.is_bootstrapped = first.iter().any(|entry| entry.plan.unit.kind == UnitKind::Flux);
        lineage.work_off(project, first);
        let followed: HashSet<Span> = lineage.seen.iter().map(|(span, _)| *span).collect();
        rest.retain(|entry| !followed.contains(&entry.node.span()));
        lineage.work_off(project, rest);
        lineage
    }

    fn work_off(&mut self, project: &Project, mut generation: Vec<Entry>) {
        for depth in 0.. {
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
            if rendered.unit.kind == UnitKind::Flux {
                let is_unpatched = entry.parent.is_unpatched;
                deploy::post_build(project.tree, &entry.node, &self.variables, is_unpatched, &mut rendered.unit);
            }
            let next = Entry::held_by(project, &entry.plan, &rendered, entry.as_parent());
            rendered.membership = Some(Membership { is_bootstrapped: self.is_bootstrapped, ..entry.membership });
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
    Rendered { unit, membership: Some(entry.membership.clone()), ..Rendered::default() }
}
