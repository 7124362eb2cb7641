//! The walk for frequent, closed and maximal patterns.
//!
//! Frequent patterns are the walk itself. For the other two, a pattern with a filler is not expanded, since
//! whatever starts with it is contained in a longer pattern of the same support; and one that a child outdoes
//! is not kept. What remains is a superset of the answer, for [`cover`](super::cover) to thin out.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use super::growth::{Grown, Growth, PEAK_BYTES};
use super::{JOINED, itemsets};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::{Database, Labels};
use crate::search::{
    Bar, Corpus, Explored, Filler, Layout, Leaders, Node, Occurrences, Projection, Search, Task, Venue,
    Visitor, explore, zoomable,
};

/// Which of the frequent patterns are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keep {
    /// Every one.
    All,
    /// Those that no longer pattern with the same support contains.
    Closed,
    /// Those that no longer frequent pattern contains.
    Maximal,
}

/// A request for patterns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Query {
    /// The fewest sequences that must contain a pattern; at least 1.
    pub min_support: u32,
    /// Which are wanted, judged among those within `max_length`.
    pub keep: Keep,
    /// The most items in a pattern.
    pub max_length: Option<usize>,
    /// Only this many, from the top of the result order.
    pub top: Option<usize>,
}

/// A corpus of either kind, cut down for a threshold.
#[derive(Serialize, Deserialize)]
pub(super) struct Ground {
    pub corpus: Arc<Corpus>,
    min_support: u32,
}

impl Ground {
    /// `supports` has the number of sequences that hold each item.
    pub fn new(database: &Database, supports: &[u32], min_support: u32, budget: &Budget) -> Result<Self> {
        let corpus = match database.parts().joined {
            None => Corpus::new(database, supports, min_support, &[], budget)?,
            Some(_) => itemsets::corpus(database, supports, min_support, budget)?,
        };
        Ok(Self { corpus: Arc::new(corpus), min_support })
    }

    /// Indexes the corpus, and adds the index to `claim`.
    pub fn lay_out(&self, claim: &mut Claim<'_>) -> Result<Box<dyn Layout<dyn Projection>>> {
        if self.corpus.events.iter().fold(0, |any, step| any | step) & JOINED != 0 {
            return Ok(Box::new(itemsets::Itemsets::new(&self.corpus, self.min_support, claim)?));
        }
        Ok(Box::new(Plain(zoomable(&self.corpus, self.min_support, claim)?)))
    }

    /// The tree of what the tasks of a walk have found.
    pub fn join(&self, mut pieces: Vec<Growth>, names: &Arc<Labels>, budget: &Budget) -> Result<Grown> {
        let mut claim = budget.claim();
        claim.resize(PEAK_BYTES * pieces.iter().map(Growth::len).sum::<usize>())?;
        for piece in &mut pieces {
            piece.translate(&self.corpus.alphabet);
        }
        Growth::join(pieces, Arc::clone(names))
    }
}

/// A layout of plain sequences, of which patterns ask less than rules do.
struct Plain(Box<dyn Layout<dyn Occurrences>>);

impl Layout<dyn Projection> for Plain {
    fn project(&self) -> Box<dyn Projection> {
        self.0.project()
    }
}

/// Everything that a search needs, so that it can run on another machine.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    ground: Ground,
    query: Query,
    /// Whether fillers prune.
    prunes: bool,
    /// The best that this machine has found, in a search for the top patterns.
    #[serde(skip)]
    leaders: Leaders<Standing>,
}

/// A support, and a hash that differs only between patterns of which neither can hide the other.
type Standing = (u32, u32);

/// The candidates for a query.
///
/// Pruning can lose patterns at the length limit, whose witnesses are out of bounds. But if there is any such
/// pattern, the pruned walk reaches the limit too, so a limit that is never met costs nothing.
pub(super) fn grow(
    ground: Ground,
    query: Query,
    names: &Arc<Labels>,
    venue: Venue<'_>,
    budget: &Budget,
) -> Result<Grown> {
    let mut plan = Plan { ground, query, prunes: query.keep != Keep::All, leaders: Leaders::default() };
    loop {
        let pieces = if plan.ground.corpus.is_empty() { Vec::new() } else { venue.run(&plan, budget)? };
        match pieces.into_iter().collect() {
            Some(pieces) => return plan.ground.join(pieces, names, budget),
            None => plan.prunes = false,
        }
    }
}

impl Search for Plan {
    const NAME: &'static str = "patterns";
    type Projection = dyn Projection;
    /// Nothing, if a pruned walk has reached the length limit.
    type Found = Option<Growth>;

    fn lay_out(&self, claim: &mut Claim<'_>) -> Result<Box<dyn Layout<dyn Projection>>> {
        self.ground.lay_out(claim)
    }

    fn explore(
        &self,
        layout: &dyn Layout<dyn Projection>,
        task: Task,
        slice: Option<Duration>,
        budget: &Budget,
    ) -> Result<Explored<Self::Found>> {
        let collector = || Collector {
            plan: self,
            bar: self.query.top.map(|top| self.leaders.bar(top)),
            fillers: Vec::new(),
            found: Growth::default(),
            gave_up: false,
        };
        explore(layout, collector, task, slice, budget)
    }
}

/// One thread's state.
struct Collector<'a> {
    plan: &'a Plan,
    bar: Option<Bar<'a, Standing>>,
    fillers: Vec<Filler>,
    found: Growth,
    gave_up: bool,
}

impl Visitor<dyn Projection> for Collector<'_> {
    type Found = Option<Growth>;

    fn min_support(&mut self) -> u32 {
        let raised = if self.gave_up { Some((u32::MAX, 0)) } else { self.bar.as_mut().and_then(Bar::height) };
        raised.map_or(self.plan.query.min_support, |(support, _)| support)
    }

    fn enter(&mut self, node: &mut Node<dyn Projection>) -> bool {
        let (Plan { query, prunes, .. }, support) = (self.plan, node.support());
        let can_grow = Some(node.pattern().len()) != query.max_length;
        if *prunes && let Some(child) = node.projection().forced(support) {
            node.force(child);
        }
        if !node.is_owned() {
            return true;
        }
        if *prunes && self.has_filler(node) {
            return false;
        }
        self.gave_up |= *prunes && !can_grow;
        let is_outdone = can_grow
            && match query.keep {
                Keep::All => false,
                Keep::Closed => node.children().iter().any(|child| child.support == support),
                Keep::Maximal => !node.children().is_empty(),
            };
        if !is_outdone {
            self.record(node);
        }
        can_grow
    }

    fn leave(&mut self, node: &mut Node<dyn Projection>) {
        self.found.retreat(node.pattern().len() - 1);
    }

    fn size(&self) -> (usize, usize) {
        (self.found.len(), PEAK_BYTES * self.found.len())
    }

    fn take(&mut self) -> Option<Growth> {
        Some(std::mem::take(&mut self.found)).filter(|_| !self.gave_up)
    }
}

impl Collector<'_> {
    /// The last gap goes first, as the cheapest to test. A leaf has nothing to prune, and is left to the filter.
    fn has_filler(&mut self, node: &mut Node<dyn Projection>) -> bool {
        if self.plan.query.keep == Keep::Closed
            && node.projection().counts_cheaply()
            && node.children().is_empty()
        {
            return false;
        }
        let len = node.pattern().len() as u32;
        [len - 1..len, 0..len - 1]
            .into_iter()
            .filter(|gaps| !gaps.is_empty())
            .any(|gaps| node.projection().last_filler(gaps, &mut self.fillers).is_some())
    }

    fn record(&mut self, node: &mut Node<dyn Projection>) {
        let fingerprint = match self.plan.query.keep {
            Keep::Closed => node.projection().fingerprint(),
            Keep::All if self.bar.is_some() => FixedState::default().hash_one(node.pattern()) as u32,
            _ => 0,
        };
        if let Some(bar) = &mut self.bar {
            bar.offer((node.support(), fingerprint));
        }
        self.found.push(node.pattern(), node.support(), fingerprint);
    }
}
