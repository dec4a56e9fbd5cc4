//! Replicas flap or never scale, or a drain hangs.

mod hpa_conflict;
mod hpa_missing_request;
mod hpa_target;
mod hpa_unknown_container;
mod max_replicas_beyond_nodes;
mod max_replicas_beyond_quota;
mod metrics;
mod pdb_blocks_drain;
mod pdb_overlap;
mod pdb_selects_nothing;
mod replicas_fight_hpa;
