//! A file that the user names is meant to be applied, so it is checked or gets a finding.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::loose::Standing;
use super::manifest::NOT_A_MANIFEST;
use super::project::Project;
use super::units::Found;
use super::walk::{File, has_manifest_extension};
use crate::diagnostic::{Diagnostic, Severity};
use crate::fleet::Skip;

/// Adds each named file that no unit uses to the plain manifests of its folder.
pub fn check_all(project: &Project, found: &mut Found) {
    let (given, named) = (&project.bounds.given, &project.bounds.named);
    if !given.files.iter().any(|file| named.names(file)) {
        return;
    }
    let used = found.units.iter().flat_map(|rendered| &rendered.unit.files);
    let mut settled: HashSet<PathBuf> = used.filter(|file| named.names(file)).cloned().collect();
    let mut is_any_checked = !settled.is_empty() || !given.folders.is_empty();
    let skips = found.skipped.iter().rev().filter(|(path, _)| named.names(path));
    let skips: HashMap<PathBuf, Skip> = skips.cloned().collect();

    let mut unchecked: Vec<(&Path, Skip)> = Vec::new();
    for file in given.files.iter().filter(|file| named.names(file) && settled.insert((*file).clone())) {
        match skips.get(file) {
            // Its unit has a gap or a finding that says why.
            Some(Skip::ChartNotRendered) => is_any_checked = true,
            None | Some(Skip::Unlisted) => {
                let rendered = found.plain_unit(project, file.parent().unwrap_or(file));
                rendered.add_loose(project, &[File::new(file.clone())], Standing::Found);
                match rendered.skipped.pop() {
                    Some((_, skip)) => unchecked.push((file, skip)),
                    None => is_any_checked = true,
                }
            }
            Some(skip) => unchecked.push((file, *skip)),
        }
    }
    for (file, skip) in unchecked {
        let finding = not_checked(project, file, skip, is_any_checked);
        found.plain_unit(project, file.parent().unwrap_or(file)).unit.diagnostics.push(finding);
        found.skipped.push((file.to_owned(), skip));
    }
}

fn not_checked(project: &Project, path: &Path, skip: Skip, is_any_checked: bool) -> Diagnostic {
    let severity = match skip {
        // As the shell gives them for `*`.
        Skip::NoManifest if !has_manifest_extension(path.as_os_str()) => Severity::Note,
        Skip::NoManifest if !is_any_checked => Severity::Error,
        _ => Severity::Warning,
    };
    // The file may be anything, so none of its text is shown.
    let span = project.tree.sources.add_text(project.tree.name_of(path), "").start();
    Diagnostic::new(&NOT_A_MANIFEST, severity, span, format!("this file was named, but is not checked: {skip}"))
        .with_symptom("`kubectl apply -f` would refuse it")
        .with_help("name the manifest or the folder that is applied; for the files of a commit, pass --pre-commit")
}
