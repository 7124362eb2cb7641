//! Where each event occurs in the long sequences, so that a step costs the same however long they are.

use crate::search::Step;

/// For each event its sorted positions, and a directory into them with about one entry a position.
#[derive(Default)]
pub struct Index {
    /// The first position that is indexed.
    start: u32,
    lists: Vec<List>,
    positions: Vec<u32>,
    /// For each list and bucket of positions, where that bucket starts in `positions`.
    directory: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct List {
    directory: usize,
    /// A bucket spans `1 << shift` positions.
    shift: u32,
}

impl Index {
    /// Indexes `text`, which begins at position `start`. Symbols outside the alphabet are passed over.
    pub fn new(text: impl ExactSizeIterator<Item = Step> + Clone, start: u32, alphabet: usize) -> Self {
        let len = text.len();
        let events = text.zip(0u32..).filter(|&(event, _)| (event as usize) < alphabet);
        let mut ends = vec![0u32; alphabet];
        events.clone().for_each(|(event, _)| ends[event as usize] += 1);
        let total = ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut index = Self { start, positions: vec![0; total as usize], ..Self::default() };
        for (event, offset) in events {
            index.positions[ends[event as usize] as usize] = start + offset;
            ends[event as usize] += 1;
        }
        let mut next = 0;
        for end in ends {
            let shift = (len / (end - next).max(1) as usize).max(1).ilog2();
            index.lists.push(List { directory: index.directory.len(), shift });
            for bucket in 0..(len >> shift) + 2 {
                while next < end && ((index.positions[next as usize] - start) as usize) < bucket << shift {
                    next += 1;
                }
                index.directory.push(next);
            }
        }
        index
    }

    /// Whether this position is in a long sequence.
    #[inline(always)]
    pub fn covers(&self, position: u32) -> bool {
        position >= self.start
    }

    /// The number of the event's first occurrence at or after `position`. Numbers run on without gaps.
    #[inline(always)]
    pub fn rank(&self, event: Step, position: u32) -> u32 {
        let list = self.lists[event as usize];
        let bucket = list.directory + ((position - self.start) >> list.shift) as usize;
        let (low, high) = (self.directory[bucket], self.directory[bucket + 1]);
        low + self.positions[low as usize..high as usize].partition_point(|&at| at < position) as u32
    }

    /// The position of the occurrence with this number.
    #[inline(always)]
    pub fn position(&self, rank: u32) -> u32 {
        self.positions[rank as usize]
    }
}
