//! One project, and what was asked about it.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Skip;
use super::deploy::mentions_entry_point;
use super::focus::Focus;
use super::ignores::{self, Excludes, IgnoreFiles};
use super::kustomizations::{Kustomizations, files_of};
use super::request::{Request, cannot_use, project_root, real_or_same};
use super::walk::{File, Folder, Purpose, Walk, has_manifest_extension};
use crate::config::Options;
use crate::render::helm::{CHART_FILE, Helm};
use crate::source::{EntryKind, FileTree, is_within};
use crate::support::Error;

/// Folders with these names hold what other folders complete.
const PART_FOLDERS: [&str; 4] = ["base", "bases", "components", "patches"];

pub struct Project<'a> {
    pub tree: &'a FileTree<'a>,
    pub options: &'a Options,
    pub request: Request,
    pub focus: Focus,
    pub kustomizations: Kustomizations<'a>,
    pub helm: Helm<'a>,
    pub ignore_files: IgnoreFiles,
    /// The path of each of `options.units`.
    pub listed: Vec<PathBuf>,
    /// Argo CD builds under the load restrictor unless its own settings, which may be in the project, say otherwise.
    pub argo_lifts_restrictor: bool,
    /// The folders below which every file was read.
    surveyed: Vec<PathBuf>,
    /// The files there that mention a Flux Kustomization or an Argo CD Application.
    with_entry_points: HashSet<PathBuf>,
    excludes: Excludes,
    /// The cluster files and the previous state.
    reserved: Vec<PathBuf>,
}

impl<'a> Project<'a> {
    pub fn new(tree: &'a FileTree<'a>, request: Request, options: &'a Options) -> Result<Self, Error> {
        let resolve = |path: &PathBuf| real_or_same(tree, &tree.absolute(path));
        let given = || request.folders.iter().chain(&request.files);
        let previous = options.previous.iter().map(resolve).filter(|it| !given().any(|path| path.starts_with(it)));
        let cluster = options.cluster.iter().chain(options.units.iter().flat_map(|unit| &unit.cluster)).map(resolve);
        let excludes_root = if options.exclude.is_empty() { PathBuf::new() } else { project_root(tree, options) };
        let mut project = Self {
            tree,
            options,
            focus: Focus::default(),
            kustomizations: Kustomizations::new(tree, &request.root),
            helm: Helm::new(tree, &request.root, options),
            ignore_files: IgnoreFiles::default(),
            listed: options.units.iter().map(|unit| resolve(&unit.path)).collect(),
            argo_lifts_restrictor: false,
            surveyed: Vec::new(),
            with_entry_points: HashSet::default(),
            excludes: Excludes::new(&excludes_root, &options.exclude)?,
            reserved: cluster.chain(previous).collect(),
            request,
        };
        for folder in &project.request.folders {
            if project.reason_to_leave(folder, true).is_none() {
                project.focus.add_folder(folder);
            }
        }
        for file in project.request.files.iter().chain(&project.request.deleted) {
            if project.reason_to_leave(file, false).is_none() {
                project.focus.add_file(file);
            }
        }
        Ok(project)
    }

    /// Why a path is left alone even when it is named.
    pub fn reason_to_leave(&self, path: &Path, is_folder: bool) -> Option<Skip> {
        if self.reserved.iter().any(|reserved| is_within(path, reserved)) {
            return Some(Skip::Reserved);
        }
        self.excludes.hides(path, is_folder).then_some(Skip::Excluded)
    }

    /// A file or folder, with links resolved, if it exists within the root.
    pub fn resolve(&self, path: &Path) -> Option<(PathBuf, EntryKind)> {
        let kind = self.tree.filesystem.kind(path).ok()?;
        let real = self.tree.filesystem.real_path(path).ok().filter(|real| real.starts_with(&self.request.root))?;
        Some((real, kind))
    }

    pub fn is_chart(&self, folder: &Path) -> bool {
        self.tree.filesystem.kind(&folder.join(CHART_FILE)).is_ok_and(|kind| kind == EntryKind::File)
    }

    pub fn walk(&self, start: &Path, purpose: Purpose, ignore_files: &[&str]) -> Vec<Folder> {
        Walk { project: self, purpose, ignore_files }.below(&[start.to_owned()])
    }

    /// Whether the survey saw an entry point, or may have missed one that a base outside it holds.
    pub fn may_have_entry_points(&self) -> bool {
        !self.with_entry_points.is_empty() || !self.surveyed.contains(&self.request.root)
    }

    pub fn has_entry_point(&self, file: &Path) -> bool {
        if self.surveyed.iter().any(|folder| is_within(file, folder)) {
            return !self.with_entry_points.is_empty() && self.with_entry_points.contains(file);
        }
        has_manifest_extension(file.as_os_str())
            && self.text_of(file).is_some_and(|it| mentions_entry_point(it.as_bytes()))
    }

    /// `None` for what is no regular file, which might block a read.
    pub fn text_of(&self, path: &Path) -> Option<&'a str> {
        self.tree.filesystem.kind(path).ok().filter(|kind| *kind == EntryKind::File)?;
        Some(&self.tree.load(path).ok()?.text)
    }

    pub fn has_entry_point_below(&self, folder: &Path) -> bool {
        self.with_entry_points.iter().any(|file| is_within(file, folder))
    }

    /// Walks the given folders, or the whole project when units elsewhere may use what was given.
    pub fn survey(&mut self) -> Result<Vec<Folder>, Error> {
        let Request { root, files, deleted, seeks_context, .. } = &self.request;
        let mut starts: Vec<PathBuf> =
            self.request.folders.iter().filter(|it| self.focus.covers(it)).cloned().collect();
        starts.sort();
        starts.dedup_by(|inner, outer| inner.starts_with(outer));
        let walk = Walk { project: self, purpose: Purpose::Survey, ignore_files: ignores::GIT };
        let may_widen = *seeks_context && !starts.contains(root);
        let has_files = files.iter().chain(deleted).any(|file| self.focus.names(file));
        let own =
            (!may_widen || !(has_files || starts.iter().any(|it| self.is_a_part(it)))).then(|| walk.below(&starts));
        let has_variables = |folders: &[Folder]| folders.iter().flat_map(|it| &it.files).any(|file| file.has_variable);
        let mut folders = match own.filter(|folders| !may_widen || !has_variables(folders)) {
            Some(folders) => folders,
            None => {
                starts = vec![root.clone()];
                walk.below(&starts)
            }
        };
        if !self.options.paths_are_changes {
            self.add_named_files(&mut folders);
        }
        let marked = folders.iter().flat_map(|folder| &folder.files).filter(|file| file.has_entry_point);
        self.with_entry_points = marked.map(|file| file.path.clone()).collect();
        self.surveyed = starts;
        self.argo_lifts_restrictor = !self.with_entry_points.is_empty() && self.mentions_no_restrictor(&folders);
        self.focus_on_kustomizations(&folders)?;
        Ok(folders)
    }

    /// Whether a folder shows signs that it is not applied by itself.
    fn is_a_part(&self, folder: &Path) -> bool {
        let root = &self.request.root;
        let mut names = folder.strip_prefix(root).into_iter().flatten();
        let mut above = folder.ancestors().skip(1).take_while(|above| above.starts_with(root));
        names.any(|name| PART_FOLDERS.iter().any(|known| name == *known))
            || above.any(|above| self.kustomizations.of(above).is_some() || self.is_chart(above))
            || self.kustomizations.of(folder).is_some_and(|references| references.is_component)
    }

    fn mentions_no_restrictor(&self, folders: &[Folder]) -> bool {
        let is_about_argo = |file: &&File| {
            let path = file.path.strip_prefix(&self.request.root).unwrap_or(&file.path);
            ["argo", "gitops"].iter().any(|word| path.to_string_lossy().contains(word))
        };
        let mut files = folders.iter().flat_map(|folder| &folder.files).filter(is_about_argo);
        files.any(|file| self.tree.load(&file.path).is_ok_and(|it| it.text.contains("LoadRestrictionsNone")))
    }

    /// The walk passes over files with other extensions, and does not happen at all for a previous state in one file.
    fn add_named_files(&self, folders: &mut Vec<Folder>) {
        for path in self.request.files.iter().filter(|path| self.focus.names(path)) {
            let parent = path.parent().unwrap_or(path);
            let search = folders.binary_search_by(|folder| folder.path.as_os_str().cmp(parent.as_os_str()));
            let position = search.unwrap_or_else(|position| {
                folders.insert(position, Folder { path: parent.to_owned(), ..Folder::default() });
                position
            });
            let files = &mut folders[position].files;
            if !files.iter().any(|file| file.path.as_os_str() == path.as_os_str()) {
                files.push(File::new(path.clone()));
            }
        }
    }

    /// A kustomization stands in for a named file that its references do not show: a deleted one, or one that a
    /// transformer's configuration names.
    fn focus_on_kustomizations(&mut self, folders: &[Folder]) -> Result<(), Error> {
        let Self { kustomizations, request, .. } = &*self;
        let with_kustomization =
            || folders.iter().filter(|folder| folder.has_kustomization).map(|it| it.path.as_path());
        let mut users: Vec<&Path> = Vec::new();
        for deleted in &request.deleted {
            let known = users.len();
            users.extend(with_kustomization().filter(|folder| kustomizations.names_deleted(folder, deleted)));
            if users.len() == known && !self.options.paths_are_changes {
                let error = self.tree.filesystem.kind(deleted).err().unwrap_or(io::ErrorKind::NotFound.into());
                return Err(cannot_use(self.tree, Path::new(&self.tree.name_of(deleted)), &error));
            }
        }
        for file in
            request.files.iter().filter(|file| self.focus.names(file) && has_manifest_extension(file.as_os_str()))
        {
            let mut above = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&request.root));
            let nearest = above.find_map(|folder| Some((folder, kustomizations.of(folder)?)));
            let unlisting = nearest.filter(|(_, references)| !files_of(references).any(|named| named == file));
            users.extend(unlisting.map(|(folder, _)| folder).filter(|it| kustomizations.may_name_files_indirectly(it)));
        }
        let users: Vec<_> = users.into_iter().filter_map(|folder| kustomizations.of(folder)).collect();
        users.iter().for_each(|references| self.focus.add_file(&references.file));
        Ok(())
    }
}
