//! A figure reduced to dots, lines and areas that lie within its axes.

use serde::Serialize;

use super::{Figure, Frame, INK, Mark, Marker, Point, Series, Style, Surface, values};
use crate::number;

/// Light to dark, so that it reads in grey too.
const RAMP: [&str; 10] = [
    "#f3f9c8", "#dcf1b2", "#b5e2b6", "#82cdbb", "#52bcc2", "#30a4c2", "#1e87bb", "#2166ac",
    "#24479d", "#1d2e83",
];

/// What any plotting library can draw without knowing what it means. Places are in the units of
/// the axes.
#[derive(Clone, Debug, Serialize)]
pub struct Drawing {
    pub(crate) title: String,
    pub(crate) x: Frame,
    pub(crate) y: Frame,
    pub(crate) layers: Vec<Layer>,
    /// Text to print beside places.
    pub(crate) tags: Vec<([f64; 2], String)>,
    /// What the legend's entries are values of, if they are.
    pub(crate) legend_title: String,
    /// What to say if there is nothing to draw.
    pub(crate) blank: Option<&'static str>,
    /// Rectangles that show a label on hover.
    #[serde(skip)]
    pub(crate) regions: Vec<([[f64; 2]; 2], String)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    pub shape: Shape,
    #[serde(flatten)]
    pub style: Style,
    /// Its entry in the legend, unless empty.
    pub label: String,
    /// Separate lines or rings; for dots, one list.
    pub parts: Vec<Vec<[f64; 2]>>,
    /// The hover label of each dot.
    #[serde(skip)]
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Dots,
    Lines,
    Area,
}

impl Figure {
    /// Its shapes, in the order to draw them.
    pub fn drawing(&self) -> Drawing {
        let (x, y) = (self.frame(0), self.frame(1));
        let has_value = |series: &Series| {
            series.points.iter().any(|point| !point.x.is_nan() && !point.y.is_nan())
                || matches!(series.mark, Mark::Surface(_))
        };
        let is_censored = |series: &Series| {
            let is_lost = |point: &Point| point.x == f64::INFINITY || point.y == f64::INFINITY;
            !series.points.is_empty() && series.points.iter().all(is_lost)
        };
        let mut data = self.series.iter().filter(|series| has_value(series)).peekable();
        let blank = match data.peek() {
            None => Some("No values to draw"),
            Some(_) => data.all(is_censored).then_some("Every value is censored"),
        };
        let mut drawing = Drawing {
            title: self.title.clone(),
            regions: values::regions(self, &x, &y),
            x,
            y,
            layers: Vec::new(),
            tags: Vec::new(),
            legend_title: String::new(),
            blank,
        };
        // Bands go under every line, not only their own.
        let shade =
            if self.series.iter().filter(|s| s.is_curve()).count() > 2 { 0.1 } else { 0.16 };
        self.series.iter().for_each(|series| drawing.band(series, shade));
        self.series.iter().for_each(|series| drawing.marks(self, series));
        drawing
    }

    fn frame(&self, axis: usize) -> Frame {
        let mut values = Vec::new();
        let mut padding = [0.04; 2];
        for series in &self.series {
            for point in &series.points {
                values.push([point.x, point.y][axis]);
                values.extend([point.x_span, point.y_span][axis].into_iter().flatten());
            }
            match &series.mark {
                Mark::Bars(_) => values.push(0.0),
                Mark::Surface(surface) => {
                    values.extend([&surface.x, &surface.y][axis]);
                    padding = [0.0; 2];
                }
                _ => {}
            }
        }
        let has_bars = self.series.iter().any(|series| matches!(series.mark, Mark::Bars(_)));
        if has_bars && !values.iter().any(|&value| value < 0.0) {
            padding[0] = 0.0;
        } else if axis == 0 && self.series.iter().any(Series::is_curve) {
            padding = padding.map(|share: f64| share.min(0.02));
        }
        Frame::fit([&self.x, &self.y][axis], values.into_iter(), padding)
    }
}

impl Drawing {
    fn add(&mut self, shape: Shape, style: Style, label: &str, parts: Vec<Vec<[f64; 2]>>) {
        let is_new = self.layers.iter().all(|layer| layer.label != label);
        let inside = |part: Vec<[f64; 2]>| {
            let is_known = !part.is_empty() && !part.as_flattened().iter().any(|v| v.is_nan());
            is_known.then(|| part.into_iter().map(|place| self.inside(place)).collect())
        };
        let parts: Vec<_> = parts.into_iter().filter_map(inside).collect();
        // A curve that is censored throughout still has its place in the legend.
        if !parts.is_empty() || (shape == Shape::Lines && is_new) {
            let label = if is_new { label.into() } else { String::new() };
            self.layers.push(Layer { shape, style, label, parts, hints: Vec::new() });
        }
    }

    fn inside(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.clamp(x), self.y.clamp(y)]
    }

    fn band(&mut self, series: &Series, shade: f64) {
        let rings = match series.mark {
            Mark::Line | Mark::Steps => {
                let edge = |side: usize| {
                    let limit = |point: &Point| point.y_span.filter(|span| span[0].is_finite());
                    pieces(series, move |point| limit(point).map(|span| span[side]))
                };
                let ring = |(low, high): (Vec<_>, Vec<_>)| {
                    low.into_iter().chain(high.into_iter().rev()).collect()
                };
                edge(0).into_iter().zip(edge(1)).map(ring).collect()
            }
            Mark::Level => {
                let spans = series.points.iter().filter_map(|point| point.y_span);
                spans.map(|span| rectangle([self.x.low, self.x.high], span)).collect()
            }
            _ => return,
        };
        self.add(Shape::Area, series.style.opacity(shade), "", rings);
    }

    fn marks(&mut self, figure: &Figure, series: &Series) {
        let Series { label, style, points, .. } = series;
        let solid = Style { dashes: &[], ..*style };
        let each = |part: &dyn Fn(&Point) -> Option<Vec<[f64; 2]>>| -> Vec<_> {
            points.iter().filter_map(part).collect()
        };
        let across = |p: &Point| p.x_span.map(|span| span.map(|x| [x, p.y]).to_vec());
        match &series.mark {
            Mark::Dots | Mark::Cloud => {
                let upright = |p: &Point| p.y_span.map(|span| span.map(|y| [p.x, y]).to_vec());
                let whiskers = [each(&across), each(&upright)].concat();
                self.add(Shape::Lines, solid, "", whiskers);
                self.dots(figure, series);
            }
            Mark::Bars(thickness) => {
                let bar = |p: &Point| Some(rectangle([0.0, p.x], around(p.y, *thickness)));
                self.add(Shape::Area, *style, label, each(&bar));
                self.add(Shape::Lines, Style::of(INK).width(1.3), "", each(&across));
            }
            Mark::Whiskers => self.add(Shape::Lines, solid, label, each(&across)),
            Mark::Boxes => {
                let outline = |p: &Point| Some(rectangle(p.x_span?, around(p.y, 0.6)));
                let middle = |p: &Point| Some(around(p.y, 0.6).map(|y| [p.x, y]).to_vec());
                self.add(Shape::Area, style.opacity(0.18), label, each(&outline));
                self.add(Shape::Lines, solid.width(2.5), "", each(&middle));
            }
            Mark::Line | Mark::Steps => self.curve(series),
            Mark::Upright => {
                // One piece a row, which leaves room for labels between the rows.
                let rows = (0..self.y.rows().len()).map(|row| around(row as f64, 0.999));
                let whole = self.y.rows().is_empty().then_some([self.y.low, self.y.high]);
                let piece = |span: [f64; 2]| span.map(|y| [points[0].x, y]).to_vec();
                self.add(Shape::Lines, *style, label, rows.chain(whole).map(piece).collect());
            }
            Mark::Level => {
                let line = [self.x.low, self.x.high].map(|x| [x, points[0].y]).to_vec();
                self.add(Shape::Lines, *style, label, vec![line]);
            }
            Mark::Surface(surface) => self.surface(surface),
        }
    }

    fn curve(&mut self, series: &Series) {
        let lines = pieces(series, |point| Some(point.y).filter(|y| *y < f64::INFINITY));
        let lone: Vec<_> = lines.iter().filter(|line| line.len() == 1).flatten().copied().collect();
        self.add(Shape::Lines, series.style, &series.label, lines);
        self.add(Shape::Dots, series.style.radius(3.0), "", vec![lone]);
        let stretches = series.points.chunk_by(|a, b| a.y == b.y);
        let censored = stretches.filter(|stretch| stretch[0].y == f64::INFINITY);
        let starts = censored.map(|stretch| [stretch[0].x, self.y.at(0.98)]).take(40).collect();
        self.censored(series.style, starts);
    }

    fn censored(&mut self, style: Style, places: Vec<[f64; 2]>) {
        let cross = Style { hollow: false, ..style.marker(Marker::Cross).radius(3.5) };
        if !places.is_empty() && self.layers.iter().all(|layer| layer.label != "censored") {
            let (style, label) = (Style { colour: INK, opacity: 0.7, ..cross }, "censored".into());
            let (parts, hints) = (Vec::new(), Vec::new());
            self.layers.push(Layer { shape: Shape::Dots, style, label, parts, hints });
        }
        self.add(Shape::Dots, cross, "", vec![places]);
    }

    /// A point beyond an axis becomes an arrowhead at its edge, and an infinite one a cross.
    fn dots(&mut self, figure: &Figure, series: &Series) {
        let marker = |point: &Point| {
            let [x, y] = self.inside([point.x, point.y]);
            match () {
                () if point.x.is_infinite() || point.y.is_infinite() => Some(Marker::Cross),
                () if point.y > y => Some(Marker::Up),
                () if point.y < y && !self.y.is_log() => Some(Marker::Down),
                () if point.x > x => Some(Marker::Right),
                () if point.x < x && !self.x.is_log() => Some(Marker::Left),
                () => None,
            }
        };
        let known = series.points.iter().filter(|point| !point.x.is_nan() && !point.y.is_nan());
        let marked: Vec<_> = known.map(|point| (marker(point), point)).collect();
        let arrows = [Marker::Up, Marker::Down, Marker::Left, Marker::Right, Marker::Cross];
        for kind in [None].into_iter().chain(arrows.map(Some)) {
            let points: Vec<&Point> = marked.iter().filter(|m| m.0 == kind).map(|m| m.1).collect();
            if points.is_empty() {
                continue;
            }
            let places = points.iter().map(|point| [point.x, point.y]).collect();
            match kind.unwrap_or(series.style.marker) {
                Marker::Cross if series.style.marker != Marker::Cross => {
                    self.censored(series.style, places);
                }
                marker => {
                    let style = series.style.marker(marker);
                    self.add(Shape::Dots, style, &series.label, vec![places]);
                }
            }
            if let Some(layer) = self.layers.last_mut().filter(|_| !series.guide) {
                layer.hints = points.iter().map(|p| values::hint(figure, series, p)).collect();
            }
            for point in points.into_iter().filter(|point| !point.tag.is_empty()) {
                self.tags.push((self.inside([point.x, point.y]), point.tag.clone()));
            }
        }
    }

    fn surface(&mut self, surface: &Surface) {
        self.legend_title.clone_from(&surface.label);
        let levels = surface.levels();
        for (i, &level) in levels.iter().enumerate() {
            let colour = RAMP[i * (RAMP.len() - 1) / (levels.len() - 1).max(1)];
            let label = match levels.get(1) {
                Some(&next) if i == 0 => format!("< {}", number::within(next, 0.0)),
                _ => format!("≥ {}", number::within(level, 0.0)),
            };
            self.add(Shape::Area, Style::of(colour), &label, surface.rings(level));
        }
    }
}

fn around(middle: f64, length: f64) -> [f64; 2] {
    [middle - length / 2.0, middle + length / 2.0]
}

fn rectangle([left, right]: [f64; 2], [low, high]: [f64; 2]) -> Vec<[f64; 2]> {
    vec![[left, low], [right, low], [right, high], [left, high]]
}

/// The unbroken stretches of a curve, with a corner before every step.
fn pieces(series: &Series, height: impl Fn(&Point) -> Option<f64>) -> Vec<Vec<[f64; 2]>> {
    let mut pieces = vec![Vec::<[f64; 2]>::new()];
    for point in &series.points {
        let last = pieces.len() - 1;
        if let (Mark::Steps, Some(&[_, held])) = (&series.mark, pieces[last].last()) {
            pieces[last].push([point.x, held]);
        }
        match height(point) {
            Some(y) => pieces[last].push([point.x, y]),
            None if pieces[last].is_empty() => {}
            None => pieces.push(Vec::new()),
        }
    }
    pieces
}
