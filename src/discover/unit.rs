//! A set of objects that are applied together.

use std::path::PathBuf;

use ecow::EcoString;

use super::deployer::Deployer;
use super::filled::FilledValues;
use crate::source::FileId;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnitKind {
    /// The plain manifests of one folder, which may or may not be applied together.
    #[default]
    Folder,
    /// Plain manifests that the configuration lists as a unit.
    Listed,
    Stdin,
    Kustomization,
    Chart,
    /// What a Flux Kustomization applies.
    Flux,
    /// What an Argo CD Application applies.
    Argo,
}

/// How the objects reach the server. A fault of only one way is an error only when that way is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Apply {
    ClientSide,
    ServerSide,
    #[default]
    Unknown,
}

/// Something that belongs to a unit and could not be read. It turns "absent" into "unknown".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub reason: String,
    /// The only namespace that the missing objects can be in, if that is known.
    pub namespace: Option<EcoString>,
}

impl Gap {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), namespace: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// What reports call it: usually its folder.
    pub name: String,
    /// The folder that it is rendered from, as reports call it.
    pub folder: String,
    /// Like a path. It ends the same in another copy of the project.
    pub identity: String,
    pub kind: UnitKind,
    /// One mapping per object, with lists flattened.
    pub objects: Vec<Node>,
    /// The namespace of objects that name none, ahead of `--namespace`.
    pub namespace: Option<EcoString>,
    /// For one object, ask [`Self::apply_of`].
    pub apply: Apply,
    pub deployer: Deployer,
    pub gaps: Vec<Gap>,
    /// The position in `Options::units` of the entry whose `cluster` and `complete` hold for it.
    pub settings: Option<usize>,
    /// For each object, whether it is here only so that others can be judged. Empty when none is.
    pub context: Vec<bool>,
    /// No path that was given has a part in it: it is here only to satisfy references.
    pub is_context: bool,
    /// The given files that it checks.
    pub files: Vec<PathBuf>,
    pub filled: FilledValues,
    /// Files that were found, not named, and of whose documents none has both `apiVersion` and `kind`.
    pub snippets: Vec<FileId>,
}

impl Unit {
    pub fn new(folder: String, kind: UnitKind) -> Self {
        Self { name: folder.clone(), identity: folder.clone(), folder, kind, ..Self::default() }
    }

    /// Whether findings that involve the object at `position` were asked for.
    pub fn is_asked_about(&self, position: usize) -> bool {
        self.context.get(position) != Some(&true)
    }

    pub(super) fn absorb(&mut self, other: Self) {
        if !other.context.is_empty() {
            self.context.resize(self.objects.len(), false);
            self.context.extend(other.context);
        }
        self.objects.extend(other.objects);
        self.gaps.extend(other.gaps);
        self.files.extend(other.files);
        self.filled.absorb(other.filled);
    }
}
