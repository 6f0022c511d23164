//! A figure's numbers in words: its hover labels and the table behind it.

use simprove::core::text::readable;

use super::{Axis, Figure, Frame, Mark, Point, Scale, Series, Surface, evenly};
use crate::number;
use crate::page::Table;

/// The most rows of the table behind a figure.
const ROWS: usize = 100;
/// The most places at which curves are read.
const READINGS: usize = 25;
/// The most rows and columns at which a surface is read.
const CELLS: usize = 9;

impl Axis {
    /// A value on this axis with its interval, in as many digits as that supports.
    fn show(&self, value: f64, span: Option<[f64; 2]>) -> String {
        let span = span.filter(|[low, high]| low < high);
        let margin = span.map_or(f64::NAN, |[low, high]| (high - low) / 2.0);
        let one = |value: f64| match &self.scale {
            Scale::Rows(rows) => {
                rows.get(value.round() as usize).map_or_else(String::new, |row| row.label.clone())
            }
            _ if value.is_infinite() => "censored".into(),
            _ if value.is_nan() => number::plain(value),
            Scale::Percent => readable(100.0 * value, 3) + "%",
            Scale::Linear if margin.is_finite() => number::within(value, margin),
            Scale::Linear => readable(value, 5),
            Scale::Whole | Scale::Log => number::plain(value),
        };
        match span.filter(|_| value.is_finite()) {
            Some([low, high]) => format!("{} ({} to {})", one(value), one(low), one(high)),
            None => one(value),
        }
    }
}

pub(super) fn hint(figure: &Figure, series: &Series, point: &Point) -> String {
    let line = |axis: &Axis, value: f64, span| match axis.scale {
        Scale::Rows(_) => axis.show(value, None),
        _ => format!("{}: {}", axis.label, axis.show(value, span)),
    };
    let (x, y) = (line(&figure.x, point.x, point.x_span), line(&figure.y, point.y, point.y_span));
    let lines = [&point.name, &y, &x, &series.label];
    lines.into_iter().filter(|line| !line.is_empty()).cloned().collect::<Vec<_>>().join("\n")
}

/// The hover labels of bars, boxes, curves and surfaces, with the corners of their rectangles.
pub(super) fn regions(figure: &Figure, x: &Frame, y: &Frame) -> Vec<([[f64; 2]; 2], String)> {
    let mut regions = Vec::new();
    let readings = figure.readings();
    for (&at, [left, right]) in readings.iter().zip(shares(&readings, x)) {
        let value = |curve: &Series| {
            let label = if curve.label.is_empty() { &figure.y.label } else { &curve.label };
            format!("\n{label}: {}", figure.read(curve, at))
        };
        let values: String = figure.curves().take(12).map(value).collect();
        let hint = format!("{}: {}{values}", figure.x.label, figure.x.show(at, None));
        regions.push(([[left, y.low], [right, y.high]], hint));
    }
    for series in figure.data() {
        let thickness = match &series.mark {
            Mark::Bars(thickness) => *thickness,
            Mark::Boxes => 0.6,
            Mark::Surface(surface) => {
                regions.extend(cells(figure, surface, x, y));
                continue;
            }
            _ => continue,
        };
        for point in &series.points {
            let corners = [[x.low, point.y - thickness / 2.0], [x.high, point.y + thickness / 2.0]];
            regions.push((corners, hint(figure, series, point)));
        }
    }
    regions
}

fn cells(figure: &Figure, surface: &Surface, x: &Frame, y: &Frame) -> Vec<([[f64; 2]; 2], String)> {
    let coarse = surface.coarse();
    let mut cells = Vec::new();
    for ((row, [low, high]), &at_y) in
        coarse.heights.iter().zip(shares(&coarse.y, y)).zip(&coarse.y)
    {
        for ((&height, [left, right]), &at_x) in row.iter().zip(shares(&coarse.x, x)).zip(&coarse.x)
        {
            let name = format!("{}: {}", surface.label, number::plain(height));
            let hint = hint(figure, &figure.series[0], &Point::at(at_x, at_y).named(name));
            cells.push(([[left, low], [right, high]], hint));
        }
    }
    cells
}

/// For each of some ascending values, the stretch of the axis that is nearest to it.
fn shares(values: &[f64], frame: &Frame) -> Vec<[f64; 2]> {
    let along = |value: f64| frame.fraction(frame.clamp(value));
    let middles = values.windows(2).map(|pair| frame.at((along(pair[0]) + along(pair[1])) / 2.0));
    let borders: Vec<f64> = [frame.low].into_iter().chain(middles).chain([frame.high]).collect();
    borders.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

impl Surface {
    fn coarse(&self) -> Self {
        let some = |values: &Vec<f64>| evenly(values, CELLS).copied().collect();
        let heights = evenly(&self.heights, CELLS).map(some).collect();
        Self { label: self.label.clone(), x: some(&self.x), y: some(&self.y), heights }
    }
}

impl Figure {
    fn data(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| !series.guide)
    }

    fn curves(&self) -> impl Iterator<Item = &Series> {
        self.data().filter(|series| series.is_curve())
    }

    /// The knots at which the curves are read: all of them, or some that spread over the axis.
    fn readings(&self) -> Vec<f64> {
        let mut knots: Vec<f64> = self.curves().flat_map(|c| &c.points).map(|p| p.x).collect();
        knots.retain(|x| x.is_finite());
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        if knots.len() <= READINGS {
            return knots;
        }
        let frame = Frame::fit(&self.x, knots.iter().copied(), [0.0; 2]);
        let cell = |&x: &f64| (frame.fraction(frame.clamp(x)) * (READINGS - 1) as f64).ceil();
        knots.chunk_by(|a, b| cell(a) == cell(b)).map(|near| near[near.len() - 1]).collect()
    }

    fn read(&self, curve: &Series, x: f64) -> String {
        let before = &curve.points[..curve.points.partition_point(|point| point.x <= x)];
        let holds = |point: &&Point| point.x == x || matches!(curve.mark, Mark::Steps);
        let (y, span) = before.last().filter(holds).map_or((f64::NAN, None), |p| (p.y, p.y_span));
        self.y.show(y, span)
    }

    /// The numbers behind the figure: a table each for its surface, its curves and its points.
    pub(crate) fn tables(&self) -> Vec<Table> {
        let surfaces = self.data().filter_map(|series| match &series.mark {
            Mark::Surface(surface) => Some(self.surface_table(&surface.coarse())),
            _ => None,
        });
        let is_cloud = |series: &&Series| matches!(series.mark, Mark::Cloud);
        let (clouds, points) = self.data().filter(|series| !series.is_curve()).partition(is_cloud);
        let others = [self.curve_table(), self.point_table(points), self.point_table(clouds)];
        surfaces.chain(others).filter(|table| !table.is_empty()).collect()
    }

    fn surface_table(&self, surface: &Surface) -> Table {
        let corner = format!("{} ↓  {} →", self.y.label, self.x.label);
        let columns = surface.x.iter().map(|&x| self.x.show(x, None));
        let mut table = Table::new([corner].into_iter().chain(columns));
        for (&y, row) in surface.y.iter().zip(&surface.heights) {
            let heights = row.iter().map(|&height| number::plain(height));
            table.row([self.y.show(y, None)].into_iter().chain(heights));
        }
        table
    }

    fn curve_table(&self) -> Table {
        let labels =
            self.curves().map(|c| if c.label.is_empty() { &self.y.label } else { &c.label });
        let mut table = Table::new([&self.x.label].into_iter().chain(labels));
        for x in self.readings() {
            let values = self.curves().map(|curve| self.read(curve, x));
            table.row([self.x.show(x, None)].into_iter().chain(values));
        }
        table
    }

    fn point_table(&self, series: Vec<&Series>) -> Table {
        let points: Vec<_> =
            series.iter().flat_map(|s| s.points.iter().map(move |point| (s, point))).collect();
        let has_rows = matches!(self.y.scale, Scale::Rows(_));
        let mut table = Table::new(["", "", &self.x.label, &self.y.label, ""]);
        for (series, point) in evenly(&points, ROWS) {
            let y = self.y.show(point.y, point.y_span);
            let (row, y) = if has_rows { (y, String::new()) } else { (String::new(), y) };
            table.row([&row, &point.name, &self.x.show(point.x, point.x_span), &y, &series.label]);
        }
        table.of(points.len())
    }
}
