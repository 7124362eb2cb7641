//! Sequential patterns: mining them, holding them, and keeping them exact as the data changes.
//!
//! A pattern is a list of [`Step`]s. Each is an item, which either starts an itemset or has [`JOINED`] the one
//! before. In plain sequences no item is joined, so one [`Tree`] and one filter serve both kinds of data.

mod cover;
mod growth;
mod itemsets;
mod probe;
mod search;
mod table;
mod tree;
pub mod upkeep;

use std::sync::Arc;

pub use search::{Keep, Plan, Query};
pub use table::{PatternTable, Row};
pub use tree::Tree;

use self::growth::Growth;
use self::search::Ground;
use self::tree::ABSENT;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::search::{Corpus, Selection, Step, Venue, deepen};
use crate::{Error, Result};

/// Marks a step whose item shares a set with the item before it. As the highest bit, it makes `x z` sort
/// before `(x y)`, as lists of itemsets do.
pub const JOINED: Step = 1 << 31;

/// Up to this many top patterns are derived from the closed ones.
const FEW: usize = 10_000;

/// The patterns of a database that a query asks for, in result order.
pub fn mine(database: &Database, query: Query, venue: Venue<'_>, budget: &Budget) -> Result<PatternTable> {
    let supports = supports(database, budget)?;
    let search = |query: Query| {
        let ground = Ground::new(database, &supports, query.min_support, budget)?;
        let grown = search::grow(ground, query, database.alphabet(), venue, budget)?;
        cover::select(grown, query.keep, budget)
    };
    let best = |query: Query, top: usize| {
        let highest = supports.iter().copied().max().unwrap_or(0);
        let search = |min_support| search(Query { min_support, ..query });
        deepen(highest, query.min_support, search, |table| table.len() >= top)
    };
    let mut table = match (query.keep, query.top) {
        (Keep::Maximal, _) if query.min_support == 1 && query.max_length.is_none() => {
            cover::select(distinct_sequences(database, &supports, budget)?, Keep::Maximal, budget)?
        }
        // Under a higher threshold other patterns would be maximal.
        (Keep::Maximal, _) | (_, None) => search(Query { top: None, ..query })?,
        (Keep::All, Some(top @ ..=FEW)) => {
            best(Query { keep: Keep::Closed, ..query }, top)?.with_parts(top, budget)?
        }
        (_, Some(top)) => best(query, top)?,
    };
    table.rows.truncate(query.top.unwrap_or(usize::MAX));
    Ok(table)
}

/// The indices of the sequences that contain a pattern.
pub fn holders(database: &Database, pattern: &[Step], budget: &Budget) -> Result<Vec<u32>> {
    let mut holders = Vec::new();
    for index in 0..database.len() {
        budget.check()?;
        if contains(database.itemsets(index), pattern) {
            holders.push(index as u32);
        }
    }
    Ok(holders)
}

/// The item of a step.
#[inline]
pub fn item(step: Step) -> Event {
    step & !JOINED
}

/// The steps of each itemset.
#[inline]
pub fn sets(steps: &[Step]) -> impl DoubleEndedIterator<Item = &[Step]> {
    steps.chunk_by(|_, next| next & JOINED != 0)
}

/// The sequences of a database as steps, with each event `e` as `items[e]`. An event for which that is
/// [`ABSENT`] is left out, and so is a sequence that has no other.
fn translated(database: &Database, items: &[Event], budget: &Budget) -> Result<Corpus> {
    let mut corpus = Corpus::default();
    for index in 0..database.len() {
        budget.check()?;
        for set in database.itemsets(index) {
            let kept = set.iter().map(|&event| items[event as usize]).filter(|&item| item != ABSENT);
            corpus
                .events
                .extend(kept.enumerate().map(|(at, item)| if at == 0 { item } else { item | JOINED }));
        }
        if corpus.ends.last().map_or(0, |&end| end as usize) < corpus.events.len() {
            corpus.ends.push(corpus.events.len() as u32);
        }
    }
    Ok(corpus)
}

/// Whether the itemsets of `pattern` are subsets of some of these, in order.
fn contains<'a>(mut itemsets: impl Iterator<Item = &'a [Step]>, pattern: &[Step]) -> bool {
    sets(pattern).all(|part| itemsets.any(|set| includes(set, part)))
}

/// Whether a sorted set has every item of another.
#[inline]
fn includes(set: &[Step], part: &[Step]) -> bool {
    let mut items = set.iter().map(|&step| item(step));
    part.iter().all(|&step| items.find(|&found| found >= item(step)) == Some(item(step)))
}

/// For each item, the sequences that hold it.
fn supports(database: &Database, budget: &Budget) -> Result<Vec<u32>> {
    if database.alphabet().len() >= JOINED as usize {
        return Err(Error::Input(format!(
            "patterns need fewer than {JOINED} different events; drop the rare ones"
        )));
    }
    Selection::default().supports(database, budget)
}

/// At a support of 1, only a whole sequence can be maximal, and then only its copies contain it.
fn distinct_sequences(database: &Database, supports: &[u32], budget: &Budget) -> Result<growth::Grown> {
    let corpus = Ground::new(database, supports, 1, budget)?.corpus;
    let mut claim = budget.claim();
    claim.resize(growth::PEAK_BYTES * corpus.events.len())?;
    let mut order: Vec<usize> = (0..corpus.len()).collect();
    budget.sort(&mut order, |&a, &b| corpus.sequence(a).cmp(corpus.sequence(b)))?;
    let copies = order.chunk_by(|&a, &b| corpus.sequence(a) == corpus.sequence(b));
    let weighed =
        copies.map(|run| (corpus.sequence(run[0]), run.iter().map(|&index| corpus.weights[index]).sum()));
    Growth::of(weighed).into_tree(Arc::clone(database.alphabet()))
}
