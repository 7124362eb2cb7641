//! What can go wrong.

use std::fmt::Display;

/// The crate's one error. Its text is a sentence for the user that names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data or an argument cannot be used.
    #[error("{0}")]
    Input(String),
    /// The job ran out of time or memory.
    #[error("{0}")]
    Limit(String),
    /// The caller asked the job to stop.
    #[error("the job was cancelled")]
    Cancelled,
}

impl Error {
    /// Bad input at a line of a file.
    pub fn at(file: &str, line: impl Display, problem: impl Display) -> Self {
        Self::Input(format!("{file}:{line}: {problem}"))
    }
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
