//! How each part of Kubernetes decides. Several rules read each of these.

pub mod container;
pub mod network;
pub mod placement;
pub mod policy;
pub mod quota;
