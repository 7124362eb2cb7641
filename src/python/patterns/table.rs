//! The columns behind `recrules.PatternSet`.

use std::cmp::Reverse;
use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::database::{Event, Labels};
use crate::patterns::{JOINED, PatternTable, Row, item, sets};
use crate::python::labels::{to_tuple, with_label};
use crate::python::rules::{Reduced, reduce, restore};
use crate::search::Step;

#[pyclass(frozen, name = "PatternTable", module = "recrules._core.patterns")]
pub struct PyPatternTable(pub PatternTable);

/// Itemsets of names, each sorted, and a support.
type Spelled<'py> = (Vec<Vec<Bound<'py, PyAny>>>, u32);

#[pymethods]
impl PyPatternTable {
    #[new]
    fn new(patterns: Vec<Spelled<'_>>) -> PyResult<Self> {
        let (mut names, mut spelled) = (Labels::default(), Vec::new());
        for (sets, support) in patterns {
            let mut steps = Vec::new();
            for (at, name) in sets.iter().flat_map(|set| set.iter().enumerate()) {
                let item = with_label(name, "an event", |label| names.intern(label))??;
                steps.push(if at == 0 { item } else { item | JOINED });
            }
            spelled.push((steps, support));
        }
        Ok(Self(PatternTable::new(&names, spelled)?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn alphabet<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, self.0.tree.alphabet())
    }

    /// The events and support of the patterns from `start` to `stop`, with `names` for the alphabet.
    fn rows<'py>(
        &self,
        names: &Bound<'py, PyTuple>,
        start: usize,
        stop: usize,
        nested: bool,
    ) -> PyResult<Vec<(Bound<'py, PyTuple>, u32)>> {
        let name = |&step: &Step| names.get_borrowed_item(item(step) as usize).expect("a name for each item");
        let tuple = |steps: &[Step]| PyTuple::new(names.py(), steps.iter().map(name));
        let mut rows = Vec::new();
        self.each(start, stop, |steps, support| {
            let nest = || PyTuple::new(names.py(), sets(steps).map(tuple).collect::<PyResult<Vec<_>>>()?);
            rows.push(if nested { nest() } else { tuple(steps) }.map(|events| (events, support)));
        });
        rows.into_iter().collect()
    }

    /// The patterns from `start` to `stop` as text.
    fn text<'py>(&self, py: Python<'py>, start: usize, stop: usize, style: &Style) -> Bound<'py, PyBytes> {
        let (mut text, mut digits, marks) = (String::new(), itoa::Buffer::new(), &style.marks);
        self.each(start, stop, |steps, support| {
            for (index, &step) in steps.iter().enumerate() {
                let between = if step & JOINED == 0 { &marks.between_sets } else { &marks.between_items };
                text.push_str(if index == 0 { &marks.opening } else { between });
                text.push_str(&style.names[item(step) as usize]);
            }
            text.extend([&marks.before_support, digits.format(support)]);
            if let Some(before_length) = &marks.before_length {
                text.extend([before_length, digits.format(steps.len())]);
            }
            text.push_str(&marks.closing);
        });
        PyBytes::new(py, text.as_bytes())
    }

    /// Every item, end to end; the size of each itemset; and the itemsets in each pattern.
    fn codes<'py>(&self, py: Python<'py>) -> [Bound<'py, PyArray1<u32>>; 3] {
        let [mut items, mut sizes, mut counts] = [const { Vec::new() }; 3];
        self.each(0, self.0.len(), |steps, _| {
            let before = sizes.len();
            items.extend(steps.iter().map(|&step| item(step)));
            sizes.extend(sets(steps).map(|set| set.len() as u32));
            counts.push((sizes.len() - before) as u32);
        });
        [items, sizes, counts].map(|column| PyArray1::from_vec(py, column))
    }

    /// The lengths, or else the supports.
    fn column<'py>(&self, py: Python<'py>, length: bool) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.rows.iter().map(|row| self.measure(row, length).into()))
    }

    fn take(&self, places: Vec<usize>) -> Self {
        self.with(places.iter().map(|&place| self.0.rows[place]).collect())
    }

    /// `count` patterns, from `start` on in strides of `step`.
    fn slice(&self, start: usize, step: isize, count: isize) -> Self {
        self.with((0..count).map(|index| self.0.rows[start.wrapping_add_signed(index * step)]).collect())
    }

    /// Those whose length, or else support, is from `low` to `high`.
    fn within(&self, length: bool, low: u32, high: u32) -> Self {
        self.retain(|row| (low..=high).contains(&self.measure(row, length)))
    }

    /// Those that have this item, or else those that do not.
    fn having(&self, event: Option<Event>, wanted: bool) -> Self {
        self.retain(|row| self.0.tree.backward(row.node).any(|step| Some(item(step)) == event) == wanted)
    }

    /// Stably sorted by length, or else by support.
    fn sorted(&self, length: bool, descending: bool) -> Self {
        let mut rows = self.0.rows.clone();
        if descending {
            rows.sort_by_cached_key(|row| Reverse(self.measure(row, length)));
        } else {
            rows.sort_by_cached_key(|row| self.measure(row, length));
        }
        self.with(rows)
    }

    /// The first place of the pattern with these itemsets.
    fn find(&self, pattern: Vec<Vec<Event>>) -> Option<usize> {
        let mut steps = Vec::new();
        for items in pattern {
            super::push_set(items, &mut steps);
        }
        let node = self.0.tree.find(&steps)?;
        self.0.rows.iter().position(|row| row.node == node)
    }

    /// Whether both list the same patterns with the same supports.
    fn equals(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// The same patterns, with only their own names in the alphabet.
    fn compact(&self) -> Self {
        Self(self.0.compact())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        reduce(this, &this.get().0)
    }

    #[staticmethod]
    fn restore(bytes: &[u8]) -> PyResult<Self> {
        restore(bytes).map(Self)
    }
}

impl PyPatternTable {
    fn with(&self, rows: Vec<Row>) -> Self {
        Self(PatternTable { tree: Arc::clone(&self.0.tree), rows })
    }

    fn retain(&self, keep: impl Fn(&Row) -> bool) -> Self {
        self.with(self.0.rows.iter().copied().filter(keep).collect())
    }

    #[allow(clippy::trivially_copy_pass_by_ref)]
    fn measure(&self, row: &Row, length: bool) -> u32 {
        if length { self.0.tree.length(row.node) } else { row.support }
    }

    fn each(&self, start: usize, stop: usize, mut visit: impl FnMut(&[Step], u32)) {
        let mut steps = Vec::new();
        for row in self.0.rows.iter().take(stop).skip(start) {
            steps.clear();
            self.0.tree.spell(row.node, &mut steps);
            visit(&steps, row.support);
        }
    }
}

/// `recrules._patternfiles._Marks`: what stands between the names in a line of text.
#[derive(FromPyObject)]
struct Marks {
    opening: String,
    between_items: String,
    between_sets: String,
    before_support: String,
    /// Without it the length is left out.
    before_length: Option<String>,
    closing: String,
}

/// How to write a pattern as a line of text.
#[pyclass(frozen, module = "recrules._core.patterns")]
pub struct Style {
    /// Each item as it is to be written.
    names: Vec<String>,
    marks: Marks,
}

#[pymethods]
impl Style {
    #[new]
    fn new(names: Vec<String>, marks: Marks) -> Self {
        Self { names, marks }
    }
}
