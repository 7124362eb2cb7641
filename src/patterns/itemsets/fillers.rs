//! Fillers among itemsets.
//!
//! An item is a filler if, in every sequence and without moving the pattern's first end, it fits as an itemset
//! of its own into one gap, or into one of the pattern's itemsets. The last itemset can still grow, so there it
//! must sort before the last item and fit at every spot.

use std::ops::Range;

use super::{Spot, firsts};
use crate::database::span;
use crate::patterns::{JOINED, includes, item, sets};
use crate::search::{Corpus, Filler, Step};

#[derive(Default)]
pub struct Buffers {
    /// The pattern's itemsets.
    parts: Vec<Range<usize>>,
    /// For each of them, the position after the leftmost embedding of those before it.
    earliest: Vec<usize>,
    /// For each step, the last room in which it was seen.
    seen_in: Vec<u64>,
    room: u64,
}

impl Buffers {
    /// The first sequence, which is the shortest, proposes what it holds; the others strike out what they lack.
    pub(super) fn find(
        &mut self,
        corpus: &Corpus,
        pattern: &[Step],
        spots: &[Spot],
        gaps: Range<u32>,
        fillers: &mut Vec<Filler>,
    ) {
        self.seen_in.resize(2 * corpus.alphabet.len(), 0);
        self.parts.clear();
        let ends = sets(pattern).scan(0, |end, set| Some(std::mem::replace(end, *end + set.len())..*end));
        self.parts.extend(ends);
        fillers.clear();
        for (index, spot) in firsts(spots).enumerate() {
            self.visit(corpus, pattern, spot, gaps.clone(), index == 0, fillers);
            if fillers.is_empty() {
                return;
            }
        }
        fillers.retain(|&Filler { gap, event }| {
            let is_at = |spot: &Spot| includes(set_up_to(&corpus.events[..spot.after as usize]), &[event]);
            gap as usize + 1 < pattern.len() || event & JOINED == 0 || spots.iter().all(is_at)
        });
    }

    /// Goes back through one sequence along the rightmost embedding that has the pattern's first end.
    fn visit(
        &mut self,
        corpus: &Corpus,
        pattern: &[Step],
        spot: Spot,
        gaps: Range<u32>,
        proposes: bool,
        fillers: &mut Vec<Filler>,
    ) {
        let text = &corpus.events[span(&corpus.ends, spot.sequence as usize).start..spot.after as usize];
        let (mut ahead, mut position) = (sets(text), 0);
        self.earliest.clear();
        self.earliest.push(0);
        for part in &self.parts[..self.parts.len() - 1] {
            ahead
                .by_ref()
                .inspect(|set| position += set.len())
                .find(|set| includes(set, &pattern[part.clone()]));
            self.earliest.push(position);
        }

        let (mut end, mut next, mut kept) = (text.len(), 0, 0);
        for (range, &start) in self.parts.iter().zip(&self.earliest).rev() {
            let (part, gap) = (&pattern[range.clone()], range.end as u32 - 1);
            if gap < gaps.start || (!proposes && next == fillers.len()) {
                break;
            }
            self.room += 1;
            let mut see = |event: Step| {
                let is_new = std::mem::replace(&mut self.seen_in[super::slot(event)], self.room) != self.room;
                if proposes && is_new && gap < gaps.end && (event & JOINED == 0 || !includes(part, &[event]))
                {
                    fillers.push(Filler { gap, event });
                }
            };
            let mut is_placed = false;
            for set in sets(&text[start..end]).rev() {
                if is_placed {
                    set.iter().for_each(|&step| see(item(step)));
                } else {
                    end -= set.len();
                }
                if includes(set, part) {
                    set.iter().for_each(|&step| see(step | JOINED));
                    is_placed = true;
                }
            }
            while let Some(&filler) = fillers.get(next).filter(|filler| filler.gap == gap) {
                fillers[kept] = filler;
                kept += usize::from(self.seen_in[super::slot(filler.event)] == self.room);
                next += 1;
            }
        }
        fillers.truncate(kept);
    }
}

/// The last itemset of a text.
fn set_up_to(text: &[Step]) -> &[Step] {
    sets(text).next_back().unwrap_or_default()
}
