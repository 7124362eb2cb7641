//! Raw logs, process logs and program traces.
