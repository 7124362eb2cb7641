//! Keeping the frequent patterns exact as sequences come and go.
//!
//! A [`Store`] has the exact count of every pattern that reached a *floor*, somewhat below the threshold, when
//! it was built. An update subtracts what the old sequences held and adds what the new ones hold. A pattern that
//! is not stored had less than the floor, so it can be frequent only if the sequences added since then make up
//! the difference: those alone are mined, and the finds counted in all the data. Whenever that would cost more
//! than it saves, the store is built anew.

mod ledger;
mod saved;
mod walks;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

pub use self::ledger::{Edit, Ledger};
pub use self::saved::{decode, encode};
use super::growth::Grown;
use super::probe::Probe;
use super::search::Ground;
use super::tree::{ABSENT, renamed};
use super::{PatternTable, Tree};
use crate::Result;
use crate::budget::Budget;
use crate::database::Database;
use crate::simd::LANES;

/// So many patterns are always cheaper to count than to mine.
const FEW_FINDS: usize = 256;

/// So many supports are enough to judge their median.
const SAMPLE: usize = 4096;

/// The counts of some patterns in a [`Ledger`]. An update makes a new store, so a failed one changes nothing.
#[derive(Clone)]
pub struct Store {
    tree: Arc<Tree>,
    counts: Vec<u32>,
    min_support: u32,
    /// A pattern that is not stored has less than this outside the recent sequences.
    floor: u32,
    /// A pattern that is not stored has less than this in all. At most `min_support`.
    ceiling: u32,
    /// The serials of the sequences that were added, or appended to, since the store was built.
    recent: Vec<u64>,
    /// The finds of the last search among them. They multiply from one search to the next.
    strain: usize,
}

/// What differs between the frequent patterns of two stores.
pub struct Changes {
    /// Those of the new store alone.
    pub appeared: PatternTable,
    /// Those of the old store alone, with their old supports.
    pub vanished: PatternTable,
    /// The number of those of both.
    pub kept: usize,
}

impl Store {
    /// A store of exactly the frequent patterns, which leaves no room for the threshold to fall.
    pub fn bare(table: &PatternTable, min_support: u32) -> Self {
        let mut counts = vec![0; table.tree.size()];
        table.rows.iter().for_each(|row| counts[row.node as usize] = row.support);
        let (tree, recent) = (Arc::clone(&table.tree), Vec::new());
        Self { tree, counts, min_support, floor: min_support, ceiling: min_support, recent, strain: 0 }
    }

    /// Mines a ledger twice: to learn the size of the answer, and then with a margin in proportion to it.
    pub fn new(ledger: &Ledger, min_support: u32, budget: &Budget) -> Result<Self> {
        let database = ledger.content(budget)?;
        Self::build(&database, min_support, min_support, 0, budget)?.rebuilt(&database, min_support, budget)
    }

    /// A new store of about twice the answer. Patterns multiply about as fast below a threshold as they thin out
    /// above it, so the floor is to the threshold as this store's threshold is to its median support.
    fn rebuilt(&self, database: &Database, min_support: u32, budget: &Budget) -> Result<Self> {
        let answer = self.frequent();
        let mut floor = min_support - min_support.div_ceil(4).min(min_support - 1);
        if answer > SAMPLE {
            let sample = self.counts.iter().step_by(answer / SAMPLE);
            let mut supports: Vec<_> = sample.filter(|&&count| count >= self.min_support).collect();
            supports.sort_unstable();
            if let Some(&&median) = supports.get(supports.len() / 2) {
                let mirrored = u64::from(min_support) * u64::from(self.min_support) / u64::from(median);
                floor = floor.max(mirrored as u32);
            }
        }
        Self::build(database, min_support, floor, answer, budget)
    }

    fn build(
        database: &Database,
        min_support: u32,
        floor: u32,
        expected: usize,
        budget: &Budget,
    ) -> Result<Self> {
        let (Grown { tree, supports, .. }, floor) =
            walks::with_margin(database, min_support, floor, expected, budget)?;
        Ok(Self {
            tree: Arc::new(tree),
            counts: supports,
            min_support,
            floor,
            ceiling: floor,
            recent: Vec::new(),
            strain: 0,
        })
    }

    /// The threshold.
    pub fn min_support(&self) -> u32 {
        self.min_support
    }

    /// The number of frequent patterns.
    pub fn frequent(&self) -> usize {
        self.counts.iter().map(|&count| u32::from(count >= self.min_support)).sum::<u32>() as usize
    }

    /// The frequent patterns, in result order.
    pub fn patterns(&self) -> PatternTable {
        self.patterns_where(|_| true)
    }

    fn patterns_where(&self, is_wanted: impl Fn(usize) -> bool) -> PatternTable {
        let is_wanted = |node| (self.counts[node] >= self.min_support) & is_wanted(node);
        PatternTable::ranked(Arc::clone(&self.tree), &self.counts, is_wanted)
    }

    /// The store for a ledger to which `edit` has just been applied.
    pub fn updated(&self, ledger: &Ledger, edit: &Edit, min_support: u32, budget: &Budget) -> Result<Self> {
        let answer = self.frequent();
        if min_support >= self.floor
            && edit.len() <= ledger.len() / 8 + LANES
            && let Some(store) = self.repaired(ledger, edit, min_support, answer, budget)?
        {
            return Ok(store);
        }
        self.rebuilt(&ledger.content(budget)?, min_support, budget)
    }

    /// The same without starting over, unless that takes too much work.
    fn repaired(
        &self,
        ledger: &Ledger,
        edit: &Edit,
        min_support: u32,
        answer: usize,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let is_strained = self.strain > answer / 10 + FEW_FINDS;
        let ceiling = self.ceiling.saturating_add(edit.grown().count() as u32);
        // A strained store serves while the threshold rises, since a margin reaches further from a lower one.
        if is_strained && ceiling > min_support && min_support <= self.min_support {
            return Ok(None);
        }
        // So many of the probe's words take less time than mining, which grows with patterns and events alike.
        let allowance = Allowance(AtomicU64::new((50 * answer + 80 * ledger.events() + (1 << 16)) as u64));
        let mut store = Self { min_support, ceiling, ..self.clone() };
        let [removed, added] = ledger.difference(edit, budget)?;
        for (database, sign) in [(removed, u32::MAX), (added, 1)] {
            if !tally(&self.tree, &database, sign, &mut store.counts, &allowance, budget)? {
                return Ok(None);
            }
        }
        store.recent.extend(edit.grown());
        if store.ceiling <= min_support {
            return Ok(Some(store));
        }

        // A share rises as sequences come and falls back as others go. One search can serve both.
        store.ceiling = if is_strained { min_support } else { min_support.min(self.min_support) };
        store.recent.retain(|&serial| ledger.has(serial));
        store.recent.sort_unstable();
        store.recent.dedup();
        if store.recent.len() > ledger.len() / 3 + LANES {
            return Ok(None);
        }
        store.completed(ledger, answer / 2 + FEW_FINDS, &allowance, budget)
    }

    /// Adds the patterns that reach the ceiling and are not stored. Most finds fall short, so only those that extend
    /// a stored pattern by one item are counted at first, and longer ones only below the few that pass.
    fn completed(
        mut self,
        ledger: &Ledger,
        limit: usize,
        allowance: &Allowance,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let (recent, mut content) = (ledger.part(&self.recent, budget)?, None);
        let mut news: Option<(Tree, Vec<u32>)> = None;
        for _ in 0..2 {
            let below = news.as_ref().map(|(tree, _)| tree);
            let Some(finds) = walks::unstored(&recent, &self, below, limit, budget)? else { return Ok(None) };
            if below.is_none() {
                self.strain = finds.tree.size();
            }
            if finds.tree.size() == 1 {
                return Ok(Some(self));
            }
            let content = match &mut content {
                Some(content) => content,
                none => none.insert(ledger.content(budget)?),
            };
            let mut counts = vec![0; finds.tree.size()];
            if !tally(&finds.tree, content, 1, &mut counts, allowance, budget)? {
                return Ok(None);
            }
            let is_new =
                counts.iter().zip(&finds.supports).map(|(&count, &found)| found > 0 && count >= self.ceiling);
            let (tree, nodes) = finds.tree.pruned(is_new.collect());
            if tree.size() == 1 {
                return Ok(Some(self));
            }
            let counts =
                counts.into_iter().zip(nodes).filter_map(|(count, node)| (node != ABSENT).then_some(count));
            news = Some((tree, counts.collect()));
        }
        if let Some((tree, counts)) = news {
            let (tree, counts) = self.tree.union(&self.counts, &tree, &counts)?;
            (self.tree, self.counts) = (Arc::new(tree), counts);
        }
        Ok(Some(self))
    }

    /// What has changed since an older store.
    pub fn since(&self, old: &Self) -> Changes {
        let [appeared, vanished] = if Arc::ptr_eq(&self.tree, &old.tree) {
            [(self, old), (old, self)].map(|(a, b)| a.patterns_where(|node| b.counts[node] < b.min_support))
        } else {
            let [mut ours, mut theirs] = [self, old].map(|store| vec![true; store.tree.size()]);
            for (node, place) in self.tree.places_in(&old.tree).into_iter().enumerate() {
                if place != ABSENT {
                    ours[node] = old.counts[place as usize] < old.min_support;
                    theirs[place as usize] = self.counts[node] < self.min_support;
                }
            }
            [self.patterns_where(|node| ours[node]), old.patterns_where(|node| theirs[node])]
        };
        Changes { kept: self.frequent() - appeared.len(), appeared, vanished }
    }
}

/// The work that an update may still do before it starts over.
struct Allowance(AtomicU64);

impl Allowance {
    fn spend(&self, work: u64) -> bool {
        let left = self.0.load(Relaxed).saturating_sub(work);
        self.0.store(left, Relaxed);
        left > 0
    }
}

/// Adds `sign` to the count of a node for each sequence that contains it. Says whether the allowance was enough.
fn tally(
    tree: &Tree,
    database: &Database,
    sign: u32,
    counts: &mut [u32],
    allowance: &Allowance,
    budget: &Budget,
) -> Result<bool> {
    let items = tree.items_of(database.alphabet());
    let known: Vec<u32> = items.iter().map(|&item| u32::from(item != ABSENT)).collect();
    let mut corpus = Arc::unwrap_or_clone(Ground::new(database, &known, 1, budget)?.corpus);
    let items: Vec<_> = corpus.alphabet.iter().map(|&event| items[event as usize]).collect();
    corpus.events.iter_mut().for_each(|step| *step = renamed(*step, &items));

    let groups = corpus.len().div_ceil(LANES);
    let shares = rayon::current_num_threads().min(groups / 8).max(1);
    let count = |share: usize, counts: &mut [u32]| {
        let mut probe = Probe::new(tree.alphabet().len(), budget);
        for group in (share..groups).step_by(shares) {
            let end = corpus.len() - group * LANES;
            let members = end.saturating_sub(LANES)..end;
            let sequences = members.clone().map(|index| corpus.sequence(index));
            if !allowance.spend(Probe::cost(sequences.clone(), corpus.alphabet.len())) {
                return Ok(false);
            }
            probe.load(sequences)?;
            // The weight of every set of the low eight lanes, and of the high.
            let mut sums = [[0u32; 256]; 2];
            for (lane, weight) in corpus.weights[members].iter().enumerate() {
                let (without, with) = sums[lane / 8].split_at_mut(1 << (lane % 8));
                with.iter_mut()
                    .zip(without)
                    .for_each(|(with, sum)| *with = sum.wrapping_add(weight.wrapping_mul(sign)));
            }
            let work = probe.walk(tree, |node, lanes| {
                let weight =
                    sums[0][usize::from(lanes & 0xFF)].wrapping_add(sums[1][usize::from(lanes >> 8)]);
                counts[node] = counts[node].wrapping_add(weight);
                true
            })?;
            allowance.spend(work);
        }
        Ok(true)
    };
    let mut others = vec![Vec::new(); shares - 1];
    let columns = others.par_iter_mut().map(|column| {
        *column = vec![0; tree.size()];
        &mut column[..]
    });
    let columns = columns.chain([&mut *counts]).enumerate();
    let is_done = columns.map(|(share, column)| count(share, column)).try_reduce(|| true, |a, b| Ok(a && b));
    for column in others {
        counts.iter_mut().zip(column).for_each(|(count, more)| *count = count.wrapping_add(more));
    }
    is_done
}
