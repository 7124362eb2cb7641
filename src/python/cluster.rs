//! The remote end of a search that is farmed out.

use std::time::Duration;

use pyo3::prelude::*;

use super::job::Job;
use crate::search::{Search, Site, Task, settle};
use crate::{Error, patterns, rules};

/// A task as `(start, end)`.
type PyTask = (Vec<u32>, Vec<u32>);

#[pyclass(frozen, name = "Site", module = "recrules._core.cluster")]
struct PySite(Box<dyn Site>);

#[pymethods]
impl PySite {
    #[new]
    fn new(py: Python<'_>, name: &str, search: &[u8], job: &Job) -> PyResult<Self> {
        let settle = match name {
            rules::Plan::NAME => settle::<rules::Plan>,
            patterns::Plan::NAME => settle::<patterns::Plan>,
            _ => return Err(Error::Input(format!("this worker's recrules cannot search for {name}")).into()),
        };
        job.run(py, |budget| settle(search, budget)).map(Self)
    }

    /// Works on a task for about so many seconds. Returns the results and the tasks left.
    fn work(
        &self,
        py: Python<'_>,
        task: PyTask,
        seconds: f64,
        job: &Job,
    ) -> PyResult<(Vec<u8>, Vec<PyTask>)> {
        let task = Task { start: task.0, end: task.1 };
        let shift = job.run(py, |budget| self.0.work(task, Duration::from_secs_f64(seconds), budget))?;
        Ok((shift.found, shift.left.into_iter().map(|task| (task.start, task.end)).collect()))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySite>()
}
