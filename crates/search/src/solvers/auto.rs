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

mod attempt;
mod beliefs;
mod descent;
mod fit;
mod history;
mod inquiry;
mod outcome;
mod region;

use std::cell::RefCell;

use indexmap::IndexSet;
use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_surrogate::SeedBlock;

use crate::allowed::Allowed;
use crate::standing::{shortlist, standings};
use crate::{Ledger, Limit, Problem, Solver, Step, Trial};
use attempt::Attempt;
use beliefs::Beliefs;
use history::History;

/// The most pending observations that a round allows for.
const MAX_UNDER_WAY: usize = 64;

pub struct Auto {
    allowed: Allowed,
    stream: Stream,
    /// Brought up to date by whoever reads it, a recommendation included.
    history: RefCell<History>,
    attempt: Attempt,
    /// How many designs keep the rules, if they are few.
    size: Option<usize>,
    next_replication: u32,
    /// The designs proposed whose runs may not all be told.
    under_way: Vec<(Design, SeedBlock)>,
}

impl Auto {
    pub fn new(problem: &Problem, mut allowed: Allowed, mut stream: Stream) -> Self {
        let mut attempt = Attempt::new(problem, 0, &mut allowed, &mut stream);
        attempt.opening.retain(|design| problem.start.as_ref() != Some(design));
        attempt.opening.splice(..0, problem.start.clone());
        let (history, size) = (RefCell::default(), allowed.count());
        Self { allowed, stream, history, attempt, size, next_replication: 0, under_way: Vec::new() }
    }

    /// The next round; nothing if there are no beliefs to choose them by, or if the
    /// attempt has ended and another has begun.
    fn round(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Option<Step> {
        let history = self.history.get_mut();
        let (exact, quiet) = (is_exact(problem, history), history.exact_repeats().is_some());
        let beliefs = self.attempt.learn(problem, ledger, history)?;
        let best = beliefs.best(1).pop()?;
        let all_tried = self.size == Some(ledger.records().len());
        if all_tried && outcome::is_decided(&beliefs, ledger, &best) {
            return Some(Step::Stop);
        }
        self.attempt.adapt(&beliefs, &best, exact, left, self.next_replication);

        let is_new = |design: &Design| !(exact && ledger.records().contains_key(design));
        let (favourite, standing) = descent::descend(&beliefs, &best, &mut self.stream);
        let candidates = self.candidates(&beliefs, favourite, is_new);
        let request = inquiry::Request {
            count: self.attempt.sizes.group,
            block: self.next_block(),
            under_way: &self.under_way[self.under_way.len().saturating_sub(MAX_UNDER_WAY)..],
            run_favourite: is_new(&candidates[0]),
            feasible: standing.chance > 0.1,
        };
        let mut designs = inquiry::choose(&beliefs, &candidates, &request);
        let settled = self.attempt.region.is_settled() && !request.run_favourite;
        if exact && (settled || designs.len() < 2) {
            let Self { allowed, stream, .. } = self;
            self.attempt = Attempt::new(problem, self.next_replication, allowed, stream);
            return None;
        }

        if all_tried {
            let ties =
                outcome::possible_ties(&beliefs, ledger, &best).into_iter().take(request.count);
            designs =
                designs.into_iter().chain(ties).collect::<IndexSet<_>>().into_iter().collect();
        }

        // Until noise has shown, a design is repeated now and then: the best, or the worst of the
        // latest, which may have been bad luck.
        let round = self.attempt.rounds;
        if quiet && (round <= 3 || round.is_multiple_of(4)) {
            let score = round / 4 % (1 + problem.limits.len());
            let mean = |design: &Design| ledger.records()[design].moments(score).mean();
            let latest = beliefs.known.iter().take(4 * request.count).map(|known| &known.0);
            let worst = latest.max_by(|a, b| mean(a).total_cmp(&mean(b))).filter(|_| round != 2);
            let again = worst.unwrap_or(&best);
            if !designs.contains(again) {
                designs.push(again.clone());
            }
        }
        Some(self.run(&designs))
    }

    /// The favourite, random designs around it or another good one, and its closest rivals.
    fn candidates(
        &mut self,
        beliefs: &Beliefs,
        favourite: Design,
        is_new: impl Fn(&Design) -> bool,
    ) -> Vec<Design> {
        let Self { attempt, stream, .. } = self;
        let (space, good) = (beliefs.space, beliefs.best(beliefs.known.len().div_ceil(2).max(6)));
        let mut candidates = IndexSet::from([favourite.clone()]);
        for index in 0..attempt.sizes.candidates {
            let base = if index % 5 == 0 { &good[stream.below(good.len())] } else { &favourite };
            let reach = 2.0 * 0.05_f64.powf(stream.uniform().powi(2));
            let design = attempt.region.around(space, &space.unit_of(base), reach, stream);
            candidates.extend(design.filter(&is_new));
        }
        candidates.extend(good.into_iter().take(6).filter(&is_new));
        candidates.into_iter().collect()
    }

    /// Designs that nothing is known about: the rest of the hypercube, or else random ones.
    fn unexplored(&mut self, ledger: &Ledger) -> Vec<Design> {
        let Self { attempt: Attempt { opening, sizes, .. }, allowed, stream, .. } = self;
        opening.retain(|design| !ledger.records().contains_key(design));
        let mut designs: Vec<Design> =
            opening.drain(..opening.len().min(sizes.group.max(6))).collect();
        while designs.len() < sizes.group {
            let taken =
                |design: &Design| ledger.records().contains_key(design) || designs.contains(design);
            let Some(design) = allowed.fresh(taken, stream) else { break };
            designs.push(design);
        }
        designs
    }

    fn next_block(&self) -> SeedBlock {
        SeedBlock { id: self.next_replication as usize, runs: self.attempt.seeds as f64 }
    }

    /// Runs some designs on the next block, a seed at a time so that they stay paired.
    fn run(&mut self, designs: &[Design]) -> Step {
        let (block, first) = (self.next_block(), self.next_replication);
        self.under_way.extend(designs.iter().map(|design| (design.clone(), block)));
        self.attempt.count(designs.len());
        self.next_replication += self.attempt.seeds as u32;
        let on_seed = |replication| {
            designs.iter().map(move |design| Trial { design: design.clone(), replication })
        };
        Step::Run((first..self.next_replication).flat_map(on_seed).collect())
    }
}

/// Whether runs seem to be free of noise. A share of runs is never taken to be.
fn is_exact(problem: &Problem, history: &History) -> bool {
    history.exact_repeats() >= Some(2) && problem.limits.iter().all(|&limit| limit == Limit::Mean)
}

impl Solver for Auto {
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Step {
        // A short search would be over before it had learnt anything if it ran a full batch ahead.
        let ahead = (problem.runs / 16).max(problem.batch.div_ceil(2));
        if ahead < problem.batch && ledger.pending() >= ahead {
            return Step::Wait;
        }
        let history = self.history.get_mut();
        history.update(ledger);
        let (repeats, tried) = (history.exact_repeats(), ledger.records().len());
        if self.next_replication == 0 && tried > 0 {
            self.attempt.take_over(problem, ledger);
        }
        self.next_replication = self.next_replication.max(history.next_replication());
        self.under_way.retain(|(design, _)| ledger.records()[design].pending() > 0);

        let exhausted = repeats.is_some() && self.size == Some(tried);
        let informed = self.attempt.opening.is_empty() && !exhausted;
        if informed && let Some(step) = self.round(problem, ledger, left) {
            return step;
        }
        let designs = self.unexplored(ledger);
        if !designs.is_empty() {
            return self.run(&designs);
        }
        // Every design has been tried. Without noise, repeating them says nothing more.
        if repeats >= Some((2 * tried).min(60)) {
            return Step::Stop;
        }
        match shortlist(standings(problem, ledger), self.attempt.sizes.group) {
            _ if ledger.pending() > 0 => Step::Wait,
            best if best.is_empty() => Step::Stop,
            best => self.run(&best),
        }
    }

    fn shortlist(&self, problem: &Problem, ledger: &Ledger, count: usize) -> Vec<Design> {
        let mut history = self.history.borrow_mut();
        history.update(ledger);
        let noisy = !is_exact(problem, &history);
        match noisy.then(|| self.attempt.review(problem, ledger, &history)).flatten() {
            Some(beliefs) => beliefs.best(count),
            None => {
                // A repeat that is still under way takes nothing from a design.
                let mut standings = standings(problem, ledger);
                standings.iter_mut().filter(|(_, s)| s.doubt == 1).for_each(|(_, s)| s.doubt = 0);
                shortlist(standings, count)
            }
        }
    }
}
