//! What placement found out, free of borrows so that all rules can share it.

use foldhash::HashMap;

use crate::model::{Object, ObjectId, Place};
use crate::source::Span;

pub struct Plan {
    pub nodes: usize,
    /// Something adds Nodes to the cluster, so those of the dump prove nothing.
    pub is_elastic: bool,
    pub(super) verdicts: HashMap<ObjectId, Verdict>,
}

impl Plan {
    /// `None` for a workload that runs no Pod, or whose own rules contradict each other.
    pub fn verdict(&self, workload: &Object) -> Option<&Verdict> {
        self.verdicts.get(&workload.id)
    }
}

pub struct Verdict {
    /// How many Pods need a Node.
    pub pods: i64,
    /// How many Nodes pass its selectors, tolerations and volumes.
    pub eligible: usize,
    pub outcome: Outcome,
    /// No room for the Pod that a rollout must add before it may stop one.
    pub rollout: Option<Shortage>,
    /// Whether all of a rollout's surge fits as well.
    pub fits_surge: bool,
    /// No room for the autoscaler's maximum, beside the other workloads at rest.
    pub at_full_scale: Option<Shortage>,
    pub addresses: Option<AddressShortage>,
}

pub enum Outcome {
    Fits,
    /// It does not fit even without the unit's other workloads, DaemonSets aside.
    Short(Shortage),
    /// It would fit, but for the unit's other workloads.
    Crowded(Crowding),
    /// As `Crowded`, for the same cause as an earlier workload.
    CrowdedToo,
    /// Says why, and what would settle it.
    Unknown(&'static str),
}

pub struct Shortage {
    /// The most Pods that fit.
    pub fit: i64,
    pub is_certain: bool,
    /// How many Nodes fail which filter.
    pub tally: String,
    /// What asks and what refuses, the most telling first.
    pub marks: Vec<Mark>,
    pub help: &'static str,
}

pub struct Crowding {
    /// `fit` is what the trial placed, and `is_certain` says that no other order would do better.
    pub shortage: Shortage,
    /// The other workloads that the trial left waiting.
    pub also_waiting: Vec<ObjectId>,
    /// The workloads that compete for its Nodes, the largest first.
    pub rivals: Vec<ObjectId>,
}

pub struct AddressShortage {
    pub node: ObjectId,
    pub addresses: i64,
    pub pods: i64,
}

/// A place with its words.
pub struct Mark {
    pub object: ObjectId,
    pub span: Span,
    pub path: String,
    pub words: String,
}

impl Mark {
    pub(super) fn new<'a>(place: impl Into<Place<'a>>, words: impl Into<String>) -> Self {
        let place = place.into();
        Self { object: place.object.id, span: place.span(), path: place.path(), words: words.into() }
    }
}
