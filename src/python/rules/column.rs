//! One measure of many rules, to filter and sort by exactly.

use std::cmp::Reverse;

use numpy::PyArray1;
use pyo3::prelude::*;

use crate::Share;

/// A numerator and a denominator for each rule. The measure is undefined where the denominator is 0.
#[pyclass(frozen, module = "recrules._core.rules")]
pub struct Column(pub Vec<[u64; 2]>);

impl Column {
    fn share(&self, rule: usize) -> Option<Share> {
        let [part, whole] = self.0[rule];
        (whole > 0).then(|| Share::new(part, whole))
    }
}

#[pymethods]
impl Column {
    /// Those of `rules` whose measure is at least `bound`, or else at most.
    fn bounded(&self, mut rules: Vec<usize>, bound: (u64, u64), at_least: bool) -> Vec<usize> {
        let bound = Share::new(bound.0, bound.1);
        let within = |share| if at_least { share >= bound } else { share <= bound };
        rules.retain(|&rule| self.share(rule).is_some_and(within));
        rules
    }

    /// `rules`, stably sorted, with those whose measure is undefined last.
    fn sorted(&self, rules: Vec<usize>, descending: bool) -> Vec<usize> {
        let mut keyed: Vec<_> = rules.into_iter().map(|rule| (self.share(rule), rule)).collect();
        if descending {
            keyed.sort_by_key(|&(share, _)| Reverse(share));
        } else {
            keyed.sort_by_key(|&(share, _)| (share.is_none(), share));
        }
        keyed.into_iter().map(|(_, rule)| rule).collect()
    }

    fn counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.iter().map(|[count, _]| count.cast_signed()))
    }

    fn quotients<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.iter().map(|&[part, whole]| part as f64 / whole as f64))
    }

    fn ratio(&self, rule: usize) -> [u64; 2] {
        self.0[rule]
    }
}
