//! An axis that is logarithmic or linear as its values suggest, with ticks on round numbers.

use super::figure;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

const MOST_TICKS: usize = 10;

#[derive(Clone)]
pub(super) struct Axis {
    pub is_logarithmic: bool,
    range: Range<f64>,
    ticks: Vec<f64>,
}

impl Axis {
    /// The axis for `values`: logarithmic if all are positive and they span a factor of eight.
    pub fn round(values: &[f64]) -> Self {
        let least = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let most = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        if least > 0.0 && most >= 8.0 * least {
            let margin = (most / least).powf(0.04);
            let range = least / margin..most * margin;
            return Self { is_logarithmic: true, ticks: decades(&range), range };
        }
        let least = least.min(0.0);
        let margin = if most > least { 0.04 * (most - least) } else { 1.0 };
        let range = least - margin..most + margin;
        let ticks = RangedCoordf64::from(range.clone()).key_points(MOST_TICKS);
        Self { is_logarithmic: false, range, ticks }
    }

    /// The same with a tick at each of `values`, if there is room for their labels.
    pub fn marking(values: &[f64]) -> Self {
        const ROOM: f64 = 0.075;
        let (axis, mut ticks) = (Self::round(values), values.to_vec());
        ticks.sort_by(f64::total_cmp);
        ticks.dedup();
        let has_room =
            ticks.windows(2).all(|pair| axis.share(pair[1]) - axis.share(pair[0]) > ROOM);
        if has_room { Self { ticks, ..axis } } else { axis }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| {
            if self.is_logarithmic { value.max(f64::MIN_POSITIVE).ln() } else { value }
        };
        let (start, end) = (scale(self.range.start), scale(self.range.end));
        ((scale(value) - start) / (end - start)).clamp(0.0, 1.0)
    }
}

/// Powers of ten, with their doubles and fivefolds if there is room.
fn decades(range: &Range<f64>) -> Vec<f64> {
    let powers = range.start.log10().floor() as i32..=range.end.log10() as i32 + 1;
    let ticks = |factors: &[f64]| {
        let all =
            powers.clone().flat_map(|power| factors.iter().map(move |f| f * 10f64.powi(power)));
        all.filter(|tick| range.contains(tick)).collect::<Vec<_>>()
    };
    Some(ticks(&[1.0, 2.0, 5.0])).filter(|fine| fine.len() <= MOST_TICKS).unwrap_or(ticks(&[1.0]))
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        let is_plain = *value == 0.0 || (1e-4..1e8).contains(&value.abs());
        if is_plain { figure(*value) } else { format!("{value:.1e}").replace(".0e", "e") }
    }
}
