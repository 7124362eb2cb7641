//! When each event happened, and where it was read.

use serde::{Deserialize, Serialize};

/// What the numbers in [`Times`] stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    /// Nanoseconds since 1970, UTC.
    Utc,
    /// The user's own integers.
    Integer,
    /// The user's own floats, as bits that sort as the floats do.
    Float,
}

impl Clock {
    /// A float as a tick of [`Clock::Float`].
    pub fn tick(time: f64) -> i64 {
        // Adding zero turns -0 into 0, so that equal floats have equal ticks.
        flip_negative((time + 0.0).to_bits().cast_signed())
    }

    /// The float that a tick of [`Clock::Float`] stands for.
    pub fn float(tick: i64) -> f64 {
        f64::from_bits(flip_negative(tick).cast_unsigned())
    }
}

fn flip_negative(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// One time for each event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Times {
    /// How to read `ticks`.
    pub clock: Clock,
    /// The times, in the order of the events.
    pub ticks: Vec<i64>,
}

/// One file and line, or row, for each event, in four bytes: lines are numbered on across files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    /// Each file's name and the number of lines in the files before it.
    pub files: Vec<(String, u32)>,
    /// For each event, its line, from 1, plus the lines in earlier files.
    pub lines: Vec<u32>,
}

impl Sources {
    /// The file and line of the event at this index.
    pub fn locate(&self, index: usize) -> (&str, u32) {
        let line = self.lines[index];
        let (name, before) = &self.files[self.files.partition_point(|file| file.1 < line) - 1];
        (name, line - before)
    }
}
