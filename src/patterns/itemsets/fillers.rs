//! Fillers among itemsets.
//!
//! An item is a filler if, in every sequence and without moving the pattern's first end, it fits as an itemset
//! of its own into one gap, or into one of the pattern's itemsets. The last itemset can still grow, so there it
//! must sort before the last item, and fit wherever the pattern can end.

use std::ops::Range;

use super::wide::slot;
use crate::patterns::{JOINED, includes, item, sets};
use crate::search::{Filler, Step};

#[derive(Default)]
pub struct Buffers {
    /// For each of the pattern's itemsets, the position after the leftmost embedding of those before it.
    earliest: Vec<usize>,
    /// For each step, the last room in which it was seen.
    seen_in: Vec<u64>,
    room: u64,
}

impl Buffers {
    /// The first sequence, which is the shortest, proposes what it holds; the others strike out what they lack.
    pub fn find<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [Step]>,
        alphabet: usize,
        pattern: &[Step],
        gaps: Range<u32>,
        fillers: &mut Vec<Filler>,
    ) {
        self.seen_in.resize(2 * alphabet, 0);
        fillers.clear();
        for (index, text) in texts.enumerate() {
            let end = self.embed(text, pattern);
            self.visit(&text[..end], pattern, gaps.clone(), index == 0, fillers);
            let (last, gap) = (sets(pattern).next_back().unwrap_or_default(), pattern.len() as u32 - 1);
            fillers.retain(|filler| {
                let fits = |set| !includes(set, last) || includes(set, &[filler.event]);
                let is_early = item(filler.event) < item(pattern[gap as usize]);
                filler.gap < gap || filler.event & JOINED == 0 || (is_early && sets(&text[end..]).all(fits))
            });
            if fillers.is_empty() {
                return;
            }
        }
    }

    /// Finds the leftmost embedding, and returns the position after it.
    fn embed(&mut self, text: &[Step], pattern: &[Step]) -> usize {
        let (mut ahead, mut position) = (sets(text), 0);
        self.earliest.clear();
        for part in sets(pattern) {
            self.earliest.push(position);
            ahead.by_ref().inspect(|set| position += set.len()).find(|set| includes(set, part));
        }
        position
    }

    /// Goes back along the rightmost embedding in a text that stops at the pattern's first end.
    fn visit(
        &mut self,
        text: &[Step],
        pattern: &[Step],
        gaps: Range<u32>,
        proposes: bool,
        fillers: &mut Vec<Filler>,
    ) {
        let (mut end, mut next, mut kept, mut len) = (text.len(), 0, 0, pattern.len());
        for (part, &start) in sets(pattern).rev().zip(self.earliest.iter().rev()) {
            let gap = len as u32 - 1;
            len -= part.len();
            if gap < gaps.start || (!proposes && next == fillers.len()) {
                break;
            }
            self.room += 1;
            let mut see = |event: Step| {
                let is_new = std::mem::replace(&mut self.seen_in[slot(event)], self.room) != self.room;
                if proposes && is_new && gap < gaps.end && (event & JOINED == 0 || !includes(part, &[event]))
                {
                    fillers.push(Filler { gap, event });
                }
            };
            let mut is_placed = false;
            for set in sets(&text[start..end]).rev() {
                if is_placed {
                    for &step in set {
                        see(item(step));
                    }
                } else {
                    end -= set.len();
                }
                if includes(set, part) {
                    for &step in set {
                        see(step | JOINED);
                    }
                    is_placed = true;
                }
            }
            while let Some(&filler) = fillers.get(next).filter(|filler| filler.gap == gap) {
                fillers[kept] = filler;
                kept += usize::from(self.seen_in[slot(filler.event)] == self.room);
                next += 1;
            }
        }
        fillers.truncate(kept);
    }
}
