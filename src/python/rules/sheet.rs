//! Rows of CSV or of tab-separated text, in which every name reads back and no cell is a formula.

use std::ops::Range;

use crate::database::{Event, Label, Labels};

/// A name up to this long is copied as one vector, whatever follows it included.
const SHORT: usize = 32;

/// Rows being written. Each cell is followed by a separator, which [`end_row`](Self::end_row) replaces.
pub struct Sheet {
    bytes: Vec<u8>,
    csv: bool,
    /// For each event, where `items` has it, once it has been used.
    spans: Vec<Range<usize>>,
    /// Events as they stand in an array in a cell, each followed by a comma; then [`SHORT`] spare bytes.
    items: Vec<u8>,
}

impl Sheet {
    /// An empty sheet of CSV, or else of tab-separated text.
    pub fn new(csv: bool) -> Self {
        Self { bytes: Vec::new(), csv, spans: Vec::new(), items: vec![0; SHORT] }
    }

    /// The rows so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Ends a row of at least one cell.
    pub fn end_row(&mut self) {
        self.bytes.pop();
        self.bytes.push(b'\n');
    }

    /// A cell of our own text, which needs no quoting.
    #[inline]
    pub fn word(&mut self, word: &str) {
        self.bytes.extend_from_slice(word.as_bytes());
        self.bytes.push(if self.csv { b',' } else { b'\t' });
    }

    /// Cells without a value.
    pub fn blanks(&mut self, count: usize) {
        (0..count).for_each(|_| self.word(""));
    }

    /// A whole number.
    pub fn count(&mut self, count: impl itoa::Integer) {
        self.word(itoa::Buffer::new().format(count));
    }

    /// A quotient, in the fewest digits that read back. Nothing out of nothing is an empty cell.
    pub fn ratio(&mut self, part: u32, whole: u32) {
        if whole > 0 {
            serde_json::to_writer(&mut self.bytes, &(f64::from(part) / f64::from(whole))).unwrap();
        }
        self.word("");
    }

    /// A name as it is, or as a JSON string if it could be taken for a formula or break the row.
    pub fn label(&mut self, label: Label<'_>) {
        let harmless = |first: char| first.is_alphanumeric() || "_./<[(".contains(first);
        let plain = label.text.starts_with(harmless) && !label.text.contains(char::is_control);
        let text = if plain { label.text.to_owned() } else { json(label) };
        if self.csv && text.contains(['"', ',', ';']) {
            self.word(&format!("\"{}\"", text.replace('"', "\"\"")));
        } else {
            self.word(&text);
        }
    }

    /// Events as a JSON array. All calls on a sheet must give the same alphabet.
    pub fn events(&mut self, events: &[Event], alphabet: &Labels) {
        self.spans.resize(alphabet.len(), 0..0);
        self.open_array();
        for &event in events {
            if self.spans[event as usize].is_empty() {
                self.add_item(event, alphabet);
            }
            let span = self.spans[event as usize].clone();
            let end = self.bytes.len() + span.len();
            if span.len() <= SHORT {
                self.bytes.extend_from_slice(&self.items[span.start..][..SHORT]);
                self.bytes.truncate(end);
            } else {
                self.bytes.extend_from_slice(&self.items[span]);
            }
        }
        self.close_array();
    }

    #[cold]
    fn add_item(&mut self, event: Event, alphabet: &Labels) {
        let text = json(alphabet.get(event)) + ",";
        let (item, start) =
            (if self.csv { text.replace('"', "\"\"") } else { text }, self.items.len() - SHORT);
        self.items.splice(start..start, item.bytes());
        self.spans[event as usize] = start..start + item.len();
    }

    /// Whole numbers as a JSON array.
    pub fn counts(&mut self, counts: &[u32]) {
        self.open_array();
        for &count in counts {
            self.bytes.extend(itoa::Buffer::new().format(count).bytes().chain([b',']));
        }
        self.close_array();
    }

    fn open_array(&mut self) {
        self.bytes.extend(self.csv.then_some(b'"'));
        self.bytes.push(b'[');
    }

    fn close_array(&mut self) {
        self.bytes.pop_if(|last| *last == b',');
        self.bytes.push(b']');
        self.bytes.extend(self.csv.then_some(b'"'));
        self.word("");
    }
}

/// A label as a JSON value.
fn json(label: Label<'_>) -> String {
    if label.is_int { label.text.to_owned() } else { serde_json::Value::from(label.text).to_string() }
}
