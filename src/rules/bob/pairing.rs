//! Algorithm 2: forming rules from the candidates.

use rayon::prelude::*;

use super::prefix_tree::{Grown, PrefixTree};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::rules::{Candidates, Measures, Plan};
use crate::search::{End, Step, Symbol, Text};
use crate::simd::{Simd, at_least, vectorized};

/// Pairs every premise with the tree of consequents, premises in parallel.
pub fn pair<S: Simd, T: Symbol>(
    plan: &Plan,
    text: &Text<S, T>,
    premises: &PrefixTree,
    consequents: &PrefixTree,
    budget: &Budget,
) -> Result<Vec<Candidates>> {
    budget.begin(premises.nodes.len() as u64);
    let start = || Pairing {
        plan,
        text,
        consequents,
        budget,
        claim: budget.claim(),
        premise_ends: vec![u32::MAX; plan.corpus.len()],
        supporters: Vec::new(),
        found: Candidates::default(),
    };
    let workers = (1..premises.nodes.len()).into_par_iter().try_fold(start, |mut pairing, node| {
        let mut premise: Vec<Step> = premises.upward(node).collect();
        premise.reverse();
        if plan.premise.is_complete(&premise) {
            vectorized!(text.simd(), pairing.pair(premise, &premises.nodes[node].grown))?;
        }
        budget.advance(1);
        Ok(pairing)
    });
    Ok(workers.collect::<Result<Vec<_>>>()?.into_iter().map(|pairing| pairing.found).collect())
}

struct Pairing<'a, S, T> {
    plan: &'a Plan,
    text: &'a Text<S, T>,
    consequents: &'a PrefixTree,
    budget: &'a Budget,
    claim: Claim<'a>,
    /// For each sequence, where the premise first ends in it, if it does.
    premise_ends: Vec<u32>,
    /// The consequent's borders that lie after the premise's.
    supporters: Vec<End>,
    found: Candidates,
}

impl<S: Simd, T: Symbol> Pairing<'_, S, T> {
    /// Lines 4 to 7: scans the consequents depth first.
    #[inline(always)]
    fn pair(&mut self, mut whole: Vec<Step>, premise: &Grown) -> Result<()> {
        let (limits, split) = (&self.plan.limits, whole.len());
        let needed = limits.min_confidence.of(premise.instances);
        for border in &premise.borders {
            self.premise_ends[border.sequence as usize] = border.position;
        }
        let (mut pending, mut pairs, before) = (vec![0], 0, self.found.len());
        while let Some(parent) = pending.pop() {
            // An event can be in the consequent only if it is frequent after the premise.
            let children = &self.consequents.nodes[parent].children;
            for &node in premise.frequent.iter().filter_map(|event| children.get(event)) {
                pairs += 1;
                // Theorem 1: no backward extension has more support or more confidence, so skip the subtree.
                let (support, count) = self.support(&self.consequents.nodes[node].grown);
                if support < limits.min_support {
                    continue;
                }
                let satisfied = self.satisfied(premise.event, count);
                if satisfied < needed {
                    continue;
                }
                pending.push(node);
                whole.truncate(split);
                whole.extend(self.consequents.upward(node));
                // Instance support can grow with the pattern, so it filters and never prunes.
                let (instance_support, fingerprint) = self.rescan(&whole[split..], count);
                if instance_support >= limits.min_instance_support
                    && self.plan.consequent.is_complete(&whole[split..])
                {
                    let measures =
                        Measures { support, instance_support, satisfied, triggered: premise.instances };
                    self.found.push(&whole, split as u32, measures, fingerprint);
                }
            }
            self.claim.resize(self.found.peak_bytes())?;
        }
        for border in &premise.borders {
            self.premise_ends[border.sequence as usize] = u32::MAX;
        }
        self.budget.count_examined(pairs);
        self.budget.count_found((self.found.len() - before) as u64);
        Ok(())
    }

    /// Compares `SeqDB_pre` with `SeqDB_post^pre`. Returns the support and the number of `supporters`.
    #[inline(always)]
    fn support(&mut self, consequent: &Grown) -> (u32, usize) {
        let (supporters, mut count) = (at_least(&mut self.supporters, consequent.borders.len()), 0);
        for &border in &consequent.borders {
            supporters[count] = border;
            count += usize::from(self.premise_ends[border.sequence as usize] < border.position);
        }
        (
            supporters[..count].iter().map(|border| self.plan.corpus.weights[border.sequence as usize]).sum(),
            count,
        )
    }

    /// Proposition 1: the instances of the premise in the consequent's pre-projection.
    #[inline(always)]
    fn satisfied(&self, trigger: Step, count: usize) -> u32 {
        let mut satisfied = 0;
        for &End { sequence, position } in &self.supporters[..count] {
            let (start, first) = (self.text.start(sequence), self.premise_ends[sequence as usize]);
            let triggers = self.text.track(trigger).scan(start + first, start + position).0;
            satisfied += triggers * self.plan.corpus.weights[sequence as usize];
        }
        satisfied
    }

    /// The whole is in neither tree, so its instances are counted in the sequences, along with their hash.
    #[inline(always)]
    fn rescan(&self, consequent: &[Step], count: usize) -> (u32, u32) {
        let (mut instances, mut fingerprint) = (0, 0u32);
        for &End { sequence, .. } in &self.supporters[..count] {
            let mut at = self.text.start(sequence) + self.premise_ends[sequence as usize];
            for &event in consequent {
                at = self.text.track(event).next(at + 1);
            }
            let occurrences =
                self.text.track(consequent[consequent.len() - 1]).scan(at, self.text.end(sequence)).0;
            instances += occurrences * self.plan.corpus.weights[sequence as usize];
            fingerprint = fingerprint.wrapping_add(self.plan.corpus.tags[sequence as usize]);
        }
        (instances, fingerprint)
    }
}
