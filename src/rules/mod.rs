//! Recurrent rules: mining them, and holding them.
//!
//! A [`Query`] becomes a [`Plan`]. Either algorithm turns the plan into [`Candidates`], a superset of the
//! answer, and one filter removes the redundant ones.

mod bob;
mod candidates;
mod query;
mod ranking;
mod redundancy;
mod sweep;
mod table;

use std::sync::Arc;

use rayon::prelude::*;

pub use candidates::{Candidate, Candidates};
pub use query::{Limits, Plan, Query};
pub(crate) use redundancy::is_subsequence;
pub use table::{Form, Kind, Measures, Obedience, RuleTable};

use self::ranking::Ranked;
use crate::Result;
use crate::budget::Budget;
use crate::database::Database;
use crate::search::{Venue, deepen};

/// A way to find the candidates. Every one gives the same answer.
#[derive(Clone, Copy)]
pub enum Algorithm<'a> {
    /// One walk over whole patterns that judges all their splits together.
    Sweep(Venue<'a>),
    /// Lo, Ding, Lucia and Han's bidirectional algorithm of 2011.
    Bob,
}

/// The rules of a database that a query asks for, in result order.
pub fn mine(
    database: &Database,
    query: &Query,
    algorithm: Algorithm<'_>,
    budget: &Budget,
) -> Result<RuleTable> {
    database.require_plain()?;
    let supports = query.supports(database, budget)?;
    let at_support = |min_support| {
        let plan = Plan::new(database, query, &supports, min_support, budget)?;
        let candidates = match algorithm {
            _ if plan.is_hopeless() => Vec::new(),
            Algorithm::Sweep(venue) => venue.run(&plan, budget)?,
            Algorithm::Bob => bob::candidates(&plan, budget)?,
        };
        let mut ranked = ranking::rank(candidates, &query.limits, budget)?;
        ranked.events.par_iter_mut().for_each(|event| *event = plan.corpus.alphabet[*event as usize]);
        Ok(ranked)
    };
    let highest = query.limits.top.and(supports.iter().max()).copied().unwrap_or(0);
    let is_enough = |ranked: &Ranked| Some(ranked.forms.len()) == query.limits.top;
    let Ranked { events, forms, measures } =
        deepen(highest, query.limits.min_support, at_support, is_enough)?;
    Ok(RuleTable {
        alphabet: Arc::clone(database.alphabet()),
        events: Arc::new(events),
        forms,
        measures: Some(measures),
        ..RuleTable::default()
    })
}
