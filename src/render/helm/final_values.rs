//! What `.Values` holds when a release's templates start, and which files have a part in it.

use std::ops::Range;
use std::sync::Arc;

use ecow::EcoString;

use super::context::Job;
use super::part::Part;
use super::values::ValuesFile;
use crate::diagnostic::secrets::MASK;
use crate::render::template::{Data, Value, to_serde};
use crate::source::{FileId, Span, Written};
use crate::yaml::{Entry, Node};

/// The keys below which a dependency has its values. None for the release's own chart.
pub type Prefix = Vec<EcoString>;

#[derive(Clone, Debug)]
pub struct FinalValues {
    /// Each node stands where the value that won was written.
    pub tree: Node,
    /// The mappings that were laid over each other.
    pub documents: Vec<(Node, Prefix)>,
    /// A later one's definitions replace those of an earlier one.
    pub templates: Vec<(FileId, Prefix)>,
    /// Some values could not be read.
    pub is_partial: bool,
}

pub struct Origins<'a> {
    pub written: &'a [Written],
    /// The positions of those that come from Secrets.
    pub secret: &'a [Range<usize>],
}

impl FinalValues {
    pub(super) fn new(values: &Value, origins: &Origins, root: &Part, given: &[Arc<ValuesFile>], jobs: &[Job]) -> Self {
        let mut documents = Vec::new();
        let defaults = root.enabled().into_iter().filter_map(|part| Some((part.chart.values.as_ref()?, part)));
        for (file, part) in given.iter().map(|file| (file.as_ref(), root)).chain(defaults) {
            documents.extend(file.documents.iter().map(|document| (document.clone(), prefix_of(part))));
        }
        Self {
            tree: origins.node_of(values, root.requested_at),
            documents,
            templates: jobs.iter().map(|job| (job.file, prefix_of(job.part))).collect(),
            is_partial: given.iter().any(|file| file.is_unknown),
        }
    }
}

fn prefix_of(part: &Part) -> Prefix {
    part.path.split("/charts/").skip(1).map(EcoString::from).collect()
}

impl Origins<'_> {
    fn node_of(&self, value: &Value, outer: Span) -> Node {
        let position = value.origin.position();
        let span = position.and_then(|position| self.written.get(position)).map_or(outer, |written| written.value);
        match &value.data {
            Data::Map(map) => {
                let entry = |(key, inner): (&EcoString, &Value)| Entry::new(key.clone(), self.node_of(inner, span));
                Node::map(map.entries().iter().map(entry), span)
            }
            Data::List(list) => Node::list(list.items.iter().map(|item| self.node_of(item, span)), span),
            _ if position.is_some_and(|position| self.secret.iter().any(|range| range.contains(&position))) => {
                Node::string(MASK, span)
            }
            _ => Node::from_json(&to_serde(value), span),
        }
    }
}
