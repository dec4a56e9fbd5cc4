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
mod support;

mod source;

mod yaml;

mod diagnostic;

mod schema;

mod config;

mod render;

mod fleet;

mod deploy;

mod load;

mod model;

mod index;

mod predict;

mod rules;

mod engine;

mod change;

mod trace;

mod fix;

mod fetch;

mod report;

mod lsp;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod invariants;

pub use change::check;
pub use cli::main;
pub use config::{HelmOptions, NodePool, Options, UnitOptions};
pub use diagnostic::Checklist;
pub use engine::Outcome;
pub use schema::KubeVersion;
pub use support::Error;
