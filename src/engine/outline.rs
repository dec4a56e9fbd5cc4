//! Says where in a file's documents an offset lies, in terms that survive moved lines.

use crate::source::SourceFile;
use crate::yaml::{self, Dialect, Node};

pub struct Outline {
    documents: Vec<Node>,
}

#[derive(Default)]
pub struct Spot {
    /// As the file spells it, whatever an overlay renames it to. Empty if it has no name.
    pub object: String,
    /// The keys on the way down.
    pub keys: Vec<String>,
    /// The names of the list items on the way down.
    pub items: Vec<String>,
    pub is_in_scalar: bool,
}

impl Outline {
    pub fn of(file: &SourceFile) -> Self {
        Self { documents: yaml::parse(file, Dialect::Kubectl).documents }
    }

    pub fn locate(&self, offset: u32) -> Spot {
        let mut spot = Spot::default();
        let mut next = around(&self.documents, offset, |document| (document, document));
        while let Some(node) = next {
            if spot.object.is_empty()
                && let Some(object) = object_name(node)
            {
                spot = Spot { object, ..Spot::default() };
            }
            spot.is_in_scalar = node.text().is_some() && node.span().start < offset;
            next = around(node.items(), offset, |item| (item, item));
            spot.items.extend(next.and_then(|item| item.get_str("name")).map(str::to_owned));
            if let Some(entry) = around(node.entries(), offset, |entry| (&entry.key, &entry.value)) {
                spot.keys.push(entry.name().to_owned());
                next = Some(&entry.value);
            }
        }
        spot
    }

    /// Each as [`Spot::object`] spells it.
    pub fn objects(&self) -> impl Iterator<Item = String> {
        let listed = self.documents.iter().filter_map(|document| document.get("items")).flat_map(Node::items);
        self.documents.iter().chain(listed).filter_map(object_name)
    }
}

/// The child that holds `offset`, given its first and last node.
fn around<T>(children: &[T], offset: u32, ends: impl Fn(&T) -> (&Node, &Node)) -> Option<&T> {
    let started = &children[..children.partition_point(|child| ends(child).0.span().start <= offset)];
    started.last().filter(|child| offset < ends(child).0.span().end.max(ends(child).1.span().end))
}

fn object_name(node: &Node) -> Option<String> {
    let (kind, metadata) = (node.get_str("kind")?, node.get("metadata")?);
    let name = metadata.get("name").or(metadata.get("generateName"))?.text()?;
    // A line of a Secret that lost its colon continues the name above it.
    let name = if kind == "Secret" { name.split(' ').next()? } else { name };
    Some(match metadata.get_str("namespace") {
        Some(namespace) => format!("{kind} {namespace}/{name}"),
        None => format!("{kind} {name}"),
    })
}
