//! The Trace Event Format of Chrome, Perfetto and `VizTracer`. A sequence is a thread.
//!
//! A slice is one event, at its start, whether it was written as `X` or as `B` and `E`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::blocks::{self, Block, Split, Syntax};
use super::{Reading, Table, json, range_in};
use crate::Result;
use crate::budget::Budget;
use crate::database::Clock;

const WHAT: &str = "Chrome trace JSON";

#[derive(Deserialize)]
#[serde(expecting = "an object with traceEvents")]
struct Trace<'a> {
    #[serde(borrow, rename = "traceEvents")]
    records: Option<Vec<Record<'a>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a trace event")]
struct Record<'a> {
    #[serde(borrow)]
    ph: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
    pid: Option<&'a RawValue>,
    tid: Option<&'a RawValue>,
    ts: Option<&'a RawValue>,
    dur: Option<&'a RawValue>,
}

/// Reads slices and instants, in the order of their starts. Times are the trace's own, in nanoseconds.
pub fn read(paths: &[PathBuf], budget: &Budget) -> Result<Reading> {
    let (mut table, mut claim, mut recognised) = (Table::default(), budget.claim(), false);
    let parse = |block: &Block| parse(block, paths.len() > 1);
    let files =
        blocks::read(paths, &Syntax { split, ..json::SYNTAX }, budget, parse, |block, (rows, is_trace)| {
            recognised |= is_trace;
            if block.last && !std::mem::take(&mut recognised) {
                let problem =
                    format!("there are no trace events, so this is not {WHAT}; choose another format");
                return Err(block.error(block.line, problem));
            }
            table.append(&rows)?;
            table.charge(&mut claim)
        })?;
    table.finish(files, Clock::Integer, budget)
}

/// The format lets a tracer that was killed leave its array open, even after a comma.
fn split(text: &mut Vec<u8>, last: bool) -> Split {
    let trimmed = text.trim_ascii_end();
    if last && trimmed.trim_ascii_start().starts_with(b"[") && !trimmed.ends_with(b"]") {
        text.truncate(trimmed.strip_suffix(b",").unwrap_or(trimmed).len());
        text.push(b']');
    }
    json::split(text, last)
}

/// The block's events, and whether it looks like a trace.
fn parse(block: &Block, name_file: bool) -> Result<(Table, bool)> {
    let lists: Vec<Option<Vec<Record<'_>>>> = if block.text.trim_ascii_start().starts_with('[') {
        json::documents(block, WHAT).collect::<Result<_>>()?
    } else {
        json::documents(block, WHAT)
            .map(|trace| trace.map(|trace: Trace<'_>| trace.records))
            .collect::<Result<_>>()?
    };
    let (mut table, mut line_of) = (Table::default(), block.line_finder());
    let mut is_trace = lists.iter().flatten().any(Vec::is_empty);
    let mut thread = String::new();
    for record in lists.into_iter().flatten().flatten() {
        is_trace |= record.ph.is_some();
        let phase = record.ph.map(json::text).unwrap_or_default();
        let (Some(ph), "B" | "X" | "i" | "I") = (record.ph, &*phase) else {
            let reason = match &*phase {
                "E" => "ends of slices",
                "M" | "C" => "metadata and counters",
                _ => "records that are no slice or instant of a thread",
            };
            table.skipped.add(reason, 1);
            continue;
        };
        let line = line_of(range_in(&block.text, ph.get()).start);
        let (Some(name), Some(start)) = (record.name, record.ts.and_then(|ts| json::scaled(ts, 1000))) else {
            return Err(
                block.error(line, "an event needs a name and a ts in microseconds; repair or remove it")
            );
        };
        thread.clear();
        if name_file {
            thread.extend([&block.name, ":"]);
        }
        let [pid, tid] = [record.pid, record.tid].map(|id| id.map_or("0".into(), json::text));
        thread.extend([&*pid, ":", &*tid]);
        let (sequence, event) = (table.ids.intern(&*thread)?, table.alphabet.intern(&*json::text(name))?);
        table.push(sequence, event, line, Some(start));
        table.durations.push(record.dur.and_then(|dur| json::scaled(dur, 1000)).unwrap_or(i64::MAX));
    }
    Ok((table, is_trace))
}
