//! Collecting the patterns of a depth-first walk, level by level.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tree::{Tree, column, renamed};
use crate::Result;
use crate::database::{Event, Labels, check_size};
use crate::search::Step;

/// The most memory that a node takes from its discovery until it is a result.
pub const PEAK_BYTES: usize = 2 * size_of::<Bud>() + 8;

/// A node of a [`Growth`].
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Bud {
    /// Its parent's place in the level above.
    parent: u32,
    step: Step,
    support: u32,
    fingerprint: u32,
}

/// Patterns that arrive in the order of their steps, with their prefixes shared.
#[derive(Default, Serialize, Deserialize)]
pub struct Growth {
    levels: Vec<Vec<Bud>>,
    /// How many steps the next pattern shares with the last.
    shared: usize,
    nodes: usize,
}

/// A tree, and what was noted of each node. One that is only a prefix of others has a support of 0.
pub struct Grown {
    pub tree: Tree,
    pub supports: Vec<u32>,
    pub fingerprints: Vec<u32>,
}

impl Growth {
    /// Collects distinct patterns, none of them empty, that come sorted and with their supports.
    pub fn of<'a>(patterns: impl IntoIterator<Item = (&'a [Step], u32)>) -> Self {
        let (mut growth, mut last) = (Self::default(), &[][..]);
        for (pattern, support) in patterns {
            growth.retreat(pattern.iter().zip(last).take_while(|(a, b)| a == b).count());
            growth.push(pattern, support, 0);
            last = pattern;
        }
        growth
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes
    }

    /// Says that the walk has gone back to a prefix of this length.
    #[inline]
    pub fn retreat(&mut self, len: usize) {
        self.shared = self.shared.min(len);
    }

    /// Adds the pattern that the walk has just entered.
    #[inline]
    pub fn push(&mut self, pattern: &[Step], support: u32, fingerprint: u32) {
        if self.levels.len() < pattern.len() {
            self.levels.resize_with(pattern.len(), Vec::new);
        }
        for (depth, &step) in pattern.iter().enumerate().skip(self.shared) {
            let parent = depth.checked_sub(1).map_or(0, |above| self.levels[above].len() as u32 - 1);
            let support = if depth + 1 == pattern.len() { support } else { 0 };
            self.levels[depth].push(Bud { parent, step, support, fingerprint });
        }
        self.nodes += pattern.len() - self.shared;
        self.shared = pattern.len();
    }

    /// Turns a corpus's items back into its database's events.
    pub fn translate(&mut self, alphabet: &[Event]) {
        for bud in self.levels.iter_mut().flatten() {
            bud.step = renamed(bud.step, alphabet);
        }
    }

    /// The tree of these patterns alone.
    pub fn into_tree(self, alphabet: Arc<Labels>) -> Result<Grown> {
        Self::join(vec![self], alphabet)
    }

    /// The tree of the stretches of one walk. Each may start on a path that the one before it has grown.
    pub fn join(mut pieces: Vec<Self>, alphabet: Arc<Labels>) -> Result<Grown> {
        let nodes = 1 + pieces.iter().map(Self::len).sum::<usize>();
        check_size(nodes)?;
        let [mut parents, mut steps, mut supports, mut fingerprints] = [(); 4].map(|()| column(nodes));
        // For each piece, the node at which its part of the level above starts.
        let mut starts = vec![0; pieces.len()];
        for depth in 0..pieces.iter().map(|piece| piece.levels.len()).max().unwrap_or(0) {
            for (piece, start) in pieces.iter_mut().zip(&mut starts) {
                let level = piece.levels.get_mut(depth).map(std::mem::take).unwrap_or_default();
                let Some(first) = level.first() else { continue };
                let last = parents.len() - 1;
                let is_grown =
                    last > 0 && (parents[last], steps[last]) == (*start + first.parent, first.step);
                let new = &level[usize::from(is_grown)..];
                parents.extend(new.iter().map(|bud| *start + bud.parent));
                steps.extend(new.iter().map(|bud| bud.step));
                supports.extend(new.iter().map(|bud| bud.support));
                fingerprints.extend(new.iter().map(|bud| bud.fingerprint));
                *start = (parents.len() - level.len()) as u32;
            }
        }
        Ok(Grown { tree: Tree::new(alphabet, parents, steps), supports, fingerprints })
    }
}
