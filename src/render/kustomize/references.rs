//! The files, folders and charts that a kustomization names.

use std::path::{Path, PathBuf};

use super::address::{Address, is_remote};
use super::charts;
use super::files::Files;
use super::remote::Lookup;
use super::shape::Settings;
use crate::source::{EntryKind, Span};
use crate::yaml::Node;

/// What one kustomization names itself. Paths are absolute and have their links resolved; absent ones are left out.
#[derive(Clone, Debug, Default)]
pub struct References {
    /// The kustomization's own file.
    pub file: PathBuf,
    pub is_component: bool,
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// The first entry that takes Helm.
    pub first_chart: Option<Span>,
    /// The folders of the project's own charts that it renders.
    pub charts: Vec<PathBuf>,
    /// Those of `files` that are a chart's values.
    pub values: Vec<PathBuf>,
}

impl References {
    pub(super) fn add_chart(&mut self, files: &Files, folder: &Path, chart: &Node) {
        self.first_chart.get_or_insert(chart.get("name").unwrap_or(chart).span());
        if let Ok((home, EntryKind::Folder)) = files.locate(folder, charts::home_of(chart)) {
            self.charts.extend(Some(home).filter(|home| files.is_in_project(home)));
        }
        for entry in chart.each("additionalValuesFiles").iter().chain(chart.given("valuesFile")) {
            if let Ok((path, EntryKind::File)) = files.locate(folder, entry.text().unwrap_or_default()) {
                self.values.push(path.clone());
                self.files.push(path);
            }
        }
    }

    /// The kustomization's own file, and those that it names.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.file).chain(&self.files).map(PathBuf::as_path)
    }
}

/// The folders in the cache that `fields` name by an address, each with its entry.
pub fn fetched_bases(files: &Files, fields: &Node) -> Vec<(PathBuf, Span)> {
    let mut bases = Vec::new();
    for list in ["resources", "bases", "components", "generators", "transformers", "validators"] {
        for entry in fields.each(list) {
            let Some(written) = entry.text().filter(|written| is_remote(written)) else { continue };
            let address =
                if list == "components" { Address::of_component(written) } else { Address::of_resource(written) };
            if let Lookup::Found(folder, EntryKind::Folder) = files.look_up(address) {
                bases.push((folder, entry.span()));
            }
        }
    }
    bases
}
