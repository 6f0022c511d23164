//! The search alone, for users who own the loop.

use std::collections::HashMap;
use std::sync::Arc;

use simprove_core::document::Node;
use simprove_core::random::{Purpose, Seeds};
use simprove_core::space::Design;
use simprove_core::{Error, Failure, FailureKind, FnModel, Outcome, Parameters, Result};
use simprove_search::{Ask, Search};

use crate::{Goal, Scorer, Setting, Study};

/// One run for the user to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Identifies it in [`Optimizer::tell`].
    pub id: usize,
    /// The decisions and the fixed values.
    pub parameters: Parameters,
    /// The seed. Trials that have the same one should share their random numbers.
    pub seed: u64,
}

/// Proposes runs and learns from their results, told in any order.
///
/// ```
/// use simprove::{Optimizer, json};
///
/// let keys = json!({"decisions": {"x": {"low": 0, "high": 9}}, "runs": 100});
/// let mut optimizer = Optimizer::from_node(&keys.into())?;
/// while let Some(trial) = optimizer.ask(1).pop() {
///     let x = trial.parameters["x"].number().unwrap_or(0.0);
///     optimizer.tell(trial.id, Ok([("value", (x - 3.0).abs())].into_iter().collect()))?;
/// }
/// assert_eq!(optimizer.recommend().unwrap()["x"], 3.into());
/// # Ok::<(), simprove::Error>(())
/// ```
pub struct Optimizer {
    study: Study,
    scorer: Scorer,
    search: Search,
    seeds: Seeds,
    open: HashMap<usize, simprove_search::Trial>,
    asked: usize,
}

impl Optimizer {
    /// Reads the keys of a study that has no model. The objective is `value` unless one is named.
    pub fn from_node(node: &Node) -> Result<Self> {
        let absent =
            FnModel::new("your loop", |_, _| Err(Failure::new(FailureKind::Crash, "no model")));
        Self::new(Study::with_model(Arc::new(absent), node)?)
    }

    /// Searches a study with all of its `runs`, or else `budget` × `replications`. Its model is not run.
    pub fn new(mut study: Study) -> Result<Self> {
        if study.goals.is_empty() {
            study.goals.push(Goal::new("value", true));
        }
        study.require_goal()?;
        let runs = study.runs.unwrap_or_else(|| study.stated_runs());
        let problem = study.problem(runs, study.validation.unwrap_or(20))?;
        Ok(Self {
            scorer: Scorer::new(&study)?,
            search: Search::new(problem, study.method, &study.settings)?,
            seeds: Seeds::new(study.seed),
            open: HashMap::new(),
            asked: 0,
            study,
        })
    }

    /// At most `count` trials. There are fewer when the search needs results first, and none
    /// with nothing [`pending`](Self::pending) when it is over.
    pub fn ask(&mut self, count: usize) -> Vec<Trial> {
        let mut trials = Vec::new();
        while trials.len() < count {
            let Ask::Run(trial) = self.search.ask() else { break };
            let seed = self.seeds.get(Purpose::Search, trial.replication);
            let mut parameters = self.decisions(&trial.design);
            parameters.extend(self.study.fixed.clone());
            trials.push(Trial { id: self.asked, parameters, seed });
            self.open.insert(self.asked, trial);
            self.asked += 1;
        }
        trials
    }

    /// Records how a trial ended.
    pub fn tell(&mut self, id: usize, outcome: Outcome) -> Result<()> {
        let trial = self.open.get(&id).ok_or_else(|| {
            let cause =
                if id < self.asked { "has been told already" } else { "was never asked for" };
            Error::input(format!("trial {id} {cause}")).fix("tell each trial once")
        })?;
        let setting: Setting =
            self.decisions(&trial.design).into_iter().chain(self.study.fixed.clone()).collect();
        let scored = self.scorer.score(&setting, outcome)?;
        self.search.tell(trial, scored.as_ref().ok().map(|scored| &*scored.scores));
        self.open.remove(&id);
        Ok(())
    }

    /// How many trials are asked for and not yet told.
    pub fn pending(&self) -> usize {
        self.open.len()
    }

    /// How many trials have been told.
    pub fn told(&self) -> usize {
        self.asked - self.open.len()
    }

    /// The design to choose if the search ended now. Estimate it on fresh seeds before relying on it.
    pub fn recommend(&self) -> Option<Parameters> {
        self.search.recommend().map(|design| self.decisions(&design))
    }

    fn decisions(&self, design: &Design) -> Parameters {
        self.search.problem().space.parameters(design)
    }
}
