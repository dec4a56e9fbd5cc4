//! How a stage stands.

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Severity};

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Unused,
    Passed,
    Unknown,
    AtRisk,
    Fails,
}

impl Status {
    pub fn of_finding(finding: &Diagnostic) -> Self {
        match finding.severity {
            Severity::Error => Self::Fails,
            Severity::Warning => Self::AtRisk,
            Severity::Note => Self::Unknown,
        }
    }
}
