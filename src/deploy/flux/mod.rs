//! Flux.

mod artifacts;
mod envsubst;
mod expression;
mod instance;
mod kustomization;
mod post_build;
mod resources;
mod source;
mod variable_faults;
mod variables;

pub use artifacts::{ARTIFACT_GROUP, Artifacts};
pub use instance::{Bootstrap, bootstraps};
pub use kustomization::plan;
pub use post_build::{allow_for_patches, post_build};
pub use variables::VariableSources;
