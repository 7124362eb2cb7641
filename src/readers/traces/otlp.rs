//! OpenTelemetry spans as JSON or JSON lines. A sequence is a trace, and an event is `service:span`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::blocks::{self, Block};
use super::{Reading, Table, json, range_in};
use crate::budget::Budget;
use crate::database::Clock;
use crate::{Error, Result};

// Protobuf's JSON leaves out what is empty, and may spell a name either way.
#[derive(Deserialize)]
#[serde(expecting = "an object with resourceSpans")]
struct Export<'a> {
    #[serde(borrow, rename = "resourceSpans", alias = "resource_spans", alias = "batches")]
    batches: Option<Vec<Batch<'a>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with scopeSpans")]
struct Batch<'a> {
    #[serde(borrow)]
    resource: Option<Resource<'a>>,
    #[serde(rename = "scopeSpans", alias = "scope_spans")]
    #[serde(alias = "instrumentationLibrarySpans", alias = "instrumentation_library_spans")]
    scopes: Option<Vec<Scope<'a>>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow)]
    attributes: Option<Vec<Attribute<'a>>>,
}

#[derive(Deserialize)]
struct Attribute<'a> {
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    value: Option<Value<'a>>,
}

#[derive(Deserialize)]
struct Value<'a> {
    #[serde(borrow, rename = "stringValue", alias = "string_value")]
    string: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(borrow)]
    spans: Option<Vec<Span<'a>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a span")]
struct Span<'a> {
    #[serde(borrow, rename = "traceId", alias = "trace_id")]
    trace: &'a RawValue,
    name: Option<&'a RawValue>,
    #[serde(rename = "parentSpanId", alias = "parent_span_id")]
    parent: Option<&'a RawValue>,
    #[serde(rename = "startTimeUnixNano", alias = "start_time_unix_nano")]
    start: Option<&'a RawValue>,
    #[serde(rename = "endTimeUnixNano", alias = "end_time_unix_nano")]
    end: Option<&'a RawValue>,
}

/// Reads spans, in the order of their starts. Equal trace ids merge across files.
pub fn read(paths: &[PathBuf], budget: &Budget) -> Result<Reading> {
    let (mut table, mut claim) = (Table::default(), budget.claim());
    let files = blocks::read(paths, &json::SYNTAX, budget, parse, |_, rows| {
        table.append(&rows)?;
        table.charge(&mut claim)
    })?;
    if let (true, false, Some((name, _))) =
        (table.events.is_empty(), table.skipped.0.is_empty(), files.first())
    {
        return Err(Error::at(
            name,
            1,
            "there are no resourceSpans, so this is not OTLP; choose another format",
        ));
    }
    table.finish(files, Clock::Utc, budget)
}

fn parse(block: &Block) -> Result<Table> {
    let (mut table, mut line_of) = (Table::default(), block.line_finder());
    for export in json::documents::<Export<'_>>(block, "OTLP") {
        let batches = export?.batches;
        table.skipped.add("JSON objects without spans", batches.is_none().into());
        for batch in batches.into_iter().flatten() {
            let service = batch.resource.and_then(service).map_or("unknown_service".into(), json::text);
            for span in batch.scopes.into_iter().flatten().filter_map(|scope| scope.spans).flatten() {
                let line = line_of(range_in(&block.text, span.trace.get()).start);
                let mut trace = json::text(span.trace);
                let start = span.start.and_then(|start| json::scaled(start, 1));
                let (Some(start), false) = (start, trace.is_empty() || trace == "null") else {
                    let problem =
                        "a span needs a traceId and a startTimeUnixNano in nanoseconds; repair or remove it";
                    return Err(block.error(line, problem));
                };
                if trace.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    trace.to_mut().make_ascii_lowercase();
                }
                let name = format!("{service}:{}", span.name.map(json::text).unwrap_or_default());
                let (sequence, event) = (table.ids.intern(&*trace)?, table.alphabet.intern(&*name)?);
                table.push(sequence, event, line, Some(start));
                let end = span.end.and_then(|end| json::scaled(end, 1)).unwrap_or(start);
                let is_root = span.parent.is_none_or(|parent| json::text(parent).is_empty());
                table.durations.push(end.saturating_sub(start).saturating_add(is_root.into()));
            }
        }
    }
    Ok(table)
}

fn service(resource: Resource<'_>) -> Option<&RawValue> {
    let names_service =
        |attribute: &Attribute<'_>| attribute.key.is_some_and(|key| json::text(key) == "service.name");
    resource.attributes?.into_iter().find(names_service)?.value?.string
}
