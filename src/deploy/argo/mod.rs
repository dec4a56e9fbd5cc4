//! Argo CD.

mod application;
mod application_set;
mod settings;

pub use application::plan;
pub use application_set::{Extent, expand as expand_set};
pub use settings::lifts_restrictor;
