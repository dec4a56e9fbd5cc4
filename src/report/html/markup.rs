//! The pieces that all parts of the page use. Text of the repository enters the page only through these.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

use crate::report::printable::printable_source;
use crate::trace::Status;

/// How many items of a folded list the browser lays out at a time.
const ITEMS_PER_BATCH: usize = 100;

type BatchWriter<'a, T> = &'a dyn Fn(&[T], &mut dyn Write) -> io::Result<()>;

/// Text for an element or a quoted attribute.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let text = printable_source(self.0);
        let mut next = 0;
        for (at, special) in text.match_indices(['&', '<', '>', '"']) {
            formatter.write_str(&text[next..at])?;
            formatter.write_str(match special {
                "&" => "&amp;",
                "<" => "&lt;",
                ">" => "&gt;",
                _ => "&quot;",
            })?;
            next = at + 1;
        }
        formatter.write_str(&text[next..])
    }
}

/// A sentence, in which backticks enclose code.
pub struct Prose<'a>(pub &'a str);

impl Display for Prose<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if self.0.matches('`').count() % 2 == 1 || self.0.contains("``") {
            return Text(self.0).fmt(formatter);
        }
        self.0.split('`').enumerate().try_for_each(|(position, part)| match position % 2 {
            0 => Text(part).fmt(formatter),
            _ => write!(formatter, "<code>{}</code>", Text(part)),
        })
    }
}

/// A sign that differs in shape as well as in colour, with its meaning as its text.
pub struct Mark(pub Status);

impl Display for Mark {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, r#"<i class="mark {}">{}</i>"#, class_of(self.0), meaning_of(self.0))
    }
}

pub fn class_of(status: Status) -> &'static str {
    match status {
        Status::Unused => "unused",
        Status::Passed => "passed",
        Status::Unknown => "unknown",
        Status::AtRisk => "warning",
        Status::Fails => "error",
    }
}

pub fn meaning_of(status: Status) -> &'static str {
    match status {
        Status::Unused => "not used",
        Status::Passed => "passed",
        Status::Unknown => "not known",
        Status::AtRisk => "at risk",
        Status::Fails => "fails here",
    }
}

pub fn open_if(is_open: bool) -> &'static str {
    if is_open { " open" } else { "" }
}

/// Writes the first `shown` items, and folds the rest in batches that cost nothing until they are scrolled to.
pub fn write_folded<T>(items: &[T], shown: usize, out: &mut dyn Write, write_batch: BatchWriter<T>) -> io::Result<()> {
    // A fold takes as much room as an item or two.
    let (first, rest) = items.split_at(if items.len() <= shown + 2 { items.len() } else { shown });
    write_batch(first, out)?;
    if rest.is_empty() {
        return Ok(());
    }
    writeln!(out, r#"<details class="more"><summary>{} more</summary>"#, rest.len())?;
    for batch in rest.chunks(ITEMS_PER_BATCH) {
        write!(out, r#"<div class="batch">"#)?;
        write_batch(batch, out)?;
        write!(out, "</div>")?;
    }
    writeln!(out, "</details>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        assert_eq!(Text("<a b=\"&amp;\">\n").to_string(), "&lt;a b=&quot;&amp;amp;&quot;&gt;\u{FFFD}");
        assert_eq!(Prose("use `<b>` here").to_string(), "use <code>&lt;b&gt;</code> here");
        assert_eq!(Prose("a `b` c` <").to_string(), "a `b` c` &lt;");
    }
}
