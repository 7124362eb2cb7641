//! Choosing a layout from the shape of the data.

use fearless_simd::dispatch;

use super::columns::{self, Columns};
use super::rows::{Rows, with_symbol};
use super::{Corpus, Embeddings, Layout};
use crate::Result;
use crate::budget::Claim;
use crate::simd::{self, LANES, forced};

/// Indexes a corpus for a search down to `min_support`, and adds the index to `claim`.
pub fn lay_out(
    corpus: &Corpus,
    min_support: u32,
    claim: &mut Claim<'_>,
) -> Result<Box<dyn Layout<dyn Embeddings>>> {
    let level = simd::level();
    if takes_columns(corpus, min_support) {
        claim.grow(columns::bytes(corpus))?;
        return Ok(dispatch!(level, simd => Box::new(Columns::new(simd, corpus)) as _));
    }
    with_symbol!(corpus, T => dispatch!(level, simd => {
        Ok(Box::new(Rows::<_, T>::new(simd, corpus, min_support, claim)?) as _)
    }))
}

/// Whether [`lay_out`] chooses columns.
pub(super) fn takes_columns(corpus: &Corpus, min_support: u32) -> bool {
    corpus.alphabet.len() <= columns::MAX_EVENTS
        && !forced("rows")
        && (forced("columns") || suits_columns(corpus, min_support))
}

/// A step costs columns a pass over whole sequences for every candidate event, and rows a constant for each
/// sequence. So columns need short sequences, and enough distinct ones in a barely frequent pattern, as most
/// are, to fill a vector. On x86-64 they also need AVX2.
fn suits_columns(corpus: &Corpus, min_support: u32) -> bool {
    #[cfg(target_arch = "x86_64")]
    if simd::level().as_avx2().is_none() {
        return false;
    }
    let weight: u64 = corpus.weights.iter().copied().map(u64::from).sum();
    let fills_lanes = u64::from(min_support) * corpus.len() as u64 >= LANES as u64 * weight;
    fills_lanes && columns::slots(corpus) * LANES <= 8 * corpus.len()
}
