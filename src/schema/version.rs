//! The Kubernetes versions that kubeseer knows.

use std::fmt;
use std::str::FromStr;

use crate::support::Error;

/// A Kubernetes minor version, parsed from text such as `1.34` or `v1.34.3`. The default is the newest known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion {
    pub(crate) minor: u8,
}

impl KubeVersion {
    pub(crate) const OLDEST: Self = Self { minor: 31 };
    pub(crate) const NEWEST: Self = Self { minor: 37 };
}

impl Default for KubeVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl FromStr for KubeVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let minor =
            text.trim_start_matches('v').strip_prefix("1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        minor.map(|minor| Self { minor }).filter(|version| (Self::OLDEST..=Self::NEWEST).contains(version)).ok_or_else(
            || Error::new(format!("the known Kubernetes versions are {} to {}", Self::OLDEST, Self::NEWEST)),
        )
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_versions_parse() {
        assert_eq!("v1.34.3-eks".parse(), Ok(KubeVersion { minor: 34 }));
        for text in ["1.30", "1.38", "2.34", "latest"] {
            assert!(text.parse::<KubeVersion>().is_err(), "{text}");
        }
    }
}
