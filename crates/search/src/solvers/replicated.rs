//! What the methods share that run each design equally often, on the same seeds.

use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_core::{Error, Result};

use super::{Method, Settings};
use crate::allowed::{Allowed, repair};
use crate::standing::{Standing, excess_scales, shortlist, standings};
use crate::{Ledger, Problem, Solver, Step};

/// How often in a row a method may propose only known designs before it gets a random one.
const PATIENCE: usize = 30;

/// What a method does next.
pub enum Next {
    /// Runs those of these designs that have not been run.
    Designs(Vec<Design>),
    Wait,
    Stop,
}

/// A method that only chooses designs.
pub trait Chooser: Send + 'static {
    /// Whether its choices depend on results.
    const ADAPTS: bool = true;

    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next;
}

/// How many designs a method may try and how often, and where it gets random ones.
pub struct Plan {
    pub designs: usize,
    pub replications: usize,
    pub allowed: Allowed,
    pub stream: Stream,
}

impl Plan {
    pub fn new(problem: &Problem, settings: &Settings, method: Method) -> Result<Self> {
        let Settings { budget, replications, grid_levels, n_initial } = *settings;
        let named = [
            ("budget", budget),
            ("replications", replications),
            ("grid_levels", grid_levels),
            ("n_initial", n_initial),
        ];
        if let Some((name, _)) = named.iter().find(|setting| setting.1 == Some(0)) {
            return Err(Error::input(format!("`{name}` is 0")).fix("make it at least 1"));
        }
        // All designs share the error of their seeds, which moves them across a limit together.
        let spare = budget.is_none() && method != Method::Grid && !problem.limits.is_empty();
        let usual = if spare { (problem.runs / 80).clamp(5, 25) } else { 5 };
        let replications = replications.unwrap_or(usual).min(problem.runs.max(1));
        let designs = (problem.runs / replications).min(budget.unwrap_or(usize::MAX));
        let mut stream = Stream::new(problem.seed, method.name());
        let allowed = Allowed::new(&problem.space, problem.start.as_ref(), &mut stream)?;
        Ok(Self { designs, replications, allowed, stream })
    }

    pub fn with(self, chooser: impl Chooser) -> Box<dyn Solver> {
        Box::new(Replicated { plan: self, chooser })
    }

    /// An allowed design near a point of the unit cube, or failing that, anywhere.
    pub fn design_near(&mut self, problem: &Problem, point: &[f64]) -> Design {
        repair(&problem.space, point, None, &mut self.stream)
            .unwrap_or_else(|| self.allowed.sample(&mut self.stream))
    }

    /// A design that has not been proposed.
    pub fn fresh(&mut self, ledger: &Ledger) -> Next {
        let fresh = self.allowed.fresh(|d| ledger.records().contains_key(d), &mut self.stream);
        fresh.map_or(Next::Stop, |design| Next::Designs(vec![design]))
    }

    /// Where a local method sets out: the best design so far. Until a run has succeeded, what to
    /// do about that.
    pub fn origin(&mut self, problem: &Problem, ledger: &Ledger) -> Result<Vec<f64>, Next> {
        match shortlist(standings(problem, ledger), 1).pop() {
            Some(best) => Ok(problem.space.unit_of(&best)),
            None if ledger.pending() > 0 => Err(Next::Wait),
            None => Err(self.fresh(ledger)),
        }
    }
}

/// The standing of each design, or nothing while any of their runs is under way.
pub fn outcomes(problem: &Problem, ledger: &Ledger, designs: &[Design]) -> Option<Vec<Standing>> {
    let finished = |design| ledger.records().get(design).filter(|record| record.pending() == 0);
    let records: Vec<_> = designs.iter().map(finished).collect::<Option<_>>()?;
    let scales = excess_scales(problem, ledger);
    Some(records.into_iter().map(|record| Standing::of(record, problem, &scales)).collect())
}

struct Replicated<C> {
    plan: Plan,
    chooser: C,
}

impl<C: Chooser> Solver for Replicated<C> {
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, _left: usize) -> Step {
        let Self { plan, chooser } = self;
        let mut room = plan.designs.saturating_sub(ledger.records().len());
        for attempt in 0..=PATIENCE {
            let next = match attempt {
                0 => Next::Designs(problem.start.iter().cloned().collect()),
                PATIENCE => plan.fresh(ledger),
                _ if room == 0 => Next::Stop,
                _ => chooser.next(problem, ledger, plan),
            };
            let designs = match next {
                Next::Designs(designs) => designs,
                Next::Wait => return Step::Wait,
                Next::Stop => break,
            };
            let mut trials = Vec::new();
            for design in designs.into_iter().collect::<indexmap::IndexSet<_>>() {
                let record = ledger.records().get(&design);
                if record.is_some() || room > 0 {
                    room -= usize::from(record.is_none());
                    let had = record.map_or(0, |record| record.count() + record.pending());
                    trials.extend(ledger.more_runs(&design, plan.replications.saturating_sub(had)));
                }
            }
            if !trials.is_empty() {
                return Step::Run(trials);
            }
        }
        Step::Stop
    }

    fn adapts(&self) -> bool {
        C::ADAPTS
    }
}
