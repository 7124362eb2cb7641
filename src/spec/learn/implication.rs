//! What a set of rules forces on a sequence that holds a premise.
//!
//! Such a sequence has a last occurrence of the premise's last event. A rule `Q e -> y z` that applies at the
//! last `e` puts the last `y` after it, and the last `z` after another `y`. So last occurrences form a graph,
//! with edges labelled `y` and `y z`, and the labels along any path are contained in the sequence. A further
//! rule applies where a path spells its premise, and a consequent is implied where a path spells it.
//!
//! With one event a side this is transitivity, which holds for paired rules too.

use super::Candidate;
use crate::database::Event;

/// The last occurrence of `label`'s last event comes after that of `from`, with the rest of `label` between.
#[derive(Clone, Copy)]
struct Edge<'a> {
    from: Event,
    label: &'a [Event],
}

#[derive(Clone, Default)]
struct Node<'a> {
    /// The rules of the set whose premise ends in this event.
    rules: Vec<&'a Candidate>,
    is_reached: bool,
    incoming: Vec<Edge<'a>>,
    /// The latest walk that came here, and the fewest events that it had left to match.
    visit: (u64, usize),
}

/// A set of rules, and their consequences for one premise at a time.
pub struct Prover<'a> {
    nodes: Vec<Node<'a>>,
    premise: &'a [Event],
    reached: Vec<Event>,
    /// How many of `reached` have had their rules moved to `waiting`.
    expanded: usize,
    /// Rules of reached events that are not yet known to apply.
    waiting: Vec<&'a Candidate>,
    walks: u64,
    stack: Vec<(Event, usize)>,
}

impl<'a> Prover<'a> {
    /// No rules, over `events` events.
    pub fn new(events: usize) -> Self {
        Self {
            nodes: vec![Node::default(); events],
            premise: &[],
            reached: Vec::new(),
            expanded: 0,
            waiting: Vec::new(),
            walks: 0,
            stack: Vec::new(),
        }
    }

    /// Whether every sequence that violates `rule` violates a rule of the set. Some such rules go unnoticed.
    ///
    /// Asking about the same premise as last time is cheap.
    pub fn implies(&mut self, rule: &'a Candidate) -> bool {
        if self.premise != rule.premise() {
            self.assume(rule.premise());
        }
        self.spells(rule.consequent(), false)
    }

    /// Adds the rule that was last asked about.
    pub fn add(&mut self, rule: &'a Candidate) {
        debug_assert_eq!(self.premise, rule.premise());
        self.nodes[rule.pivot() as usize].rules.push(rule);
        self.apply(rule);
        self.saturate();
    }

    /// Takes a rule out of the set.
    pub fn remove(&mut self, rule: &Candidate) {
        self.nodes[rule.pivot() as usize].rules.retain(|&other| !std::ptr::eq(other, rule));
        self.premise = &[];
    }

    fn assume(&mut self, premise: &'a [Event]) {
        for event in self.reached.drain(..) {
            let node = &mut self.nodes[event as usize];
            node.is_reached = false;
            node.incoming.clear();
        }
        self.waiting.clear();
        (self.premise, self.expanded) = (premise, 0);
        self.reach(premise[premise.len() - 1]);
        self.saturate();
    }

    fn reach(&mut self, event: Event) {
        if !std::mem::replace(&mut self.nodes[event as usize].is_reached, true) {
            self.reached.push(event);
        }
    }

    fn apply(&mut self, rule: &'a Candidate) {
        for (at, &event) in rule.consequent().iter().enumerate() {
            let edge = Edge { from: rule.pivot(), label: &rule.consequent()[..=at] };
            self.nodes[event as usize].incoming.push(edge);
            self.reach(event);
        }
    }

    /// Applies rules until no more apply.
    fn saturate(&mut self) {
        loop {
            while let Some(&event) = self.reached.get(self.expanded) {
                self.expanded += 1;
                for at in 0..self.nodes[event as usize].rules.len() {
                    match self.nodes[event as usize].rules[at] {
                        rule if rule.premise().len() == 1 => self.apply(rule),
                        rule => self.waiting.push(rule),
                    }
                }
            }
            let mut waiting = std::mem::take(&mut self.waiting);
            let before = waiting.len();
            waiting.retain(|rule| {
                let applies = self.spells(rule.premise(), true);
                if applies {
                    self.apply(rule);
                }
                !applies
            });
            self.waiting = waiting;
            if self.waiting.len() == before {
                return;
            }
        }
    }

    /// Whether a path to the pattern's last event contains it. The path may begin with the assumed premise
    /// if `from_start`, and otherwise begins after it.
    fn spells(&mut self, pattern: &[Event], from_start: bool) -> bool {
        let known = |event: &Event| {
            self.nodes[*event as usize].is_reached || (from_start && self.premise.contains(event))
        };
        if !pattern.iter().all(known) {
            return false;
        }
        // Matches from the end, and returns how much of the pattern is left.
        let consume = |left: usize, label: &[Event]| {
            label
                .iter()
                .rev()
                .fold(left, |left, &event| left - usize::from(left > 0 && pattern[left - 1] == event))
        };
        self.walks += 1;
        self.stack.clear();
        self.stack.push((pattern[pattern.len() - 1], pattern.len()));
        while let Some((event, left)) = self.stack.pop() {
            if from_start && event == self.reached[0] && consume(left, self.premise) == 0 {
                return true;
            }
            for at in 0..self.nodes[event as usize].incoming.len() {
                let Edge { from, label } = self.nodes[event as usize].incoming[at];
                let left = consume(left, label);
                if left == 0 {
                    return true;
                }
                let visit = &mut self.nodes[from as usize].visit;
                if visit.0 != self.walks || left < visit.1 {
                    *visit = (self.walks, left);
                    self.stack.push((from, left));
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Obedience;

    fn implied(rules: &[&str], goal: &str) -> bool {
        let parse = |text: &str| {
            let sides: Vec<Vec<_>> =
                text.split('>').map(|side| side.bytes().map(Event::from).collect()).collect();
            Candidate::new(&sides[0], &sides[1], 1, Obedience::default())
        };
        let (rules, goal): (Vec<_>, _) = (rules.iter().map(|text| parse(text)).collect(), parse(goal));
        let mut prover = Prover::new(128);
        for rule in &rules {
            prover.implies(rule);
            prover.add(rule);
        }
        prover.implies(&goal)
    }

    #[test]
    fn rules_weaken_and_chain() {
        assert!(implied(&["a>bc"], "xa>c"));
        assert!(implied(&["a>b", "b>c", "c>d"], "a>bd"));
        assert!(implied(&["a>b", "xb>c"], "xa>bc"));
        // The last `d` comes after both `b` and `c`, although no one chain of rules says so.
        assert!(implied(&["a>bd", "a>cd", "bd>e", "ce>f"], "a>f"));
    }

    #[test]
    fn order_and_repeats_are_not_invented() {
        assert!(!implied(&["a>b", "a>c"], "a>bc"));
        assert!(!implied(&["a>b"], "a>bb"));
        assert!(!implied(&["x>b"], "xa>b"));
        assert!(!implied(&["aa>b"], "a>b"));
        assert!(!implied(&["a>b", "bb>c"], "a>c"));
        assert!(!implied(&["a>b"], "xa>xb"));
    }
}
