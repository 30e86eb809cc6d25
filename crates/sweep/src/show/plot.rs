//! Measured points beside their formulas, as SVG. Shapes and dashes repeat what the colours say,
//! so that a plot reads in black and white.

use super::axis::Axis;
use super::style::{Area, Drawn, FONT, WIDTH, colour};
use super::{Bar, bars, title};
use crate::{ClaimKind, Results, Row, Summary};
use indexmap::IndexMap;
use jeton_core::Relation;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

/// The corners of each marker.
const SHAPES: [&[(i32, i32)]; 5] = [
    &[(8, 3), (3, 8), (-3, 8), (-8, 3), (-8, -3), (-3, -8), (3, -8), (8, -3)],
    &[(7, 7), (-7, 7), (-7, -7), (7, -7)],
    &[(0, -10), (10, 7), (-10, 7)],
    &[(0, -10), (10, 0), (0, 10), (-10, 0)],
    &[(0, 10), (10, -7), (-10, -7)],
];
const CHART_HEIGHT: u32 = 720;
const LEGEND_LINE: u32 = 34;

type Pixel = (i32, i32);

/// One measure against one axis.
#[derive(Clone, Debug, Default)]
pub struct Plot {
    /// The label of the x axis.
    pub across: String,
    /// What is measured.
    pub up: String,
    /// The measurements.
    pub series: Vec<Series>,
    /// The formulas.
    pub curves: Vec<Curve>,
    /// What is drawn in their place if no series has two places along the bottom.
    pub bars: Vec<Bar>,
}

/// Measurements that belong together.
#[derive(Clone, Debug)]
pub struct Series {
    /// What the legend calls them.
    pub name: String,
    /// From left to right.
    pub points: Vec<Point>,
    /// Whether a line joins them.
    pub is_joined: bool,
}

/// A measurement's x coordinate, and its statistics.
pub type Point = (f64, Summary);

/// A formula's values.
#[derive(Clone, Debug)]
pub struct Curve {
    /// What the legend calls it.
    pub name: String,
    /// What it claims, which sets its dashes.
    pub kind: ClaimKind,
    /// The series that it is about; none for a lower bound.
    pub series: Vec<usize>,
    /// From left to right.
    pub points: Vec<(f64, f64)>,
    /// Whether a line joins them.
    pub is_joined: bool,
}

impl Results {
    /// What to plot against unless told: the nodes or, at one size, a varied number.
    pub fn usual_axis(&self) -> &str {
        let has_sizes = self.rows.windows(2).any(|pair| pair[0].nodes != pair[1].nodes);
        let mut varied = self.rows.iter().take(1).flat_map(|row| row.varied.keys());
        let numeric = varied.find(|name| self.rows.iter().all(|row| row.position(name).is_some()));
        numeric.filter(|_| !has_sizes).map_or("nodes", String::as_str)
    }
}

impl Plot {
    /// The plot of `measure` against `axis`, with every formula that applies.
    pub fn of(results: &Results, measure: &str, axis: &str) -> Self {
        let mut plot = Self { across: axis.to_owned(), up: title(measure), ..Self::default() };
        for (name, rows) in results.series(axis) {
            let is_joined = Row::form_a_curve(&rows, axis);
            let placed = |row: &&'_ Row| Some((row.position(axis)?, *row.measure(measure)?));
            let mut rows: Vec<(Point, &Row)> =
                rows.iter().filter_map(|row| Some((placed(row)?, *row))).collect();
            rows.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
            if !rows.is_empty() {
                plot.add_curves(&rows, measure, is_joined);
                let points = rows.iter().map(|row| row.0).collect();
                plot.series.push(Series { name, points, is_joined });
            }
        }
        let has_extent = |series: &Series| series.points.iter().any(|p| p.0 != series.points[0].0);
        if !plot.series.iter().any(has_extent) {
            plot.bars = Bar::all(results, measure);
        }
        plot
    }

    /// Adds the formulas of the next series.
    fn add_curves(&mut self, rows: &[(Point, &Row)], measure: &str, is_joined: bool) {
        let mut curves = IndexMap::new();
        for &((x, _), row) in rows {
            for claim in row.claims(measure) {
                let (kind, point) = (claim.relation, (x, claim.value));
                let name = format!("{} {}", kind.describe(), claim.formula);
                let series = (kind != ClaimKind::LowerBound).then_some(self.series.len());
                let series = Vec::from_iter(series);
                let empty = Curve { name: name.clone(), kind, series, points: vec![], is_joined };
                curves.entry(name).or_insert(empty).points.push(point);
            }
        }
        curves.into_values().for_each(|curve| self.add_curve(curve));
    }

    /// Adds `curve`, or lets its series share an equal one.
    pub fn add_curve(&mut self, curve: Curve) {
        let is_same = |other: &&mut Curve| other.name == curve.name && other.points == curve.points;
        match self.curves.iter_mut().find(is_same) {
            Some(shared) => shared.series.extend(curve.series),
            None => self.curves.push(curve),
        }
    }

    /// The plot as an SVG document.
    pub fn svg(&self) -> String {
        let listed = self.curves.iter().map(|curve| curve.series.len().max(1)).sum::<usize>();
        let lines = (self.series.len() + listed + 2) as u32;
        let mut svg = String::new();
        let height = match self.bars.len() {
            0 => CHART_HEIGHT + lines * LEGEND_LINE,
            _ => bars::height(&self.bars),
        };
        let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        let drawn = area.fill(&WHITE).and_then(|()| match self.bars.len() {
            0 => self.draw(&area),
            _ => bars::draw(&area, &self.up, &self.bars),
        });
        drawn.and_then(|()| area.present()).expect("drawing into a string cannot fail");
        drop(area);
        // XML cannot hold control characters, even escaped.
        svg.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
    }

    fn draw(&self, area: &Area) -> Drawn {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let formulas = self.curves.iter().flat_map(|curve| &curve.points).map(|&(_, y)| y);
        let extremes = points().flat_map(|(_, y)| [y.min, y.max]).chain(formulas);
        // A stray 0 sits at the foot of a logarithmic axis; a mean of 0 makes the axis linear.
        let heights = extremes.filter(|&y| y != 0.0).chain(points().map(|(_, y)| y.mean));
        let up = Axis::round(&heights.collect::<Vec<_>>());
        let across = Axis::marking(&points().map(|&(x, _)| x).collect::<Vec<_>>());
        let label = |name: &str, axis: &Axis| {
            format!("{name}{}", if axis.is_logarithmic { " (log scale)" } else { "" })
        };
        let (top, bottom) = area.split_vertically(CHART_HEIGHT);
        let mut chart = ChartBuilder::on(&top)
            .margin(24)
            .margin_right(50)
            .x_label_area_size(80)
            .y_label_area_size(170)
            .build_cartesian_2d(across.clone(), up.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(RGBColor(225, 225, 225))
            .label_style(FONT)
            .x_desc(label(&self.across, &across))
            .y_desc(label(&self.up, &up))
            .draw()?;
        let pixel = |x: f64, y: f64| chart.backend_coord(&(x, y));
        for curve in &self.curves {
            let path = Vec::from_iter(curve.points.iter().map(|&(x, y)| pixel(x, y)));
            for piece in path.chunk_by(|_, _| curve.is_joined) {
                self.stroke(area, curve, piece.to_vec())?;
            }
        }
        for (index, series) in self.series.iter().enumerate() {
            let means: Vec<Pixel> = series.points.iter().map(|(x, y)| pixel(*x, y.mean)).collect();
            if series.is_joined {
                area.draw(&PathElement::new(means.clone(), colour(Some(index)).mix(0.5)))?;
            }
            for (&(x, y), mean) in series.points.iter().zip(means) {
                let margin = y.ci95.unwrap_or(0.0);
                let interval = [y.mean - margin, y.mean + margin].map(|y| pixel(x, y));
                mark(area, index, mean, interval, [y.min, y.max].map(|y| pixel(x, y)))?;
            }
        }
        self.legend(&bottom)
    }

    fn legend(&self, area: &Area) -> Drawn {
        let mut heights = (0..).map(|line| (line * LEGEND_LINE + 12) as i32);
        let mut write = |text: &str, x| {
            let y = heights.next().unwrap_or_default();
            area.draw(&Text::new(text, (x, y - 10), FONT)).map(|()| y)
        };
        for index in (0..self.series.len()).map(Some).chain([None]) {
            if let Some(index) = index {
                let at = (205, write(&self.series[index].name, 230)?);
                mark(area, index, at, [at; 2], [at; 2])?;
            }
            let is_about = |curve: &&Curve| match index {
                Some(index) => curve.series.contains(&index),
                None => curve.series.is_empty(),
            };
            for curve in self.curves.iter().filter(is_about) {
                let left = if index.is_some() { 230 } else { 195 };
                let y = write(&curve.name, left + 115)?;
                self.stroke(area, curve, vec![(left, y), (left + 76, y)])?;
            }
        }
        let key = "Marks are means, thick bars their 95% intervals, thin bars least to greatest.";
        let y = heights.next().unwrap_or_default();
        area.draw(&Text::new(key, (195, y), (FONT.0, 24).into_font().color(&colour(None))))
    }

    fn stroke(&self, area: &Area, curve: &Curve, mut path: Vec<Pixel>) -> Drawn {
        if let [(x, y)] = path[..] {
            path = vec![(x - 35, y), (x + 35, y)];
        }
        let owner = curve.series.first().copied().filter(|_| curve.series.len() == 1);
        if let Some((owner, &(x, y))) = owner.zip(path.last()).filter(|_| self.series.len() > 1) {
            // Without colour, this hollow mark says whose formula it is.
            let mut outline = corners(owner, (x + 22, y));
            outline.push(outline[0]);
            area.draw(&PathElement::new(outline, colour(Some(owner)).stroke_width(2)))?;
        }
        let style = colour(owner).stroke_width(3);
        let (dash, gap) = match curve.kind {
            ClaimKind::Proved(Relation::Exactly | Relation::OnAverage) => {
                return area.draw(&PathElement::new(path, style));
            }
            ClaimKind::Proved(Relation::AtMost) => (22, 10),
            ClaimKind::Proved(Relation::AtLeast) => (10, 12),
            ClaimKind::LowerBound => (4, 8),
        };
        area.draw(&DashedPathElement::new(path, dash, gap, style))
    }
}

fn corners(series: usize, centre: Pixel) -> Vec<Pixel> {
    SHAPES[series % SHAPES.len()].iter().map(|(x, y)| (centre.0 + x, centre.1 + y)).collect()
}

fn mark(area: &Area, series: usize, mean: Pixel, interval: [Pixel; 2], range: [Pixel; 2]) -> Drawn {
    let colour = colour(Some(series));
    if range[0] != range[1] {
        area.draw(&PathElement::new(range, colour.stroke_width(2)))?;
        area.draw(&PathElement::new(interval, colour.stroke_width(7)))?;
        for (x, y) in range {
            area.draw(&PathElement::new([(x - 6, y), (x + 6, y)], colour.stroke_width(2)))?;
        }
    }
    area.draw(&Polygon::new(corners(series, mean), colour.filled()))
}
