//! One thread's depth-first walk over the tree of frequent patterns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Child, Projection, Step};
use crate::Result;
use crate::budget::{Budget, Claim};

/// The units of progress in a whole tree.
pub(super) const WHOLE: u64 = 1 << 40;

/// Roughly the rows handled between two reports to the budget.
const EFFORT: u64 = 1 << 16;

/// A stretch of the walk: the unit of work for threads and for machines alike.
///
/// The walk reaches patterns in dictionary order, and a task has those from `start` up to but not including `end`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// The first pattern.
    pub start: Vec<Step>,
    /// The first pattern of the next task, or empty if there is none.
    pub end: Vec<Step>,
}

impl Task {
    /// The whole tree.
    pub const ALL: Self = Self { start: Vec::new(), end: Vec::new() };

    /// The steps from a pattern that lead to something in this task.
    fn steps(&self, pattern: &[Step]) -> Range<Step> {
        let first = self.start.strip_prefix(pattern).and_then(<[_]>::first).copied().unwrap_or(0);
        match self.end.strip_prefix(pattern) {
            Some([last]) => first..*last,
            Some([last, ..]) => first..last + 1,
            _ => first..Step::MAX,
        }
    }
}

/// Decides what a walk keeps and where it stops. Patterns come in the order of their steps.
pub trait Visitor<P: Projection + ?Sized>: Send {
    /// What a task yields.
    type Found: Send;

    /// The support below which patterns are not visited. It may rise during the walk.
    fn min_support(&mut self) -> u32;

    /// Arrives at a pattern, and says whether to visit its children.
    fn enter(&mut self, node: &mut Node<P>) -> bool;

    /// Leaves a pattern, after the children that this task has kept.
    fn leave(&mut self, node: &mut Node<P>);

    /// How many results are held, and in how many bytes.
    fn size(&self) -> (usize, usize);

    /// Hands over the results.
    fn take(&mut self) -> Self::Found;
}

/// The pattern that a walk stands on. Nothing is computed for it until a visitor asks.
pub struct Node<P: ?Sized> {
    projection: Box<P>,
    pattern: Vec<Step>,
    /// One for the root and one for each step of `pattern`.
    frames: Vec<Frame>,
    /// The children of all frames, end to end.
    children: Vec<Child>,
    min_support: u32,
    /// What is left of it after any splitting.
    task: Task,
}

#[derive(Default)]
struct Frame {
    child: Child,
    projected: bool,
    counted: bool,
    /// Where this frame's children start.
    first: usize,
    /// The children still to visit.
    pending: Range<usize>,
    /// The progress that this subtree stands for; once it is expanded, that of a unit of a child's support.
    worth: f64,
}

impl<P: Projection + ?Sized> Node<P> {
    /// The pattern.
    pub fn pattern(&self) -> &[Step] {
        &self.pattern
    }

    /// The sequences that contain it.
    pub fn support(&self) -> u32 {
        self.frames[self.pattern.len()].child.support
    }

    /// Whether this task reports the pattern. Otherwise the walk only passes through it, on its way to the
    /// task's start.
    pub fn is_owned(&self) -> bool {
        self.pattern.len() >= self.task.start.len() || !self.task.start.starts_with(&self.pattern)
    }

    /// The projection on the pattern.
    #[inline]
    pub fn projection(&mut self) -> &mut P {
        let frame = &mut self.frames[self.pattern.len()];
        if !std::mem::replace(&mut frame.projected, true) {
            self.projection.push(frame.child);
        }
        &mut self.projection
    }

    /// The frequent extensions, in the order of their steps.
    #[inline]
    pub fn children(&mut self) -> &[Child] {
        self.projection();
        let frame = &mut self.frames[self.pattern.len()];
        if !std::mem::replace(&mut frame.counted, true) {
            self.projection.children(self.min_support, &mut self.children);
        }
        &self.children[frame.first..]
    }

    /// Makes a [forced](Projection::forced) child the only one, before the others are even counted.
    pub fn force(&mut self, child: Child) {
        let frame = &mut self.frames[self.pattern.len()];
        frame.counted = true;
        self.children.truncate(frame.first);
        self.children.push(child);
    }

    /// Both at once, which the borrow checker would not allow of two calls.
    pub fn pattern_and_children(&mut self) -> (&[Step], &[Child]) {
        let count = self.children().len();
        (&self.pattern, &self.children[self.children.len() - count..])
    }

    /// Makes the task's children pending, and returns the progress made if there are none at all.
    fn expand(&mut self) -> f64 {
        let steps = self.task.steps(&self.pattern);
        let children = self.children();
        let total: u64 = children.iter().map(|child| u64::from(child.support)).sum();
        let index = |step| children.partition_point(|child| child.step < step);
        let chosen =
            if steps == (0..Step::MAX) { 0..children.len() } else { index(steps.start)..index(steps.end) };
        let frame = &mut self.frames[self.pattern.len()];
        frame.pending = frame.first + chosen.start..frame.first + chosen.end;
        if total == 0 {
            return frame.worth;
        }
        frame.worth /= total as f64;
        0.0
    }

    fn push(&mut self, child: Child, worth: f64) {
        self.pattern.push(child.step);
        self.frames.push(Frame { child, worth, first: self.children.len(), ..Frame::default() });
    }

    fn pop(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.children.truncate(frame.first);
        if self.pattern.pop().is_some() && frame.projected {
            self.projection.pop();
        }
    }

    /// Whether there is work to give away and still some to keep.
    pub(super) fn has_spare_work(&self) -> bool {
        self.frames.iter().rev().flat_map(|frame| frame.pending.clone()).nth(1).is_some()
    }

    /// Gives up the later half of the pending children nearest the root, which are the largest subtrees.
    pub(super) fn split(&mut self) -> Option<Task> {
        let depth = self.frames.iter().position(|frame| !frame.pending.is_empty())?;
        let pending = &self.frames[depth].pending;
        Some(self.cut(depth, pending.start + pending.len() / 2))
    }

    /// Gives up all that is pending.
    pub(super) fn resign(&mut self) -> Option<Task> {
        let depth = self.frames.iter().rposition(|frame| !frame.pending.is_empty())?;
        Some(self.cut(depth, self.frames[depth].pending.start))
    }

    /// Ends the task at a pending child, and returns the rest.
    fn cut(&mut self, depth: usize, child: usize) -> Task {
        self.frames[..depth].iter_mut().for_each(|frame| frame.pending = 0..0);
        self.frames[depth].pending.end = child;
        let start = [&self.pattern[..depth], &[self.children[child].step]].concat();
        Task { end: std::mem::replace(&mut self.task.end, start.clone()), start }
    }
}

/// A visitor with its projection, good for one task after another.
pub(super) struct Walker<'a, P: ?Sized, V> {
    node: Node<P>,
    visitor: V,
    budget: &'a Budget,
    claim: Claim<'a>,
    /// The bytes of the results handed over so far.
    yielded: usize,
    /// The results of this task that the budget knows of.
    reported: usize,
    progress: f64,
    examined: u64,
}

impl<'a, P: Projection + ?Sized, V: Visitor<P>> Walker<'a, P, V> {
    pub fn new(projection: Box<P>, visitor: V, budget: &'a Budget) -> Self {
        let (pattern, frames, children) = Default::default();
        let node = Node { projection, pattern, frames, children, min_support: 0, task: Task::ALL };
        Self {
            node,
            visitor,
            budget,
            claim: budget.claim(),
            yielded: 0,
            reported: 0,
            progress: 0.0,
            examined: 0,
        }
    }

    /// Walks a task. Every so often, `share` may split off some of the work.
    pub fn run(&mut self, task: &Task, mut share: impl FnMut(&mut Node<P>)) -> Result<V::Found> {
        self.node.task.clone_from(task);
        self.node.min_support = self.visitor.min_support();
        self.node.frames.push(Frame { projected: true, worth: WHOLE as f64, ..Frame::default() });
        self.node.expand();

        let (mut effort, mut debt) = (0, 0u64);
        while let Some(frame) = self.node.frames.last_mut() {
            let Some(index) = frame.pending.next() else {
                if !self.node.pattern.is_empty() {
                    self.visitor.leave(&mut self.node);
                }
                self.node.pop();
                continue;
            };
            let child = self.node.children[index];
            let worth = frame.worth * f64::from(child.support);
            self.node.min_support = self.visitor.min_support();
            if child.support < self.node.min_support {
                self.progress += worth;
                continue;
            }
            self.node.push(child, worth);
            let depth = self.node.pattern.len();
            self.progress += if self.visitor.enter(&mut self.node) { self.node.expand() } else { worth };

            self.budget.check()?;
            let cost = u64::from(child.support) + 16 * depth as u64;
            effort += cost;
            let is_owned = self.node.is_owned();
            self.examined += u64::from(is_owned);
            // Whoever takes over has to walk the path again, so a task first does as much as its own path cost.
            debt = if is_owned { debt.saturating_sub(cost) } else { debt + cost };
            if effort >= EFFORT {
                effort = 0;
                self.report()?;
                if debt == 0 {
                    share(&mut self.node);
                }
            }
        }
        self.report()?;
        self.yielded += self.visitor.size().1;
        self.reported = 0;
        Ok(self.visitor.take())
    }

    /// The projection, which is on the empty pattern after every task that has ended well.
    pub fn retire(self) -> Box<P> {
        self.node.projection
    }

    #[allow(clippy::cast_sign_loss)]
    fn report(&mut self) -> Result<()> {
        let (found, bytes) = self.visitor.size();
        self.budget.advance(std::mem::take(&mut self.progress) as u64);
        self.budget.count_examined(std::mem::take(&mut self.examined));
        self.budget.count_found((found - std::mem::replace(&mut self.reported, found)) as u64);
        let stack = self.node.projection.bytes() + self.node.children.capacity() * size_of::<Child>();
        self.claim.resize(self.yielded + bytes + stack)
    }
}
