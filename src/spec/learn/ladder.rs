//! The settings that learning may choose from, and the false alarms of each.
//!
//! False alarms are counted by leaving one out: a sequence counts if it violates the rules learned from all
//! the others. It does so exactly if it violates a rule that is dependable once its own violation is
//! discounted, so the count needs no second search, no random split, and no order of the input.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::corpus::Corpus;
use super::{Candidate, Request};
use crate::Share;

/// Limits on the two sides of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lengths {
    /// The most events in a premise.
    pub premise: u32,
    /// The most events in a consequent.
    pub consequent: u32,
}

impl Lengths {
    fn admit(self, rule: &Candidate) -> bool {
        rule.premise().len() <= self.premise as usize && rule.consequent().len() <= self.consequent as usize
    }
}

/// One setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rung {
    /// The fewest sequences that must obey a rule.
    pub min_support: u32,
    /// How long a rule may be.
    pub lengths: Lengths,
    /// The sequences that violate the rules learned, at this setting, from all the others.
    pub false_alarms: u32,
}

impl Rung {
    pub(super) fn admits(&self, rule: &Candidate) -> bool {
        rule.support >= self.min_support && self.lengths.admit(rule)
    }
}

/// Every combination of what the user left open.
pub struct Ladder {
    /// Ascending.
    supports: Vec<u32>,
    /// The first admits all that the others do.
    lengths: Vec<Lengths>,
    min_reliability: Share,
    sequences: u32,
}

impl Ladder {
    pub fn new(request: &Request, sequences: u32) -> Self {
        let first = sequences.div_ceil(100).max(10).min(sequences).max(1);
        let double = |&support: &u32| (support < sequences).then(|| support.saturating_mul(2).min(sequences));
        let supports = match request.min_support {
            Some(given) => vec![given],
            None => std::iter::successors(Some(first), double).collect(),
        };
        let mut lengths = Vec::from([(2, 2), (1, 2), (1, 1)].map(|(premise, consequent)| Lengths {
            premise: request.max_premise.unwrap_or(premise),
            consequent: request.max_consequent.unwrap_or(consequent),
        }));
        lengths.dedup();
        Self { supports, lengths, min_reliability: request.min_reliability, sequences }
    }

    pub fn longest(&self) -> Lengths {
        self.lengths[0]
    }

    /// The support of the lowest rung.
    pub fn min_support(&self) -> u32 {
        self.supports[0]
    }

    /// The lowest support that matters. With a sequence left out, "all of them" is one fewer.
    pub fn least_support(&self) -> u32 {
        let is_all = self.min_support() == self.sequences && self.sequences > 1;
        self.min_support() - u32::from(is_all)
    }

    /// The obeying sequences that make a rule dependable on the lowest rung.
    pub fn needed(&self, triggering: u32) -> u32 {
        self.min_support().max(self.min_reliability.of(triggering))
    }

    /// The most violating sequences with which a rule is dependable once one of them is left out.
    pub fn tolerated(&self, triggering: u32) -> u32 {
        triggering - self.least_support().max(self.min_reliability.of(triggering - 1))
    }

    /// The support of the highest rung on which a rule with this support can count.
    pub fn highest_support(&self, support: u32) -> u32 {
        let reached = self.supports.partition_point(|&rung| rung <= self.reach(support));
        self.supports[reached.saturating_sub(1)]
    }

    /// A rule that all other sequences obey is learned from them even at the highest support.
    fn reach(&self, support: u32) -> u32 {
        support + u32::from(support + 1 == self.sequences)
    }

    /// The rungs, from the one that says most to the one that says least.
    pub fn rungs(&self, alarms: &Alarms, corpus: &Corpus) -> Vec<Rung> {
        let mut rungs: Vec<_> = (self.supports.iter())
            .flat_map(|&min_support| self.lengths.iter().map(move |&lengths| (min_support, lengths)))
            .map(|(min_support, lengths)| Rung { min_support, lengths, false_alarms: 0 })
            .collect();
        for (row, reaches) in corpus.rows.iter().zip(alarms.0.chunks(self.lengths.len())) {
            if reaches[0].load(Relaxed) > 0 {
                for (rung, reach) in rungs.iter_mut().zip(reaches.iter().cycle()) {
                    rung.false_alarms += u32::from(reach.load(Relaxed) >= rung.min_support) << row.shift;
                }
            }
        }
        rungs
    }
}

/// For each row and each of the ladder's lengths, the highest support at which the row is a false alarm.
pub struct Alarms(Vec<AtomicU32>);

impl Alarms {
    pub fn new(ladder: &Ladder, corpus: &Corpus) -> Self {
        Self((0..corpus.rows.len() * ladder.lengths.len()).map(|_| AtomicU32::new(0)).collect())
    }

    /// Records that a row violates a rule that the other sequences make reliable enough.
    pub fn raise(&self, ladder: &Ladder, row: u32, rule: &Candidate) {
        let reach = ladder.reach(rule.support);
        for (lengths, highest) in ladder.lengths.iter().zip(&self.0[row as usize * ladder.lengths.len()..]) {
            if lengths.admit(rule) && highest.load(Relaxed) < reach {
                highest.fetch_max(reach, Relaxed);
            }
        }
    }
}
