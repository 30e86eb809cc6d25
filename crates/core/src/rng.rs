//! Seeded randomness that is the same on every platform and in every release.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

/// Xoshiro256++, of which only raw 64-bit words are taken.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The generator for one `purpose`, so that drawing more ids never shifts the delays.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let stream = purpose.bytes().fold(mix(seed), |sum, byte| mix(sum ^ u64::from(byte)));
        Self(Xoshiro256PlusPlus::seed_from_u64(stream))
    }

    /// The next raw word.
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..count`, with a bias below `count / 2^64`.
    #[inline]
    pub fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.word()) * u128::from(count)) >> 64) as u64
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

/// The first SplitMix64 word of this seed: a fixed, well-spread hash.
#[inline]
pub(crate) fn mix(seed: u64) -> u64 {
    rand_xoshiro::SplitMix64::seed_from_u64(seed).next_u64()
}
