//! What a unit is made from, known before it is rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::Unit;
use super::focus::Authors;
use super::kustomizations::files_of;
use super::project::Project;
use super::walk::File;
use crate::render::helm::Release;
use crate::render::kustomize::{References, Restrictor};
use crate::yaml::Node;

pub enum Source {
    Kustomize(Kustomize),
    Chart(Release),
    Files(Vec<File>),
    /// A folder that a plugin renders, so that its files are not checked as they stand.
    Plugin(Vec<File>),
}

#[derive(Default)]
pub struct Kustomize {
    pub folder: PathBuf,
    pub restrictor: Restrictor,
    /// A further kustomization, which the deployer lays over the folder's own or uses in place of a missing one.
    pub overlay: Option<Node>,
    /// The bases and components that `overlay` names.
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

/// How much of a unit the given paths ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// The objects that the given files define or patch.
    Part,
    Whole,
}

pub struct Plan {
    /// Everything but its objects.
    pub unit: Unit,
    pub sources: Vec<Source>,
    /// All that the sources use.
    pub kustomizations: Vec<Arc<References>>,
}

impl Plan {
    pub fn new(project: &Project, unit: Unit, sources: Vec<Source>) -> Self {
        let folders = sources.iter().filter_map(Source::kustomize).flat_map(|it| it.folders.iter().chain([&it.folder]));
        let kustomizations = project.kustomizations.reached_from(folders.map(PathBuf::as_path));
        Self { unit, sources, kustomizations }
    }

    /// The files that it reads. A chart's folder stands for all in it.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let own = self.sources.iter().flat_map(|source| -> Box<dyn Iterator<Item = &Path>> {
            match source {
                Source::Kustomize(kustomize) => Box::new(kustomize.files.iter().map(PathBuf::as_path)),
                Source::Chart(release) => Box::new(release.values_files().chain([release.chart.as_path()])),
                Source::Files(files) | Source::Plugin(files) => Box::new(files.iter().map(|file| file.path.as_path())),
            }
        });
        own.chain(self.kustomizations.iter().flat_map(|references| files_of(references)))
    }

    pub fn charts(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|source| match source {
            Source::Chart(release) => Some(release.chart.as_path()),
            _ => None,
        })
    }

    pub fn interest(&self, project: &Project) -> Interest {
        let focus = &project.focus;
        let held_deleted = |folder: &Path| {
            let mut deleted = project.request.deleted.iter().filter(|it| focus.names(it));
            deleted.any(|it| it.parent() == Some(folder) && super::walk::has_manifest_extension(it.as_os_str()))
        };
        let is_whole = |source: &Source| match source {
            Source::Kustomize(Kustomize { folder, files, .. }) => {
                focus.covers(folder)
                    || project.kustomizations.of(folder).is_some_and(|own| focus.names(&own.file))
                    || files.iter().filter_map(|file| file.parent()).any(held_deleted)
            }
            Source::Chart(release) => focus.covers(&release.chart) || release.values_files().any(|it| focus.names(it)),
            Source::Files(files) | Source::Plugin(files) => {
                (!files.is_empty() && files.iter().all(|file| focus.contains(&file.path)))
                    || files.iter().filter_map(|file| file.path.parent()).any(held_deleted)
            }
        };
        if self.sources.iter().any(is_whole) {
            Interest::Whole
        } else if self.paths().any(|path| focus.contains(path)) || self.charts().any(|chart| focus.lies_within(chart)) {
            Interest::Part
        } else {
            Interest::None
        }
    }

    /// For each object, whether no given file defines or patches it.
    pub fn untouched(&self, project: &Project, objects: &[Node]) -> Vec<bool> {
        let focus = &project.focus;
        let authors = Authors::new(project.tree, objects);
        // A file that only removes or configures leaves no trace, so all that its kustomization builds stands for it.
        let is_traceless = |file: &Path| focus.contains(file) && !authors.include(file);
        let asked = self.kustomizations.iter().filter(|it| focus.contains(&it.file) || files_of(it).any(is_traceless));
        let (mut waiting, mut seen, mut folders) = (Vec::from_iter(asked), HashSet::default(), Vec::new());
        while let Some(references) = waiting.pop() {
            let Some(folder) = references.file.parent().filter(|folder| seen.insert(*folder)) else { continue };
            folders.push(folder);
            // A component works on all that its users have gathered.
            if references.is_component {
                let users = self.kustomizations.iter().filter(|it| it.folders.iter().any(|used| used == folder));
                let is_applied_by_deployer =
                    |it: &Kustomize| it.folder == folder || it.folders.iter().any(|it| it == folder);
                if self.sources.iter().filter_map(Source::kustomize).any(is_applied_by_deployer) {
                    return Vec::new();
                }
                waiting.extend(users);
            }
        }
        let below = project.kustomizations.reached_from(folders);
        let watched: HashSet<&Path> = below.iter().flat_map(|references| files_of(references)).collect();
        let shapes_output = |file: &&PathBuf| file.extension().is_none_or(|it| it != "md") && is_traceless(file);
        let charts: Vec<&Path> = self
            .charts()
            .filter(|chart| project.request.files.iter().filter(shapes_output).any(|file| file.starts_with(chart)))
            .collect();
        authors.untouched(|file| {
            focus.contains(file) || watched.contains(file) || charts.iter().any(|chart| file.starts_with(chart))
        })
    }
}

impl Source {
    fn kustomize(&self) -> Option<&Kustomize> {
        match self {
            Self::Kustomize(kustomize) => Some(kustomize),
            _ => None,
        }
    }
}
