//! Bayesian optimisation by expected improvement (Jones, Schonlau and Welch, 1998), weighted by
//! the chance of meeting the limits (Schonlau, 1997).

use simprove_core::Result;
use simprove_core::space::Design;

use simprove_surrogate::{Data, FitOptions, GaussianProcess, Hyperparameters, Kernel, LengthPrior};

use super::replicated::{Chooser, Next, Plan};
use super::warp::{Warp, quantile};
use super::{axes, inputs};
use crate::allowed::{random_point, repair};
use crate::improvement::{log_cdf, log_expected_improvement};
use crate::standing::{AIM, Standing, excess_scales};
use crate::{Ledger, Problem, Record};

/// The most designs that a process is fitted to: the best half of these, and the latest.
const MAX_FITTED: usize = 200;
/// How many candidates are scored in each round, and the spread of each round around the best.
const CANDIDATES: usize = 100;
const SPREADS: [f64; 4] = [f64::INFINITY, 0.2, 0.05, 0.01];

pub struct Bayes {
    initial: Vec<Design>,
    /// The scales of each score's process, and how many designs there were when they were fitted.
    scales: Vec<Option<Hyperparameters>>,
    fitted_at: usize,
}

/// The processes of the objective and of each limit's excess.
struct Beliefs {
    processes: Vec<GaussianProcess>,
    /// The mean excess to stay below, for each limit.
    targets: Vec<f64>,
    /// The value to improve on; nothing while no design meets the limits.
    incumbent: Option<f64>,
    best: Design,
    /// The inputs of the fitted designs and whether each fails; empty if none does.
    failing: Vec<(Vec<f64>, bool)>,
}

impl Bayes {
    pub fn new(problem: &Problem, plan: &mut Plan, n_initial: Option<usize>) -> Self {
        let count = n_initial.unwrap_or((2 * problem.space.decisions().len() + 1).max(5));
        let initial = plan.allowed.spread(count.min(plan.designs), &mut plan.stream);
        Self { initial, scales: vec![None; 1 + problem.limits.len()], fitted_at: 0 }
    }

    /// Nothing until two designs have results.
    fn beliefs(&mut self, problem: &Problem, ledger: &Ledger) -> Result<Option<Beliefs>> {
        let (space, sizes) = (&problem.space, excess_scales(problem, ledger));
        let finished = ledger.records().iter().rev().filter(|(_, record)| record.pending() == 0);
        let mut known: Vec<(&Design, &Record, Standing)> = finished
            .map(|(d, record)| (d, record, Standing::of(record, problem, &sizes)))
            .collect();
        let count = known.len();
        known[(MAX_FITTED / 2).min(count)..].sort_by(|a, b| a.2.compare(&b.2, AIM));
        known.truncate(MAX_FITTED);
        known.sort_by(|a, b| a.2.compare(&b.2, AIM));
        let mut failing = Vec::new();
        if known.iter().any(|known| known.1.unreliable()) {
            failing.extend(known.iter().map(|k| (inputs(space, k.0).collect(), k.1.unreliable())));
        }
        known.retain(|known| known.1.count() > known.1.failures());
        if known.len() < 2 {
            return Ok(None);
        }
        let points: Vec<f64> = known.iter().flat_map(|known| inputs(space, known.0)).collect();
        let (axes, refit) = (axes(space), 5 * count >= 6 * self.fitted_at);
        let mut processes = Vec::new();
        for (score, scales) in self.scales.iter_mut().enumerate() {
            let means: Vec<f64> = known.iter().map(|known| known.1.moments(score).mean()).collect();
            let warp =
                if score == 0 { Warp::above(&means, f64::MIN) } else { Warp::of_excess(&means) };
            let values: Vec<f64> = means.into_iter().map(|mean| warp.apply(mean)).collect();
            let data =
                Data { axes: &axes, points: &points, values: &values, noise_variances: None };
            let process = match scales {
                Some(scales) if !refit => {
                    GaussianProcess::condition(data, Kernel::Matern52, scales)?
                }
                _ => GaussianProcess::fit(data, &fit_options(axes.len(), count))?,
            };
            *scales = Some(process.hyperparameters().clone());
            processes.push(process);
        }
        if refit {
            self.fitted_at = count;
        }
        let targets = (0..problem.limits.len()).map(|i| target(problem, &known, i)).collect();
        let best = known[0].0.clone();
        let value = processes[0].predict_mean(&points[..axes.len()])?[0];
        let incumbent = (known[0].2.miss == 0.0).then_some(value);
        Ok(Some(Beliefs { processes, targets, incumbent, best, failing }))
    }

    fn most_promising(
        &mut self,
        problem: &Problem,
        ledger: &Ledger,
        plan: &mut Plan,
    ) -> Result<Option<Design>> {
        let Some(mut beliefs) = self.beliefs(problem, ledger)? else { return Ok(None) };
        let space = &problem.space;
        for (design, _) in ledger.records().iter().filter(|(_, record)| record.pending() > 0) {
            beliefs.expect(&inputs(space, design).collect::<Vec<_>>())?;
        }
        let mut best: Option<(f64, Design)> = None;
        for spread in SPREADS {
            let centres = [&beliefs.best, best.as_ref().map_or(&beliefs.best, |best| &best.1)];
            let centres = centres.map(|centre| space.unit_of(centre));
            let candidate = |index: usize| {
                let mut point = random_point(space, &mut plan.stream);
                for (u, centre) in point.iter_mut().zip(&centres[index % 2]) {
                    if spread.is_finite() && plan.stream.below(2 * centres[0].len()) > 0 {
                        *u = centre + spread * plan.stream.normal();
                    }
                }
                repair(space, &point, None, &mut plan.stream)
            };
            let candidates = (0..CANDIDATES).filter_map(candidate);
            let candidates: Vec<Design> =
                candidates.filter(|d| !ledger.records().contains_key(d)).collect();
            let points: Vec<f64> = candidates.iter().flat_map(|d| inputs(space, d)).collect();
            let scored = beliefs.promise(&points)?.into_iter().zip(candidates);
            best = scored.chain(best).max_by(|a, b| a.0.total_cmp(&b.0));
        }
        Ok(best.map(|best| best.1))
    }
}

fn fit_options(dimensions: usize, count: usize) -> FitOptions {
    FitOptions {
        kernel: Kernel::Matern52,
        restarts: 2,
        seed: count as u64,
        max_iterations: 40,
        length_prior: Some(LengthPrior { median: 0.4 * (dimensions as f64).sqrt(), log_std: 1.0 }),
        ..FitOptions::default()
    }
}

/// The mean excess that validation will ask for, by the noise of the designs nearest the limit.
fn target(problem: &Problem, known: &[(&Design, &Record, Standing)], limit: usize) -> f64 {
    let mut moments: Vec<_> = known.iter().map(|known| known.1.moments(1 + limit)).collect();
    moments.sort_by(|a, b| a.mean().abs().total_cmp(&b.mean().abs()));
    let stds: Vec<f64> = moments.iter().take(5).map(|moments| moments.std().max(0.0)).collect();

    let (limit, std) = (problem.limits[limit], quantile(&stds, 0.5));
    // The designs share their seeds, so the error of those does not average out among them.
    -limit.clearance(std, problem.validation) - std / (moments[0].count() as f64).sqrt()
}

impl Beliefs {
    /// Takes a design that is under way to come out as predicted, so that it is not chosen twice.
    fn expect(&mut self, point: &[f64]) -> Result<()> {
        let mut means = Vec::new();
        for process in &mut self.processes {
            means.push(process.predict_mean(point)?[0]);
            process.append(point, None, 0.0)?;
        }
        let meets_limits =
            means[1..].iter().zip(&self.targets).all(|(mean, target)| mean <= target);
        if meets_limits && self.log_success(point) > -0.1 {
            self.incumbent = self.incumbent.map(|value| value.min(means[0]));
        }
        Ok(())
    }

    /// The logarithm of the expected improvement at each point.
    fn promise(&self, points: &[f64]) -> Result<Vec<f64>> {
        let dimensions = self.processes[0].dimensions();
        let mut logs: Vec<f64> = points.chunks(dimensions).map(|p| self.log_success(p)).collect();
        for (score, process) in self.processes.iter().enumerate() {
            let prediction = process.predict(points)?;
            for ((log, mean), std) in logs.iter_mut().zip(prediction.mean).zip(prediction.std) {
                *log += match (score, self.incumbent) {
                    (0, Some(incumbent)) => log_expected_improvement(incumbent - mean, std),
                    (0, None) => 0.0,
                    _ => log_cdf((self.targets[score - 1] - mean) / std.max(1e-100)),
                };
            }
        }
        Ok(logs)
    }

    /// 0 where the nearest design ran well, and falling steeply from half-way to one that failed.
    fn log_success(&self, point: &[f64]) -> f64 {
        let mut nearest = [f64::MAX, f64::MAX];
        for (other, failed) in &self.failing {
            let square = point.iter().zip(other).map(|(a, b)| (a - b).powi(2).min(1.0)).sum();
            nearest[usize::from(*failed)] = nearest[usize::from(*failed)].min(square);
        }
        if self.failing.is_empty() {
            0.0
        } else {
            -(1.5 * nearest[0] / nearest[1].max(1e-30)).powi(4)
        }
    }
}

impl Chooser for Bayes {
    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next {
        if !self.initial.is_empty() {
            // Designs that were told without being asked for count as initial ones.
            let told = ledger.records().len() - usize::from(problem.start.is_some());
            self.initial.truncate(self.initial.len().saturating_sub(told));
            return Next::Designs(std::mem::take(&mut self.initial));
        }
        // Values too large to fit leave a random design as the best that can be done.
        match self.most_promising(problem, ledger, plan) {
            Ok(Some(design)) => Next::Designs(vec![design]),
            Ok(None) | Err(_) => plan.fresh(ledger),
        }
    }
}
