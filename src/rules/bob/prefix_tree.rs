//! The prefix hash tree of the paper's Figure 1.

use foldhash::HashMap;

use crate::search::{End, Step};

/// A candidate premise or consequent, with its projected database.
#[derive(Default)]
pub struct Grown {
    /// The length of the pattern.
    pub depth: usize,
    /// The event that it adds to its parent.
    pub event: Step,
    /// For a premise, where its first instance ends in each sequence: `SeqDB_P`.
    /// For a consequent, where its last instance starts: `SeqDB_P^pre`.
    pub borders: Vec<End>,
    /// The size of `SeqDB_P^all`.
    pub instances: u32,
    /// The events that are frequent in the projected database, sorted.
    pub frequent: Vec<Step>,
}

impl Grown {
    /// The memory that it takes in a tree.
    pub fn bytes(&self) -> usize {
        2 * size_of::<TreeNode>() + size_of::<End>() * self.borders.capacity() + 20 * self.frequent.len()
    }
}

/// A candidate in its place.
#[derive(Default)]
pub struct TreeNode {
    pub grown: Grown,
    parent: usize,
    /// The node of each extension that was not pruned.
    pub children: HashMap<Step, usize>,
}

/// Patterns that share their prefixes. Consequents are stored in reverse, so they share their suffixes.
pub struct PrefixTree {
    /// In depth-first order, the root first.
    pub nodes: Vec<TreeNode>,
}

impl PrefixTree {
    /// Links patterns that come in depth-first order.
    pub fn new(patterns: impl Iterator<Item = Grown>) -> Self {
        let (mut nodes, mut path) = (vec![TreeNode::default()], vec![0]);
        for (index, grown) in (1..).zip(patterns) {
            path.truncate(grown.depth);
            let parent = path[grown.depth - 1];
            path.push(index);
            nodes[parent].children.insert(grown.event, index);
            nodes.push(TreeNode { grown, parent, children: HashMap::default() });
        }
        Self { nodes }
    }

    /// The events from a node up to the root.
    pub fn upward(&self, node: usize) -> impl Iterator<Item = Step> {
        let path = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        path.take_while(|&node| node != 0).map(|node| self.nodes[node].grown.event)
    }

    pub fn bytes(&self) -> usize {
        self.nodes.iter().map(|node| node.grown.bytes()).sum()
    }
}
