//! The sweep: visit each frequent whole once, and judge all its splits into premise and consequent together.
//!
//! A pattern carries its live splits down to its children.
//!
//! - A split is born at each pattern that has no filler and no ancestor with one (Theorem 2).
//! - It dies when its confidence falls too low, as a longer consequent never raises it (Theorem 1).
//! - It dies when a filler in its consequent lasts (Theorem 3, for this premise alone).
//! - A pattern that has no live split and can give birth to none is not expanded.

use std::ops::ControlFlow;
use std::time::Duration;

use super::{Candidates, Measures, Plan};
use crate::budget::{Budget, Claim};
use crate::search::{
    Bar, Explored, Filler, Layout, Node, Occurrences, Search, Task, Visitor, explore, zoomable,
};
use crate::{Result, Share};

type Whole = Node<dyn Occurrences>;

/// Support and confidence, as in the result order; then what else tells two groups of rules apart. Rules that
/// differ in any of these cannot make each other redundant, so each standing vouches for a result.
pub type Standing = (u32, Share, u32, u32);

impl Search for Plan {
    const NAME: &'static str = "rules";
    type Projection = dyn Occurrences;
    type Found = Candidates;

    fn lay_out(&self, claim: &mut Claim<'_>) -> Result<Box<dyn Layout<dyn Occurrences>>> {
        zoomable(&self.corpus, self.limits.min_support, claim)
    }

    fn explore(
        &self,
        layout: &dyn Layout<dyn Occurrences>,
        task: Task,
        slice: Option<Duration>,
        budget: &Budget,
    ) -> Result<Explored<Candidates>> {
        explore(layout, || Sweep::new(self), task, slice, budget)
    }
}

/// A premise, as seen from a pattern that it is a prefix of.
#[derive(Clone, Copy)]
struct Split {
    /// The length of the premise.
    at: u32,
    triggered: u32,
    satisfied: u32,
    /// The lowest `satisfied` that is confident enough.
    needed: u32,
    /// This split in the parent's frame.
    origin: usize,
    /// Whether a child has the same measures, which makes this rule redundant.
    outgrown: bool,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    /// Where this pattern's splits start.
    first: usize,
    support: u32,
    /// The instance support, or 0 until it is needed.
    instances: u32,
    /// Whether a child can still be a premise.
    fertile: bool,
}

/// One thread's state.
struct Sweep<'a> {
    plan: &'a Plan,
    bar: Option<Bar<'a, Standing>>,
    /// One for the root and one for each event of the pattern.
    frames: Vec<Frame>,
    /// The splits of all frames, end to end, and in each the shortest premise first.
    splits: Vec<Split>,
    fillers: Vec<Filler>,
    found: Candidates,
}

impl Visitor<dyn Occurrences> for Sweep<'_> {
    type Found = Candidates;

    fn min_support(&mut self) -> u32 {
        self.bar.as_mut().and_then(Bar::height).map_or(self.plan.limits.min_support, |(support, ..)| support)
    }

    fn enter(&mut self, whole: &mut Whole) -> bool {
        let parent = *self.frame();
        let frame = Frame { first: self.splits.len(), support: whole.support(), instances: 0, ..parent };
        self.frames.push(frame);
        self.inherit(whole, parent);
        self.measure(whole, parent);
        if self.bar.is_some() {
            self.offer(whole);
        }
        if self.is_barren() {
            return false;
        }
        let forced = self.force(whole);
        // At a leaf there is nothing to prune, and the final filter is the cheaper way to drop a rule.
        if whole.projection().counts_cheaply() && whole.children().is_empty() {
            return false;
        }
        self.prune(whole);
        !self.is_barren() && !whole.children().is_empty() && self.breed(whole, forced)
    }

    fn leave(&mut self, whole: &mut Whole) {
        if whole.is_owned() {
            self.report(whole);
        }
        let first = self.frame().first;
        self.splits.truncate(first);
        self.frames.pop();
    }

    fn size(&self) -> (usize, usize) {
        (self.found.len(), self.found.peak_bytes() + self.splits.capacity() * size_of::<Split>())
    }

    fn take(&mut self) -> Candidates {
        std::mem::take(&mut self.found)
    }
}

impl<'a> Sweep<'a> {
    fn new(plan: &'a Plan) -> Self {
        let frames = vec![Frame { fertile: true, ..Frame::default() }];
        let (splits, fillers, found) = Default::default();
        Self { plan, bar: plan.limits.top.map(|top| plan.leaders.bar(top)), frames, splits, fillers, found }
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the root's frame stays")
    }

    fn is_barren(&mut self) -> bool {
        let Frame { first, fertile, .. } = *self.frame();
        !fertile && first == self.splits.len()
    }

    fn instances(&mut self, whole: &mut Whole) -> u32 {
        let frame = self.frame();
        if frame.instances == 0 {
            frame.instances = whole.projection().instances();
        }
        frame.instances
    }

    /// Keeps the splits of the top frame that pass a test, which also sees the one kept before.
    fn retain(&mut self, mut keep: impl FnMut(&Split, Option<&Split>) -> bool) {
        let first = self.frame().first;
        let mut end = first;
        for index in first..self.splits.len() {
            let split = self.splits[index];
            let kept = keep(&split, self.splits[first..end].last());
            self.splits[end] = split;
            end += usize::from(kept);
        }
        self.splits.truncate(end);
    }

    /// Copies the parent's splits. Each lost sequence takes at least one satisfied trigger with it, and that
    /// bound kills many splits before anything is projected.
    fn inherit(&mut self, whole: &Whole, parent: Frame) {
        let (support, prefix) = (whole.support(), &whole.pattern()[..whole.pattern().len() - 1]);
        let bar = self.bar.as_mut().and_then(Bar::height).filter(|bar| bar.0 >= support);
        for origin in parent.first..self.splits.len() {
            let split = self.splits[origin];
            let satisfied = split.satisfied - (parent.support - support);
            let needed = bar.map_or(split.needed, |(_, confidence, ..)| confidence.of(split.triggered));
            if satisfied >= needed && self.plan.consequent.can_grow(&prefix[split.at as usize..]) {
                self.splits.push(Split { satisfied, needed, origin, outgrown: false, ..split });
            }
        }
    }

    /// Replaces the bounds by the true counts, and drops the splits that fall short.
    ///
    /// A split with one satisfied trigger a sequence is *settled*: it stays so, and needs no counting.
    fn measure(&mut self, whole: &mut Whole, parent: Frame) {
        let Frame { first, support, .. } = *self.frame();
        if let Some(unsettled) = self.splits[first..].iter().position(|split| split.satisfied > support) {
            let mut splits = &mut self.splits[first + unsettled..];
            self.frame().instances = whole.projection().satisfied(&mut |at, satisfied| {
                let Some(split) = splits.last_mut().filter(|split| split.at == at) else {
                    return ControlFlow::Continue(());
                };
                // If the last event has cost this premise nothing, it has cost the shorter ones nothing.
                let unchanged = std::mem::replace(&mut split.satisfied, satisfied) == satisfied;
                splits.split_off_last_mut();
                if splits.is_empty() || (unchanged && support == parent.support) {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            });
        }
        // Of two settled splits with equal triggers, the longer premise is redundant here and ever after.
        let merges = self.plan.limits.prunes_consequents();
        self.retain(|split, before| {
            let twin = |before: &Split| (before.satisfied, before.triggered) == (support, split.triggered);
            split.satisfied >= split.needed
                && !(merges && split.satisfied == support && before.is_some_and(twin))
        });
    }

    /// Applies Theorems 2 and 3. The last gap goes first: it is the cheapest to test, and kills the most.
    fn prune(&mut self, whole: &mut Whole) {
        let (limits, len) = (&self.plan.limits, whole.pattern().len() as u32);
        for gaps in [len - 1..len, 0..len - 1] {
            let Frame { first, fertile, .. } = *self.frame();
            let shortest =
                self.splits.get(first).filter(|_| limits.prunes_consequents()).map(|split| split.at);
            let lowest = if fertile && limits.prunes_premises() { 0 } else { shortest.unwrap_or(len) };
            if lowest >= gaps.end {
                return;
            }
            let Some(last) =
                whole.projection().last_filler(gaps.start.max(lowest)..gaps.end, &mut self.fillers)
            else {
                continue;
            };
            self.frame().fertile &= !limits.prunes_premises();
            if shortest.is_some() {
                self.kill(whole, last);
            }
            // Any filler does for a settled split. For another, one of the remaining fillers may yet last.
            let shortest = self.splits.get(first).map(|split| split.at).filter(|&at| at <= last.gap);
            if let Some(shortest) = shortest.filter(|_| limits.prunes_consequents()) {
                whole.projection().fillers(gaps.start.max(shortest)..last.gap + 1, &mut self.fillers);
                for index in 0..self.fillers.len() {
                    if self.fillers[index] != last {
                        self.kill(whole, self.fillers[index]);
                    }
                }
            }
        }
    }

    /// Drops the splits for which a filler lasts. They are the shortest premises.
    fn kill(&mut self, whole: &mut Whole, filler: Filler) {
        let Frame { first, support, .. } = *self.frame();
        let splits = &self.splits[first..];
        let exposed = &splits[..splits.partition_point(|split| split.at <= filler.gap)];
        let settled = exposed.iter().rposition(|split| split.satisfied == support).map_or(0, |last| last + 1);
        let mut lasts = |split: &Split| whole.projection().lasts(filler, split.at);
        let killed = match &exposed[settled..] {
            [next, rest @ ..] if lasts(next) => settled + 1 + rest.partition_point(lasts),
            _ => settled,
        };
        self.splits.drain(first..first + killed);
    }

    /// If one event comes next in every sequence, it is a filler for every other child. Where that kills all
    /// that they could inherit, takes this step alone.
    fn force(&mut self, whole: &mut Whole) -> bool {
        let (Frame { first, support, fertile, .. }, limits) = (*self.frame(), &self.plan.limits);
        let settled = self.splits[first..].iter().all(|split| split.satisfied == support);
        if settled
            && limits.prunes_premises()
            && limits.prunes_consequents()
            && let Some(child) = whole.projection().forced(support)
            && (!fertile || self.instances(whole) == support)
        {
            whole.force(child);
            return true;
        }
        false
    }

    /// Starts a split with the whole pattern as its premise, if it may, and says whether any descendant can be
    /// a wanted rule. A required event can come later only if it is a frequent child now.
    fn breed(&mut self, whole: &mut Whole, forced: bool) -> bool {
        let Plan { limits, premise, consequent, .. } = self.plan;
        let Frame { first, fertile, .. } = *self.frame();
        let (at, triggered) = (whole.pattern().len() as u32, self.instances(whole));
        if fertile && premise.is_complete(whole.pattern()) {
            let needed = limits.min_confidence.of(triggered);
            self.splits.push(Split {
                at,
                triggered,
                satisfied: triggered,
                needed,
                origin: 0,
                outgrown: false,
            });
        }
        let (pattern, children) = whole.pattern_and_children();
        let is_ahead = |step| forced || children.binary_search_by_key(&step, |child| child.step).is_ok();
        let can_finish = |events| consequent.can_grow(events) && consequent.missing(events).all(is_ahead);
        let fertile =
            fertile && premise.can_grow(pattern) && premise.missing(pattern).all(is_ahead) && can_finish(&[]);
        self.frame().fertile = fertile;
        fertile || self.splits[first..].iter().any(|split| can_finish(&pattern[split.at as usize..]))
    }

    /// The measures of a split of the top frame, if it is a wanted rule.
    fn rule(&mut self, whole: &mut Whole, split: Split) -> Option<Measures> {
        let consequent = &whole.pattern()[split.at as usize..];
        if consequent.is_empty() || !self.plan.consequent.is_complete(consequent) {
            return None;
        }
        let (Split { satisfied, triggered, .. }, instance_support) = (split, self.instances(whole));
        (instance_support >= self.plan.limits.min_instance_support).then_some(Measures {
            support: whole.support(),
            instance_support,
            satisfied,
            triggered,
        })
    }

    /// Raises the bar of a search for the top rules, before the descendants have to clear it.
    fn offer(&mut self, whole: &mut Whole) {
        let mut fingerprint = None;
        for index in self.frame().first..self.splits.len() {
            if let (Some(rule), Some(bar)) = (self.rule(whole, self.splits[index]), &mut self.bar) {
                let fingerprint = *fingerprint.get_or_insert_with(|| whole.projection().fingerprint());
                bar.offer((rule.support, rule.confidence(), rule.instance_support, fingerprint));
            }
        }
    }

    /// Keeps the pattern's rules, except those that a neighbour plainly makes redundant.
    fn report(&mut self, whole: &mut Whole) {
        let [.., parent, frame] = self.frames[..] else { return };
        let (mut fingerprint, mut last_confidence) = (None, None);
        for index in frame.first..self.splits.len() {
            let split = self.splits[index];
            let Some(rule) = self.rule(whole, split) else { continue };
            if !self.plan.limits.keep_all {
                let origin = &mut self.splits[split.origin];
                origin.outgrown |= (parent.support, parent.instances, origin.satisfied)
                    == (rule.support, rule.instance_support, rule.satisfied);
                if last_confidence.replace(rule.confidence()) == Some(rule.confidence()) || split.outgrown {
                    continue;
                }
            }
            let fingerprint = *fingerprint.get_or_insert_with(|| whole.projection().fingerprint());
            self.found.push(whole.pattern(), split.at, rule, fingerprint);
        }
    }
}
