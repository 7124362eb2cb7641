//! Bindings for `readers`.

use std::io::Read;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyIterator;

use super::database::PyDatabase;
use super::job::Job;
use crate::Error;
use crate::readers::records::{self, Dialect};
use crate::readers::source::Source;
use crate::readers::table::{Batch, Column, Kind, Table};
use crate::readers::text::{self, Layout};

/// The start of a file's text. Whatever is wrong further on is for its reader to report, with the line.
#[pyfunction]
fn head(py: Python<'_>, path: PathBuf, size: u64) -> PyResult<String> {
    py.detach(|| {
        let Source { name, bytes } = Source::open(&path)?;
        let mut head = Vec::new();
        match bytes.take(size).read_to_end(&mut head) {
            Err(error) if head.is_empty() => Err(Error::at(&name, 1, format!("cannot read: {error}")).into()),
            _ => Ok(String::from_utf8_lossy(&head).into_owned()),
        }
    })
}

#[pyfunction]
fn read_text(py: Python<'_>, paths: Vec<PathBuf>, job: &Job, format: &str) -> PyResult<PyDatabase> {
    let layout = match format {
        "lines" => Layout::Lines,
        "spmf" => Layout::Spmf,
        "texada" => Layout::Texada,
        _ => Layout::Unmarked,
    };
    job.run(py, |budget| text::read(&paths, layout, budget)).map(PyDatabase)
}

/// A column's kind, and its Arrow buffers: validity, values and text.
#[derive(FromPyObject)]
struct Buffers(PyBackedStr, PyBackedBytes, PyBackedBytes, PyBackedBytes);

impl Buffers {
    fn column(&self) -> Column<'_> {
        let kind = match &*self.0 {
            "integer" => Kind::Integer,
            "float" => Kind::Float,
            "instant" => Kind::Instant,
            "padded" => Kind::Padded,
            "digits" => Kind::Digits,
            _ => Kind::Text,
        };
        Column { kind, validity: &self.1, values: self.2.as_chunks().0, text: &self.3 }
    }
}

/// The line of each row of a text table.
#[pyclass(module = "recrules._core.readers")]
struct Lines(Vec<u32>);

#[pymethods]
impl Lines {
    #[staticmethod]
    fn of_csv(py: Python<'_>, path: PathBuf, job: &Job, dialect: (u8, u8, usize, u32)) -> PyResult<Self> {
        let (delimiter, escape, width, header) = dialect;
        job.run(py, |budget| records::csv(&path, Dialect { delimiter, escape, width, header }, budget))
            .map(Self)
    }

    #[staticmethod]
    fn of_json(py: Python<'_>, path: PathBuf, job: &Job) -> PyResult<Self> {
        job.run(py, |budget| records::json_lines(&path, budget)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}

#[pyclass(name = "Table", module = "recrules._core.readers")]
struct PyTable(Table);

#[pymethods]
impl PyTable {
    #[new]
    fn new(time_format: Option<&str>) -> PyResult<Self> {
        Ok(Self(Table::new(time_format)?))
    }

    /// Adds a file of about `rows` rows. Each batch is fetched while the one before it is encoded.
    fn add(
        &mut self,
        job: &Job,
        name: String,
        batches: Bound<'_, PyIterator>,
        rows: usize,
        lines: Option<PyRefMut<'_, Lines>>,
    ) -> PyResult<()> {
        let (py, table, batches) = (batches.py(), &mut self.0, batches.unbind());
        let lines = lines.map(|mut lines| std::mem::take(&mut lines.0));
        let fetch = || -> PyResult<Option<(usize, Vec<Buffers>)>> {
            Python::attach(|py| batches.bind(py).clone().next().map(|batch| batch?.extract()).transpose())
        };
        job.run(py, |budget| {
            table.open(name, rows, lines, budget)?;
            let mut next = fetch();
            while let Ok(Some((rows, buffers))) = next {
                let times = buffers.get(2).map(Buffers::column);
                let batch = Batch { rows, ids: buffers[0].column(), events: buffers[1].column(), times };
                let added;
                (next, added) = rayon::join(fetch, || table.extend(&batch, budget));
                added?;
            }
            Ok(next.and_then(|_| Ok(table.close()?)))
        })?
    }

    /// The database, the rows that were dropped, and the order that the dates have shown.
    fn finish(
        &mut self,
        py: Python<'_>,
        job: &Job,
        drop_missing: bool,
    ) -> PyResult<(PyDatabase, usize, Option<&'static str>)> {
        let table = std::mem::take(&mut self.0);
        let (dropped, order) = (table.incomplete(), table.date_order());
        Ok((PyDatabase(job.run(py, |budget| table.finish(drop_missing, budget))?), dropped, order))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Lines>()?;
    module.add_class::<PyTable>()?;
    module.add_function(wrap_pyfunction!(head, module)?)?;
    module.add_function(wrap_pyfunction!(read_text, module)?)
}
