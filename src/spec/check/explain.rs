//! What matched around one trigger, and what did not.

use std::io::BufRead;

use super::Place;
use crate::budget::Budget;
use crate::database::{Database, Event};
use crate::readers::source::Source;
use crate::rules::RuleTable;
use crate::{Error, Result};

/// Reads again the lines of `file` that have these `numbers`, which rise and count from 1.
pub fn lines(file: &str, numbers: &[u32], budget: &Budget) -> Result<Vec<String>> {
    let mut lines = (1..).zip(Source::open(file.as_ref())?.bytes.split(b'\n'));
    let read = |&number: &u32| {
        let found = lines.find(|(at, line)| *at == number || line.is_err() || budget.check().is_err());
        budget.check()?;
        let (_, line) = found.ok_or_else(|| Error::at(file, number, "this line is no longer in the file"))?;
        let line = line.map_err(|error| Error::at(file, number, error))?;
        Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
    };
    numbers.iter().map(read).collect()
}

/// The events around a trigger. Positions are in time order.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// Where the premise matches, as close to the trigger as it can.
    pub premise: Vec<u32>,
    /// Where the consequent matches, as far as it does.
    pub consequent: Vec<u32>,
    /// The index in the consequent of the first step, counted from the trigger, that does not match.
    pub missing: Option<usize>,
}

/// Explains triggers, quickly if those of one rule in one sequence come together.
pub struct Explainer<'a> {
    rules: &'a RuleTable,
    db: &'a Database,
    /// The rule and the sequence that `positions` is for.
    current: Option<(usize, u32)>,
    /// The different events of the rule, as the database numbers them.
    events: Vec<Option<Event>>,
    /// For each step of the rule, its index in `events`.
    steps: Vec<usize>,
    /// Where each of `events` occurs in the sequence.
    positions: Vec<Vec<u32>>,
    explanation: Explanation,
}

impl<'a> Explainer<'a> {
    /// An explainer for these rules on these sequences.
    pub fn new(rules: &'a RuleTable, db: &'a Database) -> Self {
        let (events, steps, positions, explanation) = Default::default();
        Self { rules, db, current: None, events, steps, positions, explanation }
    }

    /// Explains a trigger that is not satisfied.
    pub fn violation(&mut self, rule: usize, place: Place) -> &Explanation {
        self.index(rule, place.sequence);
        self.explain(rule, place.position);
        if self.rules.forms[rule].kind.is_paired() {
            // Any consequent event within reach belongs to another trigger.
            self.explanation.consequent.clear();
            self.explanation.missing = Some(0);
        }
        &self.explanation
    }

    /// Explains the trigger of a sequence that obeys the rule with the least room to spare.
    pub fn example(&mut self, rule: usize, sequence: u32) -> (Place, &Explanation) {
        self.index(rule, sequence);
        let form = self.rules.forms[rule];
        let position = if form.kind.looks_back() {
            self.positions[self.steps[0]].first()
        } else {
            self.positions[self.steps[form.split as usize - 1]].last()
        };
        let position = *position.expect("a sequence that obeys has a trigger");
        self.explain(rule, position);
        (Place { sequence, position }, &self.explanation)
    }

    fn index(&mut self, rule: usize, sequence: u32) {
        match self.current.replace((rule, sequence)) {
            Some(last) if last == (rule, sequence) => return,
            Some((last, _)) if last == rule => {}
            _ => {
                let code = |&event: &Event| self.db.alphabet().find(self.rules.alphabet.get(event).text);
                let whole: Vec<_> = self.rules.whole(rule).iter().map(code).collect();
                self.events.clone_from(&whole);
                self.events.sort_unstable();
                self.events.dedup();
                self.steps =
                    whole.iter().map(|event| self.events.partition_point(|other| other < event)).collect();
                self.positions.resize(self.events.len(), Vec::new());
            }
        }
        self.positions.iter_mut().for_each(Vec::clear);
        for (position, &event) in (0..).zip(self.db.sequence(sequence as usize)) {
            if let Ok(index) = self.events.binary_search(&Some(event)) {
                self.positions[index].push(position);
            }
        }
    }

    fn explain(&mut self, rule: usize, trigger: u32) {
        let (form, positions) = (self.rules.forms[rule], &self.positions);
        let later = |from: &mut u32, &step: &usize| {
            *from = *positions[step].get(positions[step].partition_point(|at| at <= from))?;
            Some(*from)
        };
        let earlier = |from: &mut u32, &step: &usize| {
            *from = positions[step][positions[step].partition_point(|at| at < from).checked_sub(1)?];
            Some(*from)
        };
        let (premise, consequent) = self.steps.split_at(form.split as usize);
        let out = &mut self.explanation;
        out.premise.clear();
        out.consequent.clear();
        out.premise.push(trigger);
        if form.kind.looks_back() {
            out.premise.extend(premise[1..].iter().scan(trigger, later));
            out.consequent.extend(consequent.iter().rev().scan(trigger, earlier));
            out.consequent.reverse();
            out.missing = consequent.len().checked_sub(out.consequent.len() + 1);
        } else {
            out.premise.extend(premise.iter().rev().skip(1).scan(trigger, earlier));
            out.premise.reverse();
            out.consequent.extend(consequent.iter().scan(trigger, later));
            out.missing = Some(out.consequent.len()).filter(|&done| done < consequent.len());
        }
    }
}
