//! Native movement for bulk enemies.
//!
//! [`PatternMovement`] steps one enemy and [`PatternBatch`] steps many. Both do all their
//! arithmetic in [`kernel`], which is why they agree to the bit.

mod batch;
mod columns;
mod group;
mod kernel;
mod kind;
mod movement;
mod shared;
#[cfg(test)]
mod tests;

pub use batch::{PatternBatch, PatternKey};
pub(crate) use kernel::Phase;
pub use kind::{ParsePatternError, PatternKind};
pub use movement::PatternMovement;
pub(crate) use movement::Progress;
pub(crate) use shared::{SharedPattern, Waypoints};

#[cfg(doctest)]
#[doc = include_str!("../../docs/patterns.md")]
struct ReferencePage;
