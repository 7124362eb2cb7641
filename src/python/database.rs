//! The encoded side of `recrules.Database`.

use fixedbitset::FixedBitSet;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFrozenSet, PyIterator, PyList, PySet, PyString, PyTuple};

use super::job::Job;
use super::labels::{to_tuple, with_label};
use crate::Error;
use crate::database::{Clock, Database, Event, Label, Labels, Parts};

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
            for element in elements(sequence?)? {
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

    fn id(&self, index: u32) -> Label<'_> {
        self.0.parts().ids.get(index)
    }

    #[getter]
    fn event_count(&self) -> usize {
        self.0.parts().events.len()
    }

    #[getter]
    fn clock(&self) -> Option<&str> {
        self.0.parts().times.as_ref().map(|times| match times.clock {
            Clock::Utc => "utc",
            Clock::Integer => "integer",
            Clock::Float => "float",
        })
    }

    /// The time of each event or itemset of a sequence.
    fn ticks(&self, index: usize) -> Option<Vec<i64>> {
        let times = self.0.parts().times.as_ref()?;
        Some(self.positions(index).map(|at| times.ticks[at]).collect())
    }

    /// The file and line of each event or itemset of a sequence.
    fn sources(&self, index: usize) -> Option<Vec<(&str, u32)>> {
        let sources = self.0.parts().sources.as_ref()?;
        Some(self.positions(index).map(|at| sources.locate(at)).collect())
    }

    /// The earliest and the latest time.
    fn tick_range(&self) -> Option<(i64, i64)> {
        let ticks = &self.0.parts().times.as_ref()?.ticks;
        Some((*ticks.iter().min()?, *ticks.iter().max()?))
    }

    fn ties(&self) -> usize {
        self.0.ties().count()
    }

    /// How often each event occurs.
    fn counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.0.alphabet().len()];
        for &event in &self.0.parts().events {
            counts[event as usize] += 1;
        }
        counts
    }

    /// The least, the median and the greatest length of a sequence.
    fn lengths(&self) -> Option<(usize, usize, usize)> {
        let mut lengths: Vec<usize> = self.0.sequences().map(<[_]>::len).collect();
        let (least, greatest) = (*lengths.iter().min()?, *lengths.iter().max()?);
        Some((least, *lengths.select_nth_unstable((self.0.len() - 1) / 2).1, greatest))
    }

    /// The sequences whose ids have these texts.
    fn select(&self, py: Python<'_>, job: &Job, ids: Vec<String>) -> PyResult<Self> {
        let index = |id: &String| match self.0.parts().ids.find(id) {
            Some(index) => Ok(index as usize),
            None => Err(Error::Input(format!("the data has no sequence with the id {id:?}"))),
        };
        job.run(py, |_| self.0.select(&ids.iter().map(index).collect::<Result<_, _>>()?)).map(Self)
    }

    /// Gives each event of the alphabet the name at its place in `names`, or drops it for `None`.
    fn map_events(&self, py: Python<'_>, job: &Job, names: Vec<Option<Bound<'_, PyAny>>>) -> PyResult<Self> {
        let mut alphabet = Labels::default();
        let mut intern = |name| Ok(with_label(name, "an event", |label| alphabet.intern(label))??);
        let new = names.iter().map(|name| name.as_ref().map(&mut intern).transpose());
        let new = new.collect::<PyResult<Vec<_>>>()?;
        job.run(py, |budget| self.0.map_events(alphabet, &new, budget)).map(Self)
    }

    fn collapse_repeats(&self, py: Python<'_>, job: &Job) -> PyResult<Self> {
        job.run(py, |budget| self.0.collapse_repeats(budget)).map(Self)
    }

    fn split_sessions(&self, py: Python<'_>, job: &Job, gap: i64) -> PyResult<Self> {
        job.run(py, |budget| self.0.split_sessions(gap, budget)).map(Self)
    }

    fn group_ties(&self, py: Python<'_>, job: &Job) -> PyResult<Self> {
        job.run(py, |_| self.0.group_ties()).map(Self)
    }

    fn flatten(&self) -> Self {
        Self(self.0.flatten())
    }

    /// A copy whose sources call the file `old` by the name `new`.
    fn rename_file(&self, old: &str, new: &str) -> PyResult<Self> {
        let mut parts = self.0.parts().clone();
        for (name, _) in parts.sources.iter_mut().flat_map(|sources| &mut sources.files) {
            *name = name.replace(old, new);
        }
        Ok(Self(Database::new(parts)?))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        let problem = "the database is damaged, or was pickled by another version of recrules";
        Ok(Self(postcard::from_bytes(bytes).map_err(|_| Error::Input(problem.into()))?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let bytes = py.detach(|| postcard::to_stdvec(&self.0)).expect("every part has a known length");
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (PyBytes::new(py, &bytes),)))
    }
}

impl PyDatabase {
    /// Where each event or itemset of a sequence starts.
    fn positions(&self, index: usize) -> impl Iterator<Item = usize> {
        self.0.span(index).filter(|&at| !self.0.parts().is_joined(at))
    }
}

/// The events or itemsets of one of the user's sequences.
fn elements(sequence: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyIterator>> {
    if sequence.is_instance_of::<PyList>() || sequence.is_instance_of::<PyTuple>() {
        return sequence.try_iter();
    }
    // An array makes all its Python values at once far faster than one by one.
    let method =
        ["tolist", "to_pylist", "as_py"].into_iter().find(|name| sequence.hasattr(name).unwrap_or(false));
    let sequence = method.map_or(Ok(sequence.clone()), |name| sequence.call_method0(name))?;
    let is_text = sequence.is_instance_of::<PyString>() || sequence.is_instance_of::<PyBytes>();
    match sequence.try_iter() {
        Ok(elements) if !(is_text || is_set(&sequence) || sequence.is_instance_of::<PyDict>()) => {
            Ok(elements)
        }
        _ => {
            let shown = sequence.repr()?.to_string();
            Err(Error::Input(format!("a sequence must be a list of events, not {shown:.60}")).into())
        }
    }
}

fn is_set(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>()
}

#[pyfunction]
fn float_to_tick(time: f64) -> i64 {
    Clock::tick(time)
}

#[pyfunction]
fn tick_to_float(tick: i64) -> f64 {
    Clock::float(tick)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyDatabase>()?;
    module.add_function(wrap_pyfunction!(float_to_tick, module)?)?;
    module.add_function(wrap_pyfunction!(tick_to_float, module)?)
}
