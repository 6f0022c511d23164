//! The methods whose designs do not depend on any result: a grid, and a Latin hypercube.

use simprove_core::space::{Decision, Design};
use simprove_core::text::{counted, readable};
use simprove_core::{Error, Result};

use super::replicated::{Chooser, Next, Plan};
use crate::allowed::combinations;
use crate::{Ledger, Problem};

/// The most combinations of a grid, before the rules thin them out.
const MAX_COMBINATIONS: f64 = 1e7;
/// The most designs of one hypercube, which is held in memory. A larger budget gets several.
const MAX_HYPERCUBE: usize = 100_000;

/// Runs a list of designs.
pub struct Listed(Vec<Design>);

impl Listed {
    /// Every value of each discrete decision, and `levels` values of each real one.
    pub fn grid(problem: &Problem, plan: &Plan, levels: Option<usize>) -> Result<Self> {
        let (space, levels) = (&problem.space, levels.unwrap_or(5) as u64);
        let count = |decision: &Decision| decision.count().unwrap_or(levels);
        let size: f64 = space.decisions().iter().map(|d| count(d) as f64).product();
        let fewer = "use narrower ranges, a `step`, fewer `grid_levels` or `method: auto`";
        if size > MAX_COMBINATIONS {
            let (size, most) = (readable(size, 3), readable(MAX_COMBINATIONS, 3));
            let cause =
                format!("the grid has {size} designs, beyond any budget: the most is {most}");
            return Err(Error::input(cause).fix(fewer));
        }
        let values = |decision: &Decision| {
            let value = |index: u64| match decision.count() {
                Some(_) => decision.nth(index),
                None if levels == 1 => decision.at_unit(0.5),
                None => decision.at_unit(index as f64 / (levels - 1) as f64),
            };
            (0..count(decision)).map(value).collect()
        };
        let (mut designs, mut size, mut extra) = (vec![], 0, usize::from(problem.start.is_some()));
        for design in combinations(space, space.decisions().iter().map(values).collect()) {
            size += 1;
            extra &= usize::from(problem.start.as_ref() != Some(&design));
            if size <= plan.designs {
                designs.push(design);
            }
        }
        if size == 0 {
            return Err(Error::input("no design of the grid keeps the constraints")
                .fix("use more `grid_levels`, or `method: auto`"));
        }
        if size + extra > plan.designs {
            let cause = format!(
                "the grid has {}{}, but the budget allows {} of {} each",
                counted(size, "design"),
                if extra > 0 { " besides `start`" } else { "" },
                plan.designs,
                counted(plan.replications, "run"),
            );
            let (designs, runs) =
                (size + extra, counted((size + extra) * plan.replications, "run"));
            let fix = format!(
                "set `budget: {designs}` and no `runs`, for a search of {runs}; or {fewer}"
            );
            return Err(Error::input(cause).fix(fix));
        }
        // A study gives up if its first designs all fail, so these come from all over the grid.
        for (place, share) in [0.5, 0.118, 0.854, 0.309, 0.691].into_iter().take(size).enumerate() {
            designs[place..=place + ((size - place) as f64 * share) as usize].rotate_right(1);
        }
        Ok(Self(designs))
    }
}

impl Chooser for Listed {
    const ADAPTS: bool = false;

    fn next(&mut self, _: &Problem, _: &Ledger, _: &mut Plan) -> Next {
        if self.0.is_empty() { Next::Stop } else { Next::Designs(std::mem::take(&mut self.0)) }
    }
}

/// Fills the budget with a Latin hypercube.
#[derive(Default)]
pub struct Hypercubes {
    drawn: usize,
}

impl Chooser for Hypercubes {
    const ADAPTS: bool = false;

    fn next(&mut self, problem: &Problem, ledger: &Ledger, plan: &mut Plan) -> Next {
        let wanted = plan.designs - usize::from(problem.start.is_some());
        let count = (wanted - self.drawn).min(MAX_HYPERCUBE);
        self.drawn += count;
        match count {
            0 => plan.fresh(ledger),
            _ => Next::Designs(plan.allowed.spread(count, &mut plan.stream)),
        }
    }
}
