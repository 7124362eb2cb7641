//! The premises that end in one event.

use super::bits::Probe;
use super::cut::{Column, Cut, Scratch, Stretches, after_first};
use super::ladder::Ladder;
use crate::Result;
use crate::budget::{Budget, Claim};
use crate::database::Event;

/// A premise, and the rows that trigger it.
pub struct Premise {
    /// Its events, the pivot included.
    pub events: Vec<Event>,
    pub rows: Probe,
    pub triggering: u32,
    /// The most sequences that can violate a rule that is dependable, or would be without one of them.
    pub tolerated: u32,
}

impl Premise {
    /// The pivot alone.
    pub fn bare(cut: &Cut, ladder: &Ladder) -> Self {
        Self::new(&[], cut.everything(), cut.weight, cut, ladder)
    }

    fn new(start: &[Event], rows: Probe, triggering: u32, cut: &Cut, ladder: &Ladder) -> Self {
        Self {
            events: [start, &[cut.pivot]].concat(),
            rows,
            triggering,
            tolerated: ladder.tolerated(triggering),
        }
    }
}

/// A start of a premise whose extensions are being visited.
struct Level<'a> {
    stretches: Stretches<'a>,
    /// In order of event.
    extensions: Vec<Extension>,
    next: usize,
    _memory: Claim<'a>,
}

#[derive(Clone, Copy)]
struct Extension {
    event: Event,
    weight: u32,
    /// The events left in all stretches, if it is worth extending again.
    rest: usize,
    extend: bool,
}

/// The frequent premises, shortest first, but for those that the same sequences trigger as a part of them.
///
/// If dropping its last but one event leaves a start with the same stretches, the same goes for all that
/// begin with it, and they are not visited.
pub fn frequent<'a>(
    cut: &Cut<'a>,
    before: Stretches<'a>,
    ladder: &Ladder,
    scratch: &mut Scratch,
    budget: &'a Budget,
    memory: &mut Claim,
) -> Result<Vec<Premise>> {
    let mut premises = vec![Premise::bare(cut, ladder)];
    let (mut levels, mut start) = (Vec::<Level>::new(), Vec::new());
    let mut visit = (ladder.longest().premise > 1).then_some((before, cut.weight));
    while let Some((stretches, weight)) = visit.take() {
        let mut held = budget.claim();
        held.resize(cut.stretch_bytes())?;
        let has_room = start.len() + 2 < ladder.longest().premise as usize;
        let shorter = levels.last().map_or(&[][..], |level| &level.extensions);
        let mut extensions = Vec::new();
        for column in cut.columns(&stretches, ladder.least_support(), scratch, &mut budget.claim())? {
            budget.check()?;
            let Column { event, rows, weight: triggering } = column;
            let twin = shorter.binary_search_by_key(&event, |other| other.event).ok().map(|at| shorter[at]);
            let rest =
                if has_room { after_first(&stretches, event).iter().map(|rest| rest.len()).sum() } else { 0 };
            let extend = rest > 0 && twin.is_none_or(|twin| twin.rest != rest);
            extensions.push(Extension { event, weight: triggering, rest, extend });
            if triggering != weight && twin.is_none_or(|twin| twin.weight != triggering) {
                memory.grow(cut.column_bytes() + size_of::<Premise>())?;
                let start = [&start[..], &[event]].concat();
                premises.push(Premise::new(&start, Probe::new(rows), triggering, cut, ladder));
            }
        }
        levels.push(Level { stretches, extensions, next: 0, _memory: held });

        while let (None, Some(level)) = (&visit, levels.last_mut()) {
            level.next += 1;
            match level.extensions.get(level.next - 1) {
                Some(extension) if extension.extend => {
                    start.push(extension.event);
                    visit = Some((after_first(&level.stretches, extension.event), extension.weight));
                }
                Some(_) => {}
                None => drop((levels.pop(), start.pop())),
            }
        }
    }
    premises.sort_by_key(|premise| premise.events.len());
    Ok(premises)
}
