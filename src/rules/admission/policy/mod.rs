//! What a cluster adds to the server's own checks: admission policies and webhooks.

mod bindings;
mod matching;
mod pod;
mod policy_denial;
mod request;
mod webhook;
mod webhook_blocks_own_pods;
mod webhook_service_missing;

pub use webhook::mutator_of;
