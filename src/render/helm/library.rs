//! Finds charts, and reads each once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::CHART_FILE;
use super::chart::Chart;
use super::metadata::Dependency;
use super::refusal::Refusal;
use super::store::{self, Stored};
use crate::render::template::{Constraints, Version};
use crate::source::{EntryKind, FileTree, is_within, normalize};
use crate::support::limits;

pub type Loaded = Result<Arc<Chart>, Refusal>;

pub struct Library<'s> {
    tree: &'s FileTree<'s>,
    root: PathBuf,
    /// Folders that hold charts as `NAME-VERSION` or `NAME-VERSION.tgz`.
    shelves: Vec<PathBuf>,
    shelved: OnceLock<Vec<PathBuf>>,
    charts: Mutex<HashMap<PathBuf, Arc<OnceLock<Loaded>>>>,
}

impl<'s> Library<'s> {
    pub fn new(tree: &'s FileTree<'s>, root: &Path, shelves: Vec<PathBuf>) -> Self {
        Self { tree, root: root.to_owned(), shelves, shelved: OnceLock::new(), charts: Mutex::default() }
    }

    pub fn is_shelved(&self, path: &Path) -> bool {
        self.shelves.iter().any(|shelf| is_within(path, shelf))
    }

    pub fn load(&self, path: &Path) -> Loaded {
        let slot =
            self.charts.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()).or_default().clone();
        slot.get_or_init(|| self.read(path)).clone()
    }

    fn read(&self, path: &Path) -> Loaded {
        let (tree, mut room) = (self.tree, limits::CHART_BYTES);
        // The user vouches for what a shelf links to, but a chart there may read only its own files.
        let bounds = if self.is_shelved(path) { path } else { &self.root };
        let files =
            match store::resolve_within(tree, path, bounds).map_err(|error| store::barred(tree, path, &error))? {
                EntryKind::File => Stored::at(path.to_owned()).unpack(tree, &mut room)?,
                _ => store::list(tree, path, bounds)?,
            };
        Chart::load(tree, path, files, &mut room, 0).map(Arc::new)
    }

    /// The newest version on the shelves that the range allows.
    pub fn find(&self, name: &str, range: &str) -> Option<PathBuf> {
        let list = |shelf: &PathBuf| {
            let mut paths: Vec<_> =
                self.tree.filesystem.list(shelf).into_iter().flatten().map(|(name, _)| shelf.join(name)).collect();
            paths.sort();
            paths
        };
        let constraints = Constraints::parse(if range.is_empty() { "*" } else { range })?;
        let version_of = |path: &Path| {
            let rest = path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?;
            let version = rest.strip_suffix(".tgz").unwrap_or(rest);
            // `app-2-1.0.0` is no version of `app`.
            Version::parse(version).filter(|parsed| {
                version.split('-').next().is_some_and(|numbers| numbers.contains('.')) && constraints.allow(parsed)
            })
        };
        let shelved = self.shelved.get_or_init(|| self.shelves.iter().flat_map(list).collect());
        let candidates = shelved.iter().rev().filter_map(|path| Some((version_of(path)?, path)));
        candidates.max_by(|(left, _), (right, _)| left.compare(right)).map(|(_, path)| path.clone())
    }

    /// What `helm dependency build` would put into the chart's `charts` folder.
    pub fn fetch(&self, parent: &Chart, dependency: &Dependency) -> Option<Loaded> {
        let path = match dependency.repository().strip_prefix("file://") {
            Some(relative) if !parent.is_packed => {
                let folder = normalize(&parent.folder.join(relative));
                let is_there =
                    is_within(&folder, &self.root) && self.tree.filesystem.kind(&folder.join(CHART_FILE)).is_ok();
                is_there.then_some(folder)
            }
            _ => None,
        };
        let locked =
            parent.locked_version(self.tree, dependency).and_then(|version| self.find(&dependency.name, &version));
        Some(self.load(&path.or(locked).or_else(|| self.find(&dependency.name, &dependency.version()))?))
    }
}
