//! The formats that need Rust's speed, one file each.

mod blocks;
pub mod records;
pub mod source;
pub mod table;
pub mod text;
pub mod timestamps;
pub mod traces;
