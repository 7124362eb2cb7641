//! Raw logs, process logs and program traces.
//!
//! Every reader here has two halves, which [`blocks`] connects: one parses a block of text by itself, on
//! any thread, and the other takes the parsed blocks in order and keeps only the encoded events.

pub mod chrome;
mod json;
pub mod log;
pub mod otlp;
pub mod strace;
pub mod xes;

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::blocks;
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::{Clock, Database, Event, Labels, Rows, Sources, Times, check_size};

/// The deepest nesting of XML or JSON that is read.
const MAX_DEPTH: usize = 256;

/// What a reader returns.
pub struct Reading {
    /// The sequences.
    pub database: Database,
    /// What was left out.
    pub skipped: Skipped,
}

/// How much was left out, by reason.
#[derive(Debug, Default)]
pub struct Skipped(pub BTreeMap<&'static str, u64>);

impl Skipped {
    fn add(&mut self, reason: &'static str, count: u64) {
        if count > 0 {
            *self.0.entry(reason).or_default() += count;
        }
    }
}

/// Events in the order in which they were read: those of one block, or of the whole input.
#[derive(Default)]
struct Table {
    alphabet: Labels,
    ids: Labels,
    sequences: Vec<u32>,
    events: Vec<Event>,
    lines: Vec<u32>,
    /// Times count only if every event has one.
    ticks: Vec<i64>,
    /// How long each event lasted, in formats whose events nest.
    durations: Vec<i64>,
    skipped: Skipped,
}

impl Table {
    fn push(&mut self, sequence: u32, event: Event, line: u32, time: Option<i64>) {
        self.sequences.push(sequence);
        self.events.push(event);
        self.lines.push(line);
        self.ticks.extend(time);
    }

    /// Adds the rows of a block, whose events are known here by the numbers in `events`.
    fn append_as(&mut self, block: &Self, events: &[Event]) -> Result<()> {
        let sequences = self.ids.intern_all(&block.ids)?;
        self.sequences.extend(block.sequences.iter().map(|&sequence| sequences[sequence as usize]));
        self.events.extend(block.events.iter().map(|&event| events[event as usize]));
        self.lines.extend(&block.lines);
        self.ticks.extend(&block.ticks);
        self.durations.extend(&block.durations);
        for (reason, &count) in &block.skipped.0 {
            self.skipped.add(reason, count);
        }
        Ok(())
    }

    /// Adds the rows of a block.
    fn append(&mut self, block: &Self) -> Result<()> {
        let events = self.alphabet.intern_all(&block.alphabet)?;
        self.append_as(block, &events)
    }

    /// Holds the table to the limits on size and memory.
    fn charge(&self, claim: &mut Claim<'_>) -> Result<()> {
        const TYPICAL_LABEL: usize = 64;
        check_size(self.events.len().max(self.ids.len()))?;
        let labels = TYPICAL_LABEL * (self.ids.len() + self.alphabet.len());
        claim.resize(labels + 12 * self.events.len() + 8 * (self.ticks.len() + self.durations.len()))
    }

    /// Sorts the rows, stably, by a key for each.
    fn sort_by(&mut self, keys: Vec<i64>, budget: &Budget) -> Result<()> {
        fn gather<T: Copy + Send + Sync>(column: &mut Vec<T>, order: &[(i64, u32)]) {
            *column = order[..column.len()].par_iter().map(|&(_, row)| column[row as usize]).collect();
        }
        let mut order: Vec<_> = keys.into_iter().zip(0..).collect();
        order.par_sort_unstable();
        for column in [&mut self.sequences, &mut self.events, &mut self.lines] {
            budget.check()?;
            gather(column, &order);
        }
        gather(&mut self.ticks, &order);
        Ok(())
    }

    fn finish(mut self, files: blocks::Files, clock: Clock, budget: &Budget) -> Result<Reading> {
        if !self.durations.is_empty() {
            // Tracers write a span when it ends, and so after any callee that started at the same tick.
            let longest_first =
                std::mem::take(&mut self.durations).into_iter().map(|duration| !duration).collect();
            self.sort_by(longest_first, budget)?;
        }
        let Self { alphabet, ids, sequences, events, lines, ticks, skipped, .. } = self;
        let times = (!ticks.is_empty() && ticks.len() == events.len()).then_some(Times { clock, ticks });
        let rows = Rows { alphabet, ids, sequences, events, times, sources: Some(Sources { files, lines }) };
        Ok(Reading { database: rows.into_database(budget)?, skipped })
    }
}

/// Starts a sequence of its own, called `name` or, if that is taken, `name#` and its position.
fn new_sequence(ids: &mut Labels, mut name: String) -> u32 {
    while ids.find(&name).is_some() {
        name = format!("{name}#{}", ids.len());
    }
    ids.push(name.as_str().into())
}

/// Where `part`, a slice of `whole`, lies in it.
fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
