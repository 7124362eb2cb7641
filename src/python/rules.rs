//! The columns behind `recrules.RuleSet`.

pub mod column;
pub mod sheet;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::column::Column;
use self::sheet::Sheet;
use super::labels::{to_tuple, with_label};
use crate::Error;
use crate::database::{Event, Labels};
use crate::rules::{Form, Kind, Measures, Obedience, RuleTable};

#[pyclass(frozen, name = "RuleTable", module = "recrules._core.rules")]
pub struct PyRuleTable(pub RuleTable);

/// Kind, premise, consequent, the four measures and the two counts of obedience.
type Row<'py> = (
    Bound<'py, PyString>,
    Bound<'py, PyTuple>,
    Bound<'py, PyTuple>,
    Option<(u32, u32, u32, u32)>,
    Option<(u32, u32)>,
);

#[pymethods]
impl PyRuleTable {
    /// If only some rows have counts, the others get zeros.
    #[new]
    fn new(rows: Vec<Row<'_>>) -> PyResult<Self> {
        let (mut alphabet, mut events, mut forms) = (Labels::default(), Vec::new(), Vec::new());
        for (kind, premise, consequent, ..) in &rows {
            let (start, split) = (events.len(), premise.len() as u32);
            for name in premise.iter().chain(consequent) {
                events.push(with_label(&name, "an event", |label| alphabet.intern(label))??);
            }
            forms.push(Form {
                start,
                split,
                len: (events.len() - start) as u32,
                kind: kind.to_str()?.parse()?,
            });
        }
        let measures = rows.iter().map(|row| {
            let (support, instance_support, satisfied, triggered) = row.3.unwrap_or_default();
            Measures { support, instance_support, satisfied, triggered }
        });
        let obedience = rows.iter().map(|row| {
            let (obeying, triggering) = row.4.unwrap_or_default();
            Obedience { obeying, triggering }
        });
        let table = RuleTable {
            alphabet: alphabet.into(),
            events: events.into(),
            forms,
            measures: rows.iter().any(|row| row.3.is_some()).then(|| measures.collect()),
            obedience: rows.iter().any(|row| row.4.is_some()).then(|| obedience.collect()),
        };
        Ok(Self(table.compact()?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn has_measures(&self) -> bool {
        self.0.measures.is_some()
    }

    #[getter]
    fn has_obedience(&self) -> bool {
        self.0.obedience.is_some()
    }

    #[getter]
    fn lacks_obedience(&self) -> bool {
        self.0.uncounted().next().is_some()
    }

    fn alphabet<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.alphabet)
    }

    /// The events that some rule mentions.
    fn used(&self) -> Vec<Event> {
        self.0.used()
    }

    /// The rules from `start` to `stop`, with `names` for the alphabet.
    fn rows<'py>(&self, names: &Bound<'py, PyTuple>, start: usize, stop: usize) -> PyResult<Vec<Row<'py>>> {
        let (table, kinds) = (&self.0, Kind::ALL.map(|kind| PyString::new(names.py(), kind.name())));
        let row = |rule: usize| {
            let (premise, consequent) = table.sides(rule);
            let measures = table.measures.as_ref().map(|column| column[rule]);
            Ok((
                kinds[table.forms[rule].kind as usize].clone(),
                named(names, premise)?,
                named(names, consequent)?,
                measures.map(|m| (m.support, m.instance_support, m.satisfied, m.triggered)),
                table.obedience.as_ref().map(|column| (column[rule].obeying, column[rule].triggering)),
            ))
        };
        (start..stop.min(table.len())).map(row).collect()
    }

    /// Every premise, or else every consequent, end to end.
    fn codes<'py>(&self, py: Python<'py>, premise: bool) -> Bound<'py, PyArray1<Event>> {
        PyArray1::from_iter(py, (0..self.0.len()).flat_map(|rule| self.side(rule, premise)).copied())
    }

    fn column(&self, measure: &str) -> Option<Column> {
        self.0.ratios(measure).map(Column)
    }

    fn take(&self, rules: Vec<usize>) -> Self {
        Self(self.0.take(&rules))
    }

    /// The same rules with other names for the alphabet.
    fn renamed(&self, names: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        let mut labels = Labels::default();
        let mut intern = |name| Ok(with_label(name, "an event", |label| labels.intern(label))??);
        let codes: Vec<u32> = names.iter().map(&mut intern).collect::<PyResult<_>>()?;
        Ok(Self(self.0.renamed(&codes.iter().map(|&code| labels.get(code)).collect::<Vec<_>>())?))
    }

    /// Those of `rules` that have the event with this text on one of the chosen sides, or else those that do not.
    fn having(&self, mut rules: Vec<usize>, text: &str, sides: [bool; 2], wanted: bool) -> Vec<usize> {
        let event = self.0.alphabet.find(text);
        let has = |rule, premise| event.is_some_and(|event| self.side(rule, premise).contains(&event));
        rules.retain(|&rule| ((sides[0] && has(rule, true)) || (sides[1] && has(rule, false))) == wanted);
        rules
    }

    /// Those of `rules` that are of one of these kinds.
    fn of_kinds(&self, mut rules: Vec<usize>, kinds: Vec<String>) -> Vec<usize> {
        rules.retain(|&rule| kinds.iter().any(|kind| kind == self.0.forms[rule].kind.name()));
        rules
    }

    /// The places of the rules that `wanted` has.
    fn find(&self, wanted: &Self) -> Vec<usize> {
        (0..).zip(self.0.places_in(&wanted.0)).filter_map(|(rule, place)| place.map(|_| rule)).collect()
    }

    fn joined(&self, other: &Self) -> PyResult<Self> {
        Ok(Self(self.0.joined(&other.0)?))
    }

    fn places_in(&self, other: &Self) -> Vec<Option<usize>> {
        self.0.places_in(&other.0)
    }

    /// The rules from `start` to `stop` as rows of CSV, or else of tab-separated text.
    fn sheet<'py>(&self, py: Python<'py>, start: usize, stop: usize, csv: bool) -> Bound<'py, PyBytes> {
        let (table, mut sheet) = (&self.0, Sheet::new(csv));
        for rule in start..stop.min(table.len()) {
            let (premise, consequent) = table.sides(rule);
            sheet.events(premise, &table.alphabet);
            sheet.events(consequent, &table.alphabet);
            sheet.word(table.forms[rule].kind.name());
            if let Some(measures) = &table.measures {
                let Measures { support, instance_support, satisfied, triggered } = measures[rule];
                for count in [support, instance_support, satisfied, triggered] {
                    sheet.count(count);
                }
                sheet.ratio(satisfied, triggered);
            }
            if let Some(obedience) = &table.obedience {
                let Obedience { obeying, triggering } = obedience[rule];
                sheet.count(obeying);
                sheet.count(triggering);
                sheet.ratio(obeying, triggering);
            }
            sheet.end_row();
        }
        PyBytes::new(py, sheet.bytes())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        let table = &this.get().0;
        // A few rules taken from many still share all their events.
        reduce(this, &table.compact()?)
    }

    #[staticmethod]
    fn restore(bytes: &[u8]) -> PyResult<Self> {
        restore(bytes).map(Self)
    }
}

impl PyRuleTable {
    fn side(&self, rule: usize, premise: bool) -> &[Event] {
        let sides = self.0.sides(rule);
        if premise { sides.0 } else { sides.1 }
    }
}

fn named<'py>(names: &Bound<'py, PyTuple>, events: &[Event]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(names.py(), events.iter().map(|&event| names.get_borrowed_item(event as usize).unwrap()))
}

/// What `__reduce__` returns.
pub type Reduced<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>,));

/// Pickles `value` as a call of the static method `restore` of `owner`.
pub fn reduce<'py>(owner: &Bound<'py, PyAny>, value: &impl Serialize) -> PyResult<Reduced<'py>> {
    let bytes = postcard::to_stdvec(value).map_err(|error| Error::Input(error.to_string()))?;
    Ok((owner.getattr("restore")?, (PyBytes::new(owner.py(), &bytes),)))
}

/// The value that [`reduce`] was given.
pub fn restore<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    let problem = |_| Error::Input("this pickle is damaged, or from another version of recrules".into());
    Ok(postcard::from_bytes(bytes).map_err(problem)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Column>()?;
    module.add_class::<PyRuleTable>()
}
