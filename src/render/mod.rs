//! One source to objects. Every renderer takes a source with its settings, and gives a [`Rendering`].

mod chart_version;
pub mod fetched;
mod gap;
pub mod helm;
pub mod kustomize;
mod remote;
pub mod template;

use std::path::PathBuf;
use std::sync::Arc;

pub use chart_version::ChartVersion;
pub use gap::{Cause, Gap};
pub use remote::{Remote, RemoteChart};

use crate::diagnostic::{Diagnostic, Severity};
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Rendering {
    /// One mapping per object, with lists flattened.
    pub objects: Vec<Node>,
    /// Those of its bases too, so overlays of one base repeat them.
    pub diagnostics: Vec<Diagnostic>,
    pub gaps: Vec<Gap>,
    /// Those that a kustomization inflates.
    pub charts: Vec<ChartVersion>,
    /// Every file that it uses, with links resolved.
    pub files: Vec<PathBuf>,
    /// The APIs that a chart asked for, and that the cluster is not known to have.
    pub absent_apis: Vec<String>,
    /// Of a chart, under `Options::keeps_values`.
    pub values: Option<Arc<helm::FinalValues>>,
}

impl Rendering {
    /// Whether the real tool refuses the source.
    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}
