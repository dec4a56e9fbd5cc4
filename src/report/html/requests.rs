//! A request's way from Gateway to Pod, drawn in SVG.

use std::io::{self, Write};

use super::findings::Findings;
use super::lanes::{COLUMNS, Lane, Link, lanes};
use super::markup::{Mark, Text, class_of, meaning_of, write_folded};
use crate::trace::{Graph, GraphNode, Status};

const MOST_UNFOLDED: usize = 4;

// In pixels.
const PAGE_WIDTH: usize = 1120;
const BOX_WIDTHS: [usize; 2] = [180, 380];
const BOX_HEIGHT: usize = 46;
const COLUMN_GAP: usize = 92;
const ROW_HEIGHT: usize = 56;
const MARGIN: usize = 2;

struct Drawing<'a> {
    graph: &'a Graph,
    lane: &'a Lane<'a>,
    /// The same for all lanes of a cluster, so that they line up.
    first_column: usize,
}

pub fn write(graph: &Graph, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    let lanes = lanes(graph);
    let Some(first_column) = lanes.iter().map(Lane::first_column).min() else { return Ok(()) };
    writeln!(out, "<h4>The way of a request</h4>")?;
    write_folded(&lanes, MOST_UNFOLDED, out, &|lanes, out| {
        lanes.iter().try_for_each(|lane| Drawing { graph, lane, first_column }.write(findings, out))
    })
}

impl Drawing<'_> {
    fn write(&self, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
        let width = self.left_of(COLUMNS - 1) + self.box_width() + MARGIN;
        let height = self.lane.rows() * ROW_HEIGHT;
        write!(out, r#"<figure class="lane scrolls"><svg width="{width}" viewBox="0 0 {width} {height}">"#)?;
        self.lane.links.iter().try_for_each(|link| self.write_link(link, out))?;
        for (column, nodes) in self.lane.columns.iter().enumerate() {
            for (row, &node) in nodes.iter().enumerate() {
                let top = self.middle_of(column, row) - BOX_HEIGHT / 2;
                write_box(&self.graph.nodes[node], self.left_of(column), top, self.box_width(), out)?;
            }
        }
        write!(out, "</svg>")?;
        let remarks = self.remarks(findings);
        if !remarks.is_empty() {
            write!(out, "<figcaption><p>{}</p></figcaption>", remarks.join("</p><p>"))?;
        }
        writeln!(out, "</figure>")
    }

    /// The fewer the columns, the more of each name is shown.
    fn box_width(&self) -> usize {
        ((PAGE_WIDTH + COLUMN_GAP) / (COLUMNS - self.first_column) - COLUMN_GAP).clamp(BOX_WIDTHS[0], BOX_WIDTHS[1])
    }

    fn left_of(&self, column: usize) -> usize {
        MARGIN + (column - self.first_column) * (self.box_width() + COLUMN_GAP)
    }

    /// A short column stands beside the middle of the longest.
    fn middle_of(&self, column: usize, row: usize) -> usize {
        (self.lane.rows() - self.lane.columns[column].len() + 2 * row + 1) * ROW_HEIGHT / 2
    }

    fn write_link(&self, Link { edge, column, rows }: &Link, out: &mut dyn Write) -> io::Result<()> {
        let (left, right) = (self.left_of(*column) + self.box_width(), self.left_of(column + 1));
        let (from, to) = (self.middle_of(*column, rows[0]), self.middle_of(column + 1, rows[1]));
        let (x, y, tip) = (left.midpoint(right), from.midpoint(to), right - 7);
        let [start, end] = [edge.from, edge.to].map(|node| Text(&self.graph.nodes[node].title));
        write!(
            out,
            r#"<g class="link {}"><title>{start} → {end}: {}</title>"#,
            class_of(edge.status),
            meaning_of(edge.status)
        )?;
        write!(
            out,
            r#"<path d="M{left} {from}C{x} {from} {x} {to} {tip} {to}"/><path class="tip" d="M{right} {to}l-8-4v8z"/>"#
        )?;
        if edge.fault.is_some() {
            let sign = if edge.status == Status::Fails { '✕' } else { '!' };
            write!(out, r#"<circle cx="{x}" cy="{y}" r="10"/><text class="sign" x="{x}" y="{}">{sign}</text>"#, y + 4)?;
        } else if !edge.label.is_empty() {
            let first = edge.label.split(',').next().and_then(|rest| rest.split(" and ").next()).unwrap_or_default();
            let more = if first.len() < edge.label.len() { ", …" } else { "" };
            write!(out, r#"<text x="{x}" y="{}">{}{more}</text>"#, y - 6, Text(&shortened(first, 12)))?;
        }
        write!(out, "</g>")
    }

    /// What is broken, in words.
    fn remarks(&self, findings: &Findings) -> Vec<String> {
        let mut remarks = Vec::new();
        for Link { edge, .. } in &self.lane.links {
            let Some(span) = edge.fault else { continue };
            let [from, to] = [edge.from, edge.to].map(|node| Text(&self.graph.nodes[node].title));
            let rule = findings.link(&edge.label, span, &Text(&edge.label).to_string());
            remarks.push(format!("{} {from} → {to}: {rule}", Mark(edge.status)));
        }
        for node in self.lane.columns.iter().flatten().map(|&node| &self.graph.nodes[node]) {
            if let Some(remark) = &node.remark {
                remarks.push(format!("{} {}, at {}", Mark(node.status), Text(&node.title), Text(remark)));
            }
        }
        if self.lane.left_out > 0 {
            remarks.push(format!("{} more links are not drawn.", self.lane.left_out));
        }
        remarks
    }
}

fn write_box(node: &GraphNode, left: usize, top: usize, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let (kind, name) = match node.title.split_once(' ') {
        Some(("Pods", _)) => ("none at hand", "Pods"),
        Some(parts) => parts,
        None => ("", node.title.as_str()),
    };
    let facts = if node.place.is_empty() { kind.to_owned() } else { format!("{kind} · {}", node.place) };
    let class = class_of(node.status);
    write!(
        out,
        r#"<g class="box {class}" transform="translate({left} {top})"><title>{} ({})</title>"#,
        Text(name),
        Text(&facts)
    )?;
    write!(out, r#"<rect width="{width}" height="{BOX_HEIGHT}" rx="8"/>"#)?;
    write!(out, r#"<text class="name" x="11" y="20">{}</text>"#, Text(&shortened(name, width / 9)))?;
    write!(out, r#"<text x="11" y="36">{}</text></g>"#, Text(&shortened(&facts, width / 7)))
}

/// Names that share a long start differ at their end, so the middle goes.
fn shortened(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let end = most / 3;
    text.chars().take(most - end - 1).chain(['…']).chain(text.chars().skip(length - end)).collect()
}
