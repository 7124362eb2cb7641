//! Sets of rows as bits, and their weighted sizes.
//!
//! All rows of a word weigh the same power of two, so a size is a sum of shifted popcounts.

use crate::simd::{kernels, ones};

/// One vector register's worth of rows.
pub type Block = [u64; 8];

/// The rows in a block.
pub const BLOCK_ROWS: usize = 512;

/// A set of rows.
#[derive(Clone, Debug)]
pub struct Bits(Vec<Block>);

impl Bits {
    /// The empty set, with room for `blocks`.
    pub fn new(blocks: usize) -> Self {
        Self(vec![Block::default(); blocks])
    }

    #[inline]
    pub fn word_mut(&mut self, word: usize) -> &mut u64 {
        &mut self.0.as_flattened_mut()[word]
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.0.as_flattened()[row / 64] >> (row % 64) & 1 == 1
    }

    /// The sequences that the rows stand for. `shifts` holds the weight of each word, as an exponent.
    pub fn weight(&self, shifts: &[Block]) -> u32 {
        weight(&self.0, shifts) as u32
    }
}

/// A set of rows that is compared with many others, and so knows where it is empty.
pub struct Probe {
    bits: Bits,
    occupied: Vec<u32>,
}

impl Probe {
    pub fn new(bits: Bits) -> Self {
        let blocks = (0..).zip(&bits.0).filter(|(_, block)| **block != Block::default());
        Self { occupied: blocks.map(|(index, _)| index).collect(), bits }
    }

    /// The weight of the rows that `other` lacks, unless that is more than `limit`.
    #[inline]
    pub fn weight_outside(&self, other: &Bits, shifts: &[Block], limit: u32) -> Option<u32> {
        weight_outside(&self.bits.0, &other.0, shifts, &self.occupied, limit)
    }

    /// Calls `visit` with each row that `other` lacks.
    pub fn each_outside(&self, other: &Bits, mut visit: impl FnMut(usize)) {
        let (own, other) = (self.bits.0.as_flattened(), other.0.as_flattened());
        for word in self.occupied.iter().flat_map(|&block| 8 * block as usize..8 * block as usize + 8) {
            ones(own[word] & !other[word]).for_each(|bit| visit(64 * word + bit as usize));
        }
    }
}

kernels! {
    fn weight(bits: &[Block], shifts: &[Block]) -> u64 {
        let words = bits.as_flattened().iter().zip(shifts.as_flattened());
        words.map(|(word, shift)| u64::from(word.count_ones()) << shift).sum()
    }

    /// Most candidate rules are wrong in many sequences, and leave after one block.
    fn weight_outside(
        own: &[Block],
        other: &[Block],
        shifts: &[Block],
        blocks: &[u32],
        limit: u32,
    ) -> Option<u32> {
        let mut total = 0;
        for &block in blocks {
            let (own, other, shifts) = (&own[block as usize], &other[block as usize], &shifts[block as usize]);
            total += (0..8).map(|at| u64::from((own[at] & !other[at]).count_ones()) << shifts[at]).sum::<u64>();
            if total > u64::from(limit) {
                return None;
            }
        }
        Some(total as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_agree_with_counting_row_by_row() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut blocks = |below| (0..5).map(|_| [(); 8].map(|()| random.u64(..below))).collect::<Vec<_>>();
        let (mut own, other, shifts) = (Bits(blocks(u64::MAX)), Bits(blocks(u64::MAX)), blocks(9));
        own.0[2] = Block::default();
        let weigh = |rows: &[usize]| rows.iter().map(|row| 1 << shifts.as_flattened()[row / 64]).sum::<u32>();
        let mut rows: Vec<_> = (0..5 * BLOCK_ROWS).filter(|&row| own.contains(row)).collect();
        assert_eq!(own.weight(&shifts), weigh(&rows));

        rows.retain(|&row| !other.contains(row));
        let (probe, mut visited) = (Probe::new(own), Vec::new());
        probe.each_outside(&other, |row| visited.push(row));
        assert_eq!(visited, rows);
        assert_eq!(probe.weight_outside(&other, &shifts, weigh(&rows)), Some(weigh(&rows)));
        assert_eq!(probe.weight_outside(&other, &shifts, weigh(&rows) - 1), None);
    }
}
