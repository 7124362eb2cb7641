//! Tables of one event a row, which arrive as batches of Arrow columns.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use rayon::prelude::*;

use super::records::NO_DATA;
use super::timestamps::{Stamp, Timestamps};
use crate::budget::Budget;
use crate::database::{Database, Label, Labels, Rows, Sources, check_size};
use crate::{Error, Result};

/// The bytes that a row takes until the table is sorted.
const ROW_BYTES: usize = 20;
/// The bytes that an id takes until then, at a guess.
const ID_BYTES: usize = 80;
/// The fewest rows worth a task of their own.
const TASK: usize = 1 << 12;

/// What the values of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// 64-bit integers.
    Integer,
    /// 64-bit floats.
    Float,
    /// Nanoseconds since 1970, as 64-bit integers.
    Instant,
    /// Strings.
    Text,
    /// Strings from a text file, where surrounding spaces mean nothing.
    Padded,
    /// Integers of any size, as strings.
    Digits,
}

/// One column of a batch, in Arrow's layout.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    /// How to read `values`.
    pub kind: Kind,
    /// A bit for each value that is not null; empty if none is.
    pub validity: &'a [u8],
    /// The numbers, or where each string starts in `text`.
    pub values: &'a [[u8; 8]],
    /// The strings, end to end.
    pub text: &'a [u8],
}

impl<'a> Column<'a> {
    #[inline]
    fn has_strings(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Padded | Kind::Digits)
    }

    #[inline]
    fn number(&self, row: usize) -> i64 {
        i64::from_ne_bytes(self.values[row])
    }

    #[inline]
    fn string(&self, row: usize) -> &'a [u8] {
        let [start, end] = [row, row + 1].map(|at| u64::from_ne_bytes(self.values[at]) as usize);
        if self.kind == Kind::Padded { self.text[start..end].trim_ascii() } else { &self.text[start..end] }
    }

    #[inline]
    fn is_missing(&self, row: usize) -> bool {
        self.validity.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 0)
            || self.has_strings() && self.string(row).is_empty()
    }

    /// The value and its kind in 16 bytes, if they fit.
    #[inline]
    fn key(&self, row: usize) -> Option<Key> {
        let value = if self.has_strings() { self.string(row) } else { &self.values[row] };
        let mut key = [0u8; 16];
        key[..15].get_mut(..value.len())?.copy_from_slice(value);
        key[15] = value.len() as u8 | (self.kind as u8) << 4;
        Some(Key(bytemuck::cast(key)))
    }

    /// Calls `then` with the value as text.
    #[inline]
    fn with_text<T>(&self, row: usize, then: impl FnOnce(&str) -> T) -> T {
        match self.kind {
            Kind::Integer | Kind::Instant => then(itoa::Buffer::new().format(self.number(row))),
            Kind::Float => then(&f64::from_ne_bytes(self.values[row]).to_string()),
            _ => then(&String::from_utf8_lossy(self.string(row))),
        }
    }
}

/// Words of four bytes, so that a key and its code take 20.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key([u32; 4]);

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(bytemuck::cast(self.0));
    }
}

/// Some consecutive rows of a table.
pub struct Batch<'a> {
    /// The number of rows.
    pub rows: usize,
    /// Their sequences' ids.
    pub ids: Column<'a>,
    /// Their events.
    pub events: Column<'a>,
    /// Their times.
    pub times: Option<Column<'a>>,
}

/// A column of labels, as numbers.
#[derive(Default)]
struct Encoded {
    labels: Labels,
    /// Integers and short strings by value, which is found in one cache miss where `labels` takes three.
    short: HashMap<Key, u32>,
    /// A bit for each [`Kind`] that has come. While there is only one, a new key is a new label.
    kinds: u8,
    codes: Vec<u32>,
}

impl Encoded {
    /// Most rows repeat a known label, and all threads look those up. One then adds the rest, in order.
    fn extend(&mut self, column: Column<'_>, rows: &[usize]) -> Result<()> {
        const NEW: u32 = u32::MAX;
        let is_int = matches!(column.kind, Kind::Integer | Kind::Digits);
        self.kinds |= 1 << column.kind as u8;
        let start = self.codes.len();
        self.codes.resize(start + rows.len(), NEW);
        self.codes[start..].par_chunks_mut(TASK).zip(rows.par_chunks(TASK)).for_each(|(codes, rows)| {
            // With the keys made beforehand, the loop below is short enough for its cache misses to overlap.
            let keys: Vec<_> = rows.iter().map(|&row| column.key(row)).collect();
            for ((code, key), &row) in codes.iter_mut().zip(&keys).zip(rows) {
                let known = match key {
                    Some(key) => self.short.get(key).copied(),
                    None => column.with_text(row, |text| self.labels.find(text)),
                };
                *code = known.unwrap_or(NEW);
            }
        });
        for (code, &row) in self.codes[start..].iter_mut().zip(rows).filter(|(code, _)| **code == NEW) {
            let key = column.key(row);
            if let Some(&known) = key.and_then(|key| self.short.get(&key)) {
                *code = known;
            } else {
                let is_new = key.is_some() && self.kinds.is_power_of_two();
                *code = column.with_text(row, |text| {
                    let label = Label { text, is_int };
                    if is_new { Ok(self.labels.push(label)) } else { self.labels.intern(label) }
                })?;
                self.short.extend(key.map(|key| (key, *code)));
            }
        }
        Ok(())
    }
}

/// The rows of one or more files, encoded as they come.
#[derive(Default)]
pub struct Table {
    ids: Encoded,
    events: Encoded,
    times: Timestamps,
    sources: Sources,
    /// The line of each row of the current file. Without them, rows are counted.
    lines: Option<Vec<u32>>,
    /// The rows of the current file so far.
    rows: usize,
    /// The last line seen, numbered on across files.
    last_line: u32,
    incomplete: usize,
    first_incomplete: Option<String>,
}

impl Table {
    /// An empty table, whose times are spelled as [`Timestamps::new`] is told.
    pub fn new(time_format: Option<&str>) -> Result<Self> {
        Ok(Self { times: Timestamps::new(time_format)?, ..Self::default() })
    }

    /// Starts a file of `rows` rows, or 0 if that is unknown. A text file comes with the `lines` of its rows.
    pub fn open(
        &mut self,
        name: String,
        rows: usize,
        lines: Option<Vec<u32>>,
        budget: &Budget,
    ) -> Result<()> {
        self.make_room(rows, budget)?;
        self.sources.files.push((name, self.last_line));
        (self.lines, self.rows) = (lines, 0);
        budget.begin(rows as u64);
        Ok(())
    }

    /// Grows the columns by no more than is needed, or refuses before a row is read.
    fn make_room(&mut self, more: usize, budget: &Budget) -> Result<()> {
        let rows = self.sources.lines.len() + more;
        check_size(rows)?;
        // The look-up of ids is gone when sorting needs room for a second column of times.
        budget.claim().resize(ROW_BYTES * rows + (ID_BYTES * self.ids.labels.len()).max(8 * rows))?;
        for column in [&mut self.ids.codes, &mut self.events.codes, &mut self.sources.lines] {
            column.reserve_exact(more);
        }
        self.times.reserve(more);
        Ok(())
    }

    /// Adds the next rows of the current file.
    pub fn extend(&mut self, batch: &Batch<'_>, budget: &Budget) -> Result<()> {
        let start = self.sources.lines.len();
        self.make_room(batch.rows, budget)?;
        let rows = self.complete_rows(batch)?;
        let ((ids, events), times) = rayon::join(
            || rayon::join(|| self.ids.extend(batch.ids, &rows), || self.events.extend(batch.events, &rows)),
            || batch.times.and_then(|column| Some((column, extend_times(&mut self.times, column, &rows)?))),
        );
        if let Some((column, index)) = times {
            let (file, line) = self.sources.locate(start + index);
            let text = column.with_text(rows[index], |text| text.chars().take(60).collect::<String>());
            let advice = "mend it, or give its spelling with time_format= (--time-format)";
            let problem =
                format!("cannot read {text:?} as a time like the others, from 1678 to 2261; {advice}");
            return Err(Error::at(file, line, problem));
        }
        budget.advance(batch.rows as u64);
        ids.and(events)
    }

    /// Notes the line of each row that has all its values, and counts the others.
    fn complete_rows(&mut self, batch: &Batch<'_>) -> Result<Vec<usize>> {
        let (name, before) = self.sources.files.last().expect("a file is open");
        let columns = [("id", Some(batch.ids)), ("event", Some(batch.events)), ("time", batch.times)];
        let mut rows = Vec::with_capacity(batch.rows);
        for row in 0..batch.rows {
            self.rows += 1;
            let line = match self.lines.as_ref().map(|lines| lines.get(self.rows - 1)) {
                None => self.rows,
                Some(Some(&NO_DATA) | None) => continue,
                Some(Some(&line)) => line as usize,
            };
            check_size(*before as usize + line)?;
            self.last_line = before + line as u32;
            let gap = columns.iter().find(|(_, column)| column.as_ref().is_some_and(|it| it.is_missing(row)));
            if let Some((role, _)) = gap {
                self.incomplete += 1;
                self.first_incomplete.get_or_insert_with(|| format!("{name}:{line}: this row has no {role}"));
            } else {
                self.sources.lines.push(self.last_line);
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// Ends the current file, which must have given as many rows as it has lines of data.
    pub fn close(&mut self) -> Result<()> {
        match (self.lines.take(), self.sources.files.last()) {
            (Some(lines), Some((name, _))) if lines.len() != self.rows => Err(Error::Input(format!(
                "{name}: only {} of {} rows can be read; check its quotes, and save it as UTF-8",
                self.rows,
                lines.len()
            ))),
            _ => Ok(()),
        }
    }

    /// The number of rows that lack a value.
    pub fn incomplete(&self) -> usize {
        self.incomplete
    }

    /// The order of day, month and year, if the dates have shown it.
    pub fn date_order(&self) -> Option<&'static str> {
        self.times.order()
    }

    /// Sorts the rows into sequences. Rows that lack a value are an error, unless they may be dropped.
    pub fn finish(self, drop_missing: bool, budget: &Budget) -> Result<Database> {
        let Self { ids, events, times, sources, incomplete, first_incomplete, .. } = self;
        if let Some(first) = first_incomplete.filter(|_| !drop_missing) {
            let rows = if incomplete == 1 { "row lacks" } else { "rows lack" };
            return Err(Error::Input(format!(
                "{first} ({incomplete} {rows} an id, event or time); \
                 drop_missing=True (--drop-missing) leaves such rows out"
            )));
        }
        drop((ids.short, events.short));
        let times = times.finish().map_err(|(index, problem)| {
            let (file, line) = sources.locate(index);
            Error::at(file, line, problem)
        })?;
        let (alphabet, sources) = (events.labels, Some(sources));
        Rows { alphabet, ids: ids.labels, sequences: ids.codes, events: events.codes, times, sources }
            .into_database(budget)
    }
}

/// Adds the times of these rows, and returns the index of the first that cannot be read.
fn extend_times(times: &mut Timestamps, column: Column<'_>, rows: &[usize]) -> Option<usize> {
    let number: fn([u8; 8]) -> Stamp = match column.kind {
        Kind::Instant => |bytes| Stamp::Instant(i64::from_ne_bytes(bytes)),
        Kind::Integer if !times.has_format() => |bytes| Stamp::Integer(i64::from_ne_bytes(bytes)),
        Kind::Float if !times.has_format() => |bytes| Stamp::Float(f64::from_ne_bytes(bytes)),
        _ => {
            let parse = |last: &mut usize, &row| column.with_text(row, |text| times.parse(text.trim(), last));
            let stamps: Vec<_> = rows.par_iter().with_min_len(TASK).map_init(|| 0, parse).collect();
            return stamps.into_iter().position(|stamp| stamp.and_then(|stamp| times.push(stamp)).is_none());
        }
    };
    rows.iter().position(|&row| times.push(number(column.values[row])).is_none())
}
