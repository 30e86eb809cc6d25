//! What plots and bar charts share.

use plotters::coord::Shift;
use plotters::prelude::*;

/// Okabe and Ito's colours, which people with any colour blindness tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

pub(super) const WIDTH: u32 = 1200;

pub(super) const FONT: (&str, u32) = ("sans-serif", 28);

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) fn colour(series: Option<usize>) -> RGBColor {
    series.map_or(RGBColor(70, 70, 70), |index| COLOURS[index % COLOURS.len()])
}
