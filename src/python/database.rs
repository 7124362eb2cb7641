//! The encoded side of `recrules.Database`.

use fixedbitset::FixedBitSet;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFrozenSet, PySet, PyString, PyTuple};

use super::labels::{to_tuple, with_label};
use crate::Error;
use crate::database::{Database, Event, Labels, Parts};

#[pyclass(frozen, name = "Database", module = "recrules._core.database")]
pub struct PyDatabase(pub Database);

#[pymethods]
impl PyDatabase {
    #[new]
    fn new(sequences: &Bound<'_, PyAny>, ids: Option<Vec<Bound<'_, PyAny>>>) -> PyResult<Self> {
        let (mut alphabet, mut parts) = (Labels::default(), Parts::default());
        let mut intern = |name: &Bound<'_, PyAny>| -> PyResult<Event> {
            Ok(with_label(name, "an event", |label| alphabet.intern(label))??)
        };
        for sequence in sequences.try_iter()? {
            let sequence = sequence?;
            if sequence.is_instance_of::<PyString>()
                || sequence.is_instance_of::<PyBytes>()
                || is_set(&sequence)
            {
                let problem = format!("a sequence must be a list of events, not {:.60}", sequence.repr()?);
                return Err(Error::Input(problem).into());
            }
            for element in sequence.try_iter()? {
                let (element, start) = (element?, parts.events.len());
                if element.is_instance_of::<PyString>() || !is_set(&element) {
                    parts.events.push(intern(&element)?);
                    continue;
                }
                for item in element.try_iter()? {
                    parts.events.push(intern(&item?)?);
                }
                let joined = parts.joined.get_or_insert_with(FixedBitSet::new);
                joined.extend(start + 1..parts.events.len());
            }
            parts.ends.push(parts.events.len() as u32);
            sequences.py().check_signals()?;
        }
        if let Some(joined) = &mut parts.joined {
            joined.grow(parts.events.len());
        }
        parts.automatic_ids = ids.is_none();
        match ids {
            None => parts.ids = Labels::numbered(parts.ends.len()),
            Some(ids) => {
                for id in ids {
                    with_label(&id, "an id", |label| parts.ids.intern(label))??;
                }
            }
        }
        Ok(Self(Database::new(Parts { alphabet: alphabet.into(), ..parts })?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn has_itemsets(&self) -> bool {
        self.0.parts().joined.is_some()
    }

    fn alphabet<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, self.0.alphabet())
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.parts().ids)
    }

    /// The index of the sequence with this id.
    fn find(&self, id: &Bound<'_, PyAny>) -> Option<u32> {
        let ids = &self.0.parts().ids;
        with_label(id, "an id", |id| ids.find(id.text).filter(|&index| ids.get(index) == id)).ok()?
    }

    fn sequence(&self, index: usize) -> &[Event] {
        self.0.sequence(index)
    }

    fn itemsets(&self, index: usize) -> Vec<&[Event]> {
        self.0.itemsets(index).collect()
    }
}

fn is_set(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyDatabase>()
}
