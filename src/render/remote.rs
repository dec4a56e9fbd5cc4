//! What the files name and the project does not hold.

use std::fmt;

use crate::support::logins::without_logins;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Remote {
    Chart(RemoteChart),
    /// A repository at a branch, a tag, a commit or a range of tags. An empty revision is its default branch.
    Git {
        url: String,
        revision: String,
    },
    /// One file of a web server.
    File {
        url: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RemoteChart {
    /// A chart repository's address, or `oci://` with the path above the chart's name. Empty if the files do not tell.
    pub repository: String,
    pub name: String,
    /// One version or a range. Empty for the newest. In a registry also `sha256:…` or `TAG@sha256:…`.
    pub version: String,
}

impl RemoteChart {
    /// The version, range or tag, and the digest if there is one.
    pub fn version_and_digest(&self) -> (&str, Option<&str>) {
        match self.version.split_once('@') {
            Some((version, digest)) => (version, Some(digest)),
            None if self.version.starts_with("sha256:") => ("", Some(&self.version)),
            None => (&self.version, None),
        }
    }
}

/// With no login.
impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Chart(RemoteChart { repository, name, version }) => {
                let chart = format!("the chart {name} {version}");
                let source = if repository.is_empty() { String::new() } else { format!(" of {repository}") };
                chart.trim_end().to_owned() + &source
            }
            Self::Git { url, revision } if revision.is_empty() => url.clone(),
            Self::Git { url, revision } => format!("{url} at {revision}"),
            Self::File { url } => url.clone(),
        };
        formatter.write_str(&without_logins(&text))
    }
}
