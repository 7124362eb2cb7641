//! Significant rules that may yet prove redundant.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Measures;
use crate::Result;
use crate::budget::Budget;
use crate::search::Step;

/// One rule of [`Candidates`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate {
    /// Where its whole starts in the events.
    pub start: usize,
    /// The length of its whole.
    pub len: u32,
    /// The length of its premise.
    pub split: u32,
    /// Its measures.
    pub measures: Measures,
    /// A hash of the sequences that contain its whole.
    pub fingerprint: u32,
}

/// Rules, of which those of one length are in the order of their events, and then of their premise's length.
///
/// A depth-first walk finds them that way, so no sort has to read an event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Candidates {
    /// The wholes. They may overlap.
    pub events: Vec<Step>,
    /// The rules.
    pub list: Vec<Candidate>,
}

impl Candidates {
    /// The number of rules.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The most memory that these take from now until they are a result.
    pub fn peak_bytes(&self) -> usize {
        self.len() * 3 * size_of::<Candidate>() + 2 * size_of_val(&*self.events)
    }

    /// A rule's premise and consequent, end to end.
    #[inline]
    pub fn whole(&self, rule: &Candidate) -> &[Step] {
        &self.events[rule.start..][..rule.len as usize]
    }

    /// Adds a rule. One that is a prefix of the last shares its events.
    #[inline]
    pub fn push(&mut self, whole: &[Step], split: u32, measures: Measures, fingerprint: u32) {
        let shared =
            self.list.last().filter(|last| self.whole(last).starts_with(whole)).map(|last| last.start);
        let start = shared.unwrap_or_else(|| {
            self.events.extend_from_slice(whole);
            self.events.len() - whole.len()
        });
        self.list.push(Candidate { start, len: whole.len() as u32, split, measures, fingerprint });
    }

    /// Moves the events of all tasks into one list, which their rules then point into.
    pub fn pool(tasks: Vec<Self>, budget: &Budget) -> Result<(Vec<Step>, Vec<Vec<Candidate>>)> {
        let tasks = match <[Self; 1]>::try_from(tasks) {
            Ok([only]) => return Ok((only.events, vec![only.list])),
            Err(tasks) => tasks,
        };
        let mut events = vec![0; tasks.iter().map(|task| task.events.len()).sum()];
        let (total, mut free) = (events.len(), &mut events[..]);
        let reserve =
            |task: &Self| (total - free.len(), free.split_off_mut(..task.events.len()).unwrap_or_default());
        let rooms: Vec<_> = tasks.iter().map(reserve).collect();
        let lists = tasks.into_par_iter().zip(rooms).map(|(mut task, (start, room))| {
            budget.check()?;
            room.par_chunks_mut(1 << 16)
                .zip(task.events.par_chunks(1 << 16))
                .for_each(|(room, events)| room.copy_from_slice(events));
            task.list.par_iter_mut().with_min_len(1 << 14).for_each(|rule| rule.start += start);
            Ok(task.list)
        });
        let lists = lists.collect::<Result<_>>()?;
        Ok((events, lists))
    }
}
