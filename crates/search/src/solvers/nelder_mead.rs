//! The simplex method (Nelder and Mead, 1965) in the unit cube, restarted when it collapses.

use simprove_core::space::Design;

use super::replicated::{Chooser, Next, Plan, outcomes};
use crate::standing::{AIM, Standing};
use crate::{Ledger, Problem};

/// A simplex narrower than this in every decision has collapsed.
const COLLAPSED: f64 = 1e-5;

#[derive(Clone)]
struct Vertex {
    point: Vec<f64>,
    standing: Standing,
}

impl Vertex {
    fn beats(&self, other: &Self) -> bool {
        self.standing.compare(&other.standing, AIM).is_lt()
    }
}

/// What the points under way are for.
#[derive(Default)]
enum Move {
    /// They join the simplex, which is new or has shrunk.
    #[default]
    Fill,
    Reflect,
    /// The point must beat this reflection.
    Expand(Vertex),
    /// The point must beat this vertex, or the simplex shrinks.
    Contract(Vertex),
}

#[derive(Default)]
pub struct NelderMead {
    /// The best vertex first.
    simplex: Vec<Vertex>,
    step: Move,
    points: Vec<Vec<f64>>,
    designs: Vec<Design>,
}

impl NelderMead {
    /// The point `factor` times as far beyond the centre of the others as the worst is before it.
    fn beyond(&self, factor: f64) -> Vec<Vec<f64>> {
        let (others, worst) = self.simplex.split_at(self.simplex.len() - 1);
        let coordinate = |(j, worst): (usize, &f64)| {
            let centre = others.iter().map(|v| v.point[j]).sum::<f64>() / others.len() as f64;
            (centre + factor * (centre - worst)).clamp(0.0, 1.0)
        };
        vec![worst[0].point.iter().enumerate().map(coordinate).collect()]
    }

    /// Takes in the vertices just run, and gives the next move; nothing if there is no simplex.
    fn advance(&mut self, mut arrived: Vec<Vertex>) -> Option<(Move, Vec<Vec<f64>>)> {
        let new = arrived.pop()?;
        let last = new.point.len();
        match std::mem::take(&mut self.step) {
            Move::Fill => self.simplex.extend(arrived.into_iter().chain([new])),
            Move::Reflect if new.beats(&self.simplex[0]) => {
                return Some((Move::Expand(new), self.beyond(2.0)));
            }
            Move::Reflect if new.beats(&self.simplex[last - 1]) => self.simplex[last] = new,
            Move::Reflect if new.beats(&self.simplex[last]) => {
                return Some((Move::Contract(new), self.beyond(0.5)));
            }
            Move::Reflect => {
                return Some((Move::Contract(self.simplex[last].clone()), self.beyond(-0.5)));
            }
            Move::Expand(other) => self.simplex[last] = if new.beats(&other) { new } else { other },
            Move::Contract(other) if new.beats(&other) => self.simplex[last] = new,
            Move::Contract(_) => {
                let (others, best) = (self.simplex.split_off(1), &self.simplex[0].point);
                let halve =
                    |v: Vertex| v.point.iter().zip(best).map(|(a, b)| (a + b) / 2.0).collect();
                return Some((Move::Fill, others.into_iter().map(halve).collect()));
            }
        }
        self.simplex.sort_by(|a, b| a.standing.compare(&b.standing, AIM));
        let best = &self.simplex[0].point;
        let apart = |v: &Vertex| v.point.iter().zip(best).any(|(a, b)| (a - b).abs() > COLLAPSED);
        self.simplex.iter().any(apart).then(|| (Move::Reflect, self.beyond(1.0)))
    }
}

impl Chooser for NelderMead {
    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next {
        let Some(standings) = outcomes(problem, ledger, &self.designs) else { return Next::Wait };
        let arrived = self.points.drain(..).zip(standings);
        let arrived = arrived.map(|(point, standing)| Vertex { point, standing }).collect();
        (self.step, self.points) = match self.advance(arrived) {
            Some(next) => next,
            None => {
                (self.simplex, self.designs) = Default::default();
                let origin = match plan.origin(problem, ledger) {
                    Ok(origin) => origin,
                    Err(instead) => return instead,
                };
                let mut points = vec![origin.clone(); origin.len() + 1];
                for (j, u) in origin.into_iter().enumerate() {
                    points[j + 1][j] += (0.1 + 0.3 * plan.stream.uniform()).copysign(0.5 - u);
                }
                (Move::Fill, points)
            }
        };
        self.designs = self.points.iter().map(|point| plan.design_near(problem, point)).collect();
        Next::Designs(self.designs.clone())
    }
}
