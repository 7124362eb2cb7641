//! Checking events as they arrive, without keeping them.
//!
//! Triggers that wait for the same step behave alike from then on, so a count for each step is enough.

use crate::database::Event;
use crate::rules::{Kind, RuleTable};

/// Rules, arranged to take one event at a time.
pub struct Monitor {
    rules: RuleTable,
    /// For each event, the rules that mention it.
    listeners: Vec<Vec<usize>>,
    /// Where each rule's counts start in [`State::waiting`], and where the last end.
    starts: Vec<usize>,
}

/// What a monitor remembers of one open sequence.
pub struct State {
    progress: Vec<Progress>,
    /// For each rule, the triggers that have matched 0, 1, ... steps of what they wait for.
    waiting: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The steps of the premise that the sequence contains.
    premise: u32,
    violated: bool,
    /// The steps of the consequent that it contains, or for paired rules the brackets that are open.
    depth: u64,
}

impl Monitor {
    /// A monitor whose events are those of the table's alphabet.
    pub fn new(rules: RuleTable) -> Self {
        let (mut listeners, mut starts) = (vec![Vec::new(); rules.alphabet.len()], vec![0]);
        for rule in 0..rules.len() {
            for &event in rules.whole(rule) {
                if listeners[event as usize].last() != Some(&rule) {
                    listeners[event as usize].push(rule);
                }
            }
            let (premise, consequent) = rules.sides(rule);
            let steps = match rules.forms[rule].kind {
                Kind::Eventually => consequent.len(),
                Kind::Before => premise.len(),
                Kind::Paired | Kind::PairedBefore => 0,
            };
            starts.push(starts[rule] + steps);
        }
        Self { rules, listeners, starts }
    }

    /// The state of a sequence without events.
    pub fn open(&self) -> State {
        let rules = self.rules.len();
        State { progress: vec![Progress::default(); rules], waiting: vec![0; self.starts[rules]] }
    }

    /// Takes the next event. Returns each rule that has certain violations through it, and their number.
    pub fn feed(&self, state: &mut State, event: Event) -> Vec<(usize, u64)> {
        let mut certain = Vec::new();
        for &rule in &self.listeners[event as usize] {
            let (premise, consequent) = self.rules.sides(rule);
            let progress = &mut state.progress[rule];
            let waiting = &mut state.waiting[self.starts[rule]..self.starts[rule + 1]];
            progress.premise += u32::from(premise.get(progress.premise as usize) == Some(&event));
            let violations = match (self.rules.forms[rule].kind, event == premise[0]) {
                (Kind::Eventually, _) => {
                    advance(waiting, consequent, event);
                    waiting[0] +=
                        u64::from(progress.premise as usize == premise.len() && premise.ends_with(&[event]));
                    0
                }
                (Kind::Before, starts_premise) => {
                    // A start that comes too early is a violation once the rest of the premise has followed.
                    waiting[0] = u64::from(starts_premise && (progress.depth as usize) < consequent.len());
                    progress.depth += u64::from(consequent.get(progress.depth as usize) == Some(&event));
                    advance(waiting, premise, event)
                }
                (Kind::Paired, true) | (Kind::PairedBefore, false) => {
                    progress.depth += 1;
                    0
                }
                (Kind::Paired, false) | (Kind::PairedBefore, true) => {
                    let lone = progress.depth == 0 && event == premise[0];
                    progress.depth = progress.depth.saturating_sub(1);
                    u64::from(lone)
                }
            };
            if violations > 0 {
                progress.violated = true;
                certain.push((rule, violations));
            }
        }
        certain
    }

    /// Each rule that has further violations if the sequence ends here, and their number.
    pub fn close(&self, state: &State) -> Vec<(usize, u64)> {
        (0..self.rules.len()).map(|rule| (rule, self.owed(state, rule))).filter(|owed| owed.1 > 0).collect()
    }

    /// For each rule, if the sequence ends here: 1 for satisfied, -1 for violated and 0 for not triggered.
    pub fn verdicts(&self, state: &State) -> Vec<i8> {
        let verdict = |(rule, progress): (usize, &Progress)| {
            if progress.violated || self.owed(state, rule) > 0 {
                return -1;
            }
            i8::from(progress.premise == self.rules.forms[rule].split)
        };
        state.progress.iter().enumerate().map(verdict).collect()
    }

    fn owed(&self, state: &State, rule: usize) -> u64 {
        match self.rules.forms[rule].kind {
            Kind::Eventually => state.waiting[self.starts[rule]..self.starts[rule + 1]].iter().sum(),
            Kind::Paired => state.progress[rule].depth,
            Kind::Before | Kind::PairedBefore => 0,
        }
    }
}

/// Moves on the triggers that wait for `event`, and returns how many have now matched all `steps`.
fn advance(waiting: &mut [u64], steps: &[Event], event: Event) -> u64 {
    let mut moving = 0;
    for (count, &step) in waiting.iter_mut().zip(steps) {
        let leaving = if step == event { std::mem::take(count) } else { 0 };
        *count += std::mem::replace(&mut moving, leaving);
    }
    moving
}
