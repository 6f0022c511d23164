//! From each scenario's runs to intervals, differences and the subset that may be best.

use indexmap::IndexMap;
use simprove_core::names;
use simprove_core::stats::{Confidence, Estimate, Moments, quantile_of_sorted};
use simprove_core::text::counted;
use simprove_search::{Record, Verdict};

use super::{Comparison, Difference, Scenario, Spread};
use crate::jumps::{Jumps, Seen};
use crate::{LimitEstimate, Log, Selection, Stored, Study};

/// Each scenario's runs, by their position in the log, replication by replication.
pub(super) struct Samples<'a> {
    study: &'a Study,
    positions: Vec<Vec<usize>>,
}

/// For each metric, each scenario's value in each replication; NaN where there is none.
type Columns = IndexMap<String, Vec<Vec<f64>>>;

impl<'a> Samples<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self { study, positions: vec![Vec::new(); study.scenarios.len()] }
    }

    pub fn replications(&self) -> usize {
        self.positions[0].len()
    }

    /// Adds the replications that every scenario has finished.
    pub fn add(&mut self, log: &Log, positions: &[usize]) {
        let replication = |at: &usize| log.runs()[*at].request.replication;
        for round in positions.chunk_by(|a, b| replication(a) == replication(b)) {
            if round.len() == self.positions.len() {
                self.positions.iter_mut().zip(round).for_each(|(own, &at)| own.push(at));
            }
        }
    }

    /// The objective, then the metrics that the study names and the cost totals; or else all.
    fn columns(&self, log: &Log) -> Columns {
        let measured: Vec<&str> = log.metric_names().into_iter().collect();
        let column = |value: &dyn Fn(&crate::Run) -> f64| -> Vec<Vec<f64>> {
            let own = |own: &Vec<usize>| own.iter().map(|&at| value(&log.runs()[at])).collect();
            self.positions.iter().map(own).collect()
        };
        let mut columns = Columns::new();
        for goal in &self.study.goals {
            let value = |run: &crate::Run| run.scores().map_or(f64::NAN, |s| goal.sign() * s[0]);
            columns.insert(goal.name.clone(), column(&value));
        }
        let costs = self.study.costs.metric_names();
        let named = self
            .study
            .metrics
            .iter()
            .map(|metric| &metric.0)
            .chain(costs.iter().rev().take(3).rev());
        let shown: Vec<&str> = match self.study.metrics.is_empty() {
            true => measured.clone(),
            false => {
                named.filter_map(|name| Some(measured[names::position(name, &measured)?])).collect()
            }
        };
        for name in shown {
            columns.entry(name.into()).or_insert_with(|| column(&|run| run.metric(name)));
        }
        // Without revenue, profit is only the total again.
        if let [.., revenue, profit] = &costs[..]
            && columns
                .get(revenue)
                .is_some_and(|all| all.iter().flatten().all(|x| x.is_nan() || *x == 0.0))
        {
            let wanted = |name: &String| {
                self.study.metrics.iter().any(|m| m.0 == *name)
                    || self.study.goals.iter().any(|g| g.name == *name)
            };
            columns.retain(|name, _| wanted(name) || name != revenue && name != profit);
        }
        columns
    }

    fn joint(&self, columns: &Columns) -> Confidence {
        self.study.confidence.shared_among((self.positions.len() - 1) * columns.len())
    }

    /// How many replications would bring every interval within the study's precision: at most
    /// four times as many as there are, since that is only an estimate.
    pub fn replications_for_precision(&self, log: &Log) -> usize {
        let (now, shortfall) = (self.replications(), self.shortfall(&self.columns(log)));
        if shortfall <= 1.0 {
            return now;
        }
        ((now as f64 * shortfall.powi(2)).ceil() as usize).min(4 * now).max(now + now / 10 + 10)
    }

    /// The largest ratio of an interval's margin to the tolerance for it.
    fn shortfall(&self, columns: &Columns) -> f64 {
        let study = self.study;
        if study.precision.is_none() && study.relative_precision.is_none() {
            return 0.0;
        }
        let ratio = |estimate: Estimate, size: f64| {
            let relative = study.relative_precision.unwrap_or(0.0) * size.abs();
            let margin = if estimate.n == 1 { f64::INFINITY } else { estimate.margin() };
            if margin > 0.0 { margin / study.precision.unwrap_or(0.0).max(relative) } else { 0.0 }
        };
        let matters = |name: &String| match study.metrics.is_empty() {
            true => study.goals.iter().all(|goal| goal.name == *name),
            false => study.metrics.iter().any(|metric| metric.0.eq_ignore_ascii_case(name)),
        };
        let mut worst: f64 = 0.0;
        for (_, column) in columns.iter().filter(|column| matters(column.0)) {
            let first = finite(&column[0]).mean();
            for values in column {
                let own = finite(values).estimate(study.confidence);
                let difference = paired(values, &column[0]).estimate(self.joint(columns));
                worst = worst
                    .max(ratio(own, own.mean))
                    .max(ratio(difference, first.abs().max(own.mean.abs())));
            }
        }
        worst
    }

    /// For the objective and then each limit, the rare jumps near each scenario.
    fn jumps(&self, log: &Log) -> Vec<Vec<Jumps>> {
        let of_score = |(score, seen): (usize, &Seen)| {
            let value = |&at: &usize| Some(log.runs()[at].scores()?[score]);
            self.positions.iter().map(|own| seen.near(own.iter().filter_map(value))).collect()
        };
        Seen::of_each_score(self.study, log).iter().enumerate().map(of_score).collect()
    }

    pub fn comparison(
        &self,
        log: &Log,
        selection: Option<Selection>,
        cut_short: bool,
    ) -> Comparison {
        let (study, columns) = (self.study, self.columns(log));
        let (names, joint) = (study.scenarios.keys().collect::<Vec<_>>(), self.joint(&columns));
        let record = |own: &Vec<usize>| {
            let mut record = Record::new((study.goals.len() + study.limits.len()).max(1) - 1);
            let runs = own.iter().map(|&at| &log.runs()[at]);
            // A study with nothing to score still has its failures counted.
            runs.for_each(|run| {
                record.push(0, run.scores().map(|s| if s.is_empty() { &[0.0] } else { s }))
            });
            record
        };
        let records: Vec<Record> = self.positions.iter().map(record).collect();
        let (goal, jumps) = (study.goals.first(), self.jumps(log));
        let jumps_of = |metric: &str, i: usize| match goal {
            Some(goal) if goal.name == metric => jumps[0][i],
            _ => Jumps::default(),
        };
        let money = study.costs.metric_names();
        let is_spread = |name: &String| {
            study.goals.iter().any(|goal| goal.name == *name)
                || money.iter().rev().take(3).any(|m| m == name)
        };
        let scenario = |(i, record): (usize, &Record)| {
            let goals = study.goals.len();
            let of_limit = |limit: usize| jumps[goals + limit][i];
            let constraints =
                LimitEstimate::of_record(&study.limits, record, goals, study.confidence, of_limit);
            let estimate = |name: &str, values| {
                jumps_of(name, i)
                    .allow_in(finite(values).estimate(study.confidence), study.confidence)
            };
            let each = || columns.iter().map(|(name, column)| (name.clone(), &column[i]));
            Scenario {
                parameters: study.scenarios[i].clone(),
                failures: record.failures(),
                metrics: each()
                    .map(|(name, values)| (name.clone(), estimate(&name, values)))
                    .collect(),
                spread: each()
                    .filter(|c| is_spread(&c.0))
                    .map(|(name, values)| (name, spread(values)))
                    .collect(),
                verdict: LimitEstimate::overall(&constraints),
                constraints,
                samples: each().map(|(name, values)| (name, values.clone())).collect(),
            }
        };
        let scenarios: Vec<Scenario> = records.iter().enumerate().map(scenario).collect();
        let mut differences = Vec::new();
        for (metric, column) in &columns {
            for (i, (name, values)) in names.iter().zip(column).enumerate().skip(1) {
                let estimate = jumps_of(metric, i)
                    .of_difference()
                    .allow_in(paired(values, &column[0]).estimate(joint), joint);
                differences.push(Difference {
                    scenario: (*name).clone(),
                    baseline: names[0].clone(),
                    metric: metric.clone(),
                    significant: estimate.low > 0.0 || estimate.high < 0.0,
                    estimate,
                });
            }
        }
        let best = goal
            .map(|_| may_be_best(&records, &scenarios, &jumps[0], study.confidence))
            .unwrap_or_default();
        let tally = log.tally(study);
        let mut notes: Vec<String> = tally.failure_note().into_iter().collect();
        let mut note = |applies: bool, text: String| notes.extend(applies.then_some(text));
        note(
            tally.failures > 0,
            "Means leave out failed runs, and differences the seeds on which either side failed."
                .into(),
        );
        note(cut_short, "The comparison stopped at its `time_limit`.".into());
        note(
            self.shortfall(&columns) > 1.0,
            format!(
                "The precision was not reached in {} of each scenario. Raise `max_replications` or \
                 `runs`; for a mean near 0, give an absolute `precision`.",
                counted(self.replications(), "run")
            ),
        );
        notes.extend(log.seed_note(study));
        Comparison {
            format: Comparison::format(),
            metric: goal.map(|goal| goal.name.clone()),
            minimize: goal.map(|goal| goal.minimize),
            replications: self.replications(),
            may_be_best: best.into_iter().map(|i| names[i].clone()).collect(),
            scenarios: names.into_iter().cloned().zip(scenarios).collect(),
            differences,
            selection,
            notes,
            tally,
        }
    }
}

/// The scenarios that no scenario within the limits is shown to beat. The best is among them at
/// the given confidence (Nelson, Swann, Goldsman and Song, 2001).
fn may_be_best(
    records: &[Record],
    scenarios: &[Scenario],
    jumps: &[Jumps],
    confidence: Confidence,
) -> Vec<usize> {
    let each = confidence.shared_among(records.len() - 1);
    let values: Vec<Vec<f64>> = records.iter().map(|record| record.values(0).collect()).collect();
    let fewest_failures = records.iter().map(Record::failures).min().unwrap_or(0);
    let works = |i: usize| !records[i].unreliable() || records[i].failures() <= 2 * fewest_failures;
    let eligible = |&i: &usize| {
        works(i)
            && records[i].failures() < records[i].count()
            && scenarios[i].verdict != Verdict::Infeasible
    };
    let mut rivals: Vec<usize> = (0..records.len()).filter(eligible).collect();
    let mut kept = rivals.clone();
    rivals.retain(|&i| scenarios[i].verdict == Verdict::Feasible);
    // Trying the best first spares most of the pairs.
    let means: Vec<f64> = values.iter().map(|values| finite(values).mean()).collect();
    rivals.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
    kept.retain(|&i| {
        !rivals.iter().any(|&rival| {
            let gaps = paired(&values[i], &values[rival]);
            let doubt = || jumps[rival].doubt_between(&gaps.estimate(each), each);
            let least = gaps.bounds(each.alpha()).0;
            least > 0.0 && least > doubt()
        })
    });
    kept
}

fn finite(values: &[f64]) -> Moments {
    values.iter().copied().filter(|value| value.is_finite()).collect()
}

fn paired(values: &[f64], others: &[f64]) -> Moments {
    values
        .iter()
        .zip(others)
        .map(|(a, b)| a - b)
        .filter(|difference| difference.is_finite())
        .collect()
}

fn spread(values: &[f64]) -> Spread {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let [min, p5, p25, median, p75, p95, max] = [0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0]
        .map(|p| simprove_core::json::Real(quantile_of_sorted(&sorted, p)));
    let negative = sorted.partition_point(|&value| value < 0.0) as f64 / sorted.len().max(1) as f64;
    Spread { min, p5, p25, median, p75, p95, max, share_below_zero: negative }
}
