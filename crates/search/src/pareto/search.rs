//! The search for a simulation's front: try designs, race those in doubt, choose, then estimate
//! the chosen ones on fresh seeds.

use indexmap::{IndexMap, IndexSet};
use simprove_core::random::Stream;
use simprove_core::space::{Design, Space};
use simprove_core::stats::{Confidence, Moments, normal_quantile};
use simprove_core::text::counted;
use simprove_core::{Error, Result};

use super::explorer::{Beliefs, Explorer, clearances};
use super::field::{Candidate, Status};
use super::front::{is_below, lowest};
use super::plan::{Plan, ample_front};
use super::rays::thin;
use crate::allowed::every_design;
use crate::{Limit, Record, Scores, Trial, Validation, Verdict};

/// The most designs that the adaptive search tries. More runs go into their replications.
const MOST_EXPLORED: usize = 200;
/// The most fresh runs that one design gets from runs that are left over.
const MOST_VALIDATION: usize = 1000;

/// Which designs may be tried.
#[derive(Clone, Copy, Debug)]
pub enum Candidates<'a> {
    /// All of these.
    Listed(&'a [Design]),
    /// Whichever the search chooses, within `runs`. Today's design, if given, is among them.
    Within(&'a Space, Option<&'a Design>),
}

/// What a front search is asked to do.
#[derive(Clone, Debug)]
pub struct FrontProblem<'a> {
    /// The designs.
    pub candidates: Candidates<'a>,
    /// How many objectives there are. All are minimised.
    pub objectives: usize,
    /// The limits on outputs.
    pub limits: &'a [Limit],
    /// The most runs of all kinds. With it, runs go where the front is unsure.
    pub runs: Option<usize>,
    /// The most designs that the search may choose.
    pub budget: Option<usize>,
    /// The runs that every design starts with.
    pub replications: Option<usize>,
    /// The fresh runs of each design of the front.
    pub validation: Option<usize>,
    /// Search runs that were made earlier. They are asked for first, and count within `runs`.
    pub earlier: Vec<Trial>,
    /// How many runs to ask for at once when exploring.
    pub batch: usize,
    /// The level of each status, and of all verdicts together.
    pub confidence: Confidence,
    /// The seed of the search's own random choices.
    pub seed: u64,
}

/// Takes the position of a trial and how it ended.
pub type Tell<'a> = dyn FnMut(usize, Scores) + 'a;

/// Whatever carries out runs.
pub trait Simulator {
    /// Runs the trials and tells their scores in order, on `fresh` seeds or on those of the search.
    /// If time runs out, it leaves trials untold.
    fn run(&mut self, trials: &[Trial], fresh: bool, tell: &mut Tell) -> Result<()>;
}

/// What a front search found.
#[derive(Clone, Debug)]
pub struct Front {
    /// Every design that was run.
    pub candidates: Vec<Candidate>,
    /// The positions of those on the front.
    pub front: Vec<usize>,
    /// If none keeps the limits, the one that comes nearest.
    pub nearest_miss: Option<usize>,
    /// How many more designs looked efficient than there were runs to validate.
    pub left_out: usize,
    /// The level of each design's verdicts, so that all hold together at the study's.
    pub verdict_confidence: Confidence,
}

/// Finds the designs that no other dominates.
pub fn search_front(problem: &FrontProblem, simulator: &mut dyn Simulator) -> Result<Front> {
    let plan = Plan::new(problem)?;
    let (candidates, positions) = (Vec::new(), IndexMap::new());
    let mut search = FrontSearch {
        problem,
        plan,
        simulator,
        candidates,
        positions,
        used: 0,
        is_out_of_time: false,
    };
    search.run(&problem.earlier, false)?;
    let (field, left_out) = match search.listed() {
        Some(designs) => search.among(&designs)?,
        None => (search.explore()?, 0),
    };
    search.validate(field, left_out)
}

/// The designs from which the front is chosen, each with its estimated scores.
type Field = Vec<Entry>;
type Entry = (usize, Vec<f64>);

struct FrontSearch<'a> {
    problem: &'a FrontProblem<'a>,
    plan: Plan,
    simulator: &'a mut dyn Simulator,
    candidates: Vec<Candidate>,
    positions: IndexMap<Design, usize>,
    used: usize,
    is_out_of_time: bool,
}

impl FrontSearch<'_> {
    fn width(&self) -> usize {
        self.problem.objectives + self.problem.limits.len()
    }

    fn left(&self) -> usize {
        self.plan.search.saturating_sub(self.used)
    }

    fn test(&self) -> Validation {
        let designs = self.plan.most_chosen.min(20);
        Validation {
            runs: self.plan.validation,
            confidence: self.problem.confidence.shared_among(designs),
        }
    }

    /// Returns whether there was time for all the trials.
    fn run(&mut self, trials: &[Trial], fresh: bool) -> Result<bool> {
        let (empty, before) = (Record::new(self.width() - 1), self.used);
        let Self { simulator, candidates, positions, used, .. } = self;
        simulator.run(trials, fresh, &mut |index, scores| {
            let Trial { design, replication } = &trials[index];
            let position = *positions.entry(design.clone()).or_insert(candidates.len());
            if position == candidates.len() {
                let (design, status) = (design.clone(), Status::Undecided);
                candidates.push(Candidate {
                    design,
                    search: empty.clone(),
                    fresh: empty.clone(),
                    status,
                });
            }
            let Candidate { search, fresh: later, .. } = &mut candidates[position];
            if fresh { later } else { search }.push(*replication, scores);
            *used += 1;
        })?;
        self.is_out_of_time |= self.used - before < trials.len();
        Ok(!self.is_out_of_time)
    }

    fn runs_of(&self, design: &Design) -> usize {
        let record = self.positions.get(design).map(|&position| &self.candidates[position].search);
        record.map_or(0, |record| record.next_replication() as usize)
    }

    /// Brings each design up to `level` search runs, a seed at a time, as far as the runs allow.
    fn bring_up(&mut self, designs: &[Design], level: usize) -> Result<bool> {
        let has: Vec<usize> = designs.iter().map(|design| self.runs_of(design)).collect();
        let trials = (has.iter().copied().min().unwrap_or(level)..level).flat_map(|replication| {
            let lacking = designs.iter().zip(&has).filter(move |(_, has)| **has <= replication);
            lacking.map(move |(design, _)| Trial {
                design: design.clone(),
                replication: replication as u32,
            })
        });
        let trials: Vec<Trial> = trials.take(self.left()).collect();
        self.run(&trials, false)
    }

    /// The designs, if they are given or few enough to run them all.
    fn listed(&self) -> Option<Vec<Design>> {
        let space = match self.problem.candidates {
            Candidates::Listed(designs) => return Some(designs.to_vec()),
            Candidates::Within(space, _) => space,
        };
        let each = 2 * self.problem.replications.unwrap_or(3);
        let most = (self.plan.search / each).min(self.problem.budget.unwrap_or(5000));
        space.count().filter(|&count| count <= 100_000)?;
        let mut all: Vec<Design> = every_design(space)?.take(most + 1).collect();
        // A model that fails at its first few designs is given up, so these must be well spread.
        Stream::new(self.problem.seed, "front").shuffle(&mut all);
        (1..=most).contains(&all.len()).then_some(all)
    }

    /// Chooses among listed designs by the means of their runs.
    fn among(&mut self, designs: &[Design]) -> Result<(Field, usize)> {
        let usual = (self.plan.search / (2 * designs.len())).clamp(2, 5);
        let first = self.problem.replications.unwrap_or(usual);
        if first.saturating_mul(designs.len()) > self.plan.search {
            let cause = format!(
                "{} of {} each do not fit in the {} that the validation leaves",
                counted(designs.len(), "design"),
                counted(first, "run"),
                counted(self.plan.search, "run"),
            );
            let fix = format!("set `runs` to {} or more", 2 * first * designs.len());
            return Err(Error::input(cause).fix(fix));
        }
        let mut racing: Vec<usize> = Vec::new();
        if self.bring_up(designs, first)? && self.problem.runs.is_some() {
            racing = self.race(&|_| true, first)?;
        }
        let is_ranked = |index: &usize| match self.candidates[*index].status {
            Status::Off => false,
            // Its runs ended early, on other seeds than those that the rest went on to.
            Status::On => racing.contains(index),
            Status::Undecided => true,
        };
        let means = |index: usize| {
            let record = &self.candidates[index].search;
            (index, (0..self.width()).map(|score| record.moments(score).mean()).collect())
        };
        let all = 0..self.candidates.len();
        let usable = all.clone().filter(|&index| !self.candidates[index].unreliable());
        let ranked: Field = usable.clone().filter(is_ranked).map(means).collect();
        let settled = all.filter(|i| self.candidates[*i].status == Status::On && !is_ranked(i));
        let FrontProblem { objectives, limits, .. } = *self.problem;
        let room = clearances(&self.candidates, objectives, limits, self.test());
        let mut field = self.fronts(&ranked, &room, &[1.0, 0.0], usize::MAX);
        field.extend(settled.map(means));
        if field.is_empty() {
            field = self.nearest_miss(usable.map(means).collect());
        }
        let left = self.problem.runs.map_or(usize::MAX, |runs| runs.saturating_sub(self.used));
        let each = self.problem.validation.unwrap_or(2);
        let (efficient, most) = (field.len(), left.checked_div(each).unwrap_or(usize::MAX));
        let field = self.thinned(field, most.max(1));
        let left_out = efficient - field.len();
        Ok((field, left_out))
    }

    /// Doubles the runs of the designs in doubt, among those for which `races` holds, until no
    /// doubt or no run is left. Returns the designs of the last round.
    fn race(&mut self, races: &dyn Fn(usize) -> bool, mut level: usize) -> Result<Vec<usize>> {
        let (judge, mut racing) = (self.plan.judge(self.problem, None), Vec::new());
        loop {
            let is_needed = judge.judge(&mut self.candidates, races);
            let needed: Vec<usize> =
                (0..is_needed.len()).filter(|&index| is_needed[index]).collect();
            let designs: Vec<Design> =
                needed.iter().map(|&i| self.candidates[i].design.clone()).collect();
            let had: usize = designs.iter().map(|design| self.runs_of(design).min(level)).sum();
            let affordable = (self.left() + had).checked_div(designs.len()).unwrap_or(0);
            if affordable <= level {
                return Ok(racing);
            }
            (level, racing) = (affordable.min(2 * level), needed);
            if !self.bring_up(&designs, level)? {
                return Ok(racing);
            }
        }
    }

    /// Chooses designs by models of the scores, then races the most promising.
    fn explore(&mut self) -> Result<Field> {
        let FrontProblem { objectives, limits, seed, .. } = *self.problem;
        let Candidates::Within(space, start) = self.problem.candidates else {
            return Ok(Vec::new());
        };
        let mut explorer = Explorer::new(space, start, (objectives, limits), self.test(), seed)?;
        // With few runs for each decision, a new design teaches more than a replication. But
        // whether a limit holds is a matter of level, which a few shared seeds get wrong together.
        let (least, share) = match limits {
            [] if self.plan.search < 40 * space.decisions().len() => (1, 1.0),
            [] => (2, 1.0),
            _ => (3, 0.7),
        };
        let usual = (self.plan.search / (3 * MOST_EXPLORED / 2)).max(least);
        let each = self.problem.replications.unwrap_or(usual).min(self.plan.search / 2).max(1);
        let affordable = (share * self.plan.search as f64) as usize / each;
        let most = self.problem.budget.unwrap_or(MOST_EXPLORED).min(affordable).clamp(1, 1000);
        let first = (2 * space.decisions().len() + 2).max(most / 4).max(8).min(most.div_ceil(2));

        let known = self.candidates.iter().map(|candidate| &candidate.design).chain(start);
        let mut designs: IndexSet<Design> = known.cloned().collect();
        designs.extend(explorer.spread(first.saturating_sub(designs.len())));
        let mut designs: Vec<Design> = designs.into_iter().collect();
        loop {
            let in_time = self.bring_up(&designs, each)?;
            explorer.learn(&self.candidates)?;
            let room = most.saturating_sub(self.candidates.len()).min(self.left() / each);
            let count =
                (self.problem.batch / each).max(self.candidates.len() / 10).max(2).min(room);
            if !in_time || count == 0 {
                break;
            }
            designs = explorer.propose(&self.candidates, count);
            if designs.is_empty() {
                break;
            }
        }
        if self.candidates.iter().all(Candidate::unreliable) {
            return Ok(Vec::new());
        }

        let Beliefs { scores, clearances: room } = explorer.beliefs(&self.candidates);
        let believed: Field =
            scores.into_iter().enumerate().filter(|one| !one.1[0].is_nan()).collect();
        let chosen = self.plan.most_chosen.min(ample_front(objectives));
        let mut field = self.shortlist(&believed, &room, chosen, each);
        let alpha = self.plan.look.shared_among(self.candidates.len()).alpha();
        explorer.rule_out(&mut self.candidates, normal_quantile(1.0 - alpha));
        let shortlist: IndexSet<usize> = field.iter().map(|one| one.0).collect();
        let racing = self.race(&|index| shortlist.contains(&index), each)?;
        self.blend(&mut field, &racing, each);

        let misses = self.nearest_miss(field.clone());
        field.retain(|one| self.candidates[one.0].status != Status::Off);
        let room = clearances(&self.candidates, objectives, limits, self.test());
        // Most of the front is safe to pass its validation. The rest is bolder, and may do so too.
        let safe = self.fronts(&field, &room, &[1.0], usize::MAX);
        let mut bold =
            self.fronts(&field, &room, &[if safe.is_empty() { 0.0 } else { 0.3 }], usize::MAX);
        bold.retain(|one| !safe.contains(one));
        let bold = self.thinned(bold, (chosen / 4).max(chosen.saturating_sub(safe.len())));
        let front = [self.thinned(safe, chosen - bold.len()), bold].concat();
        Ok(if front.is_empty() { misses } else { front })
    }

    /// The believed front at several degrees of caution and, as far as the runs that are left can
    /// tell them apart, the layers behind it.
    fn shortlist(&self, believed: &Field, room: &[f64], chosen: usize, each: usize) -> Field {
        let (mut rest, mut shortlist) = (believed.clone(), Field::new());
        let affordable = (self.left() / (3 * each)).min(3 * chosen);
        loop {
            let layer = self.fronts(&rest, room, &[1.0, 0.0, 2.0], 3 * chosen / 2);
            if layer.is_empty()
                || (!shortlist.is_empty() && shortlist.len() + layer.len() > affordable)
            {
                break;
            }
            rest.retain(|one| !layer.contains(one));
            shortlist.extend(layer);
        }
        if shortlist.is_empty() { self.nearest_miss(believed.clone()) } else { shortlist }
    }

    /// Moves each belief towards the mean of the design's runs in the race. A model pools its
    /// neighbours, so a belief counts as three times the design's own first runs.
    fn blend(&self, field: &mut Field, racing: &[usize], first: usize) {
        for score in 0..self.width() {
            let later = |index: usize| -> Moments {
                self.candidates[index].search.values(score).skip(first).collect()
            };
            // What the race's seeds do to all its designs says nothing about their order.
            let last =
                field.iter().filter(|one| racing.contains(&one.0) && later(one.0).count() > 0);
            let shifts: Moments =
                last.map(|(index, belief)| later(*index).mean() - belief[score]).collect();
            let is_objective = score < self.problem.objectives;
            let common = if is_objective && shifts.count() > 0 { shifts.mean() } else { 0.0 };
            for (index, belief) in field.iter_mut() {
                let runs = later(*index);
                if runs.count() > 0 && (racing.contains(index) || !is_objective) {
                    let weight = runs.count() as f64 / (runs.count() + 3 * first) as f64;
                    belief[score] += weight * (runs.mean() - common - belief[score]);
                }
            }
        }
    }

    /// For each caution, the front, thinned to `most`, of the designs that lie that many times
    /// their `room` inside every limit.
    fn fronts(&self, field: &Field, room: &[f64], cautions: &[f64], most: usize) -> Field {
        let objectives = self.problem.objectives;
        let mut chosen = IndexMap::new();
        for caution in cautions {
            let keeps = |scores: &[f64]| {
                scores[objectives..]
                    .iter()
                    .zip(room)
                    .all(|(excess, room)| excess + caution * room <= 0.0)
            };
            let safe: Vec<_> = field.iter().filter(|one| keeps(&one.1)).collect();
            let flat: Vec<f64> =
                safe.iter().flat_map(|one| &one.1[..objectives]).copied().collect();
            let front = lowest(&flat, objectives).into_iter().map(|index| safe[index].clone());
            chosen.extend(self.thinned(front.collect(), most));
        }
        chosen.into_iter().collect()
    }

    fn thinned(&self, field: Field, most: usize) -> Field {
        let points: Vec<&[f64]> =
            field.iter().map(|one| &one.1[..self.problem.objectives]).collect();
        thin(&points, most).into_iter().map(|index| field[index].clone()).collect()
    }

    /// The design whose worst excess, as a share of the largest over that limit, is least.
    fn nearest_miss(&self, field: Field) -> Field {
        let limits = self.problem.objectives..self.width();
        let largest = |score: usize| field.iter().map(|one| one.1[score]).fold(1e-300, f64::max);
        let scales: Vec<(usize, f64)> = limits.map(|score| (score, largest(score))).collect();
        let miss =
            |scores: &[f64]| scales.iter().map(|&(j, scale)| scores[j] / scale).fold(0.0, f64::max);
        field.iter().min_by(|a, b| miss(&a.1).total_cmp(&miss(&b.1))).cloned().into_iter().collect()
    }

    /// Fresh runs estimate the chosen designs. So that their means stay unbiased, they remove a
    /// design only if it breaks a limit or is shown to be off the front.
    fn validate(mut self, mut field: Field, mut left_out: usize) -> Result<Front> {
        if self.is_out_of_time {
            // The time that is left pays for about a third as many runs again, three for each design.
            let efficient = field.len();
            field = self.thinned(field, (self.used / 9).max(1));
            left_out += efficient - field.len();
        }
        let FrontProblem { objectives, runs, validation, .. } = *self.problem;
        let spare = runs.map(|runs| runs.saturating_sub(self.used) / field.len().max(1));
        let each = validation.or(spare.map(|spare| spare.min(MOST_VALIDATION)));
        let mut trials = Vec::new();
        for replication in 0..each.unwrap_or(self.plan.validation) as u32 {
            let designs = field.iter().map(|one| self.candidates[one.0].design.clone());
            trials.extend(designs.map(|design| Trial { design, replication }));
        }
        self.run(&trials, true)?;

        // A nearest miss was off the front by its search runs, and gets another hearing.
        field.iter().for_each(|one| self.candidates[one.0].status = Status::Undecided);
        let judge = self.plan.judge(self.problem, Some(field.len()));
        judge.judge(&mut self.candidates, &|_| false);
        let measured = |(index, believed): &Entry| {
            let fresh = &self.candidates[*index].fresh;
            let means = (0..self.width()).map(|score| fresh.moments(score).mean());
            (*index, if fresh.count() > 0 { means.collect() } else { believed.clone() })
        };
        let measured: Field = field.iter().map(measured).collect();
        let is_feasible =
            |index: usize| judge.verdict(&self.candidates[index]) == Verdict::Feasible;
        let proven: Vec<&[f64]> = match judge.limits.is_empty() {
            true => Vec::new(),
            false => field
                .iter()
                .filter(|one| is_feasible(one.0))
                .map(|one| &one.1[..objectives])
                .collect(),
        };
        let stays = |((index, believed), (_, means)): (&Entry, &Entry)| {
            let status = self.candidates[*index].status;
            let is_spare = proven.iter().any(|bolder| is_below(bolder, &believed[..objectives]));
            let keeps_limits = means[objectives..].iter().all(|&excess| excess <= 0.0);
            (status == Status::On || (status == Status::Undecided && keeps_limits && !is_spare))
                .then_some(*index)
        };
        let front: Vec<usize> = field.iter().zip(&measured).filter_map(stays).collect();
        let usable = measured.into_iter().filter(|one| !self.candidates[one.0].unreliable());
        let nearest_miss = self.nearest_miss(usable.collect()).pop().filter(|_| front.is_empty());
        Ok(Front {
            candidates: self.candidates,
            front,
            nearest_miss: nearest_miss.map(|one| one.0),
            left_out,
            verdict_confidence: judge.fresh_confidence,
        })
    }
}
