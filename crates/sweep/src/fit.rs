//! Which growth rate fits some means best.

use serde::Serialize;

type Term = fn(f64) -> f64;

/// Each rate, with the lower-order term that usually comes with it. Without that term, small sizes
/// make n·log n + 2n look linear.
const RATES: [(&str, Term, Term); 10] = [
    ("1", |_| 1.0, f64::recip),
    ("log n", f64::log2, |_| 1.0),
    ("√n", f64::sqrt, |_| 1.0),
    ("n", |n| n, |_| 1.0),
    ("n log n", |n| n * n.log2(), |n| n),
    ("n√n", |n| n * n.sqrt(), |n| n),
    ("n²", |n| n * n, |n| n),
    ("n² log n", |n| n * n * n.log2(), |n| n * n),
    ("n³", |n| n.powi(3), |n| n * n),
    ("n⁴", |n| n.powi(4), |n| n.powi(3)),
];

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
        let fit = |rate, factor, model: &dyn Fn(f64) -> f64| {
            let squares = points.iter().map(|&(n, cost)| (model(n) / cost - 1.0).powi(2));
            let error = (squares.sum::<f64>() / points.len() as f64).sqrt();
            Self { rate, factor, error, exponent }
        };
        let &(largest, _) = points.last()?;
        let fits = RATES.iter().filter_map(|&(rate, leading, lower)| {
            let relative =
                points.iter().map(|&(n, cost)| [leading(n) / cost, lower(n) / cost, 1.0]);
            let (a, b) = least_squares(relative);
            let model = |n| a * leading(n) + b * lower(n);
            let shares = if rate == "1" { CONSTANT_SHARE } else { LEADING_SHARE };
            let leads = a > 0.0 && shares.contains(&(a * leading(largest) / model(largest)));
            leads.then(|| fit(rate, a, &model))
        });
        fits.min_by(|a, b| a.error.total_cmp(&b.error))
    }
}

/// The a and b that bring a·x + b·y nearest to z over all `[x, y, z]`.
fn least_squares(rows: impl Iterator<Item = [f64; 3]> + Clone) -> (f64, f64) {
    let dot = |i: usize, j: usize| rows.clone().map(|row| row[i] * row[j]).sum::<f64>();
    let (xx, xy, yy, xz, yz) = (dot(0, 0), dot(0, 1), dot(1, 1), dot(0, 2), dot(1, 2));
    let determinant = xx * yy - xy * xy;
    ((xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant)
}
