//! Reads everything that the options name.

use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;

use super::predecessors::predecessors_in_copy;
use crate::config::Options;
use crate::diagnostic::{Diagnostic, Severity};
use crate::discover::{self, Discovery, Unit};
use crate::index::{Applied, Clusters, ListedCluster};
use crate::model::{Origin, pool};
use crate::source::FileTree;
use crate::support::Error;

pub struct Inputs {
    pub units: Vec<Applied>,
    pub cluster: Clusters,
    /// The earlier state of each of `units`.
    pub previous: Option<Vec<Applied>>,
    /// What went wrong before there were objects.
    pub diagnostics: Vec<Diagnostic>,
    pub checked_files: usize,
    pub skipped_files: usize,
}

impl Inputs {
    pub fn read(tree: &FileTree, options: &Options) -> Result<Self, Error> {
        let cluster = read_clusters(tree, options)?;
        let current = find_units(tree, options)?;
        let units = apply(current.units, Origin::Written, options);
        let read_copy = |copy: &PathBuf| {
            let earlier = discover::discover_copy(tree, copy, &options.absolute_paths()?, options)?;
            Ok(predecessors_in_copy(apply(earlier.units, Origin::Previous, options), &units))
        };
        Ok(Self {
            previous: options.previous.as_ref().map(read_copy).transpose()?,
            units,
            cluster,
            diagnostics: current.diagnostics,
            checked_files: current.checked_files,
            skipped_files: current.skipped.iter().filter(|(_, skip)| skip.is_counted()).count(),
        })
    }
}

pub fn find_units(tree: &FileTree, options: &Options) -> Result<Discovery, Error> {
    let paths = if options.paths.is_empty() { &[PathBuf::from(".")] } else { options.paths.as_slice() };
    discover::discover(tree, paths, options)
}

fn apply(units: Vec<Unit>, origin: fn(u32) -> Origin, options: &Options) -> Vec<Applied> {
    units.into_par_iter().enumerate().map(|(at, unit)| Applied::new(unit, origin(at as u32), options)).collect()
}

fn read_clusters(tree: &FileTree, options: &Options) -> Result<Clusters, Error> {
    let mut clusters = Clusters::default();
    clusters.shared = add_cluster(tree, options, &mut clusters)?;
    let mut read: Vec<(&[PathBuf], Range<usize>)> = vec![(&[], clusters.shared.clone())];
    for unit in &options.units {
        if unit.cluster.is_empty() && unit.complete.is_none() {
            clusters.listed.push(None);
            continue;
        }
        let cluster = [options.cluster.as_slice(), &unit.cluster].concat();
        let own = Options { cluster, complete: unit.complete.unwrap_or(options.complete), ..options.clone() };
        let known = read.iter().find(|(files, _)| *files == unit.cluster).map(|(_, objects)| objects.clone());
        let objects = known.map_or_else(|| add_cluster(tree, &own, &mut clusters), Ok)?;
        read.push((&unit.cluster, objects.clone()));
        clusters.listed.push(Some(ListedCluster { options: own, objects }));
    }
    Ok(clusters)
}

/// A cluster file that cannot be read stops the run, since every answer would rest on it.
fn add_cluster(tree: &FileTree, options: &Options, clusters: &mut Clusters) -> Result<Range<usize>, Error> {
    let mut cluster = Unit::default();
    for path in &options.cluster {
        let file = tree.load(&tree.absolute(path));
        let manifest = discover::read_manifest(file.clone());
        let fault = manifest.diagnostics.iter().find(|it| it.severity == Severity::Error || manifest.gap.is_some());
        if let Some(fault) = fault {
            let line = tree.sources.file(fault.span.file).line_of(fault.span.start as usize);
            return Err(Error::new(format!("--cluster {}:{line}: {}", path.display(), fault.message)));
        }
        // A `kubectl get` that failed leaves an empty file, and one that found nothing an empty `List`.
        if manifest.objects.is_empty() && !file.is_ok_and(discover::looks_like_manifest) {
            return Err(Error::new(format!("--cluster {}: it holds no Kubernetes object", path.display())));
        }
        cluster.objects.extend(manifest.objects);
    }
    let objects = Applied::new(cluster, Origin::Live, options).objects;
    if let Some((span, fault)) = objects.iter().find_map(|object| Some((object.node.span(), pool::fault(object)?))) {
        let file = tree.sources.file(span.file);
        return Err(Error::new(format!("--cluster {}:{}: {fault}", file.name, file.line_of(span.start as usize))));
    }
    let start = clusters.objects.len();
    clusters.objects.extend(objects);
    clusters.objects[start..].iter_mut().for_each(|object| object.id.position += start as u32);
    Ok(start..clusters.objects.len())
}
