//! Sequences that can be added, edited and deleted one at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use crate::budget::Budget;
use crate::database::{Clock, Database, Label, Labels, Parts, Times, check_size};
use crate::patterns::tree::ABSENT;
use crate::patterns::{JOINED, item, sets};
use crate::search::Step;
use crate::{Error, Result};

/// An event's name or a sequence's id.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    text: Arc<str>,
    is_int: bool,
}

impl Name {
    fn of(label: Label<'_>) -> Self {
        Self { text: label.text.into(), is_int: label.is_int }
    }

    fn label(&self) -> Label<'_> {
        Label { text: &self.text, is_int: self.is_int }
    }
}

struct Record {
    id: Name,
    steps: Box<[Step]>,
    /// One for each step, if the ledger has a clock.
    ticks: Box<[i64]>,
}

impl Record {
    /// Each itemset with its ticks.
    fn transactions(&self) -> impl Iterator<Item = (&[Step], &[i64])> {
        let mut ticks = &self.ticks[..];
        sets(&self.steps).map(move |set| (set, ticks.split_off(..set.len()).unwrap_or_default()))
    }

    /// A record of these transactions, unless there are none.
    fn with<'a>(&self, transactions: impl IntoIterator<Item = (&'a [Step], &'a [i64])>) -> Option<Self> {
        let (steps, ticks): (Vec<_>, Vec<_>) = transactions.into_iter().unzip();
        let (steps, ticks): (Box<[_]>, _) = (steps.concat().into(), ticks.concat().into());
        (!steps.is_empty()).then(|| Self { id: self.id.clone(), steps, ticks })
    }
}

/// What holds for all the sequences.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub has_itemsets: bool,
    pub clock: Option<Clock>,
    /// Above every id so far that is a small whole number.
    pub next_id: u64,
}

/// A change that has been checked. [`Ledger::swap`] makes it, and turns it into its own undoing.
pub struct Edit {
    /// A serial, its record, and whether that may contain a pattern that the record before it did not.
    entries: Vec<(u64, Option<Record>, bool)>,
    shape: Shape,
}

impl Edit {
    /// The number of sequences that it touches.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it touches none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The serials of the sequences that are new or longer.
    pub fn grown(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().filter(|entry| entry.2).map(|entry| entry.0)
    }
}

/// A database that changes. Each sequence has a serial, which gives the order.
#[derive(Default)]
pub struct Ledger {
    records: BTreeMap<u64, Record>,
    serials: HashMap<Arc<str>, u64>,
    next_serial: u64,
    events: usize,
    /// In order of arrival, perhaps with some that no sequence holds any more.
    names: Vec<Name>,
    items: HashMap<Name, u32>,
    pub(super) shape: Shape,
}

impl Ledger {
    /// The sequences of a database under its own ids, with serials from 0.
    pub fn new(database: &Database, budget: &Budget) -> Result<Self> {
        let mut ledger = Self::default();
        let mut edit = ledger.adding(database, false, true, false, budget)?;
        ledger.swap(&mut edit);
        Ok(ledger)
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.events
    }

    /// Whether the sequences are of itemsets.
    pub fn has_itemsets(&self) -> bool {
        self.shape.has_itemsets
    }

    /// What the times stand for, if there are any.
    pub fn clock(&self) -> Option<Clock> {
        self.shape.clock
    }

    /// The time of the newest event.
    pub fn newest(&self) -> Option<i64> {
        self.records.values().filter_map(|record| record.ticks.last().copied()).max()
    }

    /// The id that has this text.
    pub fn id(&self, text: &str) -> Option<Label<'_>> {
        self.serials.get(text).map(|serial| self.records[serial].id.label())
    }

    pub(super) fn has(&self, serial: u64) -> bool {
        self.records.contains_key(&serial)
    }

    pub(super) fn serials(&self) -> impl Iterator<Item = u64> {
        self.records.keys().copied()
    }

    /// The serial of the sequence with this id.
    pub fn find(&self, id: Label<'_>) -> Result<u64> {
        let serial = self.serials.get(id.text).filter(|serial| self.records[*serial].id.is_int == id.is_int);
        serial.copied().ok_or_else(|| {
            let hint =
                self.id(id.text).map(|other| format!(" (but one has {})", shown(other))).unwrap_or_default();
            Error::Input(format!("no sequence has the id {}{hint}, so nothing was changed", shown(id)))
        })
    }

    // Edits

    /// Deletes sequences.
    pub fn deleting(&self, mut serials: Vec<u64>) -> Edit {
        serials.sort_unstable();
        serials.dedup();
        Edit { entries: serials.into_iter().map(|serial| (serial, None, false)).collect(), shape: self.shape }
    }

    /// Deletes the transactions at these positions of distinct sequences, and a sequence that loses its last.
    pub fn thinning(&self, positions: Vec<(u64, Vec<usize>)>) -> Result<Edit> {
        let mut entries = Vec::new();
        for (serial, positions) in positions.into_iter().filter(|(_, positions)| !positions.is_empty()) {
            let record = &self.records[&serial];
            let mut transactions: Vec<_> = record.transactions().map(Some).collect();
            for position in positions {
                let (len, id) = (transactions.len(), record.id.label());
                *transactions.get_mut(position).ok_or_else(|| {
                    let id = shown(id);
                    Error::Input(format!(
                        "sequence {id} has no position {position} among its {len}, counted from 0"
                    ))
                })? = None;
            }
            entries.push((serial, record.with(transactions.into_iter().flatten()), false));
        }
        Ok(Edit { entries, shape: self.shape })
    }

    /// Deletes the transactions before a time, and a sequence that loses its last.
    pub fn expiring(&self, before: i64) -> Edit {
        let old =
            self.records.iter().filter(|(_, record)| record.ticks.first().is_some_and(|&tick| tick < before));
        let entries = old.map(|(&serial, record)| {
            (serial, record.with(record.transactions().filter(|(_, ticks)| ticks[0] >= before)), false)
        });
        Edit { entries: entries.collect(), shape: self.shape }
    }

    /// Takes in the sequences of a database. Unless they are `numbered` anew, their ids may be new if it
    /// `creates`, and may be those of sequences to append to if it `extends`.
    pub fn adding(
        &mut self,
        more: &Database,
        numbered: bool,
        creates: bool,
        extends: bool,
        budget: &Budget,
    ) -> Result<Edit> {
        let parts = more.parts();
        check_size((self.events + parts.events.len()).max(self.len() + more.len()))?;
        let mut shape = Shape { clock: self.clock_with(more)?, ..self.shape };
        shape.has_itemsets |= parts.joined.is_some();
        let items = more.alphabet().iter().map(|name| self.intern(name)).collect::<Result<Vec<_>>>()?;
        let mut entries = Vec::with_capacity(more.len());
        for (index, given) in parts.ids.iter().enumerate() {
            budget.check()?;
            let mut digits = itoa::Buffer::new();
            let id =
                if numbered { Label { text: digits.format(shape.next_id), is_int: true } } else { given };
            if let Ok(number) = id.text.parse::<u64>() {
                shape.next_id = shape.next_id.max(if numbered || number < 1 << 63 { number + 1 } else { 0 });
            }
            let steps = more
                .span(index)
                .map(|at| items[parts.events[at] as usize] | if parts.is_joined(at) { JOINED } else { 0 });
            let ticks =
                shape.clock.and(parts.times.as_ref()).map(|times| times.ticks[more.span(index)].into());
            let record =
                Record { id: Name::of(id), steps: steps.collect(), ticks: ticks.unwrap_or_default() };
            if creates && !self.serials.contains_key(id.text) {
                entries.push((self.next_serial, Some(record), true));
                self.next_serial += 1;
            } else if extends {
                let serial = self.find(id)?;
                let mut transactions: Vec<_> =
                    self.records[&serial].transactions().chain(record.transactions()).collect();
                transactions.sort_by_key(|(_, ticks)| ticks.first());
                entries.extend(record.with(transactions).map(|longer| (serial, Some(longer), true)));
            } else {
                return Err(Error::Input(format!(
                    "a sequence has the id {} already, so nothing was changed; to extend it, use existing='append' \
                     (--existing append)",
                    shown(id)
                )));
            }
        }
        Ok(Edit { entries, shape })
    }

    fn clock_with(&self, more: &Database) -> Result<Option<Clock>> {
        let theirs = more.parts().times.as_ref().map(|times| times.clock);
        let kind = |clock| match clock {
            Some(Clock::Utc) => "dates",
            Some(Clock::Integer) => "whole numbers",
            Some(Clock::Float) => "floats",
            None => "missing",
        };
        match self.shape.clock {
            ours if more.parts().events.is_empty() => Ok(ours.or(theirs.filter(|_| self.events == 0))),
            _ if self.events == 0 => Ok(theirs),
            ours if ours.is_none() || ours == theirs => Ok(ours),
            ours => Err(Error::Input(format!(
                "the times of the data are {} and those of the new events are {}, so they could not expire \
                 together; read the new events from a table with the same kind of time column",
                kind(ours),
                kind(theirs)
            ))),
        }
    }

    fn intern(&mut self, label: Label<'_>) -> Result<u32> {
        let name = Name::of(label);
        if let Some(&twin) = self.items.get(&Name { is_int: !name.is_int, ..name.clone() })
            && self.records.values().flat_map(|record| &record.steps).any(|&step| item(step) == twin)
        {
            return Err(Error::Input(format!(
                "the data would hold both {0} and \"{0}\", which would match each other; use only str or only int",
                label.text
            )));
        }
        Ok(*self.items.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        }))
    }

    /// Makes an edit, which then holds what it has replaced.
    pub fn swap(&mut self, edit: &mut Edit) {
        std::mem::swap(&mut self.shape, &mut edit.shape);
        for (serial, record, _) in &mut edit.entries {
            let old = self.records.remove(serial);
            if let Some(old) = &old {
                self.serials.remove(&old.id.text);
                self.events -= old.steps.len();
            }
            if let Some(new) = std::mem::replace(record, old) {
                self.serials.insert(Arc::clone(&new.id.text), *serial);
                self.events += new.steps.len();
                self.records.insert(*serial, new);
            }
        }
    }

    // Databases

    /// All that is held.
    pub fn database(&self, budget: &Budget) -> Result<Database> {
        let ticks = || self.records.values().flat_map(|record| &record.ticks).copied().collect();
        Database::new(Parts {
            ids: self.records.values().map(|record| record.id.label()).collect(),
            times: self.shape.clock.map(|clock| Times { clock, ticks: ticks() }),
            ..self.gather(self.records.values(), budget)?
        })
    }

    /// The sequences alone, without ids or times, to search.
    pub(super) fn content(&self, budget: &Budget) -> Result<Database> {
        Database::new(self.gather(self.records.values(), budget)?)
    }

    /// The same for some of them.
    pub(super) fn part(&self, serials: &[u64], budget: &Budget) -> Result<Database> {
        Database::new(self.gather(serials.iter().filter_map(|serial| self.records.get(serial)), budget)?)
    }

    /// The same for those that the last edit took out, and for those that it put in.
    pub(super) fn difference(&self, edit: &Edit, budget: &Budget) -> Result<[Database; 2]> {
        let removed = self.gather(edit.entries.iter().filter_map(|entry| entry.1.as_ref()), budget)?;
        let serials: Vec<_> = edit.entries.iter().map(|entry| entry.0).collect();
        Ok([Database::new(removed)?, self.part(&serials, budget)?])
    }

    fn gather<'a>(&self, records: impl Iterator<Item = &'a Record>, budget: &Budget) -> Result<Parts> {
        let (mut parts, mut alphabet) = (Parts::default(), Labels::default());
        for record in records {
            budget.check()?;
            parts.events.extend_from_slice(&record.steps);
            parts.ends.push(parts.events.len() as u32);
        }
        parts.joined = self.shape.has_itemsets.then(|| {
            let mut joined = FixedBitSet::with_capacity(parts.events.len());
            joined.extend((0..parts.events.len()).filter(|&at| parts.events[at] & JOINED != 0));
            joined
        });
        let mut events = vec![ABSENT; self.names.len()];
        for step in &mut parts.events {
            let event = &mut events[item(*step) as usize];
            if *event == ABSENT {
                *event = alphabet.push(self.names[item(*step) as usize].label());
            }
            *step = *event;
        }
        Ok(Parts { alphabet: Arc::new(alphabet), ..parts })
    }
}

#[allow(clippy::unnecessary_debug_formatting)]
fn shown(id: Label<'_>) -> String {
    if id.is_int { id.text.to_owned() } else { format!("{:?}", id.text) }
}
