//! Runs the rules over one state of the project, as its suppressions and rule levels want them.

use super::inputs::Inputs;
use super::suppression::Suppressions;
use super::{cascade, finish, merge, run};
use crate::config::Options;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::secrets::Secrets;
use crate::index::World;
use crate::source::FileTree;
use crate::support::Error;

pub struct Diagnosis {
    /// By file and line, and fit to print.
    pub diagnostics: Vec<Diagnostic>,
    pub suppressed: Vec<Diagnostic>,
    pub unchecked_objects: usize,
    pub secrets: Secrets,
}

pub fn diagnose(inputs: &Inputs, tree: &FileTree, options: &Options) -> Result<Diagnosis, Error> {
    let world = World::new(options, tree.sources, &inputs.units, &inputs.cluster, inputs.previous.as_deref());
    let reports = run::Checks::new(false).run_on_all(&world);
    let unchecked_objects = reports.iter().map(|report| report.unchecked_objects).sum();
    let mut findings = cascade::drop_consequences(reports.into_iter().map(|report| report.findings).collect(), &world);

    let mut suppressions = Suppressions::read(&world);
    suppressions.drop_annotated(&mut findings);
    let mut diagnostics = merge::merge(inputs.diagnostics.clone(), findings, &world);
    suppressions.drop_commented(&mut diagnostics);
    let mut idle = suppressions.review(&diagnostics, tree)?;
    if !idle.is_empty() {
        merge::sort(&mut idle, tree.sources);
        suppressions.drop_commented(&mut idle);
        diagnostics.append(&mut idle);
        merge::sort(&mut diagnostics, tree.sources);
    }
    diagnostics.retain_mut(|diagnostic| options.levels.apply(diagnostic, tree));

    let secrets = finish::make_printable(&mut diagnostics, inputs, tree.sources, options);
    Ok(Diagnosis { diagnostics, suppressed: suppressions.into_dropped(), unchecked_objects, secrets })
}
