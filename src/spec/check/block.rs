//! Laying sequences out in the lanes of a stream, and finding them again.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::bits::{FULL, LANES, Row};
use crate::database::Database;
use crate::simd;

/// The positions in a lane, unless one sequence needs more. The streams of a rule then stay in cache.
const LANE_BITS: usize = 2048;

/// Consecutive sequences that share their streams.
pub struct Block {
    /// The first sequence of each lane, and the one after the last lane.
    bounds: [usize; LANES + 1],
    /// The rows in a stream.
    pub height: usize,
}

/// A position in a database. For the gap that closes a sequence, only `sequence` has a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The index of the sequence.
    pub sequence: u32,
    /// The position in it, from 0.
    pub position: u32,
}

impl Block {
    /// Cuts a database into blocks.
    pub fn cut(db: &Database) -> Vec<Self> {
        let width = (db.parts().events.len() + db.len()).div_ceil(LANES - 1).clamp(64, LANE_BITS);
        let (mut blocks, mut next) = (Vec::new(), 0);
        while next < db.len() {
            let mut block = Self { bounds: [next; LANES + 1], height: 1 };
            for lane in 0..LANES {
                let mut used = 1;
                while next < db.len() && (used == 1 || used + db.span(next).len() < width) {
                    used += db.span(next).len() + 1;
                    next += 1;
                }
                block.bounds[lane + 1] = next;
                block.height = block.height.max(used.div_ceil(64));
            }
            blocks.push(block);
        }
        blocks
    }

    /// Each sequence, with its lane and the bits of its events.
    fn layout(&self, db: &Database) -> impl Iterator<Item = (usize, usize, Range<usize>)> {
        (0..LANES).flat_map(move |lane| {
            let mut end = 0;
            (self.bounds[lane]..self.bounds[lane + 1]).map(move |sequence| {
                let start = end + 1;
                end = start + db.span(sequence).len();
                (sequence, lane, start..end)
            })
        })
    }

    /// Draws each event in stream number `slots[event]` of `streams`, which are empty and lie end to end.
    pub fn draw_events(&self, db: &Database, slots: &[u32], streams: &mut [Row]) {
        for (sequence, lane, span) in self.layout(db) {
            for (bit, &event) in span.zip(db.sequence(sequence)) {
                streams[slots[event as usize] as usize * self.height + bit / 64][lane] |= 1 << (bit % 64);
            }
        }
    }

    /// Sets every bit of `out` but those of the events of the sequences that `chosen` accepts.
    pub fn draw_all_but(&self, db: &Database, out: &mut [Row], chosen: impl Fn(usize) -> bool) {
        out.fill(FULL);
        for (_, lane, span) in self.layout(db).filter(|(sequence, ..)| chosen(*sequence)) {
            for (row, words) in (span.start / 64..span.end.div_ceil(64)).zip(&mut out[span.start / 64..]) {
                let below = |bit: usize| !u64::MAX.unbounded_shl(bit.saturating_sub(row * 64) as u32);
                words[lane] &= !(below(span.end) & !below(span.start));
            }
        }
    }

    /// The places of the bits in `a & b`, in the order of the database.
    pub fn places<'a>(
        &'a self,
        db: &'a Database,
        [a, b]: [&'a [Row]; 2],
        mirrored: bool,
    ) -> impl Iterator<Item = Place> {
        (0..LANES).flat_map(move |lane| {
            let word = move |row: usize| {
                let (row, lane) =
                    if mirrored { (self.height - 1 - row, LANES - 1 - lane) } else { (row, lane) };
                a[row][lane] & b[row][lane]
            };
            let upright = move |row, word: u64| (row, if mirrored { word.reverse_bits() } else { word });
            let words = (0..self.height).map(move |row| (row, word(row))).filter(|&(_, word)| word != 0);
            let bits = words
                .map(move |(row, word)| upright(row, word))
                .flat_map(|(row, word)| simd::ones(word).map(move |bit| row * 64 + bit as usize));
            // A gap belongs to the sequence that it closes, which in a mirror is the one after it.
            let (mut sequence, mut start) = (self.bounds[lane], 1);
            bits.map(move |bit| {
                while bit + usize::from(mirrored) > start + db.span(sequence).len() {
                    start += db.span(sequence).len() + 1;
                    sequence += 1;
                }
                Place { sequence: sequence as u32, position: bit.saturating_sub(start) as u32 }
            })
        })
    }

    /// Whether one of the block's sequences is in `set`.
    pub fn meets(&self, set: &FixedBitSet) -> bool {
        !set.is_empty() && set.contains_any_in_range(self.bounds[0]..self.bounds[LANES])
    }
}
