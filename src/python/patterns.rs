//! Mining patterns.

mod table;
mod upkeep;

use pyo3::prelude::*;

use self::table::PyPatternTable;
use super::database::PyDatabase;
use super::job::Job;
use crate::patterns::{self, JOINED, Keep, Query};
use crate::search::Step;

/// `recrules.patterns._Query`.
#[derive(FromPyObject)]
struct PyQuery {
    min_support: u32,
    keep: String,
    max_length: Option<usize>,
    top: Option<usize>,
}

#[pyfunction]
fn mine(py: Python<'_>, database: &PyDatabase, query: PyQuery, job: &Job) -> PyResult<PyPatternTable> {
    let keep = match &*query.keep {
        "closed" => Keep::Closed,
        "maximal" => Keep::Maximal,
        _ => Keep::All,
    };
    let query = Query { min_support: query.min_support, keep, max_length: query.max_length, top: query.top };
    job.search(py, |venue, budget| patterns::mine(&database.0, query, venue, budget)).map(PyPatternTable)
}

/// The indices of the sequences that contain the itemsets whose items have these texts.
#[pyfunction]
fn holders(
    py: Python<'_>,
    database: &PyDatabase,
    pattern: Vec<Vec<String>>,
    job: &Job,
) -> PyResult<Vec<u32>> {
    let mut steps = Vec::new();
    for set in pattern {
        let items = set.iter().map(|text| database.0.alphabet().find(text)).collect();
        let Some(items) = items else { return Ok(Vec::new()) };
        push_set(items, &mut steps);
    }
    job.run(py, |budget| patterns::holders(&database.0, &steps, budget))
}

/// Appends the steps of an itemset.
fn push_set(mut items: Vec<u32>, steps: &mut Vec<Step>) {
    items.sort_unstable();
    steps.extend(items.iter().enumerate().map(|(at, &item)| if at == 0 { item } else { item | JOINED }));
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyPatternTable>()?;
    module.add_class::<table::Style>()?;
    module.add_class::<upkeep::PyEdit>()?;
    module.add_class::<upkeep::PyLedger>()?;
    module.add_class::<upkeep::PyStore>()?;
    module.add_function(wrap_pyfunction!(holders, module)?)?;
    module.add_function(wrap_pyfunction!(mine, module)?)
}
