//! Where the rows of a text table start, and whether they are whole.
//!
//! The library that reads the cells knows no line numbers, and in order to take files as people save them it
//! must overlook open quotes and ragged rows too. One quick pass beforehand supplies both.

use std::path::Path;

use serde::de::IgnoredAny;

use super::text::{begin, for_each_line};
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
    begin(&[path], budget);
    let (mut lines, mut row, mut start) = (Vec::new(), Row::default(), 0);
    let mut header = String::new();
    for_each_line(path, budget, |number, line| {
        if number == dialect.header {
            line.clone_into(&mut header);
        }
        if !row.is_quoted {
            (row, start) = (Row::default(), number);
        }
        row.scan(line.as_bytes(), dialect);
        if row.is_quoted {
            return Ok(());
        }
        let (cells, width) = (row.delimiters + 1, dialect.width);
        // Files that were joined end to end repeat their header.
        let is_data =
            number > dialect.header && row.has_text && line.trim_start_matches('\u{feff}') != header;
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
            lines.push(if is_data { start } else { NO_DATA });
        }
        Ok(())
    })?;
    if row.is_quoted {
        return Err(Error::at(
            &path.to_string_lossy(),
            start,
            "a quote opens and never closes; is the file cut short?",
        ));
    }
    Ok(lines)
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
    let mut lines = Vec::new();
    begin(&[path], budget);
    for_each_line(path, budget, |number, line| {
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
