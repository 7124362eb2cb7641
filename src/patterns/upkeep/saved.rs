//! A ledger and its store as bytes. Nothing that only deleted sequences held is written.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Ledger, Store};
use crate::budget::Budget;
use crate::database::{Clock, Database, Label, Labels, Parts, Times};
use crate::patterns::Tree;
use crate::{Error, Result};

/// Format 1, in postcard's encoding. It is made of plain types only, so that no other change can alter it.
#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    #[serde(borrow)]
    ids: Vec<(&'a str, bool)>,
    next_id: u64,
    alphabet: Vec<(&'a str, bool)>,
    events: Vec<u32>,
    ends: Vec<u32>,
    /// The indices of the items that share a set with the one before.
    joined: Option<Vec<u32>>,
    /// An index in [`CLOCKS`], and the ticks.
    times: Option<(usize, Vec<i64>)>,
    items: Vec<(&'a str, bool)>,
    parents: Vec<u32>,
    steps: Vec<u32>,
    counts: Vec<u32>,
    /// The floor, the ceiling and the threshold.
    levels: [u32; 3],
    /// The indices of the recent sequences.
    recent: Vec<u64>,
}

const CLOCKS: [Clock; 3] = [Clock::Utc, Clock::Integer, Clock::Float];

/// The bytes of a ledger and its store. `database` is the ledger's.
pub fn encode(ledger: &Ledger, database: &Database, store: &Store) -> Vec<u8> {
    fn pairs(labels: &Labels) -> Vec<(&str, bool)> {
        labels.iter().map(|label| (label.text, label.is_int)).collect()
    }
    let parts = database.parts();
    let (tree, _) = store.tree.pruned(store.counts.iter().map(|&count| count > 0).collect());
    let serials: Vec<_> = ledger.serials().collect();
    let clock = |clock| CLOCKS.iter().position(|&known| known == clock).expect("every clock is listed");
    let saved = Saved {
        ids: pairs(&parts.ids),
        next_id: ledger.shape.next_id,
        alphabet: pairs(&parts.alphabet),
        events: parts.events.clone(),
        ends: parts.ends.clone(),
        joined: parts.joined.as_ref().map(|joined| joined.ones().map(|at| at as u32).collect()),
        times: parts.times.as_ref().map(|times| (clock(times.clock), times.ticks.clone())),
        items: pairs(tree.alphabet()),
        parents: tree.parents().to_vec(),
        steps: tree.steps().to_vec(),
        counts: [0].into_iter().chain(store.counts.iter().copied().filter(|&count| count > 0)).collect(),
        levels: [store.floor, store.ceiling, store.min_support],
        recent: store
            .recent
            .iter()
            .filter_map(|serial| Some(serials.binary_search(serial).ok()? as u64))
            .collect(),
    };
    postcard::to_stdvec(&saved).expect("plain data can always be encoded")
}

/// What [`encode`] was given.
pub fn decode(bytes: &[u8], budget: &Budget) -> Result<(Ledger, Store)> {
    let damaged = || Error::Input("its content does not hold together".into());
    let labels = |pairs: Vec<(&str, bool)>| -> Labels {
        pairs.into_iter().map(|(text, is_int)| Label { text, is_int }).collect()
    };
    let saved = postcard::from_bytes(bytes).ok().filter(Saved::is_sound).ok_or_else(damaged)?;
    let tree = Tree::checked(labels(saved.items), saved.parents, saved.steps).ok_or_else(damaged)?;
    let joined = saved.joined.map(|ones| {
        let mut joined = fixedbitset::FixedBitSet::with_capacity(saved.events.len());
        joined.extend(ones.into_iter().map(|at| at as usize));
        joined
    });
    let database = Database::new(Parts {
        alphabet: Arc::new(labels(saved.alphabet)),
        ids: labels(saved.ids),
        events: saved.events,
        ends: saved.ends,
        joined,
        times: saved.times.map(|(clock, ticks)| Times { clock: CLOCKS[clock], ticks }),
        ..Parts::default()
    })?;
    let mut ledger = Ledger::new(&database, budget)?;
    ledger.shape.next_id = saved.next_id;
    let [floor, ceiling, min_support] = saved.levels;
    Ok((
        ledger,
        Store {
            tree: Arc::new(tree),
            counts: saved.counts,
            min_support,
            floor,
            ceiling,
            recent: saved.recent,
            strain: 0,
        },
    ))
}

impl Saved<'_> {
    fn is_sound(&self) -> bool {
        let len = self.events.len();
        self.ids.len() == self.ends.len()
            && self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end as usize) == len
            && self.events.iter().all(|&event| (event as usize) < self.alphabet.len())
            && self.joined.iter().flatten().all(|&at| (1..len).contains(&(at as usize)))
            && self.times.iter().all(|(clock, ticks)| *clock < CLOCKS.len() && ticks.len() == len)
            && self.counts.len() == self.parents.len()
            && self.levels.is_sorted()
            && self.levels[0] > 0
    }
}
