//! Streams of bits, one for each position of many sequences, and the few operations on them.
//!
//! A stream has eight lanes, which fill a vector register. In a lane, sequences lie end to end with a *gap*
//! bit around each. Subtracting a 1 at the start of every sequence flips its bits up to the first that is
//! set, and its gap stops the borrow. So one subtraction finds the first match in every sequence at once.

use std::array::from_fn;
use std::ops::{Deref, DerefMut};

use crate::simd::kernels;

/// The lanes of a stream.
pub const LANES: usize = 8;

/// The same 64 positions of each lane.
pub type Row = [u64; LANES];

/// A row with every bit set.
pub const FULL: Row = [u64::MAX; LANES];

/// Rows that each lie within one cache line.
#[derive(Default)]
pub struct Stream {
    words: Vec<u64>,
    /// The words before the first row.
    skip: usize,
}

impl Stream {
    /// Makes it `height` rows long, with `word` everywhere.
    pub fn reset(&mut self, height: usize, word: u64) {
        self.words.clear();
        self.words.reserve((height + 1) * LANES);
        self.skip = self.words.as_ptr().align_offset(size_of::<Row>()) % LANES;
        self.words.resize(self.skip + height * LANES, word);
    }
}

impl Deref for Stream {
    type Target = [Row];

    fn deref(&self) -> &[Row] {
        self.words[self.skip..].as_chunks().0
    }
}

impl DerefMut for Stream {
    fn deref_mut(&mut self) -> &mut [Row] {
        self.words[self.skip..].as_chunks_mut().0
    }
}

kernels! {
    /// Sets what follows the first bit of `a & b` in each sequence, the closing gap included.
    pub fn after_first(out: &mut [Row], a: &[Row], b: &[Row], gaps: &[Row]) {
        let mut borrow = [1; LANES];
        for (((out, a), b), gaps) in out.iter_mut().zip(a).zip(b).zip(gaps) {
            let stops: [u64; LANES] = from_fn(|lane| (a[lane] & b[lane]) | gaps[lane]);
            let less: [u64; LANES] =
                from_fn(|lane| stops[lane].wrapping_sub(gaps[lane] << 1).wrapping_sub(borrow[lane]));
            // The next row borrows if a sequence starts there, or is still looking for its first bit.
            borrow = from_fn(|lane| ((less[lane] & !stops[lane]) | gaps[lane]) >> 63);
            *out = from_fn(|lane| !(less[lane] ^ stops[lane]));
        }
    }

    /// Writes each lane backwards, and the lanes in the opposite order.
    pub fn mirror(out: &mut [Row], stream: &[Row]) {
        for (out, word) in out.as_flattened_mut().iter_mut().zip(stream.as_flattened().iter().rev()) {
            *out = word.reverse_bits();
        }
    }

    /// The number of bits in `a & b`.
    pub fn count(a: &[Row], b: &[Row]) -> u64 {
        let (a, b, mut count) = (a.as_flattened(), words(b, a.len()), 0);
        for at in 0..a.len() {
            count += u64::from((a[at] & b[at]).count_ones());
        }
        count
    }

    /// Sets `out` to `a & b & !except`, and counts its bits.
    pub fn both_except(out: &mut [Row], a: &[Row], b: &[Row], except: &[Row]) -> u64 {
        let (a, b, except) = (words(a, out.len()), words(b, out.len()), words(except, out.len()));
        let (out, mut count) = (out.as_flattened_mut(), 0);
        for at in 0..out.len() {
            out[at] = a[at] & b[at] & !except[at];
            count += u64::from(out[at].count_ones());
        }
        count
    }

    /// Adds `a & b` to `out`, and counts the bits of `a & b`.
    pub fn add_both(out: &mut [Row], a: &[Row], b: &[Row]) -> u64 {
        let (a, b) = (words(a, out.len()), words(b, out.len()));
        let (out, mut count) = (out.as_flattened_mut(), 0);
        for at in 0..out.len() {
            out[at] |= a[at] & b[at];
            count += u64::from((a[at] & b[at]).count_ones());
        }
        count
    }
}

/// The words of the first `height` rows. The kernels index these, because an iterator's `sum` may be compiled
/// apart from them, and so without their vector instructions.
#[inline]
fn words(stream: &[Row], height: usize) -> &[u64] {
    stream[..height].as_flattened()
}

/// Sets the bits of `opens` that have no later bit of `closes` to themselves, matched like brackets.
/// `live` is what follows the first of `opens` in each sequence; nothing else is looked at.
pub fn unmatched(out: &mut [Row], opens: &[Row], closes: &[Row], live: &[Row], gaps: &[Row]) {
    let mut spare = [0u64; LANES];
    for row in (0..out.len()).rev() {
        for (lane, spare) in spare.iter_mut().enumerate() {
            let [opens, closes, live, gaps] = [opens, closes, live, gaps].map(|stream| stream[row][lane]);
            let (mut rest, mut lone) = (opens | ((closes | gaps) & live), 0);
            while rest != 0 {
                let bit = rest.ilog2();
                rest ^= 1 << bit;
                let (open, close) = (opens >> bit & 1, closes >> bit & 1);
                lone |= (open & u64::from(*spare == 0)) << bit;
                *spare = (*spare + close).saturating_sub(open) * (open | close);
            }
            out[row][lane] = lone;
        }
    }
}
