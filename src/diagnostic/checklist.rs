//! The lists of good practice. Their rules predict no failure, so they are off until someone asks for them.

use std::fmt;

/// A list of rules that [`crate::Options::checklists`] turns on, as warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Checklist {
    /// What an intruder could reach from a Pod, a role or a port
    Security,
    /// What one lost Node, a drain or a rollout takes down
    Reliability,
    /// Requests and limits
    Efficiency,
}

impl Checklist {
    pub(crate) const ALL: [Self; 3] = [Self::Security, Self::Reliability, Self::Efficiency];

    pub(crate) fn name(self) -> &'static str {
        ["security", "reliability", "efficiency"][self as usize]
    }

    /// The rules that are always on, and whose notes this list makes warnings.
    pub(crate) fn raised_rules(self) -> &'static [&'static str] {
        match self {
            Self::Security => &["plain-secret"],
            Self::Reliability => &["deprecated-field", "floating-image-tag", "identical-probes", "no-readiness-probe"],
            Self::Efficiency => &["no-requests"],
        }
    }
}

impl fmt::Display for Checklist {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
