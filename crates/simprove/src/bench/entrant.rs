//! Solvers as a benchmark sees them.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use simprove_core::{Error, Result};
use simprove_search::{Problem, Search, Solver};

use super::{Assignment, Optimization};

/// A solver that owns its loop. The arena counts its work and records its answers.
///
/// An error or a panic ends that one run, which is censored from then on. A closure will do:
///
/// ```
/// use simprove::bench::{Arena, Entrant, Suite, Supplied, bench};
/// use simprove::{Options, json};
///
/// let averages = |arena: Arena| {
///     let roads = arena.assignment()?;
///     let mut flows = vec![0.0; roads.links()];
///     for step in 1.. {
///         let Some(target) = roads.load(&roads.costs(&flows)?)? else { break };
///         flows.iter_mut().zip(target).for_each(|(v, y)| *v += (y - *v) / f64::from(step));
///         roads.report(&flows)?;
///     }
///     Ok(())
/// };
/// let solvers = vec![Entrant::new("mine", averages)];
/// let supplied = Supplied { solvers, ..Supplied::default() };
/// let keys = json!({"problems": "braess", "solvers": ["mine", "fw"], "macroreps": 1});
/// let suite = Suite::from_node(&keys.into(), &supplied)?;
/// let (result, _) = bench(&suite, None, &mut Options::default())?;
/// assert_eq!(result.profile.unwrap().solve_times["braess"]["mine"][0].0, 3.0);
/// # Ok::<(), simprove::Error>(())
/// ```
pub trait Contestant: Send + Sync {
    /// Solves one problem once, from scratch.
    fn solve(&self, arena: Arena) -> Result<()>;
}

impl<F: Fn(Arena) -> Result<()> + Send + Sync> Contestant for F {
    fn solve(&self, arena: Arena) -> Result<()> {
        self(arena)
    }
}

/// One problem, metered.
pub enum Arena<'a, 'p> {
    /// A simulation to optimise.
    Optimization(&'a mut Optimization<'p>),
    /// A road network to bring to equilibrium.
    Assignment(&'a mut Assignment<'p>),
}

impl<'a, 'p> Arena<'a, 'p> {
    /// The simulation, for a solver that takes nothing else.
    pub fn optimization(self) -> Result<&'a mut Optimization<'p>> {
        match self {
            Self::Optimization(arena) => Ok(arena),
            Self::Assignment(_) => Err(Error::input("this solver does not assign traffic")),
        }
    }

    /// The network, for a solver that takes nothing else.
    pub fn assignment(self) -> Result<&'a mut Assignment<'p>> {
        match self {
            Self::Assignment(arena) => Ok(arena),
            Self::Optimization(_) => Err(Error::input("this solver does not optimise simulations")),
        }
    }

    /// The problem as the first line that a program reads.
    pub fn describe(&self) -> Json {
        match self {
            Self::Optimization(arena) => arena.describe(),
            Self::Assignment(arena) => arena.describe(),
        }
    }

    /// Answers one line of a program. `None` means that the line is no request.
    pub fn answer(&mut self, request: &Json) -> Result<Option<Json>> {
        match self {
            Self::Optimization(arena) => arena.answer(request),
            Self::Assignment(arena) => arena.answer(request),
        }
    }

    /// Fails once the user has stopped the benchmark.
    pub fn check_interrupt(&self) -> Result<()> {
        super::schedule::check(match self {
            Self::Optimization(arena) => arena.interrupt,
            Self::Assignment(arena) => arena.interrupt,
        })
    }
}

/// A solver with its name and what it declares about itself.
#[derive(Clone)]
pub struct Entrant {
    /// Its name in every table.
    pub name: String,
    /// Whether it ignores its seed, so that one macroreplication of a traffic problem is enough.
    pub deterministic: bool,
    /// The names, families or hashes of the problems that it has learned from, and may not run on.
    pub trained_on: Vec<String>,
    /// What it aims for, such as `static_ue` or `static_so`.
    pub paradigm: String,
    /// Whether it is given the demand, and so may find shortest paths that are not counted.
    pub own_paths: bool,
    /// Its settings, which an outside solver receives as `options`.
    pub factors: Json,
    /// Changes with its code, so that a benchmark is not resumed with another solver.
    pub fingerprint: String,
    pub(super) contestant: Arc<dyn Contestant>,
}

impl Entrant {
    /// A random solver that has learned from no problem.
    pub fn new(name: &str, contestant: impl Contestant + 'static) -> Self {
        Self {
            name: name.into(),
            deterministic: false,
            trained_on: Vec::new(),
            paradigm: "heuristic".into(),
            own_paths: false,
            factors: json!({}),
            fingerprint: name.into(),
            contestant: Arc::new(contestant),
        }
    }

    /// An ask/tell optimiser, of which `make` builds one for each run.
    pub fn ask_tell(
        name: &str,
        make: impl Fn(&Problem) -> Box<dyn Solver> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, move |arena: Arena| {
            let arena = arena.optimization()?;
            arena.drive(Search::with_solver(arena.problem().clone(), make(arena.problem())))
        })
    }

    /// Its entry under `models` in a manifest.
    pub(super) fn description(&self) -> Json {
        let capabilities = json!({
            "paradigm": self.paradigm,
            "deterministic": self.deterministic,
            "provides_gap": self.deterministic && self.paradigm != "heuristic",
            "seedable": true,
            "trained_on": self.trained_on,
            "own_paths": self.own_paths,
        });
        json!({
            "capabilities": capabilities, "factors": self.factors, "fingerprint": self.fingerprint,
        })
    }

    /// Runs it, and returns why it crashed if it did.
    pub(super) fn attempt(&self, arena: Arena) -> Option<String> {
        let solve = std::panic::AssertUnwindSafe(|| self.contestant.solve(arena));
        match std::panic::catch_unwind(solve) {
            Ok(ended) => ended.err().map(|error| error.to_string()),
            Err(_) => Some("the solver panicked".into()),
        }
    }
}
