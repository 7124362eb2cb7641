//! Bindings for `check`.

mod monitor;
mod places;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use self::places::{Places, Row, Status};
use super::database::PyDatabase;
use super::job::Job;
use super::rules::column::Column;
use super::rules::{PyRuleTable, Reduced, reduce, restore};
use crate::database::{Database, Event, Label};
use crate::rules::RuleTable;
use crate::spec::check::{self, ByDirection, Explainer, Explanation, Outcome, Partition, Place, Tally};

/// The outcome of a check, with the rules and the sequences that it refers to.
#[pyclass(frozen, name = "Outcome", module = "recrules._core.check")]
pub struct PyOutcome {
    rules: RuleTable,
    db: Py<PyDatabase>,
    outcome: Outcome,
}

/// Triggers, violations and undecided triggers: for each the places, then the sequences.
type Counts = (u64, u64, u64, u64, u64, u64);

#[pymethods]
impl PyOutcome {
    /// Checks `db`, of whose events those in `unseen` are new.
    #[new]
    fn new(
        py: Python<'_>,
        rules: &PyRuleTable,
        db: Py<PyDatabase>,
        unseen: Vec<Event>,
        partial: bool,
        job: &Job,
    ) -> PyResult<Self> {
        let data = &db.get().0;
        let outcome = job.run(py, |budget| {
            let cut = if partial { check::cuts(data, budget)? } else { ByDirection::default() };
            Outcome::new(&rules.0, data, &unseen, cut, budget)
        })?;
        Ok(Self { rules: rules.0.clone(), db, outcome })
    }

    /// Puts `parts` together, given their `excerpts`.
    #[staticmethod]
    fn merged(
        rules: &PyRuleTable,
        excerpts: Bound<'_, PyDatabase>,
        unseen: Vec<Event>,
        parts: Vec<Py<PyPartition>>,
        job: &Job,
    ) -> PyResult<Self> {
        let (parts, db) = (PyPartition::all(&parts), &excerpts.get().0);
        let outcome =
            job.run(excerpts.py(), |budget| Partition::merge(&parts, &rules.0, db, &unseen, budget))?;
        Ok(Self { rules: rules.0.clone(), db: excerpts.unbind(), outcome })
    }

    fn partition(&self, py: Python<'_>, job: &Job) -> PyResult<PyPartition> {
        job.run(py, |_| Partition::new(&self.outcome, self.db())).map(PyPartition)
    }

    /// The events and sequences checked, the sequences with a finding, and the rules triggered.
    fn totals(&self) -> (u64, u64, usize, usize) {
        let Outcome { checked, flagged, tallies, .. } = &self.outcome;
        let triggered = tallies.iter().filter(|tally| tally.triggers.places > 0).count();
        (checked.places, checked.sequences, flagged.count_ones(..), triggered)
    }

    /// The ids of the sequences with an undecided trigger, or else with a finding.
    fn ids(&self, undecided: bool) -> Vec<Label<'_>> {
        let chosen = if undecided { &self.outcome.undecided } else { &self.outcome.flagged };
        chosen.ones().map(|sequence| self.db().parts().ids.get(sequence as u32)).collect()
    }

    /// Each violated rule, whether that is news, and its p-value, the most telling first.
    fn findings(&self, training: &PyRuleTable) -> Vec<(usize, bool, Option<f64>)> {
        let findings = check::findings(&training.0, &self.outcome.tallies).into_iter();
        findings.map(|finding| (finding.rule, finding.is_news, finding.p_value)).collect()
    }

    fn unseen(&self) -> Vec<Label<'_>> {
        self.outcome.unseen.iter().map(|&(event, _)| self.db().alphabet().get(event)).collect()
    }

    /// The counts of a rule, or of an unseen event.
    fn counts(&self, index: usize, unseen: bool) -> Counts {
        let Tally { triggers: t, violations: v, undecided: u, .. } = self.tally(index, unseen);
        (t.places, t.sequences, v.places, v.sequences, u.places, u.sequences)
    }

    /// For each rule, or each unseen event, how many places have this status.
    fn sizes(&self, status: &str) -> Vec<u64> {
        let tallies = self.outcome.tallies.iter();
        match Status::named(status) {
            Status::Violated => tallies.map(|tally| tally.violations.places).collect(),
            Status::Undecided => tallies.map(|tally| tally.undecided.places).collect(),
            Status::Unseen => self.outcome.unseen.iter().map(|(_, tally)| tally.violations.places).collect(),
        }
    }

    /// Lists the places with this status, of the `chosen` rules or unseen events.
    fn places(this: Bound<'_, Self>, status: &str, chosen: Vec<usize>, job: &Job) -> PyResult<Places> {
        let (Self { rules, outcome, .. }, db, status) = (this.get(), this.get().db(), Status::named(status));
        let places = job.run(this.py(), |budget| match status {
            Status::Unseen => outcome.unseen_places(db, &chosen, budget),
            _ => outcome.places(rules, db, &chosen, status == Status::Undecided, budget),
        })?;
        Ok(Places { outcome: this.unbind(), status, groups: chosen.into_iter().zip(places).collect() })
    }

    /// The first violation of a rule that has one, or the first occurrence of an unseen event.
    fn first<'py>(&self, py: Python<'py>, index: usize, unseen: bool) -> PyResult<Row<'_, 'py>> {
        let place = self.tally(index, unseen).first.expect("a finding has a place");
        if unseen {
            return self.row(py, None, place, &Explanation::default());
        }
        self.row(py, Some(index), place, Explainer::new(&self.rules, self.db()).violation(index, place))
    }

    /// A trigger in the first sequence that obeys a rule.
    fn example<'py>(&self, py: Python<'py>, rule: usize) -> PyResult<Option<Row<'_, 'py>>> {
        let Some(sequence) = self.outcome.tallies[rule].obeying else { return Ok(None) };
        let mut explainer = Explainer::new(&self.rules, self.db());
        let (place, explanation) = explainer.example(rule, sequence);
        self.row(py, Some(rule), place, explanation).map(Some)
    }

    fn length(&self, sequence: usize) -> usize {
        self.db().span(sequence).len()
    }

    /// The event at a position, and its file and line.
    fn step(&self, sequence: u32, position: u32) -> (Label<'_>, Option<&str>, Option<u32>) {
        let place = Place { sequence, position };
        let (file, line) = self.source(place).unzip();
        (self.event(place), file, line)
    }
}

impl PyOutcome {
    fn db(&self) -> &Database {
        &self.db.get().0
    }

    fn tally(&self, index: usize, unseen: bool) -> Tally {
        if unseen { self.outcome.unseen[index].1 } else { self.outcome.tallies[index] }
    }

    /// Where a place lies in the columns that have one entry an event.
    fn index(&self, place: Place) -> usize {
        self.db().span(place.sequence as usize).start + place.position as usize
    }

    fn id(&self, place: Place) -> Label<'_> {
        self.db().parts().ids.get(place.sequence)
    }

    fn event(&self, place: Place) -> Label<'_> {
        self.db().alphabet().get(self.db().parts().events[self.index(place)])
    }

    fn source(&self, place: Place) -> Option<(&str, u32)> {
        self.db().parts().sources.as_ref().map(|sources| sources.locate(self.index(place)))
    }

    fn row<'py>(
        &self,
        py: Python<'py>,
        rule: Option<usize>,
        place: Place,
        why: &Explanation,
    ) -> PyResult<Row<'_, 'py>> {
        let Place { sequence, position } = place;
        let (event, file, line) = self.step(sequence, position);
        let (premise, consequent) = (PyTuple::new(py, &why.premise)?, PyTuple::new(py, &why.consequent)?);
        Ok((rule, sequence, self.id(place), position, event, file, line, premise, consequent, why.missing))
    }
}

#[pyclass(frozen, name = "Partition", module = "recrules._core.check")]
struct PyPartition(Partition);

#[pymethods]
impl PyPartition {
    #[staticmethod]
    fn excerpts(py: Python<'_>, parts: Vec<Py<Self>>, job: &Job) -> PyResult<PyDatabase> {
        let parts = Self::all(&parts);
        job.run(py, |budget| Partition::excerpts(&parts, budget)).map(PyDatabase)
    }

    fn relabelled(&self, py: Python<'_>, name: &str, prefix: &str) -> PyResult<Self> {
        Ok(Self(py.detach(|| self.0.relabelled(name, prefix))?))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn restore(bytes: &[u8]) -> PyResult<Self> {
        restore(bytes).map(Self)
    }
}

impl PyPartition {
    fn all(parts: &[Py<Self>]) -> Vec<&Partition> {
        parts.iter().map(|part| &part.get().0).collect()
    }
}

#[pyfunction]
fn measure(py: Python<'_>, rules: &PyRuleTable, db: &PyDatabase, job: &Job) -> PyResult<PyRuleTable> {
    job.run(py, |budget| check::measure(&rules.0, &db.0, budget)).map(PyRuleTable)
}

#[pyfunction]
fn with_obedience(py: Python<'_>, rules: &PyRuleTable, db: &PyDatabase, job: &Job) -> PyResult<PyRuleTable> {
    job.run(py, |budget| check::with_obedience(&rules.0, &db.0, budget)).map(PyRuleTable)
}

#[pyfunction]
fn lift(py: Python<'_>, rules: &PyRuleTable, db: &PyDatabase, job: &Job) -> PyResult<Column> {
    job.run(py, |budget| check::lift(&rules.0, &db.0, budget)).map(Column)
}

#[pyfunction]
fn verdicts<'py>(
    py: Python<'py>,
    rules: &PyRuleTable,
    db: &PyDatabase,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<i8>>> {
    Ok(PyArray1::from_vec(py, job.run(py, |budget| check::verdicts(&rules.0, &db.0, budget))?))
}

/// The lines of a file that have these numbers, which are sorted and count from 1.
#[pyfunction]
fn lines(py: Python<'_>, file: &str, numbers: Vec<u32>, job: &Job) -> PyResult<Vec<String>> {
    job.run(py, |budget| check::lines(file, &numbers, budget))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<monitor::Monitor>()?;
    module.add_class::<monitor::State>()?;
    module.add_class::<Places>()?;
    module.add_class::<PyOutcome>()?;
    module.add_class::<PyPartition>()?;
    module.add_function(wrap_pyfunction!(lines, module)?)?;
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(with_obedience, module)?)?;
    module.add_function(wrap_pyfunction!(lift, module)?)?;
    module.add_function(wrap_pyfunction!(verdicts, module)?)
}
