//! From candidates to the result: into result order, and through the filter.
//!
//! Rules are first dealt into *bands* of support and confidence. Rules that tie in both share a band, so each band
//! is sorted and filtered by itself, within the cache and beside the others.

use rayon::prelude::*;

use super::{Candidate, Candidates, Form, Kind, Limits, Measures, redundancy};
use crate::Result;
use crate::budget::Budget;
use crate::search::Step;

/// The rules that a band is meant to have, unless that makes more than `MAX_BANDS`.
const BAND: usize = 1 << 12;
const MAX_BANDS: usize = 1 << 10;

/// The rules that are sampled for each band.
const SAMPLE: usize = 16;

/// The band of one result in so many is noted, and those of the next are found from there.
const SIGNPOST: usize = 1 << 10;

/// Rules in result order, as columns.
pub struct Ranked {
    pub events: Vec<Step>,
    pub forms: Vec<Form>,
    pub measures: Vec<Measures>,
}

/// The wanted rules among the candidates of all tasks.
pub fn rank(tasks: Vec<Candidates>, limits: &Limits, budget: &Budget) -> Result<Ranked> {
    let mut claim = budget.claim();
    claim.resize(tasks.iter().map(Candidates::peak_bytes).sum())?;
    let (events, lists) = Candidates::pool(tasks, budget)?;
    let borders = borders(&lists);
    let pieces: Vec<_> = lists.iter().flat_map(|list| list.chunks(1 << u16::BITS)).collect();
    let hands = pieces.par_iter().map(|piece| budget.check().map(|()| Hand::deal(piece, &borders)));
    let hands: Vec<_> = hands.collect::<Result<_>>()?;
    let bands = (0..1 + borders.len()).into_par_iter().rev().with_max_len(1).map(|band| {
        let mut rules = Vec::with_capacity(hands.iter().map(|hand| hand.band(band).len()).sum());
        for hand in &hands {
            budget.check()?;
            rules.extend(hand.band(band));
        }
        let mut rules = sorted(rules, budget)?;
        if !limits.keep_all {
            redundancy::filter(&mut rules, &events, budget)?;
        }
        Ok(rules)
    });
    let bands: Vec<Vec<Candidate>> = bands.collect::<Result<_>>()?;
    drop(hands);
    lists.into_par_iter().for_each(drop);

    let len = bands.iter().map(Vec::len).sum::<usize>().min(limits.top.unwrap_or(usize::MAX));
    let starts = bands.iter().scan(0, |next, band| Some(std::mem::replace(next, *next + band.len())));
    let starts: Vec<_> = starts.collect();
    let band_of = |index| starts.partition_point(|&start| start <= index) - 1;
    let signposts: Vec<_> = (0..len).step_by(SIGNPOST).map(band_of).collect();
    let columns = (Vec::with_capacity(len), Vec::with_capacity(len));
    let (forms, measures) = tabulate(columns, len, budget, |index| {
        let mut band = signposts[index / SIGNPOST];
        while index - starts[band] >= bands[band].len() {
            band += 1;
        }
        let Candidate { start, split, len, measures, .. } = bands[band][index - starts[band]];
        (Form { start, split, len, kind: Kind::Eventually }, measures)
    })?;
    Ok(Ranked { events, forms, measures })
}

/// Support and then confidence, rounded. It never contradicts the result order, and tied rules have the same.
#[inline]
fn level(Candidate { measures, .. }: &Candidate) -> u64 {
    let confidence = f64::from(measures.satisfied) / f64::from(measures.triggered);
    u64::from(measures.support) << 32 | u64::from((confidence as f32).to_bits())
}

/// The lowest level of each band but the first, ascending.
fn borders(lists: &[Vec<Candidate>]) -> Vec<u64> {
    let total: usize = lists.iter().map(Vec::len).sum();
    let stride = BAND.max(total / MAX_BANDS) / SAMPLE;
    let mut levels: Vec<_> = lists.iter().flatten().step_by(stride).map(level).collect();
    levels.sort_unstable();
    let mut borders: Vec<_> = levels.into_iter().step_by(SAMPLE).skip(1).collect();
    borders.dedup();
    borders
}

/// Some rules, and their order by band.
struct Hand<'a> {
    rules: &'a [Candidate],
    order: Vec<u16>,
    /// Where each band starts in `order`, and where the last ends.
    starts: Vec<u32>,
}

impl<'a> Hand<'a> {
    fn deal(rules: &'a [Candidate], borders: &[u64]) -> Self {
        let band = |level| borders.partition_point(|&border| border <= level) as u16;
        let bands: Vec<_> = rules.iter().map(level).map(band).collect();
        let (mut order, mut starts) = (vec![0; rules.len()], vec![0; borders.len() + 2]);
        for &band in &bands {
            starts[usize::from(band)] += 1;
        }
        (1..starts.len()).for_each(|band| starts[band] += starts[band - 1]);
        for (index, &band) in bands.iter().enumerate().rev() {
            starts[usize::from(band)] -= 1;
            order[starts[usize::from(band)] as usize] = index as u16;
        }
        Self { rules, order, starts }
    }

    fn band(&self, band: usize) -> impl ExactSizeIterator<Item = Candidate> {
        let indexes = &self.order[self.starts[band] as usize..self.starts[band + 1] as usize];
        indexes.iter().map(|&index| self.rules[usize::from(index)])
    }
}

/// By support, confidence and length, all descending, and otherwise as they came.
fn sorted(rules: Vec<Candidate>, budget: &Budget) -> Result<Vec<Candidate>> {
    let key = |index: usize| {
        let rule = &rules[index];
        let (support, confidence) = (u128::from(rule.measures.support), rule.measures.confidence().rank());
        let standing = !(support << 96 | u128::from(confidence) << 32 | u128::from(rule.len));
        [(standing >> 64) as u64, standing as u64, index as u64]
    };
    let mut keys = tabulate(Vec::with_capacity(rules.len()), rules.len(), budget, key)?;
    let wide = |key: &[u64; 3]| u128::from(key[0]) << 64 | u128::from(key[1]);
    budget.sort(&mut keys, |a, b| (wide(a), a[2]).cmp(&(wide(b), b[2])))?;
    tabulate(Vec::with_capacity(keys.len()), keys.len(), budget, |index| rules[keys[index][2] as usize])
}

/// Adds a value for each index, on all threads, in stretches that are short enough to stop between.
fn tabulate<T: Send, C: ParallelExtend<T>>(
    mut values: C,
    len: usize,
    budget: &Budget,
    value: impl Fn(usize) -> T + Sync,
) -> Result<C> {
    const STRETCH: usize = 1 << 22;
    for start in (0..len).step_by(STRETCH) {
        budget.check()?;
        values
            .par_extend((start..len.min(start + STRETCH)).into_par_iter().with_min_len(4 * BAND).map(&value));
    }
    Ok(values)
}
