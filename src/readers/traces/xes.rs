//! XES process logs (IEEE 1849). A sequence is a trace.
//!
//! Threads turn blocks of XML into flat lists of tags, and one [`Walk`] follows their nesting.

use std::borrow::Cow;
use std::io::{BufReader, Cursor, Read};
use std::ops::Range;
use std::path::PathBuf;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memmem, memrchr};
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event as Xml};
use quick_xml::name::QName;
use quick_xml::{Reader, XmlVersion};

use super::blocks::{self, Block, Syntax};
use super::{MAX_DEPTH, Reading, Table, new_sequence, range_in};
use crate::budget::Budget;
use crate::database::Clock;
use crate::readers::source::Source;
use crate::readers::timestamps;
use crate::{Error, Result};

const NAME: &str = "concept:name";
const LIFECYCLE: &str = "lifecycle:transition";
const TIME: &str = "time:timestamp";

const SYNTAX: Syntax = Syntax {
    recode,
    split: |text, last| Ok(last_tag(text).filter(|&at| at > 0 && !last).map(|at| text.split_off(at))),
    limit: ("an XML tag, text or comment", 16),
    lossy: false,
};

/// Reads traces. `event` is the attributes that name an event, or one classifier; `lifecycle`, unless it
/// is empty, is the transitions to keep.
pub fn read(paths: &[PathBuf], event: &[String], lifecycle: &[String], budget: &Budget) -> Result<Reading> {
    let (mut table, mut claim, mut walk) = (Table::default(), budget.claim(), Walk::new(event, lifecycle));
    let files = blocks::read(paths, &SYNTAX, budget, tags, |block, tags| {
        tags.iter().try_for_each(|tag| walk.step(block, tag, &mut table))?;
        if block.last {
            std::mem::replace(&mut walk, Walk::new(event, lifecycle)).finish(block)?;
        }
        table.charge(&mut claim)
    })?;
    if table.events.is_empty() && table.skipped.0.contains_key(OTHER_TRANSITIONS) {
        return Err(Error::Input(format!("no event has a {LIFECYCLE} in {lifecycle:?}; change lifecycle=")));
    }
    table.finish(files, Clock::Utc, budget)
}

const OTHER_TRANSITIONS: &str = "events with another lifecycle transition";

fn recode(mut source: Source) -> Result<Source> {
    let mut start = Vec::new();
    let read = source.bytes.by_ref().take(256).read_to_end(&mut start);
    read.map_err(|cause| Error::at(&source.name, 1, blocks::damaged(&cause)))?;
    let declared = match Reader::from_reader(&*start).read_event() {
        Ok(Xml::Decl(head)) => head.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes())),
        _ => None,
    };
    let bytes = Cursor::new(start).chain(source.bytes);
    // A declaration of UTF-16 that could be read has been decoded already.
    source.bytes = if declared.is_some_and(|encoding| encoding.output_encoding() != UTF_8) {
        Box::new(BufReader::new(DecodeReaderBytesBuilder::new().encoding(declared).build(bytes)))
    } else {
        Box::new(bytes)
    };
    Ok(source)
}

/// Where the last tag starts that is outside every comment, character data and instruction.
fn last_tag(text: &[u8]) -> Option<usize> {
    let mut cut = memrchr(b'<', text)?;
    for (opening, closing) in [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")] {
        let mut from = 0;
        while let Some(start) = memmem::find(&text[from..cut], opening.as_bytes()).map(|at| from + at) {
            match memmem::find(&text[start..cut], closing.as_bytes()) {
                Some(length) => from = start + length,
                None => cut = start,
            }
        }
    }
    Some(cut)
}

/// A tag, as ranges of its block. An empty element both opens and closes.
struct Tag {
    opens: bool,
    closes: bool,
    name: Range<usize>,
    /// An attribute's `key`, a classifier's `name` or a global's `scope`.
    key: Range<usize>,
    /// An attribute's `value` or a classifier's `keys`.
    value: Range<usize>,
    /// The value of a timestamp.
    time: Option<i64>,
    /// The line of an event; other tags need theirs only in errors.
    line: u32,
}

fn tags(block: &Block) -> Result<Vec<Tag>> {
    let text = &*block.text;
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.trim_text_start) = (false, true, true);
    let malformed = |at, cause: &dyn std::fmt::Display| {
        let problem = format!("the XML is malformed or cut short ({:.100}); repair it", cause.to_string());
        block.error_at(at, problem)
    };
    let (mut tags, mut line_of) = (Vec::with_capacity(text.len() / 40), block.line_finder());
    let mut start_tag = |start: &BytesStart<'_>, closes| {
        let name = range_in(text, start.local_name().into_inner());
        let line = if &text[name.clone()] == "event" { line_of(name.start) } else { 0 };
        let mut tag = Tag { opens: true, closes, name, key: 0..0, value: 0..0, time: None, line };
        for attribute in start.attributes().with_checks(false) {
            let Attribute { key, value } = attribute.map_err(|cause| malformed(tag.name.start, &cause))?;
            match key.0 {
                "key" | "name" | "scope" if tag.key.is_empty() || key.0 == "name" => {
                    tag.key = range_in(text, &value);
                }
                "value" | "keys" => tag.value = range_in(text, &value),
                _ => {}
            }
        }
        if &text[tag.key.clone()] == TIME {
            tag.time = timestamps::iso(text[tag.value.clone()].trim());
        }
        Ok(tag)
    };
    loop {
        tags.push(match reader.read_event() {
            Ok(Xml::Start(start)) => start_tag(&start, false)?,
            Ok(Xml::Empty(start)) => start_tag(&start, true)?,
            Ok(Xml::End(end)) => {
                let name = range_in(text, end.local_name().into_inner());
                Tag { opens: false, closes: true, name, key: 0..0, value: 0..0, time: None, line: 0 }
            }
            Ok(Xml::Eof) => return Ok(tags),
            Ok(_) => continue,
            Err(cause) => return Err(malformed(reader.error_position() as usize, &cause)),
        });
    }
}

/// An attribute's text. Only XML's own five entities and character references are resolved.
fn unescape<'a>(block: &'a Block, range: &Range<usize>) -> Result<Cow<'a, str>> {
    let attribute = Attribute { key: QName(""), value: block.text[range.clone()].into() };
    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|cause| {
        let cause = cause.to_string();
        block.error_at(
            range.start,
            format!("{cause:.100}; entities are not expanded, so write the text itself"),
        )
    })
}

/// What an open element is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Log,
    EventDefaults,
    Trace,
    Event,
    Other,
}

/// The state of reading one file.
#[derive(Default)]
struct Walk<'a> {
    event: &'a [String],
    lifecycle: &'a [String],
    /// The open elements, and where each one's name starts in `names`.
    open: Vec<(Element, usize)>,
    names: String,
    has_log: bool,
    defaults: Vec<(String, String)>,
    classifiers: Vec<(String, String)>,
    /// The attributes that name an event, known from the first trace on, and their values in this event.
    fields: Vec<Field>,
    transition: Field,
    trace_name: Option<String>,
    time: Option<i64>,
    line: u32,
    event_name: String,
}

#[derive(Default)]
struct Field {
    key: String,
    default: Option<String>,
    value: String,
    is_set: bool,
}

impl Field {
    fn set(&mut self, value: &str) {
        value.clone_into(&mut self.value);
        self.is_set = true;
    }

    fn take(&mut self) -> Option<&str> {
        if std::mem::take(&mut self.is_set) { Some(&self.value) } else { self.default.as_deref() }
    }
}

impl<'a> Walk<'a> {
    fn new(event: &'a [String], lifecycle: &'a [String]) -> Self {
        Self { event, lifecycle, ..Self::default() }
    }

    fn step(&mut self, block: &Block, tag: &Tag, table: &mut Table) -> Result<()> {
        let name = &block.text[tag.name.clone()];
        let element = if tag.opens {
            self.enter(block, tag, table)?
        } else {
            let Some((element, start)) = self.open.pop().filter(|&(_, start)| &self.names[start..] == name)
            else {
                let problem = format!("</{name:.60}> does not close the element before it; repair the XML");
                return Err(block.error_at(tag.name.start, problem));
            };
            self.names.truncate(start);
            element
        };
        match element {
            _ if !tag.closes => {
                self.open.push((element, self.names.len()));
                self.names.push_str(name);
            }
            Element::Event => self.add_event(block, table)?,
            Element::Trace => {
                let name = self.trace_name.take().unwrap_or_else(|| table.ids.len().to_string());
                new_sequence(&mut table.ids, name);
            }
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, block: &Block, tag: &Tag, table: &mut Table) -> Result<Element> {
        let (name, key) = (&block.text[tag.name.clone()], &block.text[tag.key.clone()]);
        let fail = |problem: String| Err(block.error_at(tag.name.start, problem));
        let pair =
            || Ok((unescape(block, &tag.key)?.into_owned(), unescape(block, &tag.value)?.into_owned()));
        match (self.open.last().map(|open| open.0), name) {
            _ if self.open.len() == MAX_DEPTH => {
                return fail(format!("the XML nests more than {MAX_DEPTH} deep; is this XES?"));
            }
            (None, "log") => {
                self.has_log = true;
                return Ok(Element::Log);
            }
            (None, _) => return fail(format!("XES has <log> here, not <{name:.60}>; choose another format")),
            (Some(Element::Log), "global") if key != "trace" => return Ok(Element::EventDefaults),
            (Some(Element::Log), "classifier") => self.classifiers.push(pair()?),
            (Some(Element::Log), "event") => table.skipped.add("events outside any trace", 1),
            (Some(Element::Log), "trace") => {
                if self.fields.is_empty() {
                    self.choose_fields();
                }
                return Ok(Element::Trace);
            }
            (Some(Element::EventDefaults), _) => self.defaults.push(pair()?),
            (Some(Element::Trace), "event") => {
                (self.line, self.time) = (tag.line, None);
                return Ok(Element::Event);
            }
            (Some(Element::Trace | Element::Event), "trace" | "event") => {
                return fail(format!("<{name}> starts before the one above it has ended; repair the XML"));
            }
            (Some(Element::Trace), _) if key == NAME => self.trace_name = Some(pair()?.1),
            (Some(Element::Event), _) => {
                if key == TIME && !tag.value.is_empty() {
                    self.time = tag.time;
                    if tag.time.is_none() {
                        let value = &block.text[tag.value.clone()];
                        return fail(format!(
                            "\"{value:.60}\" is no ISO 8601 time from 1678 to 2261; repair it"
                        ));
                    }
                }
                if key == LIFECYCLE && !self.lifecycle.is_empty() {
                    self.transition.set(&unescape(block, &tag.value)?);
                }
                let key =
                    if key.as_bytes().contains(&b'&') { unescape(block, &tag.key)? } else { key.into() };
                for field in self.fields.iter_mut().filter(|field| field.key == key) {
                    field.set(&unescape(block, &tag.value)?);
                }
            }
            _ => {}
        }
        Ok(Element::Other)
    }

    fn choose_fields(&mut self) {
        let default = |key: &str| self.defaults.iter().find(|pair| pair.0 == key).map(|pair| pair.1.clone());
        let classifier = self.classifiers.iter().find(|(name, _)| self.event == std::slice::from_ref(name));
        let keys: Vec<&str> = match classifier {
            Some((_, keys)) if default(keys).is_some() => vec![keys],
            // Keys are separated by spaces, and one that holds a space is in single quotes.
            Some((_, keys)) => (keys.split('\'').enumerate())
                .flat_map(
                    |(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
                )
                .collect(),
            None => self.event.iter().map(String::as_str).collect(),
        };
        // An event that tells of no transition is complete.
        let field = |key: &str| {
            let default = default(key).or_else(|| (key == LIFECYCLE).then(|| "complete".into()));
            Field { key: key.into(), default, ..Field::default() }
        };
        self.fields = if keys.is_empty() { vec![field(NAME)] } else { keys.into_iter().map(field).collect() };
        self.transition = field(LIFECYCLE);
    }

    fn add_event(&mut self, block: &Block, table: &mut Table) -> Result<()> {
        self.event_name.clear();
        for (at, field) in self.fields.iter_mut().enumerate() {
            self.event_name.push_str(if at > 0 { "+" } else { "" });
            let start = self.event_name.len();
            let Some(value) = field.take() else {
                let classifiers: Vec<_> = self.classifiers.iter().map(|(name, _)| name).collect();
                let others = if classifiers.is_empty() {
                    String::new()
                } else {
                    format!(", or one of {classifiers:?}")
                };
                let problem =
                    format!("this event has no {}; give event= an attribute that every event has", field.key);
                return Err(block.error(self.line, problem + &others));
            };
            self.event_name.push_str(value);
            if field.key == LIFECYCLE {
                self.event_name[start..].make_ascii_lowercase();
            }
        }
        let transition = self.transition.take().unwrap_or_default();
        if self.lifecycle.is_empty()
            || self.lifecycle.iter().any(|kept| kept.eq_ignore_ascii_case(transition))
        {
            let event = table.alphabet.intern(&*self.event_name)?;
            table.push(table.ids.len() as u32, event, self.line, self.time);
        } else {
            table.skipped.add(OTHER_TRANSITIONS, 1);
        }
        Ok(())
    }

    fn finish(self, block: &Block) -> Result<()> {
        let problem = match self.open.last() {
            None if self.has_log => return Ok(()),
            None => "there is no <log>, so this is not XES; choose another format".into(),
            Some(&(_, start)) => {
                format!("the file ends inside <{:.60}>; get a whole copy", &self.names[start..])
            }
        };
        Err(block.error_at(block.text.trim_ascii_end().len(), problem))
    }
}
