//! Which sequences the start or the end of the data may have cut.
//!
//! Any may have been, unless its file shows otherwise. A sequence is taken to be whole at one end if the
//! file goes on past that end for [`MARGIN`] times as long as any of its sequences lasts. Time is measured
//! by the clock, or else in lines. Each file is judged alone, so partitions agree with the whole.

use fixedbitset::FixedBitSet;

use super::ByDirection;
use crate::Result;
use crate::budget::Budget;
use crate::database::{Clock, Database};

const MARGIN: f64 = 2.0;
/// With fewer sequences that last any time at all, a file says too little about how long one may last.
const WITNESSES: usize = 20;

#[derive(Clone, Copy)]
struct File {
    start: f64,
    end: f64,
    longest: f64,
    witnesses: usize,
}

/// The sequences that may go on after the data, and those that may have begun before it.
pub fn cuts(db: &Database, budget: &Budget) -> Result<ByDirection> {
    let parts = db.parts();
    let time = |at: usize| match (&parts.times, &parts.sources) {
        (Some(times), _) if times.clock == Clock::Float => Clock::float(times.ticks[at]),
        (Some(times), _) => times.ticks[at] as f64,
        (None, Some(sources)) => f64::from(sources.lines[at]),
        (None, None) => 0.0,
    };
    let file_of = |at: usize| {
        parts.sources.as_ref().map_or(0, |all| all.files.partition_point(|file| file.1 < all.lines[at]) - 1)
    };
    let blank = File { start: f64::INFINITY, end: f64::NEG_INFINITY, longest: 0.0, witnesses: 0 };
    let mut files = vec![blank; parts.sources.as_ref().map_or(1, |sources| sources.files.len())];
    for span in (0..db.len()).map(|sequence| db.span(sequence)) {
        budget.check()?;
        let mut first = span.start;
        for last in span.clone().filter(|&at| at + 1 == span.end || file_of(at) != file_of(at + 1)) {
            let (file, start, end) = (&mut files[file_of(last)], time(first), time(last));
            (file.start, file.end) = (file.start.min(start), file.end.max(end));
            file.longest = file.longest.max(end - start);
            file.witnesses += usize::from(end > start);
            first = last + 1;
        }
    }
    let mut cut = [(); 2].map(|()| FixedBitSet::with_capacity(db.len()));
    let is_near = |file: File, distance: f64| file.witnesses < WITNESSES || distance <= MARGIN * file.longest;
    for sequence in (0..db.len()).filter(|&sequence| !db.span(sequence).is_empty()) {
        let (first, last) = (db.span(sequence).start, db.span(sequence).end - 1);
        let (opening, closing) = (files[file_of(first)], files[file_of(last)]);
        cut[0].set(sequence, is_near(closing, closing.end - time(last)));
        cut[1].set(sequence, is_near(opening, time(first) - opening.start));
    }
    Ok(cut)
}
