//! Most lines repeat an earlier one but for their digits, and need not be taken apart again.
//!
//! This changes no result. Where a header ends does not depend on the values of digits, and neither does a
//! shape in which no digit is left; the time is read afresh.

use std::mem::discriminant;
use std::ops::Range;

use foldhash::HashMap;

use super::header::Header;
use super::time;
use super::words::{HEX_ID, is_hex, starts_with_hex_id};

const MAX_ENTRIES: usize = 1 << 12;
const MAX_LINE: usize = 1 << 10;

/// How many lines go without the memo after it has filled up to little use.
const PAUSE: usize = 1 << 17;

#[derive(Clone, Default)]
pub struct Memo {
    entries: HashMap<Vec<u8>, (Header, Option<String>)>,
    /// The outline of the line that was last looked up, or nothing if that line is not worth keeping.
    key: Vec<u8>,
    hits: usize,
    pause: usize,
}

impl Memo {
    /// The header of a line like one seen before, and its shape if that was kept.
    pub fn recall(&mut self, line: &str, ids: &[Range<usize>]) -> Option<(Header, Option<&str>)> {
        self.key.clear();
        self.pause = self.pause.saturating_sub(1);
        if self.pause > 0 || line.len() > MAX_LINE {
            return None;
        }
        self.key.extend(line.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }));
        blank_hex_ids(&mut self.key);
        for id in ids {
            self.key.push(b'\n');
            self.key.extend([id.start, id.end].map(|offset| (offset as u16).to_le_bytes()).as_flattened());
        }
        let (known, shape) = self.entries.get(&*self.key)?;
        let mut header = *known;
        if let Some(start) = header.stamp_start {
            let (stamp, _) = time::parse(&line.as_bytes()[start..])?;
            header.stamp = Some(stamp).filter(|stamp| discriminant(stamp) == discriminant(&known.stamp))?;
        }
        self.hits += 1;
        Some((header, shape.as_deref()))
    }

    /// Keeps what was found for the line that [`recall`](Self::recall) has just missed.
    pub fn keep(&mut self, header: Header, shape: Option<&str>) {
        if self.entries.len() == MAX_ENTRIES {
            self.entries.clear();
            self.pause = if std::mem::take(&mut self.hits) < MAX_ENTRIES { PAUSE } else { 0 };
        }
        if !self.key.is_empty() {
            let shape = shape.filter(|shape| !shape.bytes().any(|byte| byte.is_ascii_digit()));
            self.entries.insert(self.key.clone(), (header, shape.map(String::from)));
        }
    }
}

/// Turns long hexadecimal ids into zeros: their letters matter no more than their digits.
fn blank_hex_ids(key: &mut [u8]) {
    let mut at = 0;
    while at < key.len() {
        if starts_with_hex_id(&key[at..]) && key[at..at + HEX_ID].contains(&b'0') {
            let start = at - key[..at].iter().rev().take_while(|&&byte| is_hex(byte)).count();
            at += key[at..].iter().take_while(|&&byte| is_hex(byte)).count();
            key[start..at].fill(b'0');
        } else {
            at += HEX_ID;
        }
    }
}
