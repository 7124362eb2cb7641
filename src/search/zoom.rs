//! Finishing a large subtree on a corpus of its own.
//!
//! Below a pattern, only the sequences that contain it matter, and in those only the events that are frequent
//! among them. Without the others, many sequences become equal and merge, and the rest lie close in memory.
//! Nobody knows beforehand whether a subtree is large enough to repay that, so the walk starts in the whole
//! corpus, and moves once it has spent there what the move costs.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::layout::takes_columns;
use super::{Child, Corpus, Embeddings, Filler, Layout, Occurrences, Projection, Step, lay_out};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::simd::forced;

/// A corpus with fewer events is in the cache already, and one with fewer sequences has few to merge.
const MIN_VOLUME: usize = 1 << 18;
const MIN_SEQUENCES: usize = 1 << 12;

/// The most events that are copied at once, so that the walk stays quick to cancel.
const MAX_VOLUME: usize = 1 << 24;

/// So many events are copied in the time that the walk spends on one sequence of one pattern.
const EVENTS_A_STEP: f64 = 2.0;

/// An index of no events takes as long as copying so many, and one more for each of the alphabet.
const SET_UP: usize = 1 << 11;

/// Indexes a corpus as [`lay_out`] does, for a walk that may zoom in on parts of it.
pub fn zoomable(
    corpus: &Arc<Corpus>,
    min_support: u32,
    claim: &mut Claim<'_>,
) -> Result<Box<dyn Layout<dyn Occurrences>>> {
    let whole = lay_out(corpus, min_support, claim)?;
    Ok(Box::new(Zoomable { whole, lens: Lens::new(corpus, min_support).map(Arc::new) }))
}

struct Zoomable {
    whole: Box<dyn Layout<dyn Embeddings>>,
    lens: Option<Arc<Lens>>,
}

impl Layout<dyn Occurrences> for Zoomable {
    fn project(&self) -> Box<dyn Occurrences> {
        let whole = self.whole.project();
        let Some(lens) = self.lens.clone() else { return whole };
        Box::new(Zoom { lens, whole, path: Vec::new(), is_counted: false, anchor: None, close_up: None })
    }
}

/// What the threads share. Costs are in units of a pattern's support.
struct Lens {
    corpus: Arc<Corpus>,
    min_support: u32,
    /// The highest support of a pattern to zoom in on.
    max_support: u32,
    /// The cost of zooming: once, and for each unit of that pattern's support.
    fee: u64,
    price: u64,
}

impl Lens {
    /// Nothing, if zooming cannot gain. Columns pack themselves.
    #[allow(clippy::cast_sign_loss)]
    fn new(corpus: &Arc<Corpus>, min_support: u32) -> Option<Self> {
        let weight: u32 = corpus.weights.iter().sum();
        let is_small = corpus.events.len() < MIN_VOLUME || corpus.len() < MIN_SEQUENCES;
        let (max_support, fee, price) = if forced("zoom") {
            (weight - weight / 3, 0, 2)
        } else if is_small || takes_columns(corpus, min_support) {
            return None;
        } else {
            // The mean length of the sequences in a projection, which favours the long ones.
            let squares = (0..corpus.len()).map(|index| (corpus.sequence(index).len() as f64).powi(2));
            let length = squares.sum::<f64>() / corpus.events.len() as f64;
            let copies = f64::from(weight) / corpus.len() as f64;
            let fee = (SET_UP + corpus.alphabet.len()) as f64 / EVENTS_A_STEP * copies;
            ((MAX_VOLUME as f64 / length * copies) as u32, fee as u64, (length / EVENTS_A_STEP) as u64)
        };
        Some(Self { corpus: Arc::clone(corpus), min_support, max_support, fee, price })
    }
}

/// The shortest prefix of the pattern that can be zoomed in on.
struct Anchor {
    len: usize,
    /// What may still be spent below it in the whole corpus.
    credit: u64,
}

struct Zoom {
    lens: Arc<Lens>,
    /// While there is a close-up, this waits on the anchor.
    whole: Box<dyn Embeddings>,
    /// The steps of the pattern, each with whether its siblings were counted.
    path: Vec<(Step, bool)>,
    /// The same for the pattern's children.
    is_counted: bool,
    anchor: Option<Anchor>,
    close_up: Option<CloseUp>,
}

impl Zoom {
    #[inline]
    fn projection(&mut self) -> &mut dyn Embeddings {
        self.close_up.as_mut().map_or(&mut *self.whole, |close_up| &mut *close_up.projection)
    }

    /// Renames the fillers of a close-up.
    fn widen(&self, fillers: &mut [Filler]) {
        if let Some(close_up) = &self.close_up {
            for filler in fillers {
                filler.event = close_up.alphabet[filler.event as usize];
            }
        }
    }

    #[cold]
    fn zoom_in(&mut self, anchor: usize, next: Step) {
        (anchor..self.path.len()).for_each(|_| self.whole.pop());
        let mut sequences: Vec<_> = self.whole.ends().iter().map(|end| end.sequence).collect();
        sequences.sort_unstable();
        self.close_up = Some(CloseUp::new(
            &self.lens,
            &sequences,
            &[&self.path[..], &[(next, self.is_counted)]].concat(),
        ));
    }
}

impl Projection for Zoom {
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>) {
        let first = children.len();
        self.is_counted = true;
        self.projection().children(min_support, children);
        if let Some(close_up) = &self.close_up {
            children[first..]
                .iter_mut()
                .for_each(|child| child.step = close_up.alphabet[child.step as usize]);
        }
    }

    fn push(&mut self, child: Child) {
        let (cost, len) = (u64::from(child.support), self.path.len());
        match &mut self.anchor {
            _ if self.close_up.is_some() => {}
            Some(anchor) if anchor.credit >= cost => anchor.credit -= cost,
            &mut Some(Anchor { len, .. }) => self.zoom_in(len, child.step),
            None if child.support > self.lens.max_support => {}
            None => {
                self.anchor = Some(Anchor { len: len + 1, credit: self.lens.fee + cost * self.lens.price });
            }
        }
        match &mut self.close_up {
            Some(close_up) => close_up.push(child, len),
            None => self.whole.push(child),
        }
        self.path.push((child.step, std::mem::take(&mut self.is_counted)));
    }

    fn pop(&mut self) {
        if self.anchor.take_if(|anchor| anchor.len == self.path.len()).is_some() {
            self.close_up = None;
        }
        if let Some(close_up) = &mut self.close_up {
            close_up.retraced.truncate(self.path.len());
        }
        self.projection().pop();
        self.is_counted = self.path.pop().is_some_and(|(_, is_counted)| is_counted);
    }

    fn fingerprint(&mut self) -> u32 {
        self.projection().fingerprint()
    }

    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>) {
        self.projection().fillers(gaps, fillers);
        self.widen(fillers);
    }

    fn last_filler(&mut self, gaps: Range<u32>, scratch: &mut Vec<Filler>) -> Option<Filler> {
        let mut filler = self.projection().last_filler(gaps, scratch);
        self.widen(filler.as_mut_slice());
        filler
    }

    fn forced(&mut self, support: u32) -> Option<Child> {
        let child = self.projection().forced(support)?;
        let step =
            self.close_up.as_ref().map_or(child.step, |close_up| close_up.alphabet[child.step as usize]);
        Some(Child { step, ..child })
    }

    fn counts_cheaply(&self) -> bool {
        self.close_up.as_ref().map_or(&self.whole, |close_up| &close_up.projection).counts_cheaply()
    }

    fn bytes(&self) -> usize {
        let close_up =
            self.close_up.as_ref().map_or(0, |close_up| close_up.bytes + close_up.projection.bytes());
        self.whole.bytes() + close_up
    }
}

impl Occurrences for Zoom {
    fn instances(&mut self) -> u32 {
        self.projection().instances()
    }

    fn satisfied(&mut self, visit: &mut dyn FnMut(u32, u32) -> ControlFlow<()>) -> u32 {
        self.projection().satisfied(visit)
    }

    fn lasts(&mut self, filler: Filler, split: u32) -> bool {
        let event =
            self.close_up.as_ref().map_or(filler.event, |close_up| close_up.steps[filler.event as usize]);
        self.projection().lasts(Filler { event, ..filler }, split)
    }
}

/// A projection on the corpus of one anchor, whose events have numbers of their own.
struct CloseUp {
    projection: Box<dyn Embeddings>,
    /// The whole corpus's step for each one here, and the reverse.
    alphabet: Vec<Step>,
    steps: Vec<Step>,
    /// The children of the prefixes that the walk reached before it moved here. It holds them with the slots of
    /// the whole corpus.
    retraced: Vec<Vec<Child>>,
    /// The size of the index.
    bytes: usize,
}

impl CloseUp {
    /// Walks to just before the last step of `path`.
    fn new(lens: &Lens, sequences: &[u32], path: &[(Step, bool)]) -> Self {
        let (corpus, steps) = lens.corpus.part(sequences, lens.min_support);
        // The walk answers for this memory, through `bytes`.
        let unlimited = Budget::new(None, Some(usize::MAX));
        let mut claim = unlimited.claim();
        let layout = lay_out(&corpus, lens.min_support, &mut claim).expect("a part is within every limit");
        let (projection, bytes) = (layout.project(), unlimited.memory());
        let mut close_up = Self { projection, alphabet: corpus.alphabet, steps, retraced: Vec::new(), bytes };
        for (len, &(step, is_counted)) in path.iter().enumerate() {
            // A step that was forced still is, and counting its siblings would make a long chain quadratic.
            let mut children = Vec::from_iter(close_up.projection.forced(0).filter(|_| !is_counted));
            if children.is_empty() {
                close_up.projection.children(lens.min_support, &mut children);
            }
            close_up.retraced.push(children);
            if len + 1 < path.len() {
                close_up.push(Child { step, ..Child::default() }, len);
            }
        }
        close_up
    }

    /// Extends a pattern of length `len`.
    #[inline]
    fn push(&mut self, child: Child, len: usize) {
        let step = self.steps[child.step as usize];
        self.projection.push(match self.retraced.get(len) {
            Some(children) => children[children.partition_point(|child| child.step < step)],
            None => Child { step, ..child },
        });
    }
}
