//! Why a file was not checked.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Hidden,
    Ignored,
    Excluded,
    /// The cluster file or the previous state.
    Reserved,
    LinkToFolder,
    LinkLeavesRoot,
    Special,
    Deleted,
    NoManifest,
    ToolConfiguration,
    Fragment,
    TestPattern,
    Unlisted,
    Unreached,
    ChartNotRendered,
    UnusedValues,
    ForPlugin,
}

impl Skip {
    /// Whether the summary counts it. The others are what the user has set aside.
    pub fn is_counted(self) -> bool {
        !matches!(
            self,
            Self::Hidden | Self::Ignored | Self::Excluded | Self::Reserved | Self::LinkToFolder | Self::Deleted
        )
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Hidden => "hidden folders and node_modules are searched only when they are named",
            Self::Ignored => "a .gitignore lists it, and git does not track it",
            Self::Excluded => "the configuration excludes it",
            Self::Reserved => "it describes the cluster or the previous state",
            Self::LinkToFolder => "a link to a folder is not followed",
            Self::LinkLeavesRoot => "it is a link that leaves the project",
            Self::Special => "it is a pipe, socket or device",
            Self::Deleted => "it does not exist",
            Self::NoManifest => "it holds no Kubernetes object, and no unit uses it",
            Self::ToolConfiguration => "it configures another tool, and is not sent to a cluster",
            Self::Fragment => "it looks like a patch, and no unit uses it",
            Self::TestPattern => "a test compares it with live objects, and nothing applies it",
            Self::Unlisted => "it lies beside a kustomization that does not list it",
            Self::Unreached => "only a component that no unit includes uses it",
            Self::ForPlugin => "a plugin renders it",
            Self::ChartNotRendered => "its chart was not rendered",
            Self::UnusedValues => "no unit renders its chart with these values; pass it to --values",
        })
    }
}
