//! What a cluster adds to the server's own checks: admission policies and webhooks.

pub mod bindings;
mod matching;
mod pod;
pub mod request;
pub mod webhook;
