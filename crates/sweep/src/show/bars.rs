//! A bar for each row, where there is no size or option to plot a measure against.

use super::figure;
use super::style::{Area, Drawn, FONT, WIDTH, colour};
use crate::{Claim, Results, Summary};
use plotters::prelude::*;

const MARGIN: i32 = 24;
/// The height of a line of text, and of a bar.
const LINE: i32 = 36;
/// The length of the longest bar, which leaves room for its figure.
const LONGEST: f64 = WIDTH as f64 - 300.0;

/// One row's measurement.
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its algorithm, options and network.
    pub name: String,
    /// Its figures.
    pub summary: Summary,
    /// The formulas that apply to it.
    pub claims: Vec<Claim>,
}

impl Bar {
    /// One for each row that has `measure`.
    pub(super) fn all(results: &Results, measure: &str) -> Vec<Self> {
        // Along no axis, each row is a series of its own.
        let series = results.series("").into_iter();
        let bar = |(name, rows): (String, Vec<&crate::Row>)| {
            Some(Self {
                name,
                summary: *rows[0].measure(measure)?,
                claims: rows[0].claims(measure),
            })
        };
        series.filter_map(bar).collect()
    }

    fn height(&self) -> i32 {
        LINE * (2 + self.claims.len() as i32) + MARGIN
    }
}

pub(super) fn height(bars: &[Bar]) -> u32 {
    (2 * (MARGIN + LINE) + bars.iter().map(Bar::height).sum::<i32>()) as u32
}

pub(super) fn draw(area: &Area, title: &str, bars: &[Bar]) -> Drawn {
    let note = |text: &str, y| {
        area.draw(&Text::new(text, (MARGIN, y), (FONT.0, 24).into_font().color(&colour(None))))
    };
    area.draw(&Text::new(title, (MARGIN, MARGIN), (FONT.0, FONT.1, FontStyle::Bold)))?;
    let greatest = bars.iter().map(|bar| bar.summary.max).fold(f64::MIN_POSITIVE, f64::max);
    let x = |value: f64| MARGIN + (LONGEST * value.max(0.0) / greatest) as i32;
    let mut top = 2 * MARGIN + LINE;
    for bar in bars {
        let (Summary { mean, min, max, .. }, middle) = (bar.summary, top + LINE * 3 / 2 - 6);
        area.draw(&Text::new(&*bar.name, (MARGIN, top), FONT))?;
        let corners = [(MARGIN, middle - 14), (x(mean), middle + 14)];
        area.draw(&Rectangle::new(corners, colour(Some(5)).filled()))?;
        if min < max {
            let range = [(x(min), middle), (x(max), middle)];
            area.draw(&PathElement::new(range, BLACK.stroke_width(3)))?;
        }
        area.draw(&Text::new(figure(mean), (x(max) + 14, middle - 9), FONT))?;
        for (Claim { relation, formula, value, .. }, line) in bar.claims.iter().zip(2..) {
            let text = format!("{} {formula} = {}", relation.describe(), figure(*value));
            note(&text, top + line * LINE)?;
        }
        top += bar.height();
    }
    note("Bars are means, and lines run from the least to the greatest.", top)
}
