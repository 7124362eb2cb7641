//! Specifications: learning a few short rules, and checking sequences against rules.

pub mod check;
pub mod learn;
