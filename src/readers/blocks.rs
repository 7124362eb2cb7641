//! Files as a stream of blocks that are parsed on all threads and absorbed in order.
//!
//! Where a block ends depends on the text alone, so no result depends on the number of threads. Each
//! thread holds one block at a time, so memory does not depend on the size of the files.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};

use memchr::{memchr, memchr_iter, memrchr};

use super::source::{Gauge, Source};
use crate::budget::Budget;
use crate::{Error, Result};

const BLOCK: usize = 1 << 18;
const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

/// Each file's name and the number of lines in the files before it.
pub type Files = Vec<(String, u32)>;

/// The text that is left for the next block, if a block could be cut off; or a problem and its offset.
pub type Split = std::result::Result<Option<Vec<u8>>, (usize, String)>;

/// How to cut a format into blocks.
pub struct Syntax {
    /// Applies an encoding that the file declares.
    pub recode: fn(Source) -> Result<Source>,
    /// Shortens the text to a block. At the end of a file, the second argument is true and all of it stays.
    pub split: fn(&mut Vec<u8>, bool) -> Split,
    /// What cannot be cut, and its greatest length in MiB.
    pub limit: (&'static str, usize),
    /// Whether bytes that are not UTF-8 become U+FFFD, and not an error.
    pub lossy: bool,
}

/// Text that may be cut after any line.
pub const LINES: Syntax = Syntax {
    recode: Ok,
    split: |text, last| Ok(split_lines(text, last, |_| true)),
    limit: ("a line", 16),
    lossy: true,
};

/// Text in which every byte counts. Lines may end in LF, CRLF or CR, and hold tens of millions of events.
pub const STRICT_LINES: Syntax = Syntax {
    recode: Ok,
    split: |text, last| {
        let mut from = 0;
        while let Some(at) = memchr(b'\r', &text[from..]).map(|offset| from + offset) {
            if text.get(at + 1).map_or(last, |&next| next != b'\n') {
                text[at] = b'\n';
            }
            from = at + 1;
        }
        Ok(memrchr(b'\n', text).filter(|_| !last).map(|end| text.split_off(end + 1)))
    },
    limit: ("a line", 256),
    lossy: false,
};

/// Cuts before the last line that `starts_record`, or before any line once a record is very long.
pub fn split_lines(text: &mut Vec<u8>, last: bool, starts_record: fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let is_return = |byte: &&mut u8| **byte == b'\r';
    if memchr(b'\n', text).is_none() && (last || memchr_iter(b'\r', text).nth(1).is_some()) {
        text.iter_mut().filter(is_return).for_each(|byte| *byte = b'\n');
    }
    if last {
        return None;
    }
    let mut end = memrchr(b'\n', text)?;
    if text.len() >= 16 * BLOCK {
        return Some(text.split_off(end + 1));
    }
    loop {
        let before = memrchr(b'\n', &text[..end])?;
        if starts_record(&text[before + 1..end]) {
            return Some(text.split_off(before + 1));
        }
        end = before;
    }
}

/// A part of a file.
pub struct Block {
    pub text: String,
    /// The file's name.
    pub name: String,
    /// The line on which the text starts, counted on across files.
    pub line: u32,
    /// Whether the file ends here.
    pub last: bool,
    /// The number of lines in earlier files.
    earlier: u32,
}

impl Block {
    /// Bad input on a line of this block's file.
    pub fn error(&self, line: u32, problem: impl Display) -> Error {
        Error::at(&self.name, line - self.earlier, problem)
    }

    /// Bad input at an offset in the text.
    pub fn error_at(&self, offset: usize, problem: impl Display) -> Error {
        self.error(self.line_finder()(offset), problem)
    }

    /// Gives the line of an offset, at a cost that follows the distance from the offset before.
    pub fn line_finder(&self) -> impl FnMut(usize) -> u32 {
        let (text, mut at, mut line) = (self.text.as_bytes(), 0, self.line);
        move |offset| {
            let offset = offset.min(text.len());
            if offset >= at {
                line += newlines(&text[at..offset]);
            } else {
                line -= newlines(&text[offset..at]);
            }
            at = offset;
            line
        }
    }

    /// The lines, without white space at their ends, and their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (&str, u32)> {
        let mut start = 0;
        let ends = memchr_iter(b'\n', self.text.as_bytes()).chain([self.text.len()]);
        ends.map(move |end| self.text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_end())
            .zip(self.line..)
    }

    /// Calls `each` with the number and whole text of every line, and puts the file and line before a complaint.
    pub fn for_each_line(&self, mut each: impl FnMut(u32, &str) -> Result<()>) -> Result<()> {
        if let Some(at) = memchr(0, self.text.as_bytes()) {
            return Err(self.error_at(at, NOT_UTF8));
        }
        self.text.lines().zip(self.line..).try_for_each(|(text, line)| {
            each(line, text).map_err(|error| match error {
                Error::Input(problem) => self.error(line, problem),
                other => other,
            })
        })
    }
}

/// What to say of a file that cannot be read to its end.
pub fn damaged(cause: &io::Error) -> String {
    format!("the file is damaged or cut short ({cause}); get a whole copy")
}

fn newlines(text: &[u8]) -> u32 {
    memchr_iter(b'\n', text).count() as u32
}

/// Reads every file. Each thread parses with a clone of `parse`, and `absorb` gets the results in order.
pub fn read<T>(
    paths: &[PathBuf],
    syntax: &Syntax,
    budget: &Budget,
    parse: impl FnMut(&Block) -> Result<T> + Clone + Sync,
    absorb: impl FnMut(&Block, T) -> Result<()> + Send,
) -> Result<Files> {
    budget.begin(paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum());
    let cutter =
        Cutter { paths, syntax, budget, source: None, rest: Vec::new(), lines: 0, files: Vec::new() };

    // `absorb` is handed from each block to the next. An error breaks the chain, which ends every thread.
    let (first, turn) = mpsc::channel();
    drop(first.send(absorb));
    let shared = Mutex::new((cutter, turn));
    let outcomes = rayon::broadcast(|_| {
        let mut parse = parse.clone();
        loop {
            let (pass_on, next_turn) = mpsc::channel();
            let Ok(mut shared) = shared.lock() else { return Ok(()) };
            let Some(cut) = shared.0.next() else { return Ok(()) };
            let turn = std::mem::replace(&mut shared.1, next_turn);
            drop(shared);
            let parsed = cut.and_then(|(block, bytes)| {
                let block = decode(block, bytes, syntax.lossy)?;
                Ok((parse(&block)?, block))
            });
            let Ok(mut absorb) = turn.recv() else { return Ok(()) };
            let (parsed, block) = parsed?;
            absorb(&block, parsed)?;
            drop(pass_on.send(absorb));
        }
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(shared.into_inner().expect("a panic has been passed on").0.files)
}

fn decode(mut block: Block, bytes: Vec<u8>, lossy: bool) -> Result<Block> {
    block.text = match String::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) if lossy => String::from_utf8_lossy(error.as_bytes()).into_owned(),
        Err(error) => {
            let line = block.line + newlines(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            return Err(block.error(line, NOT_UTF8));
        }
    };
    Ok(block)
}

/// Yields each block without its text, and the bytes that will become that text.
struct Cutter<'a> {
    paths: &'a [PathBuf],
    syntax: &'a Syntax,
    budget: &'a Budget,
    source: Option<(Source, Gauge)>,
    rest: Vec<u8>,
    /// The lines cut off so far, in all files.
    lines: u32,
    files: Files,
}

impl Iterator for Cutter<'_> {
    type Item = Result<(Block, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let source = match self.source.take() {
            Some(source) => Ok(source),
            None => Source::open_with_gauge(self.paths.split_off_first()?).and_then(|(source, gauge)| {
                self.files.push((source.name.clone(), self.lines));
                Ok(((self.syntax.recode)(source)?, gauge))
            }),
        };
        Some(source.and_then(|source| self.cut(source)).inspect_err(|_| self.paths = &[]))
    }
}

impl Cutter<'_> {
    fn cut(&mut self, (mut source, mut gauge): (Source, Gauge)) -> Result<(Block, Vec<u8>)> {
        let (name, earlier) = self.files.last().cloned().expect("a file is open");
        let mut block = Block { text: String::new(), name, line: self.lines + 1, last: false, earlier };
        let mut bytes = std::mem::take(&mut self.rest);
        let (unit, mebibytes) = self.syntax.limit;
        let error = |block: &Block, before: &[u8], problem| {
            block.error(block.line.saturating_add(newlines(before)), problem)
        };
        while !block.last {
            self.budget.check()?;
            if bytes.len() > mebibytes << 20 {
                let problem = format!("{unit} is longer than {mebibytes} MiB; is this the right format?");
                return Err(block.error(block.line, problem));
            }
            let wanted = bytes.len().min((mebibytes << 20) - bytes.len()).max(BLOCK);
            bytes.reserve(wanted);
            let read = source.bytes.by_ref().take(wanted as u64).read_to_end(&mut bytes);
            block.last = read.map_err(|cause| error(&block, &bytes, damaged(&cause)))? < wanted;
            let split = (self.syntax.split)(&mut bytes, block.last);
            if let Some(rest) = split.map_err(|(at, problem)| error(&block, &bytes[..at], problem))? {
                self.rest = rest;
                break;
            }
        }
        self.budget.advance(gauge.advance());
        let lines = self.lines.checked_add(newlines(&bytes) + u32::from(block.last));
        self.lines = lines.filter(|&lines| lines <= 4_000_000_000).ok_or_else(|| {
            block.error(block.line, "the input has more than 4,000,000,000 lines; read it in parts")
        })?;
        self.source = (!block.last).then_some((source, gauge));
        Ok((block, bytes))
    }
}
