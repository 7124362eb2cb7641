//! Text that spells its sequences out: one a line, SPMF and Texada.

use std::path::PathBuf;

use fixedbitset::FixedBitSet;

use super::blocks::{self, Block};
use crate::budget::Budget;
use crate::database::{Clock, Database, Event, Label, Labels, Parts, Sources, Times, check_size};
use crate::{Error, Result};

const SOME_TIMES: &str = "only some itemsets have a time mark; give all or none one";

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
    let (mut text, mut claim) = (Text::default(), budget.claim());
    let (mut items, mut first_event) = (SpmfItems::default(), 0);
    let parse = |block: &Block| parse(block, layout);
    let files = blocks::read(paths, &blocks::STRICT_LINES, budget, parse, |block, mut part| {
        check_size(text.events.len() + part.events.len())?;
        claim.grow(8 * (part.events.len() + part.ticks.len()))?;
        let alphabet = if layout == Layout::Spmf { &mut items.words } else { &mut text.alphabet };
        let events = alphabet.intern_all(&part.alphabet)?;
        items.names.append(&mut part.names);
        text.append(&part, &events);
        if text.lacks_times() {
            return Err(block.error(part.lines[0], SOME_TIMES));
        }
        if block.last {
            text.end_if_open();
            if layout == Layout::Spmf {
                std::mem::take(&mut items).resolve(&mut text.events[first_event..], &mut text.alphabet)?;
            }
            first_event = text.events.len();
        }
        Ok(())
    })?;
    text.finish(files)
}

fn parse(block: &Block, layout: Layout) -> Result<Text> {
    let mut text = Text::default();
    block.for_each_line(|number, line| {
        text.line = number;
        match layout {
            Layout::Lines => text.words(line),
            Layout::Unmarked => refuse_markers(line).and_then(|()| text.words(line)),
            Layout::Spmf => text.spmf(line),
            Layout::Texada => text.texada(line),
        }
    })?;
    Ok(text)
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

/// The events of one block, or of the whole input.
#[derive(Default)]
struct Text {
    alphabet: Labels,
    events: Vec<Event>,
    ends: Vec<u32>,
    joined: FixedBitSet,
    /// The time marks of the events that have one.
    ticks: Vec<i64>,
    lines: Vec<u32>,
    /// The names that SPMF gives to items.
    names: Vec<(String, String)>,
    /// The current line, numbered on across files.
    line: u32,
}

impl Text {
    #[inline]
    fn push(&mut self, event: Event) {
        self.events.push(event);
        self.lines.push(self.line);
    }

    /// Adds a block, whose events are known here by the numbers in `events`.
    fn append(&mut self, part: &Self, events: &[Event]) {
        let before = self.events.len();
        self.events.extend(part.events.iter().map(|&event| events[event as usize]));
        self.ends.extend(part.ends.iter().map(|end| before as u32 + end));
        self.joined.grow(self.events.len());
        self.joined.extend(part.joined.ones().map(|index| before + index));
        self.ticks.extend(&part.ticks);
        self.lines.extend(&part.lines);
    }

    fn lacks_times(&self) -> bool {
        !self.ticks.is_empty() && self.ticks.len() < self.events.len()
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

    fn spmf(&mut self, line: &str) -> Result<()> {
        let line = line.trim();
        if let Some((item, name)) = line.strip_prefix("@ITEM=").and_then(|rest| rest.split_once('=')) {
            self.names.push((item.into(), name.into()));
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
            } else if word.starts_with('#')
                || (word.starts_with('-') && word.parse().is_ok_and(i64::is_negative))
            {
                return Err(Error::Input(format!(
                    "{word:?} is not an SPMF item; remove it or name the format"
                )));
            } else {
                if std::mem::replace(&mut in_set, true) {
                    self.joined.grow_and_insert(self.events.len());
                }
                let item = self.alphabet.intern(word)?;
                self.push(item);
                self.ticks.extend(time);
            }
        }
        if words.next().is_some() {
            return Err(Error::Input(
                "text follows the -2 that ends a sequence; put one on each line".into(),
            ));
        }
        if self.lacks_times() {
            return Err(Error::Input(SOME_TIMES.into()));
        }
        self.end_sequence();
        Ok(())
    }

    fn finish(self, files: blocks::Files) -> Result<Database> {
        Database::new(Parts {
            alphabet: self.alphabet.into(),
            ids: Labels::numbered(self.ends.len()),
            automatic_ids: true,
            events: self.events,
            ends: self.ends,
            joined: (!self.joined.is_clear()).then_some(self.joined),
            times: (!self.ticks.is_empty()).then_some(Times { clock: Clock::Integer, ticks: self.ticks }),
            sources: Some(Sources { files, lines: self.lines }),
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
