//! Looking for a better basin, once in a long and noisy search.
//!
//! The attempt at home pauses while a large hypercube is run. A good design of it that lies far
//! from every better one may be in a basin of its own (nearest-better clustering; Preuss, 2010).
//! Scouts descend from such designs, and their best ones meet home's on shared seeds.

use std::collections::HashMap;
use std::ops::Range;

use simprove_core::space::Design;
use simprove_core::stats::Moments;

use super::attempt::Attempt;
use super::history::Seeds;
use super::region::Region;
use super::rounds::Rounds;
use crate::standing::{Standing, excess_scales};
use crate::{Ledger, Problem, Record, Step};

/// The least budget of a search that is surveyed: in all, and for each decision.
const LEAST_RUNS: usize = 1500;
const LEAST_RUNS_EACH: usize = 500;
/// A region that noise keeps at more than this share of the space still overlooks it.
const WIDE: f64 = 0.25;
/// The most designs of the hypercube, and the most scouts.
const MAX_SPREAD: usize = 2000;
const MAX_SCOUTS: usize = 6;

#[derive(Default)]
pub enum Survey {
    #[default]
    Ahead,
    /// The hypercube is under way.
    Spread(Vec<Design>),
    Scouting(Scouting),
    /// The best designs of these scouts meet home's on these seeds.
    Race(Vec<Attempt>, Range<u32>),
    Over,
}

pub struct Scouting {
    /// The regions that are still to be scouted, the most promising last.
    regions: Vec<Region>,
    scout: Option<Box<Attempt>>,
    /// The runs that scouts may still spend.
    allowance: usize,
    /// The scouts that have ended away from home.
    leads: Vec<Attempt>,
}

impl Survey {
    /// The survey's next step, or nothing if `home` should go on. It may replace `home`.
    pub fn propose(
        &mut self,
        home: &mut Attempt,
        rounds: &mut Rounds,
        problem: &Problem,
        ledger: &Ledger,
        left: usize,
    ) -> Option<Step> {
        let record = |attempt: &Attempt| ledger.records().get(attempt.best.as_ref()?);
        loop {
            match self {
                Self::Ahead if is_due(home, rounds, problem, left) => {
                    let count = (problem.runs / 16).min(MAX_SPREAD);
                    let designs = rounds.allowed.spread(count, &mut rounds.stream);
                    home.own.pause = rounds.next_replication..u32::MAX;
                    let step = rounds.on_fresh_seeds(&designs, 1);
                    *self = Self::Spread(designs);
                    return Some(step);
                }
                Self::Ahead | Self::Over => return None,
                Self::Spread(designs) => {
                    let pending = designs.iter().map(|design| ledger.records()[design].pending());
                    if is_early(pending.sum(), designs.len()) {
                        return Some(Step::Wait);
                    }
                    let regions = promising(designs, home, problem, ledger);
                    let (allowance, leads) = (problem.runs / 10, Vec::new());
                    *self = Self::Scouting(Scouting { regions, scout: None, allowance, leads });
                }
                Self::Scouting(scouting) => {
                    if let Some(step) = scouting.propose(home, rounds, problem, ledger, left) {
                        return Some(step);
                    }
                    let (leads, first) =
                        (std::mem::take(&mut scouting.leads), rounds.next_replication);
                    let designs: Vec<Design> =
                        leads.iter().chain([&*home]).flat_map(|a| a.best.clone()).collect();
                    let seeds = (problem.runs / 150).clamp(20, 200);
                    let step = (!leads.is_empty()).then(|| rounds.on_fresh_seeds(&designs, seeds));
                    *self = Self::Race(leads, first..rounds.next_replication);
                    if step.is_some() {
                        return step;
                    }
                }
                Self::Race(leads, seeds) => {
                    let mut pending = leads.iter().filter_map(record).map(Record::pending);
                    if pending.any(|pending| is_early(pending, seeds.len())) {
                        return Some(Step::Wait);
                    }
                    let with_gain =
                        |lead: Attempt| Some((gain(record(&lead)?, record(home)?, seeds)?, lead));
                    let gains = leads.drain(..).filter_map(with_gain);
                    if let Some((_, lead)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) {
                        *home = lead;
                    }
                    home.own.pause.end = rounds.next_replication;
                    *self = Self::Over;
                }
            }
        }
    }
}

impl Scouting {
    /// The next round of a scout, unless all have ended.
    fn propose(
        &mut self,
        home: &Attempt,
        rounds: &mut Rounds,
        problem: &Problem,
        ledger: &Ledger,
        left: usize,
    ) -> Option<Step> {
        let budget = (20 + 25 * home.sizes.varying).max(problem.runs / 60);
        loop {
            let mut scout = match self.scout.take() {
                Some(scout) => scout,
                None if 2 * self.allowance < budget => return None,
                None => {
                    // It learns from the hypercube and from its own runs.
                    let first = home.own.pause.start;
                    let own = Seeds { first, pause: first + 1..rounds.next_replication };
                    Box::new(Attempt::within(problem, self.regions.pop()?, own))
                }
            };
            let is_away = !home.region.is_near(&scout.region.centre);
            if is_away
                && scout.spent < budget
                && let Some(step) = rounds.next(&mut scout, problem, ledger, left)
            {
                self.scout = Some(scout);
                return Some(step);
            }
            self.allowance = self.allowance.saturating_sub(scout.spent);
            if is_away && scout.best.is_some() && self.leads.iter().all(|l| l.best != scout.best) {
                let (first, now) = (scout.own.pause.end, rounds.next_replication);
                scout.own = Seeds { first, pause: now..u32::MAX };
                self.leads.push(*scout);
            }
        }
    }
}

/// Whether a fifth of a large budget is spent, half is left, and home has narrowed. A noise-free
/// search restarts instead, and one that could try every design needs no survey.
fn is_due(home: &Attempt, rounds: &Rounds, problem: &Problem, left: usize) -> bool {
    let runs = problem.runs;
    runs >= LEAST_RUNS.max(LEAST_RUNS_EACH * home.sizes.varying)
        && (runs / 2..=runs - runs / 5).contains(&left)
        && rounds.size.is_none_or(|size| size > runs)
        && rounds.history.borrow().exact_repeats().is_none()
        && home.best.is_some()
        && home.region.volume() < WIDE
}

/// The last few runs are not waited for: that would idle the workers, and one may never be told.
fn is_early(pending: usize, proposed: usize) -> bool {
    4 * pending > proposed
}

/// Regions around those of the best tenth of the designs that are farthest from any better one and
/// from home, the farthest last.
fn promising(
    designs: &[Design],
    home: &Attempt,
    problem: &Problem,
    ledger: &Ledger,
) -> Vec<Region> {
    let (space, scales) = (&problem.space, excess_scales(problem, ledger));
    let standing = |design| (design, Standing::of(&ledger.records()[design], problem, &scales));
    let mut ranked: Vec<(&Design, Standing)> = designs.iter().map(standing).collect();
    ranked.retain(|(_, standing)| standing.doubt == 0);
    ranked.sort_by(|(_, a), (_, b)| a.miss.total_cmp(&b.miss).then(a.value.total_cmp(&b.value)));

    let (mut better, mut isolated) = (vec![home.region.centre.clone()], Vec::new());
    for (design, _) in ranked.into_iter().take(designs.len() / 10) {
        let point = space.unit_of(design);
        let distances = better.iter().map(|other| home.region.distance(&point, other));
        isolated.push((distances.fold(f64::MAX, f64::min), design));
        better.push(point);
    }
    isolated.sort_by(|a, b| b.0.total_cmp(&a.0));
    let region = |&(distance, design): &(f64, &Design)| {
        let mut region = Region::whole(space);
        region.move_to(space, design, &vec![distance / 2.0; design.len()]);
        region
    };
    isolated.iter().take(MAX_SCOUTS).rev().map(region).collect()
}

/// How far the objective of a lead is below home's on these seeds, if the lead should
/// take over: it keeps the limits, and is better beyond its error or home clearly breaks one.
fn gain(lead: &Record, home: &Record, seeds: &Range<u32>) -> Option<f64> {
    let at_home: HashMap<u32, &[f64]> =
        home.runs().filter_map(|(seed, scores)| Some((seed, scores?))).collect();
    let raced = lead.runs().filter(|run| seeds.contains(&run.0));
    let pairs: Vec<_> =
        raced.filter_map(|(seed, scores)| Some([scores?, *at_home.get(&seed)?])).collect();
    let limits = 1..pairs.first()?[0].len();
    let excess =
        |side: usize, limit: usize| pairs.iter().map(|p| p[side][limit]).collect::<Moments>();
    let keeps = !lead.unreliable() && limits.clone().all(|limit| excess(0, limit).mean() <= 0.0);
    let home_breaks = limits.clone().any(|limit| excess(1, limit).bounds(0.025).0 > 0.0);
    let gains: Moments = pairs.iter().map(|[lead, home]| home[0] - lead[0]).collect();
    (keeps && (home_breaks || gains.mean() > gains.standard_error())).then_some(gains.mean())
}
