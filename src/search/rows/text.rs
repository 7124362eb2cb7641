//! The corpus as one string of narrow symbols.

use std::cmp::Reverse;
use std::marker::PhantomData;

use rayon::prelude::*;

use super::index::Index;
use super::track::{RARE, Track, WINDOW};
use crate::Result;
use crate::budget::Claim;
use crate::database::check_size;
use crate::search::{Corpus, Step};
use crate::simd::Simd;

/// Longer sequences are indexed.
const LONG: usize = 4 * WINDOW as usize;

/// An integer type wide enough for every event of a corpus and one more value.
pub trait Symbol: Copy + Default + Into<u32> + Send + Sync + 'static {
    /// Keeps the low bits.
    fn narrow(value: u32) -> Self;
}

macro_rules! impl_symbol {
    ($($symbol:ty),*) => {$(
        impl Symbol for $symbol {
            #[inline(always)]
            fn narrow(value: u32) -> Self {
                value as Self
            }
        }
    )*};
}
impl_symbol!(u8, u16, u32);

/// Evaluates `$body` with `$symbol` as the narrowest [`Symbol`] for a corpus.
macro_rules! with_symbol {
    ($corpus:expr, $symbol:ident => $body:expr) => {
        match $corpus.alphabet.len() {
            ..=0xFF => {
                type $symbol = u8;
                $body
            }
            0x100..=0xFFFF => {
                type $symbol = u16;
                $body
            }
            _ => {
                type $symbol = u32;
                $body
            }
        }
    };
}
pub(crate) use with_symbol;

/// Every sequence after a separator, which is where the empty pattern ends.
///
/// Positions count through the whole text.
pub struct Text<S, T> {
    pub(super) simd: S,
    /// The first bytes of the symbols, their second bytes, and so on, since bytes compare fastest. Padded, so that
    /// a window can start anywhere.
    planes: [Vec<u8>; 4],
    /// With symbols of several bytes: a code of one byte for each event, and the text in those codes, padded alike.
    /// The commonest events have a code of their own, and the others share `RARE`.
    codes: Vec<u8>,
    sketch: Vec<u8>,
    /// The separator before each sequence, and the one after the last.
    separators: Vec<u32>,
    /// For each sequence its different events, the one that occurs last first.
    pub(super) distinct: Vec<T>,
    /// Where each sequence starts in `distinct`, and where the last ends.
    pub(super) distinct_starts: Vec<u32>,
    /// For each position, how many different events follow it: a prefix of its sequence's `distinct`.
    pub(super) ahead: Vec<T>,
    /// For each event, whether some sequence holds it twice.
    repeats: Vec<bool>,
    index: Index,
}

/// The columns of a [`Text`] for some of its sequences.
#[derive(Default)]
struct Piece<T> {
    symbols: Vec<T>,
    ahead: Vec<T>,
    distinct: Vec<T>,
    distinct_lens: Vec<u32>,
    repeats: Vec<bool>,
}

impl<T: Symbol> Piece<T> {
    fn new(corpus: &Corpus, sequences: std::ops::Range<usize>) -> Self {
        let mut piece = Self { repeats: vec![false; corpus.alphabet.len()], ..Self::default() };
        let mut seen_in = vec![usize::MAX; corpus.alphabet.len()];
        for index in sequences {
            let (sequence, start, first) =
                (corpus.sequence(index), piece.symbols.len(), piece.distinct.len());
            piece.symbols.push(T::narrow(u32::MAX));
            piece.symbols.extend(sequence.iter().map(|&event| T::narrow(event)));
            piece.ahead.resize(piece.symbols.len(), T::default());
            piece.distinct.resize(first + sequence.len(), T::default());
            let mut count = 0;
            for (ahead, &event) in piece.ahead[start..].iter_mut().zip(sequence).rev() {
                let seen = std::mem::replace(&mut seen_in[event as usize], index) == index;
                piece.repeats[event as usize] |= seen;
                piece.distinct[first + count] = T::narrow(event);
                count += usize::from(!seen);
                *ahead = T::narrow(count as u32);
            }
            piece.distinct.truncate(first + count);
            piece.distinct_lens.push(count as u32);
        }
        piece
    }
}

impl<S: Simd, T: Symbol> Text<S, T> {
    /// Encodes a corpus, and adds its size to `claim`.
    pub fn new(simd: S, corpus: &Corpus, claim: &mut Claim<'_>) -> Result<Self> {
        let len = corpus.events.len() + corpus.len();
        check_size(len)?;
        let separators: Vec<u32> =
            [0].into_iter().chain((1..).zip(&corpus.ends).map(|(n, end)| n + end)).collect();
        let short = (0..corpus.len()).take_while(|&index| corpus.sequence(index).len() <= LONG).count();
        let indexed = separators[short];
        claim.grow((3 * size_of::<T>() + 1) * len + 8 * corpus.len() + 12 * (len - indexed as usize))?;

        let size = corpus.len().div_ceil(rayon::current_num_threads()).max(1);
        let starts = (0..corpus.len()).into_par_iter().step_by(size);
        let pieces: Vec<Piece<T>> =
            starts.map(|at| Piece::new(corpus, at..corpus.len().min(at + size))).collect();
        let whole = pieces.into_iter().fold(Piece::new(corpus, 0..0), |mut whole, piece| {
            whole.symbols.extend(piece.symbols);
            whole.ahead.extend(piece.ahead);
            whole.distinct.extend(piece.distinct);
            whole.distinct_lens.extend(piece.distinct_lens);
            whole.repeats.iter_mut().zip(piece.repeats).for_each(|(any, repeats)| *any |= repeats);
            whole
        });
        claim.grow(0)?;

        let long = whole.symbols[indexed as usize..].iter().map(|&symbol| symbol.into());
        let index = Index::new(long, indexed, corpus.alphabet.len());
        let planes = std::array::from_fn(|plane| {
            let bytes = whole.symbols.iter().map(|&symbol| (symbol.into() >> (8 * plane)) as u8);
            let padded = bytes.chain([u8::MAX; WINDOW as usize]);
            if plane < size_of::<T>() { padded.collect() } else { Vec::new() }
        });
        let (mut codes, mut sketch) = (Vec::new(), Vec::new());
        if size_of::<T>() > 1 {
            codes = short_codes(&whole.distinct, corpus.alphabet.len());
            let bytes =
                whole.symbols.iter().map(|&symbol| *codes.get(symbol.into() as usize).unwrap_or(&RARE));
            sketch = bytes.chain([RARE; WINDOW as usize]).collect();
        }
        let mut distinct_starts = whole.distinct_lens;
        distinct_starts.push(0);
        distinct_starts.iter_mut().fold(0, |start, len| start + std::mem::replace(len, start));
        let Piece { ahead, distinct, repeats, .. } = whole;
        Ok(Self { simd, planes, codes, sketch, separators, distinct, distinct_starts, ahead, repeats, index })
    }

    /// The instruction set.
    pub fn simd(&self) -> S {
        self.simd
    }

    /// The number of different events.
    pub fn alphabet(&self) -> usize {
        self.repeats.len()
    }

    /// Whether some sequence holds this event twice.
    #[inline(always)]
    pub fn repeats(&self, event: Step) -> bool {
        self.repeats[event as usize]
    }

    /// The position of a sequence's first event.
    #[inline(always)]
    pub fn start(&self, sequence: u32) -> u32 {
        self.separators[sequence as usize] + 1
    }

    /// The position after a sequence's last event.
    #[inline(always)]
    pub fn end(&self, sequence: u32) -> u32 {
        self.separators[sequence as usize + 1]
    }

    /// The event at a position, or a number beyond the alphabet between sequences.
    #[inline(always)]
    pub(super) fn symbol(&self, position: u32) -> Step {
        (0..size_of::<T>()).map(|plane| u32::from(self.planes[plane][position as usize]) << (8 * plane)).sum()
    }

    /// The way to find an event.
    #[inline(always)]
    pub fn track(&self, event: Step) -> Track<'_, S, T> {
        // Equal lengths let one test of bounds serve all planes.
        let plane =
            |plane: usize| &self.planes[plane][..usize::from(plane < size_of::<T>()) * self.planes[0].len()];
        let planes = [plane(0), plane(1), plane(2), plane(3)];
        let code = if size_of::<T>() > 1 { self.codes[event as usize] } else { RARE };
        Track {
            simd: self.simd,
            event,
            planes,
            code,
            sketch: &self.sketch,
            index: &self.index,
            symbol: PhantomData,
        }
    }
}

/// For each event its rank by frequency, or `RARE`.
fn short_codes<T: Symbol>(events: &[T], alphabet: usize) -> Vec<u8> {
    let mut counts = vec![0u32; alphabet];
    for &event in events {
        counts[event.into() as usize] += 1;
    }
    let mut order: Vec<_> = (0..alphabet).collect();
    order.sort_unstable_by_key(|&event| Reverse(counts[event]));
    let mut codes = vec![RARE; alphabet];
    (0..RARE).zip(order).for_each(|(code, event)| codes[event] = code);
    codes
}
