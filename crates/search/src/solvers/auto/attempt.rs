//! One search from a hypercube to a settled region. A long search may have several.

use simprove_core::random::Stream;
use simprove_core::space::Design;
use simprove_surrogate::SeededProcess;

use super::beliefs::{Beliefs, Effort};
use super::descent::Parabolas;
use super::fit::Fit;
use super::history::{History, Seeds};
use super::region::Region;
use crate::allowed::Allowed;
use crate::standing::{shortlist, standings};
use crate::{Ledger, Problem};

/// By how many standard deviations a design must beat the centre to take its place.
const CENTRE_WARINESS: f64 = 0.4;
/// The rise to the region's edge that is aimed for in one decision, over noise / √decisions.
const RISE_OVER_NOISE: f64 = 2.0;
/// While some rise is this many times that, new designs teach more than longer blocks.
const LOUD: f64 = 20.0;

/// The sizes that follow from the problem.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The decisions that can vary, and at least 1.
    pub varying: usize,
    /// The designs of a round: enough for a gradient on one seed.
    pub group: usize,
    /// The candidates from which they are picked.
    pub candidates: usize,
    /// The designs of the opening hypercube.
    opening: usize,
    /// The most observations that beliefs rest on.
    window: usize,
    /// The runs for which the region stays the whole space. Few decisions can be explored well.
    exploration: usize,
    /// The observations in which the region can halve.
    halving: f64,
}

impl Sizes {
    fn new(problem: &Problem) -> Self {
        let decisions = problem.space.decisions().iter();
        let (varying, runs) =
            (decisions.filter(|d| d.count() != Some(1)).count().max(1), problem.runs);
        let window = (80 + 8 * varying).min(256);
        Self {
            varying,
            group: (varying + 1).clamp(3, 16).min(4 + runs / 25),
            candidates: (60 + 8 * varying).min(140),
            opening: (2 * varying + 4).min(runs / 5).max(6),
            window,
            exploration: (runs / 10 + 3 * runs / (5 * varying))
                .min(runs / 2)
                .min(window.max(runs / 25)),
            halving: 12.0 + 3.0 * varying as f64,
        }
    }
}

pub struct Attempt {
    pub sizes: Sizes,
    /// The designs of its hypercube that are still to run.
    pub opening: Vec<Design>,
    pub region: Region,
    /// The design at its centre, from the first round on.
    pub best: Option<Design>,
    pub rounds: usize,
    /// The seeds of each block.
    pub seeds: usize,
    /// The replications that it learns from.
    pub own: Seeds,
    /// The first replication after its exploration.
    narrowing_from: u32,
    /// A fit for each score, and one for failures.
    fits: Vec<Fit>,
    /// The runs and observations that it has proposed, and the observations at the last refit.
    pub spent: usize,
    observations: usize,
    fitted_at: usize,
}

impl Attempt {
    pub fn new(problem: &Problem, first: u32, allowed: &mut Allowed, stream: &mut Stream) -> Self {
        let sizes = Sizes::new(problem);
        let opening = allowed.spread(sizes.opening, stream);
        let whole = Self::within(problem, Region::whole(&problem.space), Seeds::from(first));
        Self { sizes, opening, narrowing_from: u32::MAX, ..whole }
    }

    /// An attempt that explores no further than a region, in which runs have been made.
    pub fn within(problem: &Problem, region: Region, own: Seeds) -> Self {
        Self {
            sizes: Sizes { exploration: 0, ..Sizes::new(problem) },
            opening: Vec::new(),
            region,
            best: None,
            rounds: 0,
            seeds: 1,
            narrowing_from: own.pause.end,
            own,
            fits: vec![Fit::new(problem.space.decisions().len()); 2 + problem.limits.len()],
            spent: 0,
            observations: 0,
            fitted_at: 0,
        }
    }

    /// Goes on from runs that were told before anything was asked.
    pub fn take_over(&mut self, problem: &Problem, ledger: &Ledger) {
        (self.spent, self.observations) = (ledger.told().len(), ledger.records().len());
        if self.observations >= self.sizes.opening {
            self.opening.retain(|design| problem.start.as_ref() == Some(design));
            self.opening.retain(|design| !ledger.records().contains_key(design));
        }
        let best = shortlist(standings(problem, ledger), 1).pop();
        if let Some(best) = best.filter(|_| self.observations > self.sizes.window) {
            self.region.move_to(&problem.space, &best, &vec![0.25; best.len()]);
        }
    }

    /// Notes that so many designs are run on the next block.
    pub fn count(&mut self, designs: usize) {
        self.observations += designs;
        self.spent += designs * self.seeds;
    }

    /// The beliefs for a round. Their scales are refitted when a sixth of the observations is new.
    pub fn learn<'a>(
        &mut self,
        problem: &'a Problem,
        ledger: &Ledger,
        history: &History,
    ) -> Option<Beliefs<'a>> {
        let stale =
            6 * (self.observations - self.fitted_at) >= self.observations.min(self.sizes.window);
        if stale {
            self.fitted_at = self.observations;
        }
        let wariness = if self.rounds == 0 { 0.0 } else { CENTRE_WARINESS };
        let mut fits = self.fits.clone();
        let beliefs = self.beliefs(
            problem,
            ledger,
            history,
            &mut fits,
            Effort { steps: if stale { 8 } else { 0 }, wariness, answering: false },
        );
        self.fits = fits;
        beliefs
    }

    /// The beliefs to recommend by. Asking for them changes nothing that follows.
    pub fn review<'a>(
        &self,
        problem: &'a Problem,
        ledger: &Ledger,
        history: &History,
    ) -> Option<Beliefs<'a>> {
        self.beliefs(
            problem,
            ledger,
            history,
            &mut self.fits.clone(),
            Effort { steps: 0, wariness: 0.0, answering: true },
        )
    }

    /// Nothing until a few runs have succeeded, or if the values are beyond fitting.
    fn beliefs<'a>(
        &self,
        problem: &'a Problem,
        ledger: &Ledger,
        history: &History,
        fits: &mut [Fit],
        effort: Effort,
    ) -> Option<Beliefs<'a>> {
        let Sizes { window, opening, .. } = self.sizes;
        let latest = history.latest(ledger, &self.own, 3 * window);
        let window =
            self.region.window(&problem.space, latest, opening.clamp(window / 3, window), window);
        if window.iter().filter(|observation| !observation.means.is_empty()).count() < 4 {
            return None;
        }
        let effort = Effort { steps: if self.rounds == 0 { 30 } else { effort.steps }, ..effort };
        let mut beliefs =
            Beliefs::fit(problem, &self.region, &window, self.narrowing_from, fits, effort).ok()?;
        for (design, standing) in &mut beliefs.known {
            standing.doubt = 2 * u8::from(ledger.records()[&*design].unreliable());
        }
        Some(beliefs)
    }

    /// Moves the region to the best design, and sets its widths and the size of the block that
    /// starts at `replication`.
    pub fn adapt(
        &mut self,
        beliefs: &Beliefs,
        best: &Design,
        exact: bool,
        left: usize,
        replication: u32,
    ) {
        let (Sizes { group, window, halving, .. }, point) =
            (self.sizes, beliefs.space.unit_of(best));
        let (rises, noise) = rises_and_noise(beliefs, &point);
        let target = RISE_OVER_NOISE * noise / ((self.seeds * point.len()) as f64).sqrt();
        let steepest = rises.iter().copied().fold(0.0, f64::max);
        let exploring = self.spent < self.sizes.exploration;
        if !exploring {
            self.narrowing_from = self.narrowing_from.min(replication);
        }

        // A region on the move narrows less or not at all, and widens in the decisions that moved.
        let moves: Vec<f64> = self.region.offsets(&point).map(|offset| offset.min(1.0)).collect();
        let travel = moves.iter().copied().fold(0.0, f64::max);
        let factor = |(&rise, moved): (&f64, &f64)| {
            let wish = match rise {
                _ if exploring => 0.0,
                _ if exact && rise >= 0.1 * steepest => -1.0,
                _ if exact => -0.5,
                _ if rise <= 0.0 => 0.25,
                _ => (target.max(0.1 * steepest) / rise).ln().clamp(-1.0, 0.25),
            };
            let wish =
                wish * if wish < 0.0 { 1.0 - travel } else { 1.0 } + 0.5 * (travel - 0.5).max(0.0);
            (wish * group as f64 / halving + 0.3 * (moved - 0.35).max(0.0)).exp2()
        };
        let factors: Vec<f64> = rises.iter().zip(&moves).map(factor).collect();
        self.region.move_to(beliefs.space, best, &factors);
        self.best = Some(best.clone());

        // At this size the window holds somewhat over half of the runs.
        if !exact && (steepest <= LOUD * target || self.region.is_settled()) {
            self.seeds = (5 * self.spent).div_ceil(6 * window).min(2 * self.seeds);
        }
        self.seeds = self.seeds.min(left.div_ceil(group)).max(1);
        self.rounds += 1;
    }
}

/// How much the Lagrangian rises to the region's edge in each decision, and its noise in one run.
fn rises_and_noise(beliefs: &Beliefs, point: &[f64]) -> (Vec<f64>, f64) {
    let parabolas = Parabolas::through(beliefs, point, 1.0);
    let multipliers = parabolas.multipliers(0.1 / point.len() as f64);
    let noise = |process: &SeededProcess| process.paired_noise() / process.unit();
    let limits = beliefs.bounds.iter().zip(&multipliers).filter(|(bound, _)| !bound.on_failures);
    let noises = limits.map(|(bound, multiplier)| multiplier * noise(&bound.process));
    (parabolas.rises(&multipliers), noises.fold(noise(&beliefs.objective), f64::hypot))
}
