//! Fillers in the column layout.

use std::ops::Range;

use super::{ColumnProjection, kernels};
use crate::search::Filler;
use crate::simd::{Simd, at_least, ones, vectorized};

impl<S: Simd> ColumnProjection<S> {
    /// The short sequences at the end of the table refute the most, so they go first, in growing batches.
    pub(super) fn find_fillers(&mut self, mut gaps: Range<usize>, fillers: &mut Vec<Filler>) {
        let survivors = at_least(&mut self.survivors, self.pattern.len());
        // A filler is a frequent child of the prefix before it.
        gaps.clone().for_each(|gap| survivors[gap] = self.frames[gap].candidates);
        survivors[gaps.end..].fill(0);
        let (mut end, mut batch) = (self.stage().table.slots, 1);
        while end > 0 && !gaps.is_empty() {
            let mut start = end.saturating_sub(batch);
            while self.stage().table.joins[start] != 0 {
                start -= 1;
            }
            if start + 1 == end {
                // The same call, compiled without loops or carries. Most batches are one slot.
                vectorized!(self.simd, self.strike(start, 1, gaps.start));
            } else {
                vectorized!(self.simd, self.strike(start, end - start, gaps.start));
            }
            gaps.start = gaps.clone().find(|&gap| self.survivors[gap] != 0).unwrap_or(gaps.end);
            (end, batch) = (start, 3 * batch);
        }
        fillers.clear();
        for gap in gaps.rev() {
            fillers.extend(ones(self.survivors[gap]).map(|event| Filler { gap: gap as u32, event }));
        }
    }

    /// Strikes out the fillers, from `first_gap` on, that the sequences in `len` slots from `start` lack.
    #[inline(always)]
    fn strike(&mut self, start: usize, len: usize, first_gap: usize) {
        let (simd, depth) = (self.simd, self.pattern.len());
        let stage = &self.stages[self.frames[depth].stage];
        let joins = &stage.table.joins[start..][..=len];
        let occurrences = |index| stage.occurrences(&self.pattern, index).map(|set| &set[start..][..len]);
        let [column, allowed] = occurrences(depth - 1);
        let alive = kernels::sequences(simd, joins, column, allowed);
        if alive == 0 {
            return;
        }
        let (before, rooms) = at_least(&mut self.scratch, 2 * len).split_at_mut(len);
        for (before, after) in before.iter_mut().zip(&stage.after(depth)[start..][..len]) {
            before.store(!after.load(simd));
        }
        for gap in (first_gap..depth).rev() {
            let [column, allowed] = occurrences(gap);
            kernels::retreat(simd, joins, [column, allowed], before, None);
            let survivors = &mut self.survivors[gap];
            if *survivors == 0 || kernels::sequences(simd, joins, allowed, before) < alive {
                *survivors = 0;
                continue;
            }
            kernels::intersect(simd, allowed, before, rooms);
            for event in ones(*survivors) {
                let holders =
                    kernels::sequences(simd, joins, &stage.table.column(event)[start..][..len], rooms);
                *survivors ^= u64::from(holders < alive) << event;
            }
        }
    }
}
