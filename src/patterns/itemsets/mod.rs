//! The layout for sequences of itemsets.
//!
//! The text is a corpus whose events are steps. A pattern's *spots* are the places of its last item in every
//! itemset that can be its last. An item can join the pattern if it comes later in a spot's itemset, and follow
//! it if it comes after the itemset of a sequence's first spot. One scan counts all children, and a second
//! hands each its spots.

mod fillers;

use std::ops::Range;
use std::sync::Arc;

use super::{JOINED, item};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::{Database, Event, span};
use crate::search::simd::at_least;
use crate::search::{Child, Corpus, Filler, Layout, Projection, Step, tag};

/// The distinct, non-empty sequences of the items whose entry in `supports` reaches `min_support`, shortest first.
pub fn corpus(database: &Database, supports: &[u32], min_support: u32, budget: &Budget) -> Result<Corpus> {
    let alphabet: Vec<Event> =
        (0..supports.len() as u32).filter(|&event| supports[event as usize] >= min_support).collect();
    let mut items = vec![super::ABSENT; supports.len()];
    (0..).zip(&alphabet).for_each(|(item, &event)| items[event as usize] = item);
    let mut claim = budget.claim();
    claim.resize(8 * database.parts().events.len() + 24 * database.len())?;
    let all = super::translated(database, &items, budget)?;

    let mut order: Vec<_> = (0..all.len()).map(|index| all.sequence(index)).collect();
    budget.sort(&mut order, |a, b| (a.len(), a).cmp(&(b.len(), b)))?;
    let mut corpus = Corpus { alphabet, ..Corpus::default() };
    for copies in order.chunk_by(|a, b| a == b) {
        corpus.events.extend_from_slice(copies[0]);
        corpus.ends.push(corpus.events.len() as u32);
        corpus.weights.push(copies.len() as u32);
    }
    Ok(corpus)
}

/// The text, and the frame of the empty pattern, ready for any thread to descend from.
pub struct Itemsets(Arc<Shared>);

struct Shared {
    corpus: Corpus,
    root: Frame,
}

impl Itemsets {
    /// Indexes a corpus, and adds the index to `claim`.
    pub fn new(corpus: &Corpus, min_support: u32, claim: &mut Claim<'_>) -> Result<Self> {
        claim.grow((4 + size_of::<Spot>()) * corpus.events.len() + 16 * corpus.len())?;
        let start =
            |sequence: u32| Spot { sequence, after: span(&corpus.ends, sequence as usize).start as u32 };
        let spots: Vec<_> = (0..corpus.len() as u32).map(start).collect();
        let (mut root, mut tallies) = (Frame::default(), Tallies::new(corpus));
        root.count(corpus, &spots, min_support, &mut tallies);
        claim.grow(0)?;
        root.deliver(corpus, &spots, &mut tallies);
        Ok(Self(Arc::new(Shared { corpus: corpus.clone(), root })))
    }
}

impl Layout<dyn Projection> for Itemsets {
    fn project(&self) -> Box<dyn Projection> {
        let (pattern, ranges, frames, buffers) = Default::default();
        let (shared, tallies) = (Arc::clone(&self.0), Tallies::new(&self.0.corpus));
        Box::new(Stack { shared, pattern, ranges, frames, tallies, buffers })
    }
}

/// A place where a pattern ends.
#[derive(Clone, Copy, Default)]
struct Spot {
    sequence: u32,
    /// The position after the pattern's last item.
    after: u32,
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
struct Tallies {
    /// Two for each item: as it starts an itemset, and as it joins one.
    by_step: Vec<Tally>,
    touched: Vec<Step>,
}

impl Tallies {
    fn new(corpus: &Corpus) -> Self {
        let steps = 2 * corpus.alphabet.len();
        Self { by_step: vec![Tally::default(); steps], touched: vec![0; steps + 1] }
    }
}

#[inline]
fn slot(step: Step) -> usize {
    step.rotate_left(1) as usize
}

/// The children of a pattern, and their spots. Buffers only grow, so a frame is reused.
#[derive(Default)]
struct Frame {
    /// A child's slot is its index here.
    children: Vec<Child>,
    /// Where each child's spots start, and where the last end. Spot 0 takes those of infrequent steps.
    starts: Vec<u32>,
    spots: Vec<Spot>,
    is_delivered: bool,
}

impl Frame {
    fn count(&mut self, corpus: &Corpus, spots: &[Spot], min_support: u32, tallies: &mut Tallies) {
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
        self.is_delivered = false;
    }

    fn deliver(&mut self, corpus: &Corpus, spots: &[Spot], tallies: &mut Tallies) {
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
        self.is_delivered = true;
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

/// The frames of a pattern's prefixes.
struct Stack {
    shared: Arc<Shared>,
    pattern: Vec<Step>,
    /// For each step, where its spots lie in the frame above.
    ranges: Vec<Range<usize>>,
    /// One for each step. Those beyond are spare.
    frames: Vec<Frame>,
    tallies: Tallies,
    buffers: fillers::Buffers,
}

/// The spots of the pattern whose steps have these ranges.
fn spots<'a>(root: &'a Frame, frames: &'a [Frame], ranges: &[Range<usize>]) -> &'a [Spot] {
    let parent = ranges.len().checked_sub(2).map_or(root, |above| &frames[above]);
    &parent.spots[ranges[ranges.len() - 1].clone()]
}

/// The first spot in each sequence.
fn firsts(spots: &[Spot]) -> impl Iterator<Item = Spot> {
    spots.chunk_by(|a, b| a.sequence == b.sequence).map(|spots| spots[0])
}

impl Projection for Stack {
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>) {
        let Shared { corpus, root } = &*self.shared;
        let Some((top, above)) = self.frames[..self.pattern.len()].split_last_mut() else {
            return children.extend(root.children.iter().filter(|child| child.support >= min_support));
        };
        top.count(corpus, spots(root, above, &self.ranges), min_support, &mut self.tallies);
        children.extend(&top.children);
    }

    fn push(&mut self, child: Child) {
        let Shared { corpus, root } = &*self.shared;
        let mut starts = &root.starts;
        if let Some((top, above)) = self.frames[..self.pattern.len()].split_last_mut() {
            if !top.is_delivered {
                top.deliver(corpus, spots(root, above, &self.ranges), &mut self.tallies);
            }
            starts = &top.starts;
        }
        self.ranges.push(starts[child.slot as usize] as usize..starts[child.slot as usize + 1] as usize);
        self.pattern.push(child.step);
        if self.frames.len() < self.pattern.len() {
            self.frames.push(Frame::default());
        }
    }

    fn pop(&mut self) {
        self.pattern.pop();
        self.ranges.pop();
    }

    fn fingerprint(&mut self) -> u32 {
        let spots = spots(&self.shared.root, &self.frames, &self.ranges);
        firsts(spots).fold(0, |sum, spot| sum.wrapping_add(tag(spot.sequence)))
    }

    /// An itemset's fillers, and those just before it, count as in the gap before its last item.
    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>) {
        let spots = spots(&self.shared.root, &self.frames, &self.ranges);
        self.buffers.find(&self.shared.corpus, &self.pattern, spots, gaps, fillers);
    }

    fn counts_cheaply(&self) -> bool {
        false
    }

    fn bytes(&self) -> usize {
        let frame =
            |frame: &Frame| size_of::<Spot>() * frame.spots.capacity() + 16 * frame.children.capacity();
        self.frames.iter().map(frame).sum::<usize>() + 16 * self.tallies.by_step.len()
    }
}
