//! The default method: a trust region, in which a Gaussian process that knows about seeds chooses
//! the runs.
//!
//! Each round runs a small group of designs on a block of fresh seeds. Sharing the seeds cancels
//! the noise within a group, and changing them keeps the search from fitting a few lucky ones.
//!
//! 1. [`beliefs`] are fitted to the latest runs in and around the [`region`].
//! 2. The region moves to the design with the best predicted mean. It narrows until its rise is
//!    about as large as the noise, and widens in the decisions that moved.
//! 3. [`descent`] finds the favourite, and [`inquiry`] the designs that test it best.
//!
//! Blocks grow with the runs spent, so that a bounded number of observations holds most of them.

mod beliefs;
mod descent;
mod history;
mod inquiry;
mod region;

use std::collections::VecDeque;

use indexmap::IndexSet;
use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_surrogate::{SeedBlock, SeededScales};

use crate::allowed::Allowed;
use crate::standing::{AIM, Standing, shortlist, standings};
use crate::{Ledger, Limit, Problem, Solver, Step, Trial};
use beliefs::Beliefs;
use descent::{Parabolas, descend};
use history::History;
use region::Region;

/// The sizes that follow from the problem.
#[derive(Clone, Copy)]
struct Sizes {
    /// The designs of a round.
    group: usize,
    /// The designs of the opening hypercube.
    opening: usize,
    /// The most observations that beliefs rest on.
    window: usize,
    /// The candidates of a round.
    candidates: usize,
}

impl Sizes {
    fn new(problem: &Problem) -> Self {
        let varying = problem.space.decisions().iter().filter(|d| d.count() != Some(1)).count();
        Self {
            group: (if problem.limits.is_empty() {
                varying + 1
            } else {
                (varying as f64 * 1.0) as usize + 1
            })
            .clamp(3, 16)
            .min(4 + problem.runs / 25),
            opening: ((2.0 * varying as f64) as usize + 4).min(problem.runs / 5).max(6),
            window: (80 + 8 * varying).min(256),
            candidates: ((60 + 8 * varying).min(140) as f64 * 1.0) as usize,
        }
    }
}

/// One search from a hypercube to a settled region. A noise-free problem may get several.
struct Attempt {
    /// Its first replication.
    first: u32,
    /// The designs of its hypercube that are still to run.
    opening: VecDeque<Design>,
    region: Region,
    scales: Vec<beliefs::Fit>,

    /// How many observations it has proposed, and how many when the scales were last fitted.
    proposed: usize,
    trail: Vec<f64>,
    fitted_at: usize,
    rounds: usize,
    /// The seeds of each block.
    runs: usize,
}

pub struct Auto {
    sizes: Sizes,
    allowed: Allowed,
    stream: Stream,
    history: History,
    attempt: Attempt,
    next_replication: u32,
    /// The designs proposed whose runs may not all be told.
    under_way: Vec<(Design, SeedBlock)>,
}

impl Attempt {
    fn new(problem: &Problem, first: u32, opening: Vec<Design>) -> Self {
        let scales = beliefs::Fit::new(problem.space.decisions().len());
        Self {
            first,
            opening: opening.into(),
            region: Region::whole(&problem.space),
            scales: vec![scales; 2 + problem.limits.len()],

            proposed: 0,
            trail: Vec::new(),
            fitted_at: 0,
            rounds: 0,
            runs: 1,
        }
    }
}

impl Auto {
    pub fn new(problem: &Problem, mut allowed: Allowed, mut stream: Stream) -> Self {
        let sizes = Sizes::new(problem);
        let spread = allowed.spread(sizes.opening, &mut stream);
        let opening: IndexSet<Design> = problem.start.iter().cloned().chain(spread).collect();
        let attempt = Attempt::new(problem, 0, opening.into_iter().collect());
        let history = History::default();
        Self {
            sizes,
            allowed,
            stream,
            history,
            attempt,
            next_replication: 0,
            under_way: Vec::new(),
        }
    }

    /// The beliefs about the region; nothing until a few runs have succeeded.
    fn beliefs<'a>(
        &self,
        problem: &'a Problem,
        ledger: &Ledger,
        history: &History,
        scales: &mut [beliefs::Fit],
        iterations: usize,
        wariness: f64,
    ) -> Option<Beliefs<'a>> {
        let (Attempt { first, region, .. }, Sizes { window, opening, .. }) =
            (&self.attempt, self.sizes);
        let latest = history.latest(ledger, *first, 3 * window);
        let window = region.window(
            &problem.space,
            latest,
            ((0.33 * window as f64) as usize).max(opening).min(window),
            window,
        );
        if window.iter().filter(|observation| !observation.means.is_empty()).count() < 4 {
            return None;
        }
        let mut beliefs =
            Beliefs::fit(problem, region, &window, scales, iterations, wariness).ok()?;
        for (design, standing) in &mut beliefs.known {
            standing.doubt |= 2 * u8::from(ledger.records()[&*design].unreliable());
        }
        Some(beliefs)
    }

    /// The designs of the next round, or nothing if there are no beliefs to choose them by.
    fn round(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Option<Vec<Design>> {
        let (space, Sizes { group, window, .. }) = (&problem.space, self.sizes);
        let Attempt { proposed, fitted_at, rounds, .. } = self.attempt;
        let refit = (proposed - fitted_at) as f64 * 4.0 >= proposed.min(window) as f64;
        let mut scales = self.attempt.scales.clone();
        let iterations = if rounds == 0 {
            30
        } else if refit {
            8
        } else {
            0
        };
        let beliefs = self.beliefs(
            problem,
            ledger,
            &self.history,
            &mut scales,
            iterations,
            if rounds == 0 { 0.0 } else { 0.5 },
        );
        (self.attempt.scales, self.attempt.fitted_at) =
            (scales, if refit { proposed } else { fitted_at });
        let beliefs = beliefs?;
        let exact = is_exact(problem, &self.history);
        let best = beliefs.known.iter().min_by(|a, b| a.1.compare(&b.1, AIM))?.clone();
        self.adapt(problem, ledger, &beliefs, &best.0, exact, left);

        let (favourite, standing) = descend(&beliefs, best.clone(), &mut self.stream);
        let (point, mut candidates) = (space.unit_of(&favourite), IndexSet::from([favourite]));
        let is_known = |design: &Design| exact && ledger.records().contains_key(design);
        for _ in 0..self.sizes.candidates {
            let reach = (2.0 * (0.05_f64.ln() * self.stream.uniform().powi(2)).exp()).min(2.0);
            let design = self.attempt.region.around(space, &point, reach, &mut self.stream);
            candidates.extend(design.filter(|design| !is_known(design)));
        }
        let rivals =
            shortlist(beliefs.known.iter().map(|(d, standing)| (d, *standing)).collect(), 6);
        candidates.extend(rivals.into_iter().filter(|design| !is_known(design)));
        let candidates: Vec<Design> = candidates.into_iter().collect();
        let block =
            SeedBlock { id: self.next_replication as usize, runs: self.attempt.runs as f64 };
        let under_way = &self.under_way[self.under_way.len().saturating_sub(64)..];
        let (new, feasible) = (!is_known(&candidates[0]), standing.chance > 0.1);
        let mut designs =
            inquiry::choose(&beliefs, &candidates, under_way, block, group, new, feasible);
        if exact && (designs.len() < 2 || self.attempt.region.is_settled() && !new) {
            return Some(Vec::new());
        }
        // Until noise has shown, a design is repeated now and then: the best, or the worst of the
        // latest, which may have been bad luck.
        if self.history.exact_repeats().is_some() && (rounds < 3 || rounds % 4 == 0) {
            let latest = beliefs.known.iter().take(4 * group).map(|known| &known.0);
            let mean = |design: &Design| {
                ledger.records()[design].moments(rounds / 4 % (1 + problem.limits.len())).mean()
            };
            let worst = latest.max_by(|a, b| mean(a).total_cmp(&mean(b))).filter(|_| rounds != 1);
            let again = worst.unwrap_or(&best.0);
            if !designs.contains(again) {
                designs.push(again.clone());
            }
        }
        Some(designs)
    }

    /// Moves the region to the best design, and sets its widths and the size of the next block.
    fn adapt(
        &mut self,
        problem: &Problem,
        ledger: &Ledger,
        beliefs: &Beliefs,
        best: &Design,
        exact: bool,
        left: usize,
    ) {
        let (Sizes { group, window, .. }, attempt) = (self.sizes, &mut self.attempt);
        let point = problem.space.unit_of(best);
        let parabolas = Parabolas::through(beliefs, &point, 1.0);
        let multipliers = parabolas.multipliers(0.1 / point.len() as f64);
        let rises = parabolas.rises(&multipliers);
        let noise =
            |process: &simprove_surrogate::SeededProcess| process.paired_noise() / process.unit();
        let limits =
            beliefs.bounds.iter().zip(&multipliers).filter(|(bound, _)| !bound.on_failures);
        let noise =
            limits.fold(noise(&beliefs.objective), |sum, (b, m)| sum.hypot(m * noise(&b.process)));
        let target = if exact {
            0.0
        } else {
            2.0 * noise / (attempt.runs as f64).sqrt() / (point.len() as f64).powf(0.5)
        };
        let steepest = rises.iter().copied().fold(0.0, f64::max);
        let pace = group as f64 / (12.0 + 4.0 * point.len() as f64);
        let exploring = (attempt.proposed as f64) < (0.12 * problem.runs as f64).min(window as f64);
        if attempt.trail.is_empty() {
            attempt.trail = point.clone();
        }
        let drift: Vec<f64> = (0..point.len())
            .map(|j| {
                if attempt.region.numeric[j] {
                    (0.9 * (point[j] - attempt.trail[j]).abs() / attempt.region.widths[j] - 0.0)
                        .clamp(0.0, 1.0)
                } else {
                    0.0
                }
            })
            .collect();
        attempt.trail.iter_mut().zip(&point).for_each(|(trail, u)| *trail += 1.0 * (u - *trail));
        let travel = drift.iter().copied().fold(0.0, f64::max);
        let (hold, push) = ((1.0 - 1.5 * travel).max(0.0), 1.0 * (travel - 0.5).max(0.0));
        let factor = |(j, &rise): (usize, &f64)| {
            let moved = drift[j];
            let doublings = match rise {
                _ if exploring => 0.0,
                _ if exact => {
                    if rise >= 0.1 * steepest {
                        -1.0
                    } else {
                        -0.5
                    }
                }
                _ => (target.max(0.1 * steepest) / rise).ln().max(-1.0).min(0.5),
            };
            (pace * (push + if doublings < 0.0 { hold * doublings } else { doublings })
                + 0.3 * (moved.min(1.0) - 0.3).max(0.0))
            .exp2()
        };
        let factors: Vec<f64> = rises.iter().enumerate().map(factor).collect();
        attempt.region.move_to(&problem.space, best, &factors);
        if !exact && (steepest < 10.0 * target || attempt.region.is_settled()) {
            let due = (ledger.told().len() as f64 / (1.2 * window as f64)).ceil() as usize;
            attempt.runs = due.min(2 * attempt.runs);
        }
        attempt.runs = attempt.runs.min(left.div_ceil(group)).max(1);
        attempt.rounds += 1;
    }

    /// Designs that nothing is known about: the rest of the hypercube, or else random ones.
    fn unexplored(&mut self, ledger: &Ledger) -> Vec<Design> {
        let Self { attempt, allowed, stream, sizes, .. } = self;
        attempt.opening.retain(|design| !ledger.records().contains_key(design));
        let count = attempt.opening.len().min(sizes.group.max(6));
        let mut designs: Vec<Design> = attempt.opening.drain(..count).collect();
        while designs.len() < sizes.group {
            let taken =
                |design: &Design| ledger.records().contains_key(design) || designs.contains(design);
            let Some(design) = allowed.fresh(taken, stream) else { break };
            designs.push(design);
        }
        designs
    }
}

/// Whether runs seem to be free of noise. A share of runs is never taken to be.
fn is_exact(problem: &Problem, history: &History) -> bool {
    history.exact_repeats() >= Some(2) && problem.limits.iter().all(|&limit| limit == Limit::Mean)
}

impl Solver for Auto {
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Step {
        // A short search would be over before it had learnt anything if it ran a full batch ahead.
        let ahead = (problem.runs / 8).max(problem.batch.div_ceil(2));
        if ahead < problem.batch && ledger.pending() >= ahead {
            return Step::Wait;
        }
        self.history.update(ledger);
        self.next_replication = self.next_replication.max(self.history.next_replication());
        self.under_way.retain(|(design, _)| ledger.records()[design].pending() > 0);
        if ledger.told().len() >= self.sizes.opening && self.attempt.first == 0 {
            self.attempt.opening.retain(|design| problem.start.as_ref() == Some(design));
        }
        let exhausted =
            problem.space.count().is_some_and(|count| count <= ledger.records().len() as u64)
                && self.history.exact_repeats().is_some();
        let chosen = if self.attempt.opening.is_empty() && !exhausted {
            self.round(problem, ledger, left)
        } else {
            None
        };
        if chosen.as_ref().is_some_and(Vec::is_empty) {
            let opening = self.allowed.spread(self.sizes.opening, &mut self.stream);
            self.attempt = Attempt::new(problem, self.next_replication, opening);
        }
        let mut designs =
            chosen.filter(|designs| !designs.is_empty()).unwrap_or_else(|| self.unexplored(ledger));
        if designs.is_empty() {
            // Every design has been tried. Without noise, repeating them says nothing more.
            let enough = (2 * ledger.records().len()).min(60);
            if self.history.exact_repeats() >= Some(enough) {
                return Step::Stop;
            } else if ledger.pending() > 0 {
                return Step::Wait;
            }
            self.attempt.first = 0;
            designs = shortlist(standings(problem, ledger), self.sizes.group);
        }
        let (first, runs) = (self.next_replication, self.attempt.runs as u32);
        let block = SeedBlock { id: first as usize, runs: f64::from(runs) };
        self.under_way.extend(designs.iter().map(|design| (design.clone(), block)));
        self.attempt.proposed += designs.len();
        self.next_replication += runs;
        let on_seed = |replication| {
            designs.iter().map(move |design| Trial { design: design.clone(), replication })
        };
        Step::Run((first..first + runs).flat_map(on_seed).collect())
    }

    fn shortlist(&self, problem: &Problem, ledger: &Ledger, count: usize) -> Vec<Design> {
        let (mut history, mut scales) = (self.history.clone(), self.attempt.scales.clone());
        history.update(ledger);
        let iterations = if self.attempt.rounds == 0 { 30 } else { 0 };
        let beliefs = (!is_exact(problem, &history))
            .then(|| self.beliefs(problem, ledger, &history, &mut scales, iterations, 0.0));
        match beliefs.flatten() {
            Some(beliefs) => shortlist(
                beliefs.known.iter().map(|(d, s): &(Design, Standing)| (d, *s)).collect(),
                count,
            ),
            None => {
                let mut standings = standings(problem, ledger);
                standings.iter_mut().for_each(|(_, standing)| standing.doubt &= 2);
                shortlist(standings, count)
            }
        }
    }
}
