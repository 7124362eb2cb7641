//! The templates of a log, and finding the one that a shape belongs to.

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use super::words::{Cue, JOINERS, WILDCARD, may_vary, tokens};
use crate::database::Labels;

/// Templates as they are stored.
#[derive(Clone, Debug, Default)]
pub struct Frozen {
    /// Templates in which `<*>` stands for any word. The first that matches wins.
    pub general: Vec<String>,
    /// Shapes. Here `<*>` stands for what masking hides, and for a word only after a cue such as `from`.
    pub exact: Vec<String>,
    /// The digests of the shapes that may hold a secret.
    pub rare: Vec<String>,
}

/// Templates in a trie of their tokens.
#[derive(Default)]
pub struct Templates {
    /// In order of precedence.
    names: Labels,
    is_general: Vec<bool>,
    rare: HashSet<String>,
    /// How many of the names came frozen.
    given: Option<usize>,
    vocabulary: Labels,
    /// From a node and a token to a node. The root is 0.
    edges: HashMap<(u32, u32), u32>,
    /// From a node to the template that ends there.
    ends: HashMap<u32, u32>,
}

impl Templates {
    pub fn thaw(frozen: &Frozen) -> Self {
        let mut templates = Self { rare: frozen.rare.iter().cloned().collect(), ..Self::default() };
        for (names, is_general) in [(&frozen.general, true), (&frozen.exact, false)] {
            for name in names {
                templates.add(&name.split_ascii_whitespace().collect::<Vec<_>>().join(" "), is_general);
            }
        }
        templates.given = Some(templates.names.len());
        templates
    }

    /// The learned templates, with the other names that a log has given.
    pub fn freeze(&self, mut public: Vec<String>, private: &[String]) -> Frozen {
        public.retain(|name| self.names.find(name).is_none());
        public.sort_unstable();
        let mut rare: Vec<_> = private.iter().map(|name| digest(name)).collect();
        rare.sort_unstable();
        Frozen { general: self.names.iter().map(|name| name.text.into()).collect(), exact: public, rare }
    }

    /// Whether a name may be stored as it is. The words of a general template are on several lines.
    pub fn is_public(&self, name: &str, is_shared: bool) -> bool {
        let is_stored = |index| self.given.is_none_or(|given| (index as usize) < given);
        self.names.find(name).is_some_and(is_stored) || (is_shared && !self.is_rare(name))
    }

    /// Adds a general template, unless one that is here covers it.
    pub fn learn(&mut self, template: &str) {
        if self.find(template).is_none() {
            self.add(template, true);
        }
    }

    /// How many there are. They are only ever added to.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The name of a shape's event.
    pub fn name<'a>(&'a self, shape: &'a str) -> &'a str {
        self.find(shape).unwrap_or(shape)
    }

    /// The name of a shape's event, if it is a known one.
    pub fn find<'a>(&'a self, shape: &'a str) -> Option<&'a str> {
        if self.names.find(shape).is_some() || self.is_rare(shape) {
            return Some(shape);
        }
        let (wildcard, tokens) = (self.vocabulary.find(WILDCARD)?, tokens(shape));
        let step = |node, token: Option<u32>| self.edges.get(&(node, token?)).copied();
        // The nodes reached, and for each whether only a general template may end below it.
        let (mut states, mut next) = (vec![(0, false)], Vec::with_capacity(4));
        for (position, &token) in tokens.iter().enumerate() {
            let number = self.vocabulary.find(token);
            for (node, is_loose) in states.drain(..) {
                let mut reached = step(node, number);
                while let Some(node) = reached {
                    next.push((node, is_loose));
                    // Masking joins values in a row, so one wildcard may answer for several.
                    let joined = |joiner| step(step(node, self.vocabulary.find(joiner))?, number);
                    reached = (token == WILDCARD).then(|| JOINERS.into_iter().find_map(joined)).flatten();
                }
                if position % 2 == 1
                    && token != WILDCARD
                    && let Some(node) = step(node, Some(wildcard)).filter(|_| may_vary(&tokens, position))
                {
                    let is_cued =
                        matches!(Cue::at(|at| tokens[at], position), Cue::Noun | Cue::Preposition | Cue::Key);
                    next.push((node, is_loose || !is_cued));
                }
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut states, &mut next);
            states.first()?;
        }
        let ends = states.iter().filter_map(|(node, is_loose)| Some((*self.ends.get(node)?, is_loose)));
        let (first, _) =
            ends.filter(|&(template, is_loose)| !is_loose || self.is_general[template as usize]).min()?;
        Some(self.names.get(first).text)
    }

    fn is_rare(&self, shape: &str) -> bool {
        !self.rare.is_empty() && self.rare.contains(&digest(shape))
    }

    fn add(&mut self, name: &str, is_general: bool) {
        if self.names.find(name).is_some() {
            return;
        }
        let end = tokens(name).into_iter().fold(0, |node, token| {
            let token = self.vocabulary.find(token).unwrap_or_else(|| self.vocabulary.push(token.into()));
            let fresh = self.edges.len() as u32 + 1;
            *self.edges.entry((node, token)).or_insert(fresh)
        });
        self.ends.insert(end, self.names.push(name.into()));
        self.is_general.push(is_general);
    }
}

/// The first 128 bits of SHA-256, in hexadecimal.
fn digest(shape: &str) -> String {
    format!("{:032x}", u128::from_be_bytes(*Sha256::digest(shape).first_chunk().expect("it has 32 bytes")))
}
