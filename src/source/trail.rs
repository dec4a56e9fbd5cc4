//! The side table of rendered text: which template line wrote each part of it, and from which value.

use std::ops::{BitOr, BitOrAssign, Range};
use std::sync::Arc;

use foldhash::HashSet;

use super::{FileId, Span};

/// A position in a table of [`Written`] values, or none. It stands for the value or for its key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(u32);

impl Origin {
    pub const NONE: Self = Self(0);

    pub fn at(position: usize) -> Self {
        Self((position as u32 + 1) << 1)
    }

    pub fn position(self) -> Option<usize> {
        (self.0 as usize >> 1).checked_sub(1)
    }

    pub fn is_some(self) -> bool {
        self.0 > 1
    }

    pub fn of_key(self) -> Self {
        Self(self.0 | u32::from(self.is_some()))
    }

    pub fn of_value(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn is_key(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Who wrote a value. A later one is more likely to be where a person would change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// It has no line: its span only names the chart.
    CommandLine,
    /// Text of a template or of another file of the chart.
    Template,
    Default,
    User,
}

#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub key: Option<Span>,
    pub value: Span,
    pub author: Author,
}

impl Written {
    /// Key and value together, or the value alone when it was written somewhere else.
    pub fn entry(&self) -> Span {
        let key = self.key.filter(|key| key.file == self.value.file && key.end <= self.value.start);
        key.map_or(self.value, |key| Span { start: key.start, ..self.value })
    }
}

/// The ways in which a real install may give other text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Doubt(u8);

impl Doubt {
    pub const NONE: Self = Self(0);
    /// A value that is missing, or a default that is empty or a placeholder.
    pub const UNSET: Self = Self(1);
    pub const RANDOM: Self = Self(2);
    pub const CLOCK: Self = Self(4);
    /// The cluster may hold an object that `lookup` did not find.
    pub const LOOKUP: Self = Self(8);
    pub const RELEASE_NAME: Self = Self(16);
    pub const REVISION: Self = Self(32);
    /// The cluster may have a CRD that the files do not show.
    pub const API: Self = Self(64);
    /// It holds text that the files do not show, such as a Secret's.
    pub const UNKNOWN: Self = Self(128);
    pub const CLUSTER: Self = Self(Self::LOOKUP.0 | Self::API.0);
    pub const STAND_IN: Self = Self(Self::RANDOM.0 | Self::CLOCK.0 | Self::CLUSTER.0 | Self::UNKNOWN.0);

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    pub fn without(self, dropped: Self) -> Self {
        Self(self.0 & !dropped.0)
    }
}

impl BitOr for Doubt {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Doubt {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A copy of the template's text, byte for byte.
    Literal,
    /// What an action printed.
    Printed,
    /// A key or value as YAML or JSON spells it, so that its type is kept.
    Serialized,
    /// No text: a block was passed over because a value is unset.
    Skipped,
}

/// Describes the text from `at` to the next mark, which may be none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub at: u32,
    pub template: Span,
    pub origin: Origin,
    /// How many lines of the value come before this part of it.
    pub line: u16,
    pub role: Role,
    pub doubt: Doubt,
}

/// What the outputs of one release have in common.
#[derive(Debug, Default)]
pub struct Provenance {
    pub written: Vec<Written>,
    /// Files that the user cannot edit: those of an archive, or of a chart from elsewhere.
    pub foreign: HashSet<FileId>,
    /// Someone may yet give it values.
    pub may_lack_values: bool,
    /// It is installed with these values, though what installs it may add one.
    pub may_get_more_values: bool,
    /// The real output may differ in any part.
    pub is_approximate: bool,
    /// Some of its values could not be read. Of `written`, those from this position on are laid over them.
    pub first_firm: Option<usize>,
}

impl Provenance {
    /// Whether values that could not be read may take the place of this one.
    pub fn may_replace(&self, origin: Origin) -> bool {
        let is_firm = |first: usize| {
            origin.position().is_some_and(|position| position >= first && self.written[position].author == Author::User)
        };
        self.first_firm.is_some_and(|first| !is_firm(first))
    }
}

#[derive(Debug)]
pub struct Trail {
    /// In the order of the text.
    pub marks: Vec<Mark>,
    pub provenance: Arc<Provenance>,
    /// The line of the user's that asks for the template's chart.
    pub requested_at: Span,
}

impl Trail {
    /// For a plain copy of `text`, which the user cannot edit.
    pub fn of_foreign_text(text: Span, requested_at: Span) -> Self {
        let mark =
            Mark { at: 0, template: text, origin: Origin::NONE, line: 0, role: Role::Literal, doubt: Doubt::NONE };
        let provenance = Provenance { foreign: [text.file].into_iter().collect(), ..Provenance::default() };
        Self { marks: vec![mark], provenance: provenance.into(), requested_at }
    }

    pub fn written(&self, origin: Origin) -> Option<&Written> {
        self.provenance.written.get(origin.position()?)
    }
}

/// The positions of the marks that describe `range`, with those of no text that stand in it or at its ends.
pub fn marks_within(marks: &[Mark], range: &Range<usize>) -> Range<usize> {
    let mut first = marks.partition_point(|mark| (mark.at as usize) < range.start);
    if marks.get(first).is_none_or(|mark| mark.at as usize > range.start) {
        first = first.saturating_sub(1);
    }
    let mut end = marks.partition_point(|mark| mark.at as usize <= range.end);
    // The last one at the end describes what follows.
    if end > first + 1 && marks[end - 1].at as usize == range.end {
        end -= 1;
    }
    first..end.max(first)
}

/// The mark that describes the byte at `offset`.
pub fn mark_at(marks: &[Mark], offset: usize) -> Option<&Mark> {
    marks[..marks.partition_point(|mark| mark.at as usize <= offset)].last()
}
