//! Choosing a layout from the shape of the data.

use fearless_simd::dispatch;

use super::columns::{self, Columns};
use super::rows::{Rows, with_symbol};
use super::simd::{self, LANES, forced};
use super::{Corpus, Layout, Occurrences};
use crate::Result;
use crate::budget::Claim;

/// Indexes a corpus for a search down to `min_support`, and adds the index to `claim`.
pub fn lay_out(
    corpus: &Corpus,
    min_support: u32,
    claim: &mut Claim<'_>,
) -> Result<Box<dyn Layout<dyn Occurrences>>> {
    let possible = corpus.alphabet.len() <= columns::MAX_EVENTS;
    let level = simd::level();
    if possible && !forced("rows") && (forced("columns") || suits_columns(corpus)) {
        claim.grow(columns::bytes(corpus))?;
        return Ok(dispatch!(level, simd => Box::new(Columns::new(simd, corpus)) as _));
    }
    with_symbol!(corpus, T => dispatch!(level, simd => {
        Ok(Box::new(Rows::<_, T>::new(simd, corpus, min_support, claim)?) as _)
    }))
}

/// A step costs columns a pass over whole sequences, for every candidate event; it costs rows a constant
/// for each sequence. So columns need enough sequences to fill their lanes, and short ones.
fn suits_columns(corpus: &Corpus) -> bool {
    corpus.len() >= LANES && columns::slots(corpus) * LANES <= 8 * corpus.len()
}
