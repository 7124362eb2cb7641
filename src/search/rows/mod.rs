//! The general layout: a projection is a list of rows, one for each sequence that contains the pattern.

mod fillers;
mod frame;
mod index;
mod text;
mod track;

use std::iter::zip;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

pub(crate) use text::with_symbol;
pub use text::{Symbol, Text};

use self::frame::{EVERY_ROW, Frame, Scratch};
use super::{Child, Corpus, Embeddings, End, Filler, Layout, Occurrences, Projection, Step};
use crate::Result;
use crate::budget::Claim;
use crate::simd::{Simd, at_least, vectorized};

/// The text, and the frame of the empty pattern, ready for any thread to descend from.
pub struct Rows<S, T>(Arc<Shared<S, T>>);

struct Shared<S, T> {
    text: Text<S, T>,
    root: Frame,
    tags: Vec<u32>,
}

impl<S: Simd, T: Symbol> Rows<S, T> {
    pub fn new(simd: S, corpus: &Corpus, min_support: u32, claim: &mut Claim<'_>) -> Result<Self> {
        let text = Text::new(simd, corpus, claim)?;
        let (mut root, mut scratch) = (Frame::root(&text, &corpus.weights), Scratch::default());
        root.count_wide(&text, min_support, &mut scratch);
        claim.grow(0)?;
        root.open(&text, 0, &mut scratch);
        claim.grow(root.bytes() + size_of_val(&*corpus.tags))?;
        Ok(Self(Arc::new(Shared { text, root, tags: corpus.tags.clone() })))
    }
}

impl<S: Simd, T: Symbol> Layout<dyn Embeddings> for Rows<S, T> {
    fn project(&self) -> Box<dyn Embeddings> {
        let (pattern, frames, scratch, cursors, buffers) = Default::default();
        let stack = Stack { shared: Arc::clone(&self.0), pattern, frames };
        Box::new(RowProjection { stack, scratch, cursors, buffers })
    }
}

/// The frames of a pattern and of its prefixes.
struct Stack<S, T> {
    shared: Arc<Shared<S, T>>,
    pattern: Vec<Step>,
    /// `frames[t]` holds the embeddings' positions of `pattern[t]`. Those beyond are spare.
    frames: Vec<Frame>,
}

impl<S, T> Stack<S, T> {
    /// The frame of the prefix of this length.
    #[inline(always)]
    fn frame(&self, depth: usize) -> &Frame {
        frame(&self.shared.root, &self.frames, depth)
    }

    #[inline(always)]
    fn top(&self) -> &Frame {
        self.frame(self.pattern.len())
    }
}

#[inline(always)]
fn frame<'a>(root: &'a Frame, frames: &'a [Frame], depth: usize) -> &'a Frame {
    if depth == 0 { root } else { &frames[depth - 1] }
}

struct RowProjection<S, T> {
    stack: Stack<S, T>,
    scratch: Scratch,
    /// In a walk backward: for each row, its row in the frame reached, and the rightmost embedding there.
    cursors: Vec<(u32, u32)>,
    buffers: fillers::Buffers,
}

impl<S: Simd, T: Symbol> Projection for RowProjection<S, T> {
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>) {
        let Shared { text, root, .. } = &*self.stack.shared;
        let Some((top, above)) = self.stack.frames[..self.stack.pattern.len()].split_last_mut() else {
            return children.extend(root.children.iter().filter(|child| child.support >= min_support));
        };
        if let Some(depth) = top.numbered_at {
            let numbering = frame(root, above, depth);
            vectorized!(text.simd, top.count_narrow(text, numbering, min_support, children));
        } else {
            vectorized!(text.simd, top.count_wide(text, min_support, &mut self.scratch));
            children.extend(&top.children);
        }
    }

    fn push(&mut self, child: Child) {
        let Stack { shared, pattern, frames } = &mut self.stack;
        let (Shared { text, root, .. }, depth) = (&**shared, pattern.len());
        if frames.len() == depth {
            frames.push(Frame::default());
        }
        let (above, below) = frames.split_at_mut(depth);
        if let Some(parent) = above.last_mut().filter(|parent| parent.needs_opening(child)) {
            vectorized!(text.simd, parent.open(text, depth, &mut self.scratch));
        }
        let parent = frame(root, above, depth);
        vectorized!(text.simd, below[0].project(text, parent, child, &mut self.scratch));
        pattern.push(child.step);
    }

    fn pop(&mut self) {
        self.stack.pattern.pop();
    }

    fn fingerprint(&mut self) -> u32 {
        let (rows, tags) = (self.stack.top().rows(), &self.stack.shared.tags);
        rows.iter().fold(0, |sum, row| sum.wrapping_add(tags[row.sequence as usize]))
    }

    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>) {
        vectorized!(self.stack.shared.text.simd, self.stack.fillers(gaps, true, fillers, &mut self.buffers));
    }

    fn last_filler(&mut self, gaps: Range<u32>, scratch: &mut Vec<Filler>) -> Option<Filler> {
        vectorized!(self.stack.shared.text.simd, self.stack.fillers(gaps, false, scratch, &mut self.buffers));
        scratch.first().copied()
    }

    fn forced(&mut self, support: u32) -> Option<Child> {
        let (text, rows) = (&self.stack.shared.text, self.stack.top().rows());
        let step = text.symbol(rows[0].at + 1);
        let is_forced =
            (step as usize) < text.alphabet() && rows.iter().all(|row| text.symbol(row.at + 1) == step);
        is_forced.then_some(Child { step, support, slot: EVERY_ROW })
    }

    fn counts_cheaply(&self) -> bool {
        self.stack.top().numbered_at.is_some()
    }

    fn bytes(&self) -> usize {
        self.stack.frames.iter().map(Frame::bytes).sum::<usize>() + 8 * self.cursors.capacity()
    }
}

impl<S: Simd, T: Symbol> Occurrences for RowProjection<S, T> {
    fn instances(&mut self) -> u32 {
        let (text, top) = (&self.stack.shared.text, self.stack.top());
        let event = self.stack.pattern[self.stack.pattern.len() - 1];
        // Finding the last occurrence too costs nothing, and starts the walk backward in `satisfied`.
        let cursors = at_least(&mut self.cursors, top.rows().len());
        vectorized!(text.simd, {
            if !text.repeats(event) {
                cursors.iter_mut().zip(top.rows()).for_each(|(cursor, row)| *cursor = (row.parent, row.at));
                return top.weights().iter().sum();
            }
            let (track, mut instances) = (text.track(event), 0);
            for ((cursor, row), (weight, &echo)) in
                zip(zip(cursors, top.rows()), zip(top.weights(), top.echoes()))
            {
                let (count, last) = track.recall(row.at, echo, text.end(row.sequence));
                *cursor = (row.parent, last);
                instances += weight * count;
            }
            instances
        })
    }

    fn satisfied(&mut self, visit: &mut dyn FnMut(u32, u32) -> ControlFlow<()>) -> u32 {
        let instances = self.instances();
        let (stack, cursors) = (&self.stack, &mut self.cursors);
        let (text, weights) = (&stack.shared.text, stack.top().weights());
        vectorized!(text.simd, {
            for split in (1..stack.pattern.len()).rev() {
                let (event, frame) = (stack.pattern[split - 1], stack.frame(split));
                let (track, rows, mut satisfied) = (text.track(event), frame.rows(), 0);
                let echoes = text.repeats(event).then(|| frame.echoes());
                for (cursor, weight) in cursors.iter_mut().zip(weights) {
                    let row = rows[cursor.0 as usize];
                    let (count, last) = match echoes {
                        Some(echoes) => track.recall(row.at, echoes[cursor.0 as usize], cursor.1),
                        None => (1, row.at),
                    };
                    *cursor = (row.parent, last);
                    satisfied += weight * count;
                }
                if visit(split as u32, satisfied).is_break() {
                    return;
                }
            }
        });
        instances
    }

    fn lasts(&mut self, filler: Filler, split: u32) -> bool {
        vectorized!(self.stack.shared.text.simd, self.stack.lasts(filler, split, &mut self.buffers))
    }
}

impl<S: Simd, T: Symbol> Embeddings for RowProjection<S, T> {
    fn ends(&mut self) -> Vec<End> {
        let text = &self.stack.shared.text;
        let rows = self.stack.top().rows().iter();
        rows.map(|row| End { sequence: row.sequence, position: row.at - text.start(row.sequence) }).collect()
    }
}
