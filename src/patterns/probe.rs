//! Finding the patterns of a tree that some sequences contain, sixteen sequences at a time.
//!
//! Each sequence is a lane, and a set of its itemsets is a few words of bits. The itemsets at which a pattern
//! can end follow from those of its parent with one AND, as in Ayres and others' SPAM. Only subtrees that some
//! lane enters are visited, so the work follows the sequences and not the size of the tree.

use std::ops::Range;

use fearless_simd::{dispatch, u32x16};

use super::{JOINED, Tree, item, sets};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::search::Step;
use crate::simd::{self, Block, LANES, Simd, SimdBase, SimdMask, at_least};

/// The itemsets that one word covers.
const PLANE: usize = u32::BITS as usize;

/// The words handled between two looks at the budget.
const EFFORT: u64 = 1 << 20;

/// The words of the nodes whose children are tried together.
const BATCH: usize = 64;

/// One thread's buffers.
pub struct Probe<'a> {
    budget: &'a Budget,
    claim: Claim<'a>,
    level: fearless_simd::Level,
    /// The words of a set.
    planes: usize,
    /// For each item, where its set starts in `columns`. The first set is empty, for the items not loaded.
    starts: Vec<usize>,
    loaded: Vec<u32>,
    columns: Vec<Block>,
    /// The nodes whose children are still to be tried, and the itemsets at which each can end.
    pending: Vec<u32>,
    ends: Vec<Block>,
    /// For each node of the batch: the itemsets after its first end, and then its ends.
    allowed: Vec<Block>,
    /// The children of the batch, each with its parent's place in the high half.
    trials: Vec<u64>,
}

impl<'a> Probe<'a> {
    /// For sequences of items below `alphabet`.
    pub fn new(alphabet: usize, budget: &'a Budget) -> Self {
        let (loaded, columns, pending, ends, allowed, trials) = Default::default();
        let (claim, level, starts) = (budget.claim(), simd::level(), vec![0; alphabet]);
        Self { budget, claim, level, planes: 0, starts, loaded, columns, pending, ends, allowed, trials }
    }

    /// At most the words that loading these sequences, of so many different items, fills.
    pub fn cost<'s>(sequences: impl Iterator<Item = &'s [Step]> + Clone, items: usize) -> u64 {
        let longest = sequences.clone().map(<[_]>::len).max().unwrap_or(0);
        (sequences.map(<[_]>::len).sum::<usize>().min(items) * longest.div_ceil(PLANE)) as u64
    }

    /// Takes up to [`LANES`] sequences, best of about one length.
    pub fn load<'s>(&mut self, sequences: impl Iterator<Item = &'s [Step]> + Clone) -> Result<()> {
        self.loaded.drain(..).for_each(|item| self.starts[item as usize] = 0);
        self.planes = sequences.clone().map(|steps| sets(steps).count()).fold(1, usize::max).div_ceil(PLANE);
        for &step in sequences.clone().flatten() {
            if self.starts[item(step) as usize] == 0 {
                self.loaded.push(item(step));
                self.starts[item(step) as usize] = self.loaded.len() * self.planes;
            }
        }
        let blocks = (self.loaded.len() + 1) * self.planes;
        self.claim.resize(size_of::<Block>() * (blocks.max(self.columns.len()) + self.ends.len()))?;
        self.columns.clear();
        self.columns.resize(blocks, Block::default());
        for (lane, steps) in (0..LANES).zip(sequences) {
            let mut position = usize::MAX;
            for &step in steps {
                position = position.wrapping_add(usize::from(step & JOINED == 0));
                self.columns[self.starts[item(step) as usize] + position / PLANE].0[lane] |=
                    1 << (position % PLANE);
            }
        }
        Ok(())
    }

    /// Calls `meet` with every node that a loaded sequence contains, and with some others, and a bit for each
    /// sequence that does. It answers whether the node's descendants matter. Returns the words handled.
    pub fn walk(&mut self, tree: &Tree, mut meet: impl FnMut(usize, u16) -> bool) -> Result<u64> {
        dispatch!(self.level, simd => match self.planes {
            1 => self.descend(simd, 1, tree, &mut meet),
            2 => self.descend(simd, 2, tree, &mut meet),
            3 => self.descend(simd, 3, tree, &mut meet),
            planes => self.descend(simd, planes, tree, &mut meet),
        })
    }

    /// Takes a batch of nodes from the stack at a time, so that one long loop tries all their children. Each child
    /// is written to the stack, and only then is it decided whether it stays. So hardly any branch is in doubt.
    #[allow(clippy::inline_always, clippy::needless_bitwise_bool)]
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        planes: usize,
        tree: &Tree,
        meet: &mut impl FnMut(usize, u16) -> bool,
    ) -> Result<u64> {
        let (firsts, steps, zero) = (tree.firsts(), tree.steps(), u32x16::splat(simd, 0));
        let (starts, columns, batch) = (&self.starts[..], &self.columns[..], BATCH.div_ceil(planes));
        let allowed = at_least(&mut self.allowed, 2 * planes * batch);
        allowed[..2 * planes].fill(Block::FULL);
        let mut len = list(&mut self.trials, 0, firsts[0]..firsts[1], 0);
        let (mut top, mut work, mut checked) = (0, 0, 0);
        loop {
            let pending = at_least(&mut self.pending, top + len);
            let ends = at_least(&mut self.ends, (top + len) * planes);
            work += (len * planes) as u64;
            for &trial in &self.trials[..len] {
                let (child, place) = (trial as u32 as usize, (trial >> 32) as usize);
                let step = steps[child];
                let column = &columns[starts[item(step) as usize]..][..planes];
                let allowed = &allowed[(2 * place + usize::from(step & JOINED != 0)) * planes..][..planes];
                let mut any = zero;
                for ((column, allowed), end) in
                    column.iter().zip(allowed).zip(&mut ends[top * planes..][..planes])
                {
                    let found = column.load(simd) & allowed.load(simd);
                    end.store(found);
                    any |= found;
                }
                let lanes = any.simd_ne(0).to_bitmask() as u16;
                pending[top] = child as u32;
                top += usize::from(meet(child, lanes) & (lanes != 0) & (firsts[child] != firsts[child + 1]));
            }
            if top == 0 {
                return Ok(work);
            }
            let taken = top.saturating_sub(batch)..top;
            (top, len) = (taken.start, 0);
            for (place, at) in taken.enumerate() {
                let (node, mut earlier) = (pending[at] as usize, zero);
                let allowed = &mut allowed[2 * place * planes..][..2 * planes];
                for (plane, end) in ends[at * planes..][..planes].iter().enumerate() {
                    let (bits, negated) = (end.load(simd), zero - end.load(simd));
                    allowed[plane].store((bits ^ negated) | earlier);
                    allowed[planes + plane].store(bits);
                    earlier |= zero - ((bits | negated) >> 31);
                }
                len = list(&mut self.trials, len, firsts[node]..firsts[node + 1], place);
            }
            if work > checked + EFFORT {
                checked = work;
                self.budget.check()?;
            }
        }
    }
}

/// Writes the trials of some children after the first `len`, and returns the new length. It writes a whole vector
/// at a time, as most nodes then need just one.
#[allow(clippy::inline_always)]
#[inline(always)]
fn list(trials: &mut Vec<u64>, len: usize, children: Range<u32>, place: usize) -> usize {
    let (mut at, mut next) = (len, (place as u64) << 32 | u64::from(children.start));
    let end = len + (children.end - children.start) as usize;
    let trials = at_least(trials, end + LANES);
    loop {
        trials[at..at + LANES]
            .copy_from_slice(&std::array::from_fn::<_, LANES, _>(|lane| next + lane as u64));
        (at, next) = (at + LANES, next + LANES as u64);
        if at >= end {
            return end;
        }
    }
}
