//! Learning a few short rules that say all that the short dependable rules say.
//!
//! The data becomes a `corpus`. For each event, `search` makes a `cut` of the sequences and tries `premises`
//! against consequents as sets of `bits`; the mirrored kinds are the same search with time reversed.
//! The `ladder` then offers settings, and the first with few false alarms whose rules `reduce`, by
//! `implication`, to a readable number is taken.

mod bits;
mod corpus;
mod cut;
mod implication;
mod ladder;
mod premises;
mod reduce;
mod search;

use std::sync::Arc;

use rayon::prelude::*;

use self::corpus::Corpus;
use self::ladder::{Alarms, Ladder};
pub use self::ladder::{Lengths, Rung};
use self::search::Search;
use super::check::measure;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::rules::{Form, Kind, Obedience, RuleTable, is_subsequence};
use crate::{Result, Share};

/// A setting is quiet if its false alarms are at most one sequence in this many, or at most two.
const QUIET: usize = 50;
/// An answer is readable with this many rules, or with [`RULES_PER_EVENT`] for each frequent event.
const READABLE: usize = 200;
const RULES_PER_EVENT: usize = 3;

/// What to learn. A setting that is `None` is tuned.
#[derive(Clone, Debug)]
pub struct Request {
    /// The fewest sequences that must obey a rule.
    pub min_support: Option<u32>,
    /// The least share of the triggering sequences that must obey it.
    pub min_reliability: Share,
    /// The most events in a premise.
    pub max_premise: Option<u32>,
    /// The most events in a consequent.
    pub max_consequent: Option<u32>,
    /// The kinds of rule.
    pub kinds: Vec<Kind>,
}

/// A specification, and how it was chosen.
#[derive(Debug)]
pub struct Learned {
    /// By kind, then in the order in which their triggers usually occur.
    pub rules: RuleTable,
    /// The setting at which any sequence that violates a dependable rule violates one of `rules`.
    pub chosen: Rung,
    /// If there are no rules, the quietest setting that has some.
    pub passed_over: Option<Rung>,
    /// How the most reliable unpaired rule of one event a side with enough support is obeyed.
    pub closest: Option<Obedience>,
}

/// A rule over a corpus's events. In a reversed corpus its sides are reversed too.
#[derive(Clone, Debug)]
struct Candidate {
    events: Box<[Event]>,
    split: u32,
    /// What `min_support` is held against: the obeying sequences, for a paired rule those that repeat its trigger.
    support: u32,
    obedience: Obedience,
}

impl Candidate {
    /// About what one takes, with its events and its move from one list to another.
    const BYTES: usize = 2 * size_of::<Self>() + 32;

    fn new(premise: &[Event], consequent: &[Event], support: u32, obedience: Obedience) -> Self {
        Self {
            events: [premise, consequent].concat().into(),
            split: premise.len() as u32,
            support,
            obedience,
        }
    }

    fn len(&self) -> usize {
        self.events.len()
    }

    fn premise(&self) -> &[Event] {
        &self.events[..self.split as usize]
    }

    fn consequent(&self) -> &[Event] {
        &self.events[self.split as usize..]
    }

    fn pivot(&self) -> Event {
        self.events[self.split as usize - 1]
    }

    fn reliability(&self) -> Share {
        Share::new(self.obedience.obeying, self.obedience.triggering)
    }
}

/// Learns a specification from sequences that are taken to be good.
pub fn learn(database: &Database, request: &Request, budget: &Budget) -> Result<Learned> {
    database.require_plain()?;
    let ladder = Ladder::new(request, database.len() as u32);
    let mut corpus = Corpus::new(database, ladder.least_support(), budget)?;
    let (alarms, mut memory) = (Alarms::new(&ladder, &corpus), budget.claim());
    let (mut candidates, mut closest) = (Vec::new(), None);

    let wants = |kind| request.kinds.contains(&kind);
    let directions = [[Kind::Eventually, Kind::Paired], [Kind::Before, Kind::PairedBefore]];
    let directions: Vec<_> =
        directions.into_iter().filter(|kinds| kinds.iter().copied().any(wants)).collect();
    let rows: usize = corpus.profiles.iter().map(|profile| profile.rows.len()).sum();
    budget.begin((2 * directions.len() * rows) as u64);
    for [unpaired, paired] in directions {
        if unpaired.looks_back() {
            corpus.reverse();
        }
        let (corpus, ladder, alarms) = (&corpus, &ladder, &alarms);
        let search =
            Search { corpus, ladder, alarms, eventually: wants(unpaired), paired: wants(paired), budget };
        let found = search.run(&mut memory)?;
        candidates.extend([(unpaired, found.eventually), (paired, found.paired)]);
        closest = closest.into_iter().chain(found.closest).max_by_key(Candidate::reliability);
    }
    for (_, rules) in &mut candidates {
        reduce::arrange(rules, corpus.profiles.len());
    }

    let rungs = ladder.rungs(&alarms, &corpus);
    let (chosen, rules) = climb(&rungs, &candidates, &corpus, database.len(), budget)?;
    let others = rungs.iter().filter(|rung| rules.is_empty() && has_rules(rung, &candidates));
    let passed_over = others.min_by_key(|rung| rung.false_alarms).copied();
    let table = tabulate(rules, &corpus, database);
    drop((candidates, corpus, memory));
    Ok(Learned {
        rules: measure(&table, database, budget)?,
        chosen,
        passed_over,
        closest: closest.map(|rule| rule.obedience),
    })
}

type Rules<'a> = Vec<(Kind, &'a Candidate)>;

fn has_rules(rung: &Rung, candidates: &[(Kind, Vec<Candidate>)]) -> bool {
    candidates.iter().flat_map(|(_, rules)| rules).any(|rule| rung.admits(rule))
}

/// The rung to use, and its rules: the first that has some and is quiet and readable. A large protocol may
/// have no readable answer, and then gets the first quiet one with the shortest rules. Failing that, the last.
fn climb<'a>(
    rungs: &[Rung],
    candidates: &'a [(Kind, Vec<Candidate>)],
    corpus: &Corpus,
    sequences: usize,
    budget: &Budget,
) -> Result<(Rung, Rules<'a>)> {
    let rules_of = |rung: &Rung, limit: usize| -> Result<Option<Rules<'a>>> {
        let reduced = candidates.par_iter().map(|(kind, rules)| {
            let admitted = rules.iter().filter(|rule| rung.admits(rule));
            let kept = reduce::reduce(admitted, corpus.profiles.len(), limit, budget)?;
            Ok(kept.map(|kept| kept.into_iter().map(|rule| (*kind, rule)).collect()))
        });
        let kinds: Option<Vec<Rules>> = reduced.collect::<Result<_>>()?;
        Ok(kinds.map(|kinds| kinds.concat()).filter(|rules| rules.len() <= limit))
    };
    let is_quiet = |rung: &&Rung| rung.false_alarms as usize <= (sequences / QUIET).max(2);
    let quiet: Vec<_> = rungs.iter().filter(is_quiet).filter(|rung| has_rules(rung, candidates)).collect();
    if rungs.len() > 1 {
        for &rung in &quiet {
            let frequent =
                corpus.profiles.iter().filter(|profile| profile.support >= rung.min_support).count();
            if let Some(rules) = rules_of(rung, READABLE.max(RULES_PER_EVENT * frequent))? {
                return Ok((*rung, rules));
            }
        }
    }
    // If the first rung has no rules then none has, and the first says most.
    let last = &rungs[if has_rules(&rungs[0], candidates) { rungs.len() - 1 } else { 0 }];
    let rung = quiet.into_iter().find(|rung| rung.lengths == last.lengths).unwrap_or(last);
    Ok((*rung, rules_of(rung, usize::MAX)?.expect("there is no limit")))
}

/// The rules in reading order, over the database's events and with their sides in time order.
fn tabulate(mut rules: Rules, corpus: &Corpus, database: &Database) -> RuleTable {
    let stage = |&event: &Event| (corpus.profiles[event as usize].stage(), event);
    rules.sort_by_cached_key(|&(kind, rule)| {
        (kind, stage(&rule.pivot()), rule.split, rule.events.iter().map(stage).collect::<Vec<_>>())
    });
    let (mut events, mut forms) = (Vec::new(), Vec::new());
    for (kind, rule) in rules {
        forms.push(Form { start: events.len(), split: rule.split, len: rule.len() as u32, kind });
        for side in [rule.premise(), rule.consequent()] {
            let start = events.len();
            events.extend(side.iter().map(|&event| corpus.profiles[event as usize].original));
            if kind.looks_back() {
                events[start..].reverse();
            }
        }
    }
    RuleTable {
        alphabet: Arc::clone(database.alphabet()),
        events: events.into(),
        forms,
        ..RuleTable::default()
    }
}
