//! Mining rules.

use pyo3::prelude::*;

use super::database::PyDatabase;
use super::job::Job;
use super::rules::PyRuleTable;
use crate::Share;
use crate::database::Event;
use crate::rules::{self, Algorithm, Limits, Query};

/// `recrules.mining._Query`.
#[derive(FromPyObject)]
struct PyQuery {
    min_support: u32,
    min_confidence: (u32, u32),
    min_instance_support: u32,
    max_premise: Option<u32>,
    max_consequent: Option<u32>,
    premise_has: Vec<Event>,
    consequent_has: Vec<Event>,
    exclude: Vec<Event>,
    keep_all: bool,
    top: Option<usize>,
}

impl From<PyQuery> for Query {
    fn from(query: PyQuery) -> Self {
        let limits = Limits {
            min_support: query.min_support,
            min_confidence: Share::new(query.min_confidence.0, query.min_confidence.1),
            min_instance_support: query.min_instance_support,
            max_premise: query.max_premise,
            max_consequent: query.max_consequent,
            keep_all: query.keep_all,
            top: query.top,
        };
        Self {
            limits,
            premise_has: query.premise_has,
            consequent_has: query.consequent_has,
            exclude: query.exclude,
        }
    }
}

#[pyfunction]
fn mine(
    py: Python<'_>,
    database: &PyDatabase,
    query: PyQuery,
    bob: bool,
    job: &Job,
) -> PyResult<PyRuleTable> {
    let table = job.search(py, |venue, budget| {
        let algorithm = if bob { Algorithm::Bob } else { Algorithm::Sweep(venue) };
        rules::mine(&database.0, &query.into(), algorithm, budget)
    });
    table.map(PyRuleTable)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(mine, module)?)
}
