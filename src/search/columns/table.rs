//! For each event and sequence, the positions of that event as bits.

use std::array::from_fn;
use std::ops::Range;

use super::kernels::meeting;
use crate::search::{Corpus, Step};
use crate::simd::{Block, LANES, Simd, at_least, ones};

/// The positions that one lane of one slot covers.
pub const PLANE: usize = u32::BITS as usize;

/// The columns that describe the sequences themselves. They repeat their value in every slot of a group.
#[derive(Clone, Copy)]
pub enum Field {
    Weight,
    Tag,
    Sequence,
    Length,
}

const FIELDS: usize = 4;

/// The columns that are packed in one pass.
const TOGETHER: usize = 4;

/// Sequences side by side, longest first, in groups of sixteen.
///
/// A group takes one *slot* of every column for each 32 positions of its longest sequence.
#[derive(Default)]
pub struct Table {
    pub slots: usize,
    alphabet: usize,
    /// For each slot and one more: all ones if it belongs to the same group as the slot before.
    pub joins: Vec<u32>,
    /// The fields and then the events, one column after another.
    blocks: Vec<Block>,
}

/// The number of slots in the table of a corpus.
pub fn slots(corpus: &Corpus) -> usize {
    (0..corpus.len()).rev().step_by(LANES).map(|longest| corpus.sequence(longest).len().div_ceil(PLANE)).sum()
}

/// The size of the table of a corpus.
pub fn bytes(corpus: &Corpus) -> usize {
    slots(corpus) * (FIELDS + corpus.alphabet.len()) * size_of::<Block>()
}

/// The plan and the buffer of a compaction.
#[derive(Default)]
pub struct Packer {
    moves: Vec<Move>,
    /// For each new slot: its plane, and where it starts in `lanes`.
    sources: Vec<(usize, u32)>,
    /// For each plane: where its lanes start and end.
    planes: Vec<Range<u32>>,
    /// The kept lanes of a few columns, and in each plane after plane.
    lanes: Vec<Block>,
}

/// The lanes to keep of an old slot, and where they go in `Packer::lanes`.
struct Move {
    slot: usize,
    plane: usize,
    kept: u32,
    to: u32,
}

impl Table {
    pub fn new(corpus: &Corpus) -> Self {
        let (slots, alphabet) = (slots(corpus), corpus.alphabet.len());
        let mut blocks = vec![Block::default(); (FIELDS + alphabet) * slots];
        let (mut joins, mut group) = (Vec::new(), 0..0);
        for (rank, index) in (0..corpus.len()).rev().enumerate() {
            let (sequence, lane) = (corpus.sequence(index), rank % LANES);
            if lane == 0 {
                group = open_group(&mut joins, sequence.len());
            }
            let fields = [corpus.weights[index], corpus.tags[index], index as u32, sequence.len() as u32];
            for (column, value) in fields.into_iter().enumerate() {
                blocks[column * slots..][group.clone()].iter_mut().for_each(|block| block.0[lane] = value);
            }
            for (position, &event) in sequence.iter().enumerate() {
                let slot = group.start + position / PLANE;
                blocks[(FIELDS + event as usize) * slots + slot].0[lane] |= 1 << (position % PLANE);
            }
        }
        joins.push(0);
        Self { slots, alphabet, joins, blocks }
    }

    /// A bit for each event.
    pub fn every_event(&self) -> u64 {
        !u64::MAX.checked_shl(self.alphabet as u32).unwrap_or(0)
    }

    #[inline(always)]
    pub fn column(&self, event: Step) -> &[Block] {
        &self.blocks[(FIELDS + event as usize) * self.slots..][..self.slots]
    }

    #[inline(always)]
    pub fn field(&self, field: Field) -> &[Block] {
        &self.blocks[field as usize * self.slots..][..self.slots]
    }

    /// The slots of each group.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        (1..=self.slots)
            .filter(|&end| self.joins[end] == 0)
            .map(move |end| std::mem::replace(&mut start, end)..end)
    }

    pub fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<Block>()
    }

    /// Becomes the part of `old` in which the event's column meets `allowed`.
    #[inline(always)]
    pub fn pack<S: Simd>(
        &mut self,
        simd: S,
        old: &Self,
        event: Step,
        allowed: &[Block],
        packer: &mut Packer,
    ) {
        let Packer { moves, sources, planes, lanes } = packer;
        let (column, lengths) = (old.column(event), old.field(Field::Length));
        moves.clear();
        planes.clear();
        sources.clear();
        self.joins.clear();
        let mut total = 0;
        for group in old.groups() {
            let mut kept = 0;
            for slot in group.clone() {
                kept |= meeting(simd, &column[slot], &allowed[slot]);
            }
            if kept == 0 {
                continue;
            }
            // The first group has the most planes.
            planes.resize(planes.len().max(group.len()), 0..0);
            for (plane, slot) in group.clone().enumerate() {
                moves.push(Move { slot, kept, plane, to: total });
                planes[plane].end += kept.count_ones();
            }
            let leader = total.next_multiple_of(LANES as u32);
            if let Some(lane) = ones(kept.into()).nth((leader - total) as usize) {
                let slots = open_group(&mut self.joins, lengths[group.start].0[lane as usize] as usize);
                sources.extend((0..slots.len()).map(|plane| (plane, leader)));
            }
            total += kept.count_ones();
        }
        // A store may run a block past its last lane, so that much stays free after each plane.
        let mut room = 0;
        for plane in &mut *planes {
            plane.start = room;
            room += plane.end.next_multiple_of(LANES as u32) + LANES as u32;
        }
        for step in &mut *moves {
            step.to += planes[step.plane].start;
        }
        for (plane, lane) in &mut *sources {
            *lane += planes[*plane].start;
        }
        self.joins.push(0);
        (self.slots, self.alphabet) = (sources.len(), old.alphabet);

        // A few columns at a time share the work of turning a move's bits into a shuffle.
        let (room, last) = (room as usize / LANES, FIELDS + old.alphabet - 1);
        let lanes = at_least(lanes, TOGETHER * room);
        lanes.fill(Block::default());
        let blocks = at_least(&mut self.blocks, (last + 1) * self.slots);
        for (first, new) in (0..).step_by(TOGETHER).zip(blocks.chunks_mut(TOGETHER * self.slots)) {
            let columns: [_; TOGETHER] =
                from_fn(|nth| &old.blocks[last.min(first + nth) * old.slots..][..old.slots]);
            let mut flat = bytemuck::cast_slice_mut::<_, u32>(lanes).chunks_exact_mut(room * LANES);
            let flat: [_; TOGETHER] = from_fn(|_| &mut flat.next().unwrap_or_default()[..room * LANES]);
            for &Move { slot, kept, to, .. } in &*moves {
                for nth in 0..TOGETHER {
                    columns[nth][slot].compress(simd, kept, &mut flat[nth][to as usize..]);
                }
            }
            for (new, lanes) in new.chunks_exact_mut(self.slots).zip(lanes.chunks_exact(room)) {
                for (block, &(_, lane)) in new.iter_mut().zip(&*sources) {
                    *block = lanes[lane as usize / LANES];
                }
            }
        }
        self.repeat_fields();
    }

    /// A sequence that has joined longer ones lacks its fields in their further slots.
    #[inline(always)]
    fn repeat_fields(&mut self) {
        for field in self.blocks.chunks_exact_mut(self.slots).take(FIELDS) {
            for slot in (1..self.slots).filter(|&slot| self.joins[slot] != 0) {
                field[slot] = field[slot - 1];
            }
        }
    }
}

/// Adds the slots of a group whose longest sequence has this length.
fn open_group(joins: &mut Vec<u32>, longest: usize) -> Range<usize> {
    let start = joins.len();
    joins.push(0);
    joins.resize(start + longest.div_ceil(PLANE), u32::MAX);
    start..joins.len()
}
