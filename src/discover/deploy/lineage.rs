//! The entry points that descend from one seed. They share a cluster, and so the sources of their variables.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::locate::{Locator, Missing, Place, Reference};
use super::variables::Sources;
use super::{ARGO_VERSION, FLUX_GROUP, Seed, application_set, argo, flux, text};
use crate::discover::candidates::Claims;
use crate::discover::manifest::read_manifest;
use crate::discover::plan::{Interest, Plan, Source};
use crate::discover::project::Project;
use crate::discover::render::Rendered;
use crate::discover::{Gap, Unit, UnitKind};
use crate::source::Span;
use crate::support::limits;
use crate::yaml::Node;

/// What an entry point inherits from the unit that holds it.
#[derive(Clone, Default)]
struct Parent {
    /// The seed's folder.
    origin: String,
    settings: Option<usize>,
    /// Where the parent's own source starts.
    place: Option<Place>,
    /// A given path defines or patches the entry point.
    is_asked: bool,
    /// The parent does not build, so the entry point is as its file has it, without what patches would add.
    is_unpatched: bool,
}

/// An entry point with its plan.
pub struct Entry {
    node: Node,
    parent: Parent,
    place: Option<Place>,
    missing: Vec<Missing>,
    pub plan: Plan,
}

/// A plan in the making.
pub struct Draft<'a> {
    pub locator: &'a Locator<'a>,
    pub unit: Unit,
    pub sources: Vec<Source>,
    node: &'a Node,
    parent: &'a Parent,
    place: Option<Place>,
    missing: Vec<Missing>,
}

pub struct Applied {
    pub rendered: Rendered,
    pub span: Span,
    pub missing: Vec<Missing>,
}

#[derive(Default)]
pub struct Lineage {
    pub applied: Vec<Applied>,
    pub claims: Claims,
    pub adopted: Vec<usize>,
    /// The sources of which a path was found here.
    pub local_sources: HashSet<String>,
    variables: Sources,
    seen: HashSet<(Span, String)>,
}

impl Draft<'_> {
    /// The folder that a path means. When there is none, the unit gets a gap.
    pub fn locate(&mut self, reference: &Reference) -> Option<Place> {
        match self.locator.locate(reference, self.node, self.parent.place.as_ref()) {
            Ok(place) => {
                self.place.get_or_insert_with(|| place.clone());
                Some(place)
            }
            Err(missing) => {
                self.leave_gap(format!("its path {} is not in this repository", reference.path_text()));
                self.missing.extend(missing.filter(|_| !self.parent.is_unpatched).map(|missing| *missing));
                None
            }
        }
    }

    /// Where the source starts, for one that only lends files to another.
    pub fn base_of(&self, source: &str) -> PathBuf {
        let known = self.place.iter().chain(&self.parent.place).find(|place| place.source == source);
        known.map_or(&self.locator.project.request.top, |place| &place.base).clone()
    }

    pub fn leave_gap(&mut self, reason: impl Into<String>) {
        let namespace = text(self.node, &["spec", "targetNamespace"]).map(Into::into).or(self.unit.namespace.clone());
        self.unit.gaps.push(Gap { reason: reason.into(), namespace });
    }
}

impl Entry {
    pub fn of_seed(locator: &Locator, seed: &Seed) -> Vec<Self> {
        let origin = seed.rendered.unit.folder.clone();
        Self::held_by(locator, &seed.candidate.plan, seed.rendered, Parent { origin, ..Parent::default() })
    }

    fn held_by(locator: &Locator, plan: &Plan, rendered: &Rendered, parent: Parent) -> Vec<Self> {
        let project = locator.project;
        let parent = Parent { settings: rendered.unit.settings, ..parent };
        let mut entries = Vec::new();
        for (position, object) in rendered.unit.objects.iter().enumerate() {
            Self::add(
                locator,
                object,
                || Parent { is_asked: rendered.unit.is_asked_about(position), ..parent.clone() },
                &mut entries,
            );
        }
        // Otherwise one fault would turn all that the entry points apply into roots with no variables.
        let is_unbuilt = rendered.has_failed && !plan.kustomizations.is_empty();
        for path in plan
            .paths()
            .filter(|path| is_unbuilt && path.starts_with(&project.request.root) && project.has_entry_point(path))
        {
            let parent = Parent { is_asked: project.focus.contains(path), is_unpatched: true, ..parent.clone() };
            for object in read_manifest(project.tree.load(path)).objects {
                Self::add(locator, &object, || parent.clone(), &mut entries);
            }
        }
        entries
    }

    fn add(locator: &Locator, object: &Node, parent: impl Fn() -> Parent, entries: &mut Vec<Self>) {
        let api_version = object.get_str("apiVersion").unwrap_or_default();
        let mut add = |node: &Node, kind, plan: &dyn Fn(&Node, &mut Draft)| {
            entries.push(Self::new(locator, node, kind, parent(), plan))
        };
        match object.get_str("kind") {
            Some("Kustomization") if api_version.starts_with(FLUX_GROUP) => add(object, UnitKind::Flux, &flux::plan),
            Some("Application") if api_version == ARGO_VERSION => add(object, UnitKind::Argo, &argo::plan),
            Some("ApplicationSet") if api_version == ARGO_VERSION => {
                let (applications, is_whole) = application_set::expand(locator, object, parent().place.as_ref());
                applications.iter().for_each(|application| add(application, UnitKind::Argo, &argo::plan));
                if !is_whole {
                    let reason = "not all of its Applications can be worked out from the files";
                    add(object, UnitKind::Argo, &|_, draft| draft.leave_gap(reason));
                }
            }
            _ => {}
        }
    }

    fn new(locator: &Locator, node: &Node, kind: UnitKind, parent: Parent, plan: &dyn Fn(&Node, &mut Draft)) -> Self {
        let project = locator.project;
        let unit = Unit::new(String::new(), kind);
        let mut draft =
            Draft { locator, unit, sources: Vec::new(), node, parent: &parent, place: None, missing: Vec::new() };
        plan(node, &mut draft);
        let Draft { mut unit, sources, place, missing, .. } = draft;
        let name = text(node, &["metadata", "name"]).unwrap_or_default();
        let namespace = text(node, &["metadata", "namespace"]);
        let who = namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"));
        unit.identity = format!("{}/{who}", parent.origin.trim_end_matches("/flux-system"));
        unit.settings = parent.settings;
        unit.name = format!("{} {who}", node.get_str("kind").unwrap_or_default());
        if let Some(Place { folder, .. }) = &place {
            unit.folder = project.tree.name_of(folder);
            unit.name.clone_from(&unit.folder);
            unit.settings = unit.settings.or_else(|| project.settings_for(folder));
            if let Some(position) = listed_at(project, folder) {
                project.adopt(&mut unit, position);
            }
        }
        Self { node: node.clone(), plan: Plan::new(project, unit, sources), parent, place, missing }
    }

    fn interest(&self, project: &Project, variables: &Sources) -> Interest {
        if self.parent.is_asked || variables.are_asked_about(&self.node) {
            Interest::Whole
        } else {
            self.plan.interest(project)
        }
    }

    /// A chart's entry points show only when it is rendered.
    fn may_hold_entry_points(&self, project: &Project) -> bool {
        let in_chart = |chart| project.has_entry_point_below(chart);
        self.plan.charts().any(in_chart) || self.plan.paths().any(|path| project.has_entry_point(path))
    }
}

/// A listed unit that has values of its own stays a unit of its own.
fn listed_at(project: &Project, folder: &Path) -> Option<usize> {
    project
        .settings_for(folder)
        .filter(|&at| project.listed[at] == folder && project.options.units[at].values.is_empty())
}

impl Lineage {
    pub fn follow(locator: &Locator, seed: &Seed, entries: Vec<Entry>) -> Self {
        let project = locator.project;
        let mut lineage = Self::default();
        // An entry point that applies its own seed, as Flux's bootstrap does, brings the others in their final form.
        let applies_seed = |entry: &Entry| {
            let paths: HashSet<&Path> = entry.plan.paths().collect();
            seed.candidate.is_claimed(project, |path| paths.contains(path))
        };
        let (first, mut rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(applies_seed);
        if first.is_empty() {
            lineage.variables.collect(&seed.rendered.unit);
        }
        lineage.descend(locator, first);
        let followed: HashSet<Span> = lineage.seen.iter().map(|(span, _)| *span).collect();
        rest.retain(|entry| !followed.contains(&entry.node.span()));
        lineage.descend(locator, rest);
        lineage
    }

    fn descend(&mut self, locator: &Locator, mut wave: Vec<Entry>) {
        for depth in 0.. {
            wave.retain(|entry| self.seen.insert((entry.node.span(), entry.plan.unit.identity.clone())));
            let Some(entry) = wave.first() else { break };
            if depth == limits::ENTRY_POINT_DEPTH || self.seen.len() > limits::ENTRY_POINTS {
                let mut unit = entry.plan.unit.clone();
                unit.gaps.push(Gap::new("entry points nest too deeply, or are too many, to follow"));
                let rendered = Rendered { unit, ..Rendered::default() };
                return self.applied.push(Applied { rendered, span: entry.node.span(), missing: Vec::new() });
            }
            wave = self.apply(locator, wave);
        }
    }

    /// Renders one generation, and returns the next.
    fn apply(&mut self, locator: &Locator, wave: Vec<Entry>) -> Vec<Entry> {
        let project = locator.project;
        let interests: Vec<_> = wave.par_iter().map(|entry| entry.interest(project, &self.variables)).collect();
        // A ConfigMap with variables is often applied by a sibling of those that read it.
        let renders_all =
            project.needs_every_unit() || wave.iter().any(|entry| self.variables.lack_a_config_map(&entry.node));
        let render = |(entry, interest): (&Entry, &Interest)| {
            let is_needed = renders_all || *interest > Interest::None || entry.may_hold_entry_points(project);
            is_needed.then(|| Rendered::new(project, &entry.plan, *interest))
        };
        let rendered: Vec<_> = wave.par_iter().zip(&interests).map(render).collect();
        rendered.iter().flatten().for_each(|rendered| self.variables.collect(&rendered.unit));
        for entry in &wave {
            self.claims.extend(entry.plan.paths().map(Path::to_owned));
            self.local_sources.extend(entry.place.iter().map(|place| place.source.clone()));
            self.adopted.extend(entry.place.as_ref().and_then(|place| listed_at(project, &place.folder)));
        }

        let finish = |((entry, early_interest), rendered): ((Entry, Interest), Option<Rendered>)| {
            let interest = entry.interest(project, &self.variables);
            let mut rendered = match rendered {
                _ if interest > early_interest => Rendered::new(project, &entry.plan, interest),
                rendered => rendered?,
            };
            if rendered.unit.kind == UnitKind::Flux {
                flux::post_build(
                    project.tree,
                    &entry.node,
                    &self.variables,
                    entry.parent.is_unpatched,
                    &mut rendered.unit,
                );
            }
            let parent = Parent { place: entry.place, ..entry.parent.clone() };
            let next = Entry::held_by(locator, &entry.plan, &rendered, parent);
            let missing = if entry.parent.is_asked { entry.missing } else { Vec::new() };
            let is_kept = interest > Interest::None || project.needs_every_unit();
            Some((is_kept.then(|| Applied { rendered: rendered.finish(), span: entry.node.span(), missing }), next))
        };
        let finished: Vec<_> = wave.into_par_iter().zip(interests).zip(rendered).filter_map(finish).collect();
        let mut next_wave = Vec::new();
        for (applied, next) in finished {
            self.applied.extend(applied);
            next_wave.extend(next);
        }
        next_wave
    }
}
