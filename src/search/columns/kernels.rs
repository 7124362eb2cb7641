//! Passes over sets of positions, sixteen sequences at a time.
//!
//! Every slice has one entry a slot. `joins` has one more: it is all ones where a slot continues the sequences
//! of the slot before it, so that a carry is cut by masking.

use std::iter::zip;

use fearless_simd::u32x16;

use crate::simd::{Block, Select, Simd, SimdBase, SimdInt, SimdMask};

#[inline(always)]
fn zero<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::splat(simd, 0)
}

/// The bits above the lowest one, and all bits in the lanes where an earlier slot had one.
#[inline(always)]
fn above_lowest<S: Simd>(bits: u32x16<S>, join: u32, carry: &mut u32x16<S>) -> u32x16<S> {
    let (negated, earlier) = (zero(bits.simd) - bits, *carry & join);
    *carry = earlier | ((bits | negated).cast_signed() >> 31).cast_unsigned();
    (bits ^ negated) | earlier
}

/// The mirror of [`above_lowest`].
#[inline(always)]
fn below_highest<S: Simd>(bits: u32x16<S>, join: u32, carry: &mut u32x16<S>) -> u32x16<S> {
    let (mut below, later) = (bits >> 1, *carry & join);
    *carry = bits.simd_eq(0).select(later, !zero(bits.simd));
    for shift in [1, 2, 4, 8, 16] {
        below |= below >> shift;
    }
    below | later
}

/// Sets `after` to the positions after the first one that is in both `column` and `allowed`.
#[inline(always)]
pub fn advance<S: Simd>(simd: S, joins: &[u32], column: &[Block], allowed: &[Block], after: &mut [Block]) {
    let mut carry = zero(simd);
    for ((column, allowed), (after, &join)) in zip(zip(column, allowed), zip(after, joins)) {
        after.store(above_lowest(column.load(simd) & allowed.load(simd), join, &mut carry));
    }
}

/// Narrows `before` to the positions before its last one that is in both `column` and `allowed`.
/// With `weights`, also counts all such positions.
#[inline(always)]
pub fn retreat<S: Simd>(
    simd: S,
    joins: &[u32],
    [column, allowed]: [&[Block]; 2],
    before: &mut [Block],
    weights: Option<&[Block]>,
) -> u32 {
    let (mut carry, mut sum) = (zero(simd), zero(simd));
    let len = before.len();
    let (joins, column, allowed) = (&joins[1..=len], &column[..len], &allowed[..len]);
    for slot in (0..len).rev() {
        let found = column[slot].load(simd) & allowed[slot].load(simd) & before[slot].load(simd);
        before[slot].store(below_highest(found, joins[slot], &mut carry));
        if let Some(weights) = weights {
            sum += found.count_ones() * weights[slot].load(simd);
        }
    }
    sum.reduce_sum()
}

/// The positions in both `column` and `allowed`, each counted with its sequence's weight.
#[inline(always)]
pub fn count<S: Simd>(simd: S, column: &[Block], allowed: &[Block], weights: &[Block]) -> u32 {
    let mut sum = zero(simd);
    for ((column, allowed), weights) in zip(zip(column, allowed), weights) {
        sum += (column.load(simd) & allowed.load(simd)).count_ones() * weights.load(simd);
    }
    sum.reduce_sum()
}

/// For each column, the wrapping sum of `weights` over the sequences in which it meets `allowed`.
#[inline(always)]
pub fn weigh<S: Simd, const N: usize>(
    simd: S,
    joins: &[u32],
    mut columns: [&[Block]; N],
    allowed: &[Block],
    weights: &[Block],
) -> [u32; N] {
    let len = allowed.len();
    let (joins, weights) = (&joins[1..=len], &weights[..len]);
    for column in &mut columns {
        *column = &column[..len];
    }
    let (mut sums, mut met) = ([zero(simd); N], [zero(simd); N]);
    for slot in 0..len {
        for index in 0..N {
            met[index] |= columns[index][slot].load(simd) & allowed[slot].load(simd);
        }
        // Groups come longest first, so this branch is easy to predict.
        if joins[slot] == 0 {
            for index in 0..N {
                sums[index] += met[index].simd_eq(0).select(zero(simd), weights[slot].load(simd));
                met[index] = zero(simd);
            }
        }
    }
    let mut totals = [0; N];
    for (total, sum) in zip(&mut totals, sums) {
        *total = sum.reduce_sum();
    }
    totals
}

/// A bit for each lane in which two sets meet.
#[inline(always)]
pub fn meeting<S: Simd>(simd: S, a: &Block, b: &Block) -> u32 {
    (a.load(simd) & b.load(simd)).simd_ne(0).to_bitmask() as u32
}

/// The number of sequences in which `column` meets `allowed`.
#[inline(always)]
pub fn sequences<S: Simd>(simd: S, joins: &[u32], column: &[Block], allowed: &[Block]) -> u32 {
    let (mut count, mut met) = (0, 0);
    for ((column, allowed), join) in zip(zip(column, allowed), joins) {
        let (earlier, here) = (met & join, meeting(simd, column, allowed));
        count += (here & !earlier).count_ones();
        met = earlier | here;
    }
    count
}

/// Sets `both` to the positions in `a` and in `b`.
#[inline(always)]
pub fn intersect<S: Simd>(simd: S, a: &[Block], b: &[Block], both: &mut [Block]) {
    for ((a, b), both) in zip(zip(a, b), both) {
        both.store(a.load(simd) & b.load(simd));
    }
}

/// Makes one move of a trial, and says whether any mark is left.
#[inline(always)]
pub fn spread<S: Simd>(simd: S, joins: &[u32], stop: &[Block], keep: &[Block], marks: &mut [Block]) -> bool {
    let (mut carry, mut any) = (zero(simd), zero(simd));
    for ((stop, keep), (marks, &join)) in zip(zip(stop, keep), zip(marks, joins)) {
        let (old, open) = (marks.load(simd), !stop.load(simd));
        let seeds = old << 1 | (carry & join);
        // Adding a seed to a run of open positions clears the run and sets the bit that ends it.
        let spread = (((seeds & open) + open) ^ open) | seeds;
        carry = (old | (spread & open)) >> 31;
        marks.store(spread & keep.load(simd));
        any |= spread & keep.load(simd);
    }
    any.simd_ne(0).any_true()
}
