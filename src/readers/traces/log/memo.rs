//! Most lines repeat an earlier one but for their digits, and need not be taken apart again.
//!
//! This changes no result. Where a header ends does not depend on the values of digits, and neither does a
//! shape in which no digit is left; the time is read afresh.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use regex_automata::nfa::thompson::NFA;

use super::words::{HEX_ID, is_hex, starts_with_hex_id};

const MAX_ENTRIES: usize = 1 << 12;
const MAX_LINE: usize = 1 << 10;

/// What was found for texts, by their outline.
#[derive(Clone)]
pub struct Memo<T> {
    entries: HashTable<(Vec<u8>, T)>,
    /// The hashes of recent misses. An outline is kept only when it comes again, which many never do.
    missed: Vec<u64>,
    hasher: RandomState,
    ignores_hex_ids: bool,
    /// The outline that was last looked up, or nothing if its text is too long to keep.
    key: Vec<u8>,
    hash: u64,
}

impl<T> Memo<T> {
    /// With `ignores_hex_ids`, texts that differ in the letters of long hexadecimal ids are alike too.
    pub fn new(ignores_hex_ids: bool) -> Self {
        let (entries, missed, hasher) = (HashTable::new(), vec![0; MAX_ENTRIES], RandomState::default());
        Self { entries, missed, hasher, ignores_hex_ids, key: Vec::new(), hash: 0 }
    }

    /// What was kept for a line that is like this one from `start` on, and has its `ids` in the same places.
    pub fn recall(&mut self, line: &str, start: usize, ids: &[Range<usize>]) -> Option<&T> {
        self.key.clear();
        if line.len() > MAX_LINE {
            return None;
        }
        self.key.extend(line[start..].bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }));
        if self.ignores_hex_ids {
            blank_hex_ids(&mut self.key);
        }
        for id in ids.iter().filter(|id| id.end > start) {
            let place = [id.start, id.end].map(|offset| (offset.saturating_sub(start) as u16).to_le_bytes());
            self.key.push(b'\n');
            self.key.extend(place.as_flattened());
        }
        self.hash = self.hasher.hash_one(&self.key);
        self.entries.find(self.hash, |(key, _)| *key == self.key).map(|(_, found)| found)
    }

    /// Offers what was found for the line that [`recall`](Self::recall) has just missed.
    pub fn keep(&mut self, found: impl FnOnce() -> T) {
        let missed = std::mem::replace(&mut self.missed[self.hash as usize % MAX_ENTRIES], self.hash);
        if missed == self.hash && !self.key.is_empty() {
            if self.entries.len() == MAX_ENTRIES {
                self.entries.clear();
            }
            self.entries
                .insert_unique(self.hash, (self.key.clone(), found()), |(key, _)| self.hasher.hash_one(key));
        }
    }
}

/// Whether an expression treats all digits alike, so that it matches the same places in texts of one outline.
pub fn ignores_digits(pattern: &str) -> bool {
    NFA::new(pattern).is_ok_and(|automaton| {
        let classes = automaton.byte_classes();
        (b'1'..=b'9').all(|digit| classes.get(digit) == classes.get(b'0'))
    })
}

/// Turns long hexadecimal ids into zeros: their letters matter no more than their digits.
fn blank_hex_ids(key: &mut [u8]) {
    let has_digit = |start: &[u8]| start.iter().map(|&byte| u8::from(byte == b'0')).sum::<u8>() > 0;
    let mut at = 0;
    while at < key.len() {
        let (before, end) = (at, at + HEX_ID);
        at = end;
        if starts_with_hex_id(&key[before..]) && has_digit(&key[before..end]) {
            let start = before - key[..before].iter().rev().take_while(|&&byte| is_hex(byte)).count();
            at += key[end..].iter().take_while(|&&byte| is_hex(byte)).count();
            key[start..at].fill(b'0');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ignores_digits;

    #[test]
    fn only_expressions_that_name_no_digit_ignore_digits() {
        assert!([r"\d+", r"/[^\s]+", r"\b[0-9a-f-]{32,}\b", "alice|bob"].into_iter().all(ignores_digits));
        assert!(!["0x", r"[1-9]\d*", "code 5", "[^7]"].into_iter().any(ignores_digits));
    }
}
