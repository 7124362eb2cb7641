//! From one event a row, in any order, to sequences.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Database, Event, Labels, Parts, Sources, Times, check_size};
use crate::Result;
use crate::budget::Budget;

/// Events in the order in which they were read. Every column has one entry a row.
#[derive(Debug, Default)]
pub struct Rows {
    /// The names that `events` refers to.
    pub alphabet: Labels,
    /// The ids that `sequences` refers to. An id without rows becomes an empty sequence.
    pub ids: Labels,
    /// The sequence of each row.
    pub sequences: Vec<u32>,
    /// The event of each row.
    pub events: Vec<Event>,
    /// Without times, the order of the rows holds.
    pub times: Option<Times>,
    /// Where each row was read.
    pub sources: Option<Sources>,
}

impl Rows {
    /// Groups the rows by sequence and sorts each by time. Ties keep their order.
    pub fn into_database(self, budget: &Budget) -> Result<Database> {
        check_size(self.events.len())?;
        let mut ends = vec![0u32; self.ids.len()];
        for &sequence in &self.sequences {
            ends[sequence as usize] += 1;
        }
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut order = vec![0u32; self.events.len()];
        for (row, sequence) in (0..).zip(self.sequences) {
            order[ends[sequence as usize] as usize] = row;
            ends[sequence as usize] += 1;
        }
        budget.check()?;
        if let Some(times) = &self.times {
            for sequence in 0..ends.len() {
                order[super::span(&ends, sequence)].sort_by_key(|&row| times.ticks[row as usize]);
            }
        }
        Database::new(Parts {
            alphabet: Arc::new(self.alphabet),
            ids: self.ids,
            events: gather(self.events, &order),
            ends,
            times: self.times.map(|times| Times { ticks: gather(times.ticks, &order), ..times }),
            sources: self.sources.map(|sources| Sources { lines: gather(sources.lines, &order), ..sources }),
            ..Parts::default()
        })
    }
}

fn gather<T: Copy + Send + Sync>(column: Vec<T>, order: &[u32]) -> Vec<T> {
    order.par_iter().map(|&row| column[row as usize]).collect()
}
