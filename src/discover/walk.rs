//! Lists one folder, with the files in it that may be manifests.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::Skip;
use super::deploy::mentions_entry_point;
use super::ignores::Ignores;
use super::manifest::looks_like_manifest;
use super::project::Project;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::KUSTOMIZATION_NAMES;
use crate::source::{EntryKind, FileId, Listing, OpenFolder};

/// Fewer files than this are not worth handing to another thread.
pub const FILES_PER_JOB: usize = 16;
/// Small jobs let a thread that gets ahead take over from the others.
pub const FOLDERS_PER_JOB: usize = 16;

#[derive(Clone, Debug)]
pub enum Fault {
    Unreadable(Arc<io::Error>),
    LeavesRoot,
}

#[derive(Clone, Debug)]
pub struct File {
    /// With links resolved.
    pub path: PathBuf,
    /// Its text, when the walk kept it.
    pub id: Option<FileId>,
    pub has_entry_point: bool,
    /// It is a manifest in which Flux may have something to fill in. Known only when the walk kept its text.
    pub has_variable: bool,
    /// A kustomization stands in its folder or above, so it may be a part of an object.
    pub is_near_kustomization: bool,
}

impl File {
    pub fn new(path: PathBuf) -> Self {
        Self { path, id: None, has_entry_point: false, has_variable: false, is_near_kustomization: false }
    }
}

#[derive(Default)]
pub struct Folder {
    pub path: PathBuf,
    pub files: Vec<File>,
    pub has_kustomization: bool,
    /// The chart that it is a part of.
    pub chart: Option<Arc<Path>>,
    pub skipped: Vec<(PathBuf, Skip)>,
    pub faults: Vec<(PathBuf, Fault)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Read every file, to find entry points.
    Survey,
    /// List as far down as the first kustomization on each way.
    Resources,
    /// List the folder alone.
    OneLevel,
    AllLevels,
}

pub struct Walk<'a> {
    pub project: &'a Project<'a>,
    pub purpose: Purpose,
    pub ignore_files: &'a [&'a str],
}

pub struct Visit {
    pub path: PathBuf,
    ignores: Ignores,
    chart: Option<Arc<Path>>,
    is_near_kustomization: bool,
}

impl Visit {
    pub fn first(path: &Path, ignores: Ignores) -> Self {
        Self { path: path.to_owned(), ignores, chart: None, is_near_kustomization: false }
    }
}

impl Walk<'_> {
    /// The folder, and the folders in it that are to be visited.
    pub fn visit(&self, visit: Visit) -> (Folder, Vec<Visit>) {
        let Visit { path, mut ignores, chart, mut is_near_kustomization } = visit;
        let Project { tree, focus, .. } = self.project;
        let mut folder = Folder::default();
        let (entries, open) = tree.filesystem.open(&path).unwrap_or_else(|error| {
            folder.faults.push((path.clone(), Fault::Unreadable(error.into())));
            (Vec::new(), None)
        });
        let is_astray = self.is_astray(&path);
        let listing = Listing::new(entries);
        let is_other_repository = is_astray && listing.kind_of(".git").is_some();
        let mut entries = if is_other_repository { &[] } else { listing.entries() };
        let has = |name: &str| !is_other_repository && listing.kind_of(name).is_some_and(|it| it != EntryKind::Folder);
        for name in self.ignore_files.iter().filter(|name| has(name)) {
            ignores = self.project.ignore_files.add(tree, ignores, &path, name);
        }
        let is_wanted = |name: &str| {
            let file = path.join(name);
            focus.names(&file) || self.reason_to_skip(&file, false, &ignores).is_none()
        };
        folder.has_kustomization = KUSTOMIZATION_NAMES.iter().any(|name| has(name) && is_wanted(name));
        let is_subchart = chart.as_ref().is_some_and(|chart| path.starts_with(chart.join("charts")));
        folder.chart = if has(CHART_FILE) && !is_subchart { Some(path.as_path().into()) } else { chart };
        is_near_kustomization |= entries.iter().any(|(name, _)| resembles_kustomization(name));
        if self.purpose == Purpose::Resources && folder.has_kustomization {
            entries = &[];
        }

        let mut below = Vec::new();
        for &(ref name, kind) in entries {
            let is_folder = kind == EntryKind::Folder;
            if (is_folder && self.purpose == Purpose::OneLevel)
                || (matches!(kind, EntryKind::File | EntryKind::Special) && !has_manifest_extension(name))
                || (is_astray && name.as_encoded_bytes().ends_with(b".json"))
            {
                continue;
            }
            let entry = joined(&path, name);
            let skip = self.reason_to_skip(&entry, is_folder, &ignores);
            let is_forced = matches!(skip, Some(Skip::Hidden | Skip::Ignored))
                && self.purpose == Purpose::Survey
                && !self.project.options.paths_are_changes
                && (focus.lies_within(&entry) || focus.names(&entry));
            match (skip.filter(|_| !is_forced), kind) {
                (Some(_), _) if name == ".git" => {}
                (Some(skip), _) => folder.skipped.push((entry, skip)),
                (None, EntryKind::Folder) => {
                    let ignores = if skip == Some(Skip::Ignored) { Ignores::default() } else { ignores.clone() };
                    below.push(Visit { path: entry, ignores, chart: folder.chart.clone(), is_near_kustomization });
                }
                (None, EntryKind::File) => folder.files.push(File::new(entry)),
                (None, EntryKind::Symlink) => self.follow(entry, &mut folder),
                (None, EntryKind::Special) => folder.skipped.push((entry, Skip::Special)),
            }
        }
        if is_near_kustomization || !below.is_empty() {
            self.project.kustomizations.builder.remember(&path, &listing);
        }
        let is_given = focus.covers(&path);
        let survey = |file: &mut File| {
            file.is_near_kustomization = is_near_kustomization;
            match self.purpose {
                Purpose::Survey if is_given => self.read_given(file, open.as_ref()),
                Purpose::Survey => file.has_entry_point = self.read_context(file, open.as_ref()),
                _ => {}
            }
        };
        folder.files.par_iter_mut().with_min_len(FILES_PER_JOB).for_each(survey);
        folder.path = path;
        (folder, below)
    }

    fn reason_to_skip(&self, path: &Path, is_folder: bool, ignores: &Ignores) -> Option<Skip> {
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
        // What a deployer applies is applied, whatever the configuration excludes from the search.
        let skip = self.project.reason_to_leave(path, is_folder);
        skip.filter(|skip| *skip != Skip::Excluded || self.purpose == Purpose::Survey)
            .or_else(|| (is_folder && path.file_name().is_some_and(is_hidden)).then_some(Skip::Hidden))
            .or_else(|| ignores.hides(path, is_folder).then_some(Skip::Ignored))
    }

    fn follow(&self, link: PathBuf, folder: &mut Folder) {
        let filesystem = self.project.tree.filesystem;
        match filesystem.kind(&link).and_then(|kind| Ok((kind, filesystem.real_path(&link)?))) {
            Ok((EntryKind::Folder, _)) => folder.skipped.push((link, Skip::LinkToFolder)),
            _ if !has_manifest_extension(link.as_os_str()) => {}
            Ok((_, real)) if !real.starts_with(&self.project.request.root) => {
                folder.faults.push((link, Fault::LeavesRoot))
            }
            Ok((EntryKind::File, real)) => match self.project.reason_to_leave(&real, false) {
                Some(skip) => folder.skipped.push((link, skip)),
                // A second name for a file of the same folder adds no object.
                None if real.parent() == link.parent() && has_manifest_extension(real.as_os_str()) => {}
                None => folder.files.push(File::new(real)),
            },
            Ok(_) => folder.skipped.push((link, Skip::Special)),
            Err(error) => folder.faults.push((link, Fault::Unreadable(error.into()))),
        }
    }

    fn read_given(&self, file: &mut File, folder: Option<&OpenFolder>) {
        let Ok(source) = self.project.tree.load_from(folder, &file.path) else { return };
        file.id = Some(source.id);
        file.has_entry_point = mentions_entry_point(source.text.as_bytes());
        let mut dollars = memchr::memchr_iter(b'$', source.text.as_bytes());
        file.has_variable = dollars.any(|at| source.text[at..].starts_with("${")) && looks_like_manifest(source);
    }

    /// Reads a file outside the given folders, and says whether it may hold an entry point.
    fn read_context(&self, file: &File, folder: Option<&OpenFolder>) -> bool {
        self.project.tree.load_from(folder, &file.path).is_ok_and(|it| mentions_entry_point(it.text.as_bytes()))
    }
}

/// [`Path::join`] with one allocation.
fn joined(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + name.len() + 1);
    path.extend([folder.as_os_str(), name]);
    path
}

/// Includes a template for one, such as `kustomization.yaml.j2`.
fn resembles_kustomization(name: &OsStr) -> bool {
    const STEM: &[u8] = b"kustomization";
    name.as_encoded_bytes().get(..STEM.len()).is_some_and(|start| start.eq_ignore_ascii_case(STEM))
}

pub fn has_manifest_extension(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let ends_with = |end: &str| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
    [".yaml", ".yml", ".json"].into_iter().any(ends_with)
}
