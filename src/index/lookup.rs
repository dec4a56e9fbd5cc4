//! The three answers to a lookup.

use std::fmt;

use super::NearMiss;

#[derive(Debug)]
pub enum Lookup<'a, T> {
    Found(T),
    /// Nothing at hand matches, and nothing was left unread.
    Absent(Absence<'a>),
    Unknown(Unknown<'a>),
}

#[derive(Debug)]
pub struct Absence<'a> {
    /// Under `--complete`, what is absent will not exist.
    pub is_certain: bool,
    pub near_miss: Option<NearMiss<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown<'a> {
    /// Another unit defines it, which satisfies the reference but proves nothing about its content.
    Elsewhere,
    /// The configuration says that it exists outside these files.
    External,
    Placeholder,
    /// It is there, but too malformed to read.
    Malformed,
    /// A custom resource is at hand whose operator may create it.
    Operator,
    /// It may be in a part of the unit that could not be read.
    Gap(&'a str),
    /// Pods match but for a label that is usually added while they run.
    RunTimeLabel,
}

impl<'a, T> Lookup<'a, T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            _ => None,
        }
    }

    /// Another view of what was found; unknown if it has none.
    pub fn and_then<U>(self, view: impl FnOnce(T) -> Option<U>) -> Lookup<'a, U> {
        match self {
            Self::Found(value) => view(value).map_or(Lookup::Unknown(Unknown::Malformed), Lookup::Found),
            Self::Absent(absence) => Lookup::Absent(absence),
            Self::Unknown(unknown) => Lookup::Unknown(unknown),
        }
    }
}

/// Why it is not known, and what would settle it.
impl fmt::Display for Unknown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elsewhere => formatter.write_str("another unit defines it; check both together with --complete"),
            Self::External => formatter.write_str("it is external to these files; --cluster would settle it"),
            Self::Placeholder => formatter.write_str("its name holds a placeholder; check the rendered manifests"),
            Self::Malformed => formatter.write_str("it is malformed; mend it first"),
            Self::Operator => formatter.write_str("an operator may create it; --cluster would settle it"),
            Self::RunTimeLabel => formatter.write_str("a label may be added at run time; --cluster would settle it"),
            Self::Gap(reason) => write!(formatter, "the unit is partly checked: {reason}"),
        }
    }
}
