//! The layout for sequences of itemsets. Its text is a corpus whose events are steps.
//!
//! Projections start [`wide`], and turn [`narrow`] below the first pattern that few items can extend.

mod fillers;
mod narrow;
mod wide;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use self::narrow::{Narrow, Table};
use self::wide::{Spot, Tallies, Wide};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::{Database, span};
use crate::search::{Child, Corpus, Filler, Layout, Projection, Step, frequent, tag};
use crate::simd;

/// The distinct, non-empty sequences of the items whose entry in `supports` reaches `min_support`, shortest first.
pub fn corpus(database: &Database, supports: &[u32], min_support: u32, budget: &Budget) -> Result<Corpus> {
    let (alphabet, items) = frequent(supports, min_support);
    let mut claim = budget.claim();
    claim.resize(8 * database.parts().events.len() + 24 * database.len())?;
    let all = super::translated(database, &items, budget)?;

    let mut order: Vec<_> = (0..all.len()).map(|index| all.sequence(index)).collect();
    budget.sort(&mut order, |a, b| (a.len(), a).cmp(&(b.len(), b)))?;
    let mut corpus = Corpus { alphabet, ..Corpus::default() };
    for copies in order.chunk_by(|a, b| a == b) {
        corpus.events.extend_from_slice(copies[0]);
        corpus.close(copies.len() as u32, tag(corpus.len() as u32));
    }
    Ok(corpus)
}

/// The text, and the children of the empty pattern, ready for any thread to descend from.
pub struct Itemsets(Arc<Shared>);

struct Shared {
    corpus: Corpus,
    root: Wide,
    level: Level,
    /// Whether projections may turn narrow. Tests turn it off.
    narrows: bool,
}

impl Itemsets {
    /// Indexes a corpus, and adds the index to `claim`.
    pub fn new(corpus: &Corpus, min_support: u32, claim: &mut Claim<'_>) -> Result<Self> {
        claim.grow((4 + size_of::<Spot>()) * corpus.events.len() + 16 * corpus.len())?;
        let start =
            |sequence: u32| Spot { sequence, after: span(&corpus.ends, sequence as usize).start as u32 };
        let spots: Vec<_> = (0..corpus.len() as u32).map(start).collect();
        let (mut root, mut tallies) = (Wide::default(), Tallies::new(corpus));
        root.count(corpus, &spots, min_support, &mut tallies);
        claim.grow(0)?;
        root.deliver(corpus, &spots, &mut tallies);
        let (level, narrows) = (simd::level(), !simd::forced("rows"));
        Ok(Self(Arc::new(Shared { corpus: corpus.clone(), root, level, narrows })))
    }
}

impl Layout<dyn Projection> for Itemsets {
    fn project(&self) -> Box<dyn Projection> {
        let (pattern, frames, table, buffers) = Default::default();
        let (shared, tallies) = (Arc::clone(&self.0), Tallies::new(&self.0.corpus));
        Box::new(Stack { shared, pattern, frames, table, tallies, buffers })
    }
}

/// One prefix of the pattern. Buffers only grow, so a frame is reused.
#[derive(Default)]
struct Frame {
    /// Its slot among its parent's children.
    slot: u32,
    state: State,
    wide: Wide,
    narrow: Narrow,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Its spots are with its parent, and no child has been projected.
    #[default]
    Wide,
    /// It holds its children's spots.
    Delivered,
    /// It has filled the table for its children.
    Tabled,
    /// It is below the frame that has.
    Narrow,
}

struct Stack {
    shared: Arc<Shared>,
    pattern: Vec<Step>,
    /// One for each step. Those beyond are spare.
    frames: Vec<Frame>,
    table: Table,
    tallies: Tallies,
    buffers: fillers::Buffers,
}

/// The spots of the child, with this slot, of the last of these frames.
fn spots<'a>(root: &'a Wide, above: &'a [Frame], slot: u32) -> &'a [Spot] {
    above.last().map_or(root, |parent| &parent.wide).spots(slot)
}

/// The sequences that contain the pattern of the last of these frames, shortest first.
fn sequences<'a>(root: &'a Wide, frames: &'a [Frame]) -> impl Iterator<Item = u32> + Clone {
    let (top, above) = frames.split_last().expect("the empty pattern is never asked about");
    let narrow = (top.state == State::Narrow).then_some(&top.narrow);
    let spots = if narrow.is_some() { &[] } else { spots(root, above, top.slot) };
    let wide = spots.chunk_by(|a, b| a.sequence == b.sequence).map(|spots| spots[0].sequence);
    wide.chain(narrow.into_iter().flat_map(Narrow::sequences))
}

impl Projection for Stack {
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>) {
        let Shared { corpus, root, level, .. } = &*self.shared;
        let Some((top, above)) = self.frames[..self.pattern.len()].split_last_mut() else {
            return children.extend(root.children.iter().filter(|child| child.support >= min_support));
        };
        if top.state == State::Narrow {
            return dispatch!(*level, simd => top.narrow.count(simd, &self.table, min_support, children));
        }
        top.wide.count(corpus, spots(root, above, top.slot), min_support, &mut self.tallies);
        children.extend(&top.wide.children);
    }

    fn push(&mut self, child: Child) {
        let (Shared { corpus, root, narrows, .. }, depth) = (&*self.shared, self.pattern.len());
        self.pattern.push(child.step);
        if self.frames.len() == depth {
            self.frames.push(Frame::default());
        }
        let (frames, [new, ..]) = self.frames.split_at_mut(depth) else { unreachable!() };
        (new.slot, new.state) = (child.slot, State::Wide);
        let Some((top, above)) = frames.split_last_mut() else { return };
        if top.state == State::Wide {
            let spots = spots(root, above, top.slot);
            if *narrows && self.table.number(&top.wide.children, corpus) {
                self.table.fill(corpus, spots, &mut top.narrow);
                top.state = State::Tabled;
            } else {
                top.wide.deliver(corpus, spots, &mut self.tallies);
                top.state = State::Delivered;
            }
        }
        if top.state != State::Delivered {
            new.narrow.project(&self.table, &top.narrow, child.step);
            new.state = State::Narrow;
        }
    }

    fn pop(&mut self) {
        self.pattern.pop();
    }

    fn fingerprint(&mut self) -> u32 {
        let Shared { corpus, root, .. } = &*self.shared;
        let sequences = sequences(root, &self.frames[..self.pattern.len()]);
        sequences.fold(0, |sum, sequence| sum.wrapping_add(corpus.tags[sequence as usize]))
    }

    /// An itemset's fillers, and those just before it, count as in the gap before its last item.
    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>) {
        let Shared { corpus, root, .. } = &*self.shared;
        let texts =
            sequences(root, &self.frames[..self.pattern.len()]).map(|index| corpus.sequence(index as usize));
        self.buffers.find(texts, corpus.alphabet.len(), &self.pattern, gaps, fillers);
    }

    fn counts_cheaply(&self) -> bool {
        self.frames[self.pattern.len() - 1].state == State::Narrow
    }

    fn bytes(&self) -> usize {
        let frames = self.frames.iter().map(|frame| frame.wide.bytes() + frame.narrow.bytes());
        frames.sum::<usize>() + self.table.bytes() + 48 * self.shared.corpus.alphabet.len()
    }
}
