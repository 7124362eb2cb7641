//! Text that spells its sequences out: one a line, SPMF and Texada.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use fixedbitset::FixedBitSet;

use super::source::Source;
use crate::budget::Budget;
use crate::database::{Clock, Database, Event, Label, Labels, Parts, Sources, Times, check_size};
use crate::{Error, Result};

/// The longest line, in bytes. It has room for a sequence of tens of millions of events.
pub const MAX_LINE: usize = 1 << 28;

/// How the text is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One sequence a line, split at white space.
    Lines,
    /// As `Lines`, but only guessed: a marker of another layout is an error.
    Unmarked,
    /// One sequence a line, in which `-1` ends an itemset and `-2` the sequence.
    Spmf,
    /// One event a line, with `--` between sequences.
    Texada,
}

/// Reads the files in order, and numbers their sequences from 0.
pub fn read(paths: &[PathBuf], layout: Layout, budget: &Budget) -> Result<Database> {
    let mut text = Text::default();
    let mut claim = budget.claim();
    begin(paths, budget);
    for path in paths {
        let (lines_before, first_event) = (text.line, text.events.len());
        text.sources.files.push((path.display().to_string(), lines_before));
        let mut spmf = SpmfItems::default();
        for_each_line(path, budget, |number, line| {
            check_size(text.events.len().max(lines_before as usize + number as usize))?;
            text.line = lines_before + number;
            if number % 256 == 0 {
                claim.resize(8 * text.events.len())?;
            }
            match layout {
                Layout::Lines => text.words(line),
                Layout::Unmarked => refuse_markers(line).and_then(|()| text.words(line)),
                Layout::Spmf => text.spmf(line, &mut spmf),
                Layout::Texada => text.texada(line),
            }
        })?;
        text.end_if_open();
        if layout == Layout::Spmf {
            spmf.resolve(&mut text.events[first_event..], &mut text.alphabet)?;
        }
    }
    text.finish()
}

fn refuse_markers(line: &str) -> Result<()> {
    let (marker, format) = match memchr::memchr(b'-', line.as_bytes()) {
        Some(_) if line.trim() == "--" => ("--", "texada"),
        Some(_) if line.split_whitespace().any(|word| word == "-1") => ("-1", "spmf"),
        _ => return Ok(()),
    };
    Err(Error::Input(format!(
        "{marker} may be an event or a separator; choose 'lines' or '{format}' with format= (--format)"
    )))
}

/// Starts a stage in which [`for_each_line`] goes through these files.
pub(super) fn begin(paths: &[impl AsRef<Path>], budget: &Budget) {
    budget.begin(paths.iter().filter_map(|path| path.as_ref().metadata().ok()).map(|file| file.len()).sum());
}

/// Calls `each` with the number and text of every line, and puts the file and line before any complaint.
pub(super) fn for_each_line(
    path: &Path,
    budget: &Budget,
    mut each: impl FnMut(u32, &str) -> Result<()>,
) -> Result<()> {
    let (Source { name, bytes }, mut gauge) = Source::open_with_gauge(path)?;
    let mut number = 1;
    let outcome = split_lines(bytes, |line| {
        budget.check()?;
        check_size(number as usize)?;
        each(number, line)?;
        if number % 4096 == 0 {
            budget.advance(gauge.advance());
        }
        number += 1;
        Ok(())
    });
    budget.advance(gauge.advance());
    outcome.map_err(|error| match error {
        Error::Input(problem) => Error::at(&name, number, problem),
        other => other,
    })
}

/// Lines may end in LF, CRLF or CR.
fn split_lines(mut bytes: impl BufRead, mut each: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut emit = |line: &[u8]| match str::from_utf8(line) {
        Ok(text) if memchr::memchr(0, line).is_none() => each(text),
        _ => Err(Error::Input("this is not UTF-8 text; save the file as UTF-8".into())),
    };
    let (mut unfinished, mut after_return) = (Vec::new(), false);
    loop {
        let block = bytes
            .fill_buf()
            .map_err(|error| Error::Input(format!("the file is cut short or damaged ({error})")))?;
        if block.is_empty() {
            return if unfinished.is_empty() { Ok(()) } else { emit(&unfinished) };
        }
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', block) {
            if !unfinished.is_empty() {
                unfinished.extend_from_slice(&block[..end]);
                emit(&unfinished)?;
                unfinished.clear();
            } else if !(after_return && start == end && block[end] == b'\n') {
                emit(&block[start..end])?;
            }
            (start, after_return) = (end + 1, block[end] == b'\r');
        }
        unfinished.extend_from_slice(&block[start..]);
        if unfinished.len() > MAX_LINE {
            return Err(Error::Input(format!("a line may hold at most {} MiB; split it", MAX_LINE >> 20)));
        }
        let length = block.len();
        bytes.consume(length);
    }
}

/// What has been read so far.
#[derive(Default)]
struct Text {
    alphabet: Labels,
    events: Vec<Event>,
    ends: Vec<u32>,
    joined: FixedBitSet,
    /// The time marks of the events that have one.
    ticks: Vec<i64>,
    sources: Sources,
    /// The current line, numbered on across files.
    line: u32,
}

impl Text {
    #[inline]
    fn push(&mut self, event: Event) {
        self.events.push(event);
        self.sources.lines.push(self.line);
    }

    fn end_sequence(&mut self) {
        self.ends.push(self.events.len() as u32);
    }

    fn end_if_open(&mut self) {
        if self.events.len() > self.ends.last().map_or(0, |&end| end as usize) {
            self.end_sequence();
        }
    }

    fn words(&mut self, line: &str) -> Result<()> {
        let mut add = |word| self.alphabet.intern(word).map(|event| self.push(event));
        if line.is_ascii() {
            line.split_ascii_whitespace().try_for_each(&mut add)?;
        } else {
            line.split_whitespace().try_for_each(&mut add)?;
        }
        self.end_if_open();
        Ok(())
    }

    fn texada(&mut self, line: &str) -> Result<()> {
        match line.trim() {
            "" => {}
            "--" => self.end_sequence(),
            name => self.alphabet.intern(name).map(|event| self.push(event))?,
        }
        Ok(())
    }

    fn spmf(&mut self, line: &str, items: &mut SpmfItems) -> Result<()> {
        let line = line.trim();
        if let Some((item, name)) = line.strip_prefix("@ITEM=").and_then(|rest| rest.split_once('=')) {
            items.names.push((item.into(), name.into()));
        }
        if line.is_empty() || line.starts_with(['#', '%', '@']) {
            return Ok(());
        }
        let (mut in_set, mut time) = (false, None);
        let mut words = line.split_whitespace();
        for word in words.by_ref().take_while(|&word| word != "-2") {
            if word == "-1" {
                (in_set, time) = (false, None);
            } else if let Some(mark) = time_mark(word) {
                time = Some(mark);
            } else if word.starts_with('#') || word.parse::<i64>().is_ok_and(i64::is_negative) {
                return Err(Error::Input(format!(
                    "{word:?} is not an SPMF item; remove it or name the format"
                )));
            } else {
                if std::mem::replace(&mut in_set, true) {
                    self.joined.grow_and_insert(self.events.len());
                }
                self.push(items.words.intern(word)?);
                self.ticks.extend(time);
            }
        }
        if words.next().is_some() {
            return Err(Error::Input(
                "text follows the -2 that ends a sequence; put one on each line".into(),
            ));
        }
        if !self.ticks.is_empty() && self.ticks.len() < self.events.len() {
            return Err(Error::Input("only some itemsets have a time mark; give all or none one".into()));
        }
        self.end_sequence();
        Ok(())
    }

    fn finish(mut self) -> Result<Database> {
        self.joined.grow(self.events.len());
        Database::new(Parts {
            alphabet: self.alphabet.into(),
            ids: Labels::numbered(self.ends.len()),
            automatic_ids: true,
            events: self.events,
            ends: self.ends,
            joined: (!self.joined.is_clear()).then_some(self.joined),
            times: (!self.ticks.is_empty()).then_some(Times { clock: Clock::Integer, ticks: self.ticks }),
            sources: Some(self.sources),
        })
    }
}

fn time_mark(word: &str) -> Option<i64> {
    word.strip_prefix('<')?.strip_suffix('>')?.parse().ok()
}

/// The items of one SPMF file, whose names hold for that file alone and may stand anywhere in it.
#[derive(Default)]
struct SpmfItems {
    words: Labels,
    names: Vec<(String, String)>,
}

impl SpmfItems {
    /// Turns the numbers of `words` into events of `alphabet`.
    fn resolve(self, events: &mut [Event], alphabet: &mut Labels) -> Result<()> {
        let mut names = vec![None; self.words.len()];
        for (item, name) in &self.names {
            if let Some(word) = self.words.find(item) {
                names[word as usize] = Some(name.as_str());
            }
        }
        let resolved =
            self.words.iter().zip(names).map(|(word, name)| match (name, word.text.parse::<u64>()) {
                (None, Ok(number)) => alphabet.intern(Label { text: &number.to_string(), is_int: true }),
                _ => alphabet.intern(name.unwrap_or(word.text)),
            });
        let resolved = resolved.collect::<Result<Vec<_>>>()?;
        for event in events {
            *event = resolved[*event as usize];
        }
        Ok(())
    }
}
