//! Text that knows where each part of it came from.

use std::ops::Range;

use crate::source::{Doubt, Mark, Role};

/// What Go prints for a missing value. Helm takes it out at the end.
pub const NO_VALUE: &str = "<no value>";

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub string: String,
    pub marks: Vec<Mark>,
}

impl Text {
    pub fn mark(&mut self, mark: Mark) {
        self.marks.push(Mark { at: self.string.len() as u32, ..mark });
    }

    pub fn push(&mut self, string: &str, mark: Mark) {
        self.mark(mark);
        self.string.push_str(string);
    }

    pub fn append(&mut self, other: &Self) {
        let base = self.string.len() as u32;
        self.marks.extend(other.marks.iter().map(|mark| Mark { at: base + mark.at, ..*mark }));
        self.string.push_str(&other.string);
    }

    pub fn append_part(&mut self, other: &Self, range: Range<usize>) {
        Cutter::at(other, range.start).copy_to(range.end, self);
    }

    pub fn bytes(&self) -> usize {
        self.string.len() + self.marks.len() * size_of::<Mark>()
    }

    pub fn doubt(&self) -> Doubt {
        let shown = self.marks.iter().filter(|mark| mark.role != Role::Skipped || self.string.is_empty());
        shown.fold(Doubt::NONE, |doubt, mark| doubt | mark.doubt)
    }

    /// With `new` in place of each of the ranges, which are in order.
    pub fn replaced(&self, ranges: impl Iterator<Item = Range<usize>>, new: &Self) -> Self {
        let (mut out, mut cutter) = (Self::default(), Cutter::at(self, 0));
        out.string.reserve(self.string.len());
        for range in ranges {
            cutter.copy_to(range.start, &mut out);
            cutter.skip_to(range.end, &mut out);
            out.append(new);
        }
        cutter.copy_to(self.string.len(), &mut out);
        out
    }

    /// With `padding` before each line.
    pub fn append_indented(&mut self, other: &Self, padding: &str) {
        let mut cutter = Cutter::at(other, 0);
        for end in memchr::memchr_iter(b'\n', other.string.as_bytes()).map(|at| at + 1).chain([other.string.len()]) {
            self.string.push_str(padding);
            cutter.copy_to(end, self);
        }
    }

    pub fn without_no_value(self) -> Self {
        let found = || memchr::memmem::find_iter(self.string.as_bytes(), NO_VALUE);
        if found().next().is_none() {
            return self;
        }
        self.replaced(found().map(|at| at..at + NO_VALUE.len()), &Self::default())
    }
}

/// Goes through a text once, and hands out its parts with their marks.
struct Cutter<'t> {
    text: &'t Text,
    offset: usize,
    /// The first mark that was not passed yet.
    next: usize,
    /// The last mark that was passed, and the offset that it is right for.
    open: Option<(Mark, usize)>,
}

impl<'t> Cutter<'t> {
    fn at(text: &'t Text, offset: usize) -> Self {
        let next = text.marks.partition_point(|mark| (mark.at as usize) < offset);
        let open = text.marks[..next].last().map(|mark| (*mark, mark.at as usize));
        Self { text, offset, next, open }
    }

    fn copy_to(&mut self, end: usize, out: &mut Text) {
        let starts_anew = self.text.marks.get(self.next).is_some_and(|mark| mark.at as usize == self.offset);
        if let Some((mark, since)) = self.open.as_mut().filter(|_| !starts_anew && self.offset < end) {
            let passed = &self.text.string.as_bytes()[*since..self.offset];
            if mark.role == Role::Literal {
                mark.template.start = (mark.template.start + passed.len() as u32).min(mark.template.end);
            } else if mark.origin.is_some() {
                let lines = memchr::memchr_iter(b'\n', passed).count();
                mark.line = mark.line.saturating_add(u16::try_from(lines).unwrap_or(u16::MAX));
            }
            *since = self.offset;
            out.mark(*mark);
        }
        let base = out.string.len();
        while let Some(mark) = self.pass_mark_before(end) {
            out.marks.push(Mark { at: (base + mark.at as usize - self.offset) as u32, ..mark });
        }
        out.string.push_str(&self.text.string[self.offset..end]);
        self.offset = end;
    }

    /// The marks stay, with no text: a value that vanished may be the cause of a fault.
    fn skip_to(&mut self, end: usize, out: &mut Text) {
        while let Some(mark) = self.pass_mark_before(end) {
            out.mark(mark);
        }
        self.offset = end;
    }

    fn pass_mark_before(&mut self, end: usize) -> Option<Mark> {
        let is_last_part = end == self.text.string.len();
        let mark = *self.text.marks.get(self.next).filter(|mark| (mark.at as usize) < end || is_last_part)?;
        self.next += 1;
        self.open = Some((mark, mark.at as usize));
        Some(mark)
    }
}
