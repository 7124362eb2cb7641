//! Running Rust work so that Python stays responsive.

use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::ThreadPoolBuilder;

use crate::budget::Budget;
use crate::search::Venue;
use crate::simd;
use crate::{Error, Result};

const POLL: Duration = Duration::from_millis(50);

/// The threads and budget of one call from Python, which may run several pieces of work.
#[pyclass(frozen, module = "recrules._core.job")]
pub struct Job {
    #[pyo3(get)]
    threads: usize,
    budget: Budget,
    /// Called at each poll with the part done, the results found and the bytes claimed.
    report: Py<PyAny>,
    /// Runs a search on a cluster; see `recrules._cluster.farm`.
    farm: Option<Py<PyAny>>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        threads: usize,
        timeout: Option<f64>,
        max_memory: Option<usize>,
        report: Py<PyAny>,
        farm: Option<Py<PyAny>>,
    ) -> Self {
        simd::configure();
        let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { threads, budget: Budget::new(timeout, max_memory), report, farm }
    }

    #[getter]
    fn max_memory(&self) -> usize {
        self.budget.max_memory()
    }

    /// The part of the last stage that is done, and the results found so far.
    #[getter]
    fn progress(&self) -> (f64, u64) {
        (self.budget.done(), self.budget.found())
    }

    #[getter]
    fn examined(&self) -> u64 {
        self.budget.examined()
    }

    /// Lets work that is done in Python, or elsewhere, keep to the budget and show its progress too.
    fn checkpoint(&self, py: Python<'_>, done: f64, found: u64, memory: usize) -> PyResult<()> {
        self.budget.watch();
        self.report.call1(py, (done, found, memory))?;
        Ok(self.budget.claim().resize(memory)?)
    }

    /// Stops the job from another thread.
    fn cancel(&self) {
        self.budget.stop(Error::Cancelled);
    }
}

impl Job {
    /// Runs `work` on a pool of its own, without the GIL, while this thread polls for Ctrl-C.
    ///
    /// Every use of rayon belongs inside this call: the global pool would not survive `fork`.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Budget) -> Result<T> + Send,
    ) -> PyResult<T> {
        let pool = ThreadPoolBuilder::new().num_threads(self.threads).build().map_err(|error| {
            Error::Limit(format!("cannot start {} threads ({error}); lower n_jobs", self.threads))
        })?;
        let (sender, receiver) = mpsc::channel();
        py.detach(move || {
            pool.in_place_scope(move |scope| {
                scope.spawn(move |_| drop(sender.send(work(&self.budget))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return Ok(result?),
                        // The scope raises the worker's panic in place of this.
                        Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err(())),
                        Err(RecvTimeoutError::Timeout) => self.poll().inspect_err(|_| self.cancel())?,
                    }
                }
            })
        })
    }

    /// [`run`](Self::run) for work whose searches can go to the caller's cluster, if there is one.
    pub fn search<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Venue<'_>, &Budget) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Some(farm) = &self.farm else { return self.run(py, |budget| work(Venue::Here, budget)) };
        let failure = OnceLock::new();
        let farm = |name: &str, search: Vec<u8>| {
            let pieces =
                Python::attach(|py| farm.call1(py, (name, search))?.extract::<Vec<PyBackedBytes>>(py));
            let pieces = pieces.map(|pieces| pieces.into_iter().map(|piece| Box::new(piece) as _).collect());
            pieces.map_err(|error: PyErr| {
                failure.get_or_init(|| error);
                Error::Cancelled
            })
        };
        let outcome = self.run(py, |budget| Ok(work(Venue::Cluster(&farm), budget)))?;
        outcome.map_err(|error| failure.into_inner().unwrap_or_else(|| error.into()))
    }

    fn poll(&self) -> PyResult<()> {
        let budget = &self.budget;
        budget.watch();
        Python::attach(|py| {
            py.check_signals()?;
            self.report.call1(py, (budget.done(), budget.found(), budget.memory())).map(drop)
        })
    }
}

/// The cores that this process may use, within its container's quota.
#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Job>()?;
    module.add_function(wrap_pyfunction!(cores, module)?)
}
