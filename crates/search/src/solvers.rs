//! The built-in methods.

mod auto;
mod bayes;
mod cem;
mod listed;
mod nelder_mead;
mod replicated;
mod spsa;
mod warp;

use serde::{Deserialize, Serialize};
use simprove_core::space::{Domain, Space};
use simprove_core::{Error, Result, names};
use simprove_surrogate::{Axis, MAX_INPUTS};

use crate::{Problem, Solver};
use replicated::Plan;

/// A built-in search method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A trust region in which a Gaussian process chooses both designs and replications.
    #[default]
    Auto,
    /// Every combination of the decisions' values.
    Grid,
    /// A Latin hypercube.
    Random,
    /// Expected improvement on a Gaussian process.
    Bayes,
    /// The cross-entropy method.
    Cem,
    /// The simplex method of Nelder and Mead.
    NelderMead,
    /// Simultaneous perturbation stochastic approximation.
    Spsa,
}

/// The options of the methods that run a fixed number of replications per design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    /// The most designs to try; by default as many as the runs allow.
    pub budget: Option<usize>,
    /// The runs of each design; by default 5, or up to 25 if there are limits and runs to spare.
    pub replications: Option<usize>,
    /// How many values of each real decision a grid has; by default 5.
    pub grid_levels: Option<usize>,
    /// How many designs `bayes` starts from; by default max(5, 2d + 1).
    pub n_initial: Option<usize>,
}

impl Method {
    /// Every method with its name and what it does.
    pub const ALL: &[(Self, &str, &str)] = &[
        (Self::Auto, "auto", "chooses designs and replications itself; needs no tuning"),
        (Self::Grid, "grid", "every combination of the decisions' values"),
        (Self::Random, "random", "a Latin hypercube of designs"),
        (Self::Bayes, "bayes", "expected improvement on a Gaussian process"),
        (Self::Cem, "cem", "the cross-entropy method: samples around the best fifth"),
        (Self::NelderMead, "nelder-mead", "the simplex method, as a baseline"),
        (Self::Spsa, "spsa", "descent along random directions, as a baseline"),
    ];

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
        let decisions = problem.space.decisions().len();
        if matches!(self, Self::Auto | Self::Bayes) && decisions > MAX_INPUTS {
            let cause =
                format!("`{}` takes at most {MAX_INPUTS} decisions, not {decisions}", self.name());
            return Err(
                Error::input(cause).fix("fix those that matter least, or use `method: cem`")
            );
        }
        let mut plan = Plan::new(problem, settings, self)?;
        Ok(match self {
            Self::Auto => Box::new(auto::Auto::new(problem, plan.allowed, plan.stream)),
            Self::Grid => {
                let grid = listed::Listed::grid(problem, &plan, settings.grid_levels)?;
                plan.with(grid)
            }
            Self::Random => plan.with(listed::Hypercubes::default()),
            Self::Bayes => {
                let bayes = bayes::Bayes::new(problem, &mut plan, settings.n_initial);
                plan.with(bayes)
            }
            Self::Cem => plan.with(cem::CrossEntropy::default()),
            Self::NelderMead => plan.with(nelder_mead::NelderMead::default()),
            Self::Spsa => plan.with(spsa::Spsa::default()),
        })
    }
}

/// The inputs of a Gaussian process over a space.
fn axes(space: &Space) -> Vec<Axis> {
    let axis = |domain: &Domain| match domain {
        Domain::Range(_) => Axis::UNIT,
        Domain::Choices { .. } => Axis::Category,
    };
    space.decisions().iter().map(|decision| axis(&decision.domain)).collect()
}

/// A design on those [`axes`]: the unit scale of a number, the position of a choice.
fn inputs(space: &Space, design: &[f64]) -> impl Iterator<Item = f64> {
    space.decisions().iter().zip(design).map(|(decision, &x)| match decision.domain {
        Domain::Range(_) => decision.unit_of(x),
        Domain::Choices { .. } => x,
    })
}
