//! The rows of one pattern, and the ways from them to its children.
//!
//! A frame starts *wide*: it counts children by scanning the events ahead of each row, and hands the rows to
//! them in one more scan. The first frame with at most 64 children gives each a bit and notes, for every
//! position ahead, the bits of those that follow it. Below it, frames are *narrow*: a row's future is one
//! word, and both counting and choosing rows are vector tests of a bit.

use fearless_simd::u32x16;

use super::text::{Symbol, Text};
use super::track::Echo;
use crate::search::{Child, Step};
use crate::simd::{Block, LANES, Select, Simd, SimdBase, SimdMask, at_least, ones};

/// The slot of a forced child.
pub const EVERY_ROW: u32 = u32::MAX;

/// A sequence that contains the pattern. The rest of its leftmost embedding is in the rows above it.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Where the leftmost embedding ends.
    pub at: u32,
    /// The same sequence's row in the parent frame.
    pub parent: u32,
    pub sequence: u32,
    /// Where the sequence starts in `Text::distinct` or, once narrow, in `Frame::futures`.
    base: u32,
}

/// Buffers only grow, so a frame is reused for every pattern of its length.
#[derive(Clone, Default)]
pub struct Frame {
    len: usize,
    rows: Vec<Row>,
    /// One a row, if the pattern's last event repeats anywhere.
    echoes: Vec<Echo>,
    /// One a row, then zeros to the end of the block.
    weights: Vec<Block>,
    /// Once narrow: the depth of the frame that numbered the events.
    pub numbered_at: Option<usize>,
    /// Once narrow and counted: for each row, the low and high half of the bits of the events ahead.
    ahead: [Vec<Block>; 2],
    /// Once narrow: the bits that may be frequent; after counting, those that are.
    candidates: u64,
    /// Counted while wide: the children. A child's slot is its index here, and its bit below.
    pub children: Vec<Child>,
    /// The number of rows of each of them, and after `open`, where they end in `deliveries`.
    delivery_ends: Vec<u32>,
    deliveries: Vec<u32>,
    /// In the frame that numbered the events: for each row, the bits of each prefix of its `distinct`.
    futures: Vec<u64>,
    is_open: bool,
}

/// Buffers that hold nothing between calls.
#[derive(Default)]
pub struct Scratch {
    /// One zero for each event.
    by_event: Vec<u64>,
    chosen: Vec<u32>,
}

impl Frame {
    /// One row for each sequence, before its first event.
    pub fn root<S: Simd, T: Symbol>(text: &Text<S, T>, weights: &[u32]) -> Self {
        let mut frame = Self::default();
        frame.reset(weights.len());
        for (sequence, row) in (0..).zip(&mut frame.rows) {
            let base = text.distinct_starts[sequence as usize];
            *row = Row { at: text.start(sequence) - 1, parent: 0, sequence, base };
        }
        bytemuck::cast_slice_mut(&mut frame.weights)[..weights.len()].copy_from_slice(weights);
        frame
    }

    #[inline(always)]
    pub fn rows(&self) -> &[Row] {
        &self.rows[..self.len]
    }

    #[inline(always)]
    pub fn echoes(&self) -> &[Echo] {
        &self.echoes[..self.len]
    }

    #[inline(always)]
    pub fn weights(&self) -> &[u32] {
        &bytemuck::cast_slice(&self.weights)[..self.len]
    }

    pub fn bytes(&self) -> usize {
        let blocks = self.weights.capacity() + self.ahead[0].capacity() + self.ahead[1].capacity();
        let lists = 16 * self.children.capacity()
            + 4 * self.deliveries.capacity()
            + 8 * (self.futures.capacity() + self.echoes.capacity());
        size_of::<Self>() + size_of::<Row>() * self.rows.capacity() + size_of::<Block>() * blocks + lists
    }

    #[inline(always)]
    fn reset(&mut self, len: usize) {
        (self.len, self.numbered_at, self.is_open) = (len, None, false);
        at_least(&mut self.weights, len / LANES + 1)[len / LANES] = Block::default();
        at_least(&mut self.rows, len);
    }

    /// Counts children by scanning.
    #[inline(always)]
    pub fn count_wide<S: Simd, T: Symbol>(
        &mut self,
        text: &Text<S, T>,
        min_support: u32,
        scratch: &mut Scratch,
    ) {
        // An event's rows are in the high half of its tally, and their weight in the low half.
        let tallies = at_least(&mut scratch.by_event, text.alphabet());
        let mut volume = 0;
        for (row, &weight) in self.rows().iter().zip(self.weights()) {
            let events = events_ahead(text, row);
            volume += events.len();
            for &event in events {
                tallies[event.into() as usize] += 1 << 32 | u64::from(weight);
            }
        }
        self.children.clear();
        let mut collect = |step: Step, tally: u64| {
            if tally as u32 >= min_support {
                self.children.push(Child { step, support: tally as u32, slot: (tally >> 32) as u32 });
            }
        };
        if 4 * volume < tallies.len() {
            for &event in self.rows[..self.len].iter().flat_map(|row| events_ahead(text, row)) {
                collect(event.into(), std::mem::take(&mut tallies[event.into() as usize]));
            }
            self.children.sort_unstable_by_key(|child| child.step);
        } else {
            for (first, group) in (0..).step_by(LANES).zip(tallies.chunks(LANES)) {
                if group.iter().fold(0, |most, &tally| most.max(tally as u32)) >= min_support {
                    (first..).zip(group).for_each(|(step, &tally)| collect(step, tally));
                }
            }
            tallies.fill(0);
        }
        self.delivery_ends.clear();
        for (slot, child) in (0..).zip(&mut self.children) {
            self.delivery_ends.push(std::mem::replace(&mut child.slot, slot));
        }
    }

    /// Counts children by testing bits. `numbering` is the frame that `numbered_at` names.
    #[inline(always)]
    pub fn count_narrow<S: Simd, T: Symbol>(
        &mut self,
        text: &Text<S, T>,
        numbering: &Self,
        min_support: u32,
        out: &mut Vec<Child>,
    ) {
        self.look_ahead(text, numbering);
        let (simd, numbered) = (text.simd, &numbering.children);
        let weights = &self.weights[..self.len.div_ceil(LANES)];
        let mut supports = [0; 64];
        let mut frequent = 0;
        for slot in ones(self.candidates) {
            let mut sum = u32x16::splat(simd, 0);
            for (ahead, weights) in self.ahead[slot as usize / 32].iter().zip(weights) {
                sum =
                    (ahead.load(simd) & (1 << (slot % 32))).simd_eq(0).select(sum, sum + weights.load(simd));
            }
            supports[slot as usize] = sum.reduce_sum();
            frequent |= u64::from(supports[slot as usize] >= min_support) << slot;
        }
        self.candidates = frequent;
        for slot in ones(frequent) {
            out.push(Child { step: numbered[slot as usize].step, support: supports[slot as usize], slot });
        }
    }

    /// Whether `open` must come before this child is projected.
    pub fn needs_opening(&self, child: Child) -> bool {
        !self.is_open && self.numbered_at.is_none() && child.slot != EVERY_ROW
    }

    /// Prepares a wide frame, at `depth`, for projecting its children.
    #[inline(always)]
    pub fn open<S: Simd, T: Symbol>(&mut self, text: &Text<S, T>, depth: usize, scratch: &mut Scratch) {
        self.is_open = true;
        let by_event = at_least(&mut scratch.by_event, text.alphabet());
        if self.children.len() <= 64 {
            self.number(text, by_event);
            self.numbered_at = Some(depth);
        } else {
            self.deliver(text, by_event);
        }
        for child in &self.children {
            by_event[child.step as usize] = 0;
        }
    }

    #[inline(always)]
    fn number<S: Simd, T: Symbol>(&mut self, text: &Text<S, T>, bits: &mut [u64]) {
        self.candidates = 0;
        for child in &self.children {
            bits[child.step as usize] = 1 << child.slot;
            self.candidates |= 1 << child.slot;
        }
        let [low, high] = halves(&mut self.ahead, self.len);
        let mut base = 0;
        for ((row, low), high) in self.rows.iter_mut().zip(low).zip(high) {
            let events = events_ahead(text, row);
            let futures = &mut at_least(&mut self.futures, base + events.len() + 1)[base..];
            let mut future = 0;
            for (&event, before) in events.iter().zip(&mut *futures) {
                *before = future;
                future |= bits[event.into() as usize];
            }
            futures[events.len()] = future;
            (row.base, *low, *high) = (base as u32, future as u32, (future >> 32) as u32);
            base += events.len() + 1;
        }
    }

    #[inline(always)]
    fn deliver<S: Simd, T: Symbol>(&mut self, text: &Text<S, T>, cursors: &mut [u64]) {
        // Entry 0 takes the rows of the infrequent events, which saves a branch.
        let mut end = 1;
        for (child, rows) in self.children.iter().zip(&mut self.delivery_ends) {
            cursors[child.step as usize] = u64::from(end);
            end += *rows;
            *rows = end;
        }
        let deliveries = at_least(&mut self.deliveries, end as usize);
        for (index, row) in (0..).zip(&self.rows[..self.len]) {
            for &event in events_ahead(text, row) {
                let cursor = &mut cursors[event.into() as usize];
                deliveries[*cursor as usize] = index;
                *cursor += u64::from(*cursor != 0);
            }
        }
    }

    /// The rows in which a child occurs.
    #[inline(always)]
    fn choose<'a, S: Simd>(&'a self, simd: S, slot: usize, scratch: &'a mut Scratch) -> &'a [u32] {
        if slot == EVERY_ROW as usize {
            let chosen = at_least(&mut scratch.chosen, self.len);
            chosen.iter_mut().zip(0..).for_each(|(chosen, index)| *chosen = index);
            return chosen;
        }
        if self.numbered_at.is_none() {
            let start = slot.checked_sub(1).map_or(1, |before| self.delivery_ends[before]);
            return &self.deliveries[start as usize..self.delivery_ends[slot] as usize];
        }
        let chosen = at_least(&mut scratch.chosen, self.len + 2 * LANES);
        let (mut indexes, mut count) = (u32x16::from_fn(simd, |lane| lane as u32), 0);
        for ahead in &self.ahead[slot / 32][..self.len.div_ceil(LANES)] {
            let holds = (ahead.load(simd) & (1 << (slot % 32))).simd_ne(0).to_bitmask() as u32;
            Block(indexes.to_array()).compress(simd, holds, &mut chosen[count..]);
            count += holds.count_ones() as usize;
            indexes += LANES as u32;
        }
        &chosen[..count]
    }

    /// Becomes the frame of a child of `parent`.
    #[inline(always)]
    pub fn project<S: Simd, T: Symbol>(
        &mut self,
        text: &Text<S, T>,
        parent: &Self,
        child: Child,
        scratch: &mut Scratch,
    ) {
        let chosen = parent.choose(text.simd, child.slot as usize, scratch);
        let (parent_rows, parent_weights) = (parent.rows(), parent.weights());
        self.reset(chosen.len());
        let (track, weights) =
            (text.track(child.step), bytemuck::cast_slice_mut::<_, u32>(&mut self.weights));
        let moves = chosen.iter().zip(&mut self.rows).zip(weights);
        if text.repeats(child.step) {
            for (((&index, row), weight), echo) in moves.zip(at_least(&mut self.echoes, self.len)) {
                let (above, at);
                (above, *weight) = (parent_rows[index as usize], parent_weights[index as usize]);
                (at, *echo) = track.next_with_echo(above.at + 1);
                *row = Row { at, parent: index, ..above };
            }
        } else {
            for ((&index, row), weight) in moves {
                let above = parent_rows[index as usize];
                *row = Row { at: track.next(above.at + 1), parent: index, ..above };
                *weight = parent_weights[index as usize];
            }
        }
        (self.numbered_at, self.candidates) = (parent.numbered_at, parent.candidates);
    }

    /// Fetches each narrow row's future from the frame that numbered the events.
    #[inline(always)]
    fn look_ahead<S, T: Symbol>(&mut self, text: &Text<S, T>, numbering: &Self) {
        let [low, high] = halves(&mut self.ahead, self.len);
        let (futures, ahead, mut any) = (&numbering.futures[..], &text.ahead[..], 0);
        for ((row, low), high) in self.rows.iter().zip(low).zip(high) {
            let future = futures[(row.base + ahead[row.at as usize].into()) as usize];
            (*low, *high) = (future as u32, (future >> 32) as u32);
            any |= future;
        }
        self.candidates &= any;
    }
}

/// The different events after a wide row.
#[inline(always)]
fn events_ahead<'a, S, T: Symbol>(text: &'a Text<S, T>, row: &Row) -> &'a [T] {
    &text.distinct[row.base as usize..][..text.ahead[row.at as usize].into() as usize]
}

/// Room for `len` rows in both halves, with zeros to the end of the block.
#[inline(always)]
fn halves([low, high]: &mut [Vec<Block>; 2], len: usize) -> [&mut [u32]; 2] {
    let (low, high) = (at_least(low, len / LANES + 1), at_least(high, len / LANES + 1));
    (low[len / LANES], high[len / LANES]) = Default::default();
    [&mut bytemuck::cast_slice_mut(low)[..len], &mut bytemuck::cast_slice_mut(high)[..len]]
}
