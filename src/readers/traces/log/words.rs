//! What the words of a shape, and their neighbours, say about whether they are values.

pub const WILDCARD: &str = "<*>";

/// What may stand between values that count as one, as in a list or in `host:port`.
pub const JOINERS: [&str; 4] = [" ", ":", ",", ", "];

/// Whether a byte stands between words. Scripts that are written without spaces, from U+3000 on, count as
/// punctuation, so that a number in their midst is a word by itself.
pub const fn is_punctuation(byte: u8) -> bool {
    #[rustfmt::skip]
    return matches!(byte,
        0..=b' ' | b'=' | b':' | b',' | b';' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'"'
        | b'\'' | b'`' | b'|' | b'&' | b'?' | b'!' | b'#' | 0x7f | 0xe3..);
}

/// So many hexadecimal digits and hyphens in a row are no word.
pub const HEX_ID: usize = 16;

pub fn is_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-')
}

#[inline]
pub fn starts_with_hex_id(text: &[u8]) -> bool {
    // Without a short cut, this is one vector comparison.
    text.first_chunk::<HEX_ID>().is_some_and(|start| start.iter().fold(true, |all, &byte| all & is_hex(byte)))
}

/// A shape's words and wildcards, at the odd positions, and what stands around them, at the even ones.
pub fn tokens(shape: &str) -> Vec<&str> {
    let is_gap = |c: char| c == '/' || c >= '\u{3000}' || (c.is_ascii() && is_punctuation(c as u8));
    let (mut tokens, mut rest) = (Vec::with_capacity(32), shape);
    loop {
        let starts_word =
            |&(at, c): &(usize, char)| !(is_gap(c) || c == '.') || rest[at..].starts_with(WILDCARD);
        let (gap, after) =
            rest.split_at(rest.char_indices().find(starts_word).map_or(rest.len(), |(at, _)| at));
        tokens.push(gap);
        let word = match after.starts_with(WILDCARD) {
            _ if after.is_empty() => return tokens,
            true => WILDCARD,
            false => after[..after.find(is_gap).unwrap_or(after.len())].trim_end_matches('.'),
        };
        tokens.push(word);
        rest = &after[word.len()..];
    }
}

/// Whether the gap after a word makes it the key of a value.
pub fn assigns(gap: &str) -> bool {
    gap.starts_with('=') || gap.starts_with("\":")
}

/// What leads up to a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// `user alice`
    Noun,
    /// `from alice`, or an opening quote
    Preposition,
    /// `region=west`
    Key,
    /// `action=open`, a key itself, or the first segment of a route: such words are what a line is about.
    Subject,
    /// `/users/alice`
    Segment,
    None,
}

impl Cue {
    /// The cue of the word at this position of the tokens.
    pub fn at<'a>(token: impl Fn(usize) -> &'a str, position: usize) -> Self {
        let (gap, before) = (token(position - 1), if position > 1 { token(position - 2) } else { "" });
        #[rustfmt::skip]
        return lowered(before, |before| match before {
            _ if assigns(token(position + 1)) => Self::Subject,
            b"action" | b"activity" | b"call" | b"cmd" | b"command" | b"event" | b"event_type" | b"func"
            | b"function" | b"kind" | b"level" | b"message" | b"method" | b"msg" | b"op" | b"operation"
            | b"outcome" | b"phase" | b"result" | b"stage" | b"state" | b"status" | b"step" | b"syscall" | b"type"
            | b"verb" => Self::Subject,
            _ if assigns(gap) => Self::Key,
            _ if gap == "/" => Self::Segment,
            _ if gap.ends_with('/') => Self::Subject,
            b"user" | b"username" | b"customer" | b"tenant" | b"owner" | b"player" | b"host" | b"hostname" => Self::Noun,
            b"for" | b"from" | b"by" | b"as" | b"at" | b"on" | b"named" => Self::Preposition,
            _ if gap.ends_with(['"', '\'']) && token(position + 1).starts_with(['"', '\'']) => Self::Preposition,
            _ => Self::None,
        });
    }
}

/// Whether a wildcard may stand for the word at this position. It never hides a word that says what
/// happened, except where a name is expected in the middle of a sentence, as in `Invalid user testing from`.
pub fn may_vary(tokens: &[&str], position: usize) -> bool {
    !tells_outcome(tokens[position])
        || (Cue::at(|at| tokens[at], position) == Cue::Noun
            && tokens.len() > 8
            && tokens[position - 1] == " ")
}

/// Whether a word is a participle, or one of the short verbs and states that programs report.
pub fn tells_outcome(word: &str) -> bool {
    let word = last_part(word);
    let ends = |suffix: &str, length| {
        word.len() >= length
            && word.as_bytes()[word.len() - suffix.len()..].eq_ignore_ascii_case(suffix.as_bytes())
    };
    #[rustfmt::skip]
    return ends("ed", 6) || ends("ing", 6) || ends("error", 5) || ends("exception", 9) || lowered(word, |word| matches!(word,
        b"abort" | b"accept" | b"acquire" | b"active" | b"add" | b"added" | b"allow" | b"begin" | b"busy"
        | b"cancel" | b"close" | b"commit" | b"complete" | b"connect" | b"create" | b"dead" | b"delete" | b"deny"
        | b"died" | b"disconnect" | b"done" | b"down" | b"end" | b"ended" | b"enter" | b"exit" | b"fail"
        | b"failure" | b"false" | b"finish" | b"found" | b"free" | b"freed" | b"get" | b"hit" | b"idle" | b"in"
        | b"insert" | b"invalid" | b"lock" | b"login" | b"logout" | b"lost" | b"miss" | b"no" | b"not" | b"off"
        | b"ok" | b"on" | b"open" | b"out" | b"paid" | b"patch" | b"post" | b"put" | b"read" | b"ready"
        | b"reject" | b"release" | b"remove" | b"retry" | b"rollback" | b"saved" | b"send" | b"sent" | b"start"
        | b"stop" | b"success" | b"successful" | b"timeout" | b"true" | b"unlock" | b"up" | b"update" | b"valid"
        | b"write" | b"written"));
}

/// What follows the last dot, underscore or hyphen.
pub fn last_part(word: &str) -> &str {
    &word[word.bytes().rposition(|byte| matches!(byte, b'.' | b'_' | b'-')).map_or(0, |at| at + 1)..]
}

/// Calls `then` with a short word in lower case. Longer words, which no list here holds, are passed as empty.
pub fn lowered<T>(word: &str, then: impl FnOnce(&[u8]) -> T) -> T {
    let mut buffer = [0; 16];
    for (lower, byte) in buffer.iter_mut().zip(word.bytes()) {
        *lower = byte.to_ascii_lowercase();
    }
    then(buffer.get(..word.len()).unwrap_or_default())
}
