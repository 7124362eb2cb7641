//! Limits on a job's time and memory, its progress, and the way to cancel it.
//!
//! Workers touch only atomics here. Whoever started the job calls [`Budget::watch`] a few times a second.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use rayon::slice::ParallelSliceMut;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result};

/// A job below this size is not worth asking the system how much memory is left.
const TRIFLE: usize = 1 << 22;

/// What a job may spend, and how far it has come. Shared by all its threads.
pub struct Budget {
    started: Instant,
    timeout: Option<Duration>,
    max_memory: Option<usize>,
    default_memory: LazyLock<usize>,
    memory: AtomicUsize,
    stopped: OnceLock<Error>,
    done: AtomicU64,
    total: AtomicU64,
    found: AtomicU64,
    examined: AtomicU64,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Budget {
    /// Starts the clock. Without `max_memory`, the job gets half of what the process can still use.
    pub fn new(timeout: Option<Duration>, max_memory: Option<usize>) -> Self {
        Self {
            started: Instant::now(),
            timeout,
            max_memory,
            default_memory: LazyLock::new(|| {
                usable_memory().map_or(usize::MAX, |bytes| (bytes / 2) as usize)
            }),
            memory: AtomicUsize::new(0),
            stopped: OnceLock::new(),
            done: AtomicU64::new(0),
            total: AtomicU64::new(0),
            found: AtomicU64::new(0),
            examined: AtomicU64::new(0),
        }
    }

    /// Fails once the job must stop. It costs one load, and belongs in every loop that can run long.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.stopped.get().map_or(Ok(()), |reason| Err(reason.clone()))
    }

    /// Makes every later [`check`](Self::check) fail. The first reason given stays.
    pub fn stop(&self, reason: Error) {
        self.stopped.get_or_init(|| reason);
    }

    /// Stops the job if its time is up.
    pub fn watch(&self) {
        if let Some(timeout) = self.timeout.filter(|&timeout| self.started.elapsed() >= timeout) {
            self.stop(Error::Limit(format!("not finished after timeout={} seconds", timeout.as_secs_f64())));
        }
    }

    /// A claim on memory, empty at first.
    pub fn claim(&self) -> Claim<'_> {
        Claim { budget: self, bytes: 0 }
    }

    /// Sorts on all threads, in pieces that are short enough to stop between.
    pub fn sort<T: Send>(
        &self,
        items: &mut [T],
        order: impl Fn(&T, &T) -> Ordering + Copy + Send + Sync,
    ) -> Result<()> {
        self.check()?;
        if items.len() <= 1 << 22 {
            // On one thread, the standard library's sort is the faster.
            if items.len() <= 1 << 14 || rayon::current_num_threads() == 1 {
                items.sort_unstable_by(order);
            } else {
                items.par_sort_unstable_by(order);
            }
            return Ok(());
        }
        let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, order);
        let (low, high) = rayon::join(|| self.sort(low, order), || self.sort(high, order));
        low.and(high)
    }

    /// Starts a stage of `total` units of work.
    pub fn begin(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Reports `units` more of the stage as done.
    pub fn advance(&self, units: u64) {
        self.done.fetch_add(units, Relaxed);
    }

    /// Reports `count` more results or candidates.
    pub fn count_found(&self, count: u64) {
        self.found.fetch_add(count, Relaxed);
    }

    /// Reports `count` more patterns or pairs as examined.
    pub fn count_examined(&self, count: u64) {
        self.examined.fetch_add(count, Relaxed);
    }

    /// The patterns or pairs examined so far: a measure of work that no language or machine changes.
    pub fn examined(&self) -> u64 {
        self.examined.load(Relaxed)
    }

    /// The part of the current stage that is done, from 0 to 1.
    pub fn done(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }

    /// The results or candidates reported so far.
    pub fn found(&self) -> u64 {
        self.found.load(Relaxed)
    }

    /// The bytes claimed at present.
    pub fn memory(&self) -> usize {
        self.memory.load(Relaxed)
    }

    /// The bytes that may be claimed.
    pub fn max_memory(&self) -> usize {
        self.max_memory.unwrap_or_else(|| *self.default_memory)
    }
}

/// Memory counted against a [`Budget`] until this is dropped.
pub struct Claim<'a> {
    budget: &'a Budget,
    bytes: usize,
}

impl Claim<'_> {
    /// Changes the claim to `bytes`. If the job then holds too much, it is stopped.
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        let budget = self.budget;
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        let total = budget.memory.fetch_add(change, Relaxed).wrapping_add(change);
        if (total > TRIFLE || budget.max_memory.is_some()) && total > budget.max_memory() {
            let megabytes = budget.max_memory() as f64 / 1e6;
            budget.stop(Error::Limit(format!("more memory is needed than max_memory={megabytes:.1}MB")));
        }
        budget.check()
    }

    /// Adds `bytes` to the claim.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.bytes + bytes)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.budget.memory.fetch_sub(self.bytes, Relaxed);
    }
}

/// The least of what the machine, the container and `ulimit` still leave this process.
fn usable_memory() -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
    let process = system.process(pid)?;

    // A container's `free_memory` counts the page cache as used, although the kernel gives it back.
    let containers = [system.cgroup_limits(), process.cgroup_limits()];
    let caps = containers.into_iter().flatten().map(|cap| cap.total_memory.saturating_sub(cap.rss));
    #[cfg(unix)]
    let caps = caps.chain(
        [(rlimit::Resource::AS, process.virtual_memory()), (rlimit::Resource::DATA, process.memory())]
            .into_iter()
            .filter_map(|(resource, used)| Some(resource.get_soft().ok()?.saturating_sub(used))),
    );
    caps.chain([system.available_memory()]).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropped_claims_give_their_memory_back() {
        let budget = Budget::new(None, Some(100));
        budget.claim().resize(80).unwrap();
        let mut claim = budget.claim();
        claim.resize(80).unwrap();
        assert!(matches!(claim.grow(21), Err(Error::Limit(_))));
        assert!(budget.check().is_err());
    }

    #[test]
    fn the_default_limit_comes_from_the_system() {
        assert!((TRIFLE..usize::MAX).contains(&Budget::default().max_memory()));
    }
}
