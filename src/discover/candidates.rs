//! The units of a project as they would be with no entry point: listed ones, root kustomizations, charts and folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::kustomizations::files_of;
use super::plan::{Kustomize, Plan, Source};
use super::project::Project;
use super::walk::{FOLDERS_PER_JOB, File, Folder, Purpose};
use super::{Skip, Unit, UnitKind, ignores};
use crate::render::helm::{Release, Values};
use crate::render::kustomize::Restrictor;
use crate::source::EntryKind;

/// Files and chart folders that some unit accounts for.
pub type Claims = HashSet<PathBuf>;

pub struct Candidate {
    pub plan: Plan,
    /// Its folder, or its only file.
    pub path: PathBuf,
    /// Its position in `Options::units`.
    pub listed: Option<usize>,
    pub has_entry_points: bool,
}

#[derive(Default)]
pub struct Candidates {
    pub candidates: Vec<Candidate>,
    /// Files that are part of no candidate, with the reason that holds unless a unit turns out to use them.
    pub leftovers: Vec<(PathBuf, Skip)>,
    /// Each chart's files.
    pub chart_files: Vec<(PathBuf, PathBuf)>,
}

impl Candidate {
    fn new(project: &Project, path: &Path, kind: UnitKind, source: Source) -> Self {
        let mut unit = Unit::new(project.tree.name_of(path), kind);
        project.apply_settings(&mut unit, path);
        let mut plan = Plan::new(project, unit, vec![source]);
        let has_entry_points = match &plan.sources[0] {
            Source::Files(files) if kind == UnitKind::Folder => files.iter().any(|file| file.has_entry_point),
            Source::Chart(release) => project.has_entry_point_below(&release.chart),
            _ => project.may_have_entry_points() && plan.paths().any(|path| project.has_entry_point(path)),
        };
        // What holds Flux's own objects is applied by Flux, however that was set up.
        if has_entry_points
            && plan.paths().any(|path| project.has_entry_point(path) && mentions_flux(project, path))
            && let Source::Kustomize(kustomize) = &mut plan.sources[0]
        {
            kustomize.restrictor = Restrictor::None;
        }
        Self { plan, path: path.to_owned(), listed: None, has_entry_points }
    }

    fn kustomization(project: &Project, folder: &Path) -> Self {
        let source = Source::Kustomize(Kustomize { folder: folder.to_owned(), ..Kustomize::default() });
        Self::new(project, folder, UnitKind::Kustomization, source)
    }

    fn chart(project: &Project, folder: &Path, listed: Option<usize>) -> Self {
        let settings = listed.or_else(|| project.settings_for(folder)).map(|position| &project.options.units[position]);
        let mut release = Release::new(folder);
        release.namespace = settings.and_then(|it| it.namespace.clone()).or_else(|| project.options.namespace.clone());
        let values = settings.into_iter().flat_map(|it| &it.values);
        release.values = values.map(|path| Values::File(project.tree.absolute(path))).collect();
        Self::new(project, folder, UnitKind::Chart, Source::Chart(project.helm.with_user_values(release)))
    }

    fn listed(project: &Project, position: usize, path: &Path) -> Option<Self> {
        let (path, kind) = project.resolve(path)?;
        let files = |files| Self::new(project, &path, UnitKind::Listed, Source::Files(files));
        let mut candidate = match kind {
            EntryKind::File => files(vec![File::new(path.clone())]),
            EntryKind::Folder if project.kustomizations.of(&path).is_some() => Self::kustomization(project, &path),
            EntryKind::Folder if project.is_chart(&path) => Self::chart(project, &path, Some(position)),
            EntryKind::Folder => {
                let folders = project.walk(&path, Purpose::Resources, ignores::GIT).into_iter();
                let own = |file: &File| {
                    project.reason_to_leave(&file.path, false).is_none()
                        && project.settings_for(&file.path).is_some_and(|nearest| project.listed[nearest] == path)
                };
                files(folders.filter(|folder| folder.chart.is_none()).flat_map(|it| it.files).filter(own).collect())
            }
            _ => return None,
        };
        project.adopt(&mut candidate.plan.unit, position);
        Some(Self { listed: Some(position), ..candidate })
    }

    /// Whether other units apply all that it would.
    pub fn is_claimed(&self, project: &Project, is_claimed: impl Fn(&Path) -> bool) -> bool {
        match &self.plan.sources[0] {
            Source::Kustomize(_) => project.kustomizations.of(&self.path).is_some_and(|own| is_claimed(&own.file)),
            Source::Chart(_) => is_claimed(&self.path),
            Source::Files(files) | Source::Plugin(files) => {
                let mut deciding =
                    files.iter().filter(|file| !self.has_entry_points || project.has_entry_point(&file.path));
                deciding.all(|file| is_claimed(&file.path))
            }
        }
    }

    /// Takes the claimed files out of a plain unit, and says whether there were any.
    pub fn release_files(&mut self, claims: &Claims) -> bool {
        let Source::Files(files) = &mut self.plan.sources[0] else { return false };
        let count = files.len();
        files.retain(|file| claims.is_empty() || !claims.contains(&file.path));
        files.len() < count
    }
}

fn mentions_flux(project: &Project, path: &Path) -> bool {
    project.tree.load(path).is_ok_and(|file| file.text.contains(super::deploy::FLUX_GROUP))
}

impl Candidates {
    pub fn new(project: &Project, folders: &mut [Folder]) -> Self {
        let listed =
            project.listed.par_iter().enumerate().filter_map(|(at, path)| Candidate::listed(project, at, path));
        let mut found = Self { candidates: listed.collect(), ..Self::default() };
        let is_template =
            |folder: &Folder| folder.chart.as_ref().is_some_and(|it| folder.path.starts_with(it.join("templates")));
        let kustomized = folders.iter().filter(|folder| folder.has_kustomization && !is_template(folder));
        let kustomized: Vec<&Path> = kustomized.map(|folder| folder.path.as_path()).collect();
        project.kustomizations.read_all(&kustomized);
        let all = project.kustomizations.reached_from(kustomized.iter().copied());
        let used: HashSet<&OsStr> = all.iter().flat_map(|it| files_of(it)).map(Path::as_os_str).collect();
        let used_claims: Claims = match found.candidates.is_empty() {
            true => Claims::default(),
            false => used.iter().map(PathBuf::from).collect(),
        };
        for listed in &mut found.candidates {
            listed.release_files(&used_claims);
        }
        let claims: Claims = found.candidates.iter().flat_map(|it| it.plan.paths()).map(Path::to_owned).collect();

        let roots = project.kustomizations.roots(&kustomized);
        let roots = roots.into_par_iter().with_min_len(4).map(|folder| Candidate::kustomization(project, folder));
        found.candidates.par_extend(roots.filter(|it| !it.is_claimed(project, |path| claims.contains(path))));

        let mut pending: Vec<(&Path, Option<Vec<File>>)> = Vec::new();
        for folder in folders {
            let mut files = std::mem::take(&mut folder.files);
            files.retain(|file| claims.is_empty() || !claims.contains(&file.path));
            let is_used = |file: &File| !used.is_empty() && used.contains(file.path.as_os_str());
            if let Some(chart) = &folder.chart {
                if **chart == folder.path && !claims.contains(&folder.path) {
                    pending.push((&folder.path, None));
                }
                found.chart_files.extend(files.into_iter().map(|file| (chart.to_path_buf(), file.path)));
                continue;
            }
            let is_kustomized =
                folder.has_kustomization || files.iter().any(|it| it.is_near_kustomization && is_used(it));
            for file in files.extract_if(.., |file| is_kustomized || is_used(file)) {
                let skip = if is_used(&file) { Skip::Unreached } else { Skip::Unlisted };
                found.leftovers.push((file.path, skip));
            }
            if !files.is_empty() {
                pending.push((&folder.path, Some(files)));
            }
        }
        let plan = |(path, files): (&Path, Option<Vec<File>>)| match files {
            Some(files) => Candidate::new(project, path, UnitKind::Folder, Source::Files(files)),
            None => Candidate::chart(project, path, None),
        };
        found.candidates.par_extend(pending.into_par_iter().with_min_len(FOLDERS_PER_JOB).map(plan));
        found
    }
}

impl Project<'_> {
    /// The listed unit at or nearest above `path`.
    pub fn settings_for(&self, path: &Path) -> Option<usize> {
        let above = self.listed.iter().enumerate().filter(|(_, listed)| path.starts_with(listed));
        above.rev().max_by_key(|(_, listed)| listed.as_os_str().len()).map(|(position, _)| position)
    }

    fn apply_settings(&self, unit: &mut Unit, path: &Path) {
        unit.settings = self.settings_for(path);
        unit.namespace = unit.settings.and_then(|at| self.options.units[at].namespace.as_deref()).map(Into::into);
    }

    /// Makes `unit` the listed one at `position`.
    pub fn adopt(&self, unit: &mut Unit, position: usize) {
        let listed = &self.options.units[position];
        unit.settings = Some(position);
        if unit.kind != UnitKind::Argo || unit.namespace.is_none() {
            unit.namespace = listed.namespace.as_deref().map(Into::into);
        }
        if let Some(name) = &listed.name {
            unit.identity = format!("{}/{name}", unit.identity);
            unit.name.clone_from(name);
        }
    }
}
