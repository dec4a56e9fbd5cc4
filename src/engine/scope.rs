//! Which findings touch the given paths. The rules never see this: paths filter, and do not change the analysis.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::config::Options;
use crate::diagnostic::{Diagnostic, Relevance, Severity};
use crate::fleet::{Focus, Unit, UnitKind};
use crate::index::Applied;
use crate::model::{Object, ObjectId, Origin};
use crate::render::kustomize::{KUSTOMIZATION_NAMES, References};
use crate::source::{FileId, FileTree, Span};
use crate::support::workers::TREES_PER_JOB;

/// How much of a unit the given paths touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// The objects that the given files define or patch.
    Part,
    Whole,
}

struct OfCluster {
    interests: Vec<Interest>,
    is_touched: Vec<bool>,
}

pub struct Scope {
    pub focus: Focus,
    clusters: Vec<OfCluster>,
    /// The hook reports what is new anywhere, so its files only add the old findings that touch them.
    is_hook: bool,
}

impl Scope {
    pub fn new(focus: Focus, clusters: &[Applied], tree: &FileTree, options: &Options) -> Self {
        let touch = Touch { focus: &focus, tree, is_hook: options.is_hook };
        let clusters = clusters.par_iter().with_min_len(TREES_PER_JOB / 4).map(|it| touch.cluster(it)).collect();
        Self { focus, clusters, is_hook: options.is_hook }
    }

    /// For counts and lists.
    pub fn interest(&self, (cluster, unit): (usize, usize)) -> Interest {
        if self.is_hook { Interest::Whole } else { self.clusters[cluster].interests[unit] }
    }

    /// For counts and lists.
    pub fn includes(&self, id: ObjectId) -> bool {
        self.is_hook || self.is_touched(id)
    }

    pub fn includes_path(&self, path: &Path) -> bool {
        self.is_hook || self.focus.contains(path)
    }

    fn is_touched(&self, id: ObjectId) -> bool {
        let Origin::Written(cluster) = id.origin else { return false };
        self.clusters[cluster as usize].is_touched[id.position as usize]
    }

    /// For a finding that rests on these objects.
    pub fn relevance(&self, diagnostic: &Diagnostic, involved: &[ObjectId], tree: &FileTree) -> Relevance {
        self.rate(involved.iter().any(|id| self.is_touched(*id)), diagnostic, tree)
    }

    /// For what went wrong before a unit had objects. If it does not build, all its files are unchecked.
    pub fn relevance_in(
        &self,
        diagnostic: &Diagnostic,
        unit: &Unit,
        (cluster, position): (usize, usize),
        tree: &FileTree,
    ) -> Relevance {
        let is_touched = match self.clusters[cluster].interests[position] {
            Interest::Whole => true,
            Interest::Part => unit.has_failed && diagnostic.severity == Severity::Error,
            Interest::None => false,
        };
        self.rate(is_touched, diagnostic, tree)
    }

    fn rate(&self, is_touched: bool, diagnostic: &Diagnostic, tree: &FileTree) -> Relevance {
        let is_given = |span: Span| self.focus.contains(&tree.path_of(span.file));
        let is_touched =
            is_touched || diagnostic.spans().any(|span| is_given(span) || is_given(tree.sources.written_at(span)));
        match (is_touched, self.is_hook) {
            (true, true) => Relevance::EvenIfOld,
            (true, false) | (false, true) => Relevance::IfNew,
            (false, false) => Relevance::None,
        }
    }
}

struct Touch<'a> {
    focus: &'a Focus,
    tree: &'a FileTree<'a>,
    is_hook: bool,
}

impl Touch<'_> {
    fn cluster(&self, applied: &Applied) -> OfCluster {
        let interests: Vec<Interest> = applied.cluster.units.iter().map(|unit| self.interest(unit)).collect();
        let mut is_touched = Vec::with_capacity(applied.objects.len());
        for (position, (unit, interest)) in applied.cluster.units.iter().zip(&interests).enumerate() {
            let objects = applied.objects_of(position);
            match interest {
                Interest::Part => is_touched.extend(self.objects(unit, objects)),
                all_or_none => is_touched.extend(objects.iter().map(|_| *all_or_none == Interest::Whole)),
            }
        }
        OfCluster { interests, is_touched }
    }

    fn interest(&self, unit: &Unit) -> Interest {
        let is_used = || unit.files.iter().chain(&unit.steering_files).any(|file| self.focus.contains(file));
        let lies_in_chart = || unit.kind == UnitKind::Chart && unit.roots.iter().any(|it| self.focus.lies_within(it));
        if unit.kind == UnitKind::Stdin || (!self.is_hook && self.focus.holds_all_of(unit)) {
            Interest::Whole
        } else if is_used() || lies_in_chart() {
            Interest::Part
        } else {
            Interest::None
        }
    }

    /// For each object, whether a given file has a part in it.
    fn objects(&self, unit: &Unit, objects: &[Object]) -> Vec<bool> {
        let authors: Vec<Vec<FileId>> =
            objects.par_iter().with_min_len(TREES_PER_JOB).map(|object| object.node.files()).collect();
        let distinct: HashSet<FileId> = authors.iter().flatten().copied().collect();
        // In a build, what comes from a chart or from elsewhere belongs to the file that asks for it.
        let owner = |id: FileId| match self.tree.sources.file(id).trail() {
            Some(trail) if !unit.kustomizations.is_empty() => trail.requested_at.file,
            _ => id,
        };
        let paths: HashMap<FileId, PathBuf> =
            distinct.into_iter().map(|id| (id, self.tree.path_of(owner(id)))).collect();
        let watched = match self.is_hook {
            true => Some(HashSet::default()),
            false => self.files_standing_in(unit, &paths.values().map(PathBuf::as_path).collect()),
        };
        let Some(watched) = watched else { return vec![true; objects.len()] };
        // A kustomization's labels are in every object, and an edit of it must not bring up every old finding.
        let is_kustomization = |path: &Path| KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name));
        let is_given = |path: &Path| self.focus.contains(path) && !(self.is_hook && is_kustomization(path));
        let given = paths.iter().filter(|(_, path)| is_given(path) || watched.contains(path.as_path()));
        let given: HashSet<FileId> = given.map(|(id, _)| *id).collect();
        authors.iter().map(|files| files.iter().any(|file| given.contains(file))).collect()
    }

    /// A file that only removes or configures leaves no trace in any object, so all that its kustomization builds
    /// stands in for it. `None` when that is the whole unit.
    fn files_standing_in<'u>(&self, unit: &'u Unit, authors: &HashSet<&Path>) -> Option<HashSet<&'u Path>> {
        let is_traceless = |file: &Path| self.focus.contains(file) && !authors.contains(file);
        let listed: HashSet<&Path> = unit.kustomizations.iter().flat_map(|used| used.paths()).collect();
        let is_plain = matches!(unit.kind, UnitKind::Folder | UnitKind::Listed);
        if !is_plain && unit.files.iter().any(|file| is_traceless(file) && !listed.contains(file.as_path())) {
            return None;
        }
        let all = || unit.kustomizations.iter().map(|used| &**used);
        let folder_of = |used: &'u References| used.file.parent().unwrap_or(&used.file);
        let by_folder: HashMap<&Path, &References> = all().map(|used| (folder_of(used), used)).collect();
        let mut users: HashMap<&Path, Vec<&References>> = HashMap::default();
        all().for_each(|user| user.folders.iter().for_each(|base| users.entry(base).or_default().push(user)));

        let mut waiting: Vec<_> =
            all().filter(|it| self.focus.contains(&it.file) || it.paths().any(is_traceless)).collect();
        let (mut tops, mut seen) = (Vec::new(), HashSet::default());
        while let Some(used) = waiting.pop() {
            if seen.insert(&used.file) {
                tops.push(used);
                // A component works on all that its users have gathered. One with no user is the deployer's.
                if used.is_component {
                    waiting.extend(users.get(folder_of(used))?);
                }
            }
        }
        let mut files = HashSet::default();
        while let Some(used) = tops.pop() {
            if files.insert(used.file.as_path()) {
                files.extend(used.files.iter().map(PathBuf::as_path));
                tops.extend(used.folders.iter().filter_map(|base| by_folder.get(base.as_path())));
            }
        }
        Some(files)
    }
}
