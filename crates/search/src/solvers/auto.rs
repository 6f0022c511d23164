//! The default method: a trust region, in which a Gaussian process that knows about seeds chooses
//! the runs.
//!
//! Each round runs a small group of designs on a block of fresh seeds. Sharing the seeds cancels
//! noise within a group, and changing them keeps the search from fitting a few lucky ones.
//!
//! 1. [`beliefs`] are fitted to the latest runs in and around the [`region`].
//! 2. The [`attempt`] moves the region to the design with the best predicted mean, and narrows it
//!    until its rise is about as large as the noise.
//! 3. [`descent`] finds the favourite, and [`inquiry`] the designs that test it best.
//!
//! Blocks grow with the runs spent, so that a bounded number of observations holds most of them.
//! A long search pauses once for a [`survey`] of other basins.

mod attempt;
mod beliefs;
mod descent;
mod fit;
mod history;
mod inquiry;
mod outcome;
mod region;
mod rounds;
mod survey;

use simprove_core::random::Stream;
use simprove_core::space::Design;

use crate::allowed::Allowed;
use crate::standing::{proven, shortlist, standings};
use crate::{Ledger, Problem, Solver, Step};
use attempt::Attempt;
use rounds::{Rounds, is_exact};
use survey::Survey;

pub struct Auto {
    rounds: Rounds,
    /// The attempt that recommends.
    attempt: Attempt,
    survey: Survey,
}

impl Auto {
    pub fn new(problem: &Problem, mut allowed: Allowed, mut stream: Stream) -> Self {
        let mut attempt = Attempt::new(problem, 0, &mut allowed, &mut stream);
        attempt.opening.retain(|design| problem.start.as_ref() != Some(design));
        attempt.opening.splice(..0, problem.start.clone());
        Self { rounds: Rounds::new(allowed, stream), attempt, survey: Survey::default() }
    }
}

impl Solver for Auto {
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Step {
        // A short search would be over before it had learnt anything if it ran a full batch ahead.
        let ahead = (problem.runs / 16).max(problem.batch.div_ceil(2));
        if ahead < problem.batch && ledger.pending() >= ahead {
            return Step::Wait;
        }
        let (Self { rounds, attempt, survey }, tried) = (self, ledger.records().len());
        if rounds.next_replication == 0 && tried > 0 {
            attempt.take_over(problem, ledger);
        }
        rounds.update(ledger);
        if let Some(step) = survey.propose(attempt, rounds, problem, ledger, left) {
            return step;
        }

        let repeats = rounds.history.get_mut().exact_repeats();
        let exhausted = repeats.is_some() && rounds.size == Some(tried);
        let informed = attempt.opening.is_empty() && !exhausted;
        if informed && let Some(step) = rounds.next(attempt, problem, ledger, left) {
            return step;
        }
        let designs = rounds.unexplored(attempt, ledger);
        if !designs.is_empty() {
            return rounds.run(attempt, &designs);
        }
        // Every design has been tried. Without noise, repeating them says nothing more.
        if repeats >= Some((2 * tried).min(60)) {
            return Step::Stop;
        }
        match shortlist(standings(problem, ledger), attempt.sizes.group) {
            _ if ledger.pending() > 0 => Step::Wait,
            best if best.is_empty() => Step::Stop,
            best => rounds.run(attempt, &best),
        }
    }

    fn shortlist(&self, problem: &Problem, ledger: &Ledger, count: usize) -> Vec<Design> {
        let mut history = self.rounds.history.borrow_mut();
        history.update(ledger);
        let noisy = !is_exact(problem, &history);
        match noisy.then(|| self.attempt.review(problem, ledger, &history)).flatten() {
            // With limits, the later places are taken by safer and bolder designs.
            Some(beliefs) if !problem.limits.is_empty() => beliefs.best(count),
            Some(beliefs) => with_proven(beliefs.best(count), ledger, count),
            None => {
                // A repeat that is still under way takes nothing from a design.
                let mut standings = standings(problem, ledger);
                standings.iter_mut().filter(|(_, s)| s.doubt == 1).for_each(|(_, s)| s.doubt = 0);
                shortlist(standings, count)
            }
        }
    }
}

/// Beliefs can go astray, so the third place is for a design that has proved itself.
fn with_proven(mut designs: Vec<Design>, ledger: &Ledger, count: usize) -> Vec<Design> {
    if designs.len() > 2
        && let Some(proven) = proven(ledger).filter(|proven| !designs[..2].contains(proven))
    {
        designs.retain(|design| design != proven);
        designs.insert(2, proven.clone());
        designs.truncate(count);
    }
    designs
}
