//! Pods stay `Pending`: the scheduler finds no Node, or a claim finds no volume.

mod claim_cannot_bind;
mod claim_for_one_pod;
mod class_cannot_share;
mod daemon_set_runs_nowhere;
mod missing_claim;
mod no_node_fits;
mod no_requests;
mod node_rules_contradict;
mod nodes_crowded;
mod replicas_do_not_fit;
mod request_unit_slip;
mod rollout_has_no_room;
mod scheduling_gate;
mod shortage;
mod taken_volumes;
mod unknown_scheduler;
