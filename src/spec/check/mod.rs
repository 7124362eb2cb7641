//! Checking sequences against rules.
