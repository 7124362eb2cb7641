//! Where the rows of a text table start, and whether they are whole.
//!
//! The library that reads the cells knows no line numbers, and in order to take files as people save them it
//! must overlook open quotes and ragged rows too. One quick pass beforehand supplies both.

use std::path::Path;
use std::sync::OnceLock;

use serde::de::IgnoredAny;

use super::blocks::{self, Block, STRICT_LINES};
use crate::budget::Budget;
use crate::{Error, Result};

/// In place of a line number: a row that holds no data.
pub const NO_DATA: u32 = 0;

/// The layout of a CSV file.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// What stands between two cells.
    pub delimiter: u8,
    /// What precedes a quote inside quotes.
    pub escape: u8,
    /// The number of columns.
    pub width: usize,
    /// The line on which the header ends.
    pub header: u32,
}

/// The first line of each CSV row that has all its cells, or [`NO_DATA`] for a title, header or blank one.
pub fn csv(path: &Path, dialect: Dialect, budget: &Budget) -> Result<Vec<u32>> {
    let (mut all, header) = (Rows::default(), OnceLock::new());
    // Threads suppose that their block starts with a row. If it starts inside quotes, it is scanned again.
    let guess = |block: &Block| {
        let mut rows = Rows::default();
        Ok((header.get().is_some() && rows.scan(block, dialect, &header).is_ok()).then_some(rows))
    };
    blocks::read(&[path.into()], &STRICT_LINES, budget, guess, |block, guessed| {
        let Some(rows) = guessed.filter(|_| !all.row.is_quoted) else {
            return all.scan(block, dialect, &header);
        };
        all.lines.extend(rows.lines);
        (all.row, all.start) = (rows.row, rows.start);
        Ok(())
    })?;
    if all.row.is_quoted {
        let problem = "a quote opens and never closes; is the file cut short?";
        return Err(Error::at(&path.to_string_lossy(), all.start, problem));
    }
    Ok(all.lines)
}

/// The rows of one block, or of the whole file.
#[derive(Default)]
struct Rows {
    lines: Vec<u32>,
    /// The last row, and its first line.
    row: Row,
    start: u32,
}

impl Rows {
    fn scan(&mut self, block: &Block, dialect: Dialect, header: &OnceLock<String>) -> Result<()> {
        let Self { lines, row, start } = self;
        block.for_each_line(|number, line| {
            if number == dialect.header {
                header.get_or_init(|| line.into());
            }
        if !row.is_quoted {
            (*row, *start) = (Row::default(), number);
        }
        row.scan(line.as_bytes(), dialect);
        if row.is_quoted {
            return Ok(());
        }
        let (cells, width) = (row.delimiters + 1, dialect.width);
        // Files that were joined end to end repeat their header.
        let is_data =
            number > dialect.header && row.has_text && header.get().is_none_or(|header| line.trim_start_matches('\u{feff}') != header);
        if is_data && row.has_stray_quote {
            return Err(Error::Input(
                "a quoted cell has text or padding outside its quotes; remove it, or write an inner quote as \"\"".into(),
            ));
        }
        if is_data && (cells < width || row.has_surplus) {
            return Err(Error::Input(format!(
                "the header has {width} cells and this row has {cells}; complete, quote or remove the row"
            )));
        }
        if cells >= width {
            lines.push(if is_data { *start } else { NO_DATA });
        }
        Ok(())
    })
    }
}

/// What is known of a row, which may take several lines.
#[derive(Default)]
#[allow(clippy::struct_excessive_bools)]
struct Row {
    delimiters: usize,
    is_quoted: bool,
    has_text: bool,
    /// Whether there is text beyond the last column.
    has_surplus: bool,
    has_stray_quote: bool,
}

impl Row {
    fn scan(&mut self, line: &[u8], Dialect { delimiter, escape, width, .. }: Dialect) {
        let is_text = |byte: u8| byte != delimiter && !byte.is_ascii_whitespace();
        if !self.is_quoted && memchr::memchr(b'"', line).is_none() {
            self.delimiters = memchr::memchr_iter(delimiter, line).count();
            self.has_text = line.iter().any(|&byte| is_text(byte));
            if self.delimiters < width {
                return;
            }
            self.delimiters = 0;
        }
        let (mut is_new_cell, mut was_quoted, mut spaces) = (!self.is_quoted, false, 0);
        let mut bytes = line.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            if self.is_quoted {
                if byte == escape && bytes.next_if(|&next| next == b'"' || next == escape).is_some() {
                } else if byte == b'"' {
                    (self.is_quoted, was_quoted) = (false, true);
                    continue;
                }
            } else if byte == delimiter {
                self.delimiters += 1;
                (is_new_cell, was_quoted, spaces) = (true, false, 0);
            } else if byte == b'"' && is_new_cell {
                (self.is_quoted, is_new_cell) = (true, false);
                self.has_stray_quote |= spaces > 1;
                continue;
            } else if byte == b' ' {
                spaces += 1;
            } else {
                is_new_cell = false;
                self.has_stray_quote |= was_quoted;
            }
            self.has_text |= is_text(byte);
            self.has_surplus |= is_text(byte) && self.delimiters >= width;
        }
    }
}

/// The line of each object in a file of JSON lines.
pub fn json_lines(path: &Path, budget: &Budget) -> Result<Vec<u32>> {
    let mut all = Vec::new();
    blocks::read(&[path.into()], &STRICT_LINES, budget, json_block, |_, lines| {
        all.extend(lines);
        Ok(())
    })?;
    Ok(all)
}

fn json_block(block: &Block) -> Result<Vec<u32>> {
    let mut lines = Vec::new();
    block.for_each_line(|number, line| {
        let line = line.trim_ascii();
        if !line.is_empty() {
            if !line.starts_with('{') || serde_json::from_str::<IgnoredAny>(line).is_err() {
                return Err(Error::Input("this line is not one whole JSON object; mend or remove it".into()));
            }
            lines.push(number);
        }
        Ok(())
    })?;
    Ok(lines)
}
