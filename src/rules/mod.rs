//! The rules, one file each, under the stage at which their fault shows.

mod admission;
mod check;
mod checklist;
mod command_line;
mod controller;
mod finding;
mod handler;
mod mounted_data;
mod mounted_program;
mod probes;
mod render;
mod report;
mod scaling;
mod scheduling;
mod startup;
mod traffic;

pub use admission::Misreading;
pub(crate) use check::check;
pub use check::{Check, Run};
pub use controller::standards;
pub use finding::Finding;
pub use report::{Observation, Report};
pub use startup::is_reloaded;

/// What nearly every rule uses.
mod prelude {
    pub use super::Report;
    pub(crate) use super::check;
    pub use crate::diagnostic::Fix;
    pub use crate::index::{Index, Lookup};
    pub(crate) use crate::model::at;
    pub use crate::model::{At, Object, Workload};
}
