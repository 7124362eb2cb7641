//! Finding the best few results without being told a threshold.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::schedule::lock;
use crate::Result;

/// Searches with ever lower thresholds, from `highest` to `lowest`, until the result is `enough`.
///
/// A depth-first search that started at the lowest would sink into rare patterns before it met good ones.
pub fn deepen<T>(
    highest: u32,
    lowest: u32,
    mut search: impl FnMut(u32) -> Result<T>,
    enough: impl Fn(&T) -> bool,
) -> Result<T> {
    let mut min_support = highest.max(lowest);
    loop {
        let found = search(min_support)?;
        if min_support == lowest || enough(&found) {
            return Ok(found);
        }
        min_support = (min_support / 2).max(lowest);
    }
}

/// The best distinct keys that any thread has offered. Each key must vouch for a result of its own.
pub struct Leaders<K> {
    keys: Mutex<BTreeSet<K>>,
    /// Counts the changes of the last place.
    version: AtomicU64,
}

impl<K> Default for Leaders<K> {
    fn default() -> Self {
        Self { keys: Mutex::default(), version: AtomicU64::new(0) }
    }
}

impl<K> Leaders<K> {
    /// One thread's view of the best `wanted` keys.
    pub fn bar(&self, wanted: usize) -> Bar<'_, K> {
        Bar { leaders: self, wanted, version: 0, last: None }
    }
}

/// The key that a result must reach to matter.
pub struct Bar<'a, K> {
    leaders: &'a Leaders<K>,
    wanted: usize,
    version: u64,
    last: Option<K>,
}

impl<K: Ord + Copy> Bar<'_, K> {
    /// The key in last place, once every place is taken.
    #[inline]
    pub fn height(&mut self) -> Option<K> {
        let version = self.leaders.version.load(Relaxed);
        if version != self.version {
            (self.version, self.last) = (version, lock(&self.leaders.keys).first().copied());
        }
        self.last
    }

    /// Puts a key up for a place.
    pub fn offer(&mut self, key: K) {
        if self.height().is_some_and(|last| key <= last) {
            return;
        }
        let mut keys = lock(&self.leaders.keys);
        if keys.insert(key) && keys.len() >= self.wanted {
            if keys.len() > self.wanted {
                keys.pop_first();
            }
            self.leaders.version.fetch_add(1, Relaxed);
        }
    }
}
