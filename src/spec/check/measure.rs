//! The numbers of rules on a database, and the sequences behind them.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::scan::{ByDirection, Count, Gather, Scan, Trial};
use crate::Result;
use crate::budget::Budget;
use crate::database::Database;
use crate::rules::{Measures, Obedience, RuleTable};

impl Gather for () {
    fn absorb(&mut self, (): Self) {}
}

impl<T: Default + Send + std::ops::AddAssign, const N: usize> Gather for [T; N]
where
    Self: Default,
{
    fn absorb(&mut self, later: Self) {
        self.iter_mut().zip(later).for_each(|(sum, more)| *sum += more);
    }
}

/// Scans sequences that are complete.
fn scan<T: Gather>(
    rules: &RuleTable,
    db: &Database,
    budget: &Budget,
    untriggered: bool,
    visit: impl Fn(&mut T, &mut Trial<'_>) + Sync,
) -> Result<(Vec<T>, ByDirection)> {
    Scan { rules, db, cut: &ByDirection::default() }.run(budget, untriggered, visit)
}

/// The same rules with their measures and obedience on `db`.
pub fn measure(rules: &RuleTable, db: &Database, budget: &Budget) -> Result<RuleTable> {
    let (sums, _) = scan(rules, db, budget, false, |sums: &mut [Count; 3], trial| {
        sums.absorb([trial.counts.triggers, trial.counts.broken, trial.wholes()]);
    })?;
    let columns = sums.into_iter().map(|[triggers, broken, wholes]| {
        let measures = Measures {
            support: wholes.sequences as u32,
            instance_support: wholes.places as u32,
            satisfied: (triggers.places - broken.places) as u32,
            triggered: triggers.places as u32,
        };
        let obeying = (triggers.sequences - broken.sequences) as u32;
        (measures, Obedience { obeying, triggering: triggers.sequences as u32 })
    });
    let (measures, obedience) = columns.unzip();
    Ok(RuleTable { measures: Some(measures), obedience: Some(obedience), ..rules.clone() })
}

/// The same rules and measures, with obedience counted on `db` for those that are `uncounted`.
pub fn with_obedience(rules: &RuleTable, db: &Database, budget: &Budget) -> Result<RuleTable> {
    let chosen: Vec<usize> = rules.uncounted().collect();
    let counted = measure(&rules.take(&chosen), db, budget)?.obedience.unwrap_or_default();
    let mut obedience = rules.obedience.clone().unwrap_or_else(|| vec![Obedience::default(); rules.len()]);
    for (rule, counted) in chosen.into_iter().zip(counted) {
        obedience[rule] = counted;
    }
    Ok(RuleTable { obedience: Some(obedience), ..rules.clone() })
}

/// The sequences that violate some rule.
pub fn violating(rules: &RuleTable, db: &Database, budget: &Budget) -> Result<FixedBitSet> {
    let (_, [ahead, back]) = scan(rules, db, budget, false, |(), _| ())?;
    Ok(&ahead | &back)
}

/// Each rule's lift as a numerator and a denominator: its confidence, over the share of all positions at
/// which its consequent is still to come.
pub fn lift(rules: &RuleTable, db: &Database, budget: &Budget) -> Result<Vec<[u64; 2]>> {
    let (sums, _) = scan(rules, db, budget, true, |sums: &mut [u64; 3], trial| {
        sums.absorb([trial.counts.triggers.places, trial.counts.broken.places, trial.in_time()]);
    })?;
    let events = db.parts().events.len() as u64;
    Ok(sums
        .iter()
        .map(|[triggered, broken, in_time]| [(triggered - broken) * events, triggered * in_time])
        .collect())
}

/// For each rule, then each sequence: 1 for satisfied, -1 for violated and 0 for not triggered.
pub fn verdicts(rules: &RuleTable, db: &Database, budget: &Budget) -> Result<Vec<i8>> {
    let mut claim = budget.claim();
    claim.resize(rules.len().saturating_mul(db.len()))?;
    let mut cells = vec![0; rules.len() * db.len()];
    let columns: Vec<_> = cells.chunks_mut(db.len().max(1)).map(Mutex::new).collect();
    scan(rules, db, budget, false, |(), trial| {
        let mut column = columns[trial.rule].lock().unwrap();
        trial.failing().for_each(|place| column[place.sequence as usize] = -1);
        trial.obeying().for_each(|place| column[place.sequence as usize] = 1);
    })?;
    Ok(cells)
}
