//! The units of a project's helmfiles: one for each release in each environment.

mod own_charts;
mod release;
mod values_files;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::own_charts::OwnCharts;
use self::release::{Installed, cluster_of, unit_of};
use super::apis::ServedApis;
use super::entry_points::Deployed;
use super::project::Project;
use super::render::{Membership, Rendered};
use super::walk::Folder;
use crate::deploy::helmfile::{self, Deployment, Report, Surroundings};
use crate::fleet::Role;
use crate::render::template::Cache;
use crate::source::{Sources, Span, marks_within};

pub fn add(project: &Project, folders: &[Folder], deployed: &mut Deployed) {
    let is_real = |path: &&PathBuf| {
        let role = project.evidence.usage_of(path).map(|usage| &usage.role);
        !matches!(role, Some(Role::Fixture | Role::Template)) || project.bounds.named.names(path)
    };
    let candidates: Vec<PathBuf> =
        folders.iter().flat_map(|folder| &folder.helmfiles).filter(is_real).cloned().collect();
    if candidates.is_empty() {
        return;
    }
    let is_ignored = |path: &Path| project.bounds.ignore_files.hide(project.tree, project.root(), path);
    let surroundings = Surroundings { project, root: project.root(), is_ignored: &is_ignored, cache: Cache::default() };
    let deployments = helmfile::deployments(&surroundings, &candidates);
    let mut releases = render_releases(project, &deployments, &OwnCharts::new(project, folders, &deployments));
    values_files::keep_keys_that_others_read(project, &deployments, &mut releases);
    values_files::review_unread(project, &deployments, &mut releases);

    let mut releases = releases.into_iter();
    for deployment in &deployments {
        let own: Vec<Installed> = releases.by_ref().take(deployment.releases.len()).collect();
        // A cluster that is named after its kube context has no need of a second one that is empty.
        let cluster = cluster_of(project, deployment, deployment.releases.first());
        let membership = Some(Membership { cluster, ..Membership::default() });
        let unit = unit_of(project, deployment, &deployment.report);
        deployed.units.push(Rendered { unit, membership, ..Rendered::default() });
        deployed.claims.extend(deployment.report.files.iter().cloned());
        for Installed { rendered, claims, .. } in own {
            deployed.claims.extend(claims);
            deployed.units.push(rendered);
        }
        let reports = deployment.releases.iter().map(|request| &request.report).chain([&deployment.report]);
        reports.for_each(|report| hide_in_templates(report, project.tree.sources));
    }
}

/// In the order of the deployments. A chart that misses an API which its cluster serves is rendered again.
fn render_releases(project: &Project, deployments: &[Deployment], own_charts: &OwnCharts) -> Vec<Installed> {
    let requests =
        deployments.iter().flat_map(|deployment| deployment.releases.iter().map(move |own| (deployment, own)));
    let requests: Vec<_> = requests.collect();
    let render =
        |position: usize, apis| release::render(project, requests[position].0, requests[position].1, own_charts, apis);
    let mut releases: Vec<Installed> =
        (0..requests.len()).into_par_iter().with_max_len(1).map(|position| render(position, Vec::new())).collect();
    let served = ServedApis::new(releases.iter().map(|release| &release.rendered));
    let again = |(position, release): (usize, &Installed)| {
        Some((position, render(position, served.if_missed_by(&release.rendered)?)))
    };
    for (position, release) in releases.par_iter().enumerate().filter_map(again).collect::<Vec<_>>() {
        releases[position] = release;
    }
    releases
}

/// What is secret in a template's output is secret in the text that it was made from.
fn hide_in_templates(report: &Report, sources: &Sources) {
    for output in report.outputs.iter().rev().map(|id| sources.file(*id)) {
        let Some(trail) = output.trail() else { continue };
        for range in output.hidden() {
            for mark in &trail.marks[marks_within(&trail.marks, &range)] {
                let moved = |offset: usize| {
                    (mark.template.start + (offset as u32).saturating_sub(mark.at)).min(mark.template.end)
                };
                let source = match trail.written(mark.origin) {
                    Some(written) => written.value,
                    None if mark.role == crate::source::Role::Literal => {
                        Span { start: moved(range.start), end: moved(range.end), ..mark.template }
                    }
                    None => continue,
                };
                sources.file(source.file).hide(source.range());
            }
        }
    }
}
