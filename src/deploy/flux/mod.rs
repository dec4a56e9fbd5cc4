//! Flux.

mod envsubst;
mod kustomization;
mod variables;

pub use kustomization::{plan, post_build};
pub use variables::VariableSources;
