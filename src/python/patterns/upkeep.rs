//! The pieces that `recrules.Maintainer` puts together.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::table::PyPatternTable;
use crate::database::{Clock, Label};
use crate::patterns::upkeep::{self, Changes, Edit, Ledger, Store};
use crate::python::database::PyDatabase;
use crate::python::job::Job;
use crate::python::labels::with_label;

#[pyclass(name = "Ledger", module = "recrules._core.patterns")]
pub struct PyLedger(Ledger);

#[pyclass(name = "Edit", module = "recrules._core.patterns")]
pub struct PyEdit {
    edit: Edit,
    is_made: bool,
}

impl From<Edit> for PyEdit {
    fn from(edit: Edit) -> Self {
        Self { edit, is_made: false }
    }
}

#[pymethods]
impl PyLedger {
    #[new]
    fn new(py: Python<'_>, database: &PyDatabase, job: &Job) -> PyResult<Self> {
        job.run(py, |budget| Ledger::new(&database.0, budget)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn has_itemsets(&self) -> bool {
        self.0.has_itemsets()
    }

    #[getter]
    fn clock(&self) -> Option<&str> {
        self.0.clock().map(|clock| match clock {
            Clock::Utc => "utc",
            Clock::Integer => "integer",
            Clock::Float => "float",
        })
    }

    fn newest(&self) -> Option<i64> {
        self.0.newest()
    }

    fn id(&self, text: &str) -> Option<Label<'_>> {
        self.0.id(text)
    }

    fn database(&self, py: Python<'_>, job: &Job) -> PyResult<PyDatabase> {
        job.run(py, |budget| self.0.database(budget)).map(PyDatabase)
    }

    fn deleting(&self, ids: Vec<Bound<'_, PyAny>>) -> PyResult<PyEdit> {
        Ok(self.0.deleting(ids.iter().map(|id| self.find(id)).collect::<PyResult<_>>()?).into())
    }

    fn thinning(&self, positions: Vec<(Bound<'_, PyAny>, Vec<usize>)>) -> PyResult<PyEdit> {
        let found = positions.into_iter().map(|(id, positions)| Ok((self.find(&id)?, positions)));
        Ok(self.0.thinning(found.collect::<PyResult<_>>()?)?.into())
    }

    fn expiring(&self, before: i64) -> PyEdit {
        self.0.expiring(before).into()
    }

    fn adding(
        &mut self,
        py: Python<'_>,
        more: &PyDatabase,
        creates: bool,
        extends: bool,
        job: &Job,
    ) -> PyResult<PyEdit> {
        let numbered = creates && more.0.parts().automatic_ids;
        job.run(py, |budget| self.0.adding(&more.0, numbered, creates, extends, budget)).map(PyEdit::from)
    }

    /// Makes an edit or undoes it, unless that is done already.
    fn set(&mut self, edit: &mut PyEdit, is_made: bool) {
        if std::mem::replace(&mut edit.is_made, is_made) != is_made {
            self.0.swap(&mut edit.edit);
        }
    }
}

impl PyLedger {
    fn find(&self, id: &Bound<'_, PyAny>) -> PyResult<u64> {
        Ok(with_label(id, "an id", |id| self.0.find(id))??)
    }
}

#[pyclass(frozen, name = "Store", module = "recrules._core.patterns")]
pub struct PyStore(Store);

#[pymethods]
impl PyStore {
    #[new]
    fn new(py: Python<'_>, ledger: &PyLedger, min_support: u32, job: &Job) -> PyResult<Self> {
        job.run(py, |budget| Store::new(&ledger.0, min_support, budget)).map(Self)
    }

    #[staticmethod]
    fn bare(table: &PyPatternTable, min_support: u32) -> Self {
        Self(Store::bare(&table.0, min_support))
    }

    fn __len__(&self) -> usize {
        self.0.frequent()
    }

    #[getter]
    fn min_support(&self) -> u32 {
        self.0.min_support()
    }

    fn patterns(&self, py: Python<'_>) -> PyPatternTable {
        PyPatternTable(py.detach(|| self.0.patterns()))
    }

    fn updated(
        &self,
        py: Python<'_>,
        ledger: &PyLedger,
        edit: &PyEdit,
        min_support: u32,
        job: &Job,
    ) -> PyResult<Self> {
        job.run(py, |budget| self.0.updated(&ledger.0, &edit.edit, min_support, budget)).map(Self)
    }

    /// The patterns that appeared, those that vanished, and the number kept.
    fn since(&self, py: Python<'_>, old: &Self) -> (PyPatternTable, PyPatternTable, usize) {
        let Changes { appeared, vanished, kept } = py.detach(|| self.0.since(&old.0));
        (PyPatternTable(appeared), PyPatternTable(vanished), kept)
    }

    fn encode<'py>(&self, py: Python<'py>, ledger: &PyLedger, database: &PyDatabase) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| upkeep::encode(&ledger.0, &database.0, &self.0)))
    }

    #[staticmethod]
    fn decode(py: Python<'_>, bytes: &[u8], job: &Job) -> PyResult<(PyLedger, Self)> {
        let (ledger, store) = job.run(py, |budget| upkeep::decode(bytes, budget))?;
        Ok((PyLedger(ledger), Self(store)))
    }
}
