//! The plain folders that may be applied together with that of a named manifest, and so are its context.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::UnitKind;
use super::candidates::Candidate;
use super::focus::Focus;
use super::manifest::looks_like_manifest;
use super::project::Project;

#[derive(Default)]
pub struct Neighbours {
    /// The plain folders that hold a named manifest.
    asked: Focus,
    parents: HashSet<PathBuf>,
}

impl Neighbours {
    pub fn new(project: &Project, candidates: &[Candidate]) -> Self {
        let mut neighbours = Self::default();
        let request = &project.request;
        if request.files.is_empty() || !request.seeks_context || request.is_root_a_guess {
            return neighbours;
        }
        let is_asked =
            |path: &Path| project.focus.names(path) && project.tree.load(path).is_ok_and(looks_like_manifest);
        for candidate in candidates.iter().filter(|it| is_plain(it) && it.plan.paths().any(is_asked)) {
            neighbours.asked.add_folder(&candidate.path);
            neighbours.parents.extend(candidate.path.parent().map(Path::to_owned));
        }
        neighbours
    }

    /// Whether it lies above, below or beside one of them. This must cover all that `Index::is_beside` accepts.
    pub fn include(&self, candidate: &Candidate) -> bool {
        let folder = &candidate.path;
        is_plain(candidate)
            && (self.asked.lies_within(folder)
                || self.asked.covers(folder)
                || folder.parent().is_some_and(|parent| self.parents.contains(parent)))
    }
}

fn is_plain(candidate: &Candidate) -> bool {
    candidate.plan.unit.kind == UnitKind::Folder
}
