//! The solvers, each of which reports its flows and its counted work after every iteration.

mod averaging;
mod bushes;
mod projection;
mod roads;
pub(crate) mod swap;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result, names};

use crate::cost::{Curves, Goal};
use crate::loading::Loader;
use crate::network::non_negative;
use crate::{RouteChoice, Scenario, Workers};

/// A method of assignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// Paths whose flows are balanced by swaps that many pairs share. The fastest.
    #[default]
    Swap,
    /// [`Solver::Swap`] for the system optimum.
    SystemSwap,
    /// Every trip on its shortest path through the empty network.
    AllOrNothing,
    /// The method of successive averages.
    Averages,
    /// Frank and Wolfe (1956).
    FrankWolfe,
    /// Conjugate Frank–Wolfe (Mitradjieva and Lindberg, 2013).
    Conjugate,
    /// Biconjugate Frank–Wolfe, from the same paper.
    Biconjugate,
    /// [`Solver::Biconjugate`] for the system optimum.
    SystemBiconjugate,
    /// Successive averages of logit loadings.
    LogitAverages,
    /// Successive averages of sampled probit loadings.
    ProbitAverages,
    /// Path-based gradient projection (Jayakrishnan and others, 1994).
    GradientProjection,
    /// Algorithm B (Dial, 2006).
    AlgorithmB,
}

/// What a solver aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paradigm {
    /// Nothing in particular.
    Heuristic,
    /// The user equilibrium: no driver gains by changing route.
    StaticUe,
    /// The system optimum: the least total cost.
    StaticSo,
    /// The stochastic user equilibrium.
    Sue,
}

/// When a solver stops: at the first checkpoint that reaches any of these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// Iterations.
    pub iterations: Option<u64>,
    /// Passes over all origins.
    pub sp_calls: Option<u64>,
    /// The solver's own time.
    pub wall_seconds: Option<f64>,
    /// The solver's own measure of its error. It is no limit on its own, as it may never be met.
    pub target_gap: Option<f64>,
}

/// How a solver is run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunOptions {
    /// When it stops.
    pub budget: Budget,
    /// The seed of a random solver.
    pub seed: u64,
    /// Which of its independent runs this is.
    pub macrorep: u64,
    /// Probit loadings in each iteration, from 1 to 64.
    pub draws: u32,
}

impl From<Budget> for RunOptions {
    fn from(budget: Budget) -> Self {
        Self { budget, seed: 0, macrorep: 0, draws: 1 }
    }
}

/// A solver's flows after an iteration, and the work that it has done.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint<'a> {
    /// Counted from 1.
    pub iterations: u64,
    /// Passes over all origins so far.
    pub sp_calls: u64,
    /// Milliseconds so far, without those spent on checkpoints.
    pub wall_ms: f64,
    /// The solver's claim: its relative gap, system-optimum gap or residual, by its paradigm.
    pub own_gap: Option<f64>,
    /// The flow on each link.
    pub flows: &'a [f64],
}

/// Receives each checkpoint. An error ends the run.
pub type Observer<'a> = &'a mut dyn FnMut(&Checkpoint) -> Result<()>;

impl Solver {
    /// Every solver, the default first.
    pub const ALL: [Self; 12] = [
        Self::Swap,
        Self::SystemSwap,
        Self::AllOrNothing,
        Self::Averages,
        Self::FrankWolfe,
        Self::Conjugate,
        Self::Biconjugate,
        Self::SystemBiconjugate,
        Self::LogitAverages,
        Self::ProbitAverages,
        Self::GradientProjection,
        Self::AlgorithmB,
    ];

    /// The solver of this name; `default` is [`Solver::Swap`].
    pub fn named(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("default") {
            return Ok(Self::default());
        }
        Ok(Self::ALL[names::find("traffic solver", name, &Self::ALL.map(Self::name))?])
    }

    fn facts(self) -> (&'static str, Paradigm, &'static str) {
        use Paradigm::{Heuristic, StaticSo, StaticUe, Sue};
        match self {
            Self::Swap => ("swap", StaticUe, "Paths balanced by shared swaps; the default"),
            Self::SystemSwap => ("so-swap", StaticSo, "The default solver for the system optimum"),
            Self::AllOrNothing => ("aon", Heuristic, "All or nothing at free-flow costs"),
            Self::Averages => ("msa", StaticUe, "Successive averages"),
            Self::FrankWolfe => ("fw", StaticUe, "Frank-Wolfe"),
            Self::Conjugate => ("cfw", StaticUe, "Conjugate Frank-Wolfe"),
            Self::Biconjugate => ("bfw", StaticUe, "Biconjugate Frank-Wolfe"),
            Self::SystemBiconjugate => ("so-bfw", StaticSo, "bfw for the system optimum"),
            Self::LogitAverages => ("sue-msa", Sue, "Successive averages for logit choice"),
            Self::ProbitAverages => {
                ("sue-probit-msa", Sue, "Successive averages for probit choice")
            }
            Self::GradientProjection => ("gp", StaticUe, "Path-based gradient projection"),
            Self::AlgorithmB => ("algb", StaticUe, "Dial's Algorithm B"),
        }
    }

    /// Its name on the command line and in run files.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// What it aims for.
    pub fn paradigm(self) -> Paradigm {
        self.facts().1
    }

    /// What it is, in a few words.
    pub fn description(self) -> &'static str {
        self.facts().2
    }

    /// Whether every seed gives the same flows.
    pub fn is_deterministic(self) -> bool {
        self != Self::ProbitAverages
    }

    /// Refuses a scenario whose drivers do not choose as a stochastic solver assumes.
    pub fn accepts(self, scenario: &Scenario) -> Result<()> {
        let needed = match (self, scenario.choice()) {
            (Self::LogitAverages, RouteChoice::Shortest | RouteChoice::Probit(_)) => "logit",
            (Self::ProbitAverages, RouteChoice::Shortest | RouteChoice::Logit(_)) => "probit",
            _ => return Ok(()),
        };
        let (solver, name) = (self.name(), &scenario.name);
        Err(Error::input(format!("`{solver}` needs {needed} route choice, which `{name}` lacks"))
            .fix(format!("set `{needed}` to its theta, or use another solver")))
    }

    pub(crate) fn goal(self) -> Goal {
        if self.paradigm() == Paradigm::StaticSo { Goal::System } else { Goal::User }
    }

    /// Solves until the budget ends or no step helps, and returns the last checkpoint's flows.
    pub fn run(
        self,
        scenario: &Scenario,
        options: &RunOptions,
        workers: &Workers,
        observer: Observer,
    ) -> Result<Vec<f64>> {
        self.accepts(scenario)?;
        let mut meter = Meter::new(options.budget, observer)?;
        let loader = Loader { scenario, workers };
        let curves = Curves::new(scenario.network(), self.goal());
        match self {
            Self::Swap | Self::SystemSwap => {
                Ok(swap::solve(loader, &curves, None, &mut meter)?.flows)
            }
            Self::AllOrNothing => {
                let flows = loader.all_or_nothing(&curves.empty_costs());
                meter.charge(1);
                meter.record(&flows, None)?;
                Ok(flows)
            }
            Self::Averages | Self::LogitAverages | Self::ProbitAverages => {
                averaging::successive_averages(self, loader, &curves, options, &mut meter)
            }
            Self::FrankWolfe => averaging::frank_wolfe(0, loader, &curves, &mut meter),
            Self::Conjugate => averaging::frank_wolfe(1, loader, &curves, &mut meter),
            Self::Biconjugate | Self::SystemBiconjugate => {
                averaging::frank_wolfe(2, loader, &curves, &mut meter)
            }
            Self::GradientProjection => projection::solve(loader, &curves, &mut meter),
            Self::AlgorithmB => bushes::solve(loader, &curves, &mut meter),
        }
    }
}

/// Counts a solver's work and says when it has to stop.
pub(crate) struct Meter<'a> {
    budget: Budget,
    observer: Observer<'a>,
    iterations: u64,
    sp_calls: u64,
    spent: Duration,
    resumed: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(budget: Budget, observer: Observer<'a>) -> Result<Self> {
        if (budget.iterations, budget.sp_calls, budget.wall_seconds) == (None, None, None) {
            return Err(Error::input("the budget has no limit")
                .fix("limit the iterations, the shortest-path calls or the time"));
        }
        non_negative("the time limit", budget.wall_seconds.unwrap_or(0.0))?;
        non_negative("the gap", budget.target_gap.unwrap_or(0.0))?;
        let (spent, resumed) = (Duration::ZERO, Instant::now());
        Ok(Self { budget, observer, iterations: 0, sp_calls: 0, spent, resumed })
    }

    fn charge(&mut self, sp_calls: u32) {
        self.sp_calls += u64::from(sp_calls);
    }

    /// Ends an iteration. True if it was the last.
    fn record(&mut self, flows: &[f64], own_gap: Option<f64>) -> Result<bool> {
        self.iterations += 1;
        self.spent += self.resumed.elapsed();
        let Self { iterations, sp_calls, budget, .. } = *self;
        let wall_ms = 1e3 * self.spent.as_secs_f64();
        (self.observer)(&Checkpoint { iterations, sp_calls, wall_ms, own_gap, flows })?;
        self.resumed = Instant::now();
        let arrived = budget.target_gap.zip(own_gap).is_some_and(|(target, gap)| gap <= target);
        Ok(arrived || self.is_spent())
    }

    /// Whether a limit on the work has been reached.
    pub fn is_spent(&self) -> bool {
        self.budget.iterations.is_some_and(|limit| self.iterations >= limit)
            || self.budget.sp_calls.is_some_and(|limit| self.sp_calls >= limit)
            || self.budget.wall_seconds.is_some_and(|limit| self.spent.as_secs_f64() >= limit)
    }
}
