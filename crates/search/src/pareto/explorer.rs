//! Choosing new designs by their expected gain in hypervolume.
//!
//! Each score has a Gaussian process. Every ray of the volume gets its own draw of the scores, the
//! same for all designs, so one pass over the rays averages over both.

use indexmap::IndexSet;
use simprove_core::Result;
use simprove_core::random::Stream;
use simprove_core::space::{Design, Domain, Space};
use simprove_core::stats::normal_quantile;
use simprove_surrogate::{Axis, Data, Prediction, SeedBlock, SeededProcess, SeededScales, Warp};

use super::field::{Candidate, Status};
use super::front::{is_below, lowest};
use super::rays::{Rays, Reach, pick_greedily};
use crate::allowed::{Allowed, repair};
use crate::{Limit, Validation};

const RAYS: usize = 256;
/// The quantiles of a prediction that a ray may draw.
const LEVELS: usize = 16;
/// The share of a prediction's deviation that draws use. All of it would send too many designs to
/// the corners, where the models know least.
const DOUBT: f64 = 0.7;
/// The designs considered in each of the generations that lead to a proposal.
const GENERATIONS: [usize; 3] = [500, 250, 250];
/// The share of failed runs from which a region is avoided.
const MOST_FAILURES: f64 = 0.3;

/// What the search believes about the designs it has run.
pub struct Beliefs {
    /// The scores of each design; NaN for one that always failed.
    pub scores: Vec<Vec<f64>>,
    /// How far inside each limit a design must be for a feasible verdict to be likely.
    pub clearances: Vec<f64>,
}

pub struct Explorer<'a> {
    space: &'a Space,
    objectives: usize,
    limits: &'a [Limit],
    validation: Validation,
    allowed: Allowed,
    stream: Stream,
    /// One for each score and, once a run has failed, one for the share of failures.
    models: Vec<Model>,
    /// The number of designs at which the transforms were last chosen.
    chosen_at: usize,
}

struct Model {
    warp: Warp,
    process: SeededProcess,
    scales: SeededScales,
}

impl<'a> Explorer<'a> {
    pub fn new(
        space: &'a Space,
        start: Option<&Design>,
        (objectives, limits): (usize, &'a [Limit]),
        validation: Validation,
        seed: u64,
    ) -> Result<Self> {
        let mut stream = Stream::new(seed, "front");
        let allowed = Allowed::new(space, start, &mut stream)?;
        let models = Vec::new();
        Ok(Self { space, objectives, limits, validation, allowed, stream, models, chosen_at: 0 })
    }

    pub fn spread(&mut self, count: usize) -> Vec<Design> {
        self.allowed.spread(count, &mut self.stream)
    }

    /// Fits the models to the runs so far. Without a successful run there is nothing to fit.
    pub fn learn(&mut self, candidates: &[Candidate]) -> Result<()> {
        let ran: Vec<&Candidate> = candidates.iter().filter(|c| c.search.count() > 0).collect();
        let usable: Vec<&Candidate> =
            ran.iter().copied().filter(|c| c.search.count() > c.search.failures()).collect();
        if usable.is_empty() {
            return Ok(());
        }
        let mut earlier = std::mem::take(&mut self.models).into_iter();
        if 2 * usable.len() >= 3 * self.chosen_at {
            (self.chosen_at, earlier) = (usable.len(), Vec::new().into_iter());
        }
        for score in 0..self.objectives + self.limits.len() {
            let values = usable.iter().map(|c| c.search.moments(score).mean().clamp(-1e150, 1e150));
            self.models.push(self.fit(&usable, &values.collect::<Vec<_>>(), earlier.next())?);
        }
        if ran.iter().any(|candidate| candidate.search.failures() > 0) {
            let share = |c: &&Candidate| c.search.failures() as f64 / c.search.count() as f64;
            let excesses: Vec<f64> = ran.iter().map(|c| share(c) - MOST_FAILURES).collect();
            self.models.push(self.fit_process(&ran, &excesses, None, Warp::Identity)?);
        }
        Ok(())
    }

    fn fit(&self, designs: &[&Candidate], values: &[f64], earlier: Option<Model>) -> Result<Model> {
        let earlier =
            earlier.filter(|model| values.iter().all(|&y| model.warp.apply(y).is_finite()));
        let warps = earlier.as_ref().map_or_else(|| Warp::candidates(values), |m| vec![m.warp]);
        let mut fits = Vec::new();
        for warp in warps {
            let warped: Vec<f64> = values.iter().map(|&value| warp.apply(value)).collect();
            let model = self.fit_process(designs, &warped, earlier.as_ref(), warp)?;
            fits.push((model.process.log_likelihood() + warp.bonus(values), model));
        }
        fits.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(fits.swap_remove(0).1)
    }

    fn fit_process(
        &self,
        designs: &[&Candidate],
        values: &[f64],
        earlier: Option<&Model>,
        warp: Warp,
    ) -> Result<Model> {
        let decisions = self.space.decisions().iter();
        let is_range = decisions.map(|decision| matches!(decision.domain, Domain::Range(_)));
        let axes: Vec<Axis> =
            is_range.map(|is| if is { Axis::UNIT } else { Axis::Category }).collect();
        let points = self.points(designs.iter().map(|candidate| &candidate.design));
        let data = Data { axes: &axes, points: &points, values, noise_variances: None };
        // What the seeds do to all designs alike is part of the response that is compared here.
        let blocks: Vec<SeedBlock> =
            (0..values.len()).map(|id| SeedBlock { id, runs: 1.0 }).collect();
        let (mut scales, steps) = match earlier {
            Some(model) => (model.scales.clone(), 6),
            None => (SeededScales::prior(axes.len()), 40),
        };
        Ok(Model { warp, process: SeededProcess::fit(data, &blocks, &mut scales, steps)?, scales })
    }

    /// Numbers go between ±1; choices keep their positions.
    fn points<'d>(&self, designs: impl Iterator<Item = &'d Design>) -> Vec<f64> {
        let pairs = designs.flat_map(|design| self.space.decisions().iter().zip(design.iter()));
        let is_range = |domain: &Domain| matches!(domain, Domain::Range(_));
        pairs
            .map(|(of, &x)| if is_range(&of.domain) { 2.0 * of.unit_of(x) - 1.0 } else { x })
            .collect()
    }

    fn predict<'d>(&self, designs: impl Iterator<Item = &'d Design>) -> Vec<Prediction> {
        let points = self.points(designs);
        self.models.iter().map(|model| model.process.predict(&points, None)).collect()
    }

    /// The scores of the designs that were run, with the noise smoothed out.
    pub fn beliefs(&self, candidates: &[Candidate]) -> Beliefs {
        let width = self.objectives + self.limits.len();
        let predictions = self.predict(candidates.iter().map(|candidate| &candidate.design));
        let scores = |(index, candidate): (usize, &Candidate)| match candidate.search.unreliable() {
            true => vec![f64::NAN; width],
            false => {
                (0..width).map(|j| self.models[j].warp.undo(predictions[j].mean[index])).collect()
            }
        };
        Beliefs {
            scores: candidates.iter().enumerate().map(scores).collect(),
            clearances: clearances(candidates, self.objectives, self.limits, self.validation),
        }
    }

    /// Puts off the front each design that is dominated, or breaks a limit, even if the models and
    /// its own runs are all `z` standard deviations out in its favour.
    pub fn rule_out(&self, candidates: &mut [Candidate], z: f64) {
        let width = self.objectives + self.limits.len();
        let predictions = self.predict(candidates.iter().map(|candidate| &candidate.design));
        let bound = |index: usize, side: f64| -> Vec<f64> {
            let score = |j: usize| {
                let (Model { warp, process, .. }, guess) = (&self.models[j], &predictions[j]);
                let own = candidates[index].search.moments(j);
                let error = guess.std[index].hypot(process.paired_noise());
                let modelled = warp.undo(guess.mean[index] + side * z * error);
                let measured = own.mean() + side * z * own.standard_error();
                side * (side * modelled).max(side * measured)
            };
            (0..width).map(score).collect()
        };
        // One run says nothing of what other seeds would do.
        let is_usable = |one: &Candidate| one.search.count() > 1 && !one.unreliable();
        let usable = || (0..candidates.len()).filter(|&index| is_usable(&candidates[index]));
        let mut worst: Vec<Vec<f64>> = usable().map(|index| bound(index, 1.0)).collect();
        worst.retain(|scores| scores[self.objectives..].iter().all(|&excess| excess <= 0.0));
        let is_out = |&index: &usize| {
            let best = bound(index, -1.0);
            let (objectives, excesses) = best.split_at(self.objectives);
            excesses.iter().any(|&excess| excess > 0.0)
                || worst.iter().any(|rival| is_below(&rival[..self.objectives], objectives))
        };
        let out: Vec<usize> = usable().filter(is_out).collect();
        out.into_iter().for_each(|index| candidates[index].status = Status::Off);
    }

    /// At most `count` new designs; none if no other design promises anything. Some rounds try to
    /// extend the front, the others to improve its middle.
    pub fn propose(&mut self, candidates: &[Candidate], count: usize) -> Vec<Design> {
        let is_middle = self.stream.uniform() < 0.6;
        let middle = is_middle.then(|| self.propose_within(candidates, count, Reach::Middle));
        let middle = middle.filter(|designs| !designs.is_empty());
        middle.unwrap_or_else(|| self.propose_within(candidates, count, Reach::Wide))
    }

    fn propose_within(
        &mut self,
        candidates: &[Candidate],
        count: usize,
        reach: Reach,
    ) -> Vec<Design> {
        let taken: IndexSet<&Design> =
            candidates.iter().map(|candidate| &candidate.design).collect();
        if candidates.iter().all(Candidate::unreliable) {
            let fresh = |_| self.allowed.fresh(|design| taken.contains(design), &mut self.stream);
            return (0..count).filter_map(fresh).collect::<IndexSet<_>>().into_iter().collect();
        }
        let beliefs = self.beliefs(candidates);
        let (aim, leaders) =
            Aim::new(&beliefs, self.objectives, self.models.len(), reach, &mut self.stream);
        let mut parents: Vec<Design> =
            leaders.iter().map(|&i| candidates[i].design.clone()).collect();
        let (mut pool, mut claims) = (IndexSet::new(), Vec::new());
        for size in GENERATIONS {
            for index in 0..size {
                let design = match index % 4 {
                    0 if claims.is_empty() => Some(self.allowed.sample(&mut self.stream)),
                    _ => self.offspring(&parents),
                };
                pool.extend(design.filter(|design| !taken.contains(design)));
            }
            let (known, predictions) = (claims.len(), self.predict(pool.iter().skip(claims.len())));
            claims
                .extend((0..pool.len() - known).map(|i| aim.claims(&self.models, &predictions, i)));
            let picked = pick_greedily(&claims, &aim.held, count);
            if picked.is_empty()
                && (reach == Reach::Middle || aim.held.iter().any(|&held| held > 0.0))
            {
                return Vec::new();
            }
            if !picked.is_empty() {
                parents = picked.into_iter().map(|index| pool[index].clone()).collect();
            }
        }
        parents.retain(|design| !taken.contains(design));
        // While nothing is likely to keep the limits, the most hopeful designs are tried.
        if parents.is_empty() {
            let predictions = self.predict(pool.iter());
            let miss = |index: usize| {
                let limits = self.models.iter().zip(&predictions).skip(self.objectives);
                let z =
                    limits.map(|(model, p)| (p.mean[index] - model.warp.apply(0.0)) / p.std[index]);
                z.fold(f64::NEG_INFINITY, f64::max)
            };
            let mut order: Vec<(f64, usize)> = (0..pool.len()).map(|i| (miss(i), i)).collect();
            order.sort_by(|a, b| a.0.total_cmp(&b.0));
            parents.extend(order.iter().step_by(5).take(count).map(|&(_, i)| pool[i].clone()));
        }
        parents
    }

    /// A design on the line through two parents, or near one of them at a random scale.
    fn offspring(&mut self, parents: &[Design]) -> Option<Design> {
        let (space, stream) = (self.space, &mut self.stream);
        let [mut point, other] =
            [(); 2].map(|()| space.unit_of(&parents[stream.below(parents.len())]));
        let along = if stream.below(3) == 0 { 1.5 * stream.uniform() - 0.5 } else { 0.0 };
        let (scale, share) = (0.01 * 50_f64.powf(stream.uniform()), stream.uniform().powi(2));
        let surely = stream.below(point.len());
        for (j, decision) in space.decisions().iter().enumerate() {
            let moves = j == surely || stream.uniform() < share;
            point[j] = match decision.domain {
                Domain::Choices { .. } if moves && stream.uniform() < 0.5 => stream.uniform(),
                Domain::Choices { .. } => point[j],
                Domain::Range(_) => {
                    let cell = decision.count().map_or(0.0, |count| 1.0 / count as f64);
                    let step = if moves { scale.max(cell) * stream.normal() } else { 0.0 };
                    (point[j] + along * (other[j] - point[j]) + step).clamp(0.0, 1.0)
                }
            };
        }
        repair(space, &point, None, stream)
    }
}

/// How far inside each limit to aim, by the noise of the designs that lie nearest to it.
pub fn clearances(
    candidates: &[Candidate],
    objectives: usize,
    limits: &[Limit],
    validation: Validation,
) -> Vec<f64> {
    let clearance = |(index, limit): (usize, &Limit)| {
        let excesses =
            candidates.iter().map(|candidate| candidate.search.moments(objectives + index));
        let mut near: Vec<_> = excesses.filter(|excess| excess.variance().is_finite()).collect();
        near.sort_by(|a, b| a.mean().abs().total_cmp(&b.mean().abs()));
        near.truncate((near.len() / 4).max(1));
        let variance = near.iter().map(|excess| excess.variance()).sum::<f64>();
        limit.clearance((variance / near.len().max(1) as f64).sqrt(), validation)
    };
    limits.iter().enumerate().map(clearance).collect()
}

/// The volume to add to, with each ray's draws.
struct Aim {
    objectives: usize,
    rays: Rays,
    /// For each ray and model, the quantile drawn.
    levels: Vec<usize>,
    /// The normal score of each quantile.
    normal: [f64; LEVELS],
    /// For each ray and model of a limit, the most excess allowed. Rays differ in their caution,
    /// so that there are safer designs to fall back on.
    ceilings: Vec<Vec<f64>>,
    /// What the designs so far claim along each ray.
    held: Vec<f64>,
}

impl Aim {
    /// Also returns the designs on the front so far, whether or not they keep the limits if none does.
    fn new(
        beliefs: &Beliefs,
        objectives: usize,
        models: usize,
        reach: Reach,
        stream: &mut Stream,
    ) -> (Self, Vec<usize>) {
        let usable: Vec<usize> =
            (0..beliefs.scores.len()).filter(|&i| !beliefs.scores[i][0].is_nan()).collect();
        let keeps = |index: usize, ceilings: &[f64]| {
            beliefs.scores[index][objectives..]
                .iter()
                .zip(ceilings)
                .all(|(excess, most)| excess <= most)
        };
        let zeros = vec![0.0; models - objectives];
        let mut field: Vec<usize> = usable.iter().copied().filter(|&i| keeps(i, &zeros)).collect();
        if field.is_empty() {
            field.clone_from(&usable);
        }
        let point = |&index: &usize| &beliefs.scores[index][..objectives];
        let flat: Vec<f64> = field.iter().flat_map(point).copied().collect();
        let leaders: Vec<usize> = lowest(&flat, objectives).into_iter().map(|i| field[i]).collect();
        let points = |indices: &[usize]| indices.iter().map(point).collect::<Vec<_>>();
        let rays = Rays::new(&points(&leaders), &points(&usable), reach, RAYS, stream);

        let (mut ceilings, mut held) = (Vec::new(), Vec::new());
        for ray in 0..RAYS {
            let (caution, mut most) = (0.3 + 1.4 * stream.uniform(), zeros.clone());
            most.iter_mut()
                .zip(&beliefs.clearances)
                .for_each(|(most, room)| *most = -caution * room);
            let safe = usable.iter().filter(|&&index| keeps(index, &most));
            held.push(safe.map(|index| rays.claim(ray, |j| point(index)[j])).fold(0.0, f64::max));
            ceilings.push(most);
        }
        let levels = (0..RAYS * models).map(|_| stream.below(LEVELS)).collect();
        let normal =
            std::array::from_fn(|i| DOUBT * normal_quantile((i as f64 + 0.5) / LEVELS as f64));
        (Self { objectives, rays, levels, normal, ceilings, held }, leaders)
    }

    /// What the design at `index` of the predictions claims along each ray, under that ray's draws.
    fn claims(&self, models: &[Model], predictions: &[Prediction], index: usize) -> Vec<f64> {
        let quantiles = |(model, guess): (&Model, &Prediction)| {
            self.normal.map(|z| model.warp.undo(guess.mean[index] + z * guess.std[index]))
        };
        let quantiles: Vec<[f64; LEVELS]> = models.iter().zip(predictions).map(quantiles).collect();
        let claim = |(ray, levels): (usize, &[usize])| {
            let score = |j: usize| quantiles[j][levels[j]];
            let mut ceilings = self.ceilings[ray].iter().enumerate();
            let is_safe = ceilings.all(|(limit, &most)| score(self.objectives + limit) <= most);
            if is_safe { self.rays.claim(ray, score) } else { 0.0 }
        };
        self.levels.chunks_exact(models.len()).enumerate().map(claim).collect()
    }
}
