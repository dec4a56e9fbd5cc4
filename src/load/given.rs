//! Sorts the given paths by what they are, and by the project that they belong to.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::config::Options;
use crate::source::{EntryKind, FileTree, repository_top};
use crate::support::Error;

/// Why a path that should be read cannot be.
#[derive(Clone, Debug)]
pub enum Fault {
    Unreadable(Arc<io::Error>),
    LeavesRoot,
}

/// The given paths of one project. They are absolute, with links resolved.
#[derive(Default)]
pub struct ProjectPaths {
    pub root: PathBuf,
    /// The outermost folder at which the path of an entry point may start.
    pub top: PathBuf,
    /// Nothing says that the root is a project: it may be a home folder.
    pub is_root_a_guess: bool,
    /// The paths are an earlier copy of some files, and the rest of the root is no part of it.
    pub is_copy: bool,
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    pub deleted: Vec<PathBuf>,
    pub faults: Vec<(PathBuf, Fault)>,
}

#[derive(Default)]
pub struct Given {
    pub projects: Vec<ProjectPaths>,
    pub has_stdin: bool,
    /// Pipes, as a shell makes for `<(command)`.
    pub streams: Vec<PathBuf>,
}

enum PathKind {
    Stdin,
    Stream(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
    Deleted(PathBuf),
    Faulty(PathBuf, Fault),
}

/// The folder of the configuration, else the top of the git repository, else the working directory.
pub fn project_root(tree: &FileTree, options: &Options) -> PathBuf {
    let configured = options.root.as_ref().map(|root| tree.absolute(root));
    let root = configured.as_deref().or_else(|| repository_top(tree.filesystem, tree.working_directory));
    real_or_same(tree, root.unwrap_or(tree.working_directory))
}

pub fn real_or_same(tree: &FileTree, path: &Path) -> PathBuf {
    tree.filesystem.real_path(path).unwrap_or_else(|_| path.to_owned())
}

impl Given {
    pub fn new(tree: &FileTree, options: &Options) -> Result<Self, Error> {
        let root = project_root(tree, options);
        let here = real_or_same(tree, tree.working_directory);
        let mut given = Self::default();
        // The files of a commit are judged in the project that a run without paths would load.
        let only_project = options.paths_are_changes.then(|| given.project_of(&here, &root, tree, options));
        let paths = match options.paths.as_slice() {
            [] if options.is_hook => &[],
            [] => &[PathBuf::from(".")][..],
            paths => paths,
        };
        let kinds: Vec<_> = paths.par_iter().with_min_len(64).map(|path| classify(tree, &root, path)).collect();
        for (kind, written) in kinds.into_iter().zip(paths) {
            let kind = kind.map_err(|error| cannot_use(tree, written, &error))?;
            let folder = match &kind {
                PathKind::Stdin => {
                    given.has_stdin = true;
                    continue;
                }
                PathKind::Stream(path) => {
                    given.streams.push(path.clone());
                    continue;
                }
                PathKind::Folder(path) => path,
                PathKind::File(path) | PathKind::Deleted(path) | PathKind::Faulty(path, _) => {
                    path.parent().unwrap_or(path)
                }
            };
            let position = only_project.unwrap_or_else(|| given.project_of(folder, &root, tree, options));
            let project = &mut given.projects[position];
            match kind {
                PathKind::Folder(path) => project.folders.push(path),
                PathKind::File(path) => project.files.push(path),
                PathKind::Deleted(path) => project.deleted.push(path),
                PathKind::Faulty(path, fault) => project.faults.push((path, fault)),
                PathKind::Stdin | PathKind::Stream(_) => {}
            }
        }
        Ok(given)
    }

    /// A position in `projects`. A folder outside the root has a root of its own.
    fn project_of(&mut self, folder: &Path, root: &Path, tree: &FileTree, options: &Options) -> usize {
        let top_of = |folder| repository_top(tree.filesystem, folder);
        let is_inside = folder.starts_with(root);
        if is_inside && self.projects.first().is_some_and(|first| first.root == root && !first.is_root_a_guess) {
            return 0;
        }
        let (own_root, is_root_a_guess) = match top_of(folder) {
            _ if is_inside && (options.root.is_some() || top_of(root).is_some()) => (root, false),
            Some(top) => (top, false),
            None => (if is_inside { root } else { folder }, true),
        };
        self.projects.iter().position(|known| known.root == own_root).unwrap_or_else(|| {
            let (root, top) = (own_root.to_owned(), own_root.to_owned());
            self.projects.push(ProjectPaths { root, top, is_root_a_guess, ..ProjectPaths::default() });
            self.projects.len() - 1
        })
    }
}

pub fn cannot_use(tree: &FileTree, path: &Path, error: &io::Error) -> Error {
    Error::new(format!("{}: {}", path.display(), tree.unreadable(&tree.absolute(path), error).cause))
}

fn classify(tree: &FileTree, root: &Path, written: &Path) -> io::Result<PathKind> {
    if written == Path::new("-") {
        return Ok(PathKind::Stdin);
    }
    let path = tree.absolute(written);
    let kind = match tree.filesystem.kind(&path) {
        Ok(kind) => kind,
        Err(error) if is_link(tree, &path) => return Ok(PathKind::Faulty(path, Fault::Unreadable(error.into()))),
        Err(error) if error.kind() == io::ErrorKind::NotFound && path.starts_with(root) => {
            return Ok(PathKind::Deleted(path));
        }
        Err(error) => return Err(error),
    };
    let real = tree.filesystem.real_path(&path);
    if path.starts_with(root) && !path.starts_with("/dev") && !real.as_ref().is_ok_and(|real| real.starts_with(root)) {
        return Ok(PathKind::Faulty(path, Fault::LeavesRoot));
    }
    Ok(match (kind, real) {
        (EntryKind::Folder, real) => PathKind::Folder(real?),
        (EntryKind::File, Ok(real)) => PathKind::File(real),
        _ => PathKind::Stream(path),
    })
}

fn is_link(tree: &FileTree, path: &Path) -> bool {
    let entries = path.parent().and_then(|folder| tree.filesystem.list(folder).ok()).unwrap_or_default();
    entries.iter().any(|(name, kind)| *kind == EntryKind::Symlink && Some(name.as_os_str()) == path.file_name())
}
