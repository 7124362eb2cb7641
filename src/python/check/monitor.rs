//! The native side of `recrules.monitor.Monitor`.

use pyo3::prelude::*;

use crate::database::Event;
use crate::python::rules::PyRuleTable;
use crate::spec::check;

#[pyclass(frozen, module = "recrules._core.check")]
pub struct Monitor(check::Monitor);

#[pyclass(module = "recrules._core.check")]
pub struct State(check::State);

#[pymethods]
impl Monitor {
    #[new]
    fn new(rules: &PyRuleTable) -> Self {
        Self(check::Monitor::new(rules.0.clone()))
    }

    fn open(&self) -> State {
        State(self.0.open())
    }

    fn feed(&self, state: &mut State, event: Event) -> Vec<(usize, u64)> {
        self.0.feed(&mut state.0, event)
    }

    fn close(&self, state: &State) -> Vec<(usize, u64)> {
        self.0.close(&state.0)
    }

    fn verdicts(&self, state: &State) -> Vec<i8> {
        self.0.verdicts(&state.0)
    }
}
