//! The result of a run.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::{Change, Inputs};
use crate::diagnostic::secrets::Secrets;
use crate::diagnostic::{Diagnostic, Severity};
use crate::discover::UnitKind;
use crate::index::Applied;
use crate::source::{FileId, FileTree, Sources, relative_name, repository_top};
use crate::support::limits;

/// What [`crate::check`] found.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) sources: Sources,
    /// By file and line.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) summary: Summary,
    pub(crate) lists_notes: bool,
    /// Whatever shows source text masks it with this.
    pub(crate) secrets: Secrets,
    /// The units that are more than the manifests of one folder.
    pub(crate) rendered_units: HashSet<String>,
    /// The names of the findings' files from the top of the repository, if the working directory is below it.
    pub(crate) repository_names: HashMap<FileId, String>,
    /// Under `--since`.
    pub(crate) change: Option<Change>,
}

impl Outcome {
    /// How many findings are certain to fail.
    pub fn errors(&self) -> usize {
        self.summary.errors
    }

    /// How many findings are likely to fail.
    pub fn warnings(&self) -> usize {
        self.summary.warnings
    }

    pub(crate) fn has_failed_itself(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_internal_error)
    }
}

pub fn rendered_units(inputs: &Inputs) -> HashSet<String> {
    let units = inputs.units.iter().map(|applied| &applied.unit);
    units.filter(|unit| !matches!(unit.kind, UnitKind::Folder | UnitKind::Stdin)).map(|it| it.name.clone()).collect()
}

pub fn repository_names(diagnostics: &[Diagnostic], tree: &FileTree) -> HashMap<FileId, String> {
    let here = tree.working_directory;
    let Some(top) = repository_top(here).filter(|top| *top != here) else { return HashMap::default() };
    let files: HashSet<FileId> = diagnostics.iter().flat_map(Diagnostic::spans).map(|span| span.file).collect();
    let name = |id| {
        let path = tree.path_of(id);
        (path.starts_with(top) && path.exists()).then(|| (id, relative_name(&path, top)))
    };
    files.into_iter().filter_map(name).collect()
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub files: usize,
    pub objects: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// The notes that are references to something outside the files.
    pub unresolved_references: usize,
    /// Custom resources whose CRD is not at hand.
    pub unchecked_objects: usize,
    pub skipped_files: usize,
    /// The first [`limits::LISTED_GAPS`].
    pub partly_checked: Vec<PartlyChecked>,
    pub partly_checked_count: usize,
    /// This and the next two are findings that the counts above leave out.
    pub suppressed: usize,
    pub baselined: usize,
    /// Under `--since`: the base has them too.
    pub preexisting: usize,
    pub gone_from_baseline: usize,
}

#[derive(Debug, Serialize)]
pub struct PartlyChecked {
    pub unit: String,
    pub reason: String,
}

impl Summary {
    pub(super) fn new(inputs: &Inputs, diagnostics: &[Diagnostic]) -> Self {
        let count = |severity| diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        let asked =
            |applied: &Applied| (0..applied.objects.len()).filter(|&at| applied.unit.is_asked_about(at)).count();
        let units = inputs.units.iter().filter(|applied| !applied.unit.is_context);
        let gaps = units.flat_map(|applied| applied.unit.gaps.iter().map(|gap| (&applied.unit, gap)));
        Self {
            files: inputs.checked_files,
            objects: inputs.units.iter().map(asked).sum(),
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            notes: count(Severity::Note),
            unresolved_references: diagnostics.iter().filter(|diagnostic| diagnostic.is_unresolved_reference).count(),
            skipped_files: inputs.skipped_files,
            partly_checked_count: gaps.clone().count(),
            partly_checked: gaps
                .take(limits::LISTED_GAPS)
                .map(|(unit, gap)| PartlyChecked { unit: unit.name.clone(), reason: gap.reason.clone() })
                .collect(),
            ..Self::default()
        }
    }
}
