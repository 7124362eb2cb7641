//! From many dependable rules to a few that imply them all.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Candidate;
use super::implication::Prover;
use crate::Result;
use crate::budget::Budget;

/// A first pass that keeps this many times the limit is not worth a second.
const HOPELESS: usize = 10;

/// Puts rules in the order in which the early ones imply most of the later: short before long, then from
/// the end of the protocol to its start, and near consequences before far ones.
pub fn arrange(rules: &mut [Candidate], events: usize) {
    let mut followers = vec![0u32; events];
    for rule in rules.iter().filter(|rule| rule.len() == 2) {
        followers[rule.pivot() as usize] += 1;
    }
    let place = |rule: &Candidate| (rule.len(), rule.premise().len(), followers[rule.pivot() as usize]);
    let nearness = |rule: &Candidate| Reverse(followers[rule.consequent()[0] as usize]);
    rules.par_sort_unstable_by(|a, b| {
        (place(a), a.premise(), nearness(a), a.consequent()).cmp(&(
            place(b),
            b.premise(),
            nearness(b),
            b.consequent(),
        ))
    });
}

/// Some of the arranged `rules` that imply all of them, and none of which the others imply.
/// Gives up if they are going to be more than `limit`.
pub fn reduce<'a>(
    rules: impl Iterator<Item = &'a Candidate>,
    events: usize,
    limit: usize,
    budget: &Budget,
) -> Result<Option<Vec<&'a Candidate>>> {
    // Growing a small set keeps the proofs small.
    let (mut prover, mut cover) = (Prover::new(events), Vec::new());
    for rule in rules {
        budget.check()?;
        if !prover.implies(rule) {
            prover.add(rule);
            cover.push(rule);
            if cover.len() / HOPELESS > limit {
                return Ok(None);
            }
        }
    }
    // Later rules may imply earlier ones.
    cover.sort_by_key(|rule| (Reverse(rule.len()), rule.reliability(), rule.premise(), rule.consequent()));
    let mut kept = Vec::new();
    for rule in cover {
        budget.check()?;
        prover.remove(rule);
        if !prover.implies(rule) {
            prover.add(rule);
            kept.push(rule);
            if kept.len() > limit {
                return Ok(None);
            }
        }
    }
    Ok(Some(kept))
}
