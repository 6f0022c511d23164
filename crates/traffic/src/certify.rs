//! Scoring flows, whoever made them. The certifier sees the scenario and the flows, and no claim.
//!
//! Link flows do not show whose trips they are, so flows that balance at every node can still fail
//! to carry the demand, and then have a small gap for the wrong reason. The objective B is convex,
//! so any flows v with excess cost g give the lower bound B(v) − g on its value at equilibrium.
//! Flows whose B lies below such a bound are censored; for the others, a small gap does bound the
//! distance to equilibrium. Flows by origin or by path are checked against the demand directly.

mod audit;
mod paths;
mod probit;
mod rounding;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result, json};

pub use paths::PathFlow;

use crate::cost::{Curves, Goal};
use crate::loading::Loader;
use crate::solve::{Meter, swap};
use crate::sum::{compensated, dot, share};
use crate::{Budget, RouteChoice, Scenario, Workers};
use audit::{Balance, Fault};

/// How far rounding may take a relative gap below 0, or an objective below its bound.
const ROUNDING: f64 = 1e-12;

/// What a certificate covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CertifyOptions {
    /// Whether to add the system optimum's columns and tests.
    pub system_optimum: bool,
    /// The size of the sample that stands for probit loading, from 2 to a million.
    pub probit_samples: u32,
    /// The seed of that sample.
    pub seed: u64,
}

impl Default for CertifyOptions {
    fn default() -> Self {
        Self { system_optimum: false, probit_samples: 2000, seed: 0 }
    }
}

/// The score of some flows. Every gap and residual of censored flows is NaN, and a column that
/// does not apply is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// Whether the flows passed every test of carrying the demand.
    pub feasible: bool,
    /// (TSTT − SPTT) / TSTT.
    #[serde(with = "json::real")]
    pub relative_gap: f64,
    /// (TSTT − SPTT) for each trip.
    #[serde(with = "json::real")]
    pub average_excess_cost: f64,
    /// The sum over links of the integral of cost, which the user equilibrium minimises.
    #[serde(with = "json::real")]
    pub beckmann_objective: f64,
    /// The total cost of all trips.
    #[serde(with = "json::real")]
    pub tstt: f64,
    /// What they would cost on their shortest paths.
    #[serde(with = "json::real")]
    pub sptt: f64,
    /// The largest amount by which a node's flows fail to balance.
    #[serde(with = "json::real")]
    pub node_balance_residual: f64,
    /// The relative gap at marginal costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub so_relative_gap: Option<f64>,
    /// The average excess cost at marginal costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub so_average_excess_cost: Option<f64>,
    /// TSTT at marginal costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tstt_mc: Option<f64>,
    /// SPTT at marginal costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sptt_mc: Option<f64>,
    /// Σ |flow − logit or probit loading at its costs| for each trip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sue_fixed_point_residual: Option<f64>,
    /// The jackknife standard error of a probit residual.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sue_residual_se: Option<f64>,
    /// The probit residual that the sample would give the true equilibrium, on average.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sue_residual_floor: Option<f64>,
    /// The root mean square distance to the scenario's reference flows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow_rmse_vs_reference: Option<f64>,
    /// The bound against which flows by link were tested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beckmann_bound: Option<Bound>,
    /// Likewise for the total cost at the system optimum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tstt_bound: Option<Bound>,
    /// Why the flows were censored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// No flows that carry the demand have an objective below `lower`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The bound.
    pub lower: f64,
    /// The true minimum is at most this much higher.
    pub slack: f64,
}

/// Flows as one goal sees them.
struct Score {
    costs: Vec<f64>,
    total: f64,
    shortest: f64,
    objective: f64,
}

/// One goal's costs, and its bound once that has been needed.
struct Judge {
    goal: Goal,
    curves: Curves,
    bound: OnceLock<Bound>,
}

impl Judge {
    fn score(&self, loader: Loader, flows: &[f64]) -> Result<Score, Fault> {
        let costs = self.curves.costs(flows);
        let overflows =
            |(cost, flow): (&f64, &f64)| !(0.0..1e290).contains(&(cost * flow.max(1.0)));
        if let Some(link) = costs.iter().zip(flows).position(overflows) {
            let link = loader.scenario.network().describe(link);
            return Err(Fault::new(format!("the cost of {link} overflows at this flow")));
        }
        let (total, shortest) = (dot(flows, &costs), loader.shortest_total(&costs));
        Ok(Score { total, shortest, objective: self.curves.objective(flows), costs })
    }

    /// The bound holds whatever flows the solver returns; good ones only make it tight.
    fn bound(&self, loader: Loader) -> Result<Bound> {
        if let Some(bound) = self.bound.get() {
            return Ok(*bound);
        }
        let budget = Budget { iterations: Some(500), target_gap: Some(1e-13), ..Budget::default() };
        let unobserved = &mut |_: &crate::Checkpoint| Ok(());
        let flows =
            swap::solve(loader, &self.curves, None, &mut Meter::new(budget, unobserved)?)?.flows;
        let score = self.score(loader, &flows).map_err(|fault| Error::failed(fault.cause))?;
        let excess = score.total - score.shortest;
        Ok(*self
            .bound
            .get_or_init(|| Bound { lower: score.objective - excess, slack: excess.max(0.0) }))
    }
}

/// Scores any number of flows for one scenario, which it solves at most once for each bound.
pub struct Certifier<'a> {
    loader: Loader<'a>,
    options: CertifyOptions,
    /// The user's goal, then the system's if it is asked for.
    judges: Vec<Judge>,
}

/// What is known of whose trips some link flows are.
enum Evidence {
    None,
    CarriesDemand,
    Against(Fault),
}

impl<'a> Certifier<'a> {
    /// A certifier for this scenario.
    pub fn new(scenario: &'a Scenario, options: CertifyOptions, workers: &'a Workers) -> Self {
        let goals = [Some(Goal::User), options.system_optimum.then_some(Goal::System)];
        let judge = |goal| Judge {
            goal,
            curves: Curves::new(scenario.network(), goal),
            bound: OnceLock::new(),
        };
        let judges = goals.into_iter().flatten().map(judge).collect();
        Self { loader: Loader { scenario, workers }, options, judges }
    }

    /// Scores one flow for each link. Only a wrong number of them is an error.
    pub fn certify(&self, flows: &[f64]) -> Result<Certificate> {
        self.judge(flows, Evidence::None)
    }

    fn judge(&self, raw: &[f64], evidence: Evidence) -> Result<Certificate> {
        let scenario = self.loader.scenario;
        scenario.check_length("flows", raw.len())?;
        let mut certificate = self.blank(raw)?;
        let scored = audit::without_tiny_negatives(scenario, raw).and_then(|flows| {
            let scores = self.judges.iter().map(|judge| judge.score(self.loader, &flows));
            Ok((scores.collect::<Result<Vec<_>, _>>()?, flows))
        });
        let (scores, flows) = match scored {
            Ok(scored) => scored,
            Err(fault) => return Ok(Certificate { reason: Some(fault.cause), ..certificate }),
        };
        let (user, balance) = (&scores[0], Balance::new(scenario, &flows));
        (certificate.tstt, certificate.sptt) = (user.total, user.shortest);
        certificate.beckmann_objective = user.objective;
        certificate.node_balance_residual = balance.residual();
        let unproven = matches!(evidence, Evidence::None);
        let mut fault = match evidence {
            Evidence::Against(fault) => Some(fault),
            _ => balance.fault(),
        };
        for (judge, score) in self.judges.iter().zip(&scores) {
            if fault.is_none() && unproven {
                let bound = judge.bound(self.loader)?;
                match judge.goal {
                    Goal::User => certificate.beckmann_bound = Some(bound),
                    Goal::System => certificate.tstt_bound = Some(bound),
                }
                fault = audit::below_bound(judge.goal, score, bound);
            }
            fault = fault.or_else(|| audit::negative_gap(judge.goal, score));
        }
        if let Some(fault) = fault {
            let reason = rounding::explain(fault, raw);
            return Ok(Certificate { reason: Some(reason), ..certificate });
        }
        Ok(self.passed(certificate, &flows, &scores))
    }

    /// The certificate of flows that could not even be scored.
    fn blank(&self, raw: &[f64]) -> Result<Certificate> {
        let scenario = self.loader.scenario;
        let system = self.options.system_optimum.then_some(f64::NAN);
        let sampled = matches!(scenario.choice(), RouteChoice::Probit(_)).then_some(f64::NAN);
        if sampled.is_some() && !(2..=1_000_000).contains(&self.options.probit_samples) {
            return Err(Error::input("the probit sample must have from 2 to 1,000,000 draws"));
        }
        let distance = |reference: &Vec<f64>| {
            let squares = raw.iter().zip(reference).map(|(flow, known)| (flow - known).powi(2));
            (compensated(squares) / raw.len() as f64).sqrt()
        };
        Ok(Certificate {
            relative_gap: f64::NAN,
            average_excess_cost: f64::NAN,
            beckmann_objective: f64::NAN,
            tstt: f64::NAN,
            sptt: f64::NAN,
            node_balance_residual: f64::INFINITY,
            so_relative_gap: system,
            so_average_excess_cost: system,
            tstt_mc: system,
            sptt_mc: system,
            sue_fixed_point_residual: (scenario.choice() != RouteChoice::Shortest)
                .then_some(f64::NAN),
            sue_residual_se: sampled,
            sue_residual_floor: sampled,
            flow_rmse_vs_reference: scenario.reference.as_ref().map(distance),
            ..Certificate::default()
        })
    }

    fn passed(&self, mut certificate: Certificate, flows: &[f64], scores: &[Score]) -> Certificate {
        let (loader, costs) = (self.loader, &scores[0].costs);
        let gaps = |score: &Score| {
            let excess = score.total - score.shortest;
            (share(excess, score.total), share(excess, loader.scenario.demand().total()))
        };
        certificate.feasible = true;
        (certificate.relative_gap, certificate.average_excess_cost) = gaps(&scores[0]);
        if let Some(system) = scores.get(1) {
            (certificate.so_relative_gap, certificate.so_average_excess_cost) =
                Some(gaps(system)).unzip();
            (certificate.tstt_mc, certificate.sptt_mc) =
                (Some(system.total), Some(system.shortest));
        }
        certificate.sue_fixed_point_residual = match loader.scenario.choice() {
            RouteChoice::Shortest => None,
            RouteChoice::Logit(theta) => Some(loader.residual(flows, loader.logit(costs, theta))),
            RouteChoice::Probit(theta) => {
                let found = probit::on_pinned_sample(loader, flows, costs, theta, self.options);
                certificate.sue_residual_se = Some(found.error);
                certificate.sue_residual_floor = Some(found.floor);
                Some(found.residual)
            }
        };
        certificate
    }
}
