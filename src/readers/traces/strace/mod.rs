//! The output of strace. A sequence is a process, or the life of one file descriptor.

mod descriptors;
mod line;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use self::descriptors::{Descriptors, Effect};
use self::line::{Body, Line, Outcome};
use super::blocks::{self, Block};
use super::{Reading, Table, new_sequence};
use crate::Result;
use crate::budget::Budget;
use crate::database::{Clock, Event};

const DAY: i64 = 86_400_000_000_000;

/// Reads system calls. A failed call is an event of its own, such as `openat:ENOENT`.
pub fn read(paths: &[PathBuf], by_descriptor: bool, budget: &Budget) -> Result<Reading> {
    let (mut table, mut claim, mut calls_claim) = (Table::default(), budget.claim(), budget.claim());
    let (mut trace, mut clock) = (Trace::default(), Clock::Utc);
    let parse =
        |block: &Block| Ok(block.lines().filter_map(|(text, at)| Line::parse(block, text, at)).collect());
    let files = blocks::read(paths, &blocks::LINES, budget, parse, |block, lines: Vec<Line>| {
        trace.by_descriptor = by_descriptor;
        lines.iter().try_for_each(|line| trace.take(block, line, &mut table))?;
        calls_claim.resize(trace.calls.len() * size_of::<Call>())?;
        if block.last {
            trace.check_end(block)?;
            if trace.calls.iter().any(|call| call.time.is_some_and(|time| time < 365 * DAY)) {
                clock = Clock::Integer;
            }
            let prefix = if paths.len() > 1 { format!("{}:", block.name) } else { String::new() };
            std::mem::take(&mut trace).write(&prefix, &mut table, budget)?;
        }
        table.charge(&mut claim)
    })?;
    table.finish(files, clock, budget)
}

/// A system call.
struct Call {
    /// Its index in `Trace::pids`.
    process: u32,
    /// `None` if the call has moved to where it returned.
    event: Option<Event>,
    line: u32,
    time: Option<i64>,
    effect: Effect,
}

/// A call that has not returned yet.
struct Pending {
    index: usize,
    name: String,
    arguments: String,
}

/// The calls of one file.
#[derive(Default)]
struct Trace {
    by_descriptor: bool,
    calls: Vec<Call>,
    /// The id of each process. strace leaves it out while there is only one.
    pids: Vec<Option<u32>>,
    by_pid: HashMap<u32, u32>,
    /// The processes that have not ended, oldest first.
    alive: BTreeSet<u32>,
    /// The ids that are known to belong to children.
    children: HashSet<u32>,
    pending: HashMap<u32, Pending>,
    /// The process whose line was interrupted by other output.
    interrupted: Option<u32>,
    /// The time of the line before.
    time: i64,
    foreign_line: Option<u32>,
}

impl Trace {
    fn take(&mut self, block: &Block, line: &Line, table: &mut Table) -> Result<()> {
        let text = |range: &Range<usize>| &block.text[range.clone()];
        self.children.extend(line.attached);
        let time = line.time.map(|time| self.advance(time));
        let process = match &line.body {
            Body::Call(name)
                if line.is_marked || line.outcome != Outcome::Interrupted || self.interrupted.is_none() =>
            {
                let (process, name) = (self.process(line.pid, false), text(name));
                let (index, event) = (self.calls.len(), Some(table.alphabet.intern(name)?));
                self.calls.push(Call { process, event, line: line.number, time, effect: Effect::None });
                if let Outcome::Returned(result) = &line.outcome {
                    self.pending.remove(&process);
                    self.interrupted = None;
                    return self.complete(index, name, text(&line.arguments), text(result), table);
                }
                self.pending.insert(process, Pending { index, name: name.into(), arguments: String::new() });
                Some(process)
            }
            Body::Resumed(name) => {
                let (process, name) = (self.process(line.pid, true), text(name));
                // The start is missing if strace attached during the call, or if another thread made an `execve`.
                Some(process)
                    .filter(|process| self.pending.get(process).is_some_and(|call| call.name == name))
            }
            Body::Signal | Body::Exit => {
                if line.body == Body::Exit {
                    let process = line.pid.map_or(self.alive.first(), |pid| self.by_pid.get(&pid)).copied();
                    if let Some(process) = process {
                        self.alive.remove(&process);
                        self.by_pid.remove(&self.pids[process as usize].unwrap_or(0));
                    }
                }
                table.skipped.add("signals and exits", 1);
                return Ok(());
            }
            _ => self.interrupted.filter(|_| line.outcome != Outcome::Interrupted),
        };
        let Some((process, mut call)) = process.and_then(|process| self.pending.remove_entry(&process))
        else {
            self.foreign_line.get_or_insert(line.number);
            table.skipped.add("lines that are no system call", 1);
            return Ok(());
        };
        call.arguments.push_str(text(&line.arguments));
        self.interrupted = (line.outcome == Outcome::Interrupted).then_some(process);
        let Outcome::Returned(result) = &line.outcome else {
            self.pending.insert(process, call);
            return Ok(());
        };
        self.complete(call.index, &call.name, &call.arguments, text(result), table)?;
        // A descriptor exists once its call returns; until then, its number may belong to another.
        let started = &mut self.calls[call.index];
        if started.effect.opens() {
            let moved = Call { event: started.event.take(), time: time.or(started.time), ..*started };
            self.calls.push(moved);
        }
        Ok(())
    }

    fn complete(
        &mut self,
        index: usize,
        name: &str,
        arguments: &str,
        result: &str,
        table: &mut Table,
    ) -> Result<()> {
        let call = &mut self.calls[index];
        let error = line::error_name(result);
        if let Some(error) = error {
            call.event = Some(table.alphabet.intern(&*format!("{name}:{error}"))?);
        }
        if is_fork(name) {
            self.children.extend(line::leading_number(result));
        } else if matches!(name, "exit" | "exit_group") && self.pids[call.process as usize].is_some() {
            self.alive.remove(&call.process);
        }
        if self.by_descriptor {
            call.effect = Effect::of(name, arguments, result, error);
        }
        Ok(())
    }

    /// Keeps time running forward, past midnight and past a clock that was set back.
    fn advance(&mut self, mut time: i64) -> i64 {
        if time < DAY {
            time += (self.time - time).saturating_add(DAY / 2).max(0) / DAY * DAY;
        }
        self.time = self.time.max(time);
        self.time
    }

    /// The process that a line belongs to.
    fn process(&mut self, pid: Option<u32>, resumes: bool) -> u32 {
        let known = match pid {
            None => self.alive.first().copied().or(self.pids.len().checked_sub(1).map(|last| last as u32)),
            Some(pid) => self.by_pid.get(&pid).copied().or_else(|| {
                // The first process gets its id only when it has a child, which may speak first.
                let is_forking = self.pending.get(&0).is_some_and(|call| is_fork(&call.name));
                let is_child = self.children.contains(&pid) || (is_forking && !resumes);
                (self.pids.first() == Some(&None) && !is_child).then_some(0)
            }),
        };
        let process = known.unwrap_or_else(|| {
            self.pids.push(None);
            self.alive.insert(self.pids.len() as u32 - 1);
            self.pids.len() as u32 - 1
        });
        if let (Some(pid), unnamed @ None) = (pid, &mut self.pids[process as usize]) {
            *unnamed = Some(pid);
            self.by_pid.insert(pid, process);
        }
        process
    }

    fn check_end(&self, block: &Block) -> Result<()> {
        if let (true, Some(line)) = (self.calls.is_empty(), self.foreign_line) {
            return Err(block.error(
                line,
                "no line is a system call, so this is not strace's output; choose another format",
            ));
        }
        if self.interrupted.is_some() && !block.text.ends_with('\n') {
            let problem = "the file ends in the middle of a call; get a whole copy, or remove this line";
            return Err(block.error_at(block.text.len(), problem));
        }
        Ok(())
    }

    fn write(mut self, prefix: &str, table: &mut Table, budget: &Budget) -> Result<()> {
        let name = |pid: &Option<u32>| pid.map_or(format!("{prefix}main"), |pid| format!("{prefix}{pid}"));
        let names: Vec<String> = self.pids.iter().map(name).collect();
        let mut descriptors = Descriptors::new(&self.pids, &names);
        let first = table.ids.len() as u32;
        if self.by_descriptor {
            for call in self.pending.values() {
                self.calls[call.index].effect = Effect::of(&call.name, &call.arguments, "?", None);
            }
        } else {
            for name in &names {
                new_sequence(&mut table.ids, name.clone());
            }
        }
        for call in &self.calls {
            budget.check()?;
            match call.event {
                Some(event) if self.by_descriptor => descriptors.follow(call, event, table)?,
                Some(event) => table.push(first + call.process, event, call.line, call.time),
                None => {}
            }
        }
        Ok(())
    }
}

fn is_fork(name: &str) -> bool {
    matches!(name, "clone" | "clone2" | "clone3" | "fork" | "vfork")
}
