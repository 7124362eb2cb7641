//! From one event a row, in any order, to sequences.
//!
//! Moving each row straight to its place would miss the cache every time and need a second copy of the table.
//! So rows are first dealt into buckets of neighbouring sequences, from the end of each column, which shrinks
//! as its successor fills. Each bucket is then sorted where it lies.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Database, Event, Labels, Parts, Sources, Times, check_size, span};
use crate::Result;
use crate::budget::Budget;

/// Few enough that the place to write in each stays in the cache.
const MAX_BUCKETS: usize = 1024;
/// The rows dealt before a column gives their memory back.
const BLOCK: usize = if cfg!(test) { 100 } else { 1 << 21 };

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
        let Self { alphabet, ids, mut sequences, mut events, mut times, mut sources } = self;
        check_size(events.len().max(ids.len()))?;
        let (mut no_ticks, mut no_lines) = (Vec::new(), Vec::new());
        let ticks = times.as_mut().map_or(&mut no_ticks, |times| &mut times.ticks);
        let lines = sources.as_mut().map_or(&mut no_lines, |sources| &mut sources.lines);

        let shift = ids.len().div_ceil(MAX_BUCKETS).next_power_of_two().ilog2();
        let mut bucket_ends = vec![0; ids.len().div_ceil(1 << shift)];
        for sequence in &sequences {
            bucket_ends[(sequence >> shift) as usize] += 1;
        }
        accumulate(&mut bucket_ends);
        if !sequences.is_sorted_by_key(|sequence| sequence >> shift) {
            let bucket = |row: usize| sequences[row] >> shift;
            deal(ticks, |row, _| bucket(row), &bucket_ends, budget)?;
            [&mut events, &mut *lines]
                .into_par_iter()
                .try_for_each(|column| deal(column, |row, _| bucket(row), &bucket_ends, budget))?;
            deal(&mut sequences, |_, sequence| sequence >> shift, &bucket_ends, budget)?;
        }

        let mut ends = vec![0; ids.len()];
        let mut rest = (&mut events[..], &mut ticks[..], &mut lines[..]);
        let buckets = ends.chunks_mut(1 << shift).enumerate().map(|(bucket, ends)| {
            let rows = span(&bucket_ends, bucket);
            Bucket {
                first_row: rows.start as u32,
                first_sequence: (bucket << shift) as u32,
                ends,
                events: rest.0.split_off_mut(..rows.len()).unwrap_or_default(),
                ticks: rest.1.split_off_mut(..rows.len()).unwrap_or_default(),
                lines: rest.2.split_off_mut(..rows.len()).unwrap_or_default(),
                sequences: &sequences[rows],
            }
        });
        buckets.collect::<Vec<_>>().into_par_iter().try_for_each(|bucket| bucket.sort(budget))?;
        drop(sequences);
        let alphabet = Arc::new(alphabet);
        Database::new(Parts { alphabet, ids, events, ends, times, sources, ..Parts::default() })
    }
}

/// Turns lengths into ends.
fn accumulate(lengths: &mut [u32]) {
    let mut end = 0;
    for length in lengths {
        end += *length;
        *length = end;
    }
}

/// Orders a column, stably, by the `bucket` of each row and its value.
fn deal<T: Copy + Default>(
    column: &mut Vec<T>,
    bucket: impl Fn(usize, T) -> u32,
    bucket_ends: &[u32],
    budget: &Budget,
) -> Result<()> {
    // Zeroed pages cost no memory until they are written.
    let mut dealt = vec![T::default(); column.len()];
    let mut next = bucket_ends.to_vec();
    while !column.is_empty() {
        budget.check()?;
        let start = column.len().saturating_sub(BLOCK);
        for (row, &value) in column.iter().enumerate().skip(start).rev() {
            let place = &mut next[bucket(row, value) as usize];
            *place -= 1;
            dealt[*place as usize] = value;
        }
        column.truncate(start);
        column.shrink_to_fit();
    }
    *column = dealt;
    Ok(())
}

/// All the rows of some neighbouring sequences. An absent column is empty.
struct Bucket<'a> {
    first_row: u32,
    first_sequence: u32,
    ends: &'a mut [u32],
    sequences: &'a [u32],
    events: &'a mut [Event],
    ticks: &'a mut [i64],
    lines: &'a mut [u32],
}

impl Bucket<'_> {
    fn sort(self, budget: &Budget) -> Result<()> {
        budget.check()?;
        let local = |sequence: u32| (sequence - self.first_sequence) as usize;
        for &sequence in self.sequences {
            self.ends[local(sequence)] += 1;
        }
        accumulate(self.ends);
        let key = |row: usize| (self.sequences[row], self.ticks.get(row));
        if !(0..self.sequences.len()).is_sorted_by_key(key) {
            let mut next = self.ends.to_vec();
            let mut order = vec![(0, 0); self.sequences.len()];
            for (row, &sequence) in self.sequences.iter().enumerate().rev() {
                next[local(sequence)] -= 1;
                order[next[local(sequence)] as usize] =
                    (self.ticks.get(row).map_or(0, |&tick| tick), row as u32);
            }
            for sequence in 0..self.ends.len() {
                order[span(self.ends, sequence)].par_sort_unstable();
            }
            budget.check()?;
            for (tick, sorted) in self.ticks.iter_mut().zip(&order) {
                *tick = sorted.0;
            }
            for column in [self.events, self.lines] {
                let old = column.to_vec();
                for (value, sorted) in column.iter_mut().zip(&order) {
                    *value = old[sorted.1 as usize];
                }
            }
        }
        for end in self.ends {
            *end += self.first_row;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::Clock;

    #[test]
    fn rows_come_out_as_from_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for (ids, rows, timed) in [(0, 0, true), (1, 500, true), (7, 900, false), (5000, 9000, true)] {
            let sequences: Vec<u32> = (0..rows).map(|_| random.u32(..ids)).collect();
            let ticks: Vec<i64> = (0..rows).map(|_| if timed { random.i64(-2..3) } else { 0 }).collect();
            let mut order: Vec<u32> = (0..rows).collect();
            order.sort_by_key(|&row| (sequences[row as usize], ticks[row as usize]));
            let table = Rows {
                alphabet: Labels::numbered(rows as usize),
                ids: Labels::numbered(ids as usize),
                sequences: sequences.clone(),
                events: (0..rows).collect(),
                times: timed.then_some(Times { clock: Clock::Integer, ticks }),
                sources: Some(Sources { files: vec![], lines: (0..rows).collect() }),
            };
            let db = table.into_database(&Budget::default()).unwrap();
            assert_eq!(db.parts().events, order);
            assert_eq!(db.parts().sources.as_ref().unwrap().lines, order);
            for (id, events) in (0..).zip(db.sequences()) {
                assert!(events.iter().all(|&row| sequences[row as usize] == id));
            }
        }
    }
}
