//! A figure as plain data. Its SVG, its hover labels, the table behind it and its drawing in
//! matplotlib all follow from this one description.

mod contour;
mod drawing;
mod frame;
mod style;
mod thin;
mod values;

use simprove::Estimate;

pub(crate) use contour::Surface;
pub use drawing::Drawing;
pub(crate) use drawing::{Layer, Shape};
pub(crate) use frame::Frame;
pub(crate) use style::{BLUE, GREEN, GREY, INK, Marker, ORANGE, RED, Style};
pub(crate) use thin::{cloud, evenly, thin};

/// One pair of axes with what is drawn on them.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Its name within the report, and the stem of its file.
    pub name: String,
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub caption: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// The ends, where the data are not to decide them. Points beyond are marked at the edge.
    pub ends: [Option<f64>; 2],
}

#[derive(Clone, Debug)]
pub(crate) enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Whole,
    /// Shares, shown as percentages.
    Percent,
    /// Values below 1e-16, zero among them, are drawn at the lower end.
    Log,
    /// Named rows at y = 0, 1, … from the top.
    Rows(Vec<Row>),
}

#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Row {
    pub label: String,
    /// A value to print at its other end.
    pub note: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    /// Its entry in the legend, if not empty. Series may share one.
    pub label: String,
    pub mark: Mark,
    pub style: Style,
    pub points: Vec<Point>,
    /// A guide to the eye: it has no hover labels and no place in the table.
    pub guide: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Mark {
    /// Markers, with whiskers for their intervals.
    Dots,
    /// Dots scattered within their row.
    Cloud,
    /// Bars of this thickness from x = 0, with whiskers.
    Bars(f64),
    /// The intervals of x alone.
    Whiskers,
    /// Boxes over the intervals of x, with a line at x.
    Boxes,
    /// A line, with a band for the intervals of y.
    Line,
    /// The same for values that hold until the next point. +∞ stands for "censored".
    Steps,
    /// An upright line at the x of the one point.
    Upright,
    /// A level line at its y, with a band for its interval.
    Level,
    /// Filled contours.
    Surface(Surface),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub x_span: Option<[f64; 2]>,
    pub y_span: Option<[f64; 2]>,
    /// What it stands for, shown on hover and in the table.
    pub name: String,
    /// A few characters to print beside it, if there is room.
    pub tag: String,
}

impl Figure {
    pub(crate) fn new(name: &str, title: impl Into<String>, x: Axis, y: Axis) -> Self {
        let (name, title) = (name.into(), title.into());
        Self { name, title, caption: String::new(), x, y, series: Vec::new() }
    }

    pub(crate) fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Adds series on top of the others. Those without points are left out.
    pub(crate) fn with(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        let has_content = |s: &Series| !s.points.is_empty() || matches!(s.mark, Mark::Surface(_));
        self.series.extend(series.into_iter().filter(has_content));
        self
    }
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, ends: [None; 2] }
    }

    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Linear)
    }

    /// From 0% to 100%.
    pub fn share(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Percent).from(0.0).to(1.0)
    }

    /// Rows from their labels and notes.
    pub fn rows(rows: impl IntoIterator<Item = (String, String)>) -> Self {
        let rows =
            rows.into_iter().map(|(label, note)| Row { label, note: note.replace('-', "−") });
        Self::new("", Scale::Rows(rows.collect()))
    }

    pub fn from(self, low: f64) -> Self {
        Self { ends: [Some(low), self.ends[1]], ..self }
    }

    pub fn to(self, high: f64) -> Self {
        Self { ends: [self.ends[0], Some(high)], ..self }
    }
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        mark: Mark,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self {
            label: label.into(),
            mark,
            style,
            points: points.into_iter().collect(),
            guide: false,
        }
    }

    pub fn dots(
        label: impl Into<String>,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self::new(label, Mark::Dots, style, points)
    }

    /// A reference line at `x`: dashed if it is a bound with a name, solid if it is zero.
    pub fn upright(label: &str, x: f64) -> Self {
        Self::new(label, Mark::Upright, Style::rule(label), [Point::at(x, f64::NAN)]).guide()
    }

    /// The same at `y`.
    pub fn level(label: &str, y: f64) -> Self {
        Self::new(label, Mark::Level, Style::rule(label), [Point::at(f64::NAN, y)]).guide()
    }

    pub fn guide(self) -> Self {
        Self { guide: true, ..self }
    }

    fn is_curve(&self) -> bool {
        matches!(self.mark, Mark::Line | Mark::Steps)
    }
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }

    /// An estimate with its interval, in a row.
    pub fn in_row(estimate: &Estimate, row: f64) -> Self {
        Self::at(estimate.mean, row).x_within(estimate.low, estimate.high)
    }

    pub fn x_within(self, low: f64, high: f64) -> Self {
        Self { x_span: (low <= high).then_some([low, high]), ..self }
    }

    pub fn y_within(self, low: f64, high: f64) -> Self {
        Self { y_span: (low <= high).then_some([low, high]), ..self }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn tagged(self, tag: impl Into<String>) -> Self {
        Self { tag: tag.into(), ..self }
    }
}
