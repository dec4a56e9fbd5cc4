//! The language server: a view of `check` over the editor's unsaved buffers. It analyses nothing on its own.
//!
//! Invariants:
//! - Findings are published, and questions answered, only from a check of the buffers as they are.
//! - No message holds a secret, or any part of a message that could not be read.
//! - Only the latest check of each folder is kept, with the renders of charts that it used.

mod actions;
mod analysis;
mod buffers;
mod columns;
mod cursor;
mod findings;
mod hover;
mod ignore;
mod links;
mod masking;
mod navigation;
mod paths;
mod places;
mod server;
mod templates;
mod transport;
mod uri;
mod watch;
mod workspace;

pub use server::serve;
