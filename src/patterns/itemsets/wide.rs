//! Projecting by scanning the text, for patterns that many items can extend.
//!
//! A pattern's *spots* are the places of its last item in every itemset that can be its last. An item can join
//! the pattern if it comes later in a spot's itemset, and follow it if it comes after the itemset of a
//! sequence's first spot. One scan counts all children, and a second hands each its spots.

use crate::patterns::{JOINED, item};
use crate::search::{Child, Corpus, Step};
use crate::simd::at_least;

/// A place where a pattern ends.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub sequence: u32,
    /// The position after the pattern's last item.
    pub after: u32,
}

/// What a scan has seen of one step.
#[derive(Clone, Copy, Default)]
struct Tally {
    support: u32,
    /// While counting, the number of its spots; while delivering, the place for the next.
    spots: u32,
    /// The last sequence that had it, counted from 1.
    seen_in: u32,
}

/// Buffers that hold nothing between calls.
pub struct Tallies {
    /// Two for each item: as it starts an itemset, and as it joins one.
    by_step: Vec<Tally>,
    touched: Vec<Step>,
}

impl Tallies {
    pub fn new(corpus: &Corpus) -> Self {
        let steps = 2 * corpus.alphabet.len();
        Self { by_step: vec![Tally::default(); steps], touched: vec![0; steps + 1] }
    }
}

#[inline]
pub fn slot(step: Step) -> usize {
    step.rotate_left(1) as usize
}

/// The children of a pattern, and their spots. Buffers only grow, so a frame is reused.
#[derive(Default)]
pub struct Wide {
    /// A child's slot is its index here.
    pub children: Vec<Child>,
    /// Where each child's spots start, and where the last end. Spot 0 takes those of infrequent steps.
    starts: Vec<u32>,
    spots: Vec<Spot>,
}

impl Wide {
    /// The spots of the child with this slot, once they are delivered.
    pub fn spots(&self, slot: u32) -> &[Spot] {
        &self.spots[self.starts[slot as usize] as usize..self.starts[slot as usize + 1] as usize]
    }

    pub fn bytes(&self) -> usize {
        size_of::<Spot>() * self.spots.capacity() + 16 * self.children.capacity()
    }

    /// Finds the children of the pattern that has these spots.
    pub fn count(&mut self, corpus: &Corpus, spots: &[Spot], min_support: u32, tallies: &mut Tallies) {
        let (by_step, touched, mut count) = (&mut tallies.by_step[..], &mut tallies.touched[..], 0);
        scan(corpus, spots, |step, spot, weight| {
            let tally = &mut by_step[slot(step)];
            touched[count] = step;
            count += usize::from(tally.spots == 0);
            tally.support += if tally.seen_in == spot.sequence + 1 { 0 } else { weight };
            (tally.spots, tally.seen_in) = (tally.spots + 1, spot.sequence + 1);
        });
        self.children.clear();
        for &step in &touched[..count] {
            let Tally { support, spots, .. } = std::mem::take(&mut by_step[slot(step)]);
            if support >= min_support {
                self.children.push(Child { step, support, slot: spots });
            }
        }
        self.children.sort_unstable_by_key(|child| child.step);
        self.starts.clear();
        self.starts.push(1);
        for (slot, child) in (0..).zip(&mut self.children) {
            self.starts
                .push(self.starts[slot as usize].saturating_add(std::mem::replace(&mut child.slot, slot)));
        }
    }

    /// Finds their spots.
    pub fn deliver(&mut self, corpus: &Corpus, spots: &[Spot], tallies: &mut Tallies) {
        let by_step = &mut tallies.by_step[..];
        for (child, &start) in self.children.iter().zip(&self.starts) {
            by_step[slot(child.step)].spots = start;
        }
        let delivered = at_least(&mut self.spots, self.starts[self.children.len()] as usize);
        scan(corpus, spots, |step, spot, _| {
            let next = &mut by_step[slot(step)].spots;
            delivered[*next as usize] = spot;
            *next += u32::from(*next != 0);
        });
        self.children.iter().for_each(|child| by_step[slot(child.step)].spots = 0);
    }
}

/// Calls `visit` with each step that can extend a pattern, the spot that it leads to, and its weight.
#[inline]
fn scan(corpus: &Corpus, spots: &[Spot], mut visit: impl FnMut(Step, Spot, u32)) {
    let mut last = None;
    for &Spot { sequence, mut after } in spots {
        let (end, weight) = (corpus.ends[sequence as usize], corpus.weights[sequence as usize]);
        let ahead = &corpus.events[after as usize..end as usize];
        let mut joining = 0;
        while let Some(&step) = ahead.get(joining).filter(|&&step| step & JOINED != 0) {
            (joining, after) = (joining + 1, after + 1);
            visit(step, Spot { sequence, after }, weight);
        }
        if last.replace(sequence) != Some(sequence) {
            for (&step, after) in ahead[joining..].iter().zip(after + 1..) {
                visit(item(step), Spot { sequence, after }, weight);
            }
        }
    }
}
