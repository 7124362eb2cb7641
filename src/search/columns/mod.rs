//! The layout for small alphabets: a projection is a set of positions in each sequence, as bits, and one
//! vector instruction serves sixteen sequences.

mod fillers;
mod kernels;
mod table;

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

pub use table::{bytes, slots};

use self::table::{Field, PLANE, Packer, Table};
use super::projection::trial;
use super::{Child, Corpus, Embeddings, End, Filler, Layout, Occurrences, Projection, Step};
use crate::simd::{Block, LANES, Simd, at_least, ones, vectorized};

/// Sets of events are single words.
pub const MAX_EVENTS: usize = 64;

/// The fixed cost of packing a table, in visits of a child to a group.
const PACKING: u64 = 20;

/// The table of the whole corpus.
pub struct Columns<S> {
    simd: S,
    table: Arc<Table>,
}

impl<S: Simd> Columns<S> {
    pub fn new(simd: S, corpus: &Corpus) -> Self {
        Self { simd, table: Arc::new(Table::new(corpus)) }
    }
}

impl<S: Simd> Layout<dyn Embeddings> for Columns<S> {
    fn project(&self) -> Box<dyn Embeddings> {
        let stage = Stage { table: Arc::clone(&self.table), after: vec![Block::FULL; self.table.slots] };
        let frames = vec![Frame { stage: 0, candidates: self.table.every_event(), is_open: true }];
        let (pattern, packer, scratch, survivors) = Default::default();
        let stages = vec![stage];
        Box::new(ColumnProjection { simd: self.simd, pattern, frames, stages, packer, scratch, survivors })
    }
}

/// A table, and the embeddings of the pattern in it.
///
/// Sequences that lack the pattern keep their lanes, with no position left, until so many are idle that a
/// smaller table pays.
#[derive(Default)]
struct Stage {
    table: Arc<Table>,
    /// For each prefix of the pattern, the positions after its leftmost embedding.
    after: Vec<Block>,
}

impl Stage {
    #[inline(always)]
    fn after(&self, depth: usize) -> &[Block] {
        &self.after[depth * self.table.slots..][..self.table.slots]
    }

    /// Two sets whose intersection is the occurrences of the pattern up to and including `index`.
    #[inline(always)]
    fn occurrences(&self, pattern: &[Step], index: usize) -> [&[Block]; 2] {
        [self.table.column(pattern[index]), self.after(index)]
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, depth: usize, event: Step) {
        let table = &*self.table;
        let after = &mut at_least(&mut self.after, (depth + 2) * table.slots)[depth * table.slots..];
        let (allowed, after) = after.split_at_mut(table.slots);
        kernels::advance(simd, &table.joins, table.column(event), allowed, after);
    }
}

#[derive(Clone, Copy)]
struct Frame {
    stage: usize,
    /// The events that may be frequent children; after counting, those that are.
    candidates: u64,
    /// Whether a child has been projected.
    is_open: bool,
}

struct ColumnProjection<S> {
    simd: S,
    pattern: Vec<Step>,
    /// One for the root and one for each event of `pattern`.
    frames: Vec<Frame>,
    /// Those beyond the last frame's are spare.
    stages: Vec<Stage>,
    packer: Packer,
    scratch: Vec<Block>,
    /// For each gap, the events that may still be fillers.
    survivors: Vec<u64>,
}

impl<S: Simd> ColumnProjection<S> {
    #[inline(always)]
    fn stage(&self) -> &Stage {
        &self.stages[self.frames[self.pattern.len()].stage]
    }

    /// Moves to a smaller table if the children will save more than it costs.
    #[inline(always)]
    fn open(&mut self) {
        let (simd, depth) = (self.simd, self.pattern.len());
        let frame = &mut self.frames[depth];
        frame.is_open = true;
        let old = &self.stages[frame.stage];
        if old.table.slots == 1 {
            return;
        }
        let [column, allowed] = old.occurrences(&self.pattern, depth - 1);
        let needed = kernels::sequences(simd, &old.table.joins, column, allowed).div_ceil(LANES as u32);
        let groups = old.table.joins.iter().filter(|&&join| join == 0).count() as u32 - 1;
        if u64::from(groups - needed) * u64::from(frame.candidates.count_ones()) < u64::from(groups) + PACKING
        {
            return;
        }
        frame.stage += 1;
        if self.stages.len() == frame.stage {
            self.stages.push(Stage::default());
        }
        let [.., old, new] = &mut self.stages[..=frame.stage] else { unreachable!() };
        let table = Arc::get_mut(&mut new.table).expect("only the first table is shared");
        table.pack(simd, &old.table, self.pattern[depth - 1], old.after(depth - 1), &mut self.packer);
        at_least(&mut new.after, table.slots).fill(Block::FULL);
        for (depth, &event) in self.pattern.iter().enumerate() {
            new.advance(simd, depth, event);
        }
    }
}

impl<S: Simd> Projection for ColumnProjection<S> {
    fn children(&mut self, min_support: u32, children: &mut Vec<Child>) {
        let (simd, depth) = (self.simd, self.pattern.len());
        let frame = &mut self.frames[depth];
        let stage = &self.stages[frame.stage];
        let (table, after, weights) = (&*stage.table, stage.after(depth), stage.table.field(Field::Weight));
        vectorized!(simd, {
            let (mut supports, mut frequent) = ([0; MAX_EVENTS], 0);
            let mut events = ones(frame.candidates);
            while let Some(a) = events.next() {
                let [b, c, d] =
                    [events.next().unwrap_or(a), events.next().unwrap_or(a), events.next().unwrap_or(a)];
                let columns = [table.column(a), table.column(b), table.column(c), table.column(d)];
                let found = kernels::weigh(simd, &table.joins, columns, after, weights);
                for (event, support) in [a, b, c, d].into_iter().zip(found) {
                    supports[event as usize] = support;
                    frequent |= u64::from(support >= min_support) << event;
                }
            }
            frame.candidates = frequent;
            children.extend(ones(frequent).map(|step| Child {
                step,
                support: supports[step as usize],
                slot: 0,
            }));
        });
    }

    fn push(&mut self, child: Child) {
        let (simd, depth) = (self.simd, self.pattern.len());
        if !self.frames[depth].is_open {
            vectorized!(simd, self.open());
        }
        let frame = self.frames[depth];
        vectorized!(simd, self.stages[frame.stage].advance(simd, depth, child.step));
        self.frames.push(Frame { is_open: false, ..frame });
        self.pattern.push(child.step);
    }

    fn pop(&mut self) {
        self.frames.pop();
        self.pattern.pop();
    }

    fn fingerprint(&mut self) -> u32 {
        let (simd, stage) = (self.simd, self.stage());
        let [column, allowed] = stage.occurrences(&self.pattern, self.pattern.len() - 1);
        let tags = stage.table.field(Field::Tag);
        vectorized!(simd, kernels::weigh(simd, &stage.table.joins, [column], allowed, tags)[0])
    }

    fn fillers(&mut self, gaps: Range<u32>, fillers: &mut Vec<Filler>) {
        self.find_fillers(gaps.start as usize..gaps.end as usize, fillers);
    }

    fn counts_cheaply(&self) -> bool {
        true
    }

    fn bytes(&self) -> usize {
        let blocks = self.stages.iter().map(|stage| stage.after.capacity()).sum::<usize>();
        let tables = self.stages[1..].iter().map(|stage| stage.table.bytes()).sum::<usize>();
        tables + (blocks + self.scratch.capacity()) * size_of::<Block>()
    }
}

impl<S: Simd> Occurrences for ColumnProjection<S> {
    fn instances(&mut self) -> u32 {
        let (simd, stage) = (self.simd, self.stage());
        let [column, allowed] = stage.occurrences(&self.pattern, self.pattern.len() - 1);
        vectorized!(simd, kernels::count(simd, column, allowed, stage.table.field(Field::Weight)))
    }

    fn satisfied(&mut self, visit: &mut dyn FnMut(u32, u32) -> ControlFlow<()>) -> u32 {
        let (simd, depth) = (self.simd, self.pattern.len());
        let stage = &self.stages[self.frames[depth].stage];
        let (joins, weights) = (&stage.table.joins, stage.table.field(Field::Weight));
        let before = at_least(&mut self.scratch, stage.table.slots);
        vectorized!(simd, {
            before.fill(Block::FULL);
            let whole = stage.occurrences(&self.pattern, depth - 1);
            let instances = kernels::retreat(simd, joins, whole, before, Some(weights));
            for split in (1..depth).rev() {
                let premise = stage.occurrences(&self.pattern, split - 1);
                if visit(split as u32, kernels::retreat(simd, joins, premise, before, Some(weights)))
                    .is_break()
                {
                    break;
                }
            }
            instances
        })
    }

    fn lasts(&mut self, filler: Filler, split: u32) -> bool {
        let stage = &self.stages[self.frames[self.pattern.len()].stage];
        let (simd, table) = (self.simd, &*stage.table);
        let marks = at_least(&mut self.scratch, table.slots);
        let [column, allowed] = stage.occurrences(&self.pattern, split as usize - 1);
        vectorized!(simd, {
            kernels::intersect(simd, column, allowed, marks);
            for (stop, keep) in trial(&self.pattern, filler, split) {
                if !kernels::spread(simd, &table.joins, table.column(stop), table.column(keep), marks) {
                    return true;
                }
            }
            false
        })
    }
}

impl<S: Simd> Embeddings for ColumnProjection<S> {
    fn ends(&mut self) -> Vec<End> {
        let stage = self.stage();
        let [column, allowed] = stage.occurrences(&self.pattern, self.pattern.len() - 1);
        let (sequences, mut ends) = (stage.table.field(Field::Sequence), Vec::new());
        for group in stage.table.groups() {
            let mut found = 0;
            for (plane, slot) in group.enumerate() {
                let new = kernels::meeting(self.simd, &column[slot], &allowed[slot]) & !found;
                found |= new;
                ends.extend(ones(new.into()).map(|lane| lane as usize).map(|lane| End {
                    sequence: sequences[slot].0[lane],
                    position: (plane * PLANE) as u32
                        + (column[slot].0[lane] & allowed[slot].0[lane]).trailing_zeros(),
                }));
            }
        }
        ends
    }
}
