//! New databases from old ones. Every event that stays keeps its time and source.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{Clock, Database, Event, Label, Labels, Parts, Sources, Times, span};
use crate::budget::Budget;
use crate::{Error, Result};

impl Database {
    /// The sequences at these indices, in the database's own order.
    pub fn select(&self, chosen: &FixedBitSet) -> Result<Self> {
        let mut kept = FixedBitSet::with_capacity(self.0.events.len());
        for sequence in chosen.ones() {
            kept.insert_range(self.span(sequence));
        }
        let parts = self.0.filter(&kept);
        Self::new(Parts {
            ids: chosen.ones().map(|sequence| self.0.ids.get(sequence as u32)).collect(),
            automatic_ids: false,
            ends: chosen.ones().map(|sequence| parts.ends[sequence]).collect(),
            ..parts
        })
    }

    /// Replaces each event `e` by `new[e]`, an event of `alphabet`, or drops it. Emptied sequences stay.
    pub fn map_events(&self, alphabet: Labels, new: &[Option<Event>], budget: &Budget) -> Result<Self> {
        let mut kept = FixedBitSet::with_capacity(self.0.events.len());
        kept.extend((0..).zip(&self.0.events).filter_map(|(at, &event)| new[event as usize].map(|_| at)));
        budget.check()?;
        let mut parts = self.0.filter(&kept);
        budget.check()?;
        for event in &mut parts.events {
            *event = new[*event as usize].unwrap_or_default();
        }
        Self::new(Parts { alphabet: Arc::new(alphabet), ..parts })
    }

    /// Keeps the first of each run of equal events, or of equal itemsets.
    pub fn collapse_repeats(&self, budget: &Budget) -> Result<Self> {
        let mut kept = FixedBitSet::with_capacity(self.0.events.len());
        let mut start = 0;
        for sequence in 0..self.len() {
            budget.check()?;
            let mut previous = None;
            for set in self.itemsets(sequence) {
                if previous.replace(set) != Some(set) {
                    kept.extend(start..start + set.len());
                }
                start += set.len();
            }
        }
        Self::new(self.0.filter(&kept))
    }

    /// Splits sequences at every pause longer than `gap`, a tick of their clock. Ids gain `#1`, `#2`, ...
    pub fn split_sessions(&self, gap: i64, budget: &Budget) -> Result<Self> {
        let Times { clock, ticks } = self.require_times()?;
        let is_pause = |at: usize| match clock {
            Clock::Float => Clock::float(ticks[at]) - Clock::float(ticks[at - 1]) > Clock::float(gap),
            Clock::Utc | Clock::Integer => ticks[at].saturating_sub(ticks[at - 1]) > gap,
        };
        let (mut ids, mut ends) = (Labels::default(), Vec::new());
        for (sequence, id) in self.0.ids.iter().enumerate() {
            budget.check()?;
            let events = self.span(sequence);
            let pauses = events.clone().skip(1).filter(|&at| is_pause(at));
            for (session, end) in (1..).zip(pauses.chain([events.end])) {
                ids.push(Label::from(format!("{}#{session}", id.text).as_str()));
                ends.push(end as u32);
            }
        }
        Self::new(Parts { ids, automatic_ids: false, ends, ..self.0.clone() })
    }

    /// Makes one itemset of the events of a sequence that share a time.
    pub fn group_ties(&self) -> Result<Self> {
        self.require_times()?;
        let mut joined = self.0.joined.clone().unwrap_or_default();
        joined.grow(self.0.events.len());
        joined.extend(self.ties());
        Self::new(Parts { joined: Some(joined), ..self.0.clone() })
    }

    /// Spells each itemset out as its items, in their sorted order.
    #[must_use]
    pub fn flatten(&self) -> Self {
        Self(Parts { joined: None, ..self.0.clone() })
    }

    /// The indices of the events, or itemsets, that have the time of the one before them in their sequence.
    pub fn ties(&self) -> impl Iterator<Item = usize> {
        self.0.times.iter().flat_map(move |Times { ticks, .. }| {
            let followers = (0..self.len()).flat_map(|sequence| self.span(sequence).skip(1));
            followers.filter(move |&at| ticks[at] == ticks[at - 1] && !self.0.is_joined(at))
        })
    }

    fn require_times(&self) -> Result<&Times> {
        let problem = "the data has no times; name its time column with time= (--time)";
        self.0.times.as_ref().ok_or_else(|| Error::Input(problem.into()))
    }
}

impl Parts {
    /// Whether the item at this index shares a set with the one before it.
    #[inline]
    pub fn is_joined(&self, index: usize) -> bool {
        self.joined.as_ref().is_some_and(|joined| joined[index])
    }

    /// The same sequences with only the events at the indices in `kept`.
    #[must_use]
    pub fn filter(&self, kept: &FixedBitSet) -> Self {
        fn pick<T: Copy>(column: &[T], kept: &FixedBitSet) -> Vec<T> {
            let mut picked = Vec::with_capacity(kept.count_ones(..));
            picked.extend(kept.ones().map(|at| column[at]));
            picked
        }

        let ends = (0..self.ends.len()).scan(0, |end, sequence| {
            *end += kept.count_ones(span(&self.ends, sequence)) as u32;
            Some(*end)
        });
        let joined = self.joined.as_ref().map(|old| {
            let mut new = FixedBitSet::with_capacity(kept.count_ones(..));
            for (index, (before, at)) in (1..).zip(kept.ones().zip(kept.ones().skip(1))) {
                new.set(index, old.contains_all_in_range(before + 1..at + 1));
            }
            new
        });
        Self {
            alphabet: self.alphabet.clone(),
            ids: self.ids.clone(),
            automatic_ids: self.automatic_ids,
            events: pick(&self.events, kept),
            ends: ends.collect(),
            joined,
            times: self.times.as_ref().map(|old| Times { clock: old.clock, ticks: pick(&old.ticks, kept) }),
            sources: (self.sources.as_ref())
                .map(|old| Sources { files: old.files.clone(), lines: pick(&old.lines, kept) }),
        }
    }
}
