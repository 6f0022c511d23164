//! The built-in methods.

use serde::{Deserialize, Serialize};
use simprove_core::random::Stream;
use simprove_core::{Result, names};

use crate::{Ledger, Problem, Solver, Step};

/// A built-in search method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Independent uniform designs.
    #[default]
    Random,
}

/// The options of the methods that run a fixed number of replications per design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    /// The most designs to try; by default as many as the runs allow.
    pub budget: Option<usize>,
    /// The runs of each design; by default 5.
    pub replications: Option<usize>,
    /// How many values of each real decision a grid has; by default 5.
    pub grid_levels: Option<usize>,
    /// How many designs `bayes` starts from; by default max(5, 2d + 1).
    pub n_initial: Option<usize>,
}

impl Method {
    /// Every method with its name and what it does.
    pub const ALL: &[(Self, &str, &str)] =
        &[(Self::Random, "random", "independent uniform designs")];

    /// The method of this name.
    pub fn named(name: &str) -> Result<Self> {
        let known: Vec<&str> = Self::ALL.iter().map(|method| method.1).collect();
        Ok(Self::ALL[names::find("method", name, &known)?].0)
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn solver(self, problem: &Problem, settings: &Settings) -> Result<Box<dyn Solver>> {
        let replications = settings.replications.unwrap_or(5);
        Ok(Box::new(Uniform { stream: Stream::new(problem.seed, "random"), replications }))
    }
}

struct Uniform {
    stream: Stream,
    replications: usize,
}

impl Solver for Uniform {
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, _left: usize) -> Step {
        let unit: Vec<f64> =
            problem.space.decisions().iter().map(|_| self.stream.uniform()).collect();
        let design = problem.space.design_at(&unit);
        if !problem.space.allows(&design) {
            return Step::Wait;
        }
        Step::Run(ledger.more_runs(&design, self.replications).collect())
    }
}
