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
