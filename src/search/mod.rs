//! The walk over frequent patterns that every miner shares.
//!
//! A [`Corpus`] is a database cut down to what a search needs. A [`Layout`] indexes it and hands out
//! [`Projection`]s, which answer questions about one pattern at a time. [`explore`] walks the tree of
//! patterns on all threads, and a [`Visitor`] decides what to keep and where to stop.

mod columns;
mod corpus;
mod layout;
mod projection;
mod rows;
mod schedule;
mod top;
mod venue;
mod walk;
mod zoom;

pub use corpus::{Corpus, Selection};
pub(crate) use corpus::{frequent, tag};
pub use layout::lay_out;
pub use projection::{Child, Embeddings, End, Filler, Layout, Occurrences, Projection, Step};
pub(crate) use rows::with_symbol;
pub use rows::{Symbol, Text};
pub use schedule::{Explored, explore};
pub use top::{Bar, Leaders, deepen};
pub use venue::{Farm, Parcel, Search, Shift, Site, Venue, settle};
pub use walk::{Node, Task, Visitor};
pub use zoom::zoomable;
