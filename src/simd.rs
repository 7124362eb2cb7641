//! Choosing an instruction set at run time.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use fearless_simd::prelude::*;
use fearless_simd::{Level, u32x16};

/// The number of 32-bit lanes that vector code works on at once.
pub const LANES: usize = 16;

/// One vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [u32; LANES]);

impl Block {
    /// Every bit set.
    pub const FULL: Self = Self([u32::MAX; LANES]);

    /// Into registers.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }

    /// Writes the lanes that `kept` names to the start of `out`, which must have room for all. Zeros follow them.
    #[inline(always)]
    pub fn compress<S: Simd>(&self, simd: S, kept: u32, out: &mut [u32]) {
        // Vectors of the processor's own width, because joining the halves of a wider one is slow.
        let (width, out) = (S::u32s::LEN, &mut out[..LANES]);
        for first in (0..LANES).step_by(width) {
            let lanes = S::u32s::from_slice(simd, &self.0[first..first + width]);
            let packed = lanes.compress(S::mask32s::from_bitmask(simd, u64::from(kept >> first)));
            packed.store_slice(&mut out[(kept & ((1 << first) - 1)).count_ones() as usize..][..width]);
        }
    }

    /// Out of registers.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: u32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// Whether `RECRULES_ENGINE` holds this word. It forces a layout, zooming or an older instruction set, for tests and
/// benchmarks; no result depends on it.
pub fn forced(word: &str) -> bool {
    std::env::var("RECRULES_ENGINE").is_ok_and(|words| words.split(',').any(|given| given == word))
}

/// How many instruction sets below the best `RECRULES_ENGINE` asked to go, when it was last read.
static HANDICAP: AtomicU8 = AtomicU8::new(0);

/// Takes the instruction set from `RECRULES_ENGINE`, which is too slow to read in every kernel.
pub fn configure() {
    HANDICAP.store(if forced("portable") { 2 } else { forced("avx2").into() }, Relaxed);
}

/// The best instruction set of this processor.
#[inline]
pub fn level() -> Level {
    match HANDICAP.load(Relaxed) {
        0 => Level::new(),
        #[cfg(target_arch = "x86_64")]
        1 => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::baseline(),
    }
}

/// Defines plain functions that are compiled for every instruction set, and choose one at each call.
macro_rules! kernels {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) $(-> $out:ty)? $body:block)*) => {$(
        $(#[$doc])*
        $vis fn $name($($arg: $type),*) $(-> $out)? {
            #[inline(always)]
            fn kernel($($arg: $type),*) $(-> $out)? $body
            fearless_simd::dispatch!($crate::simd::level(), _simd => kernel($($arg),*))
        }
    )*};
}
pub(crate) use kernels;

/// Compiles `$body` for the instruction set of the token `$simd`. What it calls must be inlined into it.
macro_rules! vectorized {
    ($simd:expr, $body:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

/// Lengthens a buffer that is reused, and never shortens it.
#[inline(always)]
pub fn at_least<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        grow(buffer, len);
    }
    &mut buffer[..len]
}

#[cold]
fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    buffer.resize(len, T::default());
}

/// The numbers of the set bits, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
