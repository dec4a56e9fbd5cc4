//! What already exists where the units are applied.

use std::ops::Range;

use crate::config::Options;
use crate::model::Object;

#[derive(Default)]
pub struct Clusters {
    /// Those of every cluster, one after the other, so that a position names one object.
    pub objects: Vec<Object>,
    /// The part that `--cluster` gives.
    pub shared: Range<usize>,
    /// For each of `Options::units`, unless it changes nothing.
    pub listed: Vec<Option<ListedCluster>>,
}

/// What a listed unit sees in place of the run's own options and cluster.
pub struct ListedCluster {
    pub options: Options,
    pub objects: Range<usize>,
}
