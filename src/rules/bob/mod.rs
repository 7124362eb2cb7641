//! BOB, from Lo, Ding, Lucia and Han, "Bidirectional mining of non-redundant recurrent rules from a sequence
//! database" (2011).
//!
//! | in the paper | here |
//! |---|---|
//! | Algorithm 1, `ForwardGrow` and Theorem 2 | [`growth::premises`] |
//! | Algorithm 1, `BackwardGrow` and Theorem 3 | [`growth::consequents`] |
//! | Figure 1, the prefix hash tree | [`prefix_tree`] |
//! | Algorithm 2, lines 3 to 7, Proposition 1 and Theorem 1 | [`pairing`] |
//! | Algorithm 2, line 8 | `rules::redundancy` |

mod growth;
mod pairing;
mod prefix_tree;

use fearless_simd::dispatch;

use super::{Candidates, Plan};
use crate::Result;
use crate::budget::Budget;
use crate::search::{Text, with_symbol};
use crate::simd;

/// The candidates of a plan, found on all threads.
pub fn candidates(plan: &Plan, budget: &Budget) -> Result<Vec<Candidates>> {
    let mut claim = budget.claim();
    let premises = growth::premises(plan, budget)?;
    claim.grow(premises.bytes())?;
    let consequents = growth::consequents(plan, budget)?;
    claim.grow(consequents.bytes())?;
    let pieces = with_symbol!(plan.corpus, T => dispatch!(simd::level(), simd => {
        let text = Text::<_, T>::new(simd, &plan.corpus, &mut claim)?;
        pairing::pair(plan, &text, &premises, &consequents, budget)
    }))?;

    let (events, lists) = Candidates::pool(pieces, budget)?;
    let (all, mut list) = (Candidates { events, list: Vec::new() }, lists.concat());
    drop(lists);
    budget.sort(&mut list, |a, b| (all.whole(a), a.split).cmp(&(all.whole(b), b.split)))?;
    Ok(vec![Candidates { list, ..all }])
}
