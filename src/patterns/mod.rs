//! Sequential patterns: mining them, and keeping them exact as data changes.
