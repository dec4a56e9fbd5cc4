//! Where the scheduler can put the Pods of a unit.
//!
//! A trial places the Pods one by one, as the scheduler would. Where it gets stuck, counting looks for a proof that no
//! placement exists. Only a proof makes a verdict certain.

mod capacity;
mod contradiction;
mod disks;
mod explain;
mod filters;
mod fit;
mod joint;
mod node;
mod peers;
mod planner;
mod pod;
mod pods;
mod rollout;
mod scene;
mod shelves;
mod site;
mod spread;
mod state;
mod storage;
mod trial;
mod verdict;

pub use contradiction::contradiction;
pub use disks::disk_of;
pub use node::HOSTNAME;
pub use shelves::Volumes;
pub use storage::{Binding, Lack, bind, claims_to_make, default_class};
pub use verdict::{Crowding, Outcome, Plan, Shortage, Verdict};

use crate::index::Index;

pub fn has_nodes(unit: &Index) -> bool {
    !unit.options.node_pools.is_empty()
        || unit.live.of_kind("", "Node").next().is_some()
        || unit.live.of_kind(crate::model::pool::GROUP, "NodePool").next().is_some()
}

/// Computed once per unit. `None` when no Nodes are given.
pub fn plan<'u>(unit: &'u Index) -> Option<&'u Plan> {
    has_nodes(unit).then(|| unit.memo(|| planner::plan(&scene::Scene::new(&unit.as_a_whole()))))
}
