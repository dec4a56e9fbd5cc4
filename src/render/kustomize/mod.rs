//! What `kustomize build` makes of a folder, computed on the spanned tree.
//!
//! A build has three parts. `survey` walks the folders and refuses cycles. `layer` runs each kustomization once, from
//! the bases up. `finish` does what only the outermost one does: hashes, name references, variables and order.

mod cache;
mod configuration;
mod default_fields;
mod faults;
mod field_path;
mod field_spec;
mod files;
mod finish;
mod generators;
mod images;
mod json_patch;
mod kustomization;
mod layer;
mod merge;
mod merge_keys;
mod merge_lists;
mod metadata;
mod name_references;
mod output;
mod patches;
mod plugins;
mod positions;
mod print;
mod provenance;
mod replacements;
mod resource;
mod resources;
mod select;
mod shape;
mod shortlists;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod transformers;
mod values;
mod vars;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

pub use faults::PATH as MISSING_PATH;
pub use kustomization::{KUSTOMIZATION_NAMES, References};
pub use print::print;

use super::Rendering;
use crate::diagnostic::{Diagnostic, ShellCommand};
use crate::source::{FileTree, Listing};
use crate::support::guard;
use crate::yaml::Node;
use cache::Cache;
use files::Files;
use kustomization::Kustomization;
use layer::{Built, Context, State};
use shape::Strictness;

/// Which files a kustomization may read, as Kustomize's `--load-restrictor` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Restrictor {
    /// Those in and below its own folder
    #[default]
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// Any in the project
    #[value(name = "LoadRestrictionsNone")]
    None,
}

/// What [`Builder::overlay`] starts from.
pub enum Base {
    /// The kustomization in the folder.
    Folder,
    /// The same as Flux reads it: unknown fields are dropped, and it may be empty.
    FluxFolder,
    Objects(Vec<Node>),
}

/// May be shared between threads.
pub struct Builder<'a> {
    files: Files<'a>,
    kustomizations: Cache<OsString, Option<Arc<Kustomization>>>,
    bases: Cache<(OsString, Context), Arc<Built>>,
}

impl<'a> Builder<'a> {
    pub fn new(tree: &'a FileTree<'a>, project_root: &Path) -> Self {
        Self { files: Files::new(tree, project_root), kustomizations: Cache::default(), bases: Cache::default() }
    }

    /// Spares it from listing the folder again.
    pub fn remember(&self, folder: &Path, listing: &Listing) {
        self.files.remember(folder, listing);
    }

    pub fn build(&self, folder: &Path, restrictor: Restrictor) -> Rendering {
        let folder = self.files.real_folder(folder);
        match self.kustomization(&folder) {
            Some(kustomization) => self.build_from(&kustomization, Vec::new(), restrictor),
            None => self.nothing_to_build(&folder),
        }
    }

    /// Builds with the fields of `edits` written into the folder's kustomization, as Flux and Argo CD do.
    pub fn overlay(&self, folder: &Path, base: Base, edits: &Node, restrictor: Restrictor) -> Rendering {
        let folder = self.files.real_folder(folder);
        let strictness = if matches!(base, Base::Folder) { Strictness::Strict } else { Strictness::Lenient };
        let (original, objects) = match (base, self.kustomization(&folder)) {
            (Base::Objects(objects), _) => (None, objects),
            (_, None) => return self.nothing_to_build(&folder),
            (_, original) => (original, Vec::new()),
        };
        let edited = Kustomization::edited(&self.files, &folder, original.as_deref(), strictness, edits);
        self.build_from(&edited, objects, restrictor)
    }

    /// Reads only the kustomization's own file. `None` when the folder has none.
    pub fn references(&self, folder: &Path) -> Option<References> {
        Some(self.kustomization(&self.files.real_folder(folder))?.references.clone())
    }

    fn kustomization(&self, folder: &Path) -> Option<Arc<Kustomization>> {
        self.kustomizations.get(folder.as_os_str(), || Kustomization::read(&self.files, folder).map(Arc::new))
    }

    /// Waits when another thread is building it. That is safe because the survey has ruled out cycles, and because
    /// nothing below hands work to rayon, which could pick up a job that waits for this very base.
    fn base(&self, kustomization: &Kustomization, context: &Context) -> Arc<Built> {
        self.bases.get(&(kustomization.folder.clone().into(), context.clone()), || {
            Arc::new(Built::new(self, kustomization, context, State::default()))
        })
    }

    fn build_from(&self, kustomization: &Kustomization, objects: Vec<Node>, restrictor: Restrictor) -> Rendering {
        let mut build = Rendering::default();
        let work = || -> faults::Outcome {
            survey::survey(self, kustomization, restrictor, &mut build.files)?;
            let context = Context::outermost(kustomization, restrictor);
            let built = if objects.is_empty() && !kustomization.is_edited {
                self.base(kustomization, &context)
            } else {
                Arc::new(Built::new(self, kustomization, &context, State::holding(objects)?))
            };
            built.log.copy_into(&mut build);
            if !built.log.has_failed {
                build.objects = finish::finish(self.files.tree.sources, kustomization, built.state.clone())?;
            }
            Ok(())
        };
        match guard::contain(work) {
            Ok(outcome) => build.diagnostics.extend(outcome.err().map(|fault| *fault)),
            Err(panic) => {
                build.diagnostics.push(Diagnostic::internal_error(kustomization.fields.span(), "building", &panic));
            }
        }
        for diagnostic in &mut build.diagnostics {
            let folder = self.files.tree.name_of(&kustomization.folder);
            diagnostic.confirm = Some(ShellCommand::new("kustomize build").path(&folder));
        }
        build.files.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        build.files.dedup_by(|left, right| left.as_os_str() == right.as_os_str());
        build
    }

    fn nothing_to_build(&self, folder: &Path) -> Rendering {
        let name = self.files.tree.name_of(folder);
        let span = self.files.tree.sources.add_text(name.as_str(), "").start();
        Rendering { diagnostics: vec![faults::no_kustomization(span, &name)], ..Rendering::default() }
    }
}
