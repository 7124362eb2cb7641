//! Bindings for `learn`.

use pyo3::prelude::*;

use super::database::PyDatabase;
use super::job::Job;
use super::rules::PyRuleTable;
use crate::spec::learn::{Request, Rung};
use crate::{Result, Share};

/// Support, the limits on premise and consequent, and the false alarms.
type Setting = (u32, u32, u32, u32);

fn setting(rung: Rung) -> Setting {
    (rung.min_support, rung.lengths.premise, rung.lengths.consequent, rung.false_alarms)
}

/// The rules, the setting chosen, the one passed over, and how the closest rule is obeyed.
type Answer = (PyRuleTable, Setting, Option<Setting>, Option<(u32, u32)>);

#[pyfunction]
fn learn(
    py: Python<'_>,
    job: &Job,
    database: &PyDatabase,
    min_support: Option<u32>,
    min_reliability: (u32, u32),
    lengths: (Option<u32>, Option<u32>),
    kinds: Vec<String>,
) -> PyResult<Answer> {
    let request = Request {
        min_support,
        min_reliability: Share::new(min_reliability.0, min_reliability.1),
        max_premise: lengths.0,
        max_consequent: lengths.1,
        kinds: kinds.iter().map(|name| name.parse()).collect::<Result<_>>()?,
    };
    let learned = job.run(py, |budget| crate::spec::learn::learn(&database.0, &request, budget))?;
    let closest = learned.closest.map(|closest| (closest.obeying, closest.triggering));
    Ok((PyRuleTable(learned.rules), setting(learned.chosen), learned.passed_over.map(setting), closest))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(learn, module)?)
}
