//! Cutting JSON into blocks that are JSON themselves.

use std::borrow::Cow;

use memchr::memchr2;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::MAX_DEPTH;
use super::blocks::{Block, Split, Syntax};
use crate::{Error, Result};

/// JSON or JSON lines whose bulk is an array, either at the top or as a member of the top object.
pub const SYNTAX: Syntax = Syntax { recode: Ok, split, limit: ("a JSON value", 256), lossy: false };

/// Cuts between two documents, or at a comma of an outer array, which is closed here and reopened in the rest.
pub fn split(text: &mut Vec<u8>, last: bool) -> Split {
    let mut open = Vec::new();
    let mut key = 0..0;
    // The offset, and for a comma the key of its array, which is empty at the top.
    let mut cut = None;
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => {
                let Some(end) = string_end(text, at) else { break };
                if open == b"{" {
                    key = at..end + 1;
                }
                at = end;
            }
            b'{' | b'[' if open.len() == MAX_DEPTH => {
                return Err((at, format!("the JSON nests more than {MAX_DEPTH} deep; is this a trace?")));
            }
            b'{' | b'[' => open.push(byte),
            b'}' | b']' if open.pop().is_some() && open.is_empty() => cut = Some((at + 1, None)),
            b',' if open == b"[" => cut = Some((at, Some(0..0))),
            b',' if open == b"{[" => cut = Some((at, Some(key.clone()))),
            _ => {}
        }
        at += 1;
    }
    Ok(cut.filter(|_| !last).map(|(at, key)| {
        let Some(key) = key else { return text.split_off(at) };
        let (opening, closing) = match &text[key] {
            [] => (b"[".to_vec(), "]"),
            key => ([b"{", key, b":["].concat(), "]}"),
        };
        let rest = [&opening, &text[at + 1..]].concat();
        text.splice(at.., closing.bytes());
        rest
    }))
}

/// The offset of the quote that closes the one at `at`.
fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += 1 + memchr2(b'"', b'\\', text.get(at + 1..)?)?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 1;
    }
}

/// Each document of a block, which should be `what`.
pub fn documents<'a, T: Deserialize<'a>>(block: &'a Block, what: &'a str) -> impl Iterator<Item = Result<T>> {
    let documents = serde_json::Deserializer::from_str(&block.text).into_iter();
    documents.map(move |document| document.map_err(|error| explain(block, what, &error)))
}

fn explain(block: &Block, what: &str, error: &serde_json::Error) -> Error {
    let line = block.line + error.line().saturating_sub(1) as u32;
    if error.is_eof() {
        return block.error(line, "the JSON is cut short; get a whole copy of the file");
    }
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    block.error(line, format!("this is not {what} ({cause:.100}); repair the file or choose another format"))
}

/// A string's content, or any other value as it is written.
pub fn text(value: &RawValue) -> Cow<'_, str> {
    let written = value.get();
    match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(content) if content.contains('\\') => {
            serde_json::from_str(written).map_or(content.into(), Cow::Owned)
        }
        content => content.unwrap_or(written).into(),
    }
}

/// A number, quoted or not, times `scale`. Integers stay exact.
pub fn scaled(value: &RawValue, scale: i32) -> Option<i64> {
    let written = value.get().trim_matches('"');
    if let Ok(integer) = written.parse::<i64>() {
        return integer.checked_mul(scale.into());
    }
    let product = (written.parse::<f64>().ok()? * f64::from(scale)).round();
    (product.abs() < i64::MAX as f64).then_some(product as i64)
}
