//! Where an axis starts and ends, and where its ticks stand.

use simprove::core::text::{readable, with_decimals};

use super::{Axis, Row, Scale};

/// The lower end of a log axis: about the precision of a double.
const FLOOR: f64 = 1e-16;
/// Beyond this, the length of an axis could overflow.
const HUGE: f64 = 1e300;

/// An axis fitted to its data.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(into = "Described")]
pub struct Frame {
    pub label: String,
    pub scale: Scale,
    /// The value at the left or the bottom.
    pub low: f64,
    pub high: f64,
}

#[derive(serde::Serialize)]
struct Described {
    label: String,
    log: bool,
    percent: bool,
    whole: bool,
    limits: [f64; 2],
    rows: Vec<Row>,
}

impl From<Frame> for Described {
    fn from(frame: Frame) -> Self {
        Self {
            log: frame.is_log(),
            percent: matches!(frame.scale, Scale::Percent),
            whole: matches!(frame.scale, Scale::Whole),
            limits: [frame.low, frame.high],
            rows: frame.rows().to_vec(),
            label: frame.label,
        }
    }
}

impl Frame {
    /// Fits `axis` to the finite `values`, with a margin of `padding` times its length.
    pub fn fit(axis: &Axis, values: impl Iterator<Item = f64>, padding: [f64; 2]) -> Self {
        let mut frame =
            Self { label: axis.label.clone(), scale: axis.scale.clone(), low: -0.5, high: -0.5 };
        if let Scale::Rows(rows) = &axis.scale {
            frame.low += rows.len().max(1) as f64;
            return frame;
        }
        let ends = axis.ends.map(|end| end.filter(|end| end.is_finite()));
        let values = values.filter(|value| value.is_finite()).chain(ends.into_iter().flatten());
        let (least, most) = values
            .map(|value| frame.warp(value))
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), value| (a.min(value), b.max(value)));
        let low = ends[0].map_or(least, |end| frame.warp(end));
        let high = ends[1].map_or(most, |end| frame.warp(end));
        let (low, high) = match low.abs().max(high.abs()) {
            _ if least > most => (0.0, 1.0),
            size if high - low > (1e-11 * size).max(1.0 / HUGE) => (low, high),
            size => {
                let room = match axis.scale {
                    Scale::Linear | Scale::Percent if size > 1.0 / HUGE => size / 10.0,
                    _ => (size / 1e6).max(1.0),
                };
                (if ends[0].is_some() { low } else { low - room }, low + room)
            }
        };
        let [low, high] = [low - padding[0] * (high - low), high + padding[1] * (high - low)]
            .map(|end| if frame.is_log() { 10_f64.powf(end.min(305.0)) } else { end });
        Self { low, high, ..frame }
    }

    pub fn is_log(&self) -> bool {
        matches!(self.scale, Scale::Log)
    }

    pub fn rows(&self) -> &[Row] {
        if let Scale::Rows(rows) = &self.scale { rows } else { &[] }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.is_log() { value.clamp(FLOOR, HUGE).log10() } else { value.clamp(-HUGE, HUGE) }
    }

    /// The nearest value on the axis.
    pub fn clamp(&self, value: f64) -> f64 {
        let value = if self.is_log() && value < FLOOR { FLOOR } else { value };
        value.clamp(self.low.min(self.high), self.high.max(self.low))
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.is_log() { value.log10() } else { value };
        (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))
    }

    /// The value at this fraction of the axis.
    pub fn at(&self, fraction: f64) -> f64 {
        match self.is_log() {
            true => self.low.powf(1.0 - fraction) * self.high.powf(fraction),
            false => self.low + fraction * (self.high - self.low),
        }
    }

    /// At most about `most` round values with their labels. `10^k` stands for a power of ten.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let ticks = match self.scale {
            Scale::Rows(_) => Vec::new(),
            Scale::Log if self.high / self.low > 4.0 => self.log_ticks(most),
            _ => self.linear_ticks(most),
        };
        ticks.into_iter().map(|(value, label)| (value, label.replace('-', "−"))).collect()
    }

    fn linear_ticks(&self, most: usize) -> Vec<(f64, String)> {
        let least_step = if matches!(self.scale, Scale::Whole) { 1.0 } else { 0.0 };
        let step = round_step((self.high - self.low) / most as f64).max(least_step);
        let size = self.low.abs().max(self.high.abs());
        let decimals = |step: f64| (-(step.log10() + 1e-9).floor()).max(0.0) as usize;
        let label = |value: f64| match self.scale {
            Scale::Percent if size < 1e6 => {
                with_decimals(100.0 * value, decimals(100.0 * step)) + "%"
            }
            _ if (1e-3..1e9).contains(&size) => with_decimals(value, decimals(step)),
            _ if value == 0.0 => "0".into(),
            _ => format!("{value:.*e}", decimals(step / 10_f64.powf(value.abs().log10().floor()))),
        };
        multiples(step, self.low, self.high).map(|value| (value, label(value))).collect()
    }

    fn log_ticks(&self, most: usize) -> Vec<(f64, String)> {
        let (low, high) = (self.low.log10(), self.high.log10());
        let per_tick = (high - low) / (most + 1) as f64;
        let step = [1.0, 2.0, 4.0].into_iter().find(|&step| step >= per_tick);
        let factors: &[f64] = match high - low < 1.3 || per_tick < 0.33 {
            true => &[1.0, 2.0, 5.0],
            false => &[1.0],
        };
        let is_plain = low > -4.0 && high < 6.0;
        let tick = |power: f64, factor: f64| {
            let value = factor * 10_f64.powf(power);
            let label = match is_plain {
                false if factor > 1.0 => format!("{factor}×10^{power}"),
                false if power != 0.0 => format!("10^{power}"),
                _ => readable(value, 1),
            };
            (value, label)
        };
        multiples(step.unwrap_or_else(|| round_step(per_tick)), low - 1.0, high)
            .flat_map(|power| factors.iter().map(move |&factor| tick(power, factor)))
            .filter(|tick| (self.low * 0.999..=self.high * 1.001).contains(&tick.0))
            .collect()
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
pub(super) fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power
}

pub(super) fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
    (first..=last).take(50).map(move |index| index as f64 * step)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn labels(scale: Scale, values: &[f64]) -> Vec<String> {
        let frame = Frame::fit(&Axis::new("", scale), values.iter().copied(), [0.03; 2]);
        frame.ticks(6).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn a_log_axis_reaches_the_precision_of_a_double() {
        assert_eq!(labels(Scale::Log, &[0.0, 1.0]), ["10^−16", "10^−12", "10^−8", "10^−4", "1"]);
    }

    #[test]
    fn whole_numbers_get_whole_ticks() {
        assert_eq!(labels(Scale::Whole, &[2.0, 4.0]), ["2", "3", "4"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            failure_persistence: None,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_values_lie_on_the_axis_and_its_ticks_differ(
            values in prop::collection::vec(prop::num::f64::ANY, 0..4),
            scale in prop::sample::select(vec![Scale::Linear, Scale::Whole, Scale::Log]),
        ) {
            let frame = Frame::fit(&Axis::new("", scale), values.iter().copied(), [0.03; 2]);
            for value in values.into_iter().filter(|value| !value.is_nan()) {
                prop_assert!((0.0..=1.0).contains(&frame.fraction(frame.clamp(value))));
            }
            let ticks = frame.ticks(6);
            prop_assert!((1..=10).contains(&ticks.len()), "{ticks:?}");
            prop_assert!(ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{ticks:?}");
        }
    }
}
