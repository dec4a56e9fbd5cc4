//! Sorts the given paths by what they are, and by the project that they belong to.

use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::walk::Fault;
use crate::config::Options;
use crate::source::{EntryKind, FileTree, repository_top};
use crate::support::Error;

/// What is asked about one project. Paths are absolute, with links resolved.
#[derive(Default)]
pub struct Request {
    pub root: PathBuf,
    /// The outermost folder at which the path of an entry point may start.
    pub top: PathBuf,
    /// Nothing says that the root is a project: it may be a home folder.
    pub is_root_a_guess: bool,
    /// Whether the rest of the project is searched for units that use the paths.
    pub seeks_context: bool,
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    pub deleted: Vec<PathBuf>,
    pub faults: Vec<(PathBuf, Fault)>,
}

#[derive(Default)]
pub struct Requests {
    pub projects: Vec<Request>,
    pub has_stdin: bool,
    /// Pipes, as a shell makes for `<(command)`.
    pub streams: Vec<PathBuf>,
}

enum Given {
    Stdin,
    Stream(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
    Deleted(PathBuf),
    Faulty(PathBuf, Fault),
}

/// The folder of the configuration, else the top of the git repository, else the working directory.
pub fn project_root(tree: &FileTree, options: &Options) -> PathBuf {
    let root = options.root.as_ref().map(|root| tree.absolute(root));
    let root = root.as_deref().or_else(|| repository_top(tree.working_directory)).unwrap_or(tree.working_directory);
    real_or_same(tree, root)
}

pub fn real_or_same(tree: &FileTree, path: &Path) -> PathBuf {
    tree.filesystem.real_path(path).unwrap_or_else(|_| path.to_owned())
}

impl Requests {
    pub fn new(tree: &FileTree, paths: &[PathBuf], options: &Options) -> Result<Self, Error> {
        let root = project_root(tree, options);
        let given: Vec<_> = paths.par_iter().with_min_len(64).map(|path| classify(tree, &root, path)).collect();
        let mut requests = Self::default();
        for (given, written) in given.into_iter().zip(paths) {
            let given = given.map_err(|error| cannot_use(tree, written, &error))?;
            let mut project_of = |folder: Option<&Path>| {
                let folder = folder.unwrap_or(&root);
                let is_inside = folder.starts_with(&root);
                let own_root = if is_inside { &root } else { repository_top(folder).unwrap_or(folder) };
                requests.projects.iter().position(|known| known.root == own_root).unwrap_or_else(|| {
                    let is_known = (is_inside && options.root.is_some()) || repository_top(own_root).is_some();
                    let (root, top) = (own_root.to_owned(), own_root.to_owned());
                    let is_root_a_guess = !is_known;
                    requests.projects.push(Request {
                        root,
                        top,
                        is_root_a_guess,
                        seeks_context: true,
                        ..Request::default()
                    });
                    requests.projects.len() - 1
                })
            };
            let project = match &given {
                Given::Stdin | Given::Stream(_) => 0,
                Given::Folder(path) => project_of(Some(path)),
                Given::File(path) | Given::Deleted(path) | Given::Faulty(path, _) => project_of(path.parent()),
            };
            match given {
                Given::Stdin => requests.has_stdin = true,
                Given::Stream(path) => requests.streams.push(path),
                Given::Folder(path) => requests.projects[project].folders.push(path),
                Given::File(path) => requests.projects[project].files.push(path),
                Given::Deleted(path) => requests.projects[project].deleted.push(path),
                Given::Faulty(path, fault) => requests.projects[project].faults.push((path, fault)),
            }
        }
        Ok(requests)
    }
}

pub fn cannot_use(tree: &FileTree, path: &Path, error: &io::Error) -> Error {
    Error::new(format!("{}: {}", path.display(), tree.unreadable(&tree.absolute(path), error).cause))
}

fn classify(tree: &FileTree, root: &Path, written: &Path) -> io::Result<Given> {
    if written == Path::new("-") {
        return Ok(Given::Stdin);
    }
    let path = tree.absolute(written);
    let kind = match tree.filesystem.kind(&path) {
        Ok(kind) => kind,
        Err(error) if is_link(tree, &path) => return Ok(Given::Faulty(path, Fault::Unreadable(error.into()))),
        Err(error) if error.kind() == io::ErrorKind::NotFound && path.starts_with(root) => {
            return Ok(Given::Deleted(path));
        }
        Err(error) => return Err(error),
    };
    let real = tree.filesystem.real_path(&path);
    if path.starts_with(root) && !path.starts_with("/dev") && !real.as_ref().is_ok_and(|real| real.starts_with(root)) {
        return Ok(Given::Faulty(path, Fault::LeavesRoot));
    }
    Ok(match (kind, real) {
        (EntryKind::Folder, real) => Given::Folder(real?),
        (EntryKind::File, Ok(real)) => Given::File(real),
        _ => Given::Stream(path),
    })
}

fn is_link(tree: &FileTree, path: &Path) -> bool {
    let entries = path.parent().and_then(|folder| tree.filesystem.list(folder).ok()).unwrap_or_default();
    entries.iter().any(|(name, kind)| *kind == EntryKind::Symlink && Some(name.as_os_str()) == path.file_name())
}
