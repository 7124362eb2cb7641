//! Labels to and from Python's `str` and `int`.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString, PyTuple};

use crate::Error;
use crate::database::{Label, Labels};

impl<'py> IntoPyObject<'py> for Label<'_> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        if !self.is_int {
            return Ok(PyString::new(py, self.text).into_any());
        }
        match self.text.parse::<i64>() {
            Ok(small) => Ok(PyInt::new(py, small).into_any()),
            Err(_) => py.get_type::<PyInt>().call1((self.text,)),
        }
    }
}

/// Every label, as a tuple.
pub fn to_tuple<'py>(py: Python<'py>, labels: &Labels) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, labels.iter())
}

/// Calls `then` with a `str`, or an integer of any type, as a label. `role` names it in the error.
pub fn with_label<T>(value: &Bound<'_, PyAny>, role: &str, then: impl FnOnce(Label<'_>) -> T) -> PyResult<T> {
    if let Ok(Ok(text)) = value.cast::<PyString>().map(|text| text.to_str()) {
        return Ok(then(text.into()));
    }
    if !value.is_instance_of::<PyBool>() {
        if let Ok(small) = value.extract::<i128>() {
            return Ok(then(Label { text: itoa::Buffer::new().format(small), is_int: true }));
        }
        if value.is_exact_instance_of::<PyInt>() {
            return Ok(then(Label { text: value.str()?.to_str()?, is_int: true }));
        }
    }
    Err(Error::Input(format!("{role} must be a str of valid Unicode or an int, not {}", value.repr()?))
        .into())
}
