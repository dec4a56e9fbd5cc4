//! JMESPath in Kyverno's dialect.
//!
//! The `jmespath` crate does not fit. Kyverno fails on an absent key after `.` but not after `|`, and that crate's tree
//! has one node for both. Its values also have no room for a span or for being unknown.

mod arithmetic;
mod context;
mod functions;
mod parse;
mod scan;
mod search;
#[cfg(test)]
mod tests;
mod texts;
mod times;

pub use context::{Context, Queries};
pub use search::{search, search_in};
pub use texts::{digest, image_parts, parse_document};
