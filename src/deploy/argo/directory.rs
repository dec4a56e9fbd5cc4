//! A source of plain manifests.

use std::path::{Path, PathBuf};

use globset::Glob;

use super::repository::{ARGO_SOURCE, is_pinned};
use crate::deploy::fields::{is_on, span_at, text};
use crate::deploy::layout::Depth;
use crate::deploy::locate::Place;
use crate::deploy::request::Draft;
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::Cause;
use crate::yaml::Node;

pub fn files(source: &Node, place: &Place, draft: &mut Draft) -> Vec<PathBuf> {
    let project = draft.locator.project;
    let listing = project.tree().filesystem.list(&place.folder).unwrap_or_default();
    let has_jsonnet = listing.iter().any(|(name, _)| name.as_encoded_bytes().ends_with(b".jsonnet"));
    if has_jsonnet {
        draft.leave_gap(Cause::Plugin, "Jsonnet is not evaluated");
    }
    // In Argo CD's patterns every star crosses slashes, and a slash is always needed.
    let glob = |key| Some(Glob::new(&text(source, &["directory", key])?.replace("**", "*")).ok()?.compile_matcher());
    let (include, exclude) = (glob("include"), glob("exclude"));
    let is_read = |file: &PathBuf| {
        let name = file.strip_prefix(&place.folder).unwrap_or(file);
        name.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
            && include.as_ref().is_none_or(|glob| glob.is_match(name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
            && !project.tree().load(file).is_ok_and(|file| file.text.contains("+argocd:skip-file-rendering"))
    };
    let depth = if is_on(source, &["directory", "recurse"]) { Depth::AllLevels } else { Depth::OneLevel };
    let listed = project.list(&place.folder, depth).into_iter().flat_map(|folder| folder.files);
    let (files, mut passed_over): (Vec<PathBuf>, Vec<PathBuf>) = listed.partition(is_read);
    draft.request.unit.deployer.passed_over.append(&mut passed_over);
    if !is_pinned(text(source, &["targetRevision"])) {
        let is_empty = files.is_empty() && !has_jsonnet && source.get("ref").is_none() && depth == Depth::OneLevel;
        let warning = files.iter().find_map(|file| applied_kustomization(source, file, draft));
        let warning = warning.or_else(|| is_empty.then(|| deploys_nothing(source, place, draft))?);
        draft.request.unit.diagnostics.extend(warning);
    }
    files
}

fn applied_kustomization(source: &Node, file: &Path, draft: &Draft) -> Option<Diagnostic> {
    let project = draft.locator.project;
    let is_named_so = file.file_stem().is_some_and(|stem| stem == "kustomization");
    let text = &project.tree().load(file).ok().filter(|_| is_named_so)?.text;
    text.contains("kustomize.config.k8s.io/").then(|| {
        let message = format!("with `directory` set, {} is applied as an object", project.tree().name_of(file));
        Diagnostic::new(&ARGO_SOURCE, Severity::Warning, span_at(source, &["directory"]), message)
            .with_symptom("the sync fails, since the server knows no kind Kustomization of that group")
            .with_help("remove `directory` to build with Kustomize, or exclude the file")
    })
}

/// A folder with nothing below it is a way to deploy nothing on purpose.
fn deploys_nothing(source: &Node, place: &Place, draft: &Draft) -> Option<Diagnostic> {
    let project = draft.locator.project;
    let mut below = project.list(&place.folder, Depth::AllLevels).into_iter();
    let filled = below.find(|folder| folder.path != place.folder && !folder.files.is_empty())?;
    let [own, other] = [&place.folder, &filled.path].map(|folder| project.tree().name_of(folder));
    let message = format!("{own} holds no manifest itself, only folders such as {other}");
    let warning = Diagnostic::new(&ARGO_SOURCE, Severity::Warning, span_at(source, &["path"]), message)
        .with_symptom("the Application is Synced and Healthy, and deploys nothing")
        .with_help("name the folder that is meant, add a kustomization, or set `directory: {recurse: true}`");
    Some(warning)
}
