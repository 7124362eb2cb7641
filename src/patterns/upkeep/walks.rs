//! The two searches behind a store: for all that it should hold, and for what it may lack.

use std::collections::BTreeMap;

use super::Store;
use crate::Result;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::patterns::growth::{Grown, Growth, PEAK_BYTES};
use crate::patterns::search::Ground;
use crate::patterns::tree::renamed;
use crate::patterns::{Tree, supports};
use crate::search::{Node, Projection, Task, Visitor, explore};

fn walk<V: Visitor<dyn Projection>>(
    ground: &Ground,
    visitor: impl Fn() -> V + Sync,
    budget: &Budget,
) -> Result<Vec<V::Found>> {
    if ground.corpus.is_empty() {
        return Ok(Vec::new());
    }
    let mut claim = budget.claim();
    Ok(explore(&*ground.lay_out(&mut claim)?, visitor, Task::ALL, None, budget)?.in_order())
}

/// Every pattern down to a floor, and that floor. It is the one given, unless that brings far more patterns than
/// the `expected` size of the answer.
pub fn with_margin(
    database: &Database,
    min_support: u32,
    floor: u32,
    expected: usize,
    budget: &Budget,
) -> Result<(Grown, u32)> {
    let ground = Ground::new(database, &supports(database, budget)?, floor, budget)?;
    let leeway = expected / 3 + 1024;
    let visitor = || Margin {
        min_support,
        floor,
        leeway,
        answers: 0,
        extras: 0,
        above_floor: 0,
        by_support: BTreeMap::new(),
        found: Growth::default(),
        budget,
    };
    let (pieces, floors): (_, Vec<_>) = walk(&ground, visitor, budget)?.into_iter().unzip();
    Ok((ground.join(pieces, database.alphabet(), budget)?, floors.into_iter().fold(floor, u32::max)))
}

/// Counts can explode just below the threshold, so the floor rises whenever the patterns between the two
/// outgrow the answer so far.
struct Margin<'a> {
    min_support: u32,
    floor: u32,
    /// Lets a part of the tree have more than its share of extras.
    leeway: usize,
    answers: usize,
    /// The patterns found below the threshold: all, those that reach the floor, and the latter by support.
    extras: usize,
    above_floor: usize,
    by_support: BTreeMap<u32, usize>,
    found: Growth,
    budget: &'a Budget,
}

/// One extra in this many is counted, and stands for them all.
const SAMPLE: usize = 32;

impl Visitor<dyn Projection> for Margin<'_> {
    type Found = (Growth, u32);

    fn min_support(&mut self) -> u32 {
        self.floor
    }

    fn enter(&mut self, node: &mut Node<dyn Projection>) -> bool {
        if node.is_owned() {
            self.found.push(node.pattern(), node.support(), 0);
            let is_extra = node.support() < self.min_support;
            self.answers += usize::from(!is_extra);
            self.extras += usize::from(is_extra);
            if self.extras.is_multiple_of(SAMPLE) && is_extra {
                self.note_extra(node.support());
            }
        }
        true
    }

    fn leave(&mut self, node: &mut Node<dyn Projection>) {
        self.found.retreat(node.pattern().len() - 1);
    }

    fn size(&self) -> (usize, usize) {
        (self.found.len(), PEAK_BYTES * self.found.len())
    }

    fn take(&mut self) -> Self::Found {
        (std::mem::take(&mut self.found), self.floor)
    }
}

impl Margin<'_> {
    fn note_extra(&mut self, support: u32) {
        *self.by_support.entry(support).or_default() += SAMPLE;
        self.above_floor += SAMPLE;
        while self.above_floor > self.answers + self.leeway
            && let Some((support, count)) = self.by_support.pop_first()
        {
            (self.floor, self.above_floor) = (self.floor.max(support + 1), self.above_floor - count);
        }
        // The margin is a luxury, and must not take much time or memory from the answer.
        let is_tight = self.extras > 4096 && self.budget.memory() > self.budget.max_memory() / 8;
        if is_tight || self.extras > self.answers + 2 * self.leeway {
            self.floor = self.min_support;
        }
    }
}

/// Patterns that a store lacks and that these recent sequences could lift to its ceiling, unless they are too many:
/// those that extend a stored one by an item, or else all that start with a leaf of the tree `below`.
pub fn unstored(
    recent: &Database,
    store: &Store,
    below: Option<&Tree>,
    limit: usize,
    budget: &Budget,
) -> Result<Option<Grown>> {
    let min_support = store.ceiling - store.floor + 1;
    let ground = Ground::new(recent, &supports(recent, budget)?, min_support, budget)?;
    let guide = below.unwrap_or(&store.tree);
    let items = guide.items_of(recent.alphabet());
    let items: Vec<_> = ground.corpus.alphabet.iter().map(|&event| items[event as usize]).collect();
    let visitor = || Scout {
        guide,
        store: below.is_none().then_some(store),
        items: &items,
        min_support,
        left: limit,
        path: vec![Some(0)],
        found: Growth::default(),
    };
    let Some(pieces) = walk(&ground, visitor, budget)?.into_iter().collect() else { return Ok(None) };
    ground.join(pieces, recent.alphabet(), budget).map(Some)
}

/// Walks the recent sequences along a tree.
struct Scout<'a> {
    guide: &'a Tree,
    /// The store, if the tree is its own.
    store: Option<&'a Store>,
    /// The tree's item for each of the corpus.
    items: &'a [Event],
    min_support: u32,
    /// The finds that are still allowed.
    left: usize,
    /// For each prefix of the pattern its node in the tree, unless it is a find.
    path: Vec<Option<u32>>,
    found: Growth,
}

impl Visitor<dyn Projection> for Scout<'_> {
    type Found = Option<Growth>;

    fn min_support(&mut self) -> u32 {
        if self.left == 0 { u32::MAX } else { self.min_support }
    }

    fn enter(&mut self, node: &mut Node<dyn Projection>) -> bool {
        let depth = node.pattern().len() - 1;
        let (parent, step) = (self.path[depth], renamed(node.pattern()[depth], self.items));
        let known = parent.and_then(|parent| self.guide.child(parent, step));
        let (is_find, goes_on) = match (self.store, known) {
            (Some(store), Some(known)) => (false, store.counts[known as usize] >= store.ceiling),
            (Some(_), None) => (true, false),
            (None, Some(known)) => (self.guide.children(known).is_empty(), true),
            (None, None) => (parent.is_none(), parent.is_none()),
        };
        self.path.push(known.filter(|_| !is_find));
        if is_find && node.is_owned() {
            self.found.push(node.pattern(), node.support(), 0);
            self.left -= 1;
        }
        goes_on
    }

    fn leave(&mut self, node: &mut Node<dyn Projection>) {
        self.path.pop();
        self.found.retreat(node.pattern().len() - 1);
    }

    fn size(&self) -> (usize, usize) {
        (self.found.len(), PEAK_BYTES * self.found.len())
    }

    fn take(&mut self) -> Option<Growth> {
        Some(std::mem::take(&mut self.found)).filter(|_| self.left > 0)
    }
}
