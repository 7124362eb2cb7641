//! Rules and their measures, in columns.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Share;
use crate::database::{Event, Labels};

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
}
