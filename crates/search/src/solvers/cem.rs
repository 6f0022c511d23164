//! The cross-entropy method (Rubinstein, 1999): sample, keep the best fifth, refit, repeat.

use simprove_core::space::{Design, Domain};

use super::replicated::{Chooser, Next, Plan, outcomes};
use crate::standing::AIM;
use crate::{Ledger, Problem};

/// The weight of the new fit against the old one. It keeps the spread from collapsing at once.
const SMOOTHING: f64 = 0.7;

#[derive(Default)]
pub struct CrossEntropy {
    /// The population under way, with the best of the one before.
    population: Vec<Design>,
    /// The mean and standard deviation of each decision on the unit scale.
    normal: Vec<(f64, f64)>,
}

impl Chooser for CrossEntropy {
    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next {
        let (space, dimensions) = (&problem.space, problem.space.decisions().len());
        let size = (plan.designs / 8).clamp(8, 20 + 10 * dimensions);
        if self.population.is_empty() {
            self.normal = vec![(0.5, 0.3); dimensions];
            self.population = plan.allowed.spread(size, &mut plan.stream);
            self.population.extend(ledger.records().keys().cloned());
            return Next::Designs(self.population.clone());
        }
        let Some(standings) = outcomes(problem, ledger, &self.population) else {
            return Next::Wait;
        };
        let mut ranked: Vec<_> = standings.into_iter().zip(self.population.drain(..)).collect();
        ranked.sort_by(|a, b| a.0.compare(&b.0, AIM));
        ranked.dedup_by(|a, b| a.1 == b.1);
        ranked.truncate(size.div_ceil(5));
        let elite: Vec<Vec<f64>> = ranked.iter().map(|ranked| space.unit_of(&ranked.1)).collect();
        for (j, (mean, std)) in self.normal.iter_mut().enumerate() {
            let count = elite.len() as f64;
            let centre = elite.iter().map(|point| point[j]).sum::<f64>() / count;
            // Measured from the old mean, the spread stays wide while the search is on the move.
            let square = elite.iter().map(|point| (point[j] - *mean).powi(2)).sum::<f64>() / count;
            let least = space.decisions()[j].count().map_or(1e-9, |values| 0.4 / values as f64);
            *std = (*std + SMOOTHING * (square.sqrt() - *std)).max(least);
            *mean += SMOOTHING * (centre - *mean);
        }
        self.population.push(ranked.swap_remove(0).1);
        for _ in 0..size {
            let stream = &mut plan.stream;
            let coordinate =
                |(j, &(mean, std)): (usize, &(f64, f64))| match space.decisions()[j].domain {
                    Domain::Range(_) => mean + std * stream.normal(),
                    Domain::Choices { .. } if stream.uniform() > SMOOTHING => stream.uniform(),
                    Domain::Choices { .. } => elite[stream.below(elite.len())][j],
                };
            let point: Vec<f64> = self.normal.iter().enumerate().map(coordinate).collect();
            self.population.push(plan.design_near(problem, &point));
        }
        Next::Designs(self.population.clone())
    }
}
