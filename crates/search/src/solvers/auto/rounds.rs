//! Turning the beliefs of an attempt into its next runs, on seeds that no round has used.

use std::cell::RefCell;

use indexmap::IndexSet;
use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_surrogate::SeedBlock;

use super::attempt::Attempt;
use super::beliefs::Beliefs;
use super::history::History;
use super::{descent, inquiry, outcome};
use crate::allowed::Allowed;
use crate::{Ledger, Limit, Problem, Step, Trial};

/// The most pending observations that a round allows for.
const MAX_UNDER_WAY: usize = 64;

/// What all attempts share.
pub struct Rounds {
    pub allowed: Allowed,
    pub stream: Stream,
    /// Brought up to date by whoever reads it, a recommendation included.
    pub history: RefCell<History>,
    /// How many designs keep the rules, if they are few.
    pub size: Option<usize>,
    pub next_replication: u32,
    /// The designs proposed whose runs may not all be told.
    under_way: Vec<(Design, SeedBlock)>,
}

impl Rounds {
    pub fn new(allowed: Allowed, stream: Stream) -> Self {
        let (history, size) = (RefCell::default(), allowed.count());
        Self { allowed, stream, history, size, next_replication: 0, under_way: Vec::new() }
    }

    /// Reads the runs told since the last call.
    pub fn update(&mut self, ledger: &Ledger) {
        let history = self.history.get_mut();
        history.update(ledger);
        self.next_replication = self.next_replication.max(history.next_replication());
        self.under_way.retain(|(design, _)| ledger.records()[design].pending() > 0);
    }

    /// The next round; nothing if there are no beliefs to choose them by, or if the
    /// attempt has ended and another has begun.
    pub fn next(
        &mut self,
        attempt: &mut Attempt,
        problem: &Problem,
        ledger: &Ledger,
        left: usize,
    ) -> Option<Step> {
        let history = self.history.get_mut();
        let (exact, quiet) = (is_exact(problem, history), history.exact_repeats().is_some());
        let beliefs = attempt.learn(problem, ledger, history)?;
        let best = beliefs.best(1).pop()?;
        let all_tried = self.size == Some(ledger.records().len());
        if all_tried && outcome::is_decided(&beliefs, ledger, &best) {
            return Some(Step::Stop);
        }
        attempt.adapt(&beliefs, &best, exact, left, self.next_replication);

        let is_new = |design: &Design| !(exact && ledger.records().contains_key(design));
        let (favourite, standing) = descent::descend(&beliefs, &best, &mut self.stream);
        let candidates = self.candidates(attempt, &beliefs, favourite, is_new);
        let request = inquiry::Request {
            count: attempt.sizes.group,
            block: self.next_block(attempt),
            under_way: &self.under_way[self.under_way.len().saturating_sub(MAX_UNDER_WAY)..],
            run_favourite: is_new(&candidates[0]),
            feasible: standing.chance > 0.1,
        };
        let mut designs = inquiry::choose(&beliefs, &candidates, &request);
        let settled = attempt.region.is_settled() && !request.run_favourite;
        if exact && (settled || designs.len() < 2) {
            let Self { allowed, stream, .. } = self;
            *attempt = Attempt::new(problem, self.next_replication, allowed, stream);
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
        let round = attempt.rounds;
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
        Some(self.run(attempt, &designs))
    }

    /// The favourite, random designs around it or another good one, and its closest rivals.
    fn candidates(
        &mut self,
        attempt: &Attempt,
        beliefs: &Beliefs,
        favourite: Design,
        is_new: impl Fn(&Design) -> bool,
    ) -> Vec<Design> {
        let stream = &mut self.stream;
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
    pub fn unexplored(&mut self, attempt: &mut Attempt, ledger: &Ledger) -> Vec<Design> {
        let (Attempt { opening, sizes, .. }, Self { allowed, stream, .. }) = (attempt, self);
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

    fn next_block(&self, attempt: &Attempt) -> SeedBlock {
        SeedBlock { id: self.next_replication as usize, runs: attempt.seeds as f64 }
    }

    /// Runs some designs on the next block of an attempt.
    pub fn run(&mut self, attempt: &mut Attempt, designs: &[Design]) -> Step {
        let block = self.next_block(attempt);
        self.under_way.extend(designs.iter().map(|design| (design.clone(), block)));
        attempt.count(designs.len());
        self.on_fresh_seeds(designs, attempt.seeds)
    }

    /// Runs some designs a seed at a time, so that they stay paired.
    pub fn on_fresh_seeds(&mut self, designs: &[Design], seeds: usize) -> Step {
        let first = self.next_replication;
        self.next_replication += seeds as u32;
        let on_seed = |replication| {
            designs.iter().map(move |design| Trial { design: design.clone(), replication })
        };
        Step::Run((first..self.next_replication).flat_map(on_seed).collect())
    }
}

/// Whether runs seem to be free of noise. A share of runs is never taken to be.
pub fn is_exact(problem: &Problem, history: &History) -> bool {
    history.exact_repeats() >= Some(2) && problem.limits.iter().all(|&limit| limit == Limit::Mean)
}
