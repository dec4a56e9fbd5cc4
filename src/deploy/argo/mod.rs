//! Argo CD.

mod application;
mod destination;
mod directory;
mod environment;
mod installation;
mod kustomize;
mod project;
mod release;
mod repository;
mod set;
mod settings;
mod sync;
mod values_files;

pub use application::plan;
pub use installation::Installations;
pub use set::{APPLICATION_SET, expand as expand_set};
pub use settings::{NO_RESTRICTOR, lifts_restrictor};
pub use sync::keep_synced;
