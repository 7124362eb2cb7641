//! Recurrent rules and sequential patterns, mined exactly.
//!
//! Data flows one way. [`readers`] build a [`database`]; [`search`] walks its patterns; [`rules`] and
//! [`patterns`] turn that walk into results; [`spec`] learns short rules and checks sequences against them.
//! Everything that can take long does so under a [`budget`].

pub mod budget;
pub mod database;
mod error;
pub mod patterns;
#[cfg(feature = "python")]
mod python;
pub mod readers;
pub mod rules;
pub mod search;
mod share;
pub mod simd;
pub mod spec;

pub use error::{Error, Result};
pub use share::Share;
