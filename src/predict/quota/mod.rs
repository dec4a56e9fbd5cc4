//! What ResourceQuotas allow, and what the objects of a unit take of it.

mod account;
mod measure;
mod scope;

pub use account::{Account, Charge, Payer};
pub use measure::Measure;
pub use scope::covers_pod;
