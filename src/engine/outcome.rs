//! The result of a run.

use foldhash::{HashMap, HashSet};

use super::coverage::{Coverage, UsedFiles};
use super::effects::Change;
use super::inputs::Inputs;
use super::summary::Summary;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::secrets::Secrets;
use crate::fleet::UnitKind;
use crate::source::{FileId, FileTree, Sources, relative_name, repository_top};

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
    pub(crate) coverage: Coverage,
    pub(crate) used_files: UsedFiles,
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
    let units = inputs.members().map(|member| member.unit);
    units.filter(|unit| !matches!(unit.kind, UnitKind::Folder | UnitKind::Stdin)).map(|it| it.name.clone()).collect()
}

pub fn repository_names(diagnostics: &[Diagnostic], tree: &FileTree) -> HashMap<FileId, String> {
    let here = tree.working_directory;
    let Some(top) = repository_top(tree.filesystem, here).filter(|top| *top != here) else { return HashMap::default() };
    let files: HashSet<FileId> = diagnostics.iter().flat_map(Diagnostic::spans).map(|span| span.file).collect();
    let name = |id| {
        let path = tree.path_of(id);
        (path.starts_with(top) && tree.filesystem.kind(&path).is_ok()).then(|| (id, relative_name(&path, top)))
    };
    files.into_iter().filter_map(name).collect()
}
