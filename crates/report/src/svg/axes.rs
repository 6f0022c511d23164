//! The room that the labels need, and the grid, ticks and rows in what is left.

use super::FONT;
use crate::figure::{Drawing, Frame, Shape};
use crate::markup::{Escaped, fitted, put, width, wrapped};

const LINE: f64 = 16.0;
/// The height of a row that holds many dots and has the figure almost to itself.
const CLOUD: f64 = 100.0;

/// The rectangle within the axes, in pixels.
pub struct Plot<'a> {
    drawing: &'a Drawing,
    width: f64,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    /// The height of a label above each row, where there is no room beside it; otherwise 0.
    heading: f64,
    y_ticks: Vec<(f64, String)>,
}

impl<'a> Plot<'a> {
    pub fn new(drawing: &'a Drawing, width: f64, top: f64) -> Self {
        let rows = drawing.y.rows();
        let y_ticks = drawing.y.ticks(6);
        let mut plot = Self {
            drawing,
            width,
            left: 0.0,
            right: width,
            top,
            bottom: top,
            heading: 0.0,
            y_ticks,
        };
        if rows.is_empty() {
            // The label of y stands level above the axis, where it is easy to read.
            plot.top += LINE + 10.0;
            plot.left = widest(plot.y_ticks.iter().map(|tick| &*tick.1)) + 9.0;
            plot.right -= 8.0;
            plot.bottom = plot.top + (0.42 * width).clamp(205.0, 290.0);
            return plot;
        }
        let labels = widest(rows.iter().map(|row| &*row.label)) + 12.0;
        let notes = widest(rows.iter().map(|row| &*row.note)) + 12.0;
        let dots = drawing.layers.iter().filter(|layer| layer.shape == Shape::Dots);
        let crowd = dots.flat_map(|layer| &layer.parts).map(Vec::len).sum::<usize>() / rows.len();
        let areas = drawing.layers.iter().filter(|layer| layer.shape == Shape::Area).count();
        let mut pitch = match crowd {
            4.. if rows.len() <= 2 => CLOUD,
            4.. => 44.0,
            _ if areas > 1 || rows.len() <= 3 => 36.0,
            _ => 27.0,
        };
        if labels + notes <= 0.56 * width && pitch < CLOUD {
            (plot.left, plot.right) = (labels, width - notes);
        } else {
            (plot.left, plot.right, plot.heading) = (1.0, width - 1.0, LINE + 7.0);
            pitch += plot.heading - 9.0;
        }
        plot.bottom += pitch * rows.len() as f64;
        plot
    }

    pub fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let Drawing { x: across, y: up, .. } = self.drawing;
        let x = self.left + across.fraction(x) * (self.right - self.left);
        let Some(last) = up.rows().len().checked_sub(1) else {
            return [x, self.bottom - up.fraction(y) * (self.bottom - self.top)];
        };
        let pitch = (self.bottom - self.top) / (last + 1) as f64;
        let row = y.round().clamp(0.0, last as f64);
        [x, self.top + row * pitch + self.heading + (y - row + 0.5) * (pitch - self.heading)]
    }

    /// Draws the axes, and returns where their labels end.
    pub fn axes(&self, out: &mut String) -> f64 {
        let (&Self { left, right, top, bottom, .. }, Drawing { x, y, .. }) = (self, self.drawing);
        let (mut grid, mut marks) = (String::new(), format!("M{left:.0} {bottom:.1}H{right:.0}"));
        out.push_str(r#"<g opacity=".72" text-anchor="middle">"#);
        for (value, label) in self.x_ticks(x) {
            let at = self.place([value, y.low])[0];
            let half = width(&label, FONT) / 2.0;
            tick(out, [at.min(self.width - half).max(half), bottom + 19.0], "", &label);
            put!(marks, "M{at:.1} {bottom:.1}v4");
            for row in 0..y.rows().len() {
                let [from, to] = [-0.4999, 0.4999].map(|e| self.place([value, row as f64 + e])[1]);
                put!(grid, "M{at:.1} {from:.1}V{to:.1}");
            }
        }
        // A label above its row is told from the one below by a line between them.
        for row in (1..y.rows().len()).filter(|_| self.heading > 0.0) {
            put!(grid, "M{left:.0} {:.1}H{right:.0}", self.place([x.low, row as f64 - 0.5001])[1]);
        }
        for (value, label) in &self.y_ticks {
            let at = self.place([x.low, *value])[1];
            tick(out, [left - 7.0, at + 4.0], r#" text-anchor="end""#, label);
            put!(grid, "M{left:.0} {at:.1}H{right:.0}");
        }
        let mut end = bottom + 23.0;
        for line in wrapped(&x.label, FONT, self.width, 2) {
            let half = width(&line, FONT) / 2.0;
            let middle = ((left + right) / 2.0).min(self.width - half).max(half);
            end += LINE;
            put!(*out, r#"<text x="{middle:.0}" y="{end:.0}">{}</text>"#, Escaped(&line));
        }
        if y.rows().is_empty() {
            let (label, base) = (fitted(&y.label, FONT, self.width), top - 12.0);
            put!(*out, r#"<text y="{base:.0}" text-anchor="start">{}</text>"#, Escaped(&label));
        }
        put!(*out, r#"</g><path d="{grid}" fill="none" stroke="currentColor" opacity=".1"/>"#);
        put!(*out, r#"<path d="{marks}" fill="none" stroke="currentColor" opacity=".45"/>"#);
        self.rows(out);
        end + 6.0
    }

    /// As many ticks as have room for their labels.
    fn x_ticks(&self, frame: &Frame) -> Vec<(f64, String)> {
        let room = self.right - self.left;
        let fits = |ticks: &Vec<(f64, String)>| {
            let need = widest(ticks.iter().map(|tick| &*tick.1)) + 14.0;
            let gap = |a: f64, b: f64| room * (frame.fraction(b) - frame.fraction(a));
            ticks.windows(2).all(|pair| gap(pair[0].0, pair[1].0) >= need)
        };
        let most = (room / 55.0).clamp(5.0, 10.0) as usize;
        (2..=most).rev().map(|most| frame.ticks(most)).find(fits).unwrap_or_else(|| frame.ticks(1))
    }

    fn rows(&self, out: &mut String) {
        for (i, row) in self.drawing.y.rows().iter().enumerate() {
            let along = |y: f64| self.place([self.drawing.x.low, i as f64 + y])[1];
            let base = if self.heading > 0.0 { along(-0.4999) - 4.0 } else { along(0.0) + 4.0 };
            let note = fitted(&row.note, FONT, self.width / 2.0);
            let label = fitted(&row.label, FONT, self.width - width(&note, FONT) - 10.0);
            put!(*out, r#"<text y="{base:.0}">{}</text>"#, Escaped(&label));
            if !note.is_empty() {
                let (right, note) = (self.width, Escaped(&note));
                put!(
                    *out,
                    r#"<text x="{right}" y="{base:.0}" text-anchor="end" font-weight="600">{note}</text>"#
                );
            }
        }
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(|text| width(text, FONT)).fold(0.0, f64::max)
}

fn tick(out: &mut String, [x, y]: [f64; 2], look: &str, label: &str) {
    put!(*out, r#"<text x="{x:.1}" y="{y:.1}"{look}>"#);
    match label.split_once('^') {
        Some((base, power)) => {
            put!(*out, r#"{base}<tspan dy="-5" font-size="9.5">{power}</tspan></text>"#);
        }
        None => put!(*out, "{label}</text>"),
    }
}
