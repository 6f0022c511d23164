//! Hypervolume by rays, which makes the gain from one more point cheap in any number of objectives.
//!
//! Along each ray from the reference point, a front dominates up to some distance. The volume is
//! proportional to the mean m-th power of those distances (Zhang and Golovin, 2020).

use simprove_core::random::Stream;
use simprove_core::stats::normal_quantile;
use simprove_surrogate::latin_hypercube_from;

/// How much of the space of objectives counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The front without its ends.
    Middle,
    /// The front and a little more.
    Whole,
    /// Also what lies well beyond the front, as far as most other designs do.
    Wide,
}

pub struct Rays {
    reference: Vec<f64>,
    /// For each ray and objective, the distance along the ray per unit of that objective.
    scales: Vec<f64>,
}

impl Rays {
    /// `count` evenly spread rays through the box around `front`. Where that box is flat, the
    /// extent of `others` stands in.
    pub fn new(
        front: &[&[f64]],
        others: &[&[f64]],
        reach: Reach,
        count: usize,
        stream: &mut Stream,
    ) -> Self {
        let objectives = front[0].len();
        let ends = |points: &[&[f64]], j: usize| {
            let values = points.iter().map(|point| point[j]);
            (values.clone().fold(f64::INFINITY, f64::min), values.fold(f64::NEG_INFINITY, f64::max))
        };
        let (mut reference, mut widths) = (Vec::new(), Vec::new());
        for j in 0..objectives {
            let ((low, high), (least, most)) = (ends(front, j), ends(others, j));
            let width = [high - low, most - least].into_iter().find(|&w| w > 0.0).unwrap_or(1.0);
            let end = match reach {
                Reach::Middle if high > low => high - 0.1 * width,
                Reach::Middle | Reach::Whole => high + 0.15 * width,
                Reach::Wide => (high + 0.5 * width).max(least + 0.7 * (most - least)),
            };
            reference.push(end);
            widths.push((end - low).max(f64::MIN_POSITIVE));
        }
        let mut scales = latin_hypercube_from(count, objectives, stream);
        for ray in scales.chunks_exact_mut(objectives) {
            if let [first, second] = ray {
                (*first, *second) = (*first * std::f64::consts::FRAC_PI_2).sin_cos();
            } else {
                ray.iter_mut().for_each(|unit| *unit = normal_quantile(0.5 + 0.5 * *unit));
            }
            let length = ray.iter().map(|x| x * x).sum::<f64>().sqrt();
            ray.iter_mut().zip(&widths).for_each(|(x, width)| *x = length / (*x * width));
        }
        Self { reference, scales }
    }

    pub fn count(&self) -> usize {
        self.scales.len() / self.reference.len()
    }

    /// The volume that a point with these objectives claims along one ray.
    #[inline]
    pub fn claim(&self, ray: usize, objective: impl Fn(usize) -> f64) -> f64 {
        let objectives = self.reference.len();
        let distance = |j| (self.reference[j] - objective(j)) * self.scales[ray * objectives + j];
        (0..objectives).map(distance).fold(f64::INFINITY, f64::min).max(0.0).powi(objectives as i32)
    }
}

/// Picks at most `count` points, each time the one whose claims add most to those `held`.
pub fn pick_greedily(claims: &[Vec<f64>], held: &[f64], count: usize) -> Vec<usize> {
    let mut held = held.to_vec();
    let gain = |claims: &[f64], held: &[f64]| -> f64 {
        claims.iter().zip(held).map(|(claim, held)| (claim - held).max(0.0)).sum()
    };
    // Gains only shrink, so an old one is an upper bound that spares most of the work.
    let mut bounds = vec![f64::INFINITY; claims.len()];
    let mut picked = Vec::new();
    while picked.len() < count {
        let (mut best, mut most) = (None, 0.0);
        for (point, bound) in bounds.iter_mut().enumerate() {
            if *bound > most {
                *bound = gain(&claims[point], &held);
                if *bound > most {
                    (best, most) = (Some(point), *bound);
                }
            }
        }
        let Some(best) = best else { break };
        held.iter_mut().zip(&claims[best]).for_each(|(held, claim)| *held = held.max(*claim));
        picked.push(best);
    }
    picked
}

/// The positions of at most `count` points of a front that keep most of its volume.
pub fn thin(front: &[&[f64]], count: usize) -> Vec<usize> {
    if front.len() <= count {
        return (0..front.len()).collect();
    }
    let rays = Rays::new(front, front, Reach::Whole, 1024, &mut Stream::new(0, "rays"));
    let claims =
        |point: &&[f64]| (0..rays.count()).map(|ray| rays.claim(ray, |j| point[j])).collect();
    pick_greedily(&front.iter().map(claims).collect::<Vec<_>>(), &vec![0.0; rays.count()], count)
}
