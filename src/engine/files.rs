//! Which unit checks each file, or why none does.

use std::collections::BTreeMap;

use serde::Serialize;

use super::inputs;
use crate::config::Options;
use crate::source::{Disk, FileTree, Sources};
use crate::support::Error;

#[derive(Debug, Serialize)]
pub struct FileStatus {
    /// A folder that was not searched stands for all in it.
    pub file: String,
    /// Empty when it was skipped.
    pub units: Vec<String>,
    pub skipped: Option<String>,
}

/// Sorted by name.
pub fn files(options: &Options) -> Result<Vec<FileStatus>, Error> {
    let (sources, working_directory) = (Sources::default(), options.absolute_working_directory()?);
    let tree = FileTree::new(&sources, &Disk, &working_directory);
    let discovery = inputs::find_units(&tree, options)?;
    let mut statuses: BTreeMap<String, (Vec<String>, Option<String>)> = BTreeMap::new();
    for unit in &discovery.units {
        for path in &unit.files {
            let (units, _) = statuses.entry(tree.name_of(path)).or_default();
            units.extend((units.last() != Some(&unit.name)).then(|| unit.name.clone()));
        }
    }
    for (path, skip) in &discovery.skipped {
        statuses.entry(tree.name_of(path)).or_default().1 = Some(skip.to_string());
    }
    Ok(statuses.into_iter().map(|(file, (units, skipped))| FileStatus { file, units, skipped }).collect())
}
