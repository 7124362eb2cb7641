//! Trying every rule on every sequence.
//!
//! Rules are cut into batches and sequences into blocks, and each pair is a task. A rule holds at the
//! triggers that precede the latest start of its consequent, which is the earliest end of the reversed
//! consequent in the mirrored streams. Rules that look back swap the streams and their mirror images.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bits::{self, Row, Stream};
use super::block::{Block, Place};
use crate::Result;
use crate::budget::Budget;
use crate::database::Database;
use crate::rules::{Kind, RuleTable};

const BATCH_RULES: usize = 2048;
/// A batch ends once the streams of its events take this much.
const BATCH_BYTES: usize = 32 << 20;

/// A set of sequences for the rules that look ahead, and one for those that look back.
pub type ByDirection = [FixedBitSet; 2];

/// What a scan gathers about one rule.
pub trait Gather: Default + Send {
    /// Takes in what was gathered from later sequences.
    fn absorb(&mut self, later: Self);
}

/// Rules to try on a database.
pub struct Scan<'a> {
    /// The rules.
    pub rules: &'a RuleTable,
    /// The sequences.
    pub db: &'a Database,
    /// The sequences whose violations are undecided.
    pub cut: &'a ByDirection,
}

/// Rules that are tried together.
struct Batch {
    rules: Vec<usize>,
    /// The steps of all rules, end to end, each in the order of matching and as the slot of its stream.
    steps: Vec<u32>,
    /// The slot of each event of the database. Slot 0 takes those that no rule here mentions.
    slots: Vec<u32>,
    /// How many slots there are.
    width: usize,
    /// The length of the longest rule.
    longest: usize,
}

impl Scan<'_> {
    /// Shows `visit` every rule on every block that triggers it, or on all blocks if `untriggered`.
    /// Returns what it gathered for each rule, and the sequences that leave some trigger unsatisfied.
    pub fn run<T: Gather>(
        &self,
        budget: &Budget,
        untriggered: bool,
        visit: impl Fn(&mut T, &mut Trial<'_>) + Sync,
    ) -> Result<(Vec<T>, ByDirection)> {
        self.db.require_plain()?;
        let blocks = Block::cut(self.db);
        let tallest = blocks.iter().map(|block| block.height).max().unwrap_or(1);
        let batches = self.batches(BATCH_BYTES / (2 * tallest * size_of::<Row>()));
        let failed = Mutex::new([(); 2].map(|()| FixedBitSet::with_capacity(self.db.len())));
        let blank = |count| std::iter::repeat_with(T::default).take(count).collect::<Vec<_>>();
        let tasks = (rayon::current_num_threads() * 8).div_ceil(batches.len().max(1));
        let share = blocks.len().div_ceil(tasks).max(1);
        budget.begin((blocks.len() * self.rules.len()) as u64);

        let on_blocks = |batch: &Batch, blocks: &[Block]| {
            let (mut gathered, mut streams, mut claim) =
                (blank(batch.rules.len()), Streams::default(), budget.claim());
            for block in blocks {
                claim.resize((2 * (batch.width + batch.longest) + 12) * block.height * size_of::<Row>())?;
                streams.draw(self, block, batch);
                let mut rest = &batch.steps[..];
                for (&rule, gathered) in batch.rules.iter().zip(&mut gathered) {
                    budget.check()?;
                    let form = self.rules.forms[rule];
                    let steps = rest.split_off(..form.len as usize).unwrap_or_default();
                    let (db, split, kind) = (self.db, form.split as usize, form.kind);
                    let mut trial = Trial {
                        rule,
                        db,
                        block,
                        streams: &mut streams,
                        steps,
                        split,
                        kind,
                        counts: Counts::default(),
                    };
                    if trial.judge(untriggered) {
                        visit(gathered, &mut trial);
                    }
                }
                for (back, side) in streams.sides.iter().enumerate() {
                    let places = block.places(self.db, [&side.failed, &side.gaps], back == 1);
                    let sequences: Vec<_> = places.map(|place| place.sequence as usize).collect();
                    failed.lock().unwrap()[back].extend(sequences);
                }
                budget.advance(batch.rules.len() as u64);
            }
            Ok(gathered)
        };
        let join = |mut earlier: Vec<T>, later: Vec<T>| {
            earlier.iter_mut().zip(later).for_each(|(earlier, later)| earlier.absorb(later));
            Ok(earlier)
        };
        let on_batch = |rules: &Vec<usize>| {
            let batch = self.prepare(rules);
            let parts = blocks.par_chunks(share).map(|blocks| on_blocks(&batch, blocks));
            parts.try_reduce_with(join).unwrap_or_else(|| Ok(Vec::new()))
        };
        let found: Vec<Vec<T>> = batches.par_iter().map(on_batch).collect::<Result<_>>()?;
        let mut gathered = blank(self.rules.len());
        for (&rule, found) in batches.iter().flatten().zip(found.into_iter().flatten()) {
            gathered[rule] = found;
        }
        Ok((gathered, failed.into_inner().unwrap()))
    }

    /// Groups the rules so that neighbours share work, and a group has about `width` events at most.
    fn batches(&self, width: usize) -> Vec<Vec<usize>> {
        let rules = self.rules;
        let mut order: Vec<usize> = (0..rules.len()).collect();
        order.par_sort_unstable_by_key(|&rule| (rules.forms[rule].kind.looks_back(), rules.whole(rule)));
        let (mut batches, mut events) = (Vec::<Vec<usize>>::new(), 0);
        let mut last_batch = vec![0; rules.alphabet.len()];
        for rule in order {
            if batches.last().is_none_or(|batch| batch.len() == BATCH_RULES || events > width) {
                batches.push(Vec::new());
                events = 0;
            }
            let number = batches.len();
            batches[number - 1].push(rule);
            for &event in rules.whole(rule) {
                events += usize::from(std::mem::replace(&mut last_batch[event as usize], number) != number);
            }
        }
        batches
    }

    fn prepare(&self, rules: &[usize]) -> Batch {
        // Slot 1 stays empty, for the events that the database lacks.
        let (mut slots, mut width, mut steps) = (vec![0; self.db.alphabet().len()], 2, Vec::new());
        let mut known = vec![0; self.rules.alphabet.len()];
        for &rule in rules {
            let (start, form) = (steps.len(), self.rules.forms[rule]);
            for &event in self.rules.whole(rule) {
                let slot = &mut known[event as usize];
                if *slot == 0 {
                    *slot = self.db.alphabet().find(self.rules.alphabet.get(event).text).map_or(1, |event| {
                        slots[event as usize] = width;
                        width += 1;
                        width - 1
                    });
                }
                steps.push(*slot);
            }
            if form.kind.looks_back() {
                let (premise, consequent) = steps[start..].split_at_mut(form.split as usize);
                premise.reverse();
                consequent.reverse();
            }
        }
        let longest = rules.iter().map(|&rule| self.rules.forms[rule].len as usize).max().unwrap_or(0);
        Batch { rules: rules.to_vec(), steps, slots, width: width as usize, longest }
    }
}

/// A block as it reads in one direction.
#[derive(Default)]
struct Side {
    gaps: Stream,
    /// One stream a slot, end to end.
    events: Stream,
    /// The pattern that was matched last.
    path: Vec<u32>,
    /// For each prefix of `path`, from the empty one, what follows its earliest end.
    levels: Stream,
    /// All but the events of the sequences that may go on in this direction.
    decided: Stream,
    /// The closing gaps of the sequences that failed some rule.
    failed: Stream,
}

impl Side {
    fn event(&self, slot: u32) -> &[Row] {
        &self.events[slot as usize * self.gaps.len()..][..self.gaps.len()]
    }

    fn level(&self, length: usize) -> &[Row] {
        &self.levels[length * self.gaps.len()..][..self.gaps.len()]
    }

    /// Makes the levels those of `pattern`, keeping the ones that it shares with the last.
    fn seek(&mut self, pattern: impl Iterator<Item = u32>) {
        let height = self.gaps.len();
        for (length, slot) in pattern.enumerate() {
            if self.path.get(length) != Some(&slot) {
                self.path.truncate(length);
                self.path.push(slot);
                let (last, next) = self.levels[length * height..].split_at_mut(height);
                bits::after_first(next, last, &self.events[slot as usize * height..], &self.gaps);
            }
        }
    }
}

/// The streams of a task, whose memory is used again from block to block.
#[derive(Default)]
struct Streams {
    /// Forwards, and in the mirror.
    sides: [Side; 2],
    /// Where the consequent of the current rule is still to come.
    in_time: Stream,
    /// Its unsatisfied triggers.
    broken: Stream,
    /// What follows the first of those in each sequence.
    after_broken: Stream,
    scratch: Stream,
}

impl Streams {
    fn draw(&mut self, scan: &Scan<'_>, block: &Block, batch: &Batch) {
        for stream in [&mut self.in_time, &mut self.broken, &mut self.after_broken, &mut self.scratch] {
            stream.reset(block.height, 0);
        }
        for side in &mut self.sides {
            side.events.reset(batch.width * block.height, 0);
            side.gaps.reset(block.height, 0);
            side.failed.reset(block.height, 0);
            side.decided.reset(0, 0);
            side.levels.reset((batch.longest + 1) * block.height, u64::MAX);
            side.path.clear();
        }
        let [ahead, back] = &mut self.sides;
        block.draw_events(scan.db, &batch.slots, &mut ahead.events);
        block.draw_all_but(scan.db, &mut ahead.gaps, |_| true);
        bits::mirror(&mut back.gaps, &ahead.gaps);
        for (out, stream) in back.events.chunks_mut(block.height).zip(ahead.events.chunks(block.height)) {
            bits::mirror(out, stream);
        }
        if scan.cut.iter().any(|cut| block.meets(cut)) {
            ahead.decided.reset(block.height, 0);
            back.decided.reset(block.height, 0);
            block.draw_all_but(scan.db, &mut ahead.decided, |sequence| scan.cut[0].contains(sequence));
            block.draw_all_but(scan.db, &mut self.scratch, |sequence| scan.cut[1].contains(sequence));
            bits::mirror(&mut back.decided, &self.scratch);
        }
    }
}

/// A number of triggers, and of the sequences that hold them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// The positions.
    pub places: u64,
    /// The sequences.
    pub sequences: u64,
}

impl std::ops::AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.places += other.places;
        self.sequences += other.sequences;
    }
}

impl std::iter::Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut sum = Self::default();
        counts.for_each(|count| sum += count);
        sum
    }
}

/// What every trial counts.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// The occurrences of the premise.
    pub triggers: Count,
    /// Those that are not satisfied, decided or not.
    pub broken: Count,
}

/// One rule on one block.
pub struct Trial<'a> {
    /// The rule's index.
    pub rule: usize,
    /// Its triggers here.
    pub counts: Counts,
    db: &'a Database,
    block: &'a Block,
    streams: &'a mut Streams,
    steps: &'a [u32],
    split: usize,
    kind: Kind,
}

impl Trial<'_> {
    /// Finds the unsatisfied triggers. Gives up, and says so, if there is no trigger and that is no use.
    fn judge(&mut self, untriggered: bool) -> bool {
        self.counts.triggers = self.occurrences(self.split);
        if self.counts.triggers.places == 0 && !untriggered {
            return false;
        }
        if !self.kind.is_paired() {
            self.find_in_time();
        }
        let Streams { sides, in_time, broken, after_broken, .. } = &mut *self.streams;
        let side = &mut sides[usize::from(self.kind.looks_back())];
        let trigger = side.event(self.steps[self.split - 1]);
        let places = if self.kind.is_paired() {
            bits::unmatched(broken, trigger, side.event(self.steps[1]), side.level(1), &side.gaps);
            bits::count(broken, broken)
        } else {
            bits::both_except(broken, trigger, side.level(self.split - 1), in_time)
        };
        if places > 0 {
            bits::after_first(after_broken, broken, broken, &side.gaps);
            self.counts.broken =
                Count { places, sequences: bits::add_both(&mut side.failed, after_broken, &side.gaps) };
        } else {
            after_broken.copy_from_slice(broken);
        }
        true
    }

    fn find_in_time(&mut self) {
        let (consequent, streams) = (&self.steps[self.split..], &mut *self.streams);
        let opposite = &mut streams.sides[usize::from(!self.kind.looks_back())];
        opposite.seek(consequent.iter().rev().copied());
        bits::mirror(&mut streams.in_time, opposite.level(consequent.len()));
    }

    fn side(&self) -> &Side {
        &self.streams.sides[usize::from(self.kind.looks_back())]
    }

    fn places<'a>(&'a self, a: &'a [Row], b: &'a [Row]) -> impl Iterator<Item = Place> {
        self.block.places(self.db, [a, b], self.kind.looks_back())
    }

    /// The occurrences of the rule's first `length` steps.
    fn occurrences(&mut self, length: usize) -> Count {
        let side = &mut self.streams.sides[usize::from(self.kind.looks_back())];
        side.seek(self.steps[..length].iter().copied());
        Count {
            places: bits::count(side.level(length - 1), side.event(self.steps[length - 1])),
            sequences: bits::count(side.level(length), &side.gaps),
        }
    }

    /// The occurrences of the whole.
    pub fn wholes(&mut self) -> Count {
        self.occurrences(self.steps.len())
    }

    /// The positions at which the consequent is still to come, whether the rule is triggered there or not.
    pub fn in_time(&mut self) -> u64 {
        self.find_in_time();
        let in_time = &self.streams.in_time;
        bits::count(in_time, in_time) - bits::count(in_time, &self.side().gaps)
    }

    /// The sequences with an unsatisfied trigger.
    pub fn failing(&self) -> impl Iterator<Item = Place> {
        self.places(&self.streams.after_broken, &self.side().gaps)
    }

    /// The sequences that trigger the rule and satisfy it everywhere.
    pub fn obeying(&mut self) -> impl Iterator<Item = Place> {
        let Streams { sides, after_broken, scratch, .. } = &mut *self.streams;
        let side = &sides[usize::from(self.kind.looks_back())];
        bits::both_except(scratch, side.level(self.split), &side.gaps, after_broken);
        self.places(&self.streams.scratch, &self.streams.scratch)
    }

    /// The unsatisfied triggers that are undecided, or those that are not.
    pub fn broken(&mut self, undecided: bool) -> impl Iterator<Item = Place> {
        let Streams { sides, broken, scratch, .. } = &mut *self.streams;
        let side = &sides[usize::from(self.kind.looks_back())];
        let decided = if side.decided.is_empty() { side.level(0) } else { &side.decided[..] };
        if undecided {
            bits::both_except(scratch, broken, broken, decided);
        } else {
            bits::both_except(scratch, broken, decided, &side.gaps);
        }
        self.places(&self.streams.scratch, &self.streams.scratch)
    }

    /// How many of the unsatisfied triggers are undecided.
    pub fn undecided(&mut self) -> Count {
        let Streams { sides, broken, scratch, in_time, .. } = &mut *self.streams;
        let side = &sides[usize::from(self.kind.looks_back())];
        if side.decided.is_empty() {
            return Count::default();
        }
        let places = bits::both_except(scratch, broken, broken, &side.decided);
        bits::after_first(in_time, scratch, scratch, &side.gaps);
        Count { places, sequences: bits::count(in_time, &side.gaps) }
    }
}
