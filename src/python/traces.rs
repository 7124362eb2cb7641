//! Bindings for the readers of raw logs, XES and program traces.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::database::PyDatabase;
use super::job::Job;
use crate::readers::traces::log::{self, Frozen};
use crate::readers::traces::{Reading, chrome, otlp, strace, xes};

type Read = (PyDatabase, BTreeMap<&'static str, u64>);

/// The general, exact and rare templates.
type Lists = (Vec<String>, Vec<String>, Vec<String>);

fn convert(reading: Reading) -> Read {
    (PyDatabase(reading.database), reading.skipped.0)
}

/// Also returns the frozen templates and the private events.
#[pyfunction]
fn read_log(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    job: &Job,
    sequence: &str,
    masks: Vec<String>,
    templates: Option<Lists>,
) -> PyResult<(Read, Lists, Vec<String>)> {
    let frozen = templates.map(|(general, exact, rare)| Frozen { general, exact, rare });
    let log = job.run(py, |budget| log::read(&paths, sequence, &masks, frozen, budget))?;
    let Frozen { general, exact, rare } = log.frozen;
    Ok((convert(log.reading), (general, exact, rare), log.private))
}

#[pyfunction]
fn read_xes(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    job: &Job,
    event: Vec<String>,
    lifecycle: Vec<String>,
) -> PyResult<Read> {
    job.run(py, |budget| xes::read(&paths, &event, &lifecycle, budget)).map(convert)
}

#[pyfunction]
fn read_otlp(py: Python<'_>, paths: Vec<PathBuf>, job: &Job) -> PyResult<Read> {
    job.run(py, |budget| otlp::read(&paths, budget)).map(convert)
}

#[pyfunction]
fn read_chrome(py: Python<'_>, paths: Vec<PathBuf>, job: &Job) -> PyResult<Read> {
    job.run(py, |budget| chrome::read(&paths, budget)).map(convert)
}

#[pyfunction]
fn read_strace(py: Python<'_>, paths: Vec<PathBuf>, job: &Job, by_descriptor: bool) -> PyResult<Read> {
    job.run(py, |budget| strace::read(&paths, by_descriptor, budget)).map(convert)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_log, module)?)?;
    module.add_function(wrap_pyfunction!(read_xes, module)?)?;
    module.add_function(wrap_pyfunction!(read_otlp, module)?)?;
    module.add_function(wrap_pyfunction!(read_chrome, module)?)?;
    module.add_function(wrap_pyfunction!(read_strace, module)?)
}
