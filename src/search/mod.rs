//! The walk over frequent patterns that every miner shares.
