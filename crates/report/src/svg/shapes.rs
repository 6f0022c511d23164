//! Dots, lines and areas as SVG elements.

use std::fmt::{self, Display};

use crate::figure::{Layer, Marker, Shape, Style};
use crate::markup::{Escaped, put};

/// A length in tenths of a pixel, which is quick to write and adds up without drift.
#[derive(Clone, Copy, PartialEq)]
struct Tenths(i32);

impl Tenths {
    fn of(pixels: f64) -> Self {
        Self((10.0 * pixels).round() as i32)
    }
}

impl Display for Tenths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        match (size / 10, size % 10) {
            (whole, 0) => write!(f, "{sign}{whole}"),
            (whole, tenths) => write!(f, "{sign}{whole}.{tenths}"),
        }
    }
}

pub fn layer(out: &mut String, layer: &Layer, place: impl Fn([f64; 2]) -> [f64; 2]) {
    let parts = layer.parts.iter().map(|part| part.iter().map(|&point| place(point)));
    match layer.shape {
        _ if layer.parts.is_empty() => {}
        Shape::Dots => dots(out, &layer.style, parts.flatten(), &layer.hints),
        Shape::Lines => line(out, &layer.style, &parts.map(path).collect::<String>()),
        Shape::Area => area(out, &layer.style, &parts.map(|p| path(p) + "z").collect::<String>()),
    }
}

/// A layer's sample in the legend.
pub fn key(out: &mut String, layer: &Layer, [x, y]: [f64; 2]) {
    let style = &layer.style;
    match layer.shape {
        Shape::Dots => {
            let style = style.radius(style.radius.clamp(3.5, 5.0)).opacity(style.opacity.max(0.8));
            dots(out, &style, [[x + 6.0, y]].into_iter(), &[]);
        }
        Shape::Lines => {
            let style = style.opacity(style.opacity.max(0.7)).width(style.width.max(1.5));
            line(out, &style, &format!("M{x:.0} {y}h24"));
        }
        Shape::Area => area(out, style, &format!("M{x:.0} {}h12v12h-12z", y - 6.0)),
    }
}

/// Invisible rectangles with hover labels.
pub fn regions(
    out: &mut String,
    regions: &[([[f64; 2]; 2], String)],
    place: impl Fn([f64; 2]) -> [f64; 2],
) {
    out.push_str(r#"<g class="regions" fill-opacity="0">"#);
    for (corners, hint) in regions {
        let [[x0, y0], [x1, y1]] = corners.map(|corner| place(corner).map(Tenths::of));
        let (width, height) = (Tenths(x1.0 - x0.0), Tenths(y1.0 - y0.0));
        let hint = Escaped(hint);
        put!(*out, r#"<path d="M{x0} {y0}h{width}v{height}H{x0}z"><title>{hint}</title></path>"#);
    }
    out.push_str("</g>");
}

/// Path data without the detail that is smaller than a pixel.
fn path(points: impl Iterator<Item = [f64; 2]>) -> String {
    let mut kept: Vec<[i32; 2]> = Vec::new();
    let mut points = points.map(|point| point.map(|pixels| Tenths::of(pixels).0)).peekable();
    while let Some(point) = points.next() {
        let is_near = |last: [i32; 2]| (0..2).all(|axis| last[axis].abs_diff(point[axis]) < 4);
        let carries_on = |a: [i32; 2], b: [i32; 2], axis: usize| {
            let between =
                (b[1 - axis] - a[1 - axis]).signum() * (point[1 - axis] - b[1 - axis]) >= 0;
            a[axis] == b[axis] && b[axis] == point[axis] && between
        };
        match &mut kept[..] {
            [.., last] if is_near(*last) && points.peek().is_some() => {}
            [.., a, b] if carries_on(*a, *b, 0) || carries_on(*a, *b, 1) => *b = point,
            _ => kept.push(point),
        }
    }
    let mut data: String =
        kept.iter().take(1).map(|&[x, y]| format!("M{} {}", Tenths(x), Tenths(y))).collect();
    for pair in kept.windows(2) {
        match [0, 1].map(|axis| Tenths(pair[1][axis] - pair[0][axis])) {
            [x, Tenths(0)] => put!(data, "h{x}"),
            [Tenths(0), y] => put!(data, "v{y}"),
            [x, y] => put!(data, "l{x} {y}"),
        }
    }
    data
}

fn line(out: &mut String, style: &Style, data: &str) {
    let Style { colour, opacity, width, dashes, .. } = style;
    put!(*out, r#"<path d="{data}" fill="none" stroke="{colour}" stroke-width="{width}""#);
    if !dashes.is_empty() {
        let lengths: Vec<_> =
            dashes.iter().map(|dash| Tenths::of(dash * width).to_string()).collect();
        put!(*out, r#" stroke-dasharray="{}""#, lengths.join(" "));
    }
    put!(*out, r#" stroke-opacity="{opacity}" stroke-linejoin="round"/>"#);
}

fn area(out: &mut String, style: &Style, data: &str) {
    put!(*out, r#"<path d="{data}" fill="{}" fill-opacity="{}"/>"#, style.colour, style.opacity);
}

fn dots(out: &mut String, style: &Style, places: impl Iterator<Item = [f64; 2]>, hints: &[String]) {
    let Style { colour, opacity, marker, radius, .. } = *style;
    match style.hollow || marker == Marker::Cross {
        true => put!(
            *out,
            r#"<g class="dots" fill="none" stroke="{colour}" stroke-width="1.5" stroke-opacity="{opacity}" pointer-events="all">"#
        ),
        false => put!(*out, r#"<g class="dots" fill="{colour}" fill-opacity="{opacity}">"#),
    }
    let outline = outline(marker, radius);
    for (i, place) in places.enumerate() {
        let [x, y] = place.map(Tenths::of);
        let element = if marker == Marker::Circle { "circle" } else { "path" };
        match marker {
            Marker::Circle => put!(*out, r#"<circle cx="{x}" cy="{y}" r="{radius}""#),
            _ => put!(*out, r#"<path d="M{x} {y}{outline}""#),
        }
        match hints.get(i) {
            Some(hint) => put!(*out, "><title>{}</title></{element}>", Escaped(hint)),
            None => out.push_str("/>"),
        }
    }
    out.push_str("</g>");
}

/// A marker as path data that starts at its centre.
fn outline(marker: Marker, radius: f64) -> String {
    let sizes = |factor: f64| (Tenths::of(factor * radius), Tenths::of(2.0 * factor * radius));
    let ((r, d), (s, t)) = (sizes(1.25), sizes(0.9));
    match marker {
        Marker::Circle => String::new(),
        Marker::Square => format!("m-{s}-{s}h{t}v{t}h-{t}z"),
        Marker::Diamond => format!("m0-{r}l{r} {r}-{r} {r}-{r}-{r}z"),
        Marker::Cross => format!("m-{s}-{s}l{t} {t}m0-{t}l-{t} {t}"),
        Marker::Up => format!("m0-{r}l{r} {t}h-{d}z"),
        Marker::Down => format!("m0 {r}l{r}-{t}h-{d}z"),
        Marker::Left => format!("m-{r} 0l{t} {r}v-{d}z"),
        Marker::Right => format!("m{r} 0l-{t} {r}v-{d}z"),
    }
}
