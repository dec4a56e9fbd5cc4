//! The API server refuses the object as written, so `kubectl apply` fails.

mod access;
mod builtin;
mod duplicate_object;
mod missing_namespace;
mod policy;
mod shape;

pub use builtin::Misreading;
