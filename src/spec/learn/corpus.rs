//! The search's corpus, with what learning needs besides: each event's rows, and short outlines of loops.

use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::{Database, Event, span};
use crate::search::{self, Selection};

/// What is known about one frequent event.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Its number in the database's alphabet.
    pub original: Event,
    /// The sequences that hold it.
    pub support: u32,
    /// The sequences that hold it more than once.
    pub repeating: u32,
    /// The rows that hold it, ascending.
    pub rows: Vec<u32>,
    /// The sum of how far through each sequence it first occurs.
    earliness: u64,
}

impl Profile {
    /// How far through a sequence the event usually first occurs, on a scale of 2¹⁶.
    pub fn stage(&self) -> u64 {
        self.earliness / u64::from(self.support)
    }
}

/// `2^shift` copies of a distinct sequence. Five copies make two rows, so that weighted counts stay popcounts.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    sequence: u32,
    pub shift: u32,
}

/// Lists of events, end to end.
#[derive(Default)]
pub struct Lists {
    events: Vec<Event>,
    ends: Vec<u32>,
}

impl Lists {
    #[inline]
    pub fn get(&self, list: usize) -> &[Event] {
        &self.events[span(&self.ends, list)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Event]> {
        (0..self.ends.len()).map(|list| self.get(list))
    }

    pub fn bytes(&self) -> usize {
        4 * (self.events.len() + self.ends.len())
    }

    /// The *outline* of each list: the first and the last occurrence of each of its events.
    /// It contains the same patterns of up to two events. `tally` is all zeros before and after.
    pub fn outlines<'a>(lists: impl Iterator<Item = &'a [Event]>, tally: &mut [u64]) -> Self {
        let mut outlines = Self::default();
        for list in lists {
            for (at, &event) in (1..).zip(list) {
                tally[event as usize] = at << 1;
            }
            for (at, &event) in (1..).zip(list) {
                // The low bit says that the first occurrence has passed.
                let last = &mut tally[event as usize];
                if *last & 1 == 0 || *last >> 1 == at {
                    outlines.events.push(event);
                    *last = if *last >> 1 == at { 0 } else { *last | 1 };
                }
            }
            outlines.ends.push(outlines.events.len() as u32);
        }
        outlines
    }

    fn reverse_each(&mut self) {
        for list in 0..self.ends.len() {
            self.events[span(&self.ends, list)].reverse();
        }
    }
}

/// Distinct sequences over the frequent events, which are numbered in the order of their names.
pub struct Corpus<'a> {
    pub profiles: Vec<Profile>,
    /// Heaviest first.
    pub rows: Vec<Row>,
    sequences: Lists,
    /// Kept if the sequences loop so much that these are far shorter.
    outlines: Option<Lists>,
    _memory: Claim<'a>,
}

impl<'a> Corpus<'a> {
    /// Keeps the events that occur in at least `min_support` sequences.
    pub fn new(database: &Database, min_support: u32, budget: &'a Budget) -> Result<Self> {
        let mut memory = budget.claim();
        let supports = Selection::default().supports(database, budget)?;
        let search::Corpus { alphabet, events, ends, weights: copies, .. } =
            search::Corpus::new(database, &supports, min_support, &[], budget)?;
        let profile =
            |original| Profile { original, support: supports[original as usize], ..Profile::default() };
        let (profiles, sequences) = (alphabet.into_iter().map(profile).collect(), Lists { events, ends });
        memory.resize(sequences.bytes())?;
        let mut rows = Vec::new();
        for shift in (0..=copies.iter().max().map_or(0, |most| most.ilog2())).rev() {
            let having = (0..).zip(&copies).filter(|(_, copies)| *copies >> shift & 1 == 1);
            rows.extend(having.map(|(sequence, _)| Row { sequence, shift }));
        }
        memory.grow(size_of_val(&rows[..]))?;

        let mut corpus = Self { profiles, rows, sequences, outlines: None, _memory: budget.claim() };
        let (events, different) = corpus.index(&mut memory)?;
        if events > 4 * different {
            memory.grow(8 * different)?;
            let sequences = corpus.sequences.iter().take_while(|_| budget.check().is_ok());
            corpus.outlines = Some(Lists::outlines(sequences, &mut vec![0; corpus.profiles.len()]));
        }
        budget.check()?;
        Ok(Self { _memory: memory, ..corpus })
    }

    /// Fills in the profiles. Returns the events in all rows, and the same without repeats within a row.
    fn index(&mut self, memory: &mut Claim) -> Result<(usize, usize)> {
        let mut repeated_in = vec![u32::MAX; self.profiles.len()];
        let (mut events, mut different, mut claimed) = (0, 0, 0);
        for (number, row) in (0..).zip(&self.rows) {
            let sequence = self.sequences.get(row.sequence as usize);
            let step = (1 << 32) / sequence.len() as u64;
            for (at, &event) in (0..).zip(sequence) {
                let profile = &mut self.profiles[event as usize];
                if profile.rows.last() != Some(&number) {
                    profile.rows.push(number);
                    profile.earliness += (at * step) >> 16 << row.shift;
                    different += 1;
                } else if std::mem::replace(&mut repeated_in[event as usize], number) != number {
                    profile.repeating += 1 << row.shift;
                }
            }
            events += sequence.len();
            if number % 256 == 0 {
                memory.grow(4 * (different - std::mem::replace(&mut claimed, different)))?;
            }
        }
        Ok((events, different))
    }

    /// The events of a row.
    #[inline]
    pub fn sequence(&self, row: u32) -> &[Event] {
        self.sequences.get(self.rows[row as usize].sequence as usize)
    }

    /// A part of a row that holds at least the first and the last occurrence of each of its events.
    #[inline]
    pub fn outline(&self, row: u32) -> &[Event] {
        self.outlines.as_ref().unwrap_or(&self.sequences).get(self.rows[row as usize].sequence as usize)
    }

    /// Whether outlines are far shorter than the sequences.
    pub fn loops(&self) -> bool {
        self.outlines.is_some()
    }

    /// Turns time around, which makes each kind of rule its mirror.
    pub fn reverse(&mut self) {
        self.sequences.reverse_each();
        self.outlines.iter_mut().for_each(Lists::reverse_each);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_keeps_first_and_last_occurrences() {
        let mut tally = [0; 3];
        let outlines = Lists::outlines([&[0, 1, 0, 1, 2, 0, 1, 1][..], &[], &[2, 2]].into_iter(), &mut tally);
        assert!(outlines.iter().eq([&[0, 1, 2, 0, 1][..], &[], &[2, 2]]));
        assert_eq!(tally, [0; 3]);
    }
}
