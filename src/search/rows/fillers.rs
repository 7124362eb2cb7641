//! Fillers in the row layout.

use std::ops::Range;

use super::Stack;
use super::text::Symbol;
use super::track::WINDOW;
use crate::search::Filler;
use crate::search::projection::trial;
use crate::simd::{Simd, at_least};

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
        self.measure_rooms(0, gaps.start, rooms);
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
        let mut index = 0;
        while let (Some(&first), Some(&last)) = (fillers.first(), fillers.last()) {
            let next = if all { (index + 1..rows.len()).next() } else { self.refuter(first, index, rooms) };
            let Some(next) = next else { return };
            index = next;
            self.measure_rooms(index, last.gap, rooms);
            let (proposals, mut kept) = (&mut fillers[..], 0);
            for index in 0..proposals.len() {
                let filler = proposals[index];
                let (from, to) = rooms[filler.gap as usize];
                proposals[kept] = filler;
                kept += usize::from(text.track(filler.event).occurs(from, to));
            }
            fillers.truncate(kept);
        }
    }

    /// The first row after `known`, and around to it again, that lacks a filler.
    #[inline(always)]
    fn refuter(&self, filler: Filler, known: usize, rooms: &mut [(u32, u32)]) -> Option<usize> {
        let (track, rows) = (self.shared.text.track(filler.event), self.top().rows());
        let (gap, parents) = (filler.gap as usize, self.frame(self.pattern.len() - 1).rows());
        for others in [known + 1..rows.len(), 1..known] {
            if gap + 1 == self.pattern.len() {
                for index in others {
                    let row = rows[index];
                    if !track.occurs(parents[row.parent as usize].at + 1, row.at) {
                        return Some(index);
                    }
                }
            } else {
                for index in others {
                    self.measure_rooms(index, filler.gap, rooms);
                    if !track.occurs(rooms[gap].0, rooms[gap].1) {
                        return Some(index);
                    }
                }
            }
        }
        None
    }

    /// A gap's room lies between the leftmost embedding of what comes before it and the rightmost embedding,
    /// with the same end, of what comes after.
    #[inline(always)]
    fn measure_rooms(&self, mut index: usize, first_gap: u32, rooms: &mut [(u32, u32)]) {
        let text = &self.shared.text;
        let (mut frame, mut row) = (self.top(), self.top().rows()[index]);
        let mut late = row.at + 1;
        for gap in (first_gap as usize..self.pattern.len()).rev() {
            let event = self.pattern[gap];
            late = if text.repeats(event) {
                text.track(event).recall(row.at, frame.echoes()[index], late).1
            } else {
                row.at
            };
            (frame, index) = (self.frame(gap), row.parent as usize);
            row = frame.rows()[index];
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
                *marks = text.track(trigger).matches(position(word), end);
                marked |= *marks != 0;
            }
            for (stop, keep) in trial(&self.pattern, filler, split) {
                if !std::mem::take(&mut marked) {
                    break;
                }
                let mut carry = 0;
                for (word, marks) in marks.iter_mut().enumerate() {
                    if *marks | carry != 0 {
                        let (seeds, open) =
                            (*marks << 1 | carry, !text.track(stop).matches(position(word), end));
                        let spread = ((seeds & open).wrapping_add(open) ^ open) | seeds;
                        carry = (*marks | (spread & open)) >> 63;
                        *marks = spread & text.track(keep).matches(position(word), end);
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
