//! Following each file descriptor from the call that opens it to the call that closes it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::line::leading_number;
use super::{Call, is_fork};
use crate::Result;
use crate::database::Event;
use crate::readers::traces::{Table, new_sequence};

type Pair = [Option<u32>; 2];

/// What a call does to descriptors.
#[derive(Clone, Copy)]
pub enum Effect {
    None,
    Touch {
        uses: Pair,
        opens: Pair,
        close_on_exec: bool,
    },
    /// The kernel knew no such descriptor, as after a second `close`.
    Bad(u32),
    Close {
        first: u32,
        last: u32,
    },
    SetCloseOnExec {
        first: u32,
        last: u32,
        on: bool,
    },
    Exec,
    Thread {
        pid: u32,
    },
}

impl Effect {
    pub fn of(name: &str, arguments: &str, result: &str, error: Option<&str>) -> Self {
        let argument = |index| arguments.split(", ").nth(index).and_then(leading_number);
        let says = |flag| arguments.rsplit('"').next().is_some_and(|flags| flags.contains(flag));
        let (first, returned) = (argument(0), leading_number(result));
        match (name, first, error) {
            (_, Some(first), Some("EBADF")) => return Self::Bad(first),
            ("close", Some(first), _) => return Self::Close { first, last: first },
            ("close_range", Some(first), None) => {
                let last = argument(1).unwrap_or(u32::MAX).max(first);
                return if says("CLOEXEC") {
                    Self::SetCloseOnExec { first, last, on: true }
                } else {
                    Self::Close { first, last }
                };
            }
            ("fcntl" | "fcntl64" | "ioctl", Some(first), None) if says("F_SETFD") || says("CLEX") => {
                return Self::SetCloseOnExec {
                    first,
                    last: first,
                    on: says("FD_CLOEXEC") || says("FIOCLEX"),
                };
            }
            ("execve" | "execveat", _, None) => return Self::Exec,
            _ if is_fork(name) && says("CLONE_FILES") => {
                return returned.map_or(Self::None, |pid| Self::Thread { pid });
            }
            _ => {}
        }
        let uses = match name {
            "mmap" | "mmap2" => [argument(4), None],
            "sendfile" | "sendfile64" | "tee" => [first, argument(1)],
            "splice" | "copy_file_range" | "epoll_ctl" => [first, argument(2)],
            _ if takes_descriptor(name) => [first, None],
            _ => [None; 2],
        };
        let opens = match name {
            _ if error.is_some() => [None; 2],
            "pipe" | "pipe2" | "socketpair" => {
                let mut ends = arguments.split_once('[').map_or("", |(_, ends)| ends).split(", ");
                [ends.next(), ends.next()].map(|end| end.and_then(leading_number))
            }
            "dup2" | "signalfd" | "signalfd4" if first == returned => [None; 2],
            "fcntl" | "fcntl64" if says("F_DUPFD") => [returned, None],
            _ if returns_descriptor(name) => [returned, None],
            _ => [None; 2],
        };
        Self::Touch { uses, opens, close_on_exec: opens[0].is_some() && says("CLOEXEC") }
    }

    pub fn opens(self) -> bool {
        matches!(self, Self::Touch { opens: [Some(_), _], .. })
    }
}

#[rustfmt::skip]
fn returns_descriptor(name: &str) -> bool {
    matches!(name,
        "accept" | "accept4" | "creat" | "dup" | "dup2" | "dup3" | "epoll_create" | "epoll_create1" | "eventfd"
        | "eventfd2" | "fanotify_init" | "fsmount" | "fsopen" | "fspick" | "inotify_init" | "inotify_init1"
        | "io_uring_setup" | "memfd_create" | "memfd_secret" | "mq_open" | "open" | "open_by_handle_at"
        | "open_tree" | "openat" | "openat2" | "perf_event_open" | "pidfd_getfd" | "pidfd_open" | "signalfd"
        | "signalfd4" | "socket" | "timerfd_create" | "userfaultfd")
}

/// Whether the first argument, if it is a number, is a descriptor.
#[rustfmt::skip]
fn takes_descriptor(name: &str) -> bool {
    const FAMILIES: [&str; 26] = [
        "accept", "dup", "epoll_pwait", "epoll_wait", "faccessat", "fadvise", "fch", "fcntl", "fs", "ftruncate",
        "getdents", "getsock", "inotify_add", "inotify_rm", "io_uring_enter", "io_uring_register", "mq_timed",
        "pread", "pwrite", "read", "recv", "renameat", "send", "sync_file", "timerfd_", "write",
    ];
    FAMILIES.iter().any(|family| name.starts_with(family)) || matches!(name,
        "_llseek" | "bind" | "connect" | "fallocate" | "fanotify_mark" | "fdatasync" | "fgetxattr" | "flistxattr"
        | "flock" | "fremovexattr" | "futimesat" | "getpeername" | "ioctl" | "linkat" | "listen" | "lseek"
        | "mkdirat" | "mknodat" | "newfstatat" | "openat" | "openat2" | "pidfd_getfd" | "pidfd_send_signal"
        | "setns" | "setsockopt" | "shutdown" | "signalfd" | "signalfd4" | "statx" | "syncfs" | "unlinkat"
        | "utimensat" | "vmsplice")
}

/// The latest use of a descriptor's number.
#[derive(Clone, Copy)]
struct Life {
    sequence: u32,
    /// How many lives the number has had.
    count: u32,
    is_open: bool,
    close_on_exec: bool,
}

/// The descriptors of every process in a file.
///
/// Threads share theirs. A forked child has copies, whose lives start when the child first uses them, so
/// that its `close` cannot hide a leak in the parent.
pub struct Descriptors<'a> {
    names: &'a [String],
    /// The processes that have had each id, in order.
    by_pid: HashMap<u32, Vec<u32>>,
    /// For each process, the one whose descriptors it uses.
    owners: Vec<u32>,
    has_started: Vec<bool>,
    lives: BTreeMap<(u32, u32), Life>,
}

impl<'a> Descriptors<'a> {
    pub fn new(pids: &[Option<u32>], names: &'a [String]) -> Self {
        let mut by_pid = HashMap::<_, Vec<_>>::default();
        for (process, pid) in (0..).zip(pids).filter_map(|(process, &pid)| Some((process, pid?))) {
            by_pid.entry(pid).or_default().push(process);
        }
        let (owners, has_started) = ((0..pids.len() as u32).collect(), vec![false; pids.len()]);
        Self { names, by_pid, owners, has_started, lives: BTreeMap::new() }
    }

    /// Adds the call to the life of each descriptor that it touches.
    pub fn follow(&mut self, call: &Call, event: Event, table: &mut Table) -> Result<()> {
        let (owner, rows) = (self.owners[call.process as usize], table.events.len());
        self.has_started[call.process as usize] = true;
        match call.effect {
            Effect::None => {}
            Effect::Touch { uses, opens, close_on_exec } => {
                for number in uses.into_iter().flatten() {
                    self.add(call, event, number, table);
                }
                for number in opens.into_iter().flatten() {
                    self.close(call, number, number, |_| true, table)?;
                    self.add(call, event, number, table).close_on_exec = close_on_exec;
                }
            }
            Effect::Bad(number) => {
                if let Some(life) = self.lives.get(&(owner, number)) {
                    table.push(life.sequence, event, call.line, call.time);
                }
            }
            Effect::Close { first, last } if first == last => {
                self.add(call, event, first, table).is_open = false;
            }
            Effect::Close { first, last } => self.close(call, first, last, |_| true, table)?,
            Effect::SetCloseOnExec { first, last, on } => {
                if first == last {
                    self.add(call, event, first, table);
                }
                self.lives
                    .range_mut((owner, first)..=(owner, last))
                    .for_each(|(_, life)| life.close_on_exec = on);
            }
            Effect::Exec => self.close(call, 0, u32::MAX, |life| life.close_on_exec, table)?,
            Effect::Thread { pid } => {
                let mut holders = self.by_pid.get(&pid).into_iter().flatten();
                if let Some(&thread) = holders.find(|&&process| !self.has_started[process as usize]) {
                    self.owners[thread as usize] = owner;
                }
            }
        }
        table.skipped.add("calls on no descriptor", (table.events.len() == rows).into());
        Ok(())
    }

    /// Adds an event to a descriptor's life, which starts here unless it is open.
    fn add(&mut self, call: &Call, event: Event, number: u32, table: &mut Table) -> &mut Life {
        let owner = self.owners[call.process as usize];
        let unused = Life { sequence: 0, count: 0, is_open: false, close_on_exec: false };
        let life = self.lives.entry((owner, number)).or_insert(unused);
        if !life.is_open {
            let count = life.count + 1;
            let name = format!("{}:fd{number}#{count}", self.names[owner as usize]);
            *life = Life { sequence: new_sequence(&mut table.ids, name), count, is_open: true, ..unused };
        }
        table.push(life.sequence, event, call.line, call.time);
        life
    }

    /// Ends with `close` the lives that the kernel ends on the program's behalf.
    fn close(
        &mut self,
        call: &Call,
        first: u32,
        last: u32,
        ends: fn(&Life) -> bool,
        table: &mut Table,
    ) -> Result<()> {
        let owner = self.owners[call.process as usize];
        for (_, life) in self.lives.range_mut((owner, first)..=(owner, last)) {
            if life.is_open && ends(life) {
                life.is_open = false;
                let close = table.alphabet.intern("close")?;
                table.push(life.sequence, close, call.line, call.time);
            }
        }
        Ok(())
    }
}
