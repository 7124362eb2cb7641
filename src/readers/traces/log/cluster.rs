//! Finding the places where shapes differ only in a name.
//!
//! `Invalid user alice` and `Invalid user bob` should be one event, while `VM Paused` and `VM Resumed` must
//! stay two, or the rules about them vanish. So similarity alone merges nothing: a place becomes a wildcard
//! once it has held enough different words, and how many is enough depends on what leads up to it.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::words::{Cue, WILDCARD, assigns, may_vary, tokens};
use crate::Result;
use crate::budget::Budget;
use crate::database::Labels;

/// The wildcard's number in the vocabulary.
const ANY: u32 = 0;

/// Each merge can make room for another; real logs settle in two or three rounds.
const MAX_ROUNDS: usize = 6;

/// So many different words in one place are values, whatever is around them.
const COUNTLESS: usize = 1000;

/// How many different words make a place variable, given its cue and the number of plain words around it.
/// `is_open` says that the words hardly repeat, so that more lines would bring more of them.
fn enough(cue: Cue, words: usize, is_open: bool) -> usize {
    match (cue, words) {
        (Cue::Subject, _) => COUNTLESS / 4,
        (Cue::Noun, 3..) => 2,
        (Cue::Noun, 2) => 3,
        (Cue::Preposition, 2..) => 4,
        (Cue::Key, 1..) => 6,
        (Cue::None, 2..) if is_open => 6,
        (Cue::Noun | Cue::Preposition, _) | (Cue::None, 3..) => 12,
        (Cue::Key | Cue::Segment, _) | (Cue::None, 2) => 24,
        (Cue::None, 1) => 100,
        (Cue::None, 0) => COUNTLESS,
    }
}

/// A shape, or several that have been merged.
struct Item {
    tokens: Vec<u32>,
    /// The positions that may become wildcards, or are.
    places: Vec<usize>,
    lines: usize,
    is_general: bool,
}

struct Pool<'a> {
    vocabulary: Labels,
    items: Vec<Item>,
    budget: &'a Budget,
}

/// The general templates for these shapes and their counts, the most general first.
pub fn generalise<'a>(
    shapes: impl Iterator<Item = (&'a str, usize)>,
    budget: &Budget,
) -> Result<Vec<String>> {
    let mut pool = Pool { vocabulary: [WILDCARD.into()].into_iter().collect(), items: Vec::new(), budget };
    let mut claim = budget.claim();
    for (shape, lines) in shapes {
        let words = tokens(shape);
        claim.grow(32 * words.len())?;
        let places = (1..words.len()).step_by(2).filter(|&position| may_vary(&words, position)).collect();
        let tokens = words.into_iter().map(|word| pool.vocabulary.intern(word)).collect::<Result<_>>()?;
        pool.items.push(Item { tokens, places, lines, is_general: false });
    }
    for _ in 0..MAX_ROUNDS {
        let count = pool.items.len();
        pool.merge(&pool.by_splitting()?);
        pool.merge(&pool.by_neighbours()?);
        if pool.items.len() == count {
            break;
        }
    }
    let spell = |item: &Item| {
        let text: String = item.tokens.iter().map(|&token| pool.vocabulary.get(token).text).collect();
        (item.tokens.iter().filter(|&&token| token != ANY).count(), text)
    };
    let mut general: Vec<_> = pool.items.iter().filter(|item| item.is_general).map(spell).collect();
    general.sort_unstable();
    Ok(general.into_iter().map(|(_, text)| text).collect())
}

/// A token's share of a shape's hash. Shares add up, so that leaving a token out is one subtraction.
fn share(position: usize, token: u32) -> u64 {
    FixedState::default().hash_one((position, token))
}

impl Item {
    fn hash_without(&self, places: &[usize]) -> u64 {
        let all = self.tokens.iter().enumerate().map(|(position, &token)| share(position, token));
        places.iter().fold(all.fold(0, u64::wrapping_add), |hash, &place| {
            hash.wrapping_sub(share(place, self.tokens[place]))
        })
    }
}

impl Pool<'_> {
    /// From the bottom up: the variable places among items that differ in that place alone.
    fn by_neighbours(&self) -> Result<Vec<(usize, usize)>> {
        let mut keys = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            self.budget.check()?;
            let hash = item.hash_without(&[]);
            let key = |&place: &usize| {
                (hash.wrapping_sub(share(place, item.tokens[place])), place as u32, index as u32)
            };
            keys.extend(item.places.iter().map(key));
        }
        keys.sort_unstable();
        let mut found = Vec::new();
        for group in keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|group| group.len() > 1) {
            self.budget.check()?;
            let place = group[0].1 as usize;
            let group: Vec<_> = group.iter().map(|key| key.2 as usize).collect();
            if self.is_variable(&group, place, &[place]) {
                found.extend(group.iter().map(|&index| (index, place)));
            }
        }
        Ok(found)
    }

    /// From the top down, for lines with several names: items of one outline are split at a place that is
    /// not variable, again and again, until they differ in variable places only.
    fn by_splitting(&self) -> Result<Vec<(usize, usize)>> {
        let mut outlines: Vec<_> =
            self.items.iter().map(|item| item.hash_without(&item.places)).zip(0..).collect();
        outlines.sort_unstable();
        let groups = outlines.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
        let mut stack: Vec<Vec<usize>> =
            groups.map(|group| group.iter().map(|key| key.1).collect()).collect();
        let mut found = Vec::new();
        while let Some(mut group) = stack.pop() {
            self.budget.check()?;
            let token = |index: usize, place: usize| self.items[index].tokens[place];
            let mut differing = self.items[group[0]].places.clone();
            differing
                .retain(|&place| group.iter().any(|&index| token(index, place) != token(group[0], place)));
            let fixed = differing.iter().filter(|&&place| !self.is_variable(&group, place, &differing));
            if let Some(&place) = fixed.min_by_key(|&&place| self.values(&group, place)) {
                group.sort_by_key(|&index| token(index, place));
                let parts = group.chunk_by(|&a, &b| token(a, place) == token(b, place));
                stack.extend(parts.filter(|part| part.len() > 1).map(<[_]>::to_vec));
            } else {
                found.extend(
                    group.iter().flat_map(|&index| differing.iter().map(move |&place| (index, place))),
                );
            }
        }
        Ok(found)
    }

    /// The number of different words in a place. A masked value among them weighs as three.
    fn values(&self, group: &[usize], place: usize) -> usize {
        let mut values: Vec<_> = group.iter().map(|&index| self.items[index].tokens[place]).collect();
        values.sort_unstable();
        values.dedup();
        values.len() + 2 * usize::from(values[0] == ANY)
    }

    /// Whether a place is variable in a group of items that are equal outside the places in `differing`.
    fn is_variable(&self, group: &[usize], place: usize, differing: &[usize]) -> bool {
        let tokens = &self.items[group[0]].tokens;
        let text = |position| {
            if differing.contains(&position) { WILDCARD } else { self.vocabulary.get(tokens[position]).text }
        };
        let is_plain = |&position: &usize| text(position) != WILDCARD && !assigns(text(position + 1));
        let words = (1..tokens.len()).step_by(2).filter(is_plain).count();
        let values = self.values(group, place);
        let is_open = group.iter().map(|&index| self.items[index].lines).sum::<usize>() <= 2 * values;
        let cue = Cue::at(text, place);
        // Words that differ side by side are more likely different sentences than names.
        let is_phrase = cue == Cue::None && differing.iter().any(|&other| other.abs_diff(place) == 2);
        values >= if is_phrase { enough(cue, words.min(1), false) } else { enough(cue, words, is_open) }
    }

    /// Puts wildcards in these items and places, and joins the items that have become equal.
    fn merge(&mut self, variable: &[(usize, usize)]) {
        if variable.is_empty() {
            return;
        }
        for &(index, place) in variable {
            let item = &mut self.items[index];
            (item.tokens[place], item.is_general) = (ANY, true);
        }
        self.items.sort_by(|a, b| a.tokens.cmp(&b.tokens));
        self.items.dedup_by(|item, kept| {
            let is_same = item.tokens == kept.tokens;
            if is_same {
                kept.lines += item.lines;
                kept.is_general |= item.is_general;
            }
            is_same
        });
    }
}
