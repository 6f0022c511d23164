//! The trust region: a box around the best design, in the unit cube.

use simprove_core::random::Stream;
use simprove_core::space::{Decision, Design, Domain, Space};

use super::history::Observation;
use crate::allowed::repair;

/// A real decision is settled when the region is narrower than this.
const SETTLED: f64 = 1e-4;

/// Observations up to this many half-widths from the centre are fitted.
const NEAR: f64 = 1.5;

/// A box with a half-width for each decision. It never restricts a choice.
#[derive(Clone, Debug)]
pub struct Region {
    pub centre: Vec<f64>,
    pub widths: Vec<f64>,

    /// The least half-width: a step and a half for discrete numbers, and 1 for a choice.
    least: Vec<f64>,
    /// Whether each decision is a number that can vary.
    pub numeric: Vec<bool>,
}

impl Region {
    /// The whole space.
    pub fn whole(space: &Space) -> Self {
        let count = space.decisions().len();
        let varies = |d: &Decision| matches!(d.domain, Domain::Range(_)) && d.count() != Some(1);
        let numeric = space.decisions().iter().map(varies).collect();
        Self {
            centre: vec![0.5; count],
            widths: vec![1.0; count],
            least: vec![1.0; count],
            numeric,
        }
    }

    /// Moves to a design, and multiplies each half-width by its factor.
    pub fn move_to(&mut self, space: &Space, design: &Design, factors: &[f64]) {
        self.centre = space.unit_of(design);
        for (j, decision) in space.decisions().iter().enumerate() {
            if let (Domain::Range(range), true) = (&decision.domain, self.numeric[j]) {
                let cell =
                    range.step.map(|step| decision.unit_of(design[j] + step) - self.centre[j]);
                self.least[j] = cell.map_or(SETTLED, |cell| (1.5 * cell).clamp(1e-9, 1.0));
                self.widths[j] = (self.widths[j] * factors[j]).max(self.least[j]).min(1.0);
            }
        }
    }

    /// Whether it can get no narrower.
    pub fn is_settled(&self) -> bool {
        self.widths.iter().zip(&self.least).all(|(width, least)| *width <= 2.0 * least)
    }

    /// The ends of decision `j`.
    pub fn ends(&self, j: usize) -> (f64, f64) {
        ((self.centre[j] - self.widths[j]).max(0.0), (self.centre[j] + self.widths[j]).min(1.0))
    }

    /// A point of the unit cube as a process sees it: the region reaches from −1 to 1.
    pub fn local(&self, space: &Space, point: &[f64]) -> impl Iterator<Item = f64> {
        space.decisions().iter().zip(point).enumerate().map(|(j, (decision, &u))| {
            let (low, high) = self.ends(j);
            if self.numeric[j] {
                (2.0 * u - low - high) / (high - low)
            } else {
                decision.at_unit(u)
            }
        })
    }

    /// How many half-widths a point lies from the centre in each decision; 0 in a choice.
    pub fn offsets(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        let offset = |(j, u): (usize, &f64)| {
            if self.numeric[j] { (u - self.centre[j]).abs() / self.widths[j] } else { 0.0 }
        };
        point.iter().enumerate().map(offset)
    }

    /// Whether a point is near enough for its runs to be fitted.
    pub fn is_near(&self, point: &[f64]) -> bool {
        self.offsets(point).all(|offset| offset <= NEAR)
    }

    /// The largest difference between two points in any number.
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let numbers = (0..a.len()).filter(|&j| self.numeric[j]);
        numbers.map(|j| (a[j] - b[j]).abs()).fold(0.0, f64::max)
    }

    /// Its share of the space.
    pub fn volume(&self) -> f64 {
        (0..self.centre.len()).map(|j| self.ends(j)).map(|(low, high)| high - low).product()
    }

    /// At most `most` of the observations to fit to: the latest near the region, and the nearest
    /// others if these are fewer than `least`. They keep their order.
    pub fn window(
        &self,
        space: &Space,
        all: Vec<Observation>,
        least: usize,
        most: usize,
    ) -> Vec<Observation> {
        let distance =
            |seen: &Observation| self.offsets(&space.unit_of(&seen.design)).fold(NEAR, f64::max);
        let mut ranked: Vec<(f64, usize)> = all.iter().map(distance).zip(0..).collect();
        // The centre is never forgotten.
        if let Some(index) = all.iter().position(|seen| space.unit_of(&seen.design) == self.centre)
        {
            ranked[index].0 = 0.0;
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let near = ranked.partition_point(|ranked| ranked.0 <= NEAR);
        let mut kept = vec![false; all.len()];
        ranked.iter().take(near.clamp(least, most)).for_each(|ranked| kept[ranked.1] = true);
        all.into_iter()
            .zip(kept)
            .filter_map(|(observation, kept)| kept.then_some(observation))
            .collect()
    }

    /// An allowed design near a point, which is first brought into the region.
    pub fn design_near(
        &self,
        space: &Space,
        mut point: Vec<f64>,
        stream: &mut Stream,
    ) -> Option<Design> {
        for (j, u) in point.iter_mut().enumerate() {
            let (low, high) = self.ends(j);
            *u = u.clamp(low, high);
        }
        repair(space, &point, Some(&self.widths), stream)
    }

    /// A random design around `point`. Some differ from it in every decision and some in one or
    /// two, by anything up to `reach` half-widths.
    pub fn around(
        &self,
        space: &Space,
        point: &[f64],
        reach: f64,
        stream: &mut Stream,
    ) -> Option<Design> {
        let count = point.len();
        let share = (count as f64).powf(1.5 * stream.uniform() - 1.0);
        let (surely, mut point) = (stream.below(count), point.to_vec());
        for (j, u) in point.iter_mut().enumerate() {
            if j != surely
                && stream.uniform() > share * if self.numeric[j] { 1.0 } else { 0.8 * reach }
            {
                continue;
            }
            if self.numeric[j] {
                let (low, high) = self.ends(j);
                let width =
                    (reach * self.widths[j]).max(if j == surely { self.least[j] } else { 0.0 });
                let (low, high) = ((*u - width).max(low), (*u + width).min(high));
                *u = low + stream.uniform() * (high - low);
            } else {
                *u = stream.uniform();
            }
        }
        self.design_near(space, point, stream)
    }
}
