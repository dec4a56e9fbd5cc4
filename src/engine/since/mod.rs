//! Compares a run with the same run on an earlier commit, and keeps what the change introduces.

mod fixed;
mod objects;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Serialize;

pub use objects::ObjectChange;

use self::fixed::{Fixed, Unreached};
use super::diagnosis::diagnose;
use super::inputs::Inputs;
use super::pairing::{self, Record};
use super::predecessors::{keep_comparable, predecessors};
use crate::config::Options;
use crate::diagnostic::{Diagnostic, Severity};
use crate::index::Applied;
use crate::source::{Commit, FileTree, Sources};
use crate::support::Error;

/// As git abbreviates in a large repository.
const SHORT_ID: usize = 10;

/// The state that a change starts from.
pub struct Base {
    pub id: String,
    pub commit: Commit,
    /// With the configuration of that commit.
    pub options: Options,
    /// The absolute paths of the files of a commit in the making. Findings in them are reported even if they are
    /// old, and updates are not checked, since the commit before may never have been deployed.
    pub staged: Option<HashSet<PathBuf>>,
}

impl Base {
    fn short_id(&self) -> &str {
        self.id.get(..SHORT_ID).unwrap_or(&self.id)
    }
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub base: String,
    pub fixed: Vec<Fixed>,
    pub objects: Vec<ObjectChange>,
}

/// The result of the run on the base.
pub struct Earlier<'a> {
    base: &'a Base,
    units: Vec<Applied>,
    unit_names: HashSet<String>,
    diagnostics: Vec<Diagnostic>,
    records: Vec<Record>,
    /// For each finding.
    related_files: Vec<Vec<PathBuf>>,
    changed_objects: Vec<ObjectChange>,
    /// More was read than was asked for, so something that is not in the current run may still exist.
    is_widened: bool,
}

impl<'a> Earlier<'a> {
    /// `sources` must be empty.
    pub fn read(base: &'a Base, sources: &mut Sources) -> Result<Self, Error> {
        let working_directory = base.options.absolute_working_directory()?;
        let tree = FileTree::new(sources, &base.commit, &working_directory);
        let (options, is_widened) = for_existing_files(&base.options, &tree)?;
        let inputs = Inputs::read(&tree, &options);
        let short_id = base.short_id();
        if let Some(path) = base.commit.first_missing() {
            return Err(Error::new(format!(
                "this partial clone lacks {} of commit {short_id}; clone without --filter, or run \
                 `git diff {short_id}` once, which fetches what has changed",
                tree.name_of(path)
            )));
        }
        let inputs = inputs.map_err(|error| Error::new(format!("in commit {short_id}: {error}")))?;
        let diagnostics = diagnose(&inputs, &tree, &options)?.diagnostics;
        let records = pairing::records(&diagnostics, &tree);
        let related_files = |it: &Diagnostic| it.related.iter().map(|it| tree.path_of(it.span.file)).collect();
        let related_files = diagnostics.iter().map(related_files).collect();
        sources.move_to_commit(short_id);
        let unit_names = inputs.units.iter().map(|applied| applied.unit.name.clone()).collect();
        Ok(Self {
            base,
            units: inputs.units,
            unit_names,
            diagnostics,
            records,
            related_files,
            changed_objects: Vec::new(),
            is_widened,
        })
    }

    /// Makes the base's units the previous state of `inputs`.
    pub fn precede(&mut self, inputs: &mut Inputs) {
        let (mut previous, removed) = predecessors(std::mem::take(&mut self.units), &inputs.units);
        self.changed_objects = objects::changes(&previous, &inputs.units, if self.is_widened { &[] } else { &removed });
        keep_comparable(&mut previous, &inputs.units, self.base.staged.is_none());
        inputs.previous = Some(previous);
    }

    /// Whether the base has each finding too, and what else has changed.
    pub fn compare(
        self,
        diagnostics: &mut [Diagnostic],
        records: &[Record],
        suppressed: &[Diagnostic],
        tree: &FileTree,
    ) -> (Vec<bool>, Change) {
        let mut is_gone: Vec<bool> = self.records.iter().map(|record| record.severity > Severity::Note).collect();
        let paired = diagnostics.iter_mut().zip(records).zip(pairing::pair(records, &self.records, tree));
        let is_old = paired.map(|((diagnostic, record), pair)| {
            let Some(position) = pair else { return false };
            is_gone[position] &= diagnostic.severity == Severity::Note;
            diagnostic.severity <= self.records[position].severity
                && !self.is_staged(diagnostic, tree)
                && !self.narrow_to_new_units(diagnostic, position, &record.file)
        });
        let is_old: Vec<bool> = is_old.collect();
        let silenced = pairing::pair(&pairing::records(suppressed, tree), &self.records, tree);
        silenced.into_iter().flatten().for_each(|position| is_gone[position] = false);

        let new = diagnostics.iter().zip(records).zip(&is_old).filter(|(_, is_old)| !**is_old);
        let unreached = Unreached::new(new.map(|(finding, _)| finding));
        let gone = (0..is_gone.len()).filter(|&position| is_gone[position]);
        let fixed = gone.filter_map(|position| self.as_fixed(position, &unreached, tree)).collect();
        (is_old, Change { base: self.base.short_id().to_owned(), fixed, objects: self.changed_objects })
    }

    fn as_fixed(&self, position: usize, unreached: &Unreached, tree: &FileTree) -> Option<Fixed> {
        let (old, record) = (&self.diagnostics[position], &self.records[position]);
        let was_checked = !self.is_widened || tree.filesystem.kind(&record.file).is_err();
        (was_checked && !unreached.hides(old, record, &self.related_files[position])).then(|| Fixed {
            rule: old.rule.id,
            severity: old.severity,
            message: old.message.clone(),
            file: tree.name_of(&record.file),
        })
    }

    fn is_staged(&self, diagnostic: &Diagnostic, tree: &FileTree) -> bool {
        let touches = |staged: &HashSet<PathBuf>| diagnostic.spans().any(|it| staged.contains(&tree.path_of(it.file)));
        self.base.staged.as_ref().is_some_and(touches)
    }

    /// A fault in a base that one overlay already had is new for the next. A unit that was only renamed is not new.
    fn narrow_to_new_units(&self, diagnostic: &mut Diagnostic, position: usize, file: &Path) -> bool {
        let had_it: HashSet<&String> = self.diagnostics[position].units.iter().collect();
        let has_spread = diagnostic.units.len() > had_it.len();
        let has_stayed = file == self.records[position].file;
        diagnostic
            .units
            .retain(|it| !had_it.contains(it) && (has_spread || has_stayed && self.unit_names.contains(it)));
        !diagnostic.units.is_empty()
    }
}

/// A path that the change adds may hold what it moved, so the nearest folder that existed is read in its place.
fn for_existing_files(options: &Options, tree: &FileTree) -> Result<(Options, bool), Error> {
    let exists = |path: &Path| tree.filesystem.kind(&tree.absolute(path)).is_ok();
    let given = options.absolute_paths()?;
    let mut options = options.clone();
    options.paths =
        given.iter().filter_map(|path| path.ancestors().find(|it| exists(it))).map(Path::to_owned).collect();
    options.cluster.retain(|path| exists(path));
    options.helm.values.retain(|path| exists(path));
    options.units.retain(|unit| exists(&unit.path));
    for unit in &mut options.units {
        unit.cluster.retain(|path| exists(path));
        unit.values.retain(|path| exists(path));
    }
    let is_widened = options.paths != given;
    Ok((options, is_widened))
}
