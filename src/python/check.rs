//! Bindings for `check`.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::database::PyDatabase;
use super::job::Job;
use super::rules::PyRuleTable;
use super::rules::column::Column;
use crate::spec::check;

#[pyfunction]
fn measure(py: Python<'_>, rules: &PyRuleTable, db: &PyDatabase, job: &Job) -> PyResult<PyRuleTable> {
    job.run(py, |budget| check::measure(&rules.0, &db.0, budget)).map(PyRuleTable)
}

#[pyfunction]
fn lift(py: Python<'_>, rules: &PyRuleTable, db: &PyDatabase, job: &Job) -> PyResult<Column> {
    job.run(py, |budget| check::lift(&rules.0, &db.0, budget)).map(Column)
}

#[pyfunction]
fn verdicts<'py>(
    py: Python<'py>,
    rules: &PyRuleTable,
    db: &PyDatabase,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<i8>>> {
    Ok(PyArray1::from_vec(py, job.run(py, |budget| check::verdicts(&rules.0, &db.0, budget))?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(lift, module)?)?;
    module.add_function(wrap_pyfunction!(verdicts, module)?)
}
