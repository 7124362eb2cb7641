//! Recurrent rules: mining them, and holding them.

mod table;

pub use table::{Form, Kind, Measures, Obedience, RuleTable};
