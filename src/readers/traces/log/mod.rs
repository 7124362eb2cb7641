//! Raw text logs. A regular expression finds the sequences of a line, and its message's template is the event.
//!
//! A line loses its [`header`], and what is plainly variable in the rest is masked, which leaves its
//! [`shape`]. Both steps look at that line alone. Shapes that differ only in a name are then merged by
//! [`cluster`] into general [`templates`]. An event is the first template that matches the shape, or else
//! the shape itself, in training and ever after: that is why frozen templates reproduce a reading.

mod cluster;
mod header;
mod memo;
mod shape;
mod templates;
mod time;
mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{LazyLock, RwLock};

use memchr::{memchr, memchr2, memmem};
use regex::{CaptureLocations, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;

use self::header::Header;
use self::memo::Memo;
pub use self::templates::Frozen;
use self::templates::Templates;
use self::time::Stamp;
use super::blocks::{self, Block, Syntax};
use super::{Reading, Table, json, range_in};
use crate::budget::Budget;
use crate::database::{Clock, Labels};
use crate::{Error, Result};

/// Shapes are merged once this many have gathered, so that memory does not follow the variety of the text.
const POOL: usize = 1 << 12;

const NO_ID: &str = "lines without an id";

const UNPOISONED: &str = "a panic ends the reading";

const SYNTAX: Syntax = Syntax {
    split: |text, last| {
        // Rotation by truncation leaves a hole where the old lines were.
        text.drain(..text.iter().take_while(|&&byte| byte == 0).count());
        let starts_record = |line: &[u8]| !may_continue(&String::from_utf8_lossy(line), true, || true);
        Ok(blocks::split_lines(text, last, starts_record))
    },
    ..blocks::LINES
};

/// A log that has been read.
pub struct Log {
    /// Its sequences.
    pub reading: Reading,
    /// The templates that read other logs the same way.
    pub frozen: Frozen,
    /// The events that were seen too rarely to be sure that their names hold no secret.
    pub private: Vec<String>,
}

/// Reads logs. `sequence` finds ids, and whatever `masks` match is variable. Equal ids merge across files.
pub fn read(
    paths: &[PathBuf],
    sequence: &str,
    masks: &[String],
    frozen: Option<Frozen>,
    budget: &Budget,
) -> Result<Log> {
    let mut parser = Parser::new(sequence, masks)?;
    let shared = RwLock::new(frozen.as_ref().map_or_else(Templates::default, Templates::thaw));
    let (mut table, mut claim) = (Table::default(), budget.claim());
    let (mut pool, mut timeline) = (POOL, time::Timeline::default());
    let templates = &shared;
    // A shape keeps the first template that matches it, so a thread may use those that it happens to see.
    let parse = move |block: &Block| {
        let (shapes, stamps) = parser.parse(block)?;
        let templates = templates.read().expect(UNPOISONED);
        let mut alphabet = Labels::default();
        let named = shapes.alphabet.iter().map(|shape| alphabet.intern(templates.name(shape.text)));
        let named = named.collect::<Result<Vec<_>>>()?;
        let events = shapes.events.iter().map(|&shape| named[shape as usize]).collect();
        Ok((Table { alphabet, events, ..shapes }, stamps, templates.len()))
    };
    let files = blocks::read(paths, &SYNTAX, budget, parse, |block, (shapes, stamps, seen)| {
        let known = templates.read().expect(UNPOISONED);
        let name = |shape| if seen == known.len() { shape } else { known.name(shape) };
        let events = shapes.alphabet.iter().map(|shape| table.alphabet.intern(name(shape.text)));
        let events = events.collect::<Result<Vec<_>>>()?;
        drop(known);
        table.append_as(&shapes, &events)?;
        timeline.extend(&stamps, block.last, &mut table.ticks);
        if table.alphabet.len() >= pool {
            merge_shapes(&mut table, &mut templates.write().expect(UNPOISONED), budget)?;
            pool = POOL.max(2 * table.alphabet.len());
        }
        table.charge(&mut claim)
    })?;
    if table.events.is_empty() && table.skipped.0.contains_key(NO_ID) {
        return Err(Error::Input(format!(
            "sequence='{sequence}' finds an id on no line of {}; give a regular expression that matches the id",
            if let [(name, _)] = &*files { name } else { "the files" }
        )));
    }
    let mut templates = shared.into_inner().expect(UNPOISONED);
    merge_shapes(&mut table, &mut templates, budget)?;

    let is_shared = find_shared(&table);
    let names = table.alphabet.iter().map(|name| name.text).zip(is_shared);
    let (public, private): (Vec<_>, Vec<_>) =
        names.partition(|&(name, shared)| templates.is_public(name, shared));
    let [public, private] =
        [public, private].map(|names| names.into_iter().map(|(name, _)| name.to_owned()).collect::<Vec<_>>());
    let frozen = frozen.unwrap_or_else(|| templates.freeze(public, &private));
    if let Some(order) = timeline.take_undated(&mut table.ticks).filter(|_| paths.len() > 1) {
        table.sort_by(order, budget)?;
    }
    Ok(Log { reading: table.finish(files, Clock::Utc, budget)?, frozen, private })
}

/// Learns general templates from the shapes that have none, and renames their events.
fn merge_shapes(table: &mut Table, templates: &mut Templates, budget: &Budget) -> Result<()> {
    let mut counts = vec![0; table.alphabet.len()];
    for &event in &table.events {
        counts[event as usize] += 1;
    }
    let shapes = table.alphabet.iter().map(|shape| shape.text).zip(counts);
    let general = cluster::generalise(shapes.filter(|(shape, _)| templates.find(shape).is_none()), budget)?;
    if general.is_empty() {
        return Ok(());
    }
    for template in &general {
        templates.learn(template);
    }
    let mut alphabet = Labels::default();
    let rename = |shape| budget.check().and_then(|()| alphabet.intern(templates.name(shape)));
    let renamed = table.alphabet.iter().map(|shape| shape.text).map(rename).collect::<Result<Vec<_>>>()?;
    for event in &mut table.events {
        *event = renamed[*event as usize];
    }
    table.alphabet = alphabet;
    Ok(())
}

/// For each event, whether it is on two lines, of two sequences if there are two.
fn find_shared(table: &Table) -> Vec<bool> {
    let (mut firsts, mut is_shared) = (vec![None; table.alphabet.len()], vec![false; table.alphabet.len()]);
    for ((&event, &sequence), &line) in table.events.iter().zip(&table.sequences).zip(&table.lines) {
        let first = *firsts[event as usize].get_or_insert((line, sequence));
        is_shared[event as usize] |= first.0 != line && (first.1 != sequence || table.ids.len() == 1);
    }
    is_shared
}

/// Whether a line belongs to the message above it, which may be in a stack trace already or have a header.
fn may_continue(line: &str, in_trace: bool, has_header: impl Fn() -> bool) -> bool {
    const FRAMES: [&str; 4] = ["at ", "File \"", "... ", "Suppressed: "];
    const LINKS: [&str; 4] = ["Caused by:", "Traceback (", "During handling of", "The above exception"];
    let text = line.trim_ascii_start();
    let continues = if text.len() < line.len() {
        in_trace || FRAMES.iter().any(|frame| text.starts_with(frame)) || has_header()
    } else if text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        let class = &text[..memchr2(b':', b' ', text.as_bytes()).unwrap_or(text.len())];
        let is_thrown = class.len() > 5 && (class.ends_with("Error") || class.ends_with("Exception"));
        LINKS.iter().any(|link| text.starts_with(link))
            || (is_thrown && (in_trace || class.contains('.') || has_header()))
    } else {
        text.is_empty()
    };
    continues && !Header::of(text, &[]).is_found
}

/// The members of a JSON line that say what happened, and when.
#[derive(Deserialize)]
struct Members<'a> {
    #[serde(borrow, alias = "event_type", alias = "eventName")]
    event: Option<&'a RawValue>,
    #[serde(alias = "op", alias = "operation")]
    action: Option<&'a RawValue>,
    #[serde(
        alias = "message",
        alias = "Message",
        alias = "MESSAGE",
        alias = "@m",
        alias = "@mt",
        alias = "log"
    )]
    msg: Option<&'a RawValue>,
    #[serde(alias = "ts", alias = "timestamp", alias = "@timestamp", alias = "@t", alias = "asctime")]
    time: Option<&'a RawValue>,
}

/// Turns a block into rows whose events are shapes. Each thread has its own.
#[derive(Clone)]
struct Parser {
    sequence: Regex,
    /// The groups of `sequence` that may hold the id.
    groups: Range<usize>,
    locations: CaptureLocations,
    /// All masks as one expression.
    mask: Option<Regex>,
    /// The ids in the current line, and then its masked parts too.
    spans: Vec<Range<usize>>,
    /// The headers of lines and, without masks, their shapes.
    lines: Memo<(Header, Option<String>)>,
    /// The shapes of masked messages, unless a mask tells digits apart.
    messages: Option<Memo<Option<String>>>,
    message: String,
    shape: String,
}

/// A line and those that continue it.
#[derive(Default)]
struct Record<'a> {
    head: Cow<'a, str>,
    line: u32,
    /// The ids in `head`.
    spans: Vec<Range<usize>>,
    sequences: Vec<u32>,
    in_trace: bool,
}

impl Parser {
    fn new(sequence: &str, masks: &[String]) -> Result<Self> {
        let sequence = compile(sequence, "sequence")?;
        let named = sequence.capture_names().position(|name| name == Some("id"));
        let groups = match (named, sequence.captures_len()) {
            (Some(group), _) => group..group + 1,
            (None, count) => 1..count,
        };
        // The line break ends a comment in a verbose mask, and means nothing in any other.
        let checked = masks.iter().map(|mask| compile(mask, "masks").map(|_| format!("(?:{mask}(?x)\n)")));
        let any = checked.collect::<Result<Vec<_>>>()?.join("|");
        let mask = (!masks.is_empty()).then(|| compile(&any, "masks")).transpose()?;
        let (locations, message, shape) = (sequence.capture_locations(), String::new(), String::new());
        Ok(Self {
            sequence,
            groups,
            locations,
            messages: (mask.is_some() && memo::ignores_digits(&any)).then(|| Memo::new(false)),
            mask,
            spans: Vec::new(),
            lines: Memo::new(true),
            message,
            shape,
        })
    }

    fn parse(&mut self, block: &Block) -> Result<(Table, Vec<Stamp>)> {
        let bytes = block.text.as_bytes();
        let is_plain = memchr(0x1b, bytes).is_none() && memmem::find(bytes, "\u{a0}".as_bytes()).is_none();
        let (mut table, mut stamps, mut record) = (Table::default(), Vec::new(), Record::default());
        let mut continuations = 0;
        for (text, line) in block.lines().filter(|(text, _)| !text.is_empty()) {
            let text = if is_plain { text.into() } else { Cow::Owned(as_shown(text)) };
            let has_header = || Header::of(&record.head, &record.spans).is_found;
            let continues = record.line > 0 && may_continue(&text, record.in_trace, has_header);
            if !continues {
                self.add(&mut record, &mut table, &mut stamps)?;
            }
            self.find_ids(&text);
            for id in self.spans.iter().map(|span| &text[span.clone()]) {
                if !id.is_ascii() && id.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(block.error(line, "an id is not UTF-8; save the file as UTF-8"));
                }
                record.sequences.push(table.ids.intern(id)?);
            }
            record.in_trace = continues;
            if continues {
                continuations += 1;
            } else {
                (record.head, record.line) = (text, line);
                std::mem::swap(&mut record.spans, &mut self.spans);
            }
        }
        self.add(&mut record, &mut table, &mut stamps)?;
        table.skipped.add("lines that continue a message", continuations);
        Ok((table, stamps))
    }

    fn find_ids(&mut self, line: &str) {
        self.spans.clear();
        if self.groups.is_empty() {
            return self.spans.extend(matches(&self.sequence, line));
        }
        let mut from = 0;
        while from < line.len()
            && let Some(whole) = self.sequence.captures_read_at(&mut self.locations, line, from)
        {
            let mut groups = self.groups.clone().filter_map(|group| self.locations.get(group));
            self.spans.extend(groups.find(|(start, end)| start < end).map(|(start, end)| start..end));
            from = line.ceil_char_boundary(whole.end() + usize::from(whole.is_empty()));
        }
    }

    /// Adds a row for each sequence that the record names.
    fn add(&mut self, record: &mut Record<'_>, table: &mut Table, stamps: &mut Vec<Stamp>) -> Result<()> {
        if record.sequences.is_empty() {
            table.skipped.add(NO_ID, (record.line > 0).into());
            return Ok(());
        }
        let (event, stamp) = self.shape(&record.head, &mut record.spans, &mut table.alphabet)?;
        record.sequences.sort_unstable();
        record.sequences.dedup();
        for sequence in record.sequences.drain(..) {
            table.push(sequence, event, record.line, None);
            stamps.push(stamp);
        }
        Ok(())
    }

    /// The number in `shapes` of the line's shape, and its time.
    fn shape(
        &mut self,
        line: &str,
        ids: &mut Vec<Range<usize>>,
        shapes: &mut Labels,
    ) -> Result<(u32, Stamp)> {
        let recalled = self.lines.recall(line, 0, ids);
        let is_new_line = recalled.is_none();
        let (header, mut shape) = recalled
            .and_then(|(header, shape)| Some((header.retimed(line)?, shape.as_deref())))
            .unwrap_or_else(|| (Header::of(line, ids), None));
        let message = self.messages.as_mut().and_then(|messages| messages.recall(line, header.end, ids));
        let is_new_message = message.is_none();
        shape = shape.or(message.and_then(Option::as_deref));
        let found = if let Some(shape) = shape {
            (shapes.intern(shape)?, header.stamp)
        } else {
            let stamp = self.read_message(line, header, ids);
            shape::write(&self.message, &mut self.shape);
            (shapes.intern(&*self.shape)?, stamp)
        };
        // JSON's escapes tell digits apart.
        let lasting = || {
            let shape = shapes.get(found.0).text;
            let lasts =
                !line[header.end..].starts_with('{') && !shape.bytes().any(|byte| byte.is_ascii_digit());
            lasts.then(|| shape.to_owned())
        };
        if is_new_line {
            self.lines.keep(|| (header, self.mask.is_none().then(lasting).flatten()));
        }
        if let Some(messages) = self.messages.as_mut().filter(|_| is_new_message) {
            messages.keep(lasting);
        }
        Ok(found)
    }

    /// Leaves the line's message in `self.message`, with a digit in place of each id and masked part.
    fn read_message(&mut self, line: &str, header: Header, spans: &mut Vec<Range<usize>>) -> Stamp {
        let Header { end, mut stamp, .. } = header;
        if let Some(mask) = &self.mask {
            spans.extend(matches(mask, &line[end..]).map(|span| end + span.start..end + span.end));
            spans.sort_unstable_by_key(|span| span.start);
        }
        self.message.clear();
        if line[end..].starts_with('{')
            && let Ok(Members { event, action, msg, time }) = serde_json::from_str(&line[end..])
        {
            stamp = time.map_or(stamp, |time| time::of_value(&json::text(time)));
            for value in
                [event, action, msg].into_iter().flatten().filter(|value| value.get().starts_with('"'))
            {
                self.shape.clear();
                blank(line, range_in(line, value.get()), spans, &mut self.shape);
                let text = serde_json::from_str::<String>(&self.shape);
                let text = text.as_deref().unwrap_or(&self.shape).lines().next().unwrap_or_default();
                self.message.extend([&text[Header::of(text, &[]).end..], " "]);
            }
        }
        if self.message.is_empty() {
            blank(line, end..line.len(), spans, &mut self.message);
        }
        stamp
    }
}

/// The line as a terminal shows it: without colour codes, and with plain spaces for no-break ones.
fn as_shown(line: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[mK]").expect("it is valid"));
    COLOUR.replace_all(line, "").replace('\u{a0}', " ")
}

/// Copies a part of the line, with a digit in place of each of the sorted `spans`.
fn blank(line: &str, Range { mut start, end }: Range<usize>, spans: &[Range<usize>], copy: &mut String) {
    for span in spans {
        if span.end > start && span.start < end {
            copy.extend([&line[start..span.start.max(start)], "0"]);
            start = span.end.min(end);
        }
    }
    copy.push_str(&line[start..end]);
}

fn matches(regex: &Regex, line: &str) -> impl Iterator<Item = Range<usize>> {
    regex.find_iter(line).map(|found| found.range()).filter(|range| !range.is_empty())
}

fn compile(pattern: &str, option: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let fix =
            if cause.contains("look-") { "put the id in a group, as in user=(\\w+)" } else { "correct it" };
        Error::Input(format!("{option}='{pattern}' is not a usable regular expression ({cause}); {fix}"))
    })
}
