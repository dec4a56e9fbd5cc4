//! What a change does, in the order in which a reviewer wants it. Every format shows the same sections and blocks.

mod blocks;
mod sections;
mod sentence;
pub mod text;

pub use blocks::{Block, blocks};
pub use sections::sections;
pub use sentence::Sentence;
