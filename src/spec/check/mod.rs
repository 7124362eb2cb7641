//! Checking sequences against rules. Events match by their text.
//!
//! Whole databases go through one scan over streams of bits, which counts violations without listing them.
//! They are listed, and explained, only when somebody asks. The [`Monitor`] takes one event at a time.

mod bits;
mod block;
mod cuts;
mod explain;
mod gate;
mod measure;
mod monitor;
mod outcome;
mod partition;
mod scan;

pub use block::Place;
pub use cuts::cuts;
pub use explain::{Explainer, Explanation, lines};
pub use gate::{Finding, findings};
pub use measure::{lift, measure, verdicts, violating, with_obedience};
pub use monitor::{Monitor, State};
pub use outcome::{Outcome, Tally};
pub use partition::Partition;
pub use scan::{ByDirection, Count};
