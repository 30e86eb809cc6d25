//! A packed state, or some of its bits, in a fixed number of words.

use super::mix;

#[derive(Clone, Copy)]
pub struct Bits<const W: usize>(pub [u64; W]);

impl<const W: usize> Bits<W> {
    pub const NONE: Self = Self([0; W]);

    #[inline(always)]
    pub fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        self.with(other, |a, b| a & b)
    }

    #[inline(always)]
    pub fn xor(self, other: Self) -> Self {
        self.with(other, |a, b| a ^ b)
    }

    #[inline(always)]
    pub fn equals(self, other: Self) -> bool {
        self.xor(other).0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The place of the lowest set bit, found without a branch on which word holds it.
    #[inline(always)]
    pub fn lowest(self) -> Option<usize> {
        let (mut word, mut base) = (0, 0);
        for (index, &candidate) in self.0.iter().enumerate().rev() {
            (word, base) = std::hint::select_unpredictable(
                candidate != 0,
                (candidate, 64 * index),
                (word, base),
            );
        }
        (word != 0).then(|| base + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn hash(self, seed: u32) -> u64 {
        self.0.iter().fold(u64::from(seed) << 29, |hash, word| mix(hash ^ word))
    }
}
