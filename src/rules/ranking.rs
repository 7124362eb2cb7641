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

/// Rules in result order, as columns.
#[derive(Default)]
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
    let rows = (0..len).into_par_iter().with_min_len(BAND).map_init(usize::default, |band, index| {
        while index >= starts[*band] + bands[*band].len() {
            *band += 1;
        }
        let Candidate { start, len, split, measures, .. } = bands[*band][index - starts[*band]];
        (Form { start, split, len, kind: Kind::Eventually }, measures)
    });
    let (forms, measures) = rows.unzip();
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
    let key = |(index, rule): (usize, &Candidate)| {
        let (support, confidence) = (u128::from(rule.measures.support), rule.measures.confidence().rank());
        let standing = !(support << 96 | u128::from(confidence) << 32 | u128::from(rule.len));
        [(standing >> 64) as u64, standing as u64, index as u64]
    };
    let mut keys: Vec<_> = rules.par_iter().enumerate().with_min_len(4 * BAND).map(key).collect();
    let wide = |key: &[u64; 3]| u128::from(key[0]) << 64 | u128::from(key[1]);
    budget.sort(&mut keys, |a, b| (wide(a), a[2]).cmp(&(wide(b), b[2])))?;
    Ok(keys.par_iter().with_min_len(4 * BAND).map(|key| rules[key[2] as usize]).collect())
}
