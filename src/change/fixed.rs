//! Which of the base's findings a change has mended, rather than hidden.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::diagnostic::{Diagnostic, Severity, Stage};
use crate::engine::pairing::Record;

/// What new errors keep from the later stages.
#[derive(Default)]
pub struct Unreached<'a> {
    unrendered_units: HashSet<&'a str>,
    unrendered_files: HashSet<&'a Path>,
    refused_objects: HashSet<(&'a Path, &'a str)>,
    files_with_refusals: HashSet<&'a Path>,
}

impl<'a> Unreached<'a> {
    pub fn new(new_findings: impl Iterator<Item = (&'a Diagnostic, &'a Record)>) -> Self {
        let mut unreached = Self::default();
        for (diagnostic, record) in new_findings.filter(|(it, _)| it.severity == Severity::Error) {
            if diagnostic.stage == Stage::Render {
                unreached.unrendered_units.extend(diagnostic.units.iter().map(String::as_str));
                unreached.unrendered_files.insert(&record.file);
            } else if diagnostic.stage == Stage::Admission {
                unreached.refused_objects.insert((&record.file, &record.object));
                unreached.files_with_refusals.insert(&record.file);
            }
        }
        unreached
    }

    /// Whether a finding of the base, which has its related places in `related_files`, could not have been made now.
    pub fn hides(&self, old: &Diagnostic, record: &Record, related_files: &[PathBuf]) -> bool {
        let is_unrendered = old.units.iter().any(|unit| self.unrendered_units.contains(unit.as_str()))
            || related_files.iter().chain([&record.file]).any(|file| self.unrendered_files.contains(file.as_path()));
        let is_refused = self.refused_objects.contains(&(&*record.file, &*record.object))
            || related_files.iter().any(|it| *it != record.file && self.files_with_refusals.contains(it.as_path()));
        (old.stage > Stage::Render && is_unrendered) || (old.stage > Stage::Admission && is_refused)
    }
}
