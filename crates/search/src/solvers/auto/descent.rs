//! Finding the design that the beliefs favour, by Newton steps on one decision at a time.

use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_core::stats::normal_quantile;

use super::beliefs::Beliefs;
use crate::standing::{AIM, Standing};

/// The distance of each round's probes, in half-widths of the region.
const REACHES: [f64; 5] = [0.5, 0.2, 0.05, 0.05, 0.05];
/// How many damped Newton steps each round compares, and how many random moves.
const STEPS: usize = 12;
/// By how many standard deviations a design must beat the centre to be the favourite.
const WARINESS: f64 = 0.8;

/// A parabola for each decision through a point, for the objective and then each bound.
/// Decisions are in half-widths of the region, and each response in the unit of its process.
pub struct Parabolas {
    /// How far each decision may go down and up.
    room: Vec<(f64, f64)>,
    /// The slope and the half-curvature, by response and decision.
    terms: Vec<Vec<(f64, f64)>>,
    /// How far each bound is from being met with the chance aimed for.
    excess: Vec<f64>,
}

impl Parabolas {
    pub fn through(beliefs: &Beliefs, point: &[f64], reach: f64) -> Self {
        let Beliefs { space, region, .. } = beliefs;
        let (mut probes, mut offsets, mut room) = (Vec::new(), Vec::new(), Vec::new());
        probes.extend(region.local(space, point));
        for j in 0..point.len() {
            let ((low, high), width) = (region.ends(j), region.widths[j]);
            let (down, up) =
                (((low - point[j]) / width).min(0.0), ((high - point[j]) / width).max(0.0));
            // Two probes, on opposite sides if there is room.
            let (a, b) = match (down.max(-reach), up.min(reach)) {
                (a, b) if b < -0.2 * a => (a, a / 2.0),
                (a, b) if -a < 0.2 * b => (b / 2.0, b),
                sides => sides,
            };
            for offset in [a, b] {
                let mut probe = point.to_vec();
                probe[j] += if region.numeric[j] { offset * width } else { 0.0 };
                probes.extend(region.local(space, &probe));
            }
            offsets.push((a, b));
            room.push(if region.numeric[j] { (down, up) } else { (0.0, 0.0) });
        }
        let processes =
            [&beliefs.objective].into_iter().chain(beliefs.bounds.iter().map(|b| &b.process));
        let terms = processes.map(|process| {
            let means = process.predict_mean(&probes);
            let parabola = |(pair, &(a, b)): (&[f64], &(f64, f64))| {
                let [to_a, to_b] =
                    [(pair[0], a), (pair[1], b)].map(|(y, x)| (y - means[0]) / process.unit() / x);
                let bend = (to_b - to_a) / (b - a);
                (to_a - bend * a, bend)
            };
            means[1..].chunks(2).zip(&offsets).map(parabola).collect()
        });
        let excess = beliefs.bounds.iter().map(|bound| {
            let here = bound.process.predict(&probes[..point.len()], None);
            let safety = 1.05 * normal_quantile(AIM) * bound.total_error(here.std[0]);
            (here.mean[0] + safety - bound.threshold) / bound.process.unit()
        });
        Self { room, terms: terms.collect(), excess: excess.collect() }
    }

    /// The slope and half-curvature in decision `j` of the Lagrangian with these multipliers.
    fn lagrangian(&self, multipliers: &[f64], j: usize) -> (f64, f64) {
        let bounds = self.terms[1..].iter().zip(multipliers);
        bounds.fold(self.terms[0][j], |sum, (terms, m)| {
            (sum.0 + m * terms[j].0, sum.1 + m * terms[j].1)
        })
    }

    fn step(&self, multipliers: &[f64], damping: f64) -> impl Iterator<Item = f64> {
        self.room.iter().enumerate().map(move |(j, room)| {
            let (slope, bend) = self.lagrangian(multipliers, j);
            (-0.5 * slope / (bend.max(0.0) + damping)).max(room.0).min(room.1)
        })
    }

    /// The least multipliers with which the damped step meets the bounds, each by bisection.
    pub fn multipliers(&self, damping: f64) -> Vec<f64> {
        let mut multipliers = vec![0.0; self.excess.len()];
        for i in (0..multipliers.len()).cycle().take(3 * multipliers.len().max(1) - 2) {
            // The logarithm of the multiplier; at its least it counts as none.
            let (mut low, mut high) = (-7.0_f64, 5.0);
            for _ in 0..14 {
                let middle = (low + high) / 2.0;
                multipliers[i] = middle.exp();
                let moves = self.step(&multipliers, damping).zip(&self.terms[1 + i]);
                let change: f64 = moves.map(|(x, (slope, bend))| x * (slope + bend * x)).sum();
                if self.excess[i] + change > 0.0 { low = middle } else { high = middle }
            }
            multipliers[i] = if low == -7.0 { 0.0 } else { high.exp() };
        }
        multipliers
    }

    /// How much the Lagrangian rises from the point to the ends of the region, in each decision.
    pub fn rises(&self, multipliers: &[f64]) -> Vec<f64> {
        let rise = |(j, &(down, up)): (usize, &(f64, f64))| {
            let ((slope, bend), far) =
                (self.lagrangian(multipliers, j), if up > -down { up } else { down });
            // Against an end of the space, the slope counts too.
            (bend * far * far + slope * (up + down)).max(0.0)
        };
        self.room.iter().enumerate().map(rise).collect()
    }
}

/// The best design that a short descent from `start` finds on the beliefs.
pub fn descend(beliefs: &Beliefs, start: &Design, stream: &mut Stream) -> (Design, Standing) {
    let Beliefs { space, region, .. } = beliefs;
    let pick = |best: (Design, Standing), mut designs: Vec<Design>| {
        designs.dedup();
        let standings = beliefs.standings(&designs, WARINESS);
        let better = |best: (Design, Standing), other: (Design, Standing)| {
            if other.1.compare(&best.1, AIM).is_lt() { other } else { best }
        };
        designs.into_iter().zip(standings).fold(best, better)
    };
    let (mut earlier, mut best) = (
        space.unit_of(start),
        (start.clone(), beliefs.standings(std::slice::from_ref(start), WARINESS)[0]),
    );
    for reach in REACHES {
        let point = space.unit_of(&best.0);
        let parabolas = Parabolas::through(beliefs, &point, reach);
        let mut designs = Vec::new();
        for index in 0..STEPS {
            let damping = (8.0 * stream.uniform() - 5.0).exp() / point.len() as f64;
            let multipliers = parabolas.multipliers(damping);
            // Decisions that do the same job overshoot if each takes its whole step.
            let length = if index % 2 == 0 {
                1.0
            } else {
                (0.5 / point.len() as f64).powf(stream.uniform())
            };
            let steps = parabolas.step(&multipliers, damping).zip(&region.widths).zip(&point);
            let moved = steps.map(|((step, width), u)| u + length * step * width).collect();
            designs.extend(region.design_near(space, moved, stream));
        }
        designs
            .extend((0..STEPS).filter_map(|_| region.around(space, &point, 2.0 * reach, stream)));
        best = pick(best, designs);
        // Going on along the last two steps follows a valley (Shah, Buehler and Kempthorne, 1964).
        let here = space.unit_of(&best.0);
        let onward = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0].into_iter().filter_map(|factor| {
            let ahead = |(j, u): (usize, &f64)| {
                if region.numeric[j] { u + factor * (u - earlier[j]) } else { *u }
            };
            region.design_near(space, here.iter().enumerate().map(ahead).collect(), stream)
        });
        best = pick(best, onward.collect());
        earlier = point;
    }
    best
}
