//! Finding the patterns of a tree that some sequences contain, sixteen sequences at a time.
//!
//! Each sequence is a lane, and a set of its itemsets is a few words of bits. The itemsets at which a pattern
//! can end follow from those of its parent with one AND, as in Ayres and others' SPAM. Only subtrees that some
//! lane enters are visited, so the work follows the sequences and not the size of the tree.

use fearless_simd::{dispatch, u32x16};

use super::{JOINED, Tree, item, sets};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::search::Step;
use crate::search::simd::{self, Block, LANES, Simd, SimdBase, SimdMask, at_least};

/// The itemsets that one word covers.
const PLANE: usize = u32::BITS as usize;

/// The words handled between two looks at the budget.
const EFFORT: u64 = 1 << 20;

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
    /// For the node at hand: the itemsets after its first end, and then its ends.
    allowed: Vec<Block>,
}

impl<'a> Probe<'a> {
    /// For sequences of items below `alphabet`.
    pub fn new(alphabet: usize, budget: &'a Budget) -> Self {
        let (loaded, columns, pending, ends, allowed) = Default::default();
        let (claim, level, starts) = (budget.claim(), simd::level(), vec![0; alphabet]);
        Self { budget, claim, level, planes: 0, starts, loaded, columns, pending, ends, allowed }
    }

    /// At most the words that loading these sequences, of so many different items, fills.
    pub fn cost<'s>(sequences: impl Iterator<Item = &'s [Step]> + Clone, items: usize) -> u64 {
        let longest = sequences.clone().map(<[_]>::len).max().unwrap_or(0);
        (sequences.map(<[_]>::len).sum::<usize>().min(items) * longest.div_ceil(PLANE)) as u64
    }

    /// Takes up to [`LANES`] sequences, best of about one length.
    pub fn load<'s>(&mut self, sequences: impl Iterator<Item = &'s [Step]> + Clone) -> Result<()> {
        self.loaded.drain(..).for_each(|item| self.starts[item as usize] = 0);
        self.planes = sequences.clone().map(|steps| sets(steps).count()).max().unwrap_or(0).div_ceil(PLANE);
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
            planes => self.descend(simd, planes, tree, &mut meet),
        })
    }

    /// Every child is written to the stack, and only then is it decided whether it stays, which saves a branch.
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
        let (starts, columns) = (&self.starts[..], &self.columns[..]);
        let allowed = at_least(&mut self.allowed, 2 * planes);
        allowed.fill(Block::FULL);
        let (mut node, mut top, mut work, mut checked) = (0, 0, 0, 0);
        loop {
            let children = firsts[node] as usize..firsts[node + 1] as usize;
            let pending = at_least(&mut self.pending, top + children.len());
            let ends = at_least(&mut self.ends, (top + children.len() + 1) * planes);
            work += (children.len() * planes) as u64;
            for child in children.rev() {
                let step = steps[child];
                let column = &columns[starts[item(step) as usize]..][..planes];
                let allowed = &allowed[usize::from(step & JOINED != 0) * planes..][..planes];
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
            top -= 1;
            node = pending[top] as usize;
            let mut earlier = zero;
            for (plane, end) in ends[top * planes..][..planes].iter().enumerate() {
                let (bits, negated) = (end.load(simd), zero - end.load(simd));
                allowed[plane].store((bits ^ negated) | earlier);
                allowed[planes + plane] = *end;
                earlier |= zero - ((bits | negated) >> 31);
            }
            if work > checked + EFFORT {
                checked = work;
                self.budget.check()?;
            }
        }
    }
}
