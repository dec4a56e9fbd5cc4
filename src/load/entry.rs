//! One entry point with its plan, and what it inherits from the unit that holds it.

use std::path::{Path, PathBuf};

use super::candidates::Candidate;
use super::manifest::read_manifest;
use super::plan::Plan;
use super::project::Project;
use super::releases::is_installed;
use super::render::{Membership, Rendered};
use crate::deploy::{self, Bootstrap, Destination, HelmRelease, Locator, Missing, Place, ReleaseInputs, Request, text};
use crate::fleet::{Unit, UnitKind};
use crate::render::kustomize::{Base, Restrictor};
use crate::yaml::Node;

/// A unit that holds entry points, rendered as if none applied it.
pub struct Seed<'a> {
    pub candidate: &'a Candidate,
    pub rendered: &'a Rendered,
}

impl Seed<'_> {
    /// The name of the cluster that holds its entry points.
    pub fn cluster(&self) -> String {
        let unit = &self.rendered.unit;
        let is_environment = unit.kind == UnitKind::Chart && self.candidate.listed.is_none();
        if is_environment { &unit.name } else { unit.folder.trim_end_matches("/flux-system") }.to_owned()
    }
}

/// What an entry point inherits from the unit that holds it.
#[derive(Clone, Default)]
pub struct Parent {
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

impl Parent {
    /// For a unit that no entry point applies.
    pub fn at_top(project: &Project, origin: String, unit: &Unit) -> Self {
        Self { cluster: origin.clone(), argo_home: origin.clone(), origin, ..Self::default() }.within(project, unit)
    }

    fn within(mut self, project: &Project, unit: &Unit) -> Self {
        self.settings = unit.settings;
        let own_kustomizations = unit.roots.iter().filter_map(|root| project.kustomizations.of(root));
        self.steering_files = own_kustomizations.map(|own| own.file.clone()).collect();
        self.steering_files.extend_from_slice(&unit.steering_files);
        self
    }
}

/// An entry point or a release, with its plan.
pub struct Entry {
    pub node: Node,
    parent: Parent,
    pub place: Option<Place>,
    pub missing: Vec<Missing>,
    /// `None` when its cluster is not known.
    pub membership: Option<Membership>,
    pub plan: Plan,
}

impl Entry {
    pub fn of_seed(project: &Project, seed: &Seed) -> Vec<Self> {
        let parent = Parent::at_top(project, seed.cluster(), &seed.rendered.unit);
        Self::held_by(project, &seed.candidate.plan, seed.rendered, &parent)
    }

    /// The Kustomization that Flux Operator starts a cluster with.
    pub fn of_bootstrap(project: &Project, Bootstrap { kustomization, edits, place }: Bootstrap) -> Option<Self> {
        let base = Base::Objects(vec![kustomization.clone()]);
        let patched =
            project.kustomizations.builder.overlay(&place.folder, base, &edits, Restrictor::None).objects.pop();
        let origin = project.tree.name_of(&place.folder);
        let (cluster, argo_home, is_unpatched) = (origin.clone(), origin.clone(), patched.is_none());
        let parent = Parent { cluster, argo_home, origin, place: Some(place), is_unpatched, ..Parent::default() };
        let mut requests =
            deploy::requests(&Locator { project }, &patched.unwrap_or(kustomization), parent.place.as_ref());
        Some(Self::new(project, requests.pop()?, parent))
    }

    /// What the entry points and releases in its unit inherit.
    pub fn as_parent(&self, project: &Project) -> Parent {
        let own = self.membership.as_ref().map(|membership| &membership.cluster);
        let cluster = own.unwrap_or(&self.plan.unit.identity).clone();
        let argo_home = if self.plan.unit.kind == UnitKind::Argo { &self.parent.argo_home } else { &cluster }.clone();
        let is_release = self.plan.unit.kind == UnitKind::Release;
        let has_no_source = is_release || deploy::is_resource_set(&self.node);
        let place = self.place.clone().or_else(|| self.parent.place.clone().filter(|_| has_no_source));
        Parent { cluster, argo_home, place, ..self.parent.clone() }.within(project, &self.plan.unit)
    }

    /// Tells it from others that come from the same text. Two units may each patch one HelmRelease.
    pub fn key(&self) -> String {
        let holder = self.plan.unit.deployer.holder.as_ref().map_or("", |(identity, _)| identity);
        [&self.plan.unit.identity, holder].concat()
    }

    /// The releases among the objects of `holder`.
    pub fn releases(project: &Project, holder: &Rendered, parent: &Parent, inputs: &ReleaseInputs) -> Vec<Self> {
        let (locator, Rendered { unit: holder, membership, .. }) = (Locator { project }, holder);
        let entry_of = |object: &Node| {
            let request = HelmRelease { object, holder, inputs }.request(&locator, parent.place.as_ref());
            let stays_here = request.destination == Destination::Here;
            let mut entry = Self::new(project, request, parent.clone());
            let unit = &mut entry.plan.unit;
            if stays_here {
                let (identity, kind) = holder.family();
                unit.deployer.holder = Some((identity.to_owned(), kind));
                entry.membership.clone_from(membership);
            }
            if unit.folder.is_empty() {
                unit.folder.clone_from(&holder.folder);
            }
            unit.usages = holder.usages.for_file(object.span().file);
            unit.deployer.is_unpatched = holder.deployer.is_unpatched;
            entry
        };
        holder.objects.iter().filter(|object| is_installed(object, holder)).map(entry_of).collect()
    }

    /// The entry points among what a plan has rendered.
    pub fn held_by(project: &Project, plan: &Plan, rendered: &Rendered, parent: &Parent) -> Vec<Self> {
        let unit = &rendered.unit;
        let locator = Locator { project };
        let requests_of = |object: &Node| deploy::requests(&locator, object, parent.place.as_ref());
        let mut requests: Vec<Request> = unit.objects.iter().flat_map(requests_of).collect();
        for request in requests.iter_mut().filter(|request| deploy::is_resource_set(&request.entry_point)) {
            request.unit.filled = unit.filled.clone();
        }
        // The files of a plain folder may be alternatives.
        if unit.kind != UnitKind::Folder {
            deploy::report_namesakes(&mut requests);
        }
        let mut entries: Vec<Self> =
            requests.into_iter().map(|request| Self::new(project, request, parent.clone())).collect();
        // Otherwise one fault would turn all that the entry points apply into roots with no variables.
        if unit.has_failed && !unit.kustomizations.is_empty() {
            let unpatched = Parent { is_unpatched: true, ..parent.clone() };
            for path in plan.paths().filter(|path| path.starts_with(project.root()) && project.has_entry_point(path)) {
                let objects = read_manifest(project.tree.load(path)).objects;
                let requests = objects.iter().flat_map(requests_of);
                entries.extend(requests.map(|request| Self::new(project, request, unpatched.clone())));
            }
        }
        entries
    }

    fn new(project: &Project, request: Request, parent: Parent) -> Self {
        let Request { entry_point: node, mut unit, sources, destination, wave, depends_on, place, missing, .. } =
            request;
        let name = text(&node, &["metadata", "name"]).unwrap_or_default();
        let namespace = text(&node, &["metadata", "namespace"]);
        let who = namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"));
        let is_release = unit.kind == UnitKind::Release;
        let is_named_by_kind = is_release || deploy::is_resource_set(&node);
        unit.name = format!("{} {who}", node.get_str("kind").unwrap_or_default());
        // These are often named like the Kustomization that holds them.
        unit.identity = format!("{}/{}", parent.origin, if is_named_by_kind { &unit.name } else { &who });
        unit.settings = parent.settings;
        unit.deployer.entry_point = Some(node.clone());
        unit.deployer.is_unpatched = parent.is_unpatched;
        unit.deployer.home.clone_from(&parent.argo_home);
        unit.steering_files.extend(node.files().into_iter().map(|file| project.tree.path_of(file)));
        unit.steering_files.extend_from_slice(&parent.steering_files);
        if let Some(Place { folder, .. }) = &place {
            unit.folder = project.tree.name_of(folder);
            if !is_release {
                unit.name.clone_from(&unit.folder);
            }
            unit.roots.push(folder.clone());
            unit.settings = unit.settings.or_else(|| project.settings_for(folder));
            if let Some(position) = listed_at(project, folder) {
                project.adopt(&mut unit, position);
            }
        }
        let cluster = match destination {
            Destination::Here => Some(parent.cluster.clone()),
            Destination::Home => Some(parent.argo_home.clone()),
            Destination::Shared(name) => Some(name),
            Destination::Local(name) => Some(format!("{} ({name})", parent.cluster)),
            Destination::Unknown => None,
        };
        let entry_point = name.to_owned();
        let membership =
            cluster.map(|cluster| Membership { cluster, entry_point, wave, depends_on, is_bootstrapped: false });
        let missing = if parent.is_unpatched { Vec::new() } else { missing };
        Self { plan: Plan::new(project, unit, sources), node, parent, place, missing, membership }
    }
}

/// A listed unit that has values of its own stays a unit of its own.
pub fn listed_at(project: &Project, folder: &Path) -> Option<usize> {
    let is_adopted = |at: &usize| project.listed[*at] == folder && project.options.units[*at].values.is_empty();
    project.settings_for(folder).filter(is_adopted)
}
