//! Comparing a few designs on fresh, shared seeds until one is left or the runs end.
//!
//! With an indifference δ this is the fully sequential procedure of Kim and Nelson (2001), looked
//! at in rounds so that workers stay busy; looking less often only makes it safer. Without one it
//! is a race: paired t bounds at doubling sample sizes, the error shared among looks and rivals.
//!
//! Under limits, only a design that is likely to pass its validation may knock another out, and
//! those it beat come back if it stops being so.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use simprove_core::stats::{Confidence, Moments};

use crate::{Limit, Record, Scores, Validation};

/// Fewer runs than this say too little about a variance to drop a design in a race.
pub const LEAST_RUNS: usize = 5;
/// Two designs that differ in one run of 14 are seldom equal in this many.
const RUNS_FOR_A_TIE: usize = 40;
/// A design whose chance of passing is below this share of the best chance is not worth more runs.
const HOPELESS: f64 = 0.05;

/// How a contest is held.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The limits on outputs.
    pub limits: Vec<Limit>,
    /// The test that the winner will face. Its confidence is the contest's too.
    pub validation: Validation,
    /// The chance of passing that test from which a design counts as safe.
    pub safe_chance: f64,
    /// The smallest difference that matters; `None` for a race.
    pub indifference: Option<f64>,
    /// By how many standard errors a rival must lead to be chosen over a favourite that it has not
    /// beaten. A favourite that a model picked has more evidence than its own runs.
    pub head_start: f64,
    /// The runs of each design in the first round, if the budget allows.
    pub n0: usize,
    /// The most runs in all.
    pub runs: usize,
    /// The most runs of one design.
    pub max_replications: usize,
    /// The fewest runs worth a round.
    pub batch: usize,
}

/// What became of a design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It was chosen.
    Winner,
    /// It had the winner's value in every run.
    Tied,
    /// The runs could not tell it from the winner.
    Close,
    /// It was shown to be worse.
    Beaten,
    /// It is unlikely to be shown to keep the limits.
    Risky,
    /// Too many of its runs failed.
    Fails,
}

/// How a contest ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// The position of the chosen design.
    pub winner: usize,
    /// The fate of each design.
    pub fates: Vec<Fate>,
    /// Whether the procedure came to its end, so that its guarantee covers the winner and the
    /// designs that are beaten.
    pub settled: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Out {
    BeatenBy(usize),
    Risky,
    Fails,
}

struct Entrant {
    /// Its runs in the search. They help to choose, but no guarantee rests on them.
    prior: Record,
    fresh: Record,
    values: Vec<f64>,
    /// `sums[n]` is the sum of the first `n` values.
    sums: Vec<f64>,
    chance: f64,
    out: Option<Out>,
}

/// A contest under way: call [`next_round`](Self::next_round), tell its runs, and repeat.
pub struct Contest {
    rules: Rules,
    entrants: Vec<Entrant>,
    first_round: usize,
    looks_allowed: usize,
    looks: usize,
    level: usize,
}

impl Contest {
    /// Starts a contest among designs with these earlier runs, the favourite first.
    pub fn new(rules: Rules, priors: Vec<Record>) -> Self {
        let each = (rules.runs / priors.len().max(1)).min(rules.max_replications);
        let first_round = match rules.indifference {
            Some(_) => rules.n0.min(each),
            None => rules.n0.min(each / 2).max(LEAST_RUNS).min(each),
        };
        let longest = (rules.runs / 2).min(rules.max_replications);
        let looks_allowed = 2 + (longest / first_round.max(1)).max(1).ilog2() as usize;
        let entrant = |prior| Entrant {
            prior,
            fresh: Record::new(rules.limits.len()),
            values: Vec::new(),
            sums: Vec::new(),
            chance: 1.0,
            out: None,
        };
        let entrants = priors.into_iter().map(entrant).collect();
        Self { rules, entrants, first_round, looks_allowed, looks: 0, level: 0 }
    }

    /// Judges the runs told so far, and returns the replications that each design is to run next.
    /// Nothing is returned once the contest is over, which it also is if no design is near safe.
    pub fn next_round(&mut self) -> Vec<(usize, Range<u32>)> {
        self.judge();
        let alive: Vec<usize> = self.alive().collect();
        let racing = self.rules.indifference.is_none();
        let Standing { winner, settled, .. } = self.standing();
        let is_over = (alive.len() < 2 || settled) && !(self.looks > 0 && self.is_on_trial(winner));
        if is_over || racing && self.looks >= self.looks_allowed {
            return Vec::new();
        }
        if self.looks > 0 && alive.iter().all(|&i| self.chance(i) < self.rules.safe_chance / 2.0) {
            return Vec::new();
        }
        let wanted = match self.level {
            0 => self.first_round,
            level if racing => 2 * level,
            level => level + (level / 16).max(self.rules.batch.div_ceil(alive.len())),
        };
        let spent_on_others: usize =
            self.entrants.iter().filter(|e| e.out.is_some()).map(|e| e.fresh.count()).sum();
        let affordable = self.rules.runs.saturating_sub(spent_on_others) / alive.len();
        let level = wanted.min(affordable).min(self.rules.max_replications);
        if level <= self.level || level < 2 {
            return Vec::new();
        }
        (self.level, self.looks) = (level, self.looks + 1);
        alive
            .into_iter()
            .map(|i| (i, self.entrants[i].fresh.count() as u32..level as u32))
            .collect()
    }

    /// Records a design's next run.
    pub fn tell(&mut self, design: usize, scores: Scores) {
        let fresh = &mut self.entrants[design].fresh;
        fresh.push(fresh.count() as u32, scores);
    }

    /// A design's runs in the contest.
    pub fn runs_of(&self, design: usize) -> &Record {
        &self.entrants[design].fresh
    }

    /// A design's chance of passing its validation.
    pub fn chance(&self, design: usize) -> f64 {
        self.entrants[design].chance
    }

    /// Who leads, as of the last call of [`next_round`](Self::next_round).
    pub fn standing(&self) -> Standing {
        let safe: Vec<usize> = self.alive().filter(|&i| self.is_safe(i)).collect();
        let winner = match safe.first() {
            Some(&favourite) => least_by(safe.iter().copied(), |i| self.pooled_gap(i, favourite)),
            // Designs without a breach may look alike. The later ones were entered as safer.
            None => least_by(self.alive(), |i| (-self.usable_chance(i), self.miss(i), Reverse(i))),
        }
        .unwrap_or(0);
        let fate = |(i, entrant): (usize, &Entrant)| match entrant.out {
            _ if i == winner => Fate::Winner,
            Some(Out::BeatenBy(_)) => Fate::Beaten,
            Some(Out::Fails) => Fate::Fails,
            None if self.is_safe(i) && self.is_tied(i, winner) => Fate::Tied,
            None if self.is_safe(i) => Fate::Close,
            None | Some(Out::Risky) => Fate::Risky,
        };
        let fates: Vec<Fate> = self.entrants.iter().enumerate().map(fate).collect();
        let decided = |i| fates[i] == Fate::Winner || fates[i] == Fate::Tied && self.is_telling(i);
        let open = !self.alive().all(decided);
        Standing { winner, settled: self.looks > 0 && !safe.is_empty() && !open, fates }
    }

    /// The design to fall back on if `winner` does not pass its validation: the best with room to
    /// spare, or else the one with the most, if that is enough. `room` says by how many standard
    /// errors a design's runs clear the limits.
    pub fn reserve(&self, winner: usize, room: impl Fn(&Record) -> f64) -> Option<usize> {
        const ENOUGH: f64 = 0.5;
        const TO_SPARE: f64 = 1.5;
        let room = |i: usize| room(&self.entrants[i].prior.with(&self.entrants[i].fresh));
        let others = (0..self.entrants.len()).filter(|&i| {
            i != winner && self.entrants[i].out != Some(Out::Fails) && room(i) >= ENOUGH
        });
        least_by(others, |i| (-room(i).min(TO_SPARE), self.pooled_gap(i, winner)))
    }

    /// Whether the leader has too few runs to be trusted with the limits. A few runs of a skewed
    /// output mostly look safer than it is, and the boldest design that looks safe is the leader.
    fn is_on_trial(&self, leader: usize) -> bool {
        let Entrant { fresh, chance, .. } = &self.entrants[leader];
        !self.rules.limits.is_empty()
            && 4 * fresh.count() < self.rules.validation.runs
            && *chance < 1.0
    }

    fn alive(&self) -> impl Iterator<Item = usize> {
        (0..self.entrants.len()).filter(|&i| self.entrants[i].out.is_none())
    }

    fn is_safe(&self, design: usize) -> bool {
        self.entrants[design].chance >= self.rules.safe_chance
    }

    /// Chances too small to matter are all alike, so that the nearest miss decides among them.
    fn usable_chance(&self, design: usize) -> f64 {
        Some(self.entrants[design].chance).filter(|&chance| chance > 0.01).unwrap_or(0.0)
    }

    fn judge(&mut self) {
        for entrant in self.entrants.iter_mut().filter(|entrant| entrant.out.is_none()) {
            entrant.values = entrant.fresh.values(0).collect();
            let sums = entrant.values.iter().scan(0.0, |sum, value| {
                *sum += value;
                Some(*sum)
            });
            entrant.sums = std::iter::once(0.0).chain(sums).collect();
            if !self.rules.limits.is_empty() {
                let all = entrant.prior.with(&entrant.fresh);
                entrant.chance = all.pass_chance(&self.rules.limits, self.rules.validation);
            }
        }
        self.drop_failing();
        self.bring_back();
        if self.looks > 0 {
            self.drop_risky();
            self.drop_beaten();
        }
    }

    /// A model may fail now and then whatever the design, so a design is held against the others.
    fn drop_failing(&mut self) {
        let counts: Vec<(f64, f64)> = (self.entrants.iter())
            .map(|e| (e.prior.failures() + e.fresh.failures(), e.prior.count() + e.fresh.count()))
            .map(|(failed, runs)| (failed as f64, runs.max(1) as f64))
            .collect();
        let mut rates: Vec<f64> = counts.iter().map(|(failed, runs)| failed / runs).collect();
        rates.sort_by(f64::total_cmp);
        let (least, typical) = (rates[0], rates[(rates.len() - 1) / 2]);
        for (entrant, (failed, runs)) in self.entrants.iter_mut().zip(counts) {
            let (rate, expected) = (failed / runs, least * runs);
            let stands_out =
                rate > 2.0 * typical || failed - expected > 2.0 * (failed + expected).sqrt();
            if rate > least && (rate == 1.0 || failed >= 2.0 && rate > 0.1 && stands_out) {
                entrant.out = Some(Out::Fails);
            }
        }
        if self.entrants.iter().all(|entrant| entrant.out.is_some()) {
            let left = self.entrants.iter_mut().filter(|e| e.out != Some(Out::Fails));
            left.for_each(|entrant| entrant.out = None);
        }
    }

    fn bring_back(&mut self) {
        let stands = |mut design: usize| {
            while let Some(Out::BeatenBy(victor)) = self.entrants[design].out {
                design = victor;
            }
            self.entrants[design].out.is_none() && self.is_safe(design)
        };
        let beaten = |&i: &usize| matches!(self.entrants[i].out, Some(Out::BeatenBy(_)));
        let back: Vec<usize> =
            (0..self.entrants.len()).filter(beaten).filter(|&i| !stands(i)).collect();
        back.into_iter().for_each(|i| self.entrants[i].out = None);
    }

    fn drop_risky(&mut self) {
        let leader = self.standing().winner;
        let best_chance = self.alive().map(|i| self.usable_chance(i)).fold(0.0, f64::max);
        for i in self.alive().filter(|&i| i != leader && !self.is_safe(i)).collect::<Vec<_>>() {
            let entrant = &self.entrants[i];
            // By now its chance owes more to the luck of the validation than to what is unknown.
            let well_known = entrant.fresh.count() >= 4 * self.rules.validation.runs;
            if well_known || self.usable_chance(i) <= HOPELESS * best_chance {
                self.entrants[i].out = Some(Out::Risky);
            }
        }
    }

    fn drop_beaten(&mut self) {
        let alive: Vec<usize> = self.alive().collect();
        for &design in &alive {
            // A victor that has just been beaten itself still counts, as in Kim and Nelson; only
            // one that lost to this very design does not.
            let may_win = |&&rival: &&usize| {
                let mut root = rival;
                while let Some(Out::BeatenBy(victor)) = self.entrants[root].out {
                    root = victor;
                }
                root != design && self.is_safe(rival)
            };
            let victor = alive.iter().filter(may_win).find(|&&rival| self.beats(rival, design));
            self.entrants[design].out = victor.map(|&victor| Out::BeatenBy(victor));
        }
    }

    fn beats(&self, rival: usize, design: usize) -> bool {
        let (ours, theirs) = (&self.entrants[design], &self.entrants[rival]);
        let runs = ours.values.len().min(theirs.values.len());
        let gap = (ours.sums[runs] - theirs.sums[runs]) / runs as f64;
        let lead = gap > rounding(ours.sums[runs] / runs as f64);
        if !lead || runs < self.first_round {
            return false;
        }
        let differences = |count: usize| -> Moments {
            ours.values[..count].iter().zip(&theirs.values).map(|(a, b)| a - b).collect()
        };
        // One or two runs in which they differ say nothing about the variance of a rare event.
        let pairs = ours.values.iter().zip(&theirs.values);
        let differing =
            pairs.filter(|(a, b)| (*a - *b).abs() > rounding(**a)).take(LEAST_RUNS).count();
        if differing < LEAST_RUNS.min(runs) {
            return false;
        }
        let alpha = self.rules.validation.confidence.alpha() / (self.entrants.len() - 1) as f64;
        let Some(delta) = self.rules.indifference else {
            return differences(runs).bounds(alpha / self.looks_allowed as f64).0 > 0.0;
        };
        // h² = (n0 − 1)((2α)^(−2/(n0 − 1)) − 1), and W(r) = max(0, h²S²/(2δr) − δ/2).
        let degrees = self.first_round as f64 - 1.0;
        let h2 = degrees * ((2.0 * alpha).powf(-2.0 / degrees) - 1.0);
        let clears = |count| {
            gap > h2 * differences(count).variance() / (2.0 * delta * runs as f64) - delta / 2.0
        };
        // S² is the first round's. Where that saw few differences, the later variance must do too.
        let first = ours.values[..self.first_round].iter().zip(&theirs.values);
        let sparse =
            first.clone().any(|(a, b)| a == b) || differences(self.first_round).variance() == 0.0;
        clears(self.first_round) && (!sparse || clears(runs))
    }

    fn is_tied(&self, a: usize, b: usize) -> bool {
        let mut pairs = self.entrants[a].values.iter().zip(&self.entrants[b].values);
        pairs.len() >= 2 && pairs.all(|(a, b)| (a - b).abs() <= rounding(*a))
    }

    /// Whether a tie with this design means something. Equal values that change with every seed
    /// are no accident, but a value that mostly stays put may hide a rare difference.
    fn is_telling(&self, design: usize) -> bool {
        let values = &self.entrants[design].values;
        let repeats = |(i, value)| values[..i].contains(value);
        values.len() >= RUNS_FOR_A_TIE || !values.iter().enumerate().any(repeats)
    }

    /// The mean by which one design exceeds another on all the seeds they share, with the other's
    /// head start.
    fn pooled_gap(&self, design: usize, other: usize) -> f64 {
        let (ours, theirs) = (&self.entrants[design], &self.entrants[other]);
        let fresh = ours.values.iter().zip(&theirs.values).map(|(a, b)| a - b);
        let gaps: Moments = fresh.chain(paired(&ours.prior, &theirs.prior)).collect();
        let head_start = if other == 0 { self.rules.head_start } else { 0.0 };
        let gap = gaps.mean() + (head_start * gaps.standard_error()).max(0.0);
        if gap.is_nan() { f64::MAX } else { gap }
    }

    /// How far a design is beyond its limits, each measured against the worst design's excess.
    fn miss(&self, design: usize) -> f64 {
        let relative = |limit| {
            let worst =
                self.entrants.iter().map(|e| e.excess(limit).mean().abs()).fold(0.0, f64::max);
            self.entrants[design].excess(limit).mean() / worst.max(f64::MIN_POSITIVE)
        };
        let excesses = || (0..self.rules.limits.len()).map(relative);
        let beyond: f64 = excesses().map(|excess| excess.max(0.0)).sum();
        if beyond > 0.0 { beyond } else { excesses().fold(-1.0, f64::max) }
    }
}

impl Entrant {
    fn excess(&self, limit: usize) -> Moments {
        let values = self.prior.values(1 + limit).chain(self.fresh.values(1 + limit));
        values.filter(|excess| !excess.is_nan()).collect()
    }
}

/// The positions of the designs that their search runs do not show to be worse than the first,
/// and of the first `least` whatever they show.
pub fn screen(records: &[&Record], least: usize, confidence: Confidence) -> Vec<usize> {
    let alpha = confidence.shared_among(records.len().saturating_sub(1)).alpha();
    let worse = |record| paired(record, records[0]).collect::<Moments>().bounds(alpha).0 > 0.0;
    (0..records.len()).filter(|&i| i < least.max(1) || !worse(records[i])).collect()
}

/// The differences in the objective on the seeds that two designs share.
fn paired(a: &Record, b: &Record) -> impl Iterator<Item = f64> {
    let others: HashMap<u32, f64> = b.runs().map(|run| run.0).zip(b.values(0)).collect();
    let ours = a.runs().map(|run| run.0).zip(a.values(0));
    ours.filter_map(move |(replication, value)| Some(value - others.get(&replication)?))
}

/// A difference up to this size between numbers near `value` is rounding.
fn rounding(value: f64) -> f64 {
    1e-13 * value.abs()
}

fn least_by<K: PartialOrd>(
    designs: impl Iterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Option<usize> {
    let keyed = designs.map(|design| (key(design), design));
    keyed.reduce(|least, next| if next.0 < least.0 { next } else { least }).map(|least| least.1)
}
