//! The `recrules._core` extension. Bindings only: convert, release the GIL, poll.

mod check;
mod cluster;
mod database;
mod job;
mod labels;
mod learn;
mod mine;
mod patterns;
mod readers;
mod rules;
mod traces;

use pyo3::prelude::*;

use crate::Error;

pyo3::import_exception!(recrules.errors, InputError);
pyo3::import_exception!(recrules.errors, LimitError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(text) => InputError::new_err(text),
            Error::Limit(text) => LimitError::new_err(text),
            Error::Cancelled => pyo3::exceptions::PyKeyboardInterrupt::new_err(()),
        }
    }
}

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

const SUBMODULES: [(&str, Register); 10] = [
    ("check", check::register),
    ("cluster", cluster::register),
    ("database", database::register),
    ("job", job::register),
    ("learn", learn::register),
    ("mine", mine::register),
    ("patterns", patterns::register),
    ("readers", readers::register),
    ("rules", rules::register),
    ("traces", traces::register),
];

#[pymodule(name = "_core")]
fn core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let imported = module.py().import("sys")?.getattr("modules")?;
    for (name, register) in SUBMODULES {
        let path = format!("recrules._core.{name}");
        let submodule = PyModule::new(module.py(), &path)?;
        register(&submodule)?;
        module.add(name, &submodule)?;
        imported.set_item(path, submodule)?;
    }
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
