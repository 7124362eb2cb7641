//! Streams of bits, one for each position of many sequences, and the few operations on them.
//!
//! A stream has eight lanes, which fill a vector register. In a lane, sequences lie end to end with a *gap*
//! bit around each. Subtracting a 1 at the start of every sequence flips its bits up to the first that is
//! set, and its gap stops the borrow. So one subtraction finds the first match in every sequence at once.

use std::array::from_fn;

use multiversion::multiversion;

/// The lanes of a stream.
pub const LANES: usize = 8;

/// The same 64 positions of each lane.
pub type Row = [u64; LANES];

/// A row with every bit set.
pub const FULL: Row = [u64::MAX; LANES];

/// Compiles each function for several kinds of processor, one of which is chosen at run time.
macro_rules! kernels {
    ($($kernel:item)*) => {$(
        #[multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512vl+avx512vpopcntdq+gfni",
            "x86_64+avx512f+avx512bw+avx512vl",
            "x86_64+avx2+popcnt",
        ))]
        $kernel
    )*};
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

    /// Writes each lane backwards.
    pub fn mirror(out: &mut [Row], stream: &[Row]) {
        for (out, row) in out.iter_mut().zip(stream.iter().rev()) {
            *out = from_fn(|lane| row[lane].reverse_bits());
        }
    }

    /// The number of bits in `a & b`.
    pub fn count(a: &[Row], b: &[Row]) -> u64 {
        let words = a.as_flattened().iter().zip(b.as_flattened());
        words.map(|(a, b)| u64::from((a & b).count_ones())).sum()
    }

    /// Sets `out` to `a & b & !except`.
    pub fn both_except(out: &mut [Row], a: &[Row], b: &[Row], except: &[Row]) {
        for (((out, a), b), except) in out.iter_mut().zip(a).zip(b).zip(except) {
            *out = from_fn(|lane| a[lane] & b[lane] & !except[lane]);
        }
    }

    /// Adds `a & b` to `out`.
    pub fn add_both(out: &mut [Row], a: &[Row], b: &[Row]) {
        for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
            *out = from_fn(|lane| out[lane] | (a[lane] & b[lane]));
        }
    }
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

/// The numbers of the bits that are set, in order.
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
