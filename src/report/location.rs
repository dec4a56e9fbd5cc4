//! A span as people and other programs count it.

use std::fmt;

use serde::Serialize;

use super::printable;
use crate::engine::Outcome;
use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    /// Just past the last character.
    pub end_column: usize,
}

impl<'a> Location<'a> {
    pub fn of(span: Span, sources: &'a Sources) -> Self {
        let file = sources.file(span.file);
        let (start, end) = (file.position(span.start as usize), file.position(span.end as usize));
        Self { file: &file.name, line: start.line, column: start.column, end_line: end.line, end_column: end.column }
    }

    /// CI systems name files from the top of the repository, wherever the job's working directory is.
    pub fn in_repository(span: Span, outcome: &'a Outcome) -> Self {
        let location = Self::of(span, &outcome.sources);
        Self { file: outcome.repository_names.get(&span.file).map_or(location.file, String::as_str), ..location }
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", printable(self.file), self.line, self.column)
    }
}
