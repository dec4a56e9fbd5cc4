//! Finds and renders the units of one project, in the order that decides which of them a file belongs to.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::candidates::{Candidate, Candidates};
use super::charts::is_alternative_values;
use super::entry::Seed;
use super::entry_points::{self, Deployed};
use super::given::Fault;
use super::helmfiles;
use super::manifest::{UNREADABLE_FILE, read_manifest};
use super::project::Project;
use super::render::{Membership, Rendered};
use super::shared_values;
use super::walk::{FOLDERS_PER_JOB, Folder, has_manifest_extension};
use crate::diagnostic::{Diagnostic, Severity};
use crate::fleet::{Skip, UnitKind};
use crate::render::{Cause, Gap};
use crate::source::EntryKind;

pub struct Found {
    pub units: Vec<Rendered>,
    /// The files that may be in none of them.
    pub skipped: Vec<(PathBuf, Skip)>,
    /// The position in `units` of each plain folder, made on first use.
    plain_folders: Option<HashMap<String, usize>>,
}

pub fn find(project: &Project, mut folders: Vec<Folder>) -> Found {
    let Candidates { candidates, leftovers, chart_files } = Candidates::new(project, &mut folders);
    let render_seed =
        |candidate: &Candidate| candidate.has_entry_points.then(|| Rendered::new(project, &candidate.plan));
    let early: Vec<Option<Rendered>> = candidates.par_iter().with_min_len(4).map(render_seed).collect();
    let seeds =
        candidates.iter().zip(&early).filter_map(|(candidate, it)| Some(Seed { candidate, rendered: it.as_ref()? }));
    let mut deployed = entry_points::follow(project, &seeds.collect::<Vec<_>>());
    helmfiles::add(project, &folders, &mut deployed);

    let render = |(candidate, early)| render_unless_replaced(project, candidate, early, &deployed);
    let others: Vec<Option<Rendered>> =
        candidates.into_par_iter().zip(early).with_max_len(FOLDERS_PER_JOB).map(render).collect();
    deployed.units.reserve(others.len());
    deployed.units.extend(others.into_iter().flatten());

    entry_points::soften_passed_over(project, &mut deployed.units);
    entry_points::review_applications(&mut deployed.units);
    shared_values::excuse_keys_that_others_read(&mut deployed.units, project.tree.sources);

    let mut found = Found { units: deployed.units, skipped: leftovers, plain_folders: None };
    found.units.iter_mut().for_each(|rendered| found.skipped.append(&mut rendered.skipped));
    found.add_chart_files(chart_files);
    let mut faults = project.bounds.given.faults.clone();
    for folder in folders {
        found.skipped.extend(folder.skipped);
        faults.extend(folder.faults.into_iter().filter(|_| !folder.has_kustomization && folder.chart.is_none()));
    }
    let mut seen = HashSet::default();
    for (path, fault) in faults.into_iter().filter(|(path, _)| seen.insert(path.clone())) {
        found.add_fault(project, path, fault);
    }
    found.skipped.extend(left_alone(project));
    found
}

/// `early` is the same candidate as it was rendered to find its entry points.
fn render_unless_replaced(
    project: &Project,
    mut candidate: Candidate,
    early: Option<Rendered>,
    deployed: &Deployed,
) -> Option<Rendered> {
    let is_replaced = match candidate.listed {
        Some(position) => deployed.adopted.contains(&position),
        None if candidate.plan.sources.is_empty() => false,
        None => candidate.is_claimed(project, |path| deployed.claims.contains(path)),
    };
    if is_replaced {
        return None;
    }
    let holds_entry_points = early.is_some() && !candidate.is_claimed(project, |path| deployed.claims.contains(path));
    let early = if candidate.release_files(&deployed.claims) { None } else { early };
    let mut rendered = early.unwrap_or_else(|| Rendered::new(project, &candidate.plan));
    let home = deployed.homes.get(&rendered.unit.identity).filter(|_| holds_entry_points).cloned();
    let cluster = home.or_else(|| candidate.listed.map(|position| format!("{} (unit {position})", rendered.unit.name)));
    // It holds the entry points, so it is applied ahead of all that they apply.
    rendered.membership = cluster.map(|cluster| Membership { cluster, wave: i64::MIN, ..Membership::default() });
    Some(rendered)
}

fn left_alone<'a>(project: &'a Project) -> impl Iterator<Item = (PathBuf, Skip)> + 'a {
    let (bounds, given) = (&project.bounds, &project.bounds.given);
    let paths = given.folders.iter().map(|it| (it, true)).chain(given.files.iter().map(|it| (it, false)));
    let left = paths.filter_map(|(path, is_folder)| Some((path.clone(), bounds.reason_to_leave(path, is_folder)?)));
    left.chain(given.deleted.iter().map(|path| (path.clone(), Skip::Deleted)))
}

impl Found {
    /// The unit of the plain manifests in `folder`. It is added if there is none.
    pub fn plain_unit(&mut self, project: &Project, folder: &Path) -> &mut Rendered {
        let positions = self.plain_folders.get_or_insert_with(|| {
            let plain = self.units.iter().enumerate().filter(|(_, rendered)| rendered.unit.kind == UnitKind::Folder);
            plain.map(|(position, rendered)| (rendered.unit.folder.clone(), position)).collect()
        });
        let position = *positions.entry(project.tree.name_of(folder)).or_insert_with(|| {
            let unit = Candidate::loose(project, folder, UnitKind::Folder, Vec::new()).plan.unit;
            self.units.push(Rendered { unit, ..Rendered::default() });
            self.units.len() - 1
        });
        &mut self.units[position]
    }

    fn add_chart_files(&mut self, chart_files: Vec<(PathBuf, PathBuf)>) {
        let mut releases: HashMap<PathBuf, Vec<usize>> = HashMap::default();
        for (position, rendered) in self.units.iter().enumerate() {
            rendered.charts.iter().for_each(|chart| releases.entry(chart.clone()).or_default().push(position));
        }
        for (chart, file) in chart_files {
            if is_alternative_values(&chart, &file) {
                self.skipped.push((file, Skip::UnusedValues));
                continue;
            }
            for &position in releases.get(&chart).into_iter().flatten() {
                self.units[position].unit.files.push(file.clone());
            }
            self.skipped.push((file, Skip::ChartNotRendered));
        }
    }

    /// A path that cannot be read leaves a gap in the unit of its folder.
    fn add_fault(&mut self, project: &Project, path: PathBuf, fault: Fault) {
        let tree = project.tree;
        let is_folder = tree.filesystem.kind(&path).is_ok_and(|kind| kind == EntryKind::Folder);
        let is_relevant = is_folder || has_manifest_extension(path.as_os_str());
        let set_aside = project.bounds.reason_to_leave(&path, false);
        if let Some(skip) = set_aside.or((!is_relevant).then_some(Skip::NoManifest)) {
            return self.skipped.push((path, skip));
        }
        let rendered = self.plain_unit(project, path.parent().unwrap_or(&path));
        match fault {
            Fault::Unreadable(error) => {
                rendered.add_manifest(read_manifest(Err(tree.unreadable(&path, &error))));
                rendered.unit.files.push(path);
            }
            Fault::LeavesRoot => {
                let name = tree.name_of(&path);
                let span = tree.sources.add_text(name.as_str(), "").start();
                let warning =
                    Diagnostic::new(&UNREADABLE_FILE, Severity::Warning, span, "this link leaves the project")
                        .with_symptom("it is not checked, and another checkout lacks its target")
                        .with_help("keep the file in the project, or check it by its own path");
                rendered.unit.diagnostics.push(warning);
                let reason = format!("{name} is a link that leaves the project");
                rendered.unit.gaps.push(Gap::new(Cause::OutsideProject, reason));
                self.skipped.push((path, Skip::LinkLeavesRoot));
            }
        }
    }
}
