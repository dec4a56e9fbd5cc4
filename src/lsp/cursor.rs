//! The place that a question is about, and the field that stands there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ecow::EcoString;

use super::analysis::Analysis;
use crate::source::{Disk, FileId, SourceFile, Sources, Span, real_path_to_be};
use crate::yaml::Node;

pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub file: &'a SourceFile,
    /// Real.
    pub path: PathBuf,
    /// A file may have been read under several names.
    pub files: Vec<FileId>,
    pub selection: Range<usize>,
}

pub fn files_at(sources: &Sources, real_path: &Path) -> Vec<FileId> {
    let is_named = |file: &&SourceFile| file.path.as_deref() == Some(real_path);
    let text = sources.iter().find(is_named).map(|file| &file.text);
    let is_linked = |file: &&SourceFile| {
        text.is_none_or(|text| *text == file.text)
            && file.path.as_ref().is_some_and(|path| real_path_to_be(&Disk, path) == real_path)
    };
    sources.iter().filter(|file| is_named(file) || is_linked(file)).map(|file| file.id).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(EcoString),
    /// A patch or an overlay may have the item of this name at another position.
    Item {
        position: usize,
        name: Option<EcoString>,
    },
}

impl Step {
    pub fn follow<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        match self {
            Self::Key(key) => node.entry(key).map(|entry| &entry.value),
            Self::Item { position, name } => {
                let is_meant = |item: &&Node| name.is_none() || item.get_str("name") == name.as_deref();
                node.items()
                    .get(*position)
                    .filter(is_meant)
                    .or_else(|| name.as_ref().and(node.items().iter().find(is_meant)))
            }
        }
    }
}

/// As in `spec.ports[0].name`.
pub fn spell(steps: &[Step]) -> String {
    let spell_one = |step: &Step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Item { position, .. } => format!("[{position}]"),
    };
    steps.iter().map(spell_one).collect::<String>().trim_start_matches('.').to_owned()
}

/// The way to the first key or scalar whose span passes the test.
pub fn find_steps(node: &Node, is_wanted: &dyn Fn(Span) -> bool) -> Option<Vec<Step>> {
    let below = |step, mut rest: Vec<Step>| {
        rest.insert(0, step);
        Some(rest)
    };
    for entry in node.entries() {
        if let Some(rest) = find_steps(&entry.value, is_wanted).or_else(|| is_wanted(entry.key.span()).then(Vec::new)) {
            return below(Step::Key(entry.name().into()), rest);
        }
    }
    for (position, item) in node.items().iter().enumerate() {
        if let Some(rest) = find_steps(item, is_wanted) {
            return below(Step::Item { position, name: item.get_str("name").map(Into::into) }, rest);
        }
    }
    (node.text().is_some() && is_wanted(node.span())).then(Vec::new)
}

impl Cursor<'_> {
    pub fn offset(&self) -> usize {
        self.selection.start
    }

    pub fn is_in_file_of(&self, span: Span) -> bool {
        self.files.contains(&span.file)
    }

    pub fn touches(&self, span: Span) -> bool {
        self.is_in_file_of(span) && span.start as usize <= self.selection.end && self.offset() <= span.end as usize
    }

    /// Also true of rendered text that was written here: as a value, or as the template that prints it.
    pub fn wrote(&self, span: Span) -> bool {
        match self.analysis.sources().authorship(span) {
            Some(authorship) => self.touches(authorship.place) || self.touches(authorship.template),
            None => self.touches(span),
        }
    }

    /// Where the run of such characters around it stands.
    pub fn word(&self, is_part: fn(char) -> bool) -> Range<usize> {
        let (before, after) = self.file.text.split_at(self.offset());
        before.trim_end_matches(is_part).len()..self.file.text.len() - after.trim_start_matches(is_part).len()
    }

    /// The whole lines of the selection.
    pub fn lines(&self) -> Range<usize> {
        let line = |offset| self.file.line_range(self.file.line_of(offset));
        line(self.selection.start).start..line(self.selection.end).end
    }
}
