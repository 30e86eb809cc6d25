//! Which growth rate fits some means best.

use crate::statistics::figure;
use serde::Serialize;
use std::fmt;

/// A function of n, and how it is written.
type Term = (&'static str, fn(f64) -> f64);

const ONE: Term = ("1", |_| 1.0);
const N: Term = ("n", |n| n);
const SQUARE: Term = ("n²", |n| n * n);
const CUBE: Term = ("n³", |n| n.powi(3));

/// Each rate, with the lower-order term that usually comes with it. Without that term, small sizes
/// make n·log n + 2n look linear.
const RATES: [(Term, Term); 10] = [
    (ONE, ("1/n", f64::recip)),
    (("log n", f64::log2), ONE),
    (("√n", f64::sqrt), ONE),
    (N, ONE),
    (("n log n", |n| n * n.log2()), N),
    (("n√n", |n| n * n.sqrt()), N),
    (SQUARE, N),
    (("n² log n", |n| n * n * n.log2()), SQUARE),
    (CUBE, SQUARE),
    (("n⁴", |n| n.powi(4)), CUBE),
];

/// A lower-order term below this share of every cost is rounding error.
const NEGLIGIBLE_SHARE: f64 = 1e-9;
/// A rate must account for this share of the cost at the largest size. Otherwise any rate would fit
/// as well as its lower-order term alone.
const LEADING_SHARE: std::ops::Range<f64> = 0.3..2.0;
/// A constant must have been nearly reached, or any slow rise would fit one.
const CONSTANT_SHARE: std::ops::Range<f64> = 0.9..1.1;

/// The growth rate that fits best. It is evidence over the sizes measured, not a proof.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// The rate, such as `n log n`, with logarithms in base 2; `1` for a constant.
    pub rate: &'static str,
    /// Its factor.
    pub factor: f64,
    /// The lower-order term that was fitted with it, such as `n`.
    pub lower_term: &'static str,
    /// That term's factor.
    pub lower_factor: f64,
    /// The root mean square of the relative errors.
    pub error: f64,
    /// The slope on logarithmic axes.
    pub exponent: f64,
}

impl Fit {
    /// The best fit to `points`, each a number of nodes and a cost. It takes three sizes with a cost.
    pub fn of(points: &[(f64, f64)]) -> Option<Self> {
        let mut points: Vec<_> = points.iter().copied().filter(|&(_, cost)| cost > 0.0).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        if points.chunk_by(|a, b| a.0 == b.0).count() < 3 {
            return None;
        }
        let logarithms = points.iter().map(|&(n, cost)| [n.ln(), 1.0, cost.ln()]);
        let (exponent, _) = least_squares(logarithms);
        let &(largest, _) = points.last()?;
        let fits = RATES.iter().filter_map(|&((rate, leading), (lower_term, lower))| {
            let relative =
                points.iter().map(|&(n, cost)| [leading(n) / cost, lower(n) / cost, 1.0]);
            let (factor, b) = least_squares(relative.clone());
            let matters = relative.clone().any(|row| (b * row[1]).abs() > NEGLIGIBLE_SHARE);
            let lower_factor = if matters { b } else { 0.0 };
            let squares = relative.map(|[x, y, _]| (factor * x + lower_factor * y - 1.0).powi(2));
            let error = (squares.sum::<f64>() / points.len() as f64).sqrt();
            let (first, second) = (factor * leading(largest), lower_factor * lower(largest));
            let shares = if rate == "1" { CONSTANT_SHARE } else { LEADING_SHARE };
            let leads = factor > 0.0 && shares.contains(&(first / (first + second)));
            leads.then_some(Self { rate, factor, lower_term, lower_factor, error, exponent })
        });
        fits.min_by(|a, b| a.error.total_cmp(&b.error))
    }
}

/// Both fitted terms, as in `0.656 n log n + 1.92 n`.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let term = |factor: f64, name| match (figure(factor.abs()), name) {
            (factor, "1") => factor,
            (factor, "1/n") => format!("{factor}/n"),
            (factor, name) => format!("{factor} {name}"),
        };
        f.write_str(&term(self.factor, self.rate))?;
        if self.lower_factor == 0.0 {
            return Ok(());
        }
        let sign = if self.lower_factor < 0.0 { '-' } else { '+' };
        write!(f, " {sign} {}", term(self.lower_factor, self.lower_term))
    }
}

/// The a and b that bring a·x + b·y nearest to z over all `[x, y, z]`.
fn least_squares(rows: impl Iterator<Item = [f64; 3]> + Clone) -> (f64, f64) {
    let dot = |i: usize, j: usize| rows.clone().map(|row| row[i] * row[j]).sum::<f64>();
    let (xx, xy, yy, xz, yz) = (dot(0, 0), dot(0, 1), dot(1, 1), dot(0, 2), dot(1, 2));
    let determinant = xx * yy - xy * xy;
    ((xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant)
}
