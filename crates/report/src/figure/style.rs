//! Colours, markers and dashes. Nothing is told by colour alone.

use serde::Serialize;

// The palette of Okabe and Ito (2008), which colour-blind readers can tell apart.
pub const BLUE: &str = "#0072b2";
pub const RED: &str = "#d55e00";
pub const GREEN: &str = "#009e73";
pub const ORANGE: &str = "#e69f00";
const PINK: &str = "#cc79a7";
const SKY: &str = "#56b4e9";
pub const GREY: &str = "#8a939e";
/// The colour of the text, which follows a light or dark page.
pub const INK: &str = "currentColor";

const COLOURS: [&str; 7] = [BLUE, RED, GREEN, PINK, ORANGE, SKY, INK];
const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Diamond, Marker::Up];
const DASHES: [&[f64]; 5] = [&[], &[4.0, 1.5], &[1.0, 1.2], &[5.0, 1.2, 1.0, 1.2], &[2.2, 2.2]];

/// A marker, written as matplotlib names it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Marker {
    #[serde(rename = "o")]
    Circle,
    #[serde(rename = "s")]
    Square,
    #[serde(rename = "D")]
    Diamond,
    #[serde(rename = "x")]
    Cross,
    #[serde(rename = "^")]
    Up,
    #[serde(rename = "v")]
    Down,
    #[serde(rename = "<")]
    Left,
    #[serde(rename = ">")]
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Style {
    pub colour: &'static str,
    pub opacity: f64,
    pub marker: Marker,
    /// A marker's radius, in pixels.
    pub radius: f64,
    pub hollow: bool,
    /// A line's width, in pixels.
    pub width: f64,
    /// The lengths of dashes and gaps, in line widths.
    pub dashes: &'static [f64],
}

impl Style {
    pub const fn of(colour: &'static str) -> Self {
        let marker = Marker::Circle;
        Self { colour, opacity: 1.0, marker, radius: 4.5, hollow: false, width: 2.0, dashes: &[] }
    }

    /// The look of the `index`-th of several peers. It repeats after 140.
    pub const fn nth(index: usize) -> Self {
        let (marker, dashes) = (MARKERS[index % MARKERS.len()], DASHES[index % DASHES.len()]);
        Self { marker, dashes, ..Self::of(COLOURS[index % COLOURS.len()]) }
    }

    pub const fn rule(label: &str) -> Self {
        let dashes: &[f64] = if label.is_empty() { &[] } else { &[4.0, 3.0] };
        Self { width: 1.2, dashes, opacity: 0.7, ..Self::of(INK) }
    }

    pub const fn marker(self, marker: Marker) -> Self {
        Self { marker, ..self }
    }

    pub const fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    pub const fn hollow(self) -> Self {
        Self { hollow: true, ..self }
    }

    pub const fn opacity(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    pub const fn width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    /// For one of many single runs or designs.
    pub const fn faint(self) -> Self {
        Self { radius: 3.0, opacity: 0.55, width: 1.0, dashes: &[], ..self }
    }
}
