//! CEL, as the API server evaluates it in CRD rules and admission policies.
//!
//! The `cel` crate parses and `kube-cel` supplies the Kubernetes functions. The syntax tree is walked here, because a
//! verdict needs what their evaluator lacks: a bound on cost, values that are unknown, and the places that were read.

mod eval;
mod functions;
mod glance;
mod program;
mod spelling;
mod value;

pub use eval::{Budget, Evaluation};
pub use program::{Limit, Program};
pub use value::{Failure, Outcome, SENT_NULL, UNKNOWN, Val};
