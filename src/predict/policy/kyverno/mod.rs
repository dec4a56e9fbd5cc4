//! Kyverno's policies: `ClusterPolicy` and `Policy`, and the kinds that are written in CEL.

mod actions;
mod autogen;
mod cel_library;
mod conditions;
mod exceptions;
mod expressions;
mod jmespath;
mod judge;
mod leaves;
mod matching;
mod mutations;
mod names;
mod operators;
mod patches;
mod pattern;
mod pod_security;
mod policies;
mod settings;
mod subject;
mod trial;
mod validate;
mod values;
mod variables;
mod verdict;

pub use judge::{Denial, Hearing, Judge, Ruling};
pub use mutations::mutator;
pub use pod_security::Infringement;
pub use policies::{CEL_GROUP, CLASSIC_GROUP, in_force};
pub use verdict::Doubt;
