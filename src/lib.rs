//! Predicts the stage between `kubectl apply` and a serving Pod at which Kubernetes manifests will fail.
//!
//! ```
//! let mut options = kubeseer::Options::default();
//! options.paths = vec!["testdata/example".into()];
//! let outcome = kubeseer::check(&options)?;
//! assert!(outcome.errors() + outcome.warnings() > 0);
//! println!("{}", outcome.to_json());
//! # Ok::<(), kubeseer::Error>(())
//! ```

// Data flows down this list: a module imports only from the groups above it.
mod guard;
mod limits;
mod spelling;
mod wording;
mod workers;

mod source;

mod yaml;

mod diagnostic;

mod quantity;

mod config;
mod secrets;
mod selector;

mod schema;

mod helm;
mod kustomize;

mod discover;

mod model;

mod index;

mod network;

mod placement;

mod quota;

mod rules;

mod engine;

mod fix;

mod report;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod invariants;

pub use cli::main;
pub use config::{Error, HelmOptions, KubeVersion, NodePool, Options, UnitOptions};
pub use engine::{Outcome, check};
