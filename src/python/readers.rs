//! Bindings for `readers`.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::database::PyDatabase;
use super::job::Job;
use crate::readers::text::{self, Layout};

#[pyfunction]
fn read_text(py: Python<'_>, paths: Vec<PathBuf>, job: &Job, format: &str) -> PyResult<PyDatabase> {
    let layout = match format {
        "spmf" => Layout::Spmf,
        "texada" => Layout::Texada,
        _ => Layout::Lines,
    };
    job.run(py, |budget| text::read(&paths, layout, budget)).map(PyDatabase)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_text, module)?)
}
