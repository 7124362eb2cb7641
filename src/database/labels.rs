//! The names of events and sequences.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A string or an integer. Both are held as text, so `7` and `"7"` match and no integer is too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    /// The string, or the integer in plain decimal.
    pub text: &'a str,
    /// Whether the user gave an integer.
    pub is_int: bool,
}

impl<'a> From<&'a str> for Label<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, is_int: false }
    }
}

/// Integers by value, then strings by code point.
impl Ord for Label<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if !(self.is_int && other.is_int) {
            return (!self.is_int, self.text).cmp(&(!other.is_int, other.text));
        }
        let by_magnitude = (self.text.len(), self.text).cmp(&(other.text.len(), other.text));
        match (self.text.starts_with('-'), other.text.starts_with('-')) {
            (false, false) => by_magnitude,
            (true, true) => by_magnitude.reverse(),
            (negative, other_negative) => other_negative.cmp(&negative),
        }
    }
}

impl PartialOrd for Label<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Distinct labels, numbered from 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    text: String,
    /// Where each label ends in `text`.
    ends: Vec<usize>,
    is_int: Vec<bool>,
    /// Built at the first look-up, which most sets of ids never see.
    #[serde(skip)]
    index: OnceLock<HashTable<u32>>,
    #[serde(skip)]
    hasher: RandomState,
}

impl Labels {
    /// The integers from 0 to `count`, exclusive.
    pub fn numbered(count: usize) -> Self {
        let mut labels = Self::default();
        for number in 0..count {
            labels.push(Label { text: itoa::Buffer::new().format(number), is_int: true });
        }
        labels
    }

    /// How many labels there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The label with this number.
    #[inline]
    pub fn get(&self, number: u32) -> Label<'_> {
        Label { text: text_of(&self.text, &self.ends, number), is_int: self.is_int[number as usize] }
    }

    /// All labels, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Label<'_>> {
        (0..self.len() as u32).map(|number| self.get(number))
    }

    /// The number of the label with this text.
    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        let hash_of = |&number: &u32| self.hasher.hash_one(self.get(number).text);
        let index = self.index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.len());
            for number in 0..self.len() as u32 {
                index.insert_unique(hash_of(&number), number, hash_of);
            }
            index
        });
        index.find(self.hasher.hash_one(text), |&number| self.get(number).text == text).copied()
    }

    /// Adds a label that the caller knows to be new, and returns its number.
    pub fn push(&mut self, label: Label<'_>) -> u32 {
        let number = self.len() as u32;
        self.text.push_str(label.text);
        self.ends.push(self.text.len());
        self.is_int.push(label.is_int);
        if let Some(index) = self.index.get_mut() {
            let hash_of = |&number: &u32| self.hasher.hash_one(text_of(&self.text, &self.ends, number));
            index.insert_unique(hash_of(&number), number, hash_of);
        }
        number
    }

    /// The number of this label, which is added if it is new.
    #[inline]
    pub fn intern<'a>(&mut self, label: impl Into<Label<'a>>) -> Result<u32> {
        let label = label.into();
        match self.find(label.text) {
            None => Ok(self.push(label)),
            Some(number) if self.is_int[number as usize] == label.is_int => Ok(number),
            Some(_) => Err(Error::Input(format!(
                "the data holds both {0} and \"{0}\", which would match each other; use only str or only int",
                label.text
            ))),
        }
    }

    /// The number here of each of `others`, which are added if they are new.
    pub fn intern_all(&mut self, others: &Self) -> Result<Vec<u32>> {
        others.iter().map(|label| self.intern(label)).collect()
    }
}

#[inline]
fn text_of<'a>(text: &'a str, ends: &[usize], number: u32) -> &'a str {
    let start = number.checked_sub(1).map_or(0, |before| ends[before as usize]);
    &text[start..ends[number as usize]]
}

/// Collects labels that the caller knows to be distinct.
impl<'a> FromIterator<Label<'a>> for Labels {
    fn from_iter<I: IntoIterator<Item = Label<'a>>>(distinct: I) -> Self {
        let mut labels = Self::default();
        for label in distinct {
            labels.push(label);
        }
        labels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(text: &str) -> Label<'_> {
        Label { text, is_int: true }
    }

    #[test]
    fn integers_sort_by_value_before_strings() {
        let labels =
            [int("-10"), int("-9"), int("0"), int("9"), int("10"), "-1".into(), "Z".into(), "é".into()];
        assert!(labels.is_sorted_by(|a, b| a < b && b.cmp(a).is_gt()));
    }

    #[test]
    fn an_integer_and_its_text_cannot_both_be_held() {
        let mut labels = Labels::numbered(8);
        assert_eq!(labels.intern(int("7")), Ok(7));
        assert_eq!(labels.intern("07"), Ok(8));
        assert_eq!(labels.find("07"), Some(8));
        assert!(labels.intern("7").is_err());
    }
}
