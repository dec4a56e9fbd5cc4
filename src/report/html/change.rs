//! What a change does, in the sections and blocks of `kubeseer diff`.

use std::io::{self, Write};

use super::markup::{Prose, Text, open_if, write_folded};
use crate::engine::Change;
use crate::report::effects::{Block, Sentence, blocks, sections};
use crate::support::wording::counted;

const MOST_UNFOLDED: usize = 20;
/// Blocks are open from the first on, while their lines are fewer than this.
const MOST_OPEN_LINES: usize = 80;

pub fn write(change: &Change, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<section id="change"><h2>The change</h2>"#)?;
    let (sections, blocks) = (sections(change), blocks(change));
    for section in &sections {
        let items: Vec<_> = section.items.iter().map(spelt).collect();
        write_list(section.title, &items, out)?;
    }
    let fixed =
        change.fixed.iter().map(|fixed| format!("{} <small>{}</small>", Prose(&fixed.message), Text(&fixed.file)));
    write_list("Fixed", &fixed.collect::<Vec<_>>(), out)?;
    if !blocks.is_empty() {
        write_diff(&blocks, out)?;
    } else if sections.is_empty() {
        writeln!(out, r#"<p class="aside">No rendered object changes.</p>"#)?;
    }
    writeln!(out, "</section>")
}

/// The items are markup.
fn write_list(title: &str, items: &[String], out: &mut dyn Write) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    write!(out, r#"<div class="panel"><h3>{title} <small>{}</small></h3>"#, items.len())?;
    write_folded(items, MOST_UNFOLDED, out, &|items, out| {
        write!(out, "<ul><li>{}</li></ul>", items.join("</li><li>"))
    })?;
    writeln!(out, "</div>")
}

fn write_diff(blocks: &[Block], out: &mut dyn Write) -> io::Result<()> {
    let (mut entries, mut lines_so_far) = (Vec::new(), 0);
    for block in blocks {
        lines_so_far += block.lines.len();
        entries.push((block, lines_so_far <= MOST_OPEN_LINES));
    }
    write!(out, r#"<div class="panel"><h3>The diff</h3>"#)?;
    write_folded(&entries, MOST_UNFOLDED, out, &|entries, out| {
        entries.iter().try_for_each(|(block, is_open)| write_block(block, *is_open, out))
    })?;
    writeln!(out, "</div>")
}

fn write_block(Block { heading, lines }: &Block, is_open: bool, out: &mut dyn Write) -> io::Result<()> {
    if lines.is_empty() {
        return writeln!(out, r#"<p class="diff">{}</p>"#, spelt(heading));
    }
    let (heading, size) = (spelt(heading), counted(lines.len(), "line"));
    write!(
        out,
        r#"<details class="diff"{}><summary>{heading} <small>{size}</small></summary><pre>"#,
        open_if(is_open)
    )?;
    for line in lines {
        let element = match line.chars().next() {
            Some('-') => "del",
            Some('+') => "ins",
            Some('@') => "b",
            _ => "span",
        };
        writeln!(out, "<{element}>{}</{element}>", Text(line))?;
    }
    writeln!(out, "</pre></details>")
}

fn spelt(sentence: &Sentence) -> String {
    let spell = |(part, is_name): (&str, bool)| {
        if is_name { format!("<code>{}</code>", Text(part)) } else { Prose(part).to_string() }
    };
    sentence.parts().map(spell).collect()
}
