//! Fillers in the row layout.

use std::ops::Range;

use super::Stack;
use super::frame::Row;
use super::text::{Symbol, WINDOW};
use crate::search::Filler;
use crate::search::projection::trial;
use crate::search::simd::{Simd, at_least};

#[derive(Default)]
pub struct Buffers {
    /// For each gap, the positions where a filler may lie in the row at hand.
    rooms: Vec<(u32, u32)>,
    /// For each event, the last room in which it was seen.
    seen_in: Vec<u64>,
    room: u64,
    marks: Vec<u64>,
    /// The row in which a filler last failed to last. It is the first to be asked next time.
    refuter: usize,
}

impl<S: Simd, T: Symbol> Stack<S, T> {
    /// The first row, which is the shortest, proposes what it holds; the others strike out what they lack.
    ///
    /// Unless `all` are wanted, only the first proposal is followed up, and only a row that refutes it is asked
    /// about the rest.
    #[inline(always)]
    pub(super) fn fillers(
        &self,
        gaps: Range<u32>,
        all: bool,
        fillers: &mut Vec<Filler>,
        buffers: &mut Buffers,
    ) {
        let (text, rows) = (&self.shared.text, self.top().rows());
        let rooms = at_least(&mut buffers.rooms, self.pattern.len());
        let seen_in = at_least(&mut buffers.seen_in, text.alphabet());
        fillers.clear();
        self.measure_rooms(rows[0], gaps.start, rooms);
        for gap in gaps.rev() {
            let (from, to) = rooms[gap as usize];
            let proposals = (from..to).map(|position| Filler { gap, event: text.symbol(position) });
            if !all && to - from <= WINDOW {
                fillers.extend(proposals);
                continue;
            }
            buffers.room += 1;
            let room = buffers.room;
            for filler in proposals {
                if std::mem::replace(&mut seen_in[filler.event as usize], room) != room {
                    fillers.push(filler);
                }
            }
        }
        let (mut index, mut agreeing) = (0, 1);
        while let (Some(&first), Some(&last), true) = (fillers.first(), fillers.last(), agreeing < rows.len())
        {
            index = if index + 1 == rows.len() { 0 } else { index + 1 };
            agreeing += 1;
            if !all {
                self.measure_rooms(rows[index], first.gap, rooms);
                let (from, to) = rooms[first.gap as usize];
                if text.occurs(first.event, from, to) {
                    continue;
                }
                agreeing = 1;
            }
            if all || last.gap < first.gap {
                self.measure_rooms(rows[index], last.gap, rooms);
            }
            let (proposals, mut kept) = (&mut fillers[..], 0);
            for index in 0..proposals.len() {
                let filler = proposals[index];
                let (from, to) = rooms[filler.gap as usize];
                proposals[kept] = filler;
                kept += usize::from(text.occurs(filler.event, from, to));
            }
            fillers.truncate(kept);
        }
    }

    /// A gap's room lies between the leftmost embedding of what comes before it and the rightmost embedding,
    /// with the same end, of what comes after.
    #[inline(always)]
    fn measure_rooms(&self, mut row: Row, first_gap: u32, rooms: &mut [(u32, u32)]) {
        let text = &self.shared.text;
        let mut late = row.at + 1;
        for gap in (first_gap as usize..self.pattern.len()).rev() {
            let event = self.pattern[gap];
            late = if text.repeats(event) { text.scan(event, row.at, late).1 } else { row.at };
            row = self.frame(gap).rows()[row.parent as usize];
            rooms[gap] = (row.at + 1, late);
        }
    }

    #[inline(always)]
    pub(super) fn lasts(&self, filler: Filler, split: u32, buffers: &mut Buffers) -> bool {
        let text = &self.shared.text;
        let trigger = self.pattern[split as usize - 1];
        let rows = self.top().rows();
        let suspect = buffers.refuter.min(rows.len() - 1);
        for index in (suspect..rows.len()).chain(0..suspect) {
            let mut row = rows[index];
            for depth in (split as usize..self.pattern.len()).rev() {
                row = self.frame(depth).rows()[row.parent as usize];
            }
            // The filler is known to fit after the first occurrence.
            let (start, end) = (row.at + 1, text.end(row.sequence));
            let position = |word: usize| start + word as u32 * WINDOW;
            let marks = at_least(&mut buffers.marks, (end - start).div_ceil(WINDOW) as usize);
            let mut marked = false;
            for (word, marks) in marks.iter_mut().enumerate() {
                *marks = text.matches(trigger, position(word), end);
                marked |= *marks != 0;
            }
            for (stop, keep) in trial(&self.pattern, filler, split) {
                if !std::mem::take(&mut marked) {
                    break;
                }
                let mut carry = 0;
                for (word, marks) in marks.iter_mut().enumerate() {
                    if *marks | carry != 0 {
                        let (seeds, open) = (*marks << 1 | carry, !text.matches(stop, position(word), end));
                        let spread = ((seeds & open).wrapping_add(open) ^ open) | seeds;
                        carry = (*marks | (spread & open)) >> 63;
                        *marks = spread & text.matches(keep, position(word), end);
                        marked |= *marks != 0;
                    }
                }
            }
            if marked {
                buffers.refuter = index;
                return false;
            }
        }
        true
    }
}
