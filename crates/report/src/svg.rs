//! Drawings as SVG. Only presentation attributes are used, so that any editor reads the files.

mod axes;
mod shapes;

use crate::Figure;
use crate::figure::{Drawing, Layer, Shape};
use crate::markup::{Escaped, fitted, put, width, wrapped};
use axes::Plot;

/// The width of a figure that spans the page, in pixels.
pub const WIDE: f64 = 840.0;
/// The width of one that takes half of it, or a phone's screen.
pub const NARROW: f64 = 400.0;
const FONT: f64 = 12.5;
const MARGIN: f64 = 20.0;

/// An `<svg>` element for a page, whose colour and font it takes.
pub fn inline(drawing: &Drawing, width: f64, class: &str) -> String {
    let (body, height) = body(drawing, width);
    format!(
        r#"<svg class="{class}" viewBox="0 0 {width} {height:.0}" role="img" aria-label="{}" font-size="{FONT}" fill="currentColor">{body}</svg>"#,
        Escaped(&drawing.title)
    )
}

impl Figure {
    /// The figure with its title as an SVG file of its own.
    pub fn svg(&self) -> String {
        file(&self.drawing())
    }
}

pub fn file(drawing: &Drawing) -> String {
    let mut out = String::new();
    let bottom = titled(&mut out, drawing, [MARGIN, MARGIN - 4.0], 600.0);
    sheet(&drawing.title, &out, 600.0, bottom)
}

/// A headline and a paragraph above one or two figures, as for a slide.
pub fn summary(headline: &str, paragraph: &str, drawings: &[Drawing]) -> String {
    let mut out = String::new();
    let top = lines(&mut out, headline, [MARGIN, MARGIN], WIDE, 20.0, r#"font-weight="700""#);
    let top = lines(&mut out, paragraph, [MARGIN, top + 4.0], WIDE, 14.0, r#"opacity=".8""#);
    let each = if drawings.len() > 1 { NARROW } else { WIDE };
    let mut bottom = top;
    for (drawing, left) in drawings.iter().zip([MARGIN, MARGIN + WIDE - NARROW]) {
        bottom = bottom.max(titled(&mut out, drawing, [left, top + 20.0], each));
    }
    sheet(headline, &out, WIDE, bottom)
}

/// A file with its own white ground, which makes it readable on any background.
fn sheet(title: &str, content: &str, width: f64, bottom: f64) -> String {
    let (width, height) = (width + 2.0 * MARGIN, (bottom + MARGIN - 6.0).round());
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="Helvetica, Arial, sans-serif" font-size="{FONT}" color="#1b2430" fill="currentColor">
<rect width="{width}" height="{height}" rx="8" fill="#fff"/>
{content}
</svg>
"##,
        Escaped(title)
    )
}

/// Draws a figure under its title, and returns where it ends.
fn titled(out: &mut String, drawing: &Drawing, [left, top]: [f64; 2], width: f64) -> f64 {
    let top = lines(out, &drawing.title, [left, top], width, 14.0, r#"font-weight="700""#) + 6.0;
    let (body, height) = body(drawing, width);
    put!(*out, "<g transform=\"translate({left} {top:.0})\">{body}</g>\n");
    top + height
}

fn lines(out: &mut String, text: &str, at: [f64; 2], room: f64, size: f64, look: &str) -> f64 {
    let [left, mut top] = at;
    for line in wrapped(text, size, 0.94 * room, 5) {
        let (line, base) = (Escaped(&line), top + size);
        put!(*out, r#"<text x="{left}" y="{base:.0}" font-size="{size}" {look}>{line}</text>"#);
        top += 1.4 * size;
    }
    top
}

/// The legend, the axes and the shapes, and the height that they take.
fn body(drawing: &Drawing, width: f64) -> (String, f64) {
    let mut out = String::new();
    let top = legend(&mut out, drawing, width);
    let plot = Plot::new(drawing, width, top);
    let height = plot.axes(&mut out);
    // Dots come after the regions, so that their own hover labels win.
    let is_dots = |layer: &&Layer| layer.shape == Shape::Dots;
    let place = |place| plot.place(place);
    for layer in drawing.layers.iter().filter(|layer| !is_dots(layer)) {
        shapes::layer(&mut out, layer, place);
    }
    shapes::regions(&mut out, &drawing.regions, place);
    drawing.layers.iter().filter(is_dots).for_each(|layer| shapes::layer(&mut out, layer, place));
    tags(&mut out, drawing, &plot);
    if let Some(blank) = drawing.blank {
        let (x, y) = ((plot.left + plot.right) / 2.0, (plot.top + plot.bottom) / 2.0);
        put!(
            out,
            r#"<text x="{x:.0}" y="{y:.0}" text-anchor="middle" opacity=".7">{blank}</text>"#
        );
    }
    (out, height)
}

/// Draws the legend in as many lines as it needs, and returns its height.
fn legend(out: &mut String, drawing: &Drawing, room: f64) -> f64 {
    let title = (!drawing.legend_title.is_empty()).then_some((None, &drawing.legend_title));
    let mut layers: Vec<_> = drawing.layers.iter().filter(|l| !l.label.is_empty()).collect();
    layers.sort_by_key(|layer| layer.shape == Shape::Dots && layer.parts.is_empty());
    let entries = title.into_iter().chain(layers.into_iter().map(|l| (Some(l), &l.label)));
    let (mut x, mut y) = (room, -10.0);
    for (layer, label) in entries {
        let label = fitted(label, FONT, room - 30.0);
        let key = layer.map_or(0.0, |layer| if layer.shape == Shape::Lines { 30.0 } else { 17.0 });
        if x + key + width(&label, FONT) > room {
            (x, y) = (0.0, y + 19.0);
        }
        layer.into_iter().for_each(|layer| shapes::key(out, layer, [x, y]));
        put!(*out, r#"<text x="{:.0}" y="{}">{}</text>"#, x + key, y + 4.0, Escaped(&label));
        x += key + width(&label, FONT) + 14.0;
    }
    (y + 16.0).max(2.0)
}

/// Prints each tag at the corner of its point that covers fewest dots, and no tag or tagged point.
fn tags(out: &mut String, drawing: &Drawing, plot: &Plot) {
    const SIZE: f64 = 11.5;
    let dots = drawing.layers.iter().filter(|layer| layer.shape == Shape::Dots);
    let dots: Vec<_> = dots.flat_map(|l| l.parts.concat()).map(|dot| plot.place(dot)).collect();
    let points: Vec<[f64; 2]> = drawing.tags.iter().map(|tag| plot.place(tag.0)).collect();
    let mut taken: Vec<[f64; 4]> =
        points.iter().map(|[x, y]| [x - 4.0, y - 4.0, 8.0, 8.0]).collect();
    for ((_, tag), [x, y]) in drawing.tags.iter().zip(points) {
        let (w, h) = (width(tag, SIZE), SIZE);
        let (right, left, above, below) = (x + 5.0, x - 5.0 - w, y - 5.0 - h, y + 5.0);
        let is_free = |&[x, y]: &[f64; 2]| {
            let meets =
                |b: &[f64; 4]| x < b[0] + b[2] && b[0] < x + w && y < b[1] + b[3] && b[1] < y + h;
            let inside = plot.left <= x && x + w <= plot.right + 8.0;
            inside && plot.top - 8.0 <= y && y + h <= plot.bottom && !taken.iter().any(meets)
        };
        let hidden = |&[x, y]: &[f64; 2]| {
            let is_under = |dot: &&[f64; 2]| {
                (x - 3.0..x + w + 3.0).contains(&dot[0]) && (y - 3.0..y + h + 3.0).contains(&dot[1])
            };
            dots.iter().filter(is_under).count()
        };
        let corners = [[right, above], [left, below], [right, below], [left, above]];
        if let Some([start, y]) = corners.into_iter().filter(is_free).min_by_key(hidden) {
            taken.push([start, y, w, h]);
            let (x, anchor) = if start < x { (start + w, "end") } else { (start, "start") };
            let (base, tag) = (y + h - 2.0, Escaped(tag));
            put!(
                *out,
                r#"<text x="{x:.0}" y="{base:.0}" font-size="{SIZE}" text-anchor="{anchor}" pointer-events="none">{tag}</text>"#
            );
        }
    }
}
