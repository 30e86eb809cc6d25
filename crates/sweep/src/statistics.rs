//! Means and their confidence intervals, in constant memory.

use jeton_core::report::number;
use serde::{Deserialize, Serialize};

/// The running moments of a sample that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub count: u64,
    sum: f64,
    /// The sum of squared distances from the mean.
    spread: f64,
    min: f64,
    pub max: f64,
}

impl Moments {
    /// `count` times the same `value`.
    pub fn of(value: f64, count: u64) -> Self {
        Self { count, sum: value * count as f64, spread: 0.0, min: value, max: value }
    }

    /// Takes in another sample, by Chan, Golub and LeVeque's pairwise update.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        let (ours, theirs) = (self.count as f64, other.count as f64);
        let gap = other.sum * ours - self.sum * theirs;
        self.spread += other.spread + gap * gap / (ours * theirs * (ours + theirs));
        self.count += other.count;
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    pub fn summary(&self) -> Summary {
        let Self { count, min, max, .. } = *self;
        // Rounding must not give a constant a spread, or a mean other than itself.
        let spread = if min == max { 0.0 } else { self.spread };
        let mean = (self.sum / count as f64).clamp(min, max);
        let deviation = (count > 1).then(|| (spread / (count - 1) as f64).sqrt());
        let margin = |deviation: f64| student(count - 1) * deviation / (count as f64).sqrt();
        Summary { mean, ci95: deviation.map(margin), min, max, deviation, runs: count }
    }
}

/// One measure over the runs of a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The mean.
    #[serde(serialize_with = "number")]
    pub mean: f64,
    /// Half the width of the mean's 95% confidence interval. One run gives none.
    pub ci95: Option<f64>,
    /// The least.
    #[serde(serialize_with = "number")]
    pub min: f64,
    /// The greatest.
    #[serde(serialize_with = "number")]
    pub max: f64,
    /// The sample's standard deviation.
    pub deviation: Option<f64>,
    /// How many runs it covers.
    pub runs: u64,
}

/// The 97.5% quantile of Student's t distribution with so many degrees of `freedom`.
fn student(freedom: u64) -> f64 {
    distrs::StudentsT::ppf(0.975, freedom as f64)
}

/// `value` with thousands separated, and four digits or so.
pub fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        1000.0.. => 0,
        100.0.. => 1,
        10.0.. => 2,
        0.1.. | 0.0 => 3,
        small => (3.0 - small.log10().floor()).min(12.0) as usize,
    };
    format!("{:.decimals$}", indicatif::HumanFloatCount(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn student_agrees_with_printed_tables() {
        for (freedom, point) in [(1, 12.706), (2, 4.303), (6, 2.447), (30, 2.042), (1 << 32, 1.960)]
        {
            assert!((student(freedom) - point).abs() < 6e-4, "{freedom}");
        }
    }

    #[test]
    fn a_large_offset_does_not_swamp_the_spread() {
        let mut moments = Moments::of(1e12 + 4.0, 1);
        [7.0, 13.0, 16.0].iter().for_each(|value| moments.merge(&Moments::of(1e12 + value, 1)));
        let summary = moments.summary();
        assert_eq!((summary.mean, summary.deviation), (1e12 + 10.0, Some(30f64.sqrt())));
    }
}
