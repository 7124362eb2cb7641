//! Many patterns in eight bytes each.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{JOINED, item};
use crate::Result;
use crate::database::{Event, Labels, check_size};
use crate::search::Step;

/// Stands for a node that a tree lacks.
pub const ABSENT: u32 = u32::MAX;

/// A prefix tree in which node 0 is the empty pattern.
///
/// Nodes are sorted by length and then by steps, and the alphabet is sorted by name. So siblings lie together,
/// and patterns of one length compare as their nodes do.
#[derive(Debug)]
pub struct Tree {
    alphabet: Arc<Labels>,
    parents: Vec<u32>,
    steps: Vec<Step>,
    /// Where the patterns of each length start, from 0, and where the longest end.
    levels: Vec<u32>,
    /// Where the children of each node start, and where the last end.
    firsts: OnceLock<Vec<u32>>,
}

impl Tree {
    /// A tree from columns that are in the order described above.
    pub(super) fn new(alphabet: Arc<Labels>, parents: Vec<u32>, steps: Vec<Step>) -> Self {
        let (mut levels, mut end) = (vec![0, 1], 1);
        while (end as usize) < parents.len() {
            end = parents.partition_point(|&parent| parent < end) as u32;
            levels.push(end);
        }
        Self { alphabet, parents, steps, levels, firsts: OnceLock::new() }
    }

    /// The same for columns from outside, if they are in order.
    pub(super) fn checked(alphabet: Labels, parents: Vec<u32>, steps: Vec<Step>) -> Option<Self> {
        let is_linked =
            |node: usize| (parents[node] as usize) < node && (item(steps[node]) as usize) < alphabet.len();
        let is_sound = parents.first() == Some(&0)
            && parents.len() == steps.len()
            && (1..parents.len()).all(is_linked)
            && parents.iter().zip(&steps).skip(1).is_sorted_by(|a, b| a < b)
            && alphabet.iter().is_sorted_by(|a, b| a < b);
        is_sound.then(|| Self::new(Arc::new(alphabet), parents, steps))
    }

    /// The names of the items. Not all need occur.
    pub fn alphabet(&self) -> &Arc<Labels> {
        &self.alphabet
    }

    /// Each node's parent.
    pub fn parents(&self) -> &[u32] {
        &self.parents
    }

    /// Each node's last step.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.parents.len()
    }

    /// The nodes of each length, from 1.
    pub(super) fn levels(&self) -> impl DoubleEndedIterator<Item = Range<u32>> {
        self.levels[1..].windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The number of items in a node's pattern.
    #[inline]
    pub fn length(&self, node: u32) -> u32 {
        self.levels.partition_point(|&start| start <= node) as u32 - 1
    }

    /// A node's steps, from the last to the first.
    #[inline]
    pub fn backward(&self, mut node: u32) -> impl Iterator<Item = Step> {
        std::iter::from_fn(move || {
            let step = (node != 0).then(|| self.steps[node as usize]);
            node = self.parents[node as usize];
            step
        })
    }

    /// Appends a node's steps to `steps`.
    #[inline]
    pub fn spell(&self, node: u32, steps: &mut Vec<Step>) {
        let start = steps.len();
        steps.extend(self.backward(node));
        steps[start..].reverse();
    }

    /// Where the children of each node start, and where the last end.
    pub(super) fn firsts(&self) -> &[u32] {
        self.firsts.get_or_init(|| {
            let mut firsts = vec![0; self.size() + 1];
            for &parent in &self.parents[1..] {
                firsts[parent as usize] += 1;
            }
            firsts.iter_mut().fold(1, |start, children| start + std::mem::replace(children, start));
            firsts
        })
    }

    /// The children of a node.
    #[inline]
    pub fn children(&self, node: u32) -> Range<u32> {
        self.firsts()[node as usize]..self.firsts()[node as usize + 1]
    }

    /// The child of a node that a step leads to.
    #[inline]
    pub fn child(&self, node: u32, step: Step) -> Option<u32> {
        let Range { start, end } = self.children(node);
        self.steps[start as usize..end as usize].binary_search(&step).ok().map(|index| start + index as u32)
    }

    /// The node of a pattern.
    pub fn find(&self, pattern: &[Step]) -> Option<u32> {
        pattern.iter().try_fold(0, |node, &step| self.child(node, step))
    }

    /// For each name of a sorted alphabet, this tree's item, or [`ABSENT`].
    pub(super) fn items_of(&self, names: &Labels) -> Vec<Event> {
        let (mut low, len) = (0, self.alphabet.len() as u32);
        let find = |name| {
            let mut reach = 1;
            while reach > 0 {
                let is_before = reach <= len - low && self.alphabet.get(low + reach - 1) < name;
                (low, reach) = if is_before { (low + reach, 2 * reach) } else { (low, reach / 2) };
            }
            if low < len && self.alphabet.get(low) == name { low } else { ABSENT }
        };
        names.iter().map(find).collect()
    }

    /// What the nodes are sorted by, after renumbering the parents and the items. Past the end it is the highest.
    #[inline]
    fn key(&self, node: usize, parents: &[u32], items: &[Event]) -> u64 {
        let Some(&step) = self.steps.get(node) else { return u64::MAX };
        let parent = parents.get(self.parents[node] as usize).copied().unwrap_or(ABSENT);
        u64::from(parent) << 32 | u64::from(renamed(step, items))
    }

    /// For each node, the same pattern's node in another tree, or [`ABSENT`].
    pub(super) fn places_in(&self, other: &Self) -> Vec<u32> {
        let (items, mut places, mut place) =
            (other.items_of(&self.alphabet), Vec::with_capacity(self.size()), 1);
        let theirs = |place: usize| {
            other
                .steps
                .get(place)
                .map_or(u64::MAX, |&step| u64::from(other.parents[place]) << 32 | u64::from(step))
        };
        places.push(0);
        for node in 1..self.size() {
            let key = self.key(node, &places, &items);
            let is_possible = key as u32 != ABSENT && (key >> 32) as u32 != ABSENT;
            while is_possible && theirs(place) < key {
                place += 1;
            }
            places.push(if is_possible && theirs(place) == key { place as u32 } else { ABSENT });
        }
        places
    }

    /// The patterns of two trees, and for each its count in either.
    pub(super) fn union(
        &self,
        counts: &[u32],
        other: &Self,
        other_counts: &[u32],
    ) -> Result<(Self, Vec<u32>)> {
        let size = self.size() + other.size();
        check_size(size)?;
        let names: BTreeSet<_> = self.alphabet.iter().chain(other.alphabet.iter()).collect();
        let blank = Self::new(Arc::new(names.into_iter().collect()), vec![0], vec![0]);
        let items = [self, other].map(|tree| blank.items_of(&tree.alphabet));
        // `ours` and `theirs` have the new number of each node that has been taken.
        let [mut parents, mut steps, mut merged, mut ours, mut theirs] = [(); 5].map(|()| column(size));
        let mut b = other.key(1, &theirs, &items[1]);
        loop {
            let a = self.key(ours.len(), &ours, &items[0]);
            let (key, node) = (a.min(b), parents.len() as u32);
            if key == u64::MAX {
                return Ok((Self::new(blank.alphabet, parents, steps), merged));
            }
            parents.push((key >> 32) as u32);
            steps.push(key as u32);
            merged.push(if a == key { counts[ours.len()] } else { other_counts[theirs.len()] });
            if a == key {
                ours.push(node);
            }
            if b == key {
                theirs.push(node);
                b = other.key(theirs.len(), &theirs, &items[1]);
            }
        }
    }

    /// The tree of the marked nodes and their prefixes, with no other names; and each old node's new number.
    pub(super) fn pruned(&self, mut marked: Vec<bool>) -> (Self, Vec<u32>) {
        let mut used = vec![false; self.alphabet.len()];
        for node in (1..self.size()).rev() {
            if marked[node] {
                marked[self.parents[node] as usize] = true;
                used[item(self.steps[node]) as usize] = true;
            }
        }
        marked[0] = true;
        let (nodes, items) = (ranks(&marked), ranks(&used));
        let kept = || (1..self.size()).filter(|&node| marked[node]);
        let parents = [0].into_iter().chain(kept().map(|node| nodes[self.parents[node] as usize]));
        let steps = [0].into_iter().chain(kept().map(|node| renamed(self.steps[node], &items)));
        let alphabet = self.alphabet.iter().zip(&used).filter_map(|(name, used)| used.then_some(name));
        (Self::new(Arc::new(alphabet.collect()), parents.collect(), steps.collect()), nodes)
    }
}

/// A column with the root's entry, and room for so many.
pub fn column(size: usize) -> Vec<u32> {
    let mut column = Vec::with_capacity(size);
    column.push(0);
    column
}

/// A step with another number for its item.
#[inline]
pub fn renamed(step: Step, items: &[Event]) -> Step {
    items[item(step) as usize] | step & JOINED
}

/// Numbers the marked entries from 0. The others get [`ABSENT`].
fn ranks(marked: &[bool]) -> Vec<u32> {
    let mut next = 0..;
    marked.iter().map(|&marked| marked.then(|| next.next()).flatten().unwrap_or(ABSENT)).collect()
}
