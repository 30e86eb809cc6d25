//! Weights and distances as values that states and messages can hold.

use jeton_core::Json;
use serde::{Deserialize, Serialize};
use std::{fmt, num::NonZeroU64};

/// A real number that can be ordered and hashed. `Option<Weight>` takes no more room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Weight(NonZeroU64);

const SIGN: u64 = 1 << 63;

impl From<f64> for Weight {
    #[inline]
    fn from(number: f64) -> Self {
        // Adding zero makes -0 and 0 one weight. The flips make the bits sort as the numbers do.
        let bits = (number + 0.0).to_bits();
        let ordered = if bits & SIGN == 0 { bits | SIGN } else { !bits };
        Self(NonZeroU64::new(ordered).unwrap_or(NonZeroU64::MIN))
    }
}

impl From<Weight> for f64 {
    #[inline]
    fn from(weight: Weight) -> Self {
        let ordered = weight.0.get();
        f64::from_bits(if ordered & SIGN == 0 { !ordered } else { ordered & !SIGN })
    }
}

impl From<Weight> for Json {
    fn from(weight: Weight) -> Self {
        jeton_core::report::number(&weight.into(), serde_json::value::Serializer)
            .unwrap_or_default()
    }
}

impl std::ops::Add<f64> for Weight {
    type Output = Self;

    #[inline]
    fn add(self, more: f64) -> Self {
        (f64::from(self) + more).into()
    }
}

impl fmt::Debug for Weight {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&f64::from(*self), f)
    }
}
