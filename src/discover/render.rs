//! Turns a plan into objects.

use std::path::{Path, PathBuf};

use super::loose::read_loose;
use super::manifest::{Manifest, UNREADABLE_FILE, read_manifest};
use super::plan::{Interest, Kustomize, Plan, Source};
use super::project::Project;
use super::walk::File;
use super::{Gap, Skip, Unit, UnitKind, releases, sops};
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::helm::{Failure, Release};
use crate::render::kustomize::{Base, KUSTOMIZATION_NAMES, MISSING_PATH, Restrictor};
use crate::source::{Span, normalize};
use crate::support::{guard, limits};
use crate::yaml::Node;

#[derive(Default)]
pub struct Rendered {
    pub unit: Unit,
    pub diagnostics: Vec<Diagnostic>,
    pub skipped: Vec<(PathBuf, Skip)>,
    /// The charts that were rendered. Their files count as the unit's.
    pub charts: Vec<PathBuf>,
    /// Kustomize or Helm refuses it.
    pub has_failed: bool,
}

impl Rendered {
    pub fn new(project: &Project, plan: &Plan, interest: Interest) -> Self {
        let mut rendered = Self { unit: plan.unit.clone(), ..Self::default() };
        for source in &plan.sources {
            let outcome = guard::contain(|| match source {
                Source::Kustomize(kustomize) => rendered.add_build(project, kustomize),
                Source::Chart(release) => rendered.add_chart(project, release),
                Source::Files(files) => rendered.add_files(project, files),
                Source::Plugin(files) => rendered.unit.files.extend(files.iter().map(|file| file.path.clone())),
            });
            if let Err(panic) = outcome {
                let span = project.tree.sources.add_text(&plan.unit.folder, "").start();
                rendered.diagnostics.push(Diagnostic::internal_error(span, "rendering", &panic));
            }
        }
        if rendered.has_failed {
            rendered
                .unit
                .files
                .extend(plan.paths().filter(|path| !plan.charts().any(|it| it == *path)).map(Path::to_owned));
        }
        rendered.enforce_limit();
        sops::mask_encrypted(&mut rendered.unit);
        rendered.narrow(project, plan, interest);
        rendered
    }

    /// For text that comes from no folder.
    pub fn of_stream(name: String, manifest: Manifest) -> Self {
        let mut rendered = Self { unit: Unit::new(name, UnitKind::Stdin), ..Self::default() };
        rendered.unit.files.push(PathBuf::from(&rendered.unit.name));
        rendered.add_manifest(manifest);
        rendered.enforce_limit();
        sops::mask_encrypted(&mut rendered.unit);
        rendered.finish()
    }

    /// The last step, once nothing changes the objects any more.
    pub fn finish(mut self) -> Self {
        let gaps = releases::gaps(&self.unit);
        self.unit.gaps.extend(gaps);
        self
    }

    pub fn add_manifest(&mut self, manifest: Manifest) {
        if self.unit.objects.is_empty() {
            self.unit.objects = manifest.objects;
        } else {
            self.unit.objects.extend(manifest.objects);
        }
        self.unit.gaps.extend(manifest.gap);
        self.diagnostics.extend(manifest.diagnostics);
    }

    fn add_files(&mut self, project: &Project, files: &[File]) {
        for (manifest, file) in read_loose(project, files, self.unit.kind == UnitKind::Argo).into_iter().zip(files) {
            match manifest {
                Ok(manifest) => {
                    let lacks_type = |object: &Node| object.get("apiVersion").is_none() || object.get("kind").is_none();
                    let is_guessed = self.unit.kind == UnitKind::Folder && !project.options.complete;
                    if is_guessed && manifest.objects.iter().all(lacks_type) && !project.focus.names(&file.path) {
                        self.unit.snippets.extend(manifest.objects.first().map(|object| object.span().file));
                    }
                    self.add_manifest(manifest);
                    self.unit.files.push(file.path.clone());
                }
                Err(skip) => self.skipped.push((file.path.clone(), skip)),
            }
        }
    }

    fn add_build(&mut self, project: &Project, Kustomize { folder, restrictor, overlay, .. }: &Kustomize) {
        let kustomizations = &project.kustomizations;
        let restrictor = if project.options.lifts_load_restrictor { Restrictor::None } else { *restrictor };
        let build = match overlay {
            None => kustomizations.builder.build(folder, restrictor),
            Some(overlay) => {
                let base = match kustomizations.of(folder) {
                    None => Base::Objects(Vec::new()),
                    Some(_) if self.unit.kind == UnitKind::Flux => Base::FluxFolder,
                    Some(_) => Base::Folder,
                };
                kustomizations.builder.overlay(folder, base, overlay, restrictor)
            }
        };
        // A deployer's patches are usually handed to many units, of which only some have the target.
        let patches = overlay.as_ref().and_then(|overlay| overlay.get("patches")).map_or(&[][..], Node::items);
        let is_idle_patch = |it: &Diagnostic| {
            it.severity < Severity::Error
                && (patches.iter().any(|patch| holds(patch, it.span)) || awaits_bootstrap(project, &build.files))
        };
        for mut diagnostic in build.diagnostics.iter().filter(|it| !is_idle_patch(it)).cloned() {
            self.has_failed |= diagnostic.severity == Severity::Error;
            if self.unit.kind == UnitKind::Kustomization && is_filled_in_later(project, &diagnostic) {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
            self.diagnostics.push(diagnostic);
        }
        self.unit.objects.extend(build.objects.iter().cloned());
        self.unit.files.extend(build.files.iter().cloned());
        self.unit.gaps.extend(build.gaps.iter().map(|gap| Gap::new(&gap.reason)));
        self.unit.gaps.extend(self.has_failed.then(|| Gap::new("it does not build")));
    }

    fn add_chart(&mut self, project: &Project, release: &Release) {
        self.unit.filled.may_lack_values = !release.has_final_values;
        match project.helm.render(release) {
            Ok(templates) => templates.into_iter().for_each(|template| self.add_manifest(read_manifest(Ok(template)))),
            Err(Failure::NotRendered(reason)) => {
                return self.unit.gaps.push(Gap { reason, namespace: self.unit.namespace.clone() });
            }
            Err(Failure::Refused(diagnostic)) => {
                self.has_failed |= diagnostic.severity == Severity::Error;
                self.diagnostics.push(*diagnostic);
                self.unit.gaps.push(Gap::new("Helm refuses to render it"));
            }
        }
        self.charts.push(release.chart.clone());
        self.unit.files.extend(release.values_files().map(Path::to_owned));
    }

    pub fn enforce_limit(&mut self) {
        let Some(first_extra) = self.unit.objects.get(limits::UNIT_OBJECTS) else { return };
        let message = format!("{} has more than the limit of {} objects", self.unit.name, limits::UNIT_OBJECTS);
        let diagnostic = Diagnostic::new(&UNREADABLE_FILE, Severity::Error, first_extra.span(), message);
        self.diagnostics.push(diagnostic.with_symptom("none: the unit is not checked").with_help("split the unit"));
        self.unit.objects = Vec::new();
        self.unit.context = Vec::new();
        self.unit.gaps.push(Gap::new("it has too many objects"));
    }

    /// Marks or drops what the given paths do not ask about.
    fn narrow(&mut self, project: &Project, plan: &Plan, interest: Interest) {
        match interest {
            Interest::Whole => return,
            Interest::Part => self.unit.context = plan.untouched(project, &self.unit.objects),
            Interest::None => self.unit.context = vec![true; self.unit.objects.len()],
        }
        self.unit.is_context = interest == Interest::None;
        let is_asked = |span: Span| project.focus.contains(&project.tree.path_of(span.file));
        // A unit that does not build leaves the given file unchecked, wherever the cause lies.
        let keeps_errors = self.has_failed && interest == Interest::Part;
        self.diagnostics.retain(|it| {
            (keeps_errors && it.severity == Severity::Error)
                || is_asked(it.span)
                || it.related.iter().any(|related| is_asked(related.span))
        });
        self.unit.files.retain(|file| project.focus.contains(file));
        self.skipped.retain(|(file, _)| project.focus.contains(file));
    }
}

fn holds(node: &Node, span: Span) -> bool {
    let own = node.span();
    (own.file == span.file && own.start <= span.end && span.start <= own.end)
        || node.entries().iter().any(|entry| holds(&entry.value, span))
}

/// Whether the fault is in a line of a kustomization that another tool fills in first, or is a file that git ignores,
/// which each user makes for themselves.
fn is_filled_in_later(project: &Project, diagnostic: &Diagnostic) -> bool {
    let Project { tree, request, ignore_files, .. } = project;
    let file = tree.sources.file(diagnostic.span.file);
    let Some(path) = file.path.as_ref().filter(|it| KUSTOMIZATION_NAMES.iter().any(|name| it.ends_with(name))) else {
        return false;
    };
    let line = &file.text[file.line_range(file.line_of(diagnostic.span.start as usize))];
    let written = tree.sources.text(diagnostic.span).trim_matches(['"', '\'']).rsplit([' ', '=']).next();
    let named = normalize(&path.with_file_name(written.unwrap_or_default()));
    ["${", "{{", "{%"].iter().any(|mark| line.contains(mark))
        || (diagnostic.rule.id == MISSING_PATH.id
            && tree.filesystem.kind(&named).is_err()
            && ignore_files.hide(tree, &request.root, &named))
}

/// Whether the build has a file that `flux bootstrap` has yet to write.
fn awaits_bootstrap(project: &Project, files: &[PathBuf]) -> bool {
    let is_blank = |text: &str| text.lines().all(|line| line.trim().is_empty() || line.starts_with('#'));
    let mut manifests =
        files.iter().filter(|path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"gotk-")));
    manifests.any(|path| project.text_of(path).is_some_and(is_blank))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node_of;

    #[test]
    fn a_unit_past_the_limit_is_one_error_and_a_gap() {
        let mut rendered = Rendered::default();
        rendered.unit.objects = vec![node_of("kind: Pod"); limits::UNIT_OBJECTS];
        rendered.enforce_limit();
        assert!(rendered.diagnostics.is_empty());
        rendered.unit.objects.push(node_of("kind: Pod"));
        rendered.enforce_limit();
        assert_eq!((rendered.diagnostics.len(), rendered.unit.gaps.len(), rendered.unit.objects.len()), (1, 1, 0));
    }
}
