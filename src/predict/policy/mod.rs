//! What a cluster adds to the server's own checks: admission policies, Kyverno and webhooks.

pub mod bindings;
pub mod kyverno;
mod matching;
mod pod;
pub mod request;
pub mod webhook;
