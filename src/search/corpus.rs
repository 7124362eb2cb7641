//! A database cut down to what one search needs.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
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
            let mut tally = Tally::new(size);
            for index in batch {
                budget.check()?;
                let sequence = database.sequence(index);
                if holds_all(sequence, self.needed) && holds_all(sequence, self.wanted) {
                    tally.add(index as u32, sequence, 1);
                }
            }
            Ok(tally.supports)
        };
        let add = |a: Vec<u32>, b: Vec<u32>| Ok(a.into_iter().zip(b).map(|(a, b)| a + b).collect());
        let mut supports = batches(database.len(), share).map(count).try_reduce(|| vec![0; size], add)?;
        for &event in self.exclude {
            supports[event as usize] = 0;
        }
        Ok(supports)
    }
}

/// For each event, the weight of the sequences that hold it.
struct Tally {
    supports: Vec<u32>,
    seen_in: Vec<u32>,
}

impl Tally {
    fn new(events: usize) -> Self {
        Self { supports: vec![0; events], seen_in: vec![u32::MAX; events] }
    }

    #[inline]
    fn add(&mut self, index: u32, sequence: &[Event], weight: u32) {
        for &event in sequence {
            let last = std::mem::replace(&mut self.seen_in[event as usize], index);
            self.supports[event as usize] += weight * u32::from(last != index);
        }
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
    /// Each one's term in a fingerprint. A merged sequence has the sum of its members' tags.
    pub tags: Vec<u32>,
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
        let (alphabet, steps) = frequent(supports, min_support);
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
                let twin = piece.len().checked_sub(1).filter(|&last| piece.sequence(last) == piece.open());
                piece.close_or_merge(twin, 1, tag(index));
            }
            Ok(piece)
        });
        Ok(Self { alphabet, ..Self::join(pieces.collect::<Result<_>>()?) })
    }

    /// The corpus of some of these sequences, whose `alphabet` holds this one's steps; and each step's number
    /// there. It uses one thread, as a walk keeps the others busy.
    pub(super) fn part(&self, sequences: &[u32], min_support: u32) -> (Self, Vec<Step>) {
        let mut tally = Tally::new(self.alphabet.len());
        for &index in sequences {
            tally.add(index, self.sequence(index as usize), self.weights[index as usize]);
        }
        let (alphabet, steps) = frequent(&tally.supports, min_support);
        let (mut merged, mut known) = (Self::default(), HashTable::new());
        for index in sequences.iter().map(|&index| index as usize) {
            translate(self.sequence(index), &steps, &mut merged.events);
            let hash = FixedState::default().hash_one(merged.open());
            let twin =
                known.find(hash, |&(_, other)| merged.sequence(other) == merged.open()).map(|twin| twin.1);
            if twin.is_none() {
                known.insert_unique(hash, (hash, merged.len()), |&(hash, _)| hash);
            }
            merged.close_or_merge(twin, self.weights[index], self.tags[index]);
        }
        let mut order: Vec<_> = (0..merged.len()).collect();
        order.sort_by_cached_key(|&index| merged.sequence(index).len() as u32);
        let mut part = Self { alphabet, ..Self::default() };
        for index in order {
            part.events.extend_from_slice(merged.sequence(index));
            part.close(merged.weights[index], merged.tags[index]);
        }
        (part, steps)
    }

    /// The events after the last sequence.
    fn open(&self) -> &[Step] {
        &self.events[self.ends.last().map_or(0, |&end| end as usize)..]
    }

    /// Makes a sequence of the events after the last one.
    pub fn close(&mut self, weight: u32, tag: u32) {
        self.ends.push(self.events.len() as u32);
        self.weights.push(weight);
        self.tags.push(tag);
    }

    /// The same, or counts them with the sequence that they equal.
    fn close_or_merge(&mut self, twin: Option<usize>, weight: u32, tag: u32) {
        let Some(twin) = twin else { return self.close(weight, tag) };
        self.events.truncate(self.events.len() - self.open().len());
        self.weights[twin] += weight;
        self.tags[twin] = self.tags[twin].wrapping_add(tag);
    }

    fn join(pieces: Vec<Self>) -> Self {
        let events = Vec::with_capacity(pieces.iter().map(|piece| piece.events.len()).sum());
        let mut whole = Self { events, ..Self::default() };
        for piece in pieces {
            whole.ends.extend(piece.ends.iter().map(|end| end + whole.events.len() as u32));
            whole.events.extend(piece.events);
            whole.weights.extend(piece.weights);
            whole.tags.extend(piece.tags);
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

/// The events that reach `min_support`, and for every event its place among them or `Step::MAX`.
pub fn frequent(supports: &[u32], min_support: u32) -> (Vec<Event>, Vec<Step>) {
    let alphabet: Vec<Event> =
        (0..supports.len() as u32).filter(|&event| supports[event as usize] >= min_support).collect();
    let mut steps = vec![Step::MAX; supports.len()];
    (0..).zip(&alphabet).for_each(|(step, &event)| steps[event as usize] = step);
    (alphabet, steps)
}

/// A random-looking number for a sequence.
#[inline]
pub fn tag(sequence: u32) -> u32 {
    let mixed = sequence.wrapping_add(1).wrapping_mul(0x9E37_79B1);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B)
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
