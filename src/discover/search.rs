//! Finds and renders the units of one project, in the order that decides which of them a file belongs to.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::candidates::{Candidate, Candidates};
use super::deploy::{self, Seed};
use super::manifest::{UNREADABLE_FILE, read_manifest};
use super::neighbours::Neighbours;
use super::plan::{Interest, Source};
use super::project::Project;
use super::render::Rendered;
use super::walk::{FOLDERS_PER_JOB, Fault, Folder, has_manifest_extension};
use super::{Gap, Skip, Unit, UnitKind};
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::helm::VALUES_FILE;
use crate::support::{Error, workers};

/// The units, and the given files that may be in none of them.
pub type Found = (Vec<Rendered>, Vec<(PathBuf, Skip)>);

pub fn search(mut project: Project) -> Result<Found, Error> {
    let folders = project.survey()?;
    let found = find_units(&project, folders);
    workers::release(project);
    Ok(found)
}

fn find_units(project: &Project, mut folders: Vec<Folder>) -> Found {
    let Candidates { candidates, leftovers: mut skipped, chart_files } = Candidates::new(project, &mut folders);

    let render_seed = |candidate: &Candidate| {
        candidate.has_entry_points.then(|| Rendered::new(project, &candidate.plan, candidate.plan.interest(project)))
    };
    let early: Vec<Option<Rendered>> = candidates.par_iter().with_min_len(4).map(render_seed).collect();
    let seeds =
        candidates.iter().zip(&early).filter_map(|(candidate, it)| Some(Seed { candidate, rendered: it.as_ref()? }));
    let deployed = deploy::follow(project, &seeds.collect::<Vec<_>>());

    let neighbours = Neighbours::new(project, &candidates);
    let render = |(mut candidate, early): (Candidate, Option<Rendered>)| {
        let is_replaced = match (candidate.listed, &candidate.plan.sources[0]) {
            (Some(position), _) if deployed.adopted.contains(&position) => true,
            (Some(_), _) | (None, Source::Files(_)) => false,
            (None, _) => candidate.is_claimed(project, |path| deployed.claims.contains(path)),
        };
        let early = if candidate.release_files(&deployed.claims) { None } else { early };
        let interest = candidate.plan.interest(project);
        let is_needed =
            !is_replaced && (interest > Interest::None || project.needs_every_unit() || neighbours.include(&candidate));
        is_needed.then(|| early.unwrap_or_else(|| Rendered::new(project, &candidate.plan, interest)).finish())
    };
    let others: Vec<Option<Rendered>> =
        candidates.into_par_iter().zip(early).with_max_len(FOLDERS_PER_JOB).map(render).collect();
    let mut units = deployed.units;
    units.reserve(others.len());
    units.extend(others.into_iter().flatten());

    let with_charts: Vec<usize> = (0..units.len()).filter(|&at| !units[at].charts.is_empty()).collect();
    for (chart, file) in chart_files.into_iter().filter(|(_, file)| project.focus.contains(file)) {
        if is_alternative_values(&chart, &file) {
            skipped.push((file, Skip::UnusedValues));
            continue;
        }
        for &position in &with_charts {
            if units[position].charts.contains(&chart) {
                units[position].unit.files.push(file.clone());
            }
        }
        skipped.push((file, Skip::ChartNotRendered));
    }

    let mut faults = project.request.faults.clone();
    for folder in folders {
        skipped.extend(folder.skipped);
        let is_loose = !folder.has_kustomization && folder.chart.is_none();
        faults.extend(folder.faults.into_iter().filter(|(path, _)| is_loose && project.focus.contains(path)));
    }
    skipped.retain(|(path, _)| project.focus.contains(path));
    let mut seen = HashSet::default();
    for (path, fault) in faults.into_iter().filter(|(path, _)| seen.insert(path.clone())) {
        add_fault(project, path, fault, &mut units, &mut skipped);
    }
    skipped.extend(left_alone(project));
    (units, skipped)
}

/// Such as `values-prod.yaml` or `ci/test-values.yaml`, which Helm reads only when it is told to.
fn is_alternative_values(chart: &Path, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.contains("values")
        && !name.ends_with(".json")
        && file != chart.join(VALUES_FILE)
        && !["templates", "charts"].iter().any(|folder| file.starts_with(chart.join(folder)))
}

impl Project<'_> {
    /// Where absence is an error, a file's context is every unit that might define what it refers to.
    pub fn needs_every_unit(&self) -> bool {
        let is_complete = self.options.complete || self.options.units.iter().any(|unit| unit.complete == Some(true));
        is_complete && self.request.seeks_context && !(self.request.files.is_empty() && self.request.deleted.is_empty())
    }
}

fn left_alone<'a>(project: &'a Project) -> impl Iterator<Item = (PathBuf, Skip)> + 'a {
    let request = &project.request;
    let given = request.folders.iter().map(|it| (it, true)).chain(request.files.iter().map(|it| (it, false)));
    let left = given.filter_map(|(path, is_folder)| Some((path.clone(), project.reason_to_leave(path, is_folder)?)));
    left.chain(request.deleted.iter().map(|path| (path.clone(), Skip::Deleted)))
}

/// A path that cannot be read leaves a gap in the unit of its folder.
fn add_fault(
    project: &Project,
    path: PathBuf,
    fault: Fault,
    units: &mut Vec<Rendered>,
    skipped: &mut Vec<(PathBuf, Skip)>,
) {
    let tree = project.tree;
    let is_folder = tree.filesystem.kind(&path).is_ok_and(|kind| kind == crate::source::EntryKind::Folder);
    let is_relevant = is_folder || has_manifest_extension(path.as_os_str());
    if let Some(skip) = project.reason_to_leave(&path, false).or((!is_relevant).then_some(Skip::NoManifest)) {
        return skipped.push((path, skip));
    }
    let name = tree.name_of(path.parent().unwrap_or(&path));
    let position = units.iter().rposition(|it| it.unit.kind == UnitKind::Folder && it.unit.name == name);
    let position = position.unwrap_or_else(|| {
        units.push(Rendered { unit: Unit::new(name, UnitKind::Folder), ..Rendered::default() });
        units.len() - 1
    });
    let rendered = &mut units[position];
    match fault {
        Fault::Unreadable(error) => {
            rendered.add_manifest(read_manifest(Err(tree.unreadable(&path, &error))));
            rendered.unit.files.push(path);
        }
        Fault::LeavesRoot => {
            let span = tree.sources.add_text(tree.name_of(&path), "").start();
            let diagnostic = Diagnostic::new(&UNREADABLE_FILE, Severity::Warning, span, "this link leaves the project");
            let diagnostic = diagnostic.with_symptom("it is not checked, and another checkout lacks its target");
            rendered
                .diagnostics
                .push(diagnostic.with_help("keep the file in the project, or check it by its own path"));
            rendered.unit.gaps.push(Gap::new(format!("{} is a link that leaves the project", tree.name_of(&path))));
            skipped.push((path, Skip::LinkLeavesRoot));
        }
    }
}
