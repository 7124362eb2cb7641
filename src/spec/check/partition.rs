//! Checking parts of the data apart, and putting the outcomes together.
//!
//! A part keeps only the sequences that a report can show. Merging checks those again, as one database,
//! and takes from the parts just the totals that the others contributed to.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::{ByDirection, Count, Outcome};
use crate::budget::Budget;
use crate::database::{Database, Label, Labels, Parts, Sources, check_size};
use crate::rules::RuleTable;
use crate::{Error, Result};

/// What is left of checking one part of the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partition {
    /// The sequences that have a finding or an undecided trigger, or are the first to obey a rule.
    excerpt: Database,
    /// Which of those may be incomplete.
    cut: ByDirection,
    /// The triggers of each rule in the whole part.
    triggers: Vec<Count>,
    checked: Count,
    /// All ids, unless they are automatic, to tell if a sequence has been torn between two parts.
    ids: Option<Labels>,
}

impl Partition {
    /// Takes from `db` what its `outcome` needs.
    pub fn new(outcome: &Outcome, db: &Database) -> Result<Self> {
        let mut kept = outcome.flagged.clone();
        kept.extend(outcome.undecided.ones());
        kept.extend(outcome.tallies.iter().filter_map(|tally| Some(tally.obeying? as usize)));
        let among_kept = |cut: &FixedBitSet| {
            (0..).zip(kept.ones()).filter_map(|(new, old)| cut.contains(old).then_some(new)).collect()
        };
        Ok(Self {
            excerpt: db.select(&kept)?,
            cut: outcome.cut.each_ref().map(among_kept),
            triggers: outcome.tallies.iter().map(|tally| tally.triggers).collect(),
            checked: outcome.checked,
            ids: (!db.parts().automatic_ids).then(|| db.parts().ids.clone()),
        })
    }

    /// The same outcome of one file, which is now called `name` and whose ids start with `prefix`.
    pub fn relabelled(&self, name: &str, prefix: &str) -> Result<Self> {
        let prefixed = |ids: &Labels| {
            let mut new = Labels::default();
            for id in ids.iter() {
                new.push(Label { text: &format!("{prefix}{}", id.text), ..id });
            }
            new
        };
        let mut parts = self.excerpt.parts().clone();
        parts.ids = prefixed(&parts.ids);
        for file in parts.sources.iter_mut().flat_map(|sources| &mut sources.files) {
            file.0 = name.into();
        }
        Ok(Self {
            excerpt: Database::new(parts)?,
            cut: self.cut.clone(),
            triggers: self.triggers.clone(),
            checked: self.checked,
            ids: self.ids.as_ref().map(prefixed),
        })
    }

    /// The excerpts of all parts, in order. Automatic ids are numbered on from part to part.
    pub fn excerpts(parts: &[&Self], budget: &Budget) -> Result<Database> {
        Self::require_distinct_ids(parts, budget)?;
        let (mut alphabet, mut all, mut before) = (Labels::default(), Parts::default(), 0);
        let located = |part: &&Self| part.excerpt.is_empty() || part.excerpt.parts().sources.is_some();
        all.sources = parts.iter().all(located).then(Sources::default);
        let mut lines_before = 0;
        for part in parts {
            budget.check()?;
            let (own, start) = (part.excerpt.parts(), all.events.len() as u32);
            check_size(all.events.len() + own.events.len())?;
            let codes: Vec<_> =
                own.alphabet.iter().map(|label| alphabet.intern(label)).collect::<Result<_>>()?;
            all.events.extend(own.events.iter().map(|&event| codes[event as usize]));
            all.ends.extend(own.ends.iter().map(|end| start + end));
            for id in own.ids.iter() {
                match id.text.parse::<u64>().ok().filter(|_| part.ids.is_none()) {
                    Some(number) => {
                        all.ids.push(Label { text: &(before + number).to_string(), is_int: true })
                    }
                    None => all.ids.push(id),
                };
            }
            before += part.checked.sequences;
            if let (Some(all), Some(own)) = (&mut all.sources, &own.sources) {
                let last = own.lines.iter().copied().max().unwrap_or(0);
                let Some(next) = last.checked_add(lines_before) else {
                    let problem =
                        "one report cannot point into more than 4 billion lines; check fewer files at once";
                    return Err(Error::Input(problem.into()));
                };
                let files = own.files.iter().filter(|file| file.1 < last);
                all.files.extend(files.map(|(name, before)| (name.clone(), lines_before + before)));
                all.lines.extend(own.lines.iter().map(|line| lines_before + line));
                lines_before = next;
            }
        }
        Database::new(Parts { alphabet: alphabet.into(), ..all })
    }

    fn require_distinct_ids(parts: &[&Self], budget: &Budget) -> Result<()> {
        let named = parts.iter().filter(|part| part.checked.sequences > 0).map(|part| part.ids.is_some());
        if named.clone().min() != named.max() {
            return Err(Error::Input(
                "some partitions have ids of their own and some do not; read all alike".into(),
            ));
        }
        let mut seen = foldhash::HashSet::default();
        for id in parts.iter().flat_map(|part| &part.ids).flat_map(Labels::iter) {
            budget.check()?;
            if !seen.insert(id.text) {
                return Err(Error::Input(format!(
                    "the sequence {:?} is in more than one partition; put its events in one file, \
                     or check on one machine",
                    id.text
                )));
            }
        }
        Ok(())
    }

    /// The outcome of checking all parts together, which refers to their `excerpts`.
    pub fn merge(
        parts: &[&Self],
        rules: &RuleTable,
        excerpts: &Database,
        unseen: &[u32],
        budget: &Budget,
    ) -> Result<Outcome> {
        if parts.iter().any(|part| part.triggers.len() != rules.len()) {
            return Err(Error::Input("a partition was checked against other rules than these".into()));
        }
        let (mut cut, mut start) = (ByDirection::default(), 0);
        for part in parts {
            for (all, own) in cut.iter_mut().zip(&part.cut) {
                all.grow(excerpts.len());
                all.extend(own.ones().map(|sequence| start + sequence));
            }
            start += part.excerpt.len();
        }
        let mut outcome = Outcome::new(rules, excerpts, unseen, cut, budget)?;
        outcome.checked = parts.iter().map(|part| part.checked).sum();
        for (rule, tally) in outcome.tallies.iter_mut().enumerate() {
            tally.triggers = parts.iter().map(|part| part.triggers[rule]).sum();
        }
        Ok(outcome)
    }
}
