//! Where a search runs: on this machine's threads, or in pieces on other machines.
//!
//! Moving bytes between machines is left to the caller. This side only says what the bytes are.

use std::sync::Mutex;
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::schedule::lock;
use super::{Explored, Layout, Projection, Task};
use crate::budget::{Budget, Claim};
use crate::{Error, Result};

/// A walk with all that it needs, so that any machine can do any of its tasks.
pub trait Search: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Tells a remote machine which kind of search it has been sent.
    const NAME: &'static str;
    /// What the walk asks its questions of.
    type Projection: Projection + ?Sized;
    /// What a task yields.
    type Found: Serialize + DeserializeOwned + Send;

    /// Indexes the data, and adds the index to `claim`.
    fn lay_out(&self, claim: &mut Claim<'_>) -> Result<Box<dyn Layout<Self::Projection>>>;

    /// Calls [`explore`](super::explore) with this search's visitor.
    fn explore(
        &self,
        layout: &dyn Layout<Self::Projection>,
        task: Task,
        slice: Option<Duration>,
        budget: &Budget,
    ) -> Result<Explored<Self::Found>>;
}

/// Takes a search's name and bytes, has [`Site`]s work until no task is left, and returns each `found`.
pub type Farm<'a> = dyn Fn(&str, Vec<u8>) -> Result<Vec<Parcel>> + Sync + 'a;

/// Bytes that stay where the transport has put them.
pub type Parcel = Box<dyn AsRef<[u8]> + Send>;

/// Where to run a search.
#[derive(Clone, Copy, Default)]
pub enum Venue<'a> {
    /// On the current thread pool.
    #[default]
    Here,
    /// On other machines.
    Cluster(&'a Farm<'a>),
}

impl Venue<'_> {
    /// What the search's tasks yield, in the order of one walk over the whole tree.
    pub fn run<S: Search>(self, search: &S, budget: &Budget) -> Result<Vec<S::Found>> {
        let Self::Cluster(farm) = self else {
            let mut claim = budget.claim();
            return Ok(search.explore(&*search.lay_out(&mut claim)?, Task::ALL, None, budget)?.in_order());
        };
        let pieces = farm(S::NAME, encode(search))?.into_par_iter();
        let pieces = pieces.map(|piece| budget.check().and_then(|()| decode((*piece).as_ref())));
        let found = pieces.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect();
        Ok(Explored { found, left: Vec::new() }.in_order())
    }
}

/// The outcome of a spell of work on a remote machine.
pub struct Shift {
    /// The results, for the machine that asked.
    pub found: Vec<u8>,
    /// The tasks that remain, for any machine.
    pub left: Vec<Task>,
}

/// A search that has arrived on a remote machine and been indexed there.
pub trait Site: Send + Sync {
    /// Works on a task for about `slice`.
    fn work(&self, task: Task, slice: Duration, budget: &Budget) -> Result<Shift>;
}

/// Sets up the site for the bytes of a search.
pub fn settle<S: Search>(bytes: &[u8], budget: &Budget) -> Result<Box<dyn Site>> {
    let search: S = decode(bytes)?;
    let layout = search.lay_out(&mut budget.claim())?;
    Ok(Box::new((search, Depot { layout, spare: Mutex::default() })))
}

/// A layout that keeps its projections from one shift to the next, since their buffers are slow to grow.
struct Depot<P: ?Sized> {
    layout: Box<dyn Layout<P>>,
    spare: Mutex<Vec<Box<P>>>,
}

impl<P: Projection + ?Sized> Layout<P> for Depot<P> {
    fn project(&self) -> Box<P> {
        let spare = lock(&self.spare).pop();
        spare.unwrap_or_else(|| self.layout.project())
    }

    fn reclaim(&self, projection: Box<P>) {
        lock(&self.spare).push(projection);
    }
}

impl<S: Search> Site for (S, Depot<S::Projection>) {
    fn work(&self, task: Task, slice: Duration, budget: &Budget) -> Result<Shift> {
        let Explored { found, left } = self.0.explore(&self.1, task, Some(slice), budget)?;
        Ok(Shift { found: encode(&found), left })
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can always be encoded")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes)
        .map_err(|_| Error::Input("the machines disagree; install the same recrules on all of them".into()))
}
