//! Which paths of a project are searched.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;

use super::given::{ProjectPaths, project_root, real_or_same};
use super::ignores::{Excludes, IgnoreFiles};
use crate::config::Options;
use crate::fleet::{Focus, Skip};
use crate::source::{EntryKind, FileTree, Repository, repository_top};
use crate::support::{Error, limits};

pub struct Bounds<'a> {
    pub tree: &'a FileTree<'a>,
    pub given: ProjectPaths,
    /// What the user asked for by name. The files of a commit are not among it.
    pub named: Focus,
    pub ignore_files: IgnoreFiles,
    excludes: Excludes,
    /// The named files that the configuration excludes, with their folders if it excludes those.
    despite_excludes: Focus,
    /// The cluster files and the previous state.
    reserved: Focus,
    /// `None` inside when git cannot tell.
    tracked: OnceLock<Option<HashSet<OsString>>>,
}

impl<'a> Bounds<'a> {
    pub fn new(tree: &'a FileTree<'a>, given: ProjectPaths, options: &Options) -> Result<Self, Error> {
        let resolve = |path: &PathBuf| real_or_same(tree, &tree.absolute(path));
        let mut reserved = Focus::default();
        let cluster_files = options.cluster.iter().chain(options.units.iter().flat_map(|unit| &unit.cluster));
        cluster_files.for_each(|file| reserved.add_file(&resolve(file)));
        let holds_given = |copy: &PathBuf| given.folders.iter().chain(&given.files).any(|path| path.starts_with(copy));
        options.previous.iter().map(resolve).filter(|copy| !holds_given(copy)).for_each(|it| reserved.add_folder(&it));

        let excludes_root = if options.exclude.is_empty() { PathBuf::new() } else { project_root(tree, options) };
        let excludes = Excludes::new(&excludes_root, &options.exclude)?;
        let (mut named, mut despite_excludes) = (Focus::default(), Focus::default());
        if !options.paths_are_changes {
            given.folders.iter().for_each(|folder| named.add_folder(folder));
            for file in given.files.iter().filter(|file| !reserved.contains(file)) {
                named.add_file(file);
                match file.parent().filter(|folder| excludes.hides(folder, true)) {
                    Some(folder) => despite_excludes.add_folder(folder),
                    None if excludes.hides(file, false) => despite_excludes.add_file(file),
                    None => {}
                }
            }
        }
        let (ignore_files, tracked) = Default::default();
        Ok(Self { tree, given, named, ignore_files, excludes, despite_excludes, reserved, tracked })
    }

    /// Why the settings set a path aside.
    pub fn reason_to_leave(&self, path: &Path, is_folder: bool) -> Option<Skip> {
        if self.reserved.contains(path) {
            return Some(Skip::Reserved);
        }
        let is_lifted = || self.despite_excludes.contains(path) || self.despite_excludes.lies_within(path);
        (self.excludes.hides(path, is_folder) && !is_lifted()).then_some(Skip::Excluded)
    }

    /// Whether git tracks the path, or something below it. When git cannot tell, every path may be tracked.
    pub fn is_tracked(&self, path: &Path) -> bool {
        let ask_git = || {
            let Some(top) = repository_top(self.tree.filesystem, &self.given.root) else {
                return Some(HashSet::default());
            };
            let mut paths = HashSet::default();
            for file in Repository::at(top).tracked().ok()? {
                file.ancestors().all(|above| paths.insert(OsString::from(above)));
            }
            Some(paths)
        };
        self.tree.filesystem.is_tracked(path)
            || self.tracked.get_or_init(ask_git).as_ref().is_none_or(|tracked| tracked.contains(path.as_os_str()))
    }

    /// Whether a folder lies in a root that may be a home folder, and has nothing to do with the given paths.
    pub fn is_astray(&self, folder: &Path) -> bool {
        self.given.is_root_a_guess && !self.named.covers(folder) && !self.named.lies_within(folder)
    }

    /// Whether the root is the project. One that is only a guess must be small, apart from the given folders.
    pub fn is_root_the_project(&self) -> bool {
        if self.given.is_copy || !self.given.is_root_a_guess {
            return !self.given.is_copy;
        }
        let (mut waiting, mut count) = (vec![self.given.root.clone()], 0);
        while let Some(folder) = waiting.pop().filter(|_| count <= limits::GUESSED_PROJECT_ENTRIES) {
            if self.named.covers(&folder) {
                continue;
            }
            let entries = self.tree.filesystem.list(&folder).unwrap_or_default();
            if self.is_astray(&folder) && entries.iter().any(|(name, _)| name == ".git") {
                continue;
            }
            count += entries.len();
            let folders = entries.iter().filter(|(name, kind)| *kind == EntryKind::Folder && !is_hidden(name));
            waiting.extend(folders.map(|(name, _)| folder.join(name)));
        }
        count <= limits::GUESSED_PROJECT_ENTRIES
    }
}

pub fn is_hidden(folder_name: &std::ffi::OsStr) -> bool {
    folder_name.as_encoded_bytes().starts_with(b".") || folder_name == "node_modules"
}
