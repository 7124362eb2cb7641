//! Algorithm 1: mining the pruned candidates.

use super::prefix_tree::{Grown, PrefixTree};
use crate::Result;
use crate::budget::Budget;
use crate::rules::Plan;
use crate::rules::query::Side;
use crate::search::{Corpus, Embeddings, Filler, Node, Task, Visitor, explore, lay_out};

/// A theorem's test: whether a pattern, and all that grows from it, leads only to redundant rules.
type Theorem = fn(&mut Node<dyn Embeddings>, &mut Vec<Filler>) -> bool;

/// `ForwardGrow`: the premises, grown at their end.
pub fn premises(plan: &Plan, budget: &Budget) -> Result<PrefixTree> {
    let theorem = plan.limits.prunes_premises().then_some(theorem_2 as Theorem);
    grow(&plan.corpus, plan.limits.min_support, &plan.premise, theorem, budget)
}

/// `BackwardGrow`: the consequents, grown at their start, which is their end once the sequences are reversed.
pub fn consequents(plan: &Plan, budget: &Budget) -> Result<PrefixTree> {
    let theorem = plan.limits.prunes_consequents().then_some(theorem_3 as Theorem);
    let mut tree = grow(&plan.corpus.reversed(), plan.limits.min_support, &plan.consequent, theorem, budget)?;
    for border in tree.nodes.iter_mut().flat_map(|node| &mut node.grown.borders) {
        border.position = plan.corpus.sequence(border.sequence as usize).len() as u32 - 1 - border.position;
    }
    Ok(tree)
}

/// Inserting an event, even at the start, leaves the projected database as it is.
fn theorem_2(premise: &mut Node<dyn Embeddings>, fillers: &mut Vec<Filler>) -> bool {
    let len = premise.pattern().len() as u32;
    premise.projection().fillers(0..len, fillers);
    !fillers.is_empty()
}

/// Conditions (i) to (iv) of Lemmas 1 and 2 come to this: inserting an event leaves every minimal window of the
/// consequent as it is. That reads the same backward, where it is a filler that lasts after the first event.
fn theorem_3(consequent: &mut Node<dyn Embeddings>, fillers: &mut Vec<Filler>) -> bool {
    let len = consequent.pattern().len() as u32;
    consequent.projection().fillers(1..len, fillers);
    fillers.iter().any(|&filler| consequent.projection().lasts(filler, 1))
}

fn grow(
    corpus: &Corpus,
    min_support: u32,
    side: &Side,
    theorem: Option<Theorem>,
    budget: &Budget,
) -> Result<PrefixTree> {
    let mut claim = budget.claim();
    let layout = lay_out(corpus, min_support, &mut claim)?;
    let growth = || Growth { min_support, side, theorem, fillers: Vec::new(), found: Vec::new(), bytes: 0 };
    Ok(PrefixTree::new(explore(&*layout, growth, Task::ALL, None, budget)?.in_order().into_iter().flatten()))
}

struct Growth<'a> {
    min_support: u32,
    side: &'a Side,
    theorem: Option<Theorem>,
    fillers: Vec<Filler>,
    found: Vec<Grown>,
    bytes: usize,
}

impl Visitor<dyn Embeddings> for Growth<'_> {
    type Found = Vec<Grown>;

    fn min_support(&mut self) -> u32 {
        self.min_support
    }

    fn enter(&mut self, node: &mut Node<dyn Embeddings>) -> bool {
        if !node.is_owned() {
            return true;
        }
        if self.theorem.is_some_and(|prunes| prunes(node, &mut self.fillers)) {
            return false;
        }
        let grown = Grown {
            depth: node.pattern().len(),
            event: node.pattern()[node.pattern().len() - 1],
            borders: node.projection().ends(),
            instances: node.projection().instances(),
            frequent: node.children().iter().map(|child| child.step).collect(),
        };
        let expand = self.side.can_grow(node.pattern())
            && self.side.missing(node.pattern()).all(|event| grown.frequent.contains(&event));
        self.bytes += grown.bytes();
        self.found.push(grown);
        expand
    }

    fn leave(&mut self, _: &mut Node<dyn Embeddings>) {}

    fn size(&self) -> (usize, usize) {
        (self.found.len(), self.bytes)
    }

    fn take(&mut self) -> Vec<Grown> {
        self.bytes = 0;
        std::mem::take(&mut self.found)
    }
}
