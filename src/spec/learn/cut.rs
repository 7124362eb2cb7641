//! The sequences that hold one event, cut at its last occurrence.
//!
//! A sequence obeys `Q a -> X` exactly if it does so at its last `a`: `Q` before the cut triggers the rule,
//! and `X` after the cut satisfies every trigger. Each side is therefore a set of rows of its own.

use std::mem::take;

use super::bits::{BLOCK_ROWS, Bits, Block, Probe};
use super::corpus::Corpus;
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::Event;

/// Fills a word whose rows have run out, since rows of different weights cannot share one.
const PADDING: u32 = u32::MAX;
const NO_COLUMN: u32 = u32::MAX;

/// One stretch of events for each row of a cut.
pub type Stretches<'a> = Vec<&'a [Event]>;

/// The rows whose stretch holds an event.
#[derive(Clone)]
pub struct Column {
    pub event: Event,
    pub rows: Bits,
    pub weight: u32,
}

/// One thread's working space, with an entry for each event. Each use leaves it as it was.
pub struct Scratch {
    /// Zeros.
    pub tally: Vec<u64>,
    column_of: Vec<u32>,
}

impl Scratch {
    pub fn new(events: usize) -> Self {
        Self { tally: vec![0; events], column_of: vec![NO_COLUMN; events] }
    }
}

/// The rows of a corpus that hold the pivot, numbered afresh.
pub struct Cut<'a> {
    pub pivot: Event,
    /// The weight of all rows.
    pub weight: u32,
    /// The corpus row behind each row here.
    pub rows: Vec<u32>,
    pub shifts: Vec<Block>,
    corpus: &'a Corpus<'a>,
    budget: &'a Budget,
}

impl<'a> Cut<'a> {
    pub fn new(corpus: &'a Corpus, pivot: Event, budget: &'a Budget) -> Self {
        let profile = &corpus.profiles[pivot as usize];
        let (mut rows, mut shifts, mut rest) = (Vec::new(), Vec::new(), &profile.rows[..]);
        while let Some(&first) = rest.first() {
            let shift = corpus.rows[first as usize].shift;
            let alike = rest.partition_point(|&row| corpus.rows[row as usize].shift == shift);
            rows.extend(rest.split_off(..alike).unwrap_or_default());
            rows.resize(rows.len().next_multiple_of(64), PADDING);
            shifts.resize(rows.len() / 64, u64::from(shift));
        }
        shifts.resize(rows.len().div_ceil(BLOCK_ROWS) * 8, 0);
        Self { pivot, weight: profile.support, rows, shifts: shifts.as_chunks().0.to_vec(), corpus, budget }
    }

    /// The set of all rows.
    pub fn everything(&self) -> Probe {
        let mut bits = Bits::new(self.shifts.len());
        for (word, rows) in self.rows.chunks(64).enumerate() {
            *bits.word_mut(word) = u64::MAX >> (64 - rows.partition_point(|&row| row != PADDING));
        }
        Probe::new(bits)
    }

    /// Each row, with all its events and with its outline.
    pub fn sequences(&self) -> impl Iterator<Item = (usize, &'a [Event], &'a [Event])> {
        let real = self.rows.iter().enumerate().filter(|(_, row)| **row != PADDING);
        real.map(|(at, &row)| (at, self.corpus.sequence(row), self.corpus.outline(row)))
    }

    /// The sequences that a row stands for.
    pub fn copies(&self, row: usize) -> u32 {
        1 << self.shifts.as_flattened()[row / 64]
    }

    /// The bytes in a set of rows.
    pub fn column_bytes(&self) -> usize {
        size_of_val(&self.shifts[..]) + size_of::<Column>()
    }

    /// The bytes in a list of stretches.
    pub fn stretch_bytes(&self) -> usize {
        self.rows.len() * size_of::<&[Event]>()
    }

    /// What comes before and after the cut. Unless `whole`, they tell only which events occur there.
    pub fn sides(&self, whole: bool) -> Result<(Stretches<'a>, Stretches<'a>)> {
        let mut sides = (Vec::with_capacity(self.rows.len()), Vec::with_capacity(self.rows.len()));
        for rows in self.rows.chunks(64) {
            self.budget.check()?;
            // Fetching a word's rows before searching any lets their cache misses overlap.
            let start = sides.0.len();
            sides.0.extend(rows.iter().map(|&row| match row {
                PADDING => &[][..],
                _ if whole => self.corpus.sequence(row),
                _ => self.corpus.outline(row),
            }));
            std::hint::black_box(sides.0[start..].iter().filter_map(|events| events.last()).max());
            for events in &mut sides.0[start..] {
                let cut = events.iter().rposition(|&event| event == self.pivot);
                sides.1.push(cut.map_or(&[][..], |cut| &events[cut + 1..]));
                *events = &events[..cut.unwrap_or(0)];
            }
        }
        Ok(sides)
    }

    /// The column of each event that the stretches hold with at least `min_weight`, in order of event.
    pub fn columns(
        &self,
        stretches: &[&[Event]],
        min_weight: u32,
        scratch: &mut Scratch,
        memory: &mut Claim,
    ) -> Result<Vec<Column>> {
        let Scratch { tally, column_of } = scratch;
        let tally = &mut tally[..];
        let (mut columns, mut draft) = (Vec::new(), self.budget.claim());
        let filled = stretches.chunks(64).enumerate().try_for_each(|(word, stretches)| {
            let (known, mut events) = (columns.len(), 0);
            for (bit, stretch) in stretches.iter().enumerate() {
                events += stretch.len();
                for &event in *stretch {
                    tally[event as usize] |= 1 << bit;
                }
            }
            let mut store = |event: Event, rows: &mut u64| {
                if *rows == 0 {
                    return;
                }
                let column = &mut column_of[event as usize];
                if *column == NO_COLUMN {
                    *column = columns.len() as u32;
                    columns.push(Column { event, rows: Bits::new(self.shifts.len()), weight: 0 });
                }
                *columns[*column as usize].rows.word_mut(word) = take(rows);
            };
            // Going through the alphabet is cheaper than finding the events again, unless it is large.
            if tally.len() < 4 * events {
                (0..).zip(&mut *tally).for_each(|(event, rows)| store(event, rows));
            } else {
                stretches
                    .iter()
                    .copied()
                    .flatten()
                    .for_each(|&event| store(event, &mut tally[event as usize]));
            }
            if columns.len() > known {
                draft.resize(columns.len() * self.column_bytes())
            } else {
                self.budget.check()
            }
        });
        for column in &mut columns {
            column_of[column.event as usize] = NO_COLUMN;
            column.weight = column.rows.weight(&self.shifts);
        }
        filled?;
        drop(draft);
        columns.retain(|column| column.weight >= min_weight);
        columns.sort_unstable_by_key(|column| column.event);
        memory.grow(columns.len() * self.column_bytes())?;
        Ok(columns)
    }
}

/// What is left of each stretch after its first `event`; nothing if it has none.
pub fn after_first<'a>(stretches: &[&'a [Event]], event: Event) -> Stretches<'a> {
    let rest = |stretch: &'a [Event]| Some(&stretch[stretch.iter().position(|&other| other == event)? + 1..]);
    stretches.iter().map(|stretch| rest(stretch).unwrap_or_default()).collect()
}
