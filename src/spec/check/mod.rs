//! Checking sequences against rules.
//!
//! Everything here is one [`Scan`] with a different thing gathered. Events match by their text.

mod bits;
mod block;
mod measure;
mod scan;

pub use block::Place;
pub use measure::{lift, measure, verdicts, violating};
pub use scan::{ByDirection, Count, Scan};
