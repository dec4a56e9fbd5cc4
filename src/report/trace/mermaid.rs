//! The graph as a Mermaid flowchart.

use std::io::{self, Write};

use super::mark;
use crate::report::printable;
use crate::trace::{Graph, GraphNode, Status};

/// The status, its class and its line.
const STYLES: [(Status, &str, &str); 3] = [
    (Status::Fails, "fails", "stroke:#d1242f,stroke-width:3px"),
    (Status::AtRisk, "atRisk", "stroke:#bf8700,stroke-width:3px"),
    (Status::Unknown, "unknown", "stroke-dasharray:4 4"),
];

pub fn write(graph: &Graph, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    for (position, GraphNode { title, place, status, remark }) in graph.nodes.iter().enumerate() {
        let remark = remark.as_ref().map(|remark| format!("{} {remark}", mark(*status)));
        let lines = [title, place].into_iter().chain(&remark).filter(|line| !line.is_empty());
        writeln!(out, "  n{position}[\"{}\"]", lines.map(|line| escape(line)).collect::<Vec<_>>().join("<br>"))?;
    }
    for edge in &graph.edges {
        let (arrow, label) = match edge.status {
            Status::Fails | Status::AtRisk => ("-.-x", format!("{} {}", mark(edge.status), edge.label)),
            Status::Unknown => ("-.->", edge.label.clone()),
            Status::Passed | Status::Unused => ("-->", edge.label.clone()),
        };
        let label = if label.is_empty() { label } else { format!("|\"{}\"|", escape(&label)) };
        writeln!(out, "  n{} {arrow}{label} n{}", edge.from, edge.to)?;
    }
    for (status, class, style) in STYLES {
        if let Some(nodes) = positions(graph.nodes.iter().map(|node| node.status), status, "n") {
            writeln!(out, "  classDef {class} {style}\n  class {nodes} {class}")?;
        }
        if let Some(edges) = positions(graph.edges.iter().map(|edge| edge.status), status, "") {
            writeln!(out, "  linkStyle {edges} {style}")?;
        }
    }
    Ok(())
}

fn positions(statuses: impl Iterator<Item = Status>, wanted: Status, prefix: &str) -> Option<String> {
    let matching = statuses.enumerate().filter(|(_, status)| *status == wanted);
    let names: Vec<_> = matching.map(|(position, _)| format!("{prefix}{position}")).collect();
    (!names.is_empty()).then(|| names.join(","))
}

/// Whatever could end a label, or be read as HTML or Markdown, becomes an entity code.
fn escape(text: &str) -> String {
    let is_plain = |character: char| !character.is_ascii_punctuation() || "-.,:/!".contains(character);
    printable(text)
        .chars()
        .map(|it| if is_plain(it) { it.to_string() } else { format!("#{};", u32::from(it)) })
        .collect()
}
