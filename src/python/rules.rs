//! The columns behind `recrules.RuleSet`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::labels::to_tuple;
use crate::database::Event;
use crate::rules::RuleTable;

#[pyclass(frozen, name = "RuleTable", module = "recrules._core.rules")]
pub struct PyRuleTable(pub RuleTable);

type Row<'a> = (&'a [Event], &'a [Event], &'static str, Option<[u32; 4]>, Option<[u32; 2]>);

#[pymethods]
impl PyRuleTable {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn alphabet<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.alphabet)
    }

    fn row(&self, rule: usize) -> Row<'_> {
        let (premise, consequent) = self.0.sides(rule);
        let measures = self.0.measures.as_ref().map(|column| column[rule]);
        let obedience = self.0.obedience.as_ref().map(|column| column[rule]);
        (
            premise,
            consequent,
            self.0.forms[rule].kind.name(),
            measures.map(|m| [m.support, m.instance_support, m.satisfied, m.triggered]),
            obedience.map(|o| [o.obeying, o.triggering]),
        )
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyRuleTable>()
}
