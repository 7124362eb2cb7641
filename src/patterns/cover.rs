//! The last step to closed and maximal patterns: dropping the candidates that a longer one contains.
//!
//! A pattern that is not closed is contained in a candidate with the same sequences, so only candidates that
//! agree in support and fingerprint are compared. For maximal patterns any two are.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::growth::{Grown, Growth, PEAK_BYTES};
use super::probe::Probe;
use super::{Keep, PatternTable, Row, Tree, contains, sets};
use crate::Result;
use crate::budget::Budget;
use crate::database::span;
use crate::search::Step;
use crate::simd::LANES;

/// Up to this many candidates are compared in pairs.
const HANDFUL: usize = 48;

/// The patterns to keep, in result order.
pub fn select(grown: Grown, keep: Keep, budget: &Budget) -> Result<PatternTable> {
    let Grown { tree, supports, fingerprints } = grown;
    let mut claim = budget.claim();
    claim.resize(PEAK_BYTES * tree.size())?;
    let hidden = if keep == Keep::Maximal { covered(&tree, &supports, budget)? } else { Vec::new() };
    let is_wanted = |node: usize| supports[node] > 0 && hidden.get(node) != Some(&true);
    let mut table = PatternTable::ranked(Arc::new(tree), &supports, is_wanted);
    if keep == Keep::Closed {
        let PatternTable { tree, rows } = &mut table;
        let ties = rows.par_chunk_by_mut(|a, b| a.support == b.support);
        ties.try_for_each(|ties| close(tree, ties, &fingerprints, budget))?;
        rows.retain(|row| row.node != 0);
    }
    Ok(table)
}

/// Among rows of one support, longest first, sets the node of those that are not closed to 0.
fn close(tree: &Tree, ties: &mut [Row], fingerprints: &[u32], budget: &Budget) -> Result<()> {
    let key = |(place, row): (u64, &Row)| u64::from(fingerprints[row.node as usize]) << 32 | place;
    let mut keys: Vec<u64> = (0..).zip(&*ties).map(key).collect();
    budget.sort(&mut keys, u64::cmp)?;
    let (mut spelled, mut places) = (Spelled::default(), Vec::new());
    for group in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|group| group.len() > 1) {
        budget.check()?;
        places.clear();
        places.extend(group.iter().map(|&key| key as u32 as usize));
        if tree.length(ties[places[0]].node) == tree.length(ties[places[places.len() - 1]].node) {
            continue;
        }
        spelled.fill(tree, places.iter().map(|&place| ties[place].node));
        let patterns: Vec<_> = spelled.iter().collect();
        for (&place, is_covered) in places.iter().zip(covered_among(&patterns, tree, budget)?) {
            if is_covered {
                ties[place].node = 0;
            }
        }
    }
    Ok(())
}

/// For distinct patterns that come longest first: which are contained in another.
fn covered_among(patterns: &[&[Step]], origin: &Tree, budget: &Budget) -> Result<Vec<bool>> {
    if patterns.len() <= HANDFUL {
        let is_covered = |short: &&[Step]| {
            patterns
                .iter()
                .take_while(|long| long.len() > short.len())
                .any(|long| contains(sets(long), short))
        };
        return Ok(patterns.iter().map(is_covered).collect());
    }
    let mut sorted = patterns.to_vec();
    budget.sort(&mut sorted, Ord::cmp)?;
    let growth = Growth::of(sorted.into_iter().map(|steps| (steps, 1)));
    let Grown { tree, supports, .. } = growth.into_tree(Arc::clone(origin.alphabet()))?;
    let covered = covered(&tree, &supports, budget)?;
    Ok(patterns.iter().map(|steps| tree.find(steps).is_some_and(|node| covered[node as usize])).collect())
}

/// For each node, whether a longer one that has a support contains it. The longest probe the tree first, so
/// that those they cover need not.
fn covered(tree: &Tree, supports: &[u32], budget: &Budget) -> Result<Vec<bool>> {
    let covered: Vec<_> = (0..tree.size()).map(|_| AtomicBool::new(false)).collect();
    for level in tree.levels().rev() {
        let shorter = &covered[..level.start as usize];
        // The children of this node and of later ones are too long.
        let barren = tree.parents()[level.start as usize] as usize;
        let is_open = |&node: &u32| supports[node as usize] > 0 && !covered[node as usize].load(Relaxed);
        let nodes: Vec<u32> = level.filter(is_open).collect();
        let buffers = || (Probe::new(tree.alphabet().len(), budget), Spelled::default());
        nodes.par_chunks(LANES).try_for_each_init(buffers, |(probe, spelled), nodes| {
            spelled.fill(tree, nodes.iter().copied());
            probe.load(spelled.iter())?;
            let mark = |node: usize, lanes: u16| {
                if let Some(flag) = shorter.get(node).filter(|flag| (lanes != 0) & !flag.load(Relaxed)) {
                    flag.store(true, Relaxed);
                }
                node < barren
            };
            probe.walk(tree, mark).map(drop)
        })?;
    }
    Ok(covered.into_iter().map(AtomicBool::into_inner).collect())
}

/// The steps of some nodes, end to end.
#[derive(Default)]
struct Spelled {
    steps: Vec<Step>,
    ends: Vec<u32>,
}

impl Spelled {
    fn fill(&mut self, tree: &Tree, nodes: impl Iterator<Item = u32>) {
        self.steps.clear();
        self.ends.clear();
        for node in nodes {
            tree.spell(node, &mut self.steps);
            self.ends.push(self.steps.len() as u32);
        }
    }

    fn iter(&self) -> impl Iterator<Item = &[Step]> + Clone {
        (0..self.ends.len()).map(|index| &self.steps[span(&self.ends, index)])
    }
}
