//! Which rules are wanted.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sweep::Standing;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::search::{Corpus, Leaders, Selection, Step};
use crate::{Result, Share};

/// The thresholds and bounds of a search.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The fewest sequences that must contain the whole; at least 1.
    pub min_support: u32,
    /// The lowest confidence.
    pub min_confidence: Share,
    /// The fewest occurrences of the whole.
    pub min_instance_support: u32,
    /// The longest premise.
    pub max_premise: Option<u32>,
    /// The longest consequent.
    pub max_consequent: Option<u32>,
    /// Whether redundant rules are wanted too.
    pub keep_all: bool,
    /// Only this many, from the top of the result order.
    pub top: Option<usize>,
}

impl Limits {
    /// Whether Theorem 2 may be used. Under a length limit, the longer witness may be out of bounds.
    pub(super) fn prunes_premises(&self) -> bool {
        !self.keep_all && self.max_premise.is_none()
    }

    /// Whether Theorem 3 may be used.
    pub(super) fn prunes_consequents(&self) -> bool {
        !self.keep_all && self.max_consequent.is_none()
    }
}

/// A request for rules, in a database's events.
#[derive(Clone, Debug)]
pub struct Query {
    /// The thresholds and bounds.
    pub limits: Limits,
    /// Events that every premise must hold.
    pub premise_has: Vec<Event>,
    /// Events that every consequent must hold.
    pub consequent_has: Vec<Event>,
    /// Events to remove before the search.
    pub exclude: Vec<Event>,
}

impl Query {
    /// For each event, the highest support that a wanted rule with it can have.
    ///
    /// A sequence without the premise's required events triggers no wanted rule. One without the consequent's
    /// supports none, but still counts against its confidence.
    pub(super) fn supports(&self, database: &Database, budget: &Budget) -> Result<Vec<u32>> {
        let selection =
            Selection { exclude: &self.exclude, needed: &self.premise_has, wanted: &self.consequent_has };
        selection.supports(database, budget)
    }
}

/// What one side of a rule must be like.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Side {
    /// Sorted and distinct. An event that is not in the corpus is `Step::MAX`.
    required: Vec<Step>,
    max_len: usize,
}

impl Side {
    fn new(required: &[Event], max_len: Option<u32>, corpus: &Corpus) -> Self {
        let mut required: Vec<_> =
            required.iter().map(|&event| corpus.step(event).unwrap_or(Step::MAX)).collect();
        required.sort_unstable();
        required.dedup();
        Self { required, max_len: max_len.map_or(usize::MAX, |len| len as usize) }
    }

    /// The required events that `events` lacks.
    pub fn missing(&self, events: &[Step]) -> impl Iterator<Item = Step> {
        self.required.iter().copied().filter(move |event| !events.contains(event))
    }

    /// Whether `events` can be this side as it stands, given that it is short enough.
    #[inline]
    pub fn is_complete(&self, events: &[Step]) -> bool {
        self.missing(events).next().is_none()
    }

    /// Whether there is room to extend `events`, and to add what it lacks.
    #[inline]
    pub fn can_grow(&self, events: &[Step]) -> bool {
        events.len() + self.missing(events).count().max(1) <= self.max_len
    }
}

/// Everything that a search needs, so that it can run on another machine.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub(super) corpus: Arc<Corpus>,
    pub(super) limits: Limits,
    pub(super) premise: Side,
    pub(super) consequent: Side,
    /// The best that this machine has found, in a search for the top rules.
    #[serde(skip)]
    pub(super) leaders: Leaders<Standing>,
}

impl Plan {
    pub(super) fn new(
        database: &Database,
        query: &Query,
        supports: &[u32],
        min_support: u32,
        budget: &Budget,
    ) -> Result<Self> {
        let corpus = Arc::new(Corpus::new(database, supports, min_support, &query.premise_has, budget)?);
        let limits = Limits { min_support, ..query.limits };
        let premise = Side::new(&query.premise_has, limits.max_premise, &corpus);
        let consequent = Side::new(&query.consequent_has, limits.max_consequent, &corpus);
        Ok(Self { corpus, limits, premise, consequent, leaders: Leaders::default() })
    }

    /// Whether it is plain that there is no rule.
    pub(super) fn is_hopeless(&self) -> bool {
        let impossible = |side: &Side| side.required.contains(&Step::MAX) || !side.can_grow(&[]);
        self.corpus.is_empty() || impossible(&self.premise) || impossible(&self.consequent)
    }
}
