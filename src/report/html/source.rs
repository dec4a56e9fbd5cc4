//! The source lines of a finding, with its places marked.

use std::io::{self, Write};

use super::markup::{Prose, Text};
use crate::diagnostic::Diagnostic;
use crate::engine::Outcome;
use crate::report::excerpt::Excerpts;

/// A place within one line.
struct Label<'a> {
    start: usize,
    end: usize,
    class: &'static str,
    text: Option<&'a str>,
}

pub fn write(finding: &Diagnostic, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let excerpts = Excerpts::new(finding, &outcome.sources, &outcome.secrets);
    for piece in &excerpts.pieces {
        write!(
            out,
            r#"<figure class="source"><figcaption>{}:{}</figcaption> <pre>"#,
            Text(&piece.name),
            piece.header.line
        )?;
        let mut offset = piece.range.start;
        for (line, number) in excerpts.text[piece.range.clone()].split_terminator('\n').zip(piece.first_line..) {
            write_line(number, line, &labels_in(&excerpts, offset, line), out)?;
            offset += line.len() + 1;
        }
        writeln!(out, "</pre></figure>")?;
    }
    Ok(())
}

fn labels_in<'a>(excerpts: &'a Excerpts, offset: usize, line: &str) -> Vec<Label<'a>> {
    let mut labels = Vec::new();
    for (position, label) in excerpts.labels.iter().enumerate() {
        if let Some(start) = label.offset().checked_sub(offset).filter(|start| *start <= line.len()) {
            let [start, end] = [start, start + label.len()].map(|at| line.floor_char_boundary(at));
            let class = if position == excerpts.primary { "primary" } else { "related" };
            labels.push(Label { start, end, class, text: label.label() });
        }
    }
    labels
}

/// Labels come by their start. Where two overlap, the first has the common part.
fn write_line(number: usize, line: &str, labels: &[Label], out: &mut dyn Write) -> io::Result<()> {
    write!(out, "<i>{number} </i>")?;
    let mut next = 0;
    for Label { start, end, class, .. } in labels {
        let start = next.max(*start);
        if start < *end {
            write!(out, r#"{}<mark class="{class}">{}</mark>"#, Text(&line[next..start]), Text(&line[start..*end]))?;
            next = *end;
        }
    }
    writeln!(out, "{}", Text(&line[next..]))?;
    for Label { start, class, text, .. } in labels {
        if let Some(text) = text {
            let indentation: String =
                line[..*start].chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
            writeln!(out, r#"<i> </i>{indentation}<em class="{class}">{}</em>"#, Prose(text))?;
        }
    }
    Ok(())
}
