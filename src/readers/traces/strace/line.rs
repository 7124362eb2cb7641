//! One line of strace's output.

use std::ops::Range;

use crate::readers::blocks::Block;
use crate::readers::traces::range_in;

/// A line, as ranges of its block.
pub struct Line {
    pub number: u32,
    pub pid: Option<u32>,
    /// Nanoseconds since 1970 or since midnight.
    pub time: Option<i64>,
    /// Whether it starts with a process id or a time.
    pub is_marked: bool,
    pub body: Body,
    pub arguments: Range<usize>,
    pub outcome: Outcome,
    /// The process named by an "attached" notice, which may come in the middle of a call.
    pub attached: Option<u32>,
}

#[derive(PartialEq, Eq)]
pub enum Body {
    /// The start of the call with this name.
    Call(Range<usize>),
    /// The rest of the call with this name.
    Resumed(Range<usize>),
    Signal,
    Exit,
    /// The program's own output, or the rest of a line that such output interrupted.
    Other,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    /// What follows the `=`.
    Returned(Range<usize>),
    Unfinished,
    /// The line just stops.
    Interrupted,
}

impl Line {
    /// Takes a line of `block` apart, unless it is blank.
    pub fn parse(block: &Block, whole: &str, number: u32) -> Option<Self> {
        let range = |part| range_in(&block.text, part);
        let notice = whole.strip_suffix(" attached").and_then(|text| text.rsplit_once("strace: Process "));
        let whole = notice.map_or(whole, |(before, _)| before).trim_ascii_start();
        if whole.is_empty() && notice.is_none() {
            return None;
        }
        let (pid, time, text) = prefix(whole);
        let is_name = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let (body, rest) = if text.starts_with("+++ exited") || text.starts_with("+++ killed") {
            (Body::Exit, text)
        } else if text.starts_with("--- ") || text.starts_with("+++ ") {
            (Body::Signal, text)
        } else if let Some((name, rest)) =
            text.strip_prefix("<... ").and_then(|text| text.split_once(" resumed>"))
        {
            (Body::Resumed(range(name)), rest)
        } else if let Some((name, rest)) = text.split_once('(').filter(|(name, _)| is_name(name)) {
            (Body::Call(range(name)), rest)
        } else {
            (Body::Other, whole)
        };
        let (arguments, outcome) = ending(rest, range);
        let (is_marked, attached) =
            (text.len() < whole.len(), notice.and_then(|(_, pid)| leading_number(pid)));
        Some(Self { number, pid, time, is_marked, body, arguments: range(arguments), outcome, attached })
    }
}

/// Splits off the process id, the time, and what `-r`, `-n` and `-i` add.
fn prefix(mut text: &str) -> (Option<u32>, Option<i64>, &str) {
    let (mut pid, mut time) = (None, None);
    loop {
        let end = match text.as_bytes().first() {
            Some(b'[') => text.find(']'),
            Some(b'(') if text.starts_with("(+") => text.find(')'),
            // `-Y` adds the command, which may hold a space: `12<Web Content>`.
            Some(b'0'..=b'9') if text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('<') => {
                text.find('>')
            }
            Some(b'0'..=b'9') => text.find([' ', '\t']),
            _ => None,
        };
        let Some(end) = end else { return (pid, time, text) };
        let field = &text[..end];
        if let Some(number) = field.strip_prefix("[pid") {
            pid = leading_number(number.trim_ascii_start());
        } else if !field.starts_with(['[', '(']) {
            match leading_number(field) {
                // Linux has no larger process id, and `--timestamps=unix` has no smaller time.
                Some(number @ ..=0x0040_0000) if field.contains('<') || !field.contains([':', '.']) => {
                    pid = Some(number);
                }
                _ => time = time.or(nanoseconds(field)),
            }
        }
        text = text[end + 1..].trim_ascii_start();
    }
}

/// A time of day or since 1970. The gaps that `-r` prints are neither.
fn nanoseconds(field: &str) -> Option<i64> {
    let (whole, fraction) = field.split_once('.').unwrap_or((field, ""));
    let add = |sum: i64, part: &str| sum.checked_mul(60)?.checked_add(part.parse::<u32>().ok()?.into());
    let seconds =
        whole.split(':').try_fold(0, add).filter(|&seconds| whole.contains(':') || seconds > 100_000_000)?;
    let scale = 10_i64.pow(9_u32.checked_sub(fraction.len() as u32)?);
    seconds.checked_mul(1_000_000_000)?.checked_add(i64::from(leading_number(fraction).unwrap_or(0)) * scale)
}

/// The arguments, and how the line ends.
fn ending<'a>(text: &'a str, range: impl Fn(&'a str) -> Range<usize>) -> (&'a str, Outcome) {
    if let Some((arguments, _)) = text.strip_suffix(" ...>").and_then(|text| text.rsplit_once('<')) {
        return (arguments, Outcome::Unfinished);
    }
    let returned = text.rmatch_indices('=').find_map(|(at, _)| {
        let result = text[at + 1..].strip_prefix(' ')?;
        let arguments = text[..at].trim_ascii_end().strip_suffix(')')?;
        result
            .starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '?')
            .then_some((arguments, result))
    });
    returned.map_or((text, Outcome::Interrupted), |(arguments, result)| {
        (arguments, Outcome::Returned(range(result)))
    })
}

/// The number at the start of a text such as `3</etc/passwd>`.
pub fn leading_number(text: &str) -> Option<u32> {
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

/// The error in a result such as `-1 ENOENT (No such file or directory)`, whatever the message's language.
pub fn error_name(result: &str) -> Option<&str> {
    let rest = result.strip_prefix("-1 ").or_else(|| result.strip_prefix("? "))?;
    let name = rest.split(' ').next().filter(|name| name.starts_with('E'));
    name.or(rest.starts_with("(errno").then_some("error"))
}
