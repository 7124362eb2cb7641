//! Ratios that compare exactly.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// `part / whole`, compared by value and without rounding: 2/4 equals 1/2.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    part: u64,
    /// Never zero.
    whole: u64,
}

impl Share {
    /// The share `part / whole`. Nothing out of nothing counts as zero.
    pub fn new(part: impl Into<u64>, whole: impl Into<u64>) -> Self {
        Self { part: part.into(), whole: whole.into().max(1) }
    }

    /// The fewest out of `total` that reach this share.
    pub fn of(self, total: u32) -> u32 {
        let least = (u128::from(self.part) * u128::from(total)).div_ceil(u128::from(self.whole));
        least.try_into().unwrap_or(u32::MAX)
    }

    /// For shares up to 1 of 32-bit counts, an integer that compares as they do. Two different ones are over 2⁻⁶⁴ apart.
    pub fn rank(self) -> u64 {
        ((u128::from(self.part) << 64) / u128::from(self.whole)).try_into().unwrap_or(u64::MAX)
    }
}

impl Ord for Share {
    fn cmp(&self, other: &Self) -> Ordering {
        let cross = |a: &Self, b: &Self| u128::from(a.part) * u128::from(b.whole);
        cross(self, other).cmp(&cross(other, self))
    }
}

impl PartialOrd for Share {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Share {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Share {}

#[cfg(test)]
mod tests {
    use super::Share;

    #[test]
    fn shares_compare_by_value_and_round_up() {
        assert_eq!(Share::new(2u32, 4u32), Share::new(1u32, 2u32));
        assert!(Share::new(u64::MAX - 1, u64::MAX) < Share::new(1u32, 1u32));
        assert_eq!(Share::new(7u32, 100u32).of(100), 7);
        assert_eq!(Share::new(7u32, 100u32).of(101), 8);
    }
}
