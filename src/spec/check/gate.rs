//! Telling news from the exceptions that training already had.

use super::Tally;
use crate::rules::RuleTable;

/// The chance that data like the training data fails on the rules that had exceptions, all of them together.
const FALSE_ALARMS: f64 = 0.01;

/// A rule that is violated.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    /// The rule's index.
    pub rule: usize,
    /// Whether the gate fails on it.
    pub is_news: bool,
    /// If the rule had exceptions in training, the chance of this many violating sequences at that rate.
    pub p_value: Option<f64>,
}

/// The violated rules, news first and then the most surprising first. `training` has their old counts.
pub fn findings(training: &RuleTable, tallies: &[Tally]) -> Vec<Finding> {
    // Violations within a sequence are not independent, so sequences are the trials wherever they are known.
    let trials = |rule: usize| {
        let Tally { triggers, violations, undecided, .. } = tallies[rule];
        let measures = training.measures.as_ref().map(|column| column[rule]).unwrap_or_default();
        match training.obedience.as_ref().map(|column| column[rule]).filter(|old| old.triggering > 0) {
            None if measures.satisfied < measures.triggered => (
                [measures.triggered - measures.satisfied, measures.triggered],
                [violations.places, triggers.places - undecided.places],
            ),
            old => (
                old.map_or([0, measures.support], |old| [old.triggering - old.obeying, old.triggering]),
                [violations.sequences, triggers.sequences - undecided.sequences],
            ),
        }
    };
    let with_exceptions = (0..tallies.len()).filter(|&rule| trials(rule).0[0] > 0).count();
    let judge = |rule: usize| {
        let ([failed, tried], [failures, count]) = trials(rule);
        // Only the ranking needs a rate for a rule that never failed. A person's word counts for most.
        let rate = match (failed, tried) {
            (_, 0) => 1e-12,
            (0, _) => 0.5 / f64::from(tried),
            _ => f64::from(failed) / f64::from(tried),
        };
        let surprise = ln_tail(failures, count, rate);
        let p_value = (failed > 0).then(|| surprise.exp());
        let is_news = p_value.is_none_or(|p| p * with_exceptions as f64 <= FALSE_ALARMS);
        (Finding { rule, is_news, p_value }, surprise)
    };
    let mut found: Vec<_> =
        (0..tallies.len()).filter(|&rule| tallies[rule].first.is_some()).map(judge).collect();
    found.sort_by(|a, b| b.0.is_news.cmp(&a.0.is_news).then(a.1.total_cmp(&b.1)));
    found.into_iter().map(|(finding, _)| finding).collect()
}

/// The logarithm of the chance of at least `least` failures in `trials`, each of which fails at `rate`.
fn ln_tail(least: u64, trials: u64, rate: f64) -> f64 {
    if least == 0 || rate >= 1.0 {
        return 0.0;
    }
    if (least as f64) < trials as f64 * rate {
        // Terms must shrink from the first, so below the mean it is the other tail that is summed.
        return (-ln_upper_tail(trials - least + 1, trials, 1.0 - rate).exp()).ln_1p();
    }
    ln_upper_tail(least, trials, rate)
}

fn ln_upper_tail(least: u64, trials: u64, rate: f64) -> f64 {
    let ways = ln_factorial(trials) - ln_factorial(least) - ln_factorial(trials - least);
    let first = ways + least as f64 * rate.ln() + (trials - least) as f64 * (-rate).ln_1p();
    let (mut term, mut sum) = (1.0, 1.0);
    for failures in least..trials {
        term *= (trials - failures) as f64 / (failures + 1) as f64 * rate / (1.0 - rate);
        sum += term;
        if term < sum * f64::EPSILON {
            break;
        }
    }
    (first + f64::ln(sum)).min(0.0)
}

fn ln_factorial(n: u64) -> f64 {
    if n <= 20 {
        return ((1..=n).product::<u64>() as f64).ln();
    }
    // Stirling's series, whose next term is below 1e-12.
    let n = n as f64;
    let correction = 1.0 / (12.0 * n) - 1.0 / (360.0 * n.powi(3)) + 1.0 / (1260.0 * n.powi(5));
    n * (n.ln() - 1.0) + (std::f64::consts::TAU * n).ln() / 2.0 + correction
}
