//! A container as the kubelet and the runtime set it up: its mounts with their files, its user, and what its commands
//! do with those files. Of the image nothing is known.

mod access;
mod content;
mod mounts;
pub mod path;
mod script;
mod user;

pub use access::{Access, Verb, accesses};
pub use content::{Content, File, is_config, mode_of_all};
pub use mounts::{Entry, Mount, Mounts, sub_path};
pub use script::Script;
pub use user::{Permission, User};
