//! Where a line's header ends and its message begins.
//!
//! A header is made of a time, a level, and what loggers put around those two. Dropping a word of the
//! message could merge two events, while keeping a word of the header only lengthens a name; so a field goes
//! only if something that is surely header comes after it, and the first plain word ends the search.

use std::mem::discriminant;
use std::ops::Range;

use super::time::{self, Stamp};
use super::words::{lowered, starts_with_hex_id};

const MAX_FIELDS: usize = 16;

/// A line's header.
#[derive(Clone, Copy)]
pub struct Header {
    /// Where the message starts.
    pub end: usize,
    pub stamp: Stamp,
    stamp_start: Option<usize>,
    /// Whether there is a time or a level.
    pub is_found: bool,
}

/// The search through a line's fields.
#[derive(Default)]
struct Scan {
    /// Where the time, the level and the last field that is surely header end, or 0.
    time: usize,
    level: usize,
    end: usize,
    /// Whether a name has been passed since `end`.
    passed_name: bool,
    has_logger: bool,
}

impl Header {
    /// `ids` are the places of the sequence ids, which are variable whatever they look like.
    pub fn of(line: &str, ids: &[Range<usize>]) -> Self {
        let (mut scan, mut stamp, mut at) = (Scan::default(), Stamp::Unknown, 0);
        let mut stamp_start = None;
        for _ in 0..MAX_FIELDS {
            let Range { start, end } = field(line, at);
            if start == end {
                break;
            }
            if let Some((found, Range { start, end })) =
                (scan.time == 0).then(|| timestamp(line, start)).flatten()
            {
                (stamp, stamp_start) = (found, Some(start));
                at = syslog_end(line, end, found).unwrap_or(end);
                (scan.time, scan.end, scan.passed_name) = (at, at, false);
                continue;
            }
            let is_id = ids.iter().any(|id| id.start < end && start < id.end);
            let Some(end) = scan.pass(line, start..end, is_id) else { break };
            at = end;
        }
        // A line that says nothing else is named by its logger, or else by its level.
        let core = scan.time.max(scan.level);
        let end = if scan.end > core && has_word(&line[scan.end..], !scan.has_logger) {
            scan.end
        } else if core == scan.time || has_word(&line[core..], true) {
            core
        } else {
            scan.time
        };
        Self { end: field_start(line, end), stamp, stamp_start, is_found: core > 0 }
    }

    /// This header with the time of a line of the same outline, if that time is of the same kind.
    pub fn retimed(self, line: &str) -> Option<Self> {
        let Some(start) = self.stamp_start else { return Some(self) };
        let (stamp, _) = time::parse(&line.as_bytes()[start..])?;
        (discriminant(&stamp) == discriminant(&self.stamp)).then_some(Self { stamp, ..self })
    }
}

impl Scan {
    /// Where the search goes on after this field, unless it ends here.
    fn pass(&mut self, line: &str, Range { start, end }: Range<usize>, is_id: bool) -> Option<usize> {
        let (text, is_found) = (&line[start..end], self.time > 0 || self.level > 0);
        if let Some(length) = (self.level == 0 && !is_id).then(|| level(text, &line[end..])).flatten() {
            (self.level, self.end, self.passed_name) = (start + length, start + length, false);
            return Some(self.end);
        }
        let next = || &line[field(line, end)];
        let is_variable = is_id || text.bytes().any(|byte| byte.is_ascii_digit());
        let is_context = if text.starts_with('[') {
            let is_blank = !text.bytes().any(|byte| byte.is_ascii_alphabetic());
            self.passed_name |=
                !(is_variable || is_blank || text.trim_matches(['[', ']', ' ', ':']) == "main");
            true
        } else if is_separator(text) {
            true
        } else if self.has_logger {
            return None;
        } else if self.level > 0 && !is_id && is_logger(text, next) {
            (self.has_logger, self.passed_name) = (true, false);
            true
        } else if is_variable {
            // glog ends its header with `file.go:12]`.
            text.ends_with(']') && !text.contains('[')
        } else if self.level == 0
            && (text.contains('.') || is_separator(next()) || self.is_before_time(line, end))
        {
            self.passed_name = true;
            false
        } else {
            return None;
        };
        if is_context && is_found && !self.passed_name {
            self.end = end;
        }
        Some(end)
    }

    /// Access logs name the user before the time, and Docker Compose names the container.
    fn is_before_time(&self, line: &str, end: usize) -> bool {
        let next = field_start(line, end);
        self.time == 0
            && (line[end..next].contains('|') || line[next..].starts_with('['))
            && timestamp(line, next).is_some()
    }
}

fn is_gap(byte: u8) -> bool {
    byte <= b' ' || byte == b'|'
}

fn field_start(line: &str, from: usize) -> usize {
    from + line.as_bytes()[from..].iter().take_while(|&&byte| is_gap(byte)).count()
}

/// The next field: a word, or a group in square brackets.
fn field(line: &str, from: usize) -> Range<usize> {
    let start = field_start(line, from);
    let rest = &line.as_bytes()[start..];
    let length = match rest.starts_with(b"[").then(|| memchr::memchr(b']', rest)).flatten() {
        Some(close) => close + rest[close..].iter().take_while(|byte| b"]:".contains(byte)).count(),
        None => word_length(rest),
    };
    start..start + length
}

/// The number of bytes before the first gap, found eight at a time.
fn word_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |bytes: u64, limit: u64| bytes.wrapping_sub(ONES * limit) & !bytes & (ONES << 7);
    let (chunks, rest) = text.as_chunks();
    for (index, &chunk) in chunks.iter().enumerate() {
        let bytes = u64::from_le_bytes(chunk);
        let gaps = below(bytes, u64::from(b' ') + 1) | below(bytes ^ (ONES * u64::from(b'|')), 1);
        if gaps != 0 {
            return 8 * index + gaps.trailing_zeros() as usize / 8;
        }
    }
    8 * chunks.len() + rest.iter().take_while(|&&byte| !is_gap(byte)).count()
}

fn is_separator(text: &str) -> bool {
    matches!(text, "-" | "–" | "--" | "---" | ":" | "::")
}

/// The time at `start`, bare, bracketed or as `time="..."`, from its first digit or letter to the end of its field.
fn timestamp(line: &str, start: usize) -> Option<(Stamp, Range<usize>)> {
    let text = &line[start..];
    // Every form has a colon after at most a key and a date.
    memchr::memchr(b':', &text.as_bytes()[..text.len().min(40)])?;
    let value =
        ["time=", "ts=", "timestamp=", "t="].iter().find_map(|key| text.strip_prefix(key)).unwrap_or(text);
    // BSD syslog on the wire starts with a priority: `<34>Oct 11`.
    let priority = value.strip_prefix('<').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let value =
        priority.and_then(|rest| rest.strip_prefix('>')).unwrap_or(value).trim_start_matches(['[', '(', '"']);
    let (stamp, length) = time::parse(value.as_bytes())?;
    let rest = &value[length..];
    let after = rest.trim_start_matches([']', ')', '"', ':', ',', ';']);
    let is_whole =
        after.len() < rest.len() || after.bytes().next().is_none_or(|byte| is_gap(byte) || byte == b'[');
    is_whole.then_some((stamp, line.len() - value.len()..line.len() - after.len()))
}

/// Where the host and program end that syslog puts after the time.
fn syslog_end(line: &str, from: usize, stamp: Stamp) -> Option<usize> {
    let host = field(line, from);
    let tag = field(line, host.end);
    if line.starts_with('<')
        && line.split_once(' ').is_some_and(|(version, _)| version.len() <= 6 && version.contains('>'))
    {
        // RFC 5424 goes on with a process, a message id and structured data.
        return Some((0..3).fold(tag.end, |end, _| field(line, end).end));
    }
    let has_pid =
        |field: &Range<usize>| line[field.clone()].ends_with("]:") && !line[field.start..].starts_with('[');
    match stamp {
        _ if has_pid(&tag) => level(&line[host], "").is_none().then_some(tag.end),
        Stamp::Undated(_) if has_pid(&host) || line[tag].ends_with(':') => {
            level(&line[host.clone()], "").is_none().then_some(host.end)
        }
        _ => None,
    }
}

/// The length of the level that a field is, or starts with as in `INFO:root:ready`.
fn level(field: &str, rest: &str) -> Option<usize> {
    if field.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    if field.starts_with(['[', '<']) {
        let word = field.trim_matches(['[', ']', '<', '>', ' ', ':']).rsplit(':').next()?;
        return is_level(word).then_some(field.len());
    }
    let (word, after) = field.split_at(field.bytes().take_while(u8::is_ascii_alphabetic).count());
    if let Some(value) = after.strip_prefix('=') {
        return (matches!(word, "level" | "lvl" | "severity") && is_level(value.trim_matches('"')))
            .then_some(field.len());
    }
    // In lower case, "error" and "debug" may well start a sentence.
    let stands_out =
        word.bytes().all(|byte| byte.is_ascii_uppercase()) || word == "info" || rest.starts_with(['\t', '|']);
    match after.bytes().next() {
        None | Some(b'[') if stands_out && is_level(word) => Some(word.len()),
        Some(b':') if is_level(word) => Some(word.len() + 1),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_level(word: &str) -> bool {
    lowered(word, |word| matches!(word,
        b"info" | b"warn" | b"error" | b"debug" | b"warning" | b"trace" | b"fatal" | b"critical" | b"notice"
        | b"severe" | b"fine" | b"finer" | b"finest" | b"verbose" | b"crit" | b"emerg" | b"inf" | b"wrn" | b"err"
        | b"dbg" | b"ftl" | b"information"))
}

/// Whether a field is a qualified name that is set off from the message, or that names a Java class.
fn is_logger<'a>(text: &str, next: impl Fn() -> &'a str) -> bool {
    if !text.starts_with(|first: char| first.is_ascii_alphabetic()) || starts_with_hex_id(text.as_bytes()) {
        return false;
    }
    let Some(last) = text.trim_end_matches(':').rfind(['.', ':']).map(|dot| &text[dot + 1..]) else {
        return false;
    };
    let is_class = text.starts_with(|first: char| first.is_ascii_lowercase())
        && last.starts_with(|first: char| first.is_ascii_uppercase());
    memchr::memchr3(b'=', b'/', b'(', text.as_bytes()).is_none()
        && (text.ends_with(':')
            || (is_class && text.contains('.'))
            || is_separator(next())
            || next().starts_with('['))
}

/// Whether the text has a word that masking would leave.
fn has_word(text: &str, or_key: bool) -> bool {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let word = &rest[..word_length(rest)];
        let mut has_letter = false;
        let stop = word.iter().find(|byte| {
            has_letter |= byte.is_ascii_alphabetic();
            byte.is_ascii_digit() || **byte == b'=' || !byte.is_ascii()
        });
        if stop.map_or(has_letter, |&byte| !byte.is_ascii() || (byte == b'=' && has_letter && or_key)) {
            return true;
        }
        rest = rest.get(word.len() + 1..).unwrap_or_default();
    }
    false
}
