//! Simultaneous perturbation stochastic approximation, with the gains of Spall (1998).

use simprove_core::space::Design;

use super::replicated::{Chooser, Next, Plan, outcomes};
use crate::standing::AIM;
use crate::{Ledger, Problem};

/// The first step and the first perturbation, on the unit scale.
const FIRST: f64 = 0.1;
const STEP_DECAY: f64 = 0.602;
const PERTURBATION_DECAY: f64 = 0.101;

#[derive(Default)]
pub struct Spsa {
    point: Vec<f64>,
    /// The direction of the perturbation under way, and the designs on either side.
    signs: Vec<f64>,
    pair: Vec<Design>,
    iteration: f64,
    /// The recent size of the differences, which frees the step from the objective's units.
    typical: f64,
}

impl Chooser for Spsa {
    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next {
        let Some(standings) = outcomes(problem, ledger, &self.pair) else { return Next::Wait };
        if let [ahead, behind] = standings[..] {
            let (difference, order) = (ahead.value - behind.value, ahead.compare(&behind, AIM));
            // Where a limit or a failure decides between the two, only the side counts.
            let mut slope = f64::from(order as i8);
            if difference.is_normal() && difference.signum() == slope {
                self.typical += (difference.abs() - self.typical) / self.iteration.min(10.0);
                slope = (difference / self.typical).clamp(-2.0, 2.0);
            }
            let settling = 1.0 + plan.designs as f64 / 20.0;
            let step = FIRST * (settling / (settling + self.iteration)).powf(STEP_DECAY)
                / (self.point.len() as f64).sqrt();
            for (u, sign) in self.point.iter_mut().zip(&self.signs) {
                *u = (*u - step * slope * sign).clamp(0.0, 1.0);
            }
            if !problem.space.allows(&problem.space.design_at(&self.point)) {
                self.point = problem.space.unit_of(&plan.design_near(problem, &self.point));
            }
        }
        if standings.iter().all(|standing| standing.value == f64::INFINITY) {
            self.point = match plan.origin(problem, ledger) {
                Ok(origin) => origin,
                Err(instead) => return instead,
            };
        }
        self.iteration += 1.0;
        self.signs = self.point.iter().map(|_| (plan.stream.uniform() - 0.5).signum()).collect();
        let size = FIRST / self.iteration.powf(PERTURBATION_DECAY);
        let side = |side: f64| {
            let moved = problem.space.decisions().iter().enumerate().map(|(j, decision)| {
                let least = decision.count().map_or(0.0, |values| 0.5 / values as f64);
                self.point[j] + side * self.signs[j] * size.max(least)
            });
            plan.design_near(problem, &moved.collect::<Vec<_>>())
        };
        self.pair = [1.0, -1.0].map(side).into();
        Next::Designs(self.pair.clone())
    }
}
