//! The units of a project as they would be with no entry point: listed ones, root kustomizations, charts and folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::charts::{self, ChartContents};
use super::plan::Plan;
use super::project::Project;
use super::usages;
use super::walk::{FOLDERS_PER_JOB, File, Folder, Purpose};
use crate::deploy::{FLUX_GROUP, Kustomize, Layout, Source};
use crate::fleet::{Skip, Unit, UnitKind};
use crate::render::helm::{Release, Values};
use crate::render::kustomize::{References, Restrictor};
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
    /// Each chart's own files.
    pub chart_files: Vec<(PathBuf, PathBuf)>,
}

/// For a kustomization that no entry point at hand applies. The project's deployer will build it all the same: what
/// holds Flux's own objects is applied by Flux, and Argo CD's settings hold for every Application.
pub fn restrictor_of_root(project: &Project, root: &References) -> Restrictor {
    let holds_flux_object = |path: &Path| {
        project.has_entry_point(path) && project.text_of(path).is_some_and(|text| text.contains(FLUX_GROUP))
    };
    let is_applied_by_flux = || {
        let reached = project.kustomizations.reached_from(root.file.parent());
        reached.iter().flat_map(|references| references.paths()).any(holds_flux_object)
    };
    let is_lifted = project.options.lifts_load_restrictor
        || project.argo_lifts_restrictor()
        || root.file.parent().is_some_and(|folder| project.evidence.commands.lifts_restrictor(folder))
        || (project.may_have_entry_points() && is_applied_by_flux());
    if is_lifted { Restrictor::None } else { Restrictor::RootOnly }
}

impl Candidate {
    fn new(project: &Project, path: &Path, kind: UnitKind, sources: Vec<Source>) -> Self {
        let mut unit = Unit::new(project.tree.name_of(path), kind);
        unit.settings = project.settings_for(path);
        unit.namespace = unit.settings.and_then(|at| project.options.units[at].namespace.as_deref()).map(Into::into);
        let plan = Plan::new(project, unit, sources);
        let has_entry_points = project.may_have_entry_points()
            && (plan.charts().any(|chart| project.has_entry_point_below(chart))
                || plan.paths().any(|path| project.has_entry_point(path)));
        Self { plan, path: path.to_owned(), listed: None, has_entry_points }
    }

    pub fn loose(project: &Project, path: &Path, kind: UnitKind, files: Vec<File>) -> Self {
        let mut candidate = Self::new(project, path, kind, Vec::new());
        candidate.has_entry_points =
            project.may_have_entry_points() && files.iter().any(|file| project.has_entry_point(&file.path));
        candidate.plan.unit.roots.push(path.to_owned());
        candidate.plan.loose = files;
        candidate
    }

    fn kustomization(project: &Project, folder: &Path) -> Self {
        let restrictor = project.kustomizations.of(folder).map(|root| restrictor_of_root(project, &root));
        let restrictor = restrictor.unwrap_or_default();
        let source = Source::Kustomize(Kustomize { folder: folder.to_owned(), restrictor, ..Kustomize::default() });
        Self::new(project, folder, UnitKind::Kustomization, vec![source])
    }

    fn chart(project: &Project, folder: &Path, listed: Option<usize>) -> Self {
        let settings = listed.or_else(|| project.settings_for(folder)).map(|position| &project.options.units[position]);
        let mut release = charts::release_of(project.tree, folder, settings, project.options);
        // `--values` and `--set` are meant for the charts that were asked about.
        let focus = &project.focus;
        let is_meant = project.options.paths_are_changes
            || focus.covers(folder)
            || focus.lies_within(folder)
            || project.options.helm.values.iter().any(|file| focus.names(&project.tree.absolute(file)));
        if is_meant {
            release = project.helm.with_user_values(release);
        }
        Self::new(project, folder, UnitKind::Chart, vec![Source::Chart(release)])
    }

    /// The chart with its defaults, and unless it is given values, with those of each test and environment.
    fn chart_and_variants(project: &Project, folder: &Path) -> Vec<Self> {
        let mut plain = Self::chart(project, folder, None);
        let [Source::Chart(release)] = &plain.plan.sources[..] else { return vec![plain] };
        if release.has_final_values || project.options.helm.is_disabled {
            return vec![plain];
        }
        let variant = |path: &Path, release: Release| {
            let mut variant = Self::new(project, folder, UnitKind::Chart, vec![Source::Chart(release)]);
            let name = project.tree.name_of(path);
            (variant.plan.unit.identity, variant.plan.unit.name) = (name.clone(), name);
            variant
        };
        let mut variants = Vec::new();
        for path in charts::test_values(project, folder) {
            let values = vec![Values::File(path.clone())];
            let mut test = variant(&path, Release { values, has_final_values: true, is_test: true, ..release.clone() });
            test.plan.unit.is_test = true;
            variants.push(Self { has_entry_points: false, ..test });
        }
        for path in charts::environment_values(project, folder) {
            // Whatever installs it may give other files first, and may fill in variables.
            let values = vec![Values::Unknown, Values::File(path.clone())];
            variants.push(variant(&path, Release { values, has_open_variables: true, ..release.clone() }));
            // The entry points that count are those of its environments.
            plain.has_entry_points = false;
        }
        std::iter::once(plain).chain(variants).collect()
    }

    fn listed(project: &Project, position: usize, path: &Path) -> Option<Self> {
        let (path, kind) = project.resolve(path)?;
        let of_files = |files| Self::loose(project, &path, UnitKind::Listed, files);
        let mut candidate = match kind {
            EntryKind::File => of_files(vec![File::new(path.clone())]),
            EntryKind::Folder if project.kustomizations.of(&path).is_some() => Self::kustomization(project, &path),
            EntryKind::Folder if project.is_chart(&path) => Self::chart(project, &path, Some(position)),
            EntryKind::Folder => {
                let is_own = |file: &File| {
                    project.bounds.reason_to_leave(&file.path, false).is_none()
                        && project.settings_for(&file.path).is_some_and(|nearest| project.listed[nearest] == path)
                };
                let folders = project.walk(&path, Purpose::ListedUnit).into_iter();
                of_files(folders.filter(|it| it.chart.is_none()).flat_map(|it| it.files).filter(is_own).collect())
            }
            _ => return None,
        };
        project.adopt(&mut candidate.plan.unit, position);
        Some(Self { listed: Some(position), ..candidate })
    }

    /// Whether other units apply all that it would.
    pub fn is_claimed(&self, project: &Project, is_claimed: impl Fn(&Path) -> bool) -> bool {
        match self.plan.unit.kind {
            UnitKind::Kustomization => project.kustomizations.of(&self.path).is_some_and(|own| is_claimed(&own.file)),
            UnitKind::Chart => is_claimed(&self.path),
            _ => {
                let is_deciding = |file: &&File| !self.has_entry_points || project.has_entry_point(&file.path);
                self.plan.loose.iter().filter(is_deciding).all(|file| is_claimed(&file.path))
            }
        }
    }

    /// Takes the claimed files out of a plain unit, and says whether there were any.
    pub fn release_files(&mut self, claims: &Claims) -> bool {
        let count = self.plan.loose.len();
        self.plan.loose.retain(|file| claims.is_empty() || !claims.contains(&file.path));
        self.plan.loose.len() < count
    }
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
        let used: HashSet<&OsStr> = all.iter().flat_map(|it| it.paths()).map(Path::as_os_str).collect();
        for listed in &mut found.candidates {
            listed.plan.loose.retain(|file| !used.contains(file.path.as_os_str()));
        }
        let mut claims: Claims = found.candidates.iter().flat_map(|it| it.plan.paths()).map(Path::to_owned).collect();

        let roots = usages::roots(project, &kustomized);
        let roots = roots.into_par_iter().with_min_len(4).map(|folder| Candidate::kustomization(project, folder));
        found.candidates.par_extend(roots.filter(|it| !it.is_claimed(project, |path| claims.contains(path))));
        claims.extend(found.candidates.iter().flat_map(|candidate| candidate.plan.charts()).map(Path::to_owned));
        found.add_charts_and_folders(project, folders, &used, &claims);
        found
    }

    /// `used` is what some kustomization names.
    fn add_charts_and_folders(
        &mut self,
        project: &Project,
        folders: &mut [Folder],
        used: &HashSet<&OsStr>,
        claims: &Claims,
    ) {
        let is_used = |file: &File| !used.is_empty() && used.contains(file.path.as_os_str());
        let mut contents = ChartContents::default();
        let mut pending: Vec<(&Path, Option<Vec<File>>)> = Vec::new();
        for folder in folders {
            let mut files = std::mem::take(&mut folder.files);
            files.retain(|file| claims.is_empty() || !claims.contains(&file.path));
            if let Some(chart) = &folder.chart {
                if **chart == folder.path && !claims.contains(&folder.path) {
                    pending.push((&folder.path, None));
                }
                let own = files.extract_if(.., |file| contents.owns(project, chart, &file.path));
                self.chart_files.extend(own.map(|file| (chart.to_path_buf(), file.path)));
            }
            let is_kustomized =
                folder.has_kustomization || files.iter().any(|file| file.is_near_kustomization && is_used(file));
            for file in files.extract_if(.., |file| is_kustomized || is_used(file)) {
                let skip = if is_used(&file) { Skip::Unreached } else { Skip::Unlisted };
                self.leftovers.push((file.path, skip));
            }
            if !files.is_empty() {
                pending.push((&folder.path, Some(files)));
            }
        }
        let plan = |(path, files): (&Path, Option<Vec<File>>)| match files {
            Some(files) => vec![Candidate::loose(project, path, UnitKind::Folder, files)],
            None => Candidate::chart_and_variants(project, path),
        };
        self.candidates.par_extend(pending.into_par_iter().with_min_len(FOLDERS_PER_JOB).flat_map_iter(plan));
    }
}
