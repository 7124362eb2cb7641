//! Projecting with bits, for patterns that few items can extend.
//!
//! A *cell* is 32 neighbouring itemsets of a sequence. A table has, for each cell and item, a bit for each
//! itemset that holds the item. The items lie side by side, so one vector instruction counts sixteen children.

use fearless_simd::u32x16;

use super::wide::Spot;
use crate::patterns::{JOINED, item};
use crate::search::{Child, Corpus, Step};
use crate::simd::{Block, LANES, Select, Simd, SimdBase, SimdMask, at_least, ones};

/// Sets of items are single words.
const MAX_ITEMS: usize = 64;

/// The itemsets of a cell.
const PLANE: u32 = u32::BITS;

/// What lies ahead of one pattern, for all its descendants.
#[derive(Default)]
pub struct Table {
    /// Sorted. An item's index here is its number.
    items: Vec<Step>,
    /// For each item of the corpus its number, or [`MAX_ITEMS`].
    numbers: Vec<u8>,
    /// For each cell, a block for every sixteen items.
    blocks: Vec<Block>,
}

/// A pattern's itemsets within a cell.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// Where its blocks start in the table.
    start: usize,
    sequence: u32,
    /// The sequence's weight in its last cell, and 0 in the others.
    weight: u32,
    /// The itemsets that can be the pattern's last, and those after the first such.
    ends: u32,
    after: u32,
}

impl Cell {
    /// All ones if the next cell is of the same sequence.
    #[inline]
    fn goes_on(&self) -> u32 {
        u32::from(self.weight == 0).wrapping_neg()
    }
}

impl Table {
    /// Numbers the items of these children, if they are few enough.
    pub fn number(&mut self, children: &[Child], corpus: &Corpus) -> bool {
        self.numbers.resize(corpus.alphabet.len(), MAX_ITEMS as u8);
        self.items.drain(..).for_each(|item| self.numbers[item as usize] = MAX_ITEMS as u8);
        self.items.extend(children.iter().take(2 * MAX_ITEMS + 1).map(|child| item(child.step)));
        self.items.sort_unstable();
        self.items.dedup();
        (0..MAX_ITEMS as u8)
            .zip(&self.items)
            .for_each(|(number, &item)| self.numbers[item as usize] = number);
        self.items.len() <= MAX_ITEMS
    }

    /// Takes in what lies ahead of a pattern's spots, and gives `frame` that pattern's cells.
    pub fn fill(&mut self, corpus: &Corpus, spots: &[Spot], frame: &mut Narrow) {
        let width = self.items.len().div_ceil(LANES);
        self.blocks.clear();
        frame.cells.clear();
        for spots in spots.chunk_by(|a, b| a.sequence == b.sequence) {
            let Spot { sequence, after: from } = spots[0];
            let mut cell = Cell { start: self.blocks.len(), sequence, weight: 0, ends: 1, after: !1 };
            // The last block takes the items that have no number, which saves a branch.
            let mut bits = [Block::default(); MAX_ITEMS / LANES + 1];
            let (mut later, mut position) = (&spots[1..], 0);
            for at in from..corpus.ends[sequence as usize] {
                let step = corpus.events[at as usize];
                position += u32::from(step & JOINED == 0);
                if position == PLANE {
                    self.blocks.extend(&std::mem::take(&mut bits)[..width]);
                    frame.cells.push(cell);
                    (cell.start, cell.ends, cell.after, position) = (self.blocks.len(), 0, !0, 0);
                }
                let number = usize::from(self.numbers[item(step) as usize]);
                bits[number / LANES].0[number % LANES] |= 1 << position;
                if later.first().is_some_and(|spot| spot.after == at + 1) {
                    (cell.ends, later) = (cell.ends | 1 << position, &later[1..]);
                }
            }
            self.blocks.extend(&bits[..width]);
            frame.cells.push(Cell { weight: corpus.weights[sequence as usize], ..cell });
        }
        frame.len = frame.cells.len();
        frame.candidates = !u64::MAX.checked_shl(self.items.len() as u32).unwrap_or(0);
    }

    pub fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<Block>()
    }
}

/// The cells of a pattern: in each sequence, those from its first end on.
#[derive(Default)]
pub struct Narrow {
    len: usize,
    cells: Vec<Cell>,
    /// The number of the pattern's last item.
    last: u32,
    /// The items that may extend the pattern; after counting, those that do.
    candidates: u64,
}

impl Narrow {
    /// The sequences that contain the pattern.
    pub fn sequences(&self) -> impl Iterator<Item = u32> + Clone {
        self.cells[..self.len].iter().filter(|cell| cell.weight > 0).map(|cell| cell.sequence)
    }

    pub fn bytes(&self) -> usize {
        self.cells.capacity() * size_of::<Cell>()
    }

    /// Appends the pattern's children.
    #[allow(clippy::inline_always)]
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, table: &Table, min_support: u32, children: &mut Vec<Child>) {
        // Both have the items that follow the pattern, and then those that join it.
        let (mut supports, zero) = ([[Block::default(); MAX_ITEMS / LANES]; 2], u32x16::splat(simd, 0));
        let mut frequent = [0u64; 2];
        for block in (0..MAX_ITEMS / LANES).filter(|block| (self.candidates >> (block * LANES)) as u16 != 0) {
            let (mut sums, mut met) = ([zero; 2], [zero; 2]);
            for cell in &self.cells[..self.len] {
                let bits = table.blocks[cell.start + block].load(simd);
                for (kind, allowed) in [cell.after, cell.ends].into_iter().enumerate() {
                    let found = met[kind] | (bits & allowed);
                    sums[kind] = found.simd_eq(0).select(sums[kind], sums[kind] + cell.weight);
                    met[kind] = found & cell.goes_on();
                }
            }
            for (kind, sum) in sums.into_iter().enumerate() {
                supports[kind][block].store(sum);
                frequent[kind] |= sum.simd_ge(min_support).to_bitmask() << (block * LANES);
            }
        }
        frequent[1] &= !1 << self.last;
        self.candidates = frequent[0] | frequent[1];
        for ((frequent, supports), mark) in frequent.into_iter().zip(&supports).zip([0, JOINED]) {
            children.extend(ones(frequent).map(|number| number as usize).map(|number| Child {
                step: table.items[number] | mark,
                support: supports[number / LANES].0[number % LANES],
                slot: 0,
            }));
        }
    }

    /// Becomes the frame of a child of `parent`.
    pub fn project(&mut self, table: &Table, parent: &Self, step: Step) {
        let number = usize::from(table.numbers[item(step) as usize]);
        let (cells, mut len, mut earlier) = (at_least(&mut self.cells, parent.len), 0, 0);
        for cell in &parent.cells[..parent.len] {
            let allowed = if step & JOINED == 0 { cell.after } else { cell.ends };
            let ends = table.blocks[cell.start + number / LANES].0[number % LANES] & allowed;
            cells[len] = Cell { ends, after: (ends ^ ends.wrapping_neg()) | earlier, ..*cell };
            len += usize::from(ends | earlier != 0);
            earlier = u32::from(ends | earlier != 0).wrapping_neg() & cell.goes_on();
        }
        (self.len, self.last, self.candidates) = (len, number as u32, parent.candidates);
    }
}
