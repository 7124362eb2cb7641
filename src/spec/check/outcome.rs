//! What a check finds: a few counts for each rule, from which the rest is worked out on demand.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::block::Place;
use super::scan::{ByDirection, Count, Gather, Scan};
use crate::Result;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::rules::RuleTable;

/// How one rule fared. For an unseen event, each occurrence is a trigger and a violation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The occurrences of the premise.
    pub triggers: Count,
    /// Those that are not satisfied.
    pub violations: Count,
    /// Those that data beyond a cut may satisfy.
    pub undecided: Count,
    /// The first violation.
    pub first: Option<Place>,
    /// The first sequence that obeys.
    pub obeying: Option<u32>,
}

impl Gather for Tally {
    fn absorb(&mut self, later: Self) {
        self.triggers += later.triggers;
        self.violations += later.violations;
        self.undecided += later.undecided;
        self.first = self.first.or(later.first);
        self.obeying = self.obeying.or(later.obeying);
    }
}

impl Gather for Vec<Place> {
    fn absorb(&mut self, mut later: Self) {
        self.append(&mut later);
    }
}

/// The result of checking a database, whose sequences and events it refers to.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// One entry a rule.
    pub tallies: Vec<Tally>,
    /// The events that training never held, those in most sequences first.
    pub unseen: Vec<(Event, Tally)>,
    /// The sequences with a violation or an unseen event.
    pub flagged: FixedBitSet,
    /// The sequences with an undecided trigger.
    pub undecided: FixedBitSet,
    /// The sequences that may be incomplete.
    pub cut: ByDirection,
    /// How many events and sequences were checked.
    pub checked: Count,
}

impl Outcome {
    /// Checks `db`, of whose events those in `unseen` are new.
    pub fn new(
        rules: &RuleTable,
        db: &Database,
        unseen: &[Event],
        cut: ByDirection,
        budget: &Budget,
    ) -> Result<Self> {
        let (tallies, failed) =
            Scan { rules, db, cut: &cut }.run(budget, false, |tally: &mut Tally, trial| {
                let (counts, undecided) = (trial.counts, trial.undecided());
                let violations = Count {
                    places: counts.broken.places - undecided.places,
                    sequences: counts.broken.sequences - undecided.sequences,
                };
                if tally.first.is_none() && violations.places > 0 {
                    tally.first = trial.broken(false).next();
                }
                if tally.obeying.is_none() && counts.triggers.sequences > counts.broken.sequences {
                    tally.obeying = trial.obeying().next().map(|place| place.sequence);
                }
                tally.absorb(Tally { triggers: counts.triggers, violations, undecided, ..Tally::default() });
            })?;
        let (mut flagged, mut undecided) = (FixedBitSet::with_capacity(db.len()), FixedBitSet::new());
        for (failed, cut) in failed.iter().zip(&cut) {
            flagged.extend(failed.difference(cut));
            undecided.extend(failed.intersection(cut));
        }
        let mut unseen: Vec<_> = unseen.iter().map(|&event| (event, Tally::default())).collect();
        let mut last = vec![None; unseen.len()];
        let events: Vec<Event> = unseen.iter().map(|entry| entry.0).collect();
        each_occurrence(db, &events, budget, |index, place| {
            let is_new = last[index].replace(place.sequence) != Some(place.sequence);
            let one = Count { places: 1, sequences: is_new.into() };
            unseen[index].1.absorb(Tally {
                triggers: one,
                violations: one,
                first: Some(place),
                ..Tally::default()
            });
            flagged.insert(place.sequence as usize);
        })?;
        unseen.sort_by_key(|(event, tally)| (std::cmp::Reverse(tally.violations.sequences), *event));
        let checked = Count { places: db.parts().events.len() as u64, sequences: db.len() as u64 };
        Ok(Self { tallies, unseen, flagged, undecided, cut, checked })
    }

    /// For each of the `chosen` rules, its violations or else its undecided triggers, in order.
    pub fn places(
        &self,
        rules: &RuleTable,
        db: &Database,
        chosen: &[usize],
        undecided: bool,
        budget: &Budget,
    ) -> Result<Vec<Vec<Place>>> {
        let claim = Mutex::new(budget.claim());
        let scan = Scan { rules: &rules.take(chosen), db, cut: &self.cut };
        let (places, _) = scan.run(budget, false, |places: &mut Vec<Place>, trial| {
            // A claim that fails stops the scan.
            let bytes = 2 * size_of::<Place>() * trial.counts.broken.places as usize;
            if bytes > 0 && claim.lock().unwrap().grow(bytes).is_ok() {
                places.extend(trial.broken(undecided));
            }
        })?;
        budget.check().map(|()| places)
    }

    /// For each of the `chosen` entries of `unseen`, where its event occurs, in order.
    pub fn unseen_places(&self, db: &Database, chosen: &[usize], budget: &Budget) -> Result<Vec<Vec<Place>>> {
        let (events, counts): (Vec<_>, Vec<_>) = chosen
            .iter()
            .map(|&index| (self.unseen[index].0, self.unseen[index].1.violations.places as usize))
            .unzip();
        budget.claim().resize(counts.iter().sum::<usize>() * size_of::<Place>())?;
        let mut places: Vec<_> = counts.into_iter().map(Vec::with_capacity).collect();
        each_occurrence(db, &events, budget, |index, place| places[index].push(place))?;
        Ok(places)
    }
}

/// Visits each occurrence of one of `events`, in order, with the event's index among them.
fn each_occurrence(
    db: &Database,
    events: &[Event],
    budget: &Budget,
    mut visit: impl FnMut(usize, Place),
) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let mut indices = vec![None; db.alphabet().len()];
    for (index, &event) in (0u32..).zip(events) {
        indices[event as usize] = Some(index);
    }
    for (sequence, events) in (0..).zip(db.sequences()) {
        budget.check()?;
        for (position, &event) in (0..).zip(events) {
            if let Some(index) = indices[event as usize] {
                visit(index as usize, Place { sequence, position });
            }
        }
    }
    Ok(())
}
