//! Running Rust work so that Python stays responsive.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::budget::Budget;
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
}

#[pymethods]
impl Job {
    #[new]
    fn new(threads: usize, timeout: Option<f64>, max_memory: Option<usize>, report: Py<PyAny>) -> Self {
        let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { threads, budget: Budget::new(timeout, max_memory), report }
    }

    #[getter]
    fn max_memory(&self) -> usize {
        self.budget.max_memory()
    }

    /// Lets work done in Python keep to the budget and show its progress too.
    fn checkpoint(&self, py: Python<'_>, found: u64, memory: usize) -> PyResult<()> {
        self.budget.watch();
        self.report.call1(py, (0.0, found, memory))?;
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
