//! A database cut down to what one search needs.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Step;
use crate::Result;
use crate::budget::Budget;
use crate::database::{Database, Event, span};

/// Sequences that are read between two looks at the budget.
const BATCH: usize = 1 << 12;

/// The part of a database that a search is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Events to leave out.
    pub exclude: &'a [Event],
    /// Sequences that lack one of these events are left out.
    pub needed: &'a [Event],
    /// Sequences that lack one of these stay, but do not help an event to be frequent.
    pub wanted: &'a [Event],
}

impl Selection<'_> {
    /// For each event, the number of selected sequences that hold it.
    pub fn supports(&self, database: &Database, budget: &Budget) -> Result<Vec<u32>> {
        let size = database.alphabet().len();
        let share = database.len().div_ceil(rayon::current_num_threads()).max(BATCH);
        let count = |batch: Range<usize>| {
            let (mut supports, mut seen_in) = (vec![0u32; size], vec![u32::MAX; size]);
            for index in batch {
                budget.check()?;
                let sequence = database.sequence(index);
                if holds_all(sequence, self.needed) && holds_all(sequence, self.wanted) {
                    for &event in sequence {
                        let last = std::mem::replace(&mut seen_in[event as usize], index as u32);
                        supports[event as usize] += u32::from(last != index as u32);
                    }
                }
            }
            Ok(supports)
        };
        let add = |a: Vec<u32>, b: Vec<u32>| Ok(a.into_iter().zip(b).map(|(a, b)| a + b).collect());
        let mut supports = batches(database.len(), share).map(count).try_reduce(|| vec![0; size], add)?;
        for &event in self.exclude {
            supports[event as usize] = 0;
        }
        Ok(supports)
    }
}

/// Distinct, non-empty sequences of frequent events, shortest first.
///
/// Events are numbered anew, in the same order as before.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Corpus {
    /// The database's number for each event.
    pub alphabet: Vec<Event>,
    /// All sequences, end to end.
    pub events: Vec<Step>,
    /// Where each sequence ends in `events`.
    pub ends: Vec<u32>,
    /// How many of the database's sequences each one stands for.
    pub weights: Vec<u32>,
}

/// Sorting by this brings equal sequences together; a collision only leaves some unmerged. It also brings
/// together those that share a rare event, so that the rows of a pattern lie close in memory.
#[derive(Clone, Copy)]
struct Key {
    len: u32,
    rarest: u32,
    hash: u32,
    index: u32,
}

impl Key {
    fn place(self) -> (u64, u32) {
        (u64::from(self.len) << 32 | u64::from(self.rarest), self.hash)
    }
}

impl Corpus {
    /// Keeps the events whose entry in `supports` reaches `min_support`, in the sequences that hold all of
    /// `needed`.
    pub fn new(
        database: &Database,
        supports: &[u32],
        min_support: u32,
        needed: &[Event],
        budget: &Budget,
    ) -> Result<Self> {
        let alphabet: Vec<Event> =
            (0..supports.len() as u32).filter(|&event| supports[event as usize] >= min_support).collect();
        let mut steps = vec![Step::MAX; supports.len()];
        for (step, &event) in (0..).zip(&alphabet) {
            steps[event as usize] = step;
        }
        let mut by_support: Vec<_> = (0..alphabet.len()).collect();
        by_support.sort_by_key(|&step| supports[alphabet[step] as usize]);
        let mut rarity = vec![0; alphabet.len()];
        (0..).zip(by_support).for_each(|(rank, step)| rarity[step] = rank);
        let mut claim = budget.claim();
        claim.resize(48 * database.len())?;

        let keys = batches(database.len(), BATCH).map(|batch| {
            budget.check()?;
            let mut kept = Vec::new();
            let keys =
                batch.filter(|&index| holds_all(database.sequence(index), needed)).filter_map(|index| {
                    kept.clear();
                    translate(database.sequence(index), &steps, &mut kept);
                    let hash = FixedState::default().hash_one(&kept) as u32;
                    let rarest = kept.iter().map(|&step| rarity[step as usize]).min()?;
                    Some(Key { len: kept.len() as u32, rarest, hash, index: index as u32 })
                });
            Ok(keys.collect())
        });
        let mut keys = keys.collect::<Result<Vec<Vec<_>>>>()?.concat();
        budget.sort(&mut keys, |a, b| a.place().cmp(&b.place()))?;

        let runs: Vec<_> = keys.chunk_by(|a, b| a.place() == b.place()).collect();
        claim.grow(8 * runs.iter().map(|run| run[0].len as usize).sum::<usize>())?;
        let pieces = runs.par_chunks(BATCH).map(|runs| {
            let mut piece = Self::default();
            for &Key { index, .. } in runs.iter().copied().flatten() {
                budget.check()?;
                translate(database.sequence(index as usize), &steps, &mut piece.events);
                piece.close_or_merge();
            }
            Ok(piece)
        });
        Ok(Self { alphabet, ..Self::join(pieces.collect::<Result<_>>()?) })
    }

    /// Ends a sequence, or counts it with the one before it if they are equal.
    fn close_or_merge(&mut self) {
        let start = self.ends.last().map_or(0, |&end| end as usize);
        if !self.is_empty() && *self.sequence(self.len() - 1) == self.events[start..] {
            self.events.truncate(start);
            self.weights[self.ends.len() - 1] += 1;
        } else {
            self.ends.push(self.events.len() as u32);
            self.weights.push(1);
        }
    }

    fn join(pieces: Vec<Self>) -> Self {
        let events = Vec::with_capacity(pieces.iter().map(|piece| piece.events.len()).sum());
        let mut whole = Self { events, ..Self::default() };
        for piece in pieces {
            whole.ends.extend(piece.ends.iter().map(|end| end + whole.events.len() as u32));
            whole.events.extend(piece.events);
            whole.weights.extend(piece.weights);
        }
        whole
    }

    /// The same sequences, each backward.
    #[must_use]
    pub fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        for index in 0..self.len() {
            reversed.events[span(&self.ends, index)].reverse();
        }
        reversed
    }

    /// The number of distinct sequences.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The events of a sequence.
    #[inline]
    pub fn sequence(&self, index: usize) -> &[Step] {
        &self.events[span(&self.ends, index)]
    }

    /// The corpus's number for an event of the database, if it is frequent.
    pub fn step(&self, event: Event) -> Option<Step> {
        self.alphabet.binary_search(&event).ok().map(|step| step as Step)
    }
}

fn batches(len: usize, size: usize) -> impl ParallelIterator<Item = Range<usize>> {
    (0..len).into_par_iter().step_by(size).map(move |start| start..len.min(start + size))
}

fn holds_all(sequence: &[Event], events: &[Event]) -> bool {
    events.iter().all(|event| sequence.contains(event))
}

/// Appends the steps of the frequent events, without a branch for each.
#[inline]
fn translate(sequence: &[Event], steps: &[Step], kept: &mut Vec<Step>) {
    let mut len = kept.len();
    kept.resize(len + sequence.len(), 0);
    for &event in sequence {
        let step = steps[event as usize];
        kept[len] = step;
        len += usize::from(step != Step::MAX);
    }
    kept.truncate(len);
}
