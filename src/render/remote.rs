//! What the files name and the project does not hold.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Remote {
    Chart(RemoteChart),
    /// A repository at a branch, a tag or a commit. An empty revision is its default branch.
    Git {
        url: String,
        revision: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RemoteChart {
    /// A chart repository's address, or `oci://` with the path above the chart's name. Empty if the files do not tell.
    pub repository: String,
    pub name: String,
    /// One version or a range. Empty for the newest.
    pub version: String,
}
