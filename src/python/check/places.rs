//! Lists of violations, which take eight bytes each until they are read.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use super::PyOutcome;
use crate::database::Label;
use crate::python::rules::sheet::Sheet;
use crate::spec::check::{Explainer, Explanation, Place};

/// What the places of a list are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Violated,
    Undecided,
    Unseen,
}

impl Status {
    pub fn named(name: &str) -> Self {
        [Self::Undecided, Self::Unseen]
            .into_iter()
            .find(|status| status.name() == name)
            .unwrap_or(Self::Violated)
    }

    fn name(self) -> &'static str {
        ["violated", "undecided", "unseen"][self as usize]
    }
}

/// The rule, the sequence's index and id, the position, its event, file and line, where the premise and the
/// consequent match, and the step of the consequent that is missing.
pub type Row<'a, 'py> = (
    Option<usize>,
    u32,
    Label<'a>,
    u32,
    Label<'a>,
    Option<&'a str>,
    Option<u32>,
    Bound<'py, PyTuple>,
    Bound<'py, PyTuple>,
    Option<usize>,
);

#[pyclass(frozen, module = "recrules._core.check")]
pub struct Places {
    pub outcome: Py<PyOutcome>,
    pub status: Status,
    /// The index of a rule or an unseen event, and its places.
    pub groups: Vec<(usize, Vec<Place>)>,
}

impl Places {
    /// Visits the places from `start` to `stop` with their rules, explained.
    fn each(
        &self,
        start: usize,
        stop: usize,
        mut visit: impl FnMut(Option<usize>, Place, &Explanation) -> PyResult<()>,
    ) -> PyResult<()> {
        let outcome = self.outcome.get();
        let (mut explainer, nothing) = (Explainer::new(&outcome.rules, outcome.db()), Explanation::default());
        let mut before = 0;
        for (rule, places) in &self.groups {
            let within = |index: usize| index.saturating_sub(before).min(places.len());
            for &place in &places[within(start)..within(stop)] {
                match self.status {
                    Status::Unseen => visit(None, place, &nothing)?,
                    _ => visit(Some(*rule), place, explainer.violation(*rule, place))?,
                }
            }
            before += places.len();
        }
        Ok(())
    }
}

#[pymethods]
impl Places {
    fn __len__(&self) -> usize {
        self.groups.iter().map(|group| group.1.len()).sum()
    }

    fn rows<'py>(&self, py: Python<'py>, start: usize, stop: usize) -> PyResult<Vec<Row<'_, 'py>>> {
        let mut rows = Vec::new();
        self.each(start, stop, |rule, place, explanation| {
            rows.push(self.outcome.get().row(py, rule, place, explanation)?);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The places from `start` to `stop` as rows of CSV, or else of tab-separated text.
    fn sheet<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
        csv: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (outcome, mut sheet) = (self.outcome.get(), Sheet::new(csv));
        let rules = &outcome.rules;
        self.each(start, stop, |rule, place, explanation| {
            sheet.word(self.status.name());
            if let Some(rule) = rule {
                let (premise, consequent) = rules.sides(rule);
                sheet.count(rule);
                sheet.events(premise, &rules.alphabet);
                sheet.events(consequent, &rules.alphabet);
                sheet.word(rules.forms[rule].kind.name());
                sheet.counts(&explanation.premise);
                sheet.label(rules.alphabet.get(consequent[explanation.missing.unwrap_or(0)]));
            } else {
                sheet.blanks(6);
            }
            sheet.label(outcome.id(place));
            sheet.count(place.position);
            sheet.label(outcome.event(place));
            if let Some((file, line)) = outcome.source(place) {
                sheet.label(file.into());
                sheet.count(line);
            } else {
                sheet.blanks(2);
            }
            sheet.end_row();
            Ok(())
        })?;
        Ok(PyBytes::new(py, sheet.bytes()))
    }

    /// Arrays by name. Those of names hold indices: into `ids` and `files`, which come too, and the alphabets.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (outcome, columns) = (self.outcome.get(), PyDict::new(py));
        let (db, mut ids) = (outcome.db(), Vec::new());
        let [
            mut rules,
            mut matched,
            mut missing,
            mut sequences,
            mut positions,
            mut events,
            mut files,
            mut lines,
        ] = <[Vec<u32>; 8]>::default();
        let mut numbers = vec![u32::MAX; db.len()];
        self.each(0, usize::MAX, |rule, place, explanation| {
            if let Some(rule) = rule {
                rules.push(rule as u32);
                matched.extend(&explanation.premise);
                missing.push(outcome.rules.sides(rule).1[explanation.missing.unwrap_or(0)]);
            }
            let (number, at) = (&mut numbers[place.sequence as usize], outcome.index(place));
            if *number == u32::MAX {
                *number = ids.len() as u32;
                ids.push(outcome.id(place));
            }
            sequences.push(*number);
            positions.push(place.position);
            events.push(db.parts().events[at]);
            if let Some(sources) = &db.parts().sources {
                files.push(sources.files.partition_point(|file| file.1 < sources.lines[at]) as u32 - 1);
                lines.push(sources.locate(at).1);
            }
            if positions.len() % 4096 == 0 { py.check_signals() } else { Ok(()) }
        })?;
        let names = ["rule", "matched", "missing", "sequence_id", "position", "event", "file", "line"];
        for (name, column) in
            names.into_iter().zip([rules, matched, missing, sequences, positions, events, files, lines])
        {
            columns.set_item(name, PyArray1::from_vec(py, column))?;
        }
        columns.set_item("ids", ids)?;
        let files =
            db.parts().sources.as_ref().map(|all| all.files.iter().map(|file| &file.0).collect::<Vec<_>>());
        columns.set_item("files", files)?;
        Ok(columns)
    }
}
