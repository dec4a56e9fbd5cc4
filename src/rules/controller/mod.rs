//! The apply succeeds, but a controller's Pods are refused or its rollout goes wrong.

mod limit_range;
mod missing_priority_class;
mod missing_runtime_class;
mod missing_service_account;
mod name_too_long;
mod operator_reference;
mod pod_contradicts_class;
mod pod_security;
mod quota_blocks_rollout;
mod quota_exceeded;
mod quota_needs_resources;
mod refusal;
mod rollout_held;
mod rollout_workload_missing;
mod selectors_overlap;

pub use pod_security::standards;
pub(super) use refusal::quota_line;
