//! Units that the user lists, and what Helm is given.

use std::path::PathBuf;
use std::time::Duration;

/// A unit that is checked whether or not discovery would find it. Other units at or below its path, and those that
/// its entry points deploy, share its `cluster` and `complete`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnitOptions {
    /// A kustomization's folder, a chart, a folder of manifests or one file.
    pub path: PathBuf,
    /// What reports call it, if not its path.
    pub name: Option<String>,
    /// Files with objects that exist in its cluster, besides those of [`super::Options::cluster`].
    pub cluster: Vec<PathBuf>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Values files, for a chart.
    pub values: Vec<PathBuf>,
    /// The name of the release, for a chart.
    pub release: Option<String>,
    /// Replaces [`super::Options::complete`].
    pub complete: Option<bool>,
}

/// How charts are rendered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HelmOptions {
    /// Leave charts unrendered.
    pub is_disabled: bool,
    /// Values files for every chart, after a unit's own.
    pub values: Vec<PathBuf>,
    /// `KEY=VALUE` settings for every chart, as `helm --set` takes them.
    pub set: Vec<String>,
    /// The name of the release of a chart that nothing installs.
    pub release: Option<String>,
    /// Folders that hold charts as `NAME-VERSION` or `NAME-VERSION.tgz`.
    pub charts: Vec<PathBuf>,
    /// How long one chart may take, if not 30 seconds.
    pub timeout: Option<Duration>,
}
