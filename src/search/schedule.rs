//! Spreading a walk over threads, and cutting it into tasks for other machines.
//!
//! There is one task at first. Whenever a thread has nothing to do, a busy one splits off its largest
//! pending subtrees, so the work balances however lopsided the tree is and however few the sequences.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::Scope;

use super::walk::{WHOLE, Walker};
use super::{Layout, Projection, Task, Visitor};
use crate::Result;
use crate::budget::Budget;

/// The outcome of [`explore`].
pub struct Explored<F> {
    /// What each finished task yielded, in no order.
    pub found: Vec<(Task, F)>,
    /// What there was no time for.
    pub left: Vec<Task>,
}

impl<F> Explored<F> {
    /// The results, as one walk over the whole tree would have found them.
    pub fn in_order(mut self) -> Vec<F> {
        self.found.sort_unstable_by(|a, b| a.0.start.cmp(&b.0.start));
        self.found.into_iter().map(|(_, found)| found).collect()
    }
}

/// Walks a task on the current pool, with one visitor a thread. After `slice`, each thread returns its rest as
/// two neighbouring tasks, or one.
pub fn explore<P: Projection + ?Sized, V: Visitor<P>>(
    layout: &dyn Layout<P>,
    visitor: impl Fn() -> V + Sync,
    task: Task,
    slice: Option<Duration>,
    budget: &Budget,
) -> Result<Explored<V::Found>> {
    let crew = Crew {
        hire: &|| Walker::new(layout.project(), visitor(), budget),
        idle: Mutex::default(),
        tasks: AtomicUsize::new(0),
        threads: rayon::current_num_threads(),
        deadline: slice.map(|slice| Instant::now() + slice),
        explored: Mutex::new(Explored { found: Vec::new(), left: Vec::new() }),
    };
    budget.begin(WHOLE);
    rayon::scope(|scope| crew.start(scope, task));
    // A walker fails only because the budget has stopped.
    budget.check()?;
    lock(&crew.idle).drain(..).for_each(|walker| layout.reclaim(walker.retire()));
    Ok(crew.explored.into_inner().unwrap_or_else(PoisonError::into_inner))
}

struct Crew<'a, P: Projection + ?Sized, V: Visitor<P>> {
    hire: &'a (dyn Fn() -> Walker<'a, P, V> + Sync),
    idle: Mutex<Vec<Walker<'a, P, V>>>,
    /// The tasks that are running or waiting for a thread.
    tasks: AtomicUsize,
    threads: usize,
    deadline: Option<Instant>,
    explored: Mutex<Explored<V::Found>>,
}

impl<P: Projection + ?Sized, V: Visitor<P>> Crew<'_, P, V> {
    fn start<'s>(&'s self, scope: &Scope<'s>, task: Task) {
        self.tasks.fetch_add(1, Relaxed);
        scope.spawn(move |scope| {
            let rested = lock(&self.idle).pop();
            let mut walker = rested.unwrap_or_else(self.hire);
            let outcome = walker.run(&task, |node| {
                if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    lock(&self.explored)
                        .left
                        .extend([node.split(), node.resign()].into_iter().flatten().rev());
                } else if self.tasks.load(Relaxed) < self.threads
                    && node.has_spare_work()
                    && let Some(task) = node.split()
                {
                    self.start(scope, task);
                }
            });
            if let Ok(found) = outcome {
                lock(&self.explored).found.push((task, found));
                lock(&self.idle).push(walker);
            }
            self.tasks.fetch_sub(1, Relaxed);
        });
    }
}

/// A panic elsewhere reaches the caller through the scope, so poison can be ignored.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
