//! Questions about the rules of a table: their measures by name, and where another table has them.

use foldhash::HashMap;

use super::{Kind, RuleTable};
use crate::database::Event;

impl RuleTable {
    /// A measure of every rule as a numerator and a denominator, unless the table lacks it.
    pub fn ratios(&self, measure: &str) -> Option<Vec<[u64; 2]>> {
        fn each<T>(column: &[T], ratio: impl Fn(&T) -> [u32; 2]) -> Vec<[u64; 2]> {
            column.iter().map(|entry| ratio(entry).map(u64::from)).collect()
        }
        let (measures, obedience) = (self.measures.as_deref(), self.obedience.as_deref());
        Some(match measure {
            "support" => each(measures?, |m| [m.support, 1]),
            "instance_support" => each(measures?, |m| [m.instance_support, 1]),
            "satisfied" => each(measures?, |m| [m.satisfied, 1]),
            "triggered" => each(measures?, |m| [m.triggered, 1]),
            "confidence" => each(measures?, |m| [m.satisfied, m.triggered]),
            "obeying" => each(obedience?, |o| [o.obeying, 1]),
            "triggering" => each(obedience?, |o| [o.triggering, 1]),
            "reliability" => each(obedience?, |o| [o.obeying, o.triggering]),
            "kind" => each(&self.forms, |form| [form.kind as u32, 1]),
            "length" => each(&self.forms, |form| [form.len, 1]),
            "premise_length" => each(&self.forms, |form| [form.split, 1]),
            "consequent_length" => each(&self.forms, |form| [form.len - form.split, 1]),
            "density" => self.densities(),
            _ => return None,
        })
    }

    fn densities(&self) -> Vec<[u64; 2]> {
        let mut last_rule = vec![usize::MAX; self.alphabet.len()];
        let density = |rule| {
            let whole = self.whole(rule);
            let is_new = |&&event: &&Event| std::mem::replace(&mut last_rule[event as usize], rule) != rule;
            [whole.iter().filter(is_new).count() as u64, whole.len() as u64]
        };
        (0..self.len()).map(density).collect()
    }

    /// The rules that have exceptions, and no count of the sequences that hold them.
    pub fn uncounted(&self) -> impl Iterator<Item = usize> {
        let is_counted =
            |rule: usize| self.obedience.as_ref().is_some_and(|column| column[rule].triggering > 0);
        let measures = self.measures.iter().flatten().enumerate();
        measures.filter_map(move |(rule, m)| (m.satisfied < m.triggered && !is_counted(rule)).then_some(rule))
    }

    /// For each rule, its first place in `other`. Events match by text.
    pub fn places_in(&self, other: &Self) -> Vec<Option<usize>> {
        let key = |rule: usize| (other.forms[rule].kind, other.forms[rule].split, other.whole(rule));
        let places: HashMap<(Kind, u32, &[Event]), usize> =
            (0..other.len()).rev().map(|rule| (key(rule), rule)).collect();
        let codes = self.events_in(&other.alphabet);
        let mut whole = Vec::new();
        let place = |rule: usize| {
            whole.clear();
            for &event in self.whole(rule) {
                whole.push(codes[event as usize]?);
            }
            places.get(&(self.forms[rule].kind, self.forms[rule].split, &whole[..])).copied()
        };
        (0..self.len()).map(place).collect()
    }
}
