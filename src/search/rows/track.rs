//! Where one event occurs in the text, 64 positions at a time.

use std::marker::PhantomData;

use fearless_simd::u8x64;

use super::index::Index;
use crate::search::Step;
use crate::simd::{Simd, SimdBase, SimdMask};

/// The symbols that one comparison covers.
pub const WINDOW: u32 = 64;

/// The short code of an event that has none of its own.
pub const RARE: u8 = u8::MAX;

/// One event's view of a text of symbols `T`. A range `from..to` must lie within one sequence.
///
/// It holds by value all that a loop over rows needs, so that this stays in registers.
#[derive(Clone, Copy)]
pub struct Track<'a, S, T> {
    pub(super) simd: S,
    pub(super) event: Step,
    pub(super) planes: [&'a [u8]; 4],
    pub(super) code: u8,
    pub(super) sketch: &'a [u8],
    pub(super) index: &'a Index,
    pub(super) symbol: PhantomData<T>,
}

/// The occurrences from one on, as far as the window in which it was found: a bit for each, and then one that
/// marks where the window ends.
#[derive(Clone, Copy, Default)]
pub struct Echo(u64);

impl<S: Simd, T> Track<'_, S, T> {
    /// A bit for each position of the window at `from` that holds the event.
    #[inline(always)]
    fn compare(&self, from: u32) -> u64 {
        let window = from as usize..from as usize + WINDOW as usize;
        if self.code != RARE {
            return u8x64::from_slice(self.simd, &self.sketch[window]).simd_eq(self.code).to_bitmask();
        }
        let mut equal =
            u8x64::from_slice(self.simd, &self.planes[0][window.clone()]).simd_eq(self.event as u8);
        for plane in 1..size_of::<T>() {
            let bytes = u8x64::from_slice(self.simd, &self.planes[plane][window.clone()]);
            equal &= bytes.simd_eq((self.event >> (8 * plane)) as u8);
        }
        equal.to_bitmask()
    }

    /// The same, without the positions from `to` on.
    #[inline(always)]
    pub(super) fn matches(&self, from: u32, to: u32) -> u64 {
        self.compare(from) & !u64::MAX.checked_shl(to - from).unwrap_or(0)
    }

    /// The first position from `from` on that holds the event. The sequence must have one.
    #[inline(always)]
    pub fn next(&self, from: u32) -> u32 {
        self.next_with_echo(from).0
    }

    /// The same, and what else the search has seen.
    #[inline(always)]
    pub fn next_with_echo(&self, mut from: u32) -> (u32, Echo) {
        loop {
            let found = self.compare(from);
            if found != 0 {
                let skipped = found.trailing_zeros();
                return (from + skipped, Echo((found | 1 << 63) >> skipped));
            }
            from += WINDOW;
            if self.index.covers(from) {
                return (self.index.position(self.index.rank(self.event, from)), Echo(1));
            }
        }
    }

    /// Whether the event occurs in a range.
    #[inline(always)]
    pub fn occurs(&self, from: u32, to: u32) -> bool {
        let near = self.matches(from, to) != 0;
        if to - from <= WINDOW { near } else { near || self.scan_far(from, to).0 > 0 }
    }

    /// How often the event occurs in a range, and the last place. It must occur at `from`.
    #[inline(always)]
    pub fn scan(&self, from: u32, to: u32) -> (u32, u32) {
        if to - from > WINDOW { self.scan_far(from, to) } else { tally(from, self.matches(from, to)) }
    }

    /// The same, from the echo of `from` if that reaches far enough.
    #[inline(always)]
    pub fn recall(&self, from: u32, Echo(echo): Echo, to: u32) -> (u32, u32) {
        if to - from <= (echo | 1).ilog2() {
            tally(from, echo & !(u64::MAX << (to - from)))
        } else {
            self.scan(from, to)
        }
    }

    #[inline(always)]
    fn scan_far(&self, mut from: u32, to: u32) -> (u32, u32) {
        if self.index.covers(from) {
            let (first, end) = (self.index.rank(self.event, from), self.index.rank(self.event, to));
            return (end - first, if end > first { self.index.position(end - 1) } else { from });
        }
        let (mut count, mut last) = (0, from);
        while from < to {
            let found = self.matches(from, to);
            count += found.count_ones();
            last = if found == 0 { last } else { from + found.ilog2() };
            from += WINDOW;
        }
        (count, last)
    }
}

/// The number of the positions in a window, and the last.
#[inline(always)]
fn tally(from: u32, found: u64) -> (u32, u32) {
    (found.count_ones(), from + (found | 1).ilog2())
}
