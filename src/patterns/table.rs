//! A list of patterns with their supports.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::growth::{Growth, PEAK_BYTES};
use super::tree::renamed;
use super::{JOINED, Tree, item};
use crate::Result;
use crate::budget::Budget;
use crate::database::Labels;
use crate::search::Step;
use crate::simd::ones;

/// One pattern of a [`PatternTable`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    /// Its node in the tree.
    pub node: u32,
    /// The sequences that contain it.
    pub support: u32,
}

/// Patterns in any order. Tables that are taken from one another share their tree.
#[derive(Clone, Debug)]
pub struct PatternTable {
    /// The patterns, and perhaps others.
    pub tree: Arc<Tree>,
    /// The list.
    pub rows: Vec<Row>,
}

impl PatternTable {
    /// These patterns, none of them empty, in their order. Their items are numbers in `names`.
    pub fn new(names: &Labels, mut patterns: Vec<(Vec<Step>, u32)>) -> Result<Self> {
        let mut order: Vec<u32> = (0..names.len() as u32).collect();
        order.sort_unstable_by_key(|&item| names.get(item));
        let mut items = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, &item)| items[item as usize] = rank);
        for step in patterns.iter_mut().flat_map(|(steps, _)| steps) {
            *step = renamed(*step, &items);
        }
        Self::spelled(Arc::new(order.iter().map(|&item| names.get(item)).collect()), &patterns)
    }

    /// The same for an alphabet that is sorted.
    fn spelled(alphabet: Arc<Labels>, patterns: &[(Vec<Step>, u32)]) -> Result<Self> {
        let distinct: BTreeSet<&[Step]> = patterns.iter().map(|(steps, _)| &steps[..]).collect();
        let tree = Growth::of(distinct.into_iter().map(|steps| (steps, 0))).into_tree(alphabet)?.tree;
        let row = |(steps, support): &(Vec<Step>, u32)| Row {
            node: tree.find(steps).expect("the tree was grown from these"),
            support: *support,
        };
        Ok(Self { rows: patterns.iter().map(row).collect(), tree: Arc::new(tree) })
    }

    /// The nodes that are wanted, in result order: by support, then length, both descending, then by steps.
    pub(super) fn ranked(tree: Arc<Tree>, supports: &[u32], is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut nodes = Vec::new();
        for level in tree.levels().rev() {
            // A mask of 64 nodes at a time spares a branch for each.
            for start in level.clone().step_by(64) {
                let bits = (start..level.end.min(start.saturating_add(64))).enumerate();
                let mask =
                    bits.fold(0, |mask, (bit, node)| mask | u64::from(is_wanted(node as usize)) << bit);
                nodes.extend(ones(mask).map(|bit| start + bit));
            }
        }
        let row = |&node: &u32| Row { node, support: supports[node as usize] };
        let highest = nodes.iter().map(|node| row(node).support).max().unwrap_or(0) as usize;
        if highest > 16 * nodes.len() {
            let mut rows: Vec<_> = nodes.iter().map(row).collect();
            rows.sort_by_key(|row| Reverse(row.support));
            return Self { tree, rows };
        }
        let mut places = vec![0u32; highest + 1];
        for row in nodes.iter().map(row) {
            places[row.support as usize] += 1;
        }
        places.iter_mut().rev().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut rows = vec![Row::default(); nodes.len()];
        for row in nodes.iter().map(row) {
            rows[places[row.support as usize] as usize] = row;
            places[row.support as usize] += 1;
        }
        Self { tree, rows }
    }

    /// The number of patterns.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The same patterns, in a tree that holds no other pattern or name.
    #[must_use]
    pub fn compact(&self) -> Self {
        let mut marked = vec![false; self.tree.size()];
        self.rows.iter().for_each(|row| marked[row.node as usize] = true);
        let (tree, nodes) = self.tree.pruned(marked);
        let rows = self.rows.iter().map(|row| Row { node: nodes[row.node as usize], ..*row });
        Self { tree: Arc::new(tree), rows: rows.collect() }
    }

    /// The first `top` of all patterns, given at least the first `top` closed ones.
    ///
    /// A pattern comes after a closed one that contains it and has its support. So each pattern that is taken
    /// offers its parts at its own support: a part that has more was taken earlier. However many patterns tie,
    /// only about `top` of them are ever spelled.
    pub(super) fn with_parts(&self, top: usize, budget: &Budget) -> Result<Self> {
        let key = |support: u32, steps: Vec<Step>| (Reverse(support), Reverse(steps.len()), steps);
        let spell = |row: &Row| {
            let mut steps = Vec::new();
            self.tree.spell(row.node, &mut steps);
            key(row.support, steps)
        };
        let mut offers: BTreeSet<_> = self.rows.iter().take(top).map(spell).collect();
        let (mut taken, mut seen, mut claim) = (Vec::new(), HashSet::default(), budget.claim());
        while let Some((Reverse(support), _, steps)) = offers.pop_first().filter(|_| taken.len() < top) {
            claim.grow(PEAK_BYTES * steps.len())?;
            seen.insert(steps.clone());
            for part in parts(&steps).filter(|part| !part.is_empty() && !seen.contains(part)) {
                offers.insert(key(support, part));
                if offers.len() > top {
                    offers.pop_last();
                }
            }
            taken.push((steps, support));
        }
        Self::spelled(Arc::clone(self.tree.alphabet()), &taken)
    }
}

/// A pattern less one item, in every way.
fn parts(pattern: &[Step]) -> impl Iterator<Item = Vec<Step>> {
    (0..pattern.len()).map(|index| {
        let mut part = pattern.to_vec();
        if part.remove(index) & JOINED == 0
            && let Some(next) = part.get_mut(index)
        {
            *next = item(*next);
        }
        part
    })
}

/// Tables are equal if they list the same names and supports, whatever their trees.
impl PartialEq for PatternTable {
    fn eq(&self, other: &Self) -> bool {
        let items = other.tree.items_of(self.tree.alphabet());
        let is_same = |(a, b): (&Row, &Row)| {
            let steps = self.tree.backward(a.node).map(|step| renamed(step, &items));
            a.support == b.support && steps.eq(other.tree.backward(b.node))
        };
        self.len() == other.len() && self.rows.iter().zip(&other.rows).all(is_same)
    }
}

impl Serialize for PatternTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let Self { tree, rows } = self.compact();
        (tree.alphabet(), tree.parents(), tree.steps(), rows).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PatternTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let (alphabet, parents, steps, rows): (_, _, _, Vec<Row>) = Deserialize::deserialize(deserializer)?;
        let tree = Tree::checked(alphabet, parents, steps)
            .filter(|tree| rows.iter().all(|row| (1..tree.size()).contains(&(row.node as usize))));
        Ok(Self { tree: Arc::new(tree.ok_or_else(|| de::Error::custom("not a tree"))?), rows })
    }
}
