//! The deployer refuses or waits, before any request for the objects is sent.

mod argo_sync_order;
mod flux;
mod flux_dependency;
mod flux_dependency_cycle;
mod flux_source;
mod flux_values;
