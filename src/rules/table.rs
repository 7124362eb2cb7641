//! Rules and their measures, in columns.

mod query;

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::database::{Event, Label, Labels};
use crate::{Error, Result, Share};

/// What a rule asks for when its premise occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// The consequent follows.
    Eventually,
    /// The consequent came before.
    Before,
    /// Each premise event has a later consequent event of its own.
    Paired,
    /// Each premise event has an earlier consequent event of its own.
    PairedBefore,
}

impl Kind {
    /// Every kind, in order.
    pub const ALL: [Self; 4] = [Self::Eventually, Self::Before, Self::Paired, Self::PairedBefore];

    /// The name that users know.
    pub fn name(self) -> &'static str {
        ["eventually", "before", "paired", "paired-before"][self as usize]
    }

    /// Whether the consequent lies before the trigger.
    pub fn looks_back(self) -> bool {
        matches!(self, Self::Before | Self::PairedBefore)
    }

    /// Whether each trigger needs a consequent of its own.
    pub fn is_paired(self) -> bool {
        matches!(self, Self::Paired | Self::PairedBefore)
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name);
        kind.ok_or_else(|| Error::Input(format!("there is no kind of rule called {name:?}")))
    }
}

/// Where a rule's events are stored: the premise, then the consequent, each in time order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Form {
    /// The index of the first event. Rules may share their events.
    pub start: usize,
    /// The length of the premise.
    pub split: u32,
    /// The length of the whole.
    pub len: u32,
    /// What the rule asks for.
    pub kind: Kind,
}

/// The paper's measures of a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measures {
    /// Sequences that contain the whole.
    pub support: u32,
    /// Occurrences of the whole.
    pub instance_support: u32,
    /// Occurrences of the premise at which the rule holds.
    pub satisfied: u32,
    /// Occurrences of the premise.
    pub triggered: u32,
}

impl Measures {
    /// `satisfied / triggered`.
    pub fn confidence(&self) -> Share {
        Share::new(self.satisfied, self.triggered)
    }
}

/// How whole sequences take a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obedience {
    /// Sequences that trigger the rule and violate it nowhere.
    pub obeying: u32,
    /// Sequences that contain the premise.
    pub triggering: u32,
}

/// A list of rules. The optional columns have one entry a rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RuleTable {
    /// The names that `events` refers to, sorted.
    pub alphabet: Arc<Labels>,
    /// The events that `forms` points into.
    pub events: Arc<Vec<Event>>,
    /// One entry a rule.
    pub forms: Vec<Form>,
    /// Absent for rules written by hand.
    pub measures: Option<Vec<Measures>>,
    /// Absent for mined rules too.
    pub obedience: Option<Vec<Obedience>>,
}

impl RuleTable {
    /// The number of rules.
    pub fn len(&self) -> usize {
        self.forms.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    /// The premise and the consequent of a rule.
    pub fn sides(&self, rule: usize) -> (&[Event], &[Event]) {
        let form = self.forms[rule];
        self.events[form.start..][..form.len as usize].split_at(form.split as usize)
    }

    /// The premise followed by the consequent.
    pub fn whole(&self, rule: usize) -> &[Event] {
        let form = self.forms[rule];
        &self.events[form.start..][..form.len as usize]
    }

    /// These rules, in this order.
    #[must_use]
    pub fn take(&self, rules: &[usize]) -> Self {
        fn pick<T: Copy>(column: &[T], rules: &[usize]) -> Vec<T> {
            rules.iter().map(|&rule| column[rule]).collect()
        }
        Self {
            alphabet: self.alphabet.clone(),
            events: self.events.clone(),
            forms: pick(&self.forms, rules),
            measures: self.measures.as_ref().map(|column| pick(column, rules)),
            obedience: self.obedience.as_ref().map(|column| pick(column, rules)),
        }
    }

    /// These rules and then those of `other`. Counts that only one of the two has are zero in the other.
    pub fn joined(&self, other: &Self) -> Result<Self> {
        fn join<T: Copy + Default>(parts: [(Option<&[T]>, usize); 2]) -> Option<Vec<T>> {
            let filled =
                |(column, len): (Option<&[T]>, _)| column.map_or_else(|| vec![T::default(); len], Vec::from);
            parts.iter().any(|part| part.0.is_some()).then(|| parts.map(filled).concat())
        }
        let mut alphabet = Labels::clone(&self.alphabet);
        let code = |label: Label<'_>| alphabet.find(label.text).unwrap_or_else(|| alphabet.push(label));
        let codes: Vec<Event> = other.alphabet.iter().map(code).collect();
        let events =
            self.events.iter().copied().chain(other.events.iter().map(|&event| codes[event as usize]));
        let moved = other.forms.iter().map(|&form| Form { start: form.start + self.events.len(), ..form });
        let both = Self {
            alphabet: alphabet.into(),
            events: Arc::new(events.collect()),
            forms: self.forms.iter().copied().chain(moved).collect(),
            measures: join([self, other].map(|table| (table.measures.as_deref(), table.len()))),
            obedience: join([self, other].map(|table| (table.obedience.as_deref(), table.len()))),
        };
        both.compact()
    }

    /// The same rules, with no names and events but their own.
    pub fn compact(&self) -> Result<Self> {
        self.renamed(&self.alphabet.iter().collect::<Vec<_>>())
    }

    /// The same rules with `names[event]` for each event. Names that no rule uses are dropped.
    pub fn renamed(&self, names: &[Label<'_>]) -> Result<Self> {
        let mut used = self.used();
        used.sort_unstable_by_key(|&event| names[event as usize]);
        let (mut alphabet, mut codes) = (Labels::default(), vec![0; names.len()]);
        for event in used {
            codes[event as usize] = alphabet.intern(names[event as usize])?;
        }
        let (mut table, mut events) = (self.clone(), Vec::new());
        for (rule, form) in table.forms.iter_mut().enumerate() {
            form.start = events.len();
            events.extend(self.whole(rule).iter().map(|&event| codes[event as usize]));
        }
        Ok(Self { alphabet: alphabet.into(), events: events.into(), ..table })
    }

    /// The events that some rule mentions, in order.
    pub fn used(&self) -> Vec<Event> {
        let mut used = vec![false; self.alphabet.len()];
        for &event in (0..self.len()).flat_map(|rule| self.whole(rule)) {
            used[event as usize] = true;
        }
        (0..).zip(used).filter_map(|(event, used)| used.then_some(event)).collect()
    }

    /// For each event, the one with the same text in `other`.
    pub fn events_in(&self, other: &Labels) -> Vec<Option<Event>> {
        self.alphabet.iter().map(|label| other.find(label.text)).collect()
    }
}
