//! What the walk may ask about a pattern, whatever the layout.

use std::ops::{ControlFlow, Range};

/// One edge in the tree of patterns. In plain sequences it is an event of the corpus.
pub type Step = u32;

/// A frequent extension of a pattern.
#[derive(Clone, Copy, Debug, Default)]
pub struct Child {
    /// What is appended.
    pub step: Step,
    /// The sequences that contain the longer pattern.
    pub support: u32,
    /// The layout's own note of where to find them.
    pub slot: u32,
}

/// An event that fits into one gap of a pattern, in every sequence that contains the pattern, without
/// moving the end of its leftmost embedding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filler {
    /// The filler goes before the pattern's event at this index.
    pub gap: u32,
    /// The event.
    pub event: Step,
}

/// Where a pattern first occurs in a sequence of the corpus.
#[derive(Clone, Copy, Debug, Default)]
pub struct End {
    /// The sequence.
    pub sequence: u32,
    /// The position in it, from 0.
    pub position: u32,
}

/// An index of a corpus, shared by all threads.
pub trait Layout<P: ?Sized>: Send + Sync {
    /// The projection on the empty pattern.
    fn project(&self) -> Box<P>;

    /// Takes back a projection that is on the empty pattern again.
    fn reclaim(&self, projection: Box<P>) {
        drop(projection);
    }
}

/// The sequences that contain a pattern, as that pattern grows and shrinks at its end.
pub trait Projection: Send {
    /// Appends the frequent extensions to `children`, in the order of their steps.
    ///
    /// `min_support` must not be lower than it was for the parent.
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>);

    /// Extends the pattern by one of its children.
    fn push(&mut self, child: Child);

    /// Undoes the last `push`.
    fn pop(&mut self);

    /// A hash of the set of sequences: the wrapping sum of their tags.
    fn fingerprint(&mut self) -> u32;

    /// Replaces `fillers` by those in these gaps, last gap first.
    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>);

    /// One filler of the last of these gaps that has any. `scratch` is left in no particular state.
    fn last_filler(&mut self, gaps: Range<u32>, scratch: &mut Vec<Filler>) -> Option<Filler> {
        self.fillers(gaps, scratch);
        scratch.first().copied()
    }

    /// The child that comes at once after the pattern in every sequence, if the layout can tell cheaply.
    /// It is a filler for each of the others.
    fn forced(&mut self, _support: u32) -> Option<Child> {
        None
    }

    /// Whether finding the children costs less than finding the fillers.
    fn counts_cheaply(&self) -> bool;

    /// The memory that this holds.
    fn bytes(&self) -> usize;
}

/// What rules need beyond a [`Projection`]: every occurrence counts, not only the first.
pub trait Occurrences: Projection {
    /// The occurrences of the pattern.
    fn instances(&mut self) -> u32;

    /// For each split, from the longest premise down: the premise's length, and those of its occurrences that
    /// the rest of the pattern follows. This is the paper's Proposition 1. Returns the `instances`, which it
    /// passes on the way.
    fn satisfied(&mut self, visit: &mut dyn FnMut(u32, u32) -> ControlFlow<()>) -> u32;

    /// Whether a filler in the consequent also fits after every later occurrence of the premise, which is
    /// the pattern's first `split` events. If so, it does for every shorter premise too.
    fn lasts(&mut self, filler: Filler, split: u32) -> bool;
}

/// A projection that can say where it is in the corpus.
pub trait Embeddings: Occurrences {
    /// The first occurrence in each sequence.
    fn ends(&mut self) -> Vec<End>;
}

/// The moves that decide [`Occurrences::lasts`] for all occurrences at once, on a set of marked positions.
///
/// The marks start on the occurrences of the premise. A move `(stop, keep)` spreads each mark over the
/// positions after it, up to and including the next `stop`, and keeps those that hold `keep`. Up to the gap,
/// this follows the consequent. From there on it marks where the consequent alone is ahead of the consequent
/// with the filler, so the filler lasts exactly if no mark is left.
pub(super) fn trial(pattern: &[Step], filler: Filler, split: u32) -> impl Iterator<Item = (Step, Step)> {
    let gap = filler.gap as usize;
    (split as usize..pattern.len()).map(move |index| {
        let stop = if index == gap { filler.event } else { pattern[index - usize::from(index > gap)] };
        (stop, pattern[index])
    })
}
