//! Sequences of events, encoded once for every search and check.

mod labels;
mod provenance;
mod reshape;
mod rows;

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

pub use labels::{Label, Labels};
pub use provenance::{Clock, Sources, Times};
pub use rows::Rows;

use crate::{Error, Result};

/// An event's number in an alphabet.
pub type Event = u32;

/// The most events, and the most sequences, in a database. Every count and position then fits in 32 bits.
pub const MAX_EVENTS: usize = 4_000_000_000;

/// The columns of a database, as a reader leaves them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parts {
    /// The names that `events` refers to.
    pub alphabet: Arc<Labels>,
    /// One id for each sequence.
    pub ids: Labels,
    /// Whether the ids are only numbers that the user did not choose.
    pub automatic_ids: bool,
    /// All sequences, end to end.
    pub events: Vec<Event>,
    /// Where each sequence ends in `events`.
    pub ends: Vec<u32>,
    /// In a database of itemsets: the items that share a set with the item before them.
    pub joined: Option<FixedBitSet>,
    /// When each event happened.
    pub times: Option<Times>,
    /// Where each event was read.
    pub sources: Option<Sources>,
}

/// Immutable sequences of events or of itemsets.
///
/// The alphabet is sorted and holds only events that occur, so events compare as their names do and
/// no result depends on the order of the input. The items of a set are sorted too, and distinct.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Database(Parts);

impl Database {
    /// Checks the limits and establishes the order described above.
    pub fn new(mut parts: Parts) -> Result<Self> {
        check_size(parts.events.len().max(parts.ends.len()))?;
        parts.sort_alphabet();
        parts.sort_itemsets();
        Ok(Self(parts))
    }

    /// Sequences of named events, numbered from 0.
    pub fn from_names<S: IntoIterator<Item: AsRef<str>>>(
        sequences: impl IntoIterator<Item = S>,
    ) -> Result<Self> {
        let (mut alphabet, mut parts) = (Labels::default(), Parts::default());
        for sequence in sequences {
            for name in sequence {
                parts.events.push(alphabet.intern(name.as_ref())?);
            }
            parts.ends.push(parts.events.len() as u32);
        }
        let ids = Labels::numbered(parts.ends.len());
        Self::new(Parts { alphabet: alphabet.into(), ids, automatic_ids: true, ..parts })
    }

    /// The columns.
    pub fn parts(&self) -> &Parts {
        &self.0
    }

    /// The names of the events.
    pub fn alphabet(&self) -> &Arc<Labels> {
        &self.0.alphabet
    }

    /// The number of sequences, empty ones included.
    pub fn len(&self) -> usize {
        self.0.ends.len()
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.0.ends.is_empty()
    }

    /// Where a sequence lies in the columns that have one entry an event.
    #[inline]
    pub fn span(&self, sequence: usize) -> Range<usize> {
        span(&self.0.ends, sequence)
    }

    /// The events of a sequence.
    #[inline]
    pub fn sequence(&self, sequence: usize) -> &[Event] {
        &self.0.events[self.span(sequence)]
    }

    /// Every sequence, in order.
    pub fn sequences(&self) -> impl ExactSizeIterator<Item = &[Event]> {
        (0..self.len()).map(|sequence| self.sequence(sequence))
    }

    /// The sequences as a list of itemsets each; in a plain database every set has one item.
    pub fn itemsets(&self, sequence: usize) -> impl Iterator<Item = &[Event]> {
        let mut index = self.span(sequence).start;
        self.sequence(sequence).chunk_by(move |_, _| {
            index += 1;
            self.0.is_joined(index)
        })
    }

    /// Rules are defined on plain sequences only.
    pub fn require_plain(&self) -> Result<()> {
        match self.0.joined {
            None => Ok(()),
            Some(_) => Err(Error::Input(
                "rules are defined on sequences of single events, and this database holds itemsets; \
                 use db.flatten(), or --flatten on the command line"
                    .into(),
            )),
        }
    }
}

/// The range of one of several lists that are stored end to end.
#[inline]
pub fn span(ends: &[u32], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

/// Refuses a count of events or sequences past [`MAX_EVENTS`].
pub fn check_size(count: usize) -> Result<()> {
    if count > MAX_EVENTS {
        return Err(Error::Input(format!(
            "a database holds at most {MAX_EVENTS} events and as many sequences; split the data"
        )));
    }
    Ok(())
}

impl Parts {
    fn sort_alphabet(&mut self) {
        let mut occurs = vec![false; self.alphabet.len()];
        for &event in &self.events {
            occurs[event as usize] = true;
        }
        let mut order: Vec<Event> =
            (0..occurs.len() as u32).filter(|&event| occurs[event as usize]).collect();
        order.sort_unstable_by_key(|&event| self.alphabet.get(event));
        if order.len() == occurs.len() && order.is_sorted() {
            return;
        }
        let mut rank = vec![0; occurs.len()];
        for (new, &old) in (0..).zip(&order) {
            rank[old as usize] = new;
        }
        for event in &mut self.events {
            *event = rank[*event as usize];
        }
        self.alphabet = Arc::new(order.iter().map(|&event| self.alphabet.get(event)).collect());
    }

    fn sort_itemsets(&mut self) {
        let Some(joined) = &self.joined else { return };
        let mut start = 0;
        for end in joined.zeroes().chain([self.events.len()]) {
            match &mut self.sources {
                None => self.events[start..end].sort_unstable(),
                Some(Sources { lines, .. }) => {
                    let mut items: Vec<_> = (start..end).map(|at| (self.events[at], lines[at])).collect();
                    items.sort_unstable();
                    for (at, item) in (start..).zip(items) {
                        (self.events[at], lines[at]) = item;
                    }
                }
            }
            start = end;
        }
        let mut repeats = joined.ones().filter(|&at| self.events[at] == self.events[at - 1]).peekable();
        if repeats.peek().is_some() {
            let mut kept = FixedBitSet::with_capacity(self.events.len());
            kept.extend(repeats);
            kept.toggle_range(..);
            *self = self.filter(&kept);
        }
    }
}
