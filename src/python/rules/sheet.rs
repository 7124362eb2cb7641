//! Rows of CSV or of tab-separated text, in which every name reads back and no cell is a formula.

use crate::database::{Event, Label, Labels};

/// Rows being written. Each cell is followed by a separator, which [`end_row`](Self::end_row) replaces.
pub struct Sheet {
    bytes: Vec<u8>,
    csv: bool,
    /// Each event as an item of a JSON array in a cell, made at its first use.
    items: Vec<Vec<u8>>,
}

impl Sheet {
    /// An empty sheet of CSV, or else of tab-separated text.
    pub fn new(csv: bool) -> Self {
        Self { bytes: Vec::new(), csv, items: Vec::new() }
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
        self.items.resize(alphabet.len(), Vec::new());
        self.array(events, |sheet, event| {
            let item = &mut sheet.items[event as usize];
            if item.is_empty() {
                let text = json(alphabet.get(event));
                *item = if sheet.csv { text.replace('"', "\"\"") } else { text }.into_bytes();
            }
            sheet.bytes.extend_from_slice(item);
        });
    }

    /// Whole numbers as a JSON array.
    pub fn counts(&mut self, counts: &[u32]) {
        self.array(counts, |sheet, count| sheet.bytes.extend(itoa::Buffer::new().format(count).bytes()));
    }

    fn array(&mut self, items: &[u32], write: impl Fn(&mut Self, u32)) {
        self.bytes.extend_from_slice(if self.csv { b"\"[" } else { b"[" });
        for (index, &item) in items.iter().enumerate() {
            if index > 0 {
                self.bytes.push(b',');
            }
            write(self, item);
        }
        self.word(if self.csv { "]\"" } else { "]" });
    }
}

/// A label as a JSON value.
fn json(label: Label<'_>) -> String {
    if label.is_int { label.text.to_owned() } else { serde_json::Value::from(label.text).to_string() }
}
