//! Finding the dependable rules that look forward in time, one pivot at a time.
//!
//! A rule is skipped only if simpler dependable rules imply it on every rung of the ladder that it is on.
//! So one search serves all rungs, both for their rules and for their false alarms.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::bits::Bits;
use super::corpus::{Corpus, Lists};
use super::cut::{Column, Cut, Scratch, Stretches, after_first};
use super::ladder::{Alarms, Ladder};
use super::premises::{self, Premise};
use super::{Candidate, is_subsequence};
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::Event;
use crate::rules::Obedience;

/// Candidates are counted against the budget in batches of this many.
const BATCH: usize = 256;

/// What a search finds.
#[derive(Default)]
pub struct Findings {
    pub eventually: Vec<Candidate>,
    pub paired: Vec<Candidate>,
    /// The most reliable `eventually` rule of one event a side that has enough support, dependable or not.
    pub closest: Option<Candidate>,
}

/// One search of a corpus, shared by all threads.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub corpus: &'a Corpus<'a>,
    pub ladder: &'a Ladder,
    pub alarms: &'a Alarms,
    pub eventually: bool,
    pub paired: bool,
    pub budget: &'a Budget,
}

/// For each event `x`, the dependable rules `x -> y` as `y` and its support, in order of `y`.
type Followers = Vec<Vec<(Event, u32)>>;

impl Search<'_> {
    /// Runs the search. `memory` grows by what the candidates take.
    pub fn run(&self, memory: &mut Claim) -> Result<Findings> {
        let mut table = self.budget.claim();
        let table = Mutex::new(&mut table);
        let followers = self.each_pivot(|cut, scratch| {
            let followers = if self.eventually { self.followers(&cut, scratch)? } else { Vec::new() };
            grow(&table, size_of_val(&followers[..])).map(|()| followers)
        })?;
        let memory = Mutex::new(memory);
        let keep = |count| {
            self.budget.count_found(count as u64);
            grow(&memory, count * Candidate::BYTES)
        };
        let mut all = Findings::default();
        for found in self.each_pivot(|cut, scratch| {
            let nearest = nearest(&followers, cut.pivot);
            Pivot { search: *self, followers: &followers, nearest, keep: &keep, cut: &cut, scratch }
                .findings()
        })? {
            all.eventually.extend(found.eventually);
            all.paired.extend(found.paired);
            all.closest = all.closest.into_iter().chain(found.closest).max_by_key(Candidate::reliability);
        }
        Ok(all)
    }

    fn each_pivot<T: Send>(&self, work: impl Fn(Cut, &mut Scratch) -> Result<T> + Sync) -> Result<Vec<T>> {
        let events = self.corpus.profiles.len();
        let pivots = (0..events as Event).into_par_iter().with_max_len(events.div_ceil(256).max(1));
        let visit = |scratch: &mut Scratch, pivot| {
            let cut = Cut::new(self.corpus, pivot, self.budget);
            let mut memory = self.budget.claim();
            memory.resize(2 * cut.stretch_bytes())?;
            let result = work(cut, scratch);
            self.budget.advance(self.corpus.profiles[pivot as usize].rows.len() as u64);
            result
        };
        pivots.map_init(|| Scratch::new(events), visit).collect()
    }

    fn followers(&self, cut: &Cut, scratch: &mut Scratch) -> Result<Vec<(Event, u32)>> {
        let needed = self.ladder.needed(cut.weight);
        let columns = cut.columns(&cut.sides(false)?.1, needed, scratch, &mut self.budget.claim())?;
        Ok(columns.iter().map(|column| (column.event, column.weight)).collect())
    }
}

fn grow(memory: &Mutex<&mut Claim>, bytes: usize) -> Result<()> {
    memory.lock().expect("a claim does not panic").grow(bytes)
}

/// The follower of `event` through which it reaches most others. It has fewer followers than `event`,
/// so a rule that is skipped in favour of this one is never needed to imply it.
fn nearest(followers: &Followers, event: Event) -> Option<Event> {
    let reach = |&event: &Event| followers[event as usize].len();
    let all = followers[event as usize].iter().map(|&(follower, _)| follower);
    all.filter(|follower| reach(follower) < reach(&event)).max_by_key(reach)
}

/// The last event of a consequent that is dependable with some premise.
struct Step {
    event: Event,
    /// The sequences in which the consequent follows the cut.
    weight: u32,
    /// At least the premises with which it is dependable.
    premises: FixedBitSet,
}

/// A consequent whose extensions are being visited.
struct Level<'a> {
    /// What follows the consequent's earliest end.
    stretches: Stretches<'a>,
    /// In order of event.
    steps: Vec<Step>,
    next: usize,
}

/// The search for the rules whose premise ends in one event.
struct Pivot<'a> {
    search: Search<'a>,
    followers: &'a Followers,
    nearest: Option<Event>,
    keep: &'a (dyn Fn(usize) -> Result<()> + Sync),
    cut: &'a Cut<'a>,
    scratch: &'a mut Scratch,
}

impl Pivot<'_> {
    fn findings(mut self) -> Result<Findings> {
        let (Search { ladder, budget, .. }, cut) = (self.search, self.cut);
        let (mut found, mut memory) = (Findings::default(), budget.claim());
        let (before, after) = cut.sides(ladder.longest().premise > 2)?;
        let columns = cut.columns(&after, ladder.least_support(), self.scratch, &mut memory)?;
        if self.search.paired {
            found.paired = self.paired(&columns)?;
        }
        if self.search.eventually && !columns.is_empty() {
            let best = columns.iter().max_by_key(|column| column.weight);
            found.closest = best.filter(|best| best.weight >= ladder.min_support()).map(|best| {
                let obedience = Obedience { obeying: best.weight, triggering: cut.weight };
                Candidate::new(&[cut.pivot], &[best.event], best.weight, obedience)
            });
            let premises = premises::frequent(cut, before, ladder, self.scratch, budget, &mut memory)?;
            found.eventually = self.eventually(&premises, after, columns)?;
        }
        (self.keep)(found.paired.len() + found.eventually.len() % BATCH)?;
        Ok(found)
    }

    /// Walks the consequents depth first. One that is dependable with no premise has no dependable extension.
    fn eventually(
        &mut self,
        premises: &[Premise],
        after: Stretches,
        columns: Vec<Column>,
    ) -> Result<Vec<Candidate>> {
        let (Search { corpus, ladder, budget, .. }, cut) = (self.search, self.cut);
        let (mut found, mut memory) = (Vec::new(), budget.claim());
        let longest = ladder.longest().consequent as usize;
        let all: FixedBitSet = (0..premises.len()).collect();
        let mut steps = Vec::new();
        for column in columns {
            steps.extend(self.judge(premises, all.clone(), &[column.event], &column, &mut found)?);
        }
        if longest == 1 || steps.iter().all(|step| self.open(premises, step, &steps, 1).is_none()) {
            return Ok(found);
        }

        let mut stretches = if corpus.loops() { cut.sides(true)?.1 } else { after };
        let outlines;
        if longest == 2 && corpus.loops() {
            let whole = stretches.into_iter().take_while(|_| budget.check().is_ok());
            outlines = Lists::outlines(whole, &mut self.scratch.tally);
            stretches = outlines.iter().collect();
        }
        let (mut levels, mut consequent) = (vec![Level { stretches, steps, next: 0 }], Vec::new());
        while let depth @ 1.. = levels.len() {
            let level = &mut levels[depth - 1];
            level.next += 1;
            let Some(step) = level.steps.get(level.next - 1) else {
                levels.pop();
                continue;
            };
            let Some(open) = self.open(premises, step, &level.steps, depth) else { continue };
            memory.resize((depth + 1) * cut.stretch_bytes())?;
            consequent.truncate(depth - 1);
            consequent.extend([step.event, step.event]);

            let (stretches, mut steps) = (after_first(&level.stretches, step.event), Vec::new());
            for column in
                cut.columns(&stretches, ladder.least_support(), self.scratch, &mut budget.claim())?
            {
                // The rule must also be dependable without `step`.
                if let Ok(at) = level.steps.binary_search_by_key(&column.event, |other| other.event) {
                    consequent[depth] = column.event;
                    let live = &open & &level.steps[at].premises;
                    steps.extend(self.judge(premises, live, &consequent, &column, &mut found)?);
                }
            }
            if depth + 1 < longest {
                levels.push(Level { stretches, steps, next: 0 });
            }
        }
        Ok(found)
    }

    /// The premises `P` for which extending the consequent `X` of `length` events may say something new.
    fn open(
        &self,
        premises: &[Premise],
        step: &Step,
        siblings: &[Step],
        length: usize,
    ) -> Option<FixedBitSet> {
        let mut open = step.premises.clone();
        // If `x`, the last of `X`, never repeats and is no commoner than `P`, then `x -> Y` is dependable
        // whenever `P -> X Y` is.
        let profile = &self.search.corpus.profiles[step.event as usize];
        if profile.repeating == 0 {
            for premise in step.premises.ones() {
                open.set(premise, premises[premise].triggering < profile.support);
            }
        }
        let is_new = |next: &Step| {
            !open.is_disjoint(&next.premises)
                && (length + 1 < self.search.ladder.longest().consequent as usize
                    || !self.follows(step.event, next.event, step.weight.min(next.weight)))
        };
        (!open.is_clear() && siblings.iter().any(is_new)).then_some(open)
    }

    /// Whether `first -> second` is dependable on every rung that a rule with this support is on.
    fn follows(&self, first: Event, second: Event, support: u32) -> bool {
        let followers = &self.followers[first as usize];
        let found = followers.binary_search_by_key(&second, |&(event, _)| event);
        found.is_ok_and(|at| followers[at].1 >= self.search.ladder.highest_support(support))
    }

    /// Whether the consequent's last event follows anyway: from the event before it, or from the pivot by way
    /// of its nearest follower.
    fn is_chained(&self, consequent: &[Event], support: u32) -> bool {
        match (consequent, self.nearest) {
            (&[.., first, second], _) => self.follows(first, second, support),
            (&[only], Some(via)) => {
                self.follows(self.cut.pivot, via, support) && self.follows(via, only, support)
            }
            _ => false,
        }
    }

    /// Tries a consequent, whose rows are `column`, with the `live` premises.
    fn judge(
        &self,
        premises: &[Premise],
        mut live: FixedBitSet,
        consequent: &[Event],
        column: &Column,
        found: &mut Vec<Candidate>,
    ) -> Result<Option<Step>> {
        let Search { ladder, budget, .. } = self.search;
        let (mut dependable, mut refuted) = (Vec::<&Premise>::new(), Vec::new());
        for index in live.ones() {
            budget.check()?;
            let premise = &premises[index];
            let violating = (column.weight + premise.tolerated >= premise.triggering)
                .then(|| premise.rows.weight_outside(&column.rows, &self.cut.shifts, premise.tolerated));
            let Some(obeying) = violating.flatten().map(|violating| premise.triggering - violating) else {
                refuted.push(index);
                continue;
            };
            let is_dependable = obeying >= ladder.needed(premise.triggering);
            if !is_dependable {
                refuted.push(index);
            }
            let mut shorter = dependable.iter().take_while(|other| other.events.len() < premise.events.len());
            if shorter.any(|other| is_subsequence(&other.events, &premise.events)) {
                continue;
            }
            if !self.is_chained(consequent, obeying) {
                let obedience = Obedience { obeying, triggering: premise.triggering };
                let rule = Candidate::new(&premise.events, consequent, obeying, obedience);
                self.raise_alarms(&rule, premise, &column.rows);
                if is_dependable {
                    found.push(rule);
                    if found.len().is_multiple_of(BATCH) {
                        (self.keep)(BATCH)?;
                    }
                }
            }
            if is_dependable {
                dependable.push(premise);
                if index == 0 {
                    break; // The bare pivot is a part of every other premise.
                }
            }
        }
        for index in refuted {
            live.remove(index);
        }
        Ok((!dependable.is_empty()).then_some(Step {
            event: column.event,
            weight: column.weight,
            premises: live,
        }))
    }

    fn raise_alarms(&self, rule: &Candidate, premise: &Premise, obeying: &Bits) {
        if rule.obedience.obeying < rule.obedience.triggering {
            let Search { ladder, alarms, .. } = self.search;
            premise.rows.each_outside(obeying, |row| alarms.raise(ladder, self.cut.rows[row], rule));
        }
    }

    /// The paired rules. Each is an `eventually` rule that rows with a repeated pivot may yet violate.
    fn paired(&mut self, columns: &[Column]) -> Result<Vec<Candidate>> {
        struct Pairing {
            column: Column,
            /// The obeying sequences in which the pivot repeats.
            repeating: u32,
        }
        let (Search { corpus, ladder, budget, .. }, cut) = (self.search, self.cut);
        if corpus.profiles[cut.pivot as usize].repeating < ladder.least_support() {
            return Ok(Vec::new());
        }
        let premise = Premise::bare(cut, ladder);
        let is_alive = |column: &Column| column.weight + premise.tolerated >= cut.weight;
        let mut pairings: Vec<_> = (columns.iter().filter(|column| is_alive(column)))
            .map(|column| Pairing { column: column.clone(), repeating: 0 })
            .collect();
        let partners = &mut self.scratch.tally[..];
        for (row, sequence, outline) in cut.sequences() {
            budget.check()?;
            if pairings.is_empty() {
                break;
            }
            if outline.iter().filter(|&&event| event == cut.pivot).count() < 2 {
                continue;
            }
            // From the end, an event must keep up with the pivot. Once behind, it is counted no further.
            let mut triggers = 0;
            for &event in sequence.iter().rev() {
                triggers += u64::from(event == cut.pivot);
                partners[event as usize] += u64::from(partners[event as usize] >= triggers);
            }
            pairings.retain_mut(|Pairing { column, repeating }| {
                if partners[column.event as usize] >= triggers {
                    *repeating += cut.copies(row);
                } else if column.rows.contains(row) {
                    *column.rows.word_mut(row / 64) ^= 1 << (row % 64);
                    column.weight -= cut.copies(row);
                }
                is_alive(column)
            });
            for &event in outline {
                partners[event as usize] = 0;
            }
        }

        let mut found = Vec::new();
        for Pairing { column, repeating } in pairings {
            let obedience = Obedience { obeying: column.weight, triggering: cut.weight };
            let rule = Candidate::new(&premise.events, &[column.event], repeating, obedience);
            self.raise_alarms(&rule, &premise, &column.rows);
            if repeating >= ladder.min_support() && column.weight >= ladder.needed(cut.weight) {
                found.push(rule);
            }
        }
        Ok(found)
    }
}
