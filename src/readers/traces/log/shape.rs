//! Masking what is plainly variable in a message: numbers, ids, paths, addresses, dates and credentials.

use super::time::{MONTHS, WEEKDAYS};
use super::words::{JOINERS, WILDCARD, is_punctuation, last_part, lowered, tells_outcome};

/// A shape that grows past this many bytes ends in an ellipsis.
const MAX_LENGTH: usize = 1000;

const PUNCTUATION: u8 = 1;
/// A digit, `@` or `\`: one of them makes a word a value.
const VALUE: u8 = 2;
const SLASH: u8 = 4;
const DOT: u8 = 8;
const NOT_HEX: u8 = 16;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            other if is_punctuation(other) => PUNCTUATION,
            b'0'..=b'9' | b'@' | b'\\' => VALUE,
            b'/' => SLASH | NOT_HEX,
            b'.' => DOT | NOT_HEX,
            b'a'..=b'f' | b'A'..=b'F' => 0,
            _ => NOT_HEX,
        };
        byte += 1;
    }
    classes
};

/// Replaces `shape` with that of the message.
pub fn write(message: &str, shape: &mut String) {
    shape.clear();
    let mut masker = Masker { shape, previous: "", gap_start: 0, after_value: false };
    match access_request(message) {
        Some((request, class)) => {
            masker.mask(request);
            shape.extend([" ", class, "xx"]);
        }
        None => masker.mask(message),
    }
    shape.truncate(shape.trim_ascii_end().len());
    if shape.is_empty() {
        shape.push_str(WILDCARD);
    }
}

/// The method and target, and the first digit of the status, in a line of a web server's access log.
fn access_request(message: &str) -> Option<(&str, &str)> {
    let (request, rest) = message.strip_prefix('"')?.split_once("\" ")?;
    let (request, _version) = request.rsplit_once(" HTTP/")?;
    let status =
        rest.split(' ').next().filter(|status| status.len() == 3 && status.parse::<u16>().is_ok())?;
    Some((request, &status[..1]))
}

struct Masker<'a> {
    shape: &'a mut String,
    /// The word before, unless it was a value.
    previous: &'a str,
    /// Where the punctuation after the last word starts in `shape`.
    gap_start: usize,
    after_value: bool,
}

impl<'a> Masker<'a> {
    fn mask(&mut self, mut text: &'a str) {
        while let Some(&first) = text.as_bytes().first() {
            if self.shape.len() > MAX_LENGTH {
                return self.shape.push('…');
            }
            let length = if CLASSES[usize::from(first)] != PUNCTUATION {
                self.word(text)
            } else if first <= b' ' {
                if !self.shape.is_empty() && !self.shape.ends_with(' ') {
                    self.shape.push(' ');
                }
                1
            } else if text.starts_with(WILDCARD) {
                self.value();
                WILDCARD.len()
            } else {
                let mark = text.chars().next().expect("the text is not empty");
                self.shape.push(mark);
                mark.len_utf8()
            };
            text = &text[length..];
            // Most words are followed by one space, and a test here is easier to predict than the next turn's.
            if first > b' ' && text.starts_with(' ') {
                self.shape.push(' ');
                text = &text[1..];
            }
        }
    }

    /// Masks or copies the word that starts the text, and returns how much it has used.
    fn word(&mut self, text: &'a str) -> usize {
        let (word, classes) = first_word(text);
        let rest = &text[word.len()..];
        let to_space = || word.len() + rest.bytes().take_while(|byte| !b" \t\"'<>".contains(byte)).count();
        if word.starts_with('/')
            && matches!(self.previous, "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "HEAD" | "OPTIONS")
        {
            self.route(word);
            return to_space();
        }
        if rest.starts_with("://") || (classes & SLASH != 0 && rest.starts_with('?')) {
            self.value();
            return to_space();
        }
        if rest.starts_with(':')
            && let Some(length) =
                (word.len() <= 4 && classes & NOT_HEX == 0).then(|| hex_groups(text)).flatten()
        {
            self.value();
            return length;
        }
        if is_value(word, classes) || is_date(word, rest) || self.is_credential(word) {
            self.value();
            if classes & DOT != 0
                && word.ends_with(|last: char| last.is_ascii_alphabetic())
                && let Some(dot) =
                    word.rfind('.').filter(|&dot| classes & SLASH == 0 && tells_outcome(&word[dot + 1..]))
                && first_word(&word[dot..]).1 & VALUE == 0
            {
                // `job7.started`
                self.constant(&word[dot..]);
            }
            let padding = rest.bytes().take_while(|&byte| byte == b'=').count();
            return word.len() + if word.len() >= 16 { padding } else { 0 };
        }
        if self.after_value && self.gap() == " " && is_unit(word) {
            self.shape.truncate(self.gap_start);
        } else {
            self.constant(word);
        }
        word.len()
    }

    /// A request's path names what was asked for, so only its variable segments go.
    fn route(&mut self, path: &'a str) {
        for segment in path.split('/').skip(1).take(32) {
            self.shape.push('/');
            let is_version = matches!(segment.as_bytes(), [b'v', b'0'..=b'9']);
            if is_value(segment, first_word(segment).1) && !is_version {
                self.value();
            } else {
                self.constant(segment);
            }
        }
    }

    fn gap(&self) -> &str {
        &self.shape[self.gap_start..]
    }

    fn value(&mut self) {
        if self.after_value && (self.gap().is_empty() || JOINERS.contains(&self.gap())) {
            self.shape.truncate(self.gap_start);
        } else {
            self.shape.push_str(WILDCARD);
        }
        (self.previous, self.gap_start, self.after_value) = ("", self.shape.len(), true);
    }

    fn constant(&mut self, word: &'a str) {
        self.shape.push_str(word);
        (self.previous, self.gap_start, self.after_value) = (word, self.shape.len(), false);
    }

    /// Whether the word follows a key that announces a secret or a person.
    fn is_credential(&self, word: &str) -> bool {
        let gap = self.gap();
        if gap == " " {
            let lead = || &self.shape[..self.gap_start - self.previous.len()];
            return match self.previous {
                "Bearer" => true,
                "token" | "password" | "secret" | "key" => lead().ends_with("with ") && !tells_outcome(word),
                "user" => (lead().ends_with("for ") || lead().ends_with("by ")) && !tells_outcome(word),
                _ => false,
            };
        }
        let is_assigned = matches!(gap, "=" | "=\"" | "='" | "\":\"" | "\": \"");
        (is_assigned || matches!(gap, ":" | ": "))
            && lowered(last_part(self.previous), |key| match key {
                b"password" | b"passwd" | b"pwd" | b"secret" | b"token" | b"apikey" => {
                    is_assigned || !tells_outcome(word)
                }
                b"key" | b"user" | b"username" | b"host" | b"hostname" | b"id" => is_assigned,
                _ => false,
            })
    }
}

/// The word at the start of the text, without the full stops after it, and the classes of its bytes.
fn first_word(text: &str) -> (&str, u8) {
    let (mut classes, mut length) = (0, 0);
    for &byte in text.as_bytes() {
        let class = CLASSES[usize::from(byte)];
        if class == PUNCTUATION {
            break;
        }
        classes |= class;
        length += 1;
    }
    let word = &text[..length];
    let stem = if classes & DOT == 0 { word } else { word.trim_end_matches('.') };
    (if stem.is_empty() { word } else { stem }, classes)
}

fn is_value(word: &str, classes: u8) -> bool {
    let is_path = || {
        word.len() > 1
            && (word.starts_with(['/', '~']) || word.contains('.') || word.matches('/').count() > 1)
    };
    (classes & VALUE != 0 && !is_term(word))
        || (classes & SLASH != 0 && is_path())
        || (classes & DOT != 0 && is_host(word))
        || (classes & NOT_HEX == 0 && word.len() >= 7)
        || (word.len() >= 12 && is_random(word.as_bytes()))
}

/// Words whose digit is part of their meaning.
fn is_term(word: &str) -> bool {
    let Some((b'0'..=b'9', stem)) = word.as_bytes().split_last() else { return false };
    matches!(stem, b"step" | b"Step" | b"stage" | b"Stage" | b"phase" | b"Phase" | b"IPv" | b"ipv" | b"oauth")
}

/// The length of an IPv6 or MAC address.
fn hex_groups(text: &str) -> Option<usize> {
    let length = text.bytes().take(40).take_while(|&byte| byte.is_ascii_hexdigit() || byte == b':').count();
    let address = text[..length].trim_end_matches(':');
    let is_whole = text.as_bytes().get(address.len()).is_none_or(|&byte| is_punctuation(byte));
    (is_whole && address.bytes().filter(|&byte| byte == b':').count() >= 2).then_some(address.len())
}

fn is_host(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(name, domain)| {
        matches!(domain, "com" | "net" | "org" | "edu" | "gov" | "io" | "local" | "internal" | "lan")
            || (domain.len() == 2 && name.contains('.') && !tells_outcome(domain))
    })
}

/// Whether letters change case too often, or lack vowels for too long, to spell words.
fn is_random(word: &[u8]) -> bool {
    let (mut humps, mut consonants, mut longest, mut after_lower) = (0, 0, 0, false);
    for &byte in word {
        humps += usize::from(after_lower && byte.is_ascii_uppercase());
        after_lower = byte.is_ascii_lowercase();
        let is_consonant = after_lower && !matches!(byte, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        consonants = if is_consonant { consonants + 1 } else { 0 };
        longest = longest.max(consonants);
    }
    (humps >= 4 && 4 * humps >= word.len()) || longest >= 7 || word.len() > 200
}

/// Whether the word is the month or weekday of a date.
fn is_date(word: &str, rest: &str) -> bool {
    let is_month = |text: &str| text.as_bytes().first_chunk().is_some_and(|name| MONTHS.contains(&name));
    let Ok(name) = <&[u8; 3]>::try_from(word.as_bytes()) else { return false };
    let next = || rest.trim_start_matches([' ', ',']);
    name[0].is_ascii_uppercase()
        && (is_month(word) || WEEKDAYS.contains(&name))
        && (next().starts_with(|first: char| first.is_ascii_digit()) || is_month(next()))
}

/// Units that programs choose by the size of the number.
#[rustfmt::skip]
fn is_unit(word: &str) -> bool {
    matches!(word, "B" | "kB" | "KB" | "MB" | "GB" | "TB" | "KiB" | "MiB" | "GiB" | "TiB" | "ns" | "us" | "µs" | "ms" | "s")
}
