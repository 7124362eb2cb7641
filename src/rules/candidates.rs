//! Significant rules that may yet prove redundant, and their way into result order.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Measures, redundancy};
use crate::Result;
use crate::budget::Budget;
use crate::database::Event;
use crate::search::Step;

/// One rule of [`Candidates`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate {
    /// Where its whole starts in the events.
    pub start: usize,
    /// The length of its whole.
    pub len: u32,
    /// The length of its premise.
    pub split: u32,
    /// Its measures.
    pub measures: Measures,
    /// A hash of the sequences that contain its whole.
    pub fingerprint: u32,
}

/// Rules, of which those of one length are in the order of their events, and then of their premise's length.
///
/// A depth-first walk finds them that way, so no sort has to read an event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Candidates {
    /// The wholes. They may overlap.
    pub events: Vec<Step>,
    /// The rules.
    pub list: Vec<Candidate>,
}

/// Sorts as the result does: by support, confidence and length, all descending, and then by place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    standing: Reverse<u128>,
    index: usize,
}

impl Candidates {
    /// The number of rules.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The most memory that these take from now until they are a result.
    pub fn peak_bytes(&self) -> usize {
        self.len() * (2 * size_of::<Candidate>() + size_of::<Key>()) + 2 * size_of_val(&*self.events)
    }

    /// A rule's premise and consequent, end to end.
    #[inline]
    pub fn whole(&self, rule: &Candidate) -> &[Step] {
        &self.events[rule.start..][..rule.len as usize]
    }

    /// Adds a rule. One that is a prefix of the last shares its events.
    #[inline]
    pub fn push(&mut self, whole: &[Step], split: u32, measures: Measures, fingerprint: u32) {
        let shared =
            self.list.last().filter(|last| self.whole(last).starts_with(whole)).map(|last| last.start);
        let start = shared.unwrap_or_else(|| {
            self.events.extend_from_slice(whole);
            self.events.len() - whole.len()
        });
        self.list.push(Candidate { start, len: whole.len() as u32, split, measures, fingerprint });
    }

    /// Puts the results of tasks end to end.
    pub fn join(mut pieces: Vec<Self>, budget: &Budget) -> Result<Self> {
        if pieces.len() == 1 {
            return Ok(pieces.remove(0));
        }
        let mut claim = budget.claim();
        claim.resize(pieces.iter().map(Self::peak_bytes).sum())?;
        let mut all = Self {
            events: Vec::with_capacity(pieces.iter().map(|piece| piece.events.len()).sum()),
            list: Vec::with_capacity(pieces.iter().map(Self::len).sum()),
        };
        for piece in pieces {
            budget.check()?;
            let offset = all.events.len();
            all.list.par_extend(
                piece.list.par_iter().map(|rule| Candidate { start: rule.start + offset, ..*rule }),
            );
            all.events.par_extend(piece.events);
        }
        Ok(all)
    }

    /// Sorts into result order, drops the redundant rules if asked, and keeps the first `top`.
    pub fn select(&mut self, drop_redundant: bool, top: Option<usize>, budget: &Budget) -> Result<()> {
        let mut claim = budget.claim();
        claim.resize(self.peak_bytes())?;
        let key = |(index, rule): (usize, &Candidate)| {
            let (support, confidence) =
                (u128::from(rule.measures.support), rule.measures.confidence().rank());
            Key {
                standing: Reverse(support << 96 | u128::from(confidence) << 32 | u128::from(rule.len)),
                index,
            }
        };
        let mut keys: Vec<Key> = self.list.par_iter().enumerate().map(key).collect();
        budget.sort(&mut keys, Key::cmp)?;
        self.list = keys.par_iter().map(|key| self.list[key.index]).collect();
        drop(keys);
        if drop_redundant {
            redundancy::filter(self, budget)?;
        }
        self.list.truncate(top.unwrap_or(usize::MAX));
        Ok(())
    }

    /// Turns a corpus's steps back into its database's events.
    pub fn translate(&mut self, alphabet: &[Event]) {
        self.events.par_iter_mut().for_each(|event| *event = alphabet[*event as usize]);
    }
}
