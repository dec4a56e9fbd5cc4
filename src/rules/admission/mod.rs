//! The API server refuses the object as written, so `kubectl apply` fails.

mod access;
mod builtin;
mod deprecated_api;
mod deprecated_field;
mod duplicate_object;
mod field_conflict;
mod flux_no_namespace;
mod missing_namespace;
mod operator_refuses;
mod policy;
mod rbac_grants_nothing;
mod shape;

pub use builtin::{FIRST_WITH_IMAGES, Misreading};
pub use deprecated_field::REMOVED_VOLUMES;
