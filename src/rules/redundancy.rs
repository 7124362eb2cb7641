//! The final filter, which every algorithm shares.
//!
//! A rule and one that makes it redundant have equal measures and the same supporting sequences, so only rules
//! that agree in those are compared. Containment is tested exactly: a collision of fingerprints costs only time.

use rayon::prelude::*;

use super::Candidate;
use crate::Result;
use crate::budget::Budget;
use crate::database::check_size;
use crate::search::Step;

/// Removes the redundant rules from candidates that are in result order, and whose wholes are in `events`.
pub fn filter(list: &mut Vec<Candidate>, events: &[Step], budget: &Budget) -> Result<()> {
    let tied = |a: &Candidate, b: &Candidate| {
        a.measures.support == b.measures.support && a.measures.confidence() == b.measures.confidence()
    };
    let mut keys = Vec::new();
    for ties in list.chunk_by_mut(tied).filter(|ties| ties.len() > 1) {
        // Tied rules of which one contains the other have one fingerprint, so their sums tell instances apart exactly.
        let sum = |rule: &Candidate| rule.fingerprint.wrapping_add(rule.measures.instance_support);
        check_size(ties.len())?;
        keys.clear();
        keys.extend((0..).zip(&*ties).map(|(index, rule)| u64::from(sum(rule)) << 32 | index));
        budget.sort(&mut keys, u64::cmp)?;
        for group in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|group| group.len() > 1) {
            let whole = |&key: &u64| {
                &events[ties[key as u32 as usize].start..][..ties[key as u32 as usize].len as usize]
            };
            let wholes: Vec<_> = group.iter().map(whole).collect();
            for (&key, redundant) in group.iter().zip(covered(&wholes, budget)?) {
                if redundant {
                    ties[key as u32 as usize].len = 0;
                }
            }
        }
    }
    list.retain(|rule| rule.len != 0);
    Ok(())
}

/// For wholes that come longest first, with equal ones together: which are contained in an earlier one.
fn covered(wholes: &[&[Step]], budget: &Budget) -> Result<Vec<bool>> {
    let mut covered = Vec::with_capacity(wholes.len());
    let mut kept: Vec<(Census, &[Step])> = Vec::new();
    for level in wholes.chunk_by(|a, b| a.len() == b.len()) {
        let is_covered = |index: usize| {
            let (whole, census) = (level[index], Census::of(level[index]));
            let repeated = index > 0 && level[index - 1] == whole;
            // The rules kept last are the nearest in length, and the likeliest to cover this one.
            let mut longer = kept.iter().rev();
            repeated
                || budget.check().is_err()
                || longer.any(|(big, other)| big.holds(&census) && is_subsequence(whole, other))
        };
        let start = covered.len();
        if level.len() * kept.len() < 1 << 16 {
            covered.extend((0..level.len()).map(is_covered));
        } else {
            covered.par_extend((0..level.len()).into_par_iter().map(is_covered));
        }
        let survivors = level.iter().zip(&covered[start..]).filter(|(_, covered)| !**covered);
        kept.extend(survivors.map(|(&whole, _)| (Census::of(whole), whole)));
    }
    budget.check().map(|()| covered)
}

/// How often events occur in a pattern, folded into one vector. It settles most comparisons.
struct Census([u8; 32]);

impl Census {
    fn of(pattern: &[Step]) -> Self {
        let mut counts = [0u8; 32];
        for &event in pattern {
            counts[event as usize % 32] = counts[event as usize % 32].saturating_add(1);
        }
        Self(counts)
    }

    #[inline]
    fn holds(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |excess, (&count, other)| excess | other.saturating_sub(count))
            == 0
    }
}

/// Whether `long` contains `short`, with any gaps.
pub fn is_subsequence(short: &[Step], long: &[Step]) -> bool {
    if short.len() > long.len() {
        return false;
    }
    let mut skipped = 0;
    for (index, &event) in short.iter().enumerate() {
        while long[index + skipped] != event {
            skipped += 1;
            if short.len() + skipped > long.len() {
                return false;
            }
        }
    }
    true
}
