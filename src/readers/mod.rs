//! The formats that need Rust's speed, one file each.

pub mod source;
pub mod text;
pub mod traces;
