//! Turns paths into units: sets of objects that are applied together. `docs/discovery.md` gives the rules.
//!
//! A [`Project`] is surveyed once. Each unit that it could have gets a plan, which knows its files without rendering
//! them; only the plans that a given path has a part in, or that hold entry points, are rendered.

mod candidates;
mod deploy;
mod deployer;
mod descent;
mod filled;
mod focus;
mod ignores;
mod kustomizations;
mod loose;
mod manifest;
mod neighbours;
mod plan;
mod project;
mod releases;
mod render;
mod request;
mod search;
mod skip;
mod sops;
mod unit;
mod walk;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet, HashSetExt};

pub use manifest::{looks_like_manifest, read_manifest};
pub use request::project_root;
pub use skip::Skip;
pub use unit::{Apply, Gap, Unit, UnitKind};

use self::project::Project;
use self::render::Rendered;
use self::request::Requests;
use crate::config::Options;
use crate::diagnostic::Diagnostic;
use crate::source::{FileTree, normalize};
use crate::support::Error;

#[derive(Debug, Default)]
pub struct Discovery {
    pub units: Vec<Unit>,
    /// What went wrong before there were objects. A fault that several units share stands once.
    pub diagnostics: Vec<Diagnostic>,
    /// How many files the units check.
    pub checked_files: usize,
    /// The files and folders among the given ones that no unit checks.
    pub skipped: Vec<(PathBuf, Skip)>,
}

pub fn discover(tree: &FileTree, paths: &[PathBuf], options: &Options) -> Result<Discovery, Error> {
    check_named_paths(tree, options)?;
    run(tree, Requests::new(tree, paths, options)?, options)
}

/// The units of an earlier copy of the absolute `paths`. It is all there is: nothing around it is context.
pub fn discover_copy(tree: &FileTree, copy: &Path, paths: &[PathBuf], options: &Options) -> Result<Discovery, Error> {
    let mut options = Options { paths_are_changes: false, previous: None, ..options.clone() };
    let mut requests = Requests::new(tree, &[copy.to_owned()], &options)?;
    for request in &mut requests.projects {
        request.seeks_context = false;
        request.top = request.folders.first().unwrap_or(&request.top).clone();
    }
    let (root, copy) = (project_root(tree, &options), tree.absolute(copy));
    let counterpart = |path: &Path| {
        let path = tree.absolute(path);
        let below = paths.iter().chain([&root]).filter_map(|original| path.strip_prefix(original).ok());
        below.map(|below| normalize(&copy.join(below))).find(|it| tree.filesystem.kind(it).is_ok())
    };
    for unit in &mut options.units {
        unit.values = unit.values.iter().map(|path| counterpart(path).unwrap_or_else(|| path.clone())).collect();
        unit.path = counterpart(&unit.path).unwrap_or_else(|| unit.path.clone());
    }
    options.exclude.clear();
    run(tree, requests, &options)
}

/// A unit or a values file that is not there is a mistake in the options, which must not pass as a healthy run.
fn check_named_paths(tree: &FileTree, options: &Options) -> Result<(), Error> {
    let of_units = options.units.iter().flat_map(|unit| unit.values.iter().chain([&unit.path]));
    for path in options.helm.values.iter().chain(of_units).map(|path| tree.absolute(path)) {
        tree.filesystem.kind(&path).map_err(|error| request::cannot_use(tree, tree.name_of(&path).as_ref(), &error))?;
    }
    Ok(())
}

fn run(tree: &FileTree, requests: Requests, options: &Options) -> Result<Discovery, Error> {
    let (mut units, mut skipped) = (Vec::new(), Vec::new());
    if requests.has_stdin {
        units.push(Rendered::of_stream("<stdin>".into(), read_manifest(tree.load_stdin(std::io::stdin()))));
    }
    for path in &requests.streams {
        units.push(Rendered::of_stream(tree.name_of(path), read_manifest(tree.load(path))));
    }
    for request in requests.projects {
        let (found, left) = search::search(Project::new(tree, request, options)?)?;
        units.extend(found);
        skipped.extend(left);
    }
    units.iter_mut().for_each(|rendered| skipped.append(&mut rendered.skipped));
    units.retain(|it| {
        !(it.unit.objects.is_empty()
            && it.unit.gaps.is_empty()
            && it.unit.files.is_empty()
            && it.diagnostics.is_empty())
    });
    if options.complete {
        units = pool_folders(units);
    }
    name_apart(&mut units);
    let diagnostics = merge_diagnostics(&mut units);

    let mut checked = HashSet::with_capacity(units.iter().map(|it| it.unit.files.len()).sum());
    checked.extend(units.iter().flat_map(|it| &it.unit.files).map(|path| path.as_os_str()));
    skipped.retain(|(path, _)| !checked.contains(path.as_os_str()));
    skipped.sort_by(|left, right| left.0.cmp(&right.0));
    skipped.dedup_by(|left, right| left.0 == right.0);
    let checked_files = checked.len();
    Ok(Discovery { units: units.into_iter().map(|it| it.unit).collect(), diagnostics, checked_files, skipped })
}

/// Under `--complete` the plain manifests are one unit.
fn pool_folders(units: Vec<Rendered>) -> Vec<Rendered> {
    let is_pooled =
        |it: &Rendered| it.unit.kind == UnitKind::Folder && !it.unit.is_context && it.unit.settings.is_none();
    let (folders, mut others): (Vec<_>, Vec<_>) = units.into_iter().partition(is_pooled);
    if !folders.is_empty() {
        let mut pool = Rendered { unit: Unit::new(".".into(), UnitKind::Folder), ..Rendered::default() };
        for folder in folders {
            pool.unit.absorb(folder.unit);
            pool.diagnostics.extend(folder.diagnostics);
        }
        pool.enforce_limit();
        others.push(pool);
    }
    others
}

/// Entry points that apply the same folder are told apart by who they are.
fn name_apart(units: &mut [Rendered]) {
    let is_deployed = |unit: &Unit| matches!(unit.kind, UnitKind::Flux | UnitKind::Argo);
    let mut counts: HashMap<String, usize> = HashMap::default();
    units
        .iter()
        .filter(|it| is_deployed(&it.unit))
        .for_each(|it| *counts.entry(it.unit.name.clone()).or_default() += 1);
    for Rendered { unit, .. } in units.iter_mut().filter(|it| is_deployed(&it.unit)) {
        if counts[&unit.name] > 1 {
            unit.name = format!("{} ({})", unit.name, unit.identity);
        }
    }
}

fn merge_diagnostics(units: &mut [Rendered]) -> Vec<Diagnostic> {
    let mut merged: Vec<Diagnostic> = Vec::new();
    let mut positions = HashMap::default();
    for Rendered { unit, diagnostics, .. } in units {
        for diagnostic in diagnostics.drain(..) {
            let position = match positions.entry((diagnostic.rule.id, diagnostic.span, diagnostic.severity)) {
                Entry::Occupied(slot) => *slot.get(),
                Entry::Vacant(slot) => {
                    merged.push(diagnostic);
                    *slot.insert(merged.len() - 1)
                }
            };
            if merged[position].units.last() != Some(&unit.name) {
                merged[position].units.push(unit.name.clone());
            }
        }
    }
    merged
}
